"""The leaf encoder: what it encodes, that no target reaches its own row, and its file."""

from pathlib import Path
from unittest import SkipTest

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks as checks

from gbdt_book import (
    AdaBoostClassifier,
    GBDTClassifier,
    GBDTRegressor,
    LeafEncoder,
    RegressionTree,
    load,
)
from gbdt_book.estimators.folds import fingerprints

FEW = {"n_estimators": 4, "max_depth": 2}
TABLE = pd.DataFrame({"x": [1, 2, 8, 9], "town": ["Bath", None, "York", "Bath"]})


def fit_by_hand_example():
    return LeafEncoder(RegressionTree(max_depth=1), n_folds=2).fit(TABLE, [0, 1, 10, 11])


@checks.parametrize_with_checks([LeafEncoder(), LeafEncoder(GBDTRegressor(**FEW), n_folds=1)])
def test_scikit_learn_check(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it the array API check skips itself
    try:
        check(estimator)
    except SkipTest as reason:
        pytest.fail(f"The check skipped itself: {reason}")


@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
    ],
)
def test_scikit_learn_check_of_names(check):
    check("LeafEncoder", LeafEncoder(GBDTClassifier(**FEW)))


@pytest.mark.parametrize("source", ["file", "fresh fit"])
def test_by_hand(source):
    # Dealt in order of target, x = 1 and 8 are the first fold, so the first stump is grown on 2
    # and 9 and cuts at 5.5. The second cuts at 4.5. Never write the file again.
    path = Path(__file__).parent.parent / "fixtures" / "version-1" / "leaf_encoder.gbdt"
    encoder = load(path) if source == "file" else fit_by_hand_example()
    assert_array_equal(encoder.transform(TABLE).toarray(), np.eye(4)[[0, 2, 1, 3]])
    new = pd.DataFrame({"x": [5, 1], "town": ["Bath", "York"]})
    assert_array_equal(encoder.transform(new).toarray(), [[0.5, 0, 0, 0.5], [0.5, 0, 0.5, 0]])
    names = [f"model{b}_round1_leaf{j}" for b in (1, 2) for j in (1, 2)]
    assert encoder.get_feature_names_out().tolist() == names


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [(GBDTRegressor(**FEW), 9), (GBDTClassifier(**FEW), 3), (AdaBoostClassifier(**FEW), 2)],
)
def test_one_fold_is_one_hot_encoding_of_apply(messy, model, n_classes):
    X, y = messy()
    y = pd.qcut(y, n_classes, labels=False)
    nodes = model.fit(X, y).apply(X).reshape(len(X), -1)
    order = [tree.leaves.astype(str) for trees in model.trees_ for tree in trees]
    expected = OneHotEncoder(categories=order).fit_transform(nodes.astype(str))
    encoder = LeafEncoder(model, n_folds=1)
    assert_array_equal(encoder.fit_transform(X, y).toarray(), expected.toarray())
    assert ("round4_class2_leaf" in encoder.get_feature_names_out()[-1]) == (n_classes == 3)


def test_a_training_row_is_encoded_by_a_model_grown_on_the_other_rows(messy):
    X, y = messy()
    # Early stopping gives the blocks different numbers of trees.
    model = GBDTRegressor(n_iter_no_change=1, learning_rate=0.5, random_state=0)
    encoder = LeafEncoder(model).fit(X, y)
    Z, names = encoder.transform(X).toarray(), encoder.get_feature_names_out().astype(str)
    new = messy(seed=1)[0]
    for b in 1, 2, 3:
        block = np.char.startswith(names, f"model{b}_")
        held = Z[:, block].any(axis=1)
        plain = LeafEncoder(model, n_folds=1).fit(X[~held], y[~held])
        assert held.sum() in (66, 67)
        assert not Z[held][:, ~block].any()
        assert_array_equal(Z[held][:, block], plain.transform(X[held]).toarray())
        assert_allclose(
            encoder.transform(new).toarray()[:, block] * 3, plain.transform(new).toarray()
        )


@pytest.mark.parametrize("copies", [1, 3])
def test_noise_is_not_learned(copies):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(2600, 20)), random.integers(2, size=2600)
    train = np.arange(600).repeat(copies)
    trees = GBDTClassifier(n_estimators=30, max_depth=6)

    def loss(n_folds):
        model = make_pipeline(LeafEncoder(trees, n_folds=n_folds), LogisticRegression(alpha=10))
        return log_loss(y[600:], model.fit(X[train], y[train]).predict_proba(X[600:]))

    assert loss(3) - np.log(2) < (loss(1) - np.log(2)) / 2


