"""A file of any format version loads with parameters that reproduce its fit.

Each file in tests/fixtures/version-N was written by code that saved format N. Never write them
again. `RECIPES` records the models that were fitted to X_RARE and Y_RARE.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from gbdt_book import GBDTClassifier, GBDTRanker, GBDTRegressor, LeafEncoder, load
from gbdt_book.losses import PoissonLoss
from tests.boosting.cases import X_RARE, Y_RARE

FIXTURES = Path(__file__).parent.parent / "fixtures"


class CustomPoisson(PoissonLoss):
    pass


STUMP = {"n_estimators": 1, "max_depth": 1}
RECIPES = {
    "rare_class": GBDTClassifier(**STUMP),
    "rare_class_newton": GBDTClassifier(method="newton", l2_regularization=2, **STUMP),
    "poisson": GBDTRegressor(loss="poisson", **STUMP),
    "poisson_object": GBDTRegressor(loss=PoissonLoss(), method="newton", **STUMP),
    "poisson_custom": GBDTRegressor(loss=CustomPoisson(), **STUMP),
}


def load_fixture(version, name):
    loss = CustomPoisson() if name == "poisson_custom" else None
    return load(FIXTURES / f"version-{version}" / f"{name}.gbdt", loss=loss)


@pytest.mark.parametrize(
    ("version", "name", "bound", "l2", "leaf_values"),
    [
        (1, "rare_class", None, 0, [-2.88 / 2.7936, 2.88 / 0.1164]),
        (1, "rare_class_newton", None, 2, [-2.88 / 4.7936, 2.88 / 2.1164]),
        (1, "poisson", 1, 0, [-1, 1]),
        (1, "poisson_object", 1, 0, [-1, 1]),
        (1, "poisson_custom", 1, 0, [-1, 1]),
        (2, "rare_class", 10, 0.75, [-2.88 / 3.5436, 2.88 / 0.8664]),
        (2, "poisson", 10, 0.06, np.log([0.06 / 2.94, 3.06 / 0.18])),
    ],
)
def test_loaded_parameters_reproduce_the_fit(version, name, bound, l2, leaf_values, reopen):
    loaded = load_fixture(version, name)
    saved_again = reopen(loaded, loss=loaded.loss if name == "poisson_custom" else None)
    for model in loaded, saved_again, clone(loaded).fit(X_RARE, Y_RARE):
        assert (model.max_delta_step_, model.l2_regularization_) == pytest.approx((bound, l2))
        assert_allclose(model.trees_[0][0].value[1:], leaf_values)


def test_version_1_bound_of_a_custom_loss_is_migrated():
    loss = CustomPoisson()
    loss.largest_step = 0.5
    assert load(FIXTURES / "version-1" / "poisson_custom.gbdt", loss=loss).max_delta_step == 0.5


def test_version_1_ranker_is_unbounded():
    ranker = load_fixture(1, "ranker")
    assert isinstance(ranker, GBDTRanker)
    assert (ranker.max_delta_step, ranker.max_delta_step_) == (None, None)


def test_version_1_nested_models_are_migrated():
    encoder = load_fixture(1, "leaf_encoder_default")  # LeafEncoder(n_folds=1), on two rows
    assert isinstance(encoder, LeafEncoder)
    for model in encoder.estimator, *encoder.estimators_:
        assert (model.max_delta_step, model.l2_regularization) == (None, 0)


def test_version_2_ordered_column():
    # A stump at learning rate 1, fitted to XS, S, S, M, L with the targets 0, 0, 0, 9, 9.
    frame = pd.DataFrame({"size": ["XS", "S", "M", "XL"]})
    assert_array_equal(load_fixture(2, "ordered").predict(frame).round(9), [0, 0, 9, 9])
