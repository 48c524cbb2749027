"""The engine against the naive reference, on training rows and on rows that it has not seen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gbdt_book import AdaBoostClassifier, RegressionTree
from tests import reference
from tests.boosting.cases import (
    CLASS_LOSSES,
    LOSSES_AND_METHODS,
    SPLITTERS,
    booster,
    features,
    pick,
    scores,
    target,
    weights,
)

SEEDS = range(20)
# The random shapes include a max_leaf_nodes that max_depth cannot reach.
pytestmark = pytest.mark.filterwarnings("ignore:max_leaf_nodes")


def problem(seed, loss):
    """A table, the rows to predict, and the options that shape a tree."""
    rng = np.random.default_rng([seed, *loss.encode()])
    n, values = rng.integers(6, 40), pick(rng, 3, 6, 12)
    X = features(rng, n, 3, values, missing=pick(rng, 0, 0.2))
    if rng.random() < 0.3:
        X[:, 1] = values - X[:, 0]  # every split on one column ties with a split on the other
    unseen = features(rng, 60, 3, 2 * values + 2, missing=0.15) / 2
    shape = {
        "max_depth": pick(rng, 1, 2, 3, None),
        "max_leaf_nodes": pick(rng, None, None, 3, 6),
        "min_samples_leaf": pick(rng, 1, 1, 3),
        "categorical_features": pick(rng, [], [], [2], [0, 2]),
        "max_bins": pick(rng, 255, 255, 255, 4),
    }
    return rng, (X, target(rng, X, loss), weights(rng, n)), np.vstack([X, unseen]), shape


def splitters(shape):
    return SPLITTERS if shape["max_bins"] == 255 else ["histogram"]


def as_lists(table):
    return [array.tolist() for array in table]


@pytest.mark.parametrize(("loss", "method"), LOSSES_AND_METHODS)
def test_gradient_boosting(loss, method):
    for seed in SEEDS:
        rng, table, rows, options = problem(seed, loss)
        options |= {
            "n_estimators": 3,
            "method": method,
            "learning_rate": pick(rng, 0.1, 0.5, 1.0),
            "init": pick(rng, "constant", "constant", "zero"),
            "min_split_gain": pick(rng, 0, 0, 0.7071),
            "min_child_weight": pick(rng, 0, 0, 1.4142),
        }
        if loss in ("quantile", "huber"):
            options["alpha"] = pick(rng, 0.25, 0.5, 0.9)
        options["l2_regularization"] = 0
        if method == "newton" or loss in ("poisson", *CLASS_LOSSES):
            options["l2_regularization"] = pick(rng, 0, 1.5)
        if method == "newton":
            options["l1_regularization"] = pick(rng, 0, 0.3)
        # Without a bound, a Poisson leaf with no counts has no finite value.
        options["max_delta_step"] = pick(rng, 0.8, 1.0 if loss == "poisson" else None)
        naive = reference.gradient_boosting(*as_lists(table), loss, **options)
        expected = np.squeeze([naive(row) for row in rows.tolist()])
        for splitter in splitters(options):
            model = booster(loss, splitter=splitter, **options).fit(*table)
            assert_allclose(scores(model, rows), expected, 1e-9, 1e-9, err_msg=f"{seed} {model}")


def test_regression_tree():
    for seed in range(3 * len(SEEDS)):
        _, table, rows, shape = problem(seed, "squared_error")
        root = reference.regression_tree(*as_lists(table), **shape)
        expected = [root.predict(row) for row in rows.tolist()]
        for splitter in splitters(shape):
            model = RegressionTree(splitter=splitter, **shape).fit(*table)
            assert_allclose(model.predict(rows), expected, 0, 1e-12, err_msg=f"{seed} {model}")
            assert len(model.tree_.leaves) == len(root.leaves())


def test_adaboost():
    for seed in range(2 * len(SEEDS)):
        rng, (X, y, w), rows, options = problem(seed, "exponential")
        options |= {"n_estimators": 5, "learning_rate": pick(rng, 0.5, 1.0)}
        rounds = reference.adaboost(*as_lists([X, 2 * y - 1, w]), **options)
        expected = [sum(vote * tree.predict(row) for vote, tree in rounds) for row in rows.tolist()]
        for splitter in splitters(options):
            model = AdaBoostClassifier(splitter=splitter, **options).fit(X, y, w)
            assert_allclose(scores(model, rows), expected, 0, 1e-9, err_msg=f"{seed} {model}")
            assert_allclose(model.estimator_weights_, [vote for vote, _ in rounds], 1e-9)
