"""SHAP values against their definition, exact fractions and the peers."""

import gc
import pickle
import weakref
from fractions import Fraction
from itertools import combinations
from math import comb

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from gbdt_book import (
    AdaBoostClassifier,
    GBDTClassifier,
    GBDTRegressor,
    RegressionTree,
    datasets,
    load,
)
from tests.boosting.cases import LOSSES, SPLITTERS, booster, features, pick, scores, target, weights
from tests.peers.tables import table


def worth(tree, x, known, v=0):
    """The tree's answer when only some features of x are known."""
    if tree.is_leaf[v]:
        return tree.value[v]
    a, children = tree.feature[v], [tree.left[v], tree.left[v] + 1]
    if a not in known:
        answers = [worth(tree, x, known, child) for child in children]
        return np.average(answers, weights=tree.weight[children])
    left, right = tree.levels(v)
    if np.isnan(x[a]) or (len(left) + len(right) and x[a] not in [*left, *right]):
        goes_left = tree.missing_left[v]
    else:
        goes_left = x[a] in left if len(left) + len(right) else x[a] <= tree.threshold[v]
    return worth(tree, x, known, children[0 if goes_left else 1])


def by_definition(model, x):
    """One row's Shapley values, shape (d, K), and the worth of knowing nothing."""
    d, forest = len(x), model.forest_
    sets = [frozenset(s) for size in range(d + 1) for s in combinations(range(d), size)]
    v = {s: forest.rates @ [[worth(t, x, s) for t in ts] for ts in forest.trees] for s in sets}
    values = [
        sum((v[s | {a}] - v[s]) / (d * comb(d - 1, len(s))) for s in sets if a not in s)
        for a in range(d)
    ]
    return np.array(values), forest.start + v[frozenset()]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", [*LOSSES, "tree", "adaboost"])
def test_small_models_match_the_definition(kind, seed):
    rng = np.random.default_rng([seed, *kind.encode()])
    X = features(rng, 80, d=5, missing=0.15)
    y = target(rng, X, "log_loss" if kind == "adaboost" else kind)
    shape = {"max_depth": 3 + 3 * seed, "categorical_features": [0, 2], "splitter": SPLITTERS[seed]}
    if kind == "tree":
        model = RegressionTree(**shape)
    elif kind == "adaboost":
        model = AdaBoostClassifier(n_estimators=3, **shape)
    else:
        model = booster(kind, n_estimators=2, subsample=pick(rng, 1, 0.7), random_state=0, **shape)
    model.fit(X, y, weights(rng, 80))
    new = features(rng, 3, d=5, values=7, missing=0.2)  # 6 is a level never seen
    values = model.shap_values(new)
    assert values.shape == ((3, 5, 3) if kind == "multiclass" else (3, 5))
    assert np.shape(model.expected_value_) == values.shape[2:]
    for x, found in zip(model.columns_.encode(new), np.atleast_3d(values), strict=True):
        expected, start = by_definition(model, x)
        assert_allclose(found, expected, rtol=0, atol=1e-9)
        assert_allclose(model.expected_value_, start, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("loader", "model"),
    [
        (datasets.load_penguins, GBDTClassifier(n_estimators=20)),
        (datasets.load_bikes, GBDTRegressor(loss="poisson", n_estimators=10, max_depth=6)),
        (datasets.load_bikes, RegressionTree(max_depth=None)),
        (datasets.load_flights, GBDTRegressor(n_estimators=10, max_depth=8, splitter="histogram")),
    ],
)
def test_values_add_up_on_real_data(loader, model):
    X, y = loader()
    X, y = X[:5000], y[:5000]
    w = np.arange(len(y)) % 3
    f = scores(model.fit(X, y, w), X)
    total = model.expected_value_ + model.shap_values(X[::10]).sum(axis=1)
    assert_allclose(total, f[::10], rtol=0, atol=1e-9)
    assert_allclose(model.expected_value_, np.average(f, axis=0, weights=w), rtol=0, atol=1e-9)


def chain(d):
    """A tree that peels off one row with each of d features. Only the row of zeros has y = 1."""
    X = np.vstack([np.eye(d), np.zeros(d)])
    tree = RegressionTree(max_depth=None).fit(X, 1 - X.sum(axis=1))
    assert tree.tree_.feature[~tree.tree_.is_leaf].tolist() == list(range(d))
    return tree, X


def chain_value(x, a):
    """Feature a's Shapley value in a chain, in exact fractions."""
    d = len(x)
    shares = [Fraction(d - b, d - b + 1) for b in range(d)]
    by_size = [1]  # the worths of all sets of the other features, summed by size
    for b in set(range(d)) - {a}:
        pairs = zip([*by_size, 0], [0, *by_size], strict=True)
        by_size = [without * shares[b] + within * int(x[b] == 0) for without, within in pairs]
    mean = sum(total / (d * comb(d - 1, size)) for size, total in enumerate(by_size))
    return float((int(x[a] == 0) - shares[a]) * mean)