@pytest.mark.parametrize(("fitted_dtype", "dtype"), [("f8", "f4"), ("f4", "f8")])
@pytest.mark.parametrize("container", ["array", "frame", "frame with one column cast"])
def test_training_rows_are_recognised_in_either_precision(
    messy, reopen, fitted_dtype, dtype, container
):
    frame, y = messy()
    frame["id"] = 10**8 + 1001 * np.arange(len(y))  # not exact in float32

    def convert_features(dtype):
        if container == "array":
            return frame[["size", "id"]].to_numpy(dtype)
        return frame.astype({"size": dtype} | ({"id": dtype} if container == "frame" else {}))

    encoder = reopen(LeafEncoder(GBDTRegressor(**FEW)).fit(convert_features(fitted_dtype), y))
    encoded = encoder.transform(convert_features(dtype))
    assert set(encoded.data) == {1}  # a new row has 1/3
    assert_array_equal(
        encoded.toarray(), encoder.transform(convert_features(fitted_dtype)).toarray()
    )


@pytest.mark.parametrize("step", [1, 20, 1000])
def test_rows_that_float32_merges_are_still_held_out(step):
    X = 2.0**30 + step * np.arange(256.0)[:, None]  # float32 has a spacing of 128 here
    encoder = LeafEncoder(RegressionTree()).fit(X, np.arange(256))
    assert set(encoder.transform(X).data) == {1}


def test_nearby_dates_are_new_rows():
    X = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=30, freq="h")})
    encoder = LeafEncoder(RegressionTree()).fit(X, np.arange(30))
    assert set(encoder.transform(X + pd.Timedelta(seconds=1)).data) == {1 / 3}


def test_common_rows_are_seen_by_every_model():
    X = pd.DataFrame({"town": list("abcdef") * 10})
    y = np.tile([5, 1, 4, 2, 9, 7], 10)
    model = make_pipeline(LeafEncoder(RegressionTree(max_depth=None)), LinearRegression())
    assert_allclose(model.fit(X, y).predict(X), y, atol=1e-4)


def test_fingerprints_follow_values_and_not_their_storage():
    X = np.array([[0.0, np.nan], [-0.0, -np.nan], [np.nan, 0.0], [1, 2], [2, 1], [-1, -2]])
    found = fingerprints(X)
    assert found[0] == found[1]
    assert len(set(found)) == 5
    assert_array_equal(fingerprints(np.asfortranarray(X, np.float32)), found)
    assert_array_equal(fingerprints(np.tile(X, (1000, 1))), np.tile(found, 1000))


def test_a_search_reaches_the_trees(messy):
    X, y = messy()
    encoder = LeafEncoder(GBDTClassifier(**FEW))
    model = make_pipeline(encoder, LogisticRegression())
    search = GridSearchCV(model, {"leafencoder__estimator__max_depth": [1]}, cv=2).fit(X, y > 2)
    assert len(search.best_estimator_[0].get_feature_names_out()) == 3 * 4 * 2
    assert search.best_score_ > 0.8


@pytest.mark.parametrize("n_folds", [1, 3])
def test_saving(messy, reopen, n_folds):
    X, y = messy()
    encoder = LeafEncoder(GBDTRegressor(**FEW), n_folds=n_folds).fit(X[:150], y[:150])
    loaded = reopen(encoder)
    assert repr(loaded) == repr(encoder)
    assert_array_equal(loaded.transform(X).toarray(), encoder.transform(X).toarray())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("folds_", np.array([0, 1, 2, 0])),
        ("folds_", np.array([0, 1])),
        ("fingerprints_", np.array([4, 3, 2, 1], np.uint64)),
        ("estimators_", []),
        ("estimators_", [RegressionTree()]),
    ],
)
def test_an_inconsistent_file_is_refused(reopen, name, value):
    encoder = fit_by_hand_example()
    setattr(encoder, name, value)
    with pytest.raises(ValueError, match=name):
        reopen(encoder)


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"n_folds": 0}, [0, 0, 1, 1], "n_folds must be an integer from 1"),
        ({"n_folds": 5}, [0, 0, 1, 1], "n_folds=5 needs as many rows"),
        ({"estimator": LogisticRegression()}, [0, 0, 1, 1], "one of gbdt_book's models"),
        ({"estimator": None}, [0, 0, 0, 1], "too few different rows"),
        ({"estimator": None}, [0.5, 1.5, 2, 3], "needs a regressor"),
    ],
)
def test_a_refused_fit_leaves_the_last_one(options, y, message):
    encoder = fit_by_hand_example().set_params(**options)
    with pytest.raises((TypeError, ValueError), match=message):
        encoder.fit(TABLE, y)
    assert_array_equal(encoder.transform(TABLE).toarray(), np.eye(4)[[0, 2, 1, 3]])
