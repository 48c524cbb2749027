"""A leaf table shows the formula's value beside the one that a safeguard gave."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gbdt_book import GBDTClassifier, GBDTRegressor, datasets
from gbdt_book.display import trace
from tests.boosting.cases import X_RARE, Y_RARE

NUMERATORS, DENOMINATORS = np.array([-2.88, 2.88]), np.array([96, 4]) * 0.03 * 0.97
METHODS = pytest.mark.parametrize("method", ["gradient", "newton"])


def get_leaf_frame(model, X=X_RARE, y=Y_RARE):
    return trace(model.set_params(n_estimators=1, max_depth=1), X, y).leaf_table(1).frame


@METHODS
def test_default_l2_is_shown(method):
    frame = get_leaf_frame(GBDTClassifier(method=method))
    assert list(frame)[-3:] == ["formula value", "λ", "value"]
    assert_allclose(frame["formula value"], NUMERATORS / DENOMINATORS)
    assert_allclose(frame["λ"], 0.75)
    assert_allclose(frame["value"], NUMERATORS / (DENOMINATORS + 0.75))


@METHODS
def test_bound_is_shown(method):
    frame = get_leaf_frame(GBDTClassifier(method=method, l2_regularization=0))
    assert_allclose(frame["formula value"], NUMERATORS / DENOMINATORS)
    assert frame["safeguard"].tolist() == ["", "bound"]
    assert_allclose(frame["value"], [-1 / 0.97, 10])


@pytest.mark.parametrize(
    ("method", "formula_values", "safeguards"),
    [
        ("gradient", [-np.inf, np.log(4)], ["no counts", ""]),
        ("newton", [-1, 3], ["no counts", "line search"]),
    ],
)
def test_poisson_safeguards_are_shown(method, formula_values, safeguards):
    frame = get_leaf_frame(GBDTRegressor(loss="poisson", method=method), X_RARE[:4], [0, 0, 0, 8])
    assert_allclose(frame["formula value"], formula_values)
    assert frame["safeguard"].tolist() == safeguards
    assert_allclose(frame["value"], [-1, np.log(4)])


def test_poisson_totals_are_shown():
    frame = get_leaf_frame(GBDTRegressor(loss="poisson"), X_RARE[:60], np.repeat([1, 50], 30))
    assert list(frame)[-5:] == ["observed", "expected", "formula value", "λ", "value"]
    assert_allclose(frame[["observed", "expected"]], [[30, 765], [1500, 765]])
    assert_allclose(frame["formula value"], np.log([30 / 765, 1500 / 765]))
    assert_allclose(frame["value"], np.log([31 / 766, 1501 / 766]))


def test_every_class_has_the_same_columns():
    # The unguarded leaves are 8/7 and −1, 2 and −1/4, and −1 and 7/5.
    frame = get_leaf_frame(
        GBDTClassifier(init="zero", max_delta_step=1.5), *datasets.three_classes()
    )
    assert_allclose(frame["formula value"], [8 / 7, -1, 2, -1 / 4, -1, 7 / 5])
    assert frame["safeguard"].tolist() == ["", "", "bound", "", "", ""]


@pytest.mark.parametrize("options", [{}, {"method": "newton", "l2_regularization": 1}], ids=str)
def test_unchanged_leaves_have_no_extra_columns(options):
    frame = get_leaf_frame(GBDTClassifier(**options), *datasets.two_classes())
    assert not {"formula value", "λ", "safeguard"} & set(frame)