@pytest.mark.parametrize("d", [99, 200])
def test_a_path_through_many_features_is_accurate(d):
    tree, X = chain(d)
    values = tree.shap_values(X)
    assert_allclose(tree.expected_value_ + values.sum(axis=1), 1 - X.sum(axis=1), atol=1e-11)
    for i, a in (d, 0), (d, d - 1), (d // 2, d // 2), (d - 1, 3):
        assert_allclose(values[i, a], chain_value(X[i], a), rtol=1e-9)


def test_a_longer_path_is_refused():
    tree, X = chain(201)
    with pytest.raises(ValueError, match=r"201 different features.*max_depth=200"):
        tree.shap_values(X)
    assert_allclose(tree.expected_value_, 1 / 202)


def test_depth_alone_is_no_limit():
    X, y = np.arange(1500.0)[:, None], np.arange(1500) % 2
    assert_allclose(RegressionTree(max_depth=None).fit(X, y).shap_values(X)[:, 0], y - 0.5)


@pytest.mark.parametrize("light", [1e-9, 1e-300])
def test_very_unequal_weights(light):
    X, y, w = table(0, 200, "squared_error")
    model = GBDTRegressor(n_estimators=3, max_depth=8).fit(X, y, np.where(w < 1, light, 1))
    total = model.expected_value_ + model.shap_values(X).sum(axis=1)
    assert_allclose(total, model.predict(X), rtol=0, atol=1e-9)


def test_models_with_nothing_to_say():
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    constant = GBDTRegressor(n_estimators=2).fit(X, [3, 3, 3, 3])
    no_trees = AdaBoostClassifier().fit(X, [0, 1, 1, 0])
    for model, start in (constant, 3), (no_trees, 0):
        assert_array_equal(model.shap_values(X), np.zeros((4, 2)))
        assert model.expected_value_ == start


def test_threads_batches_layouts_and_copies_change_no_bit(tmp_path):
    X, y, w = table(1, 2000, "multiclass", missing=0.1)
    model = GBDTClassifier(n_estimators=4, max_depth=6, n_jobs=1).fit(X, y, w)
    values = model.shap_values(X)
    assert_array_equal(model.shap_values(X[777:778]), values[777:778])
    model.set_params(n_jobs=2).save(tmp_path / "model.gbdt")
    for same in model, load(tmp_path / "model.gbdt"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(same.shap_values(X), values)
    assert_array_equal(model.shap_values(np.asfortranarray(X, np.float32)[::-1]), values[::-1])


def test_a_new_fit_is_explained_afresh_and_the_old_one_is_freed():
    model = RegressionTree().fit([[0], [1]], [0, 2])
    assert_allclose(model.shap_values([[1]]), [[1]])
    old = weakref.ref(model.forest_)
    assert_allclose(model.fit([[0], [1]], [6, 0]).shap_values([[1]]), [[-3]])
    gc.collect()
    assert old() is None


def test_input_is_checked():
    with pytest.raises(NotFittedError):
        RegressionTree().shap_values([[1]])
    with pytest.raises(NotFittedError):
        _ = RegressionTree().expected_value_
    with pytest.raises(ValueError, match="2 features"):
        RegressionTree().fit([[0], [1]], [0, 2]).shap_values([[1, 2]])


def with_start(model, X):
    return np.column_stack([model.shap_values(X), np.full(len(X), model.expected_value_)])


def test_xgboost_agrees_where_its_hessians_are_the_weights():
    X, y, w = table(2, 1000, "squared_error")
    same = {"max_depth": 4, "learning_rate": 0.25, "min_child_weight": 20}
    rows = xgboost.DMatrix(X, y, weight=w, nthread=1)
    theirs = {"tree_method": "exact", "lambda": 0, "base_score": 0, "nthread": 1}
    expected = xgboost.train(same | theirs, rows, 8).predict(rows, pred_contribs=True)
    model = GBDTRegressor(n_estimators=8, init="zero", **same).fit(X, y, w)
    assert_allclose(with_start(model, X), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("missing", [0, 0.15])
def test_lightgbm_agrees_where_its_counts_are_the_weights(missing):
    X, y, _ = table(3, 5000, "log_loss", values=8, missing=missing)
    same = {"max_leaf_nodes": 10, "learning_rate": 0.25, "min_child_weight": 30.1}
    theirs = {"objective": "binary", "boost_from_average": False, "num_threads": 1, "verbose": -1}
    peer = lightgbm.train(same | theirs, lightgbm.Dataset(X, y), 5)
    model = GBDTClassifier(n_estimators=5, method="newton", init="zero", max_depth=None, **same)
    model.set_params(l2_regularization=0, max_delta_step=None)
    expected = peer.predict(X, pred_contrib=True, num_threads=1)
    assert_allclose(with_start(model.fit(X, y), X), expected, rtol=0, atol=1e-6)
