"""Suspicious input gets one warning, attributed to the user's call. Ordinary input gets none."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline

from gbdt_book import (
    AdaBoostClassifier,
    GBDTClassifier,
    GBDTRanker,
    GBDTRegressor,
    LeafEncoder,
    RegressionTree,
)

pytestmark = pytest.mark.filterwarnings("error")

ROW_COUNT = 120
X = pd.DataFrame({"size": np.arange(ROW_COUNT), "town": ["Bath", "York", "Hull"] * 40})
Y = pd.Series(np.arange(ROW_COUNT) // 2 % 2)
QID = pd.Series(np.arange(ROW_COUNT) // 6)
WEIGHTS = pd.Series(np.ones(ROW_COUNT))


@pytest.fixture(
    params=[
        RegressionTree(),
        AdaBoostClassifier(n_estimators=2),
        GBDTRegressor(n_estimators=2),
        GBDTClassifier(n_estimators=2),
        LeafEncoder(GBDTClassifier(n_estimators=2)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def model(request):
    return clone(request.param)


@contextmanager
def expect_one_warning(pattern):
    with pytest.warns(UserWarning, match=pattern) as records:
        yield
    assert [record.filename for record in records] == [__file__]


def compute_output(model, X):
    return model.transform(X) if isinstance(model, LeafEncoder) else model.predict(X)


@pytest.mark.parametrize("name", ["y", "sample_weight"])
def test_permuted_index_warns(model, name):
    inputs = {"y": Y, "sample_weight": WEIGHTS}
    with expect_one_warning(f"indexes of X and {name} hold the same labels in a different order"):
        model.fit(X, **inputs | {name: inputs[name][::-1]})


@pytest.mark.parametrize(
    "name", ["qid", "y_val", "qid_val", "sample_weight_val", "sample_weight", "y"]
)
def test_permuted_ranker_index_warns(name):
    inputs = {"X": X, "y": Y, "qid": QID, "sample_weight": WEIGHTS}
    inputs |= {f"{key}_val": values for key, values in inputs.items()}
    with expect_one_warning(f"indexes of X(_val)? and {name} hold"):
        GBDTRanker(n_estimators=2).fit(**inputs | {name: inputs[name][::-1]})


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(ROW_COUNT) // 2),
        pd.Index([*range(ROW_COUNT - 1), "last"]),
        pd.MultiIndex.from_product([range(60), ["a", "b"]]),
        pd.date_range("2024-01-01", periods=ROW_COUNT, tz="UTC"),
    ],
    ids=["duplicates", "unsortable", "multi", "dates"],
)
def test_permutation_is_detected_in_any_index_type(index):
    with expect_one_warning("indexes of X and y"):
        make_pipeline(RegressionTree()).fit(X.set_axis(index), Y.set_axis(index)[::-1])
    RegressionTree().fit(X.set_axis(index), Y)  # different labels say nothing about the order


def test_ordinary_use_does_not_warn(model):
    shuffled = X.sample(frac=1, random_state=0).assign(notes=None)
    model.fit(shuffled, Y[shuffled.index], WEIGHTS.to_numpy())
    for towns in ["Leeds"], ["Leeds", None], [None, None], ["Leeds", "Ely", "York"]:
        compute_output(model, shuffled[: len(towns)].assign(town=towns))


def test_cross_validation_does_not_warn():
    folds = KFold(5, shuffle=True, random_state=0)
    cross_val_score(GBDTClassifier(n_estimators=2), X, Y, cv=folds, error_score="raise")


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_all_levels_unseen_warns(model, make_frame):
    model.fit(X, Y)
    with expect_one_warning(r"Every level of column 'town' is unseen.*'bath'.*'Bath'"):
        compute_output(model, make_frame({"size": [1, 2, 3], "town": ["bath", None, "york"]}))


def test_all_validation_levels_unseen_warns():
    with expect_one_warning("Every level of column 'town' is unseen"):
        GBDTRegressor(n_estimators=2).fit(X, Y, X_val=X.assign(town="Ely"), y_val=Y)


def test_ignored_column_warns_only_in_fit(model):
    with_names = X.assign(name=[f"name {index}" for index in range(ROW_COUNT)])
    with expect_one_warning(r"columns \['name'\] are ignored"):
        model.fit(with_names, Y)
    compute_output(model, with_names)


def test_unreachable_max_leaf_nodes_warns(model):
    trees = model.estimator if isinstance(model, LeafEncoder) else model
    for max_depth, max_leaf_nodes in (3, 8), (None, 9), (10**12, 9):
        trees.set_params(max_depth=max_depth, max_leaf_nodes=max_leaf_nodes)
        model.fit(X, Y)
    trees.set_params(max_depth=3, max_leaf_nodes=9)
    with expect_one_warning("max_leaf_nodes=9 .* max_depth=3 allows at most 8 leaves"):
        model.fit(X, Y)


@pytest.mark.parametrize(("grade", "cause"), [(0, "a relevant row"), (1, "two different grades")])
def test_constant_validation_ndcg_warns(grade, cause):
    ranker = GBDTRanker(n_estimators=2)
    with expect_one_warning(f"No validation query has {cause}"):
        ranker.fit(X, Y, qid=QID, X_val=X, y_val=0 * Y + grade, qid_val=QID)
    ranker.fit(X, Y, qid=QID, X_val=X, y_val=Y.where(QID > 9, grade), qid_val=QID)


def test_held_out_queries_without_relevant_rows_warn():
    ranker = GBDTRanker(n_estimators=2, n_iter_no_change=1, random_state=0)
    with expect_one_warning("No validation query has a relevant row"):
        ranker.fit(X, Y.where(QID == 0, 0), qid=QID)
