"""Changes to a table that must not change the model, for both methods and both splitters."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.boosting.cases import (
    LOSSES,
    SMOOTH_LOSSES,
    SPLITTERS,
    booster,
    features,
    pick,
    scores,
    target,
    weights,
)

pytestmark = [
    pytest.mark.parametrize("splitter", SPLITTERS),
    pytest.mark.parametrize("method", ["gradient", "newton"]),
    pytest.mark.filterwarnings("error"),
]
LEVELS = 12
SCALES = [2.0**-900, 2.0**-30, 8.0, 2.0**900]


@dataclass
class Case:
    """A table whose last column is a category, and a model that has been fitted to it."""

    model: object
    X: np.ndarray
    y: np.ndarray
    w: np.ndarray
    unseen: np.ndarray
    rng: np.random.Generator

    def __post_init__(self):
        self.expected = self.scores()

    def scores(self, **changed):
        """The scores of the unseen rows, after a fit with some of the arrays changed."""
        given = vars(self) | changed
        return scores(self.model.fit(given["X"], given["y"], given["w"]), given["unseen"])

    def assert_close(self, actual):
        assert_allclose(actual, self.expected, 1e-9, 1e-9, err_msg=str(self.model))

    def assert_identical(self, actual):
        assert_array_equal(actual, self.expected, err_msg=str(self.model))


def cases(method, splitter, losses=LOSSES, repeats=3):
    usable = [loss for loss in losses if method == "gradient" or loss in SMOOTH_LOSSES]
    for seed, loss in enumerate(repeats * usable):
        rng = np.random.default_rng(seed)
        n = rng.integers(10, 80)
        X = features(rng, n, 3, LEVELS, missing=pick(rng, 0, 0.2))
        model = booster(loss, method=method, splitter=splitter, categorical_features=[2])
        model.set_params(n_estimators=4, learning_rate=0.5, max_bins=pick(rng, 5, 255))
        model.set_params(**pick(rng, {}, {"max_depth": None, "max_leaf_nodes": 6}))
        unseen = np.vstack([X, features(rng, 40, 3, 2 * LEVELS, missing=0.2) / 2])
        yield Case(model, X, target(rng, X, loss), weights(rng, n), unseen, rng)


def test_row_order(method, splitter):
    for case in cases(method, splitter):
        order = case.rng.permutation(len(case.y))
        case.assert_close(case.scores(X=case.X[order], y=case.y[order], w=case.w[order]))


def test_rescaling_the_features(method, splitter):
    for case in cases(method, splitter, repeats=1):
        for scale in SCALES:
            by_column = [scale, 1 / scale, 1]
            case.assert_identical(case.scores(X=case.X * by_column, unseen=case.unseen * by_column))


@np.errstate(over="ignore")  # the square of 2⁹⁰⁰ has no float, so `train_score_` is infinite
def test_rescaling_the_target(method, splitter):
    for case in cases(method, splitter, ["squared_error", "absolute_error", "quantile", "huber"]):
        for scale in SCALES:
            case.assert_identical(case.scores(y=case.y * scale) / scale)


def test_scaling_down_small_weights(method, splitter):
    for case in cases(method, splitter, repeats=1):
        expected = case.scores(w=case.w / 4)  # the default λ scales with a mean weight below 1
        for scale in 2.0**-30, 2.0**-900:
            assert_array_equal(case.scores(w=case.w * scale), expected)


def test_rescaling_the_weights_without_l2_regularization(method, splitter):
    for case in cases(method, splitter, repeats=1):
        case.model.set_params(l2_regularization=0)
        case.expected = case.scores()
        for scale in SCALES:
            case.assert_identical(case.scores(w=case.w * scale))


def test_an_increasing_change_of_a_feature_on_the_training_rows(method, splitter):
    for case in cases(method, splitter):
        X = np.c_[np.exp(case.X[:, 0]), (case.X[:, 1] - 5) ** 3, case.X[:, 2]]
        used = case.w > 0
        assert_array_equal(case.scores(X=X, unseen=X[used]), case.expected[: len(X)][used])


def test_integer_weights_are_copies(method, splitter):
    for case in cases(method, splitter):
        counts = case.rng.integers(1, 5, len(case.y))
        case.expected = case.scores(w=counts)
        copies = np.arange(len(counts)).repeat(counts)
        case.assert_close(case.scores(X=case.X[copies], y=case.y[copies], w=None))


def test_rows_of_no_weight_are_absent(method, splitter):
    for case in cases(method, splitter):
        strays = features(case.rng, 9, 3, 4 * LEVELS, missing=0.3) / 2
        places = case.rng.integers(len(case.y), size=9)
        X = np.insert(case.X, places, strays, axis=0)
        y, w = np.insert(case.y, places, 99), np.insert(case.w, places, 0)
        case.assert_identical(case.scores(X=X, y=y, w=w))


def test_recoding_a_category(method, splitter):
    for case in cases(method, splitter):
        codes = dict(enumerate(case.rng.permutation(64)))
        X, unseen = case.X.copy(), case.unseen.copy()
        for table in X, unseen:
            table[:, 2] = [codes.get(level, level) for level in table[:, 2]]
        case.assert_close(case.scores(X=X, unseen=unseen))


@pytest.mark.parametrize(
    ("loss", "n", "d", "options"),
    [
        ("squared_error", 40_001, 3, {"max_depth": 4}),
        ("log_loss", 1501, 9, {"max_depth": None, "max_leaf_nodes": 40}),
        ("multiclass", 12_001, 5, {"subsample": 0.8, "max_features": 3, "random_state": 0}),
    ],
)
def test_two_threads_change_no_bit(
    method, splitter, loss, n, d, options, monkeypatch, set_thread_limit
):
    set_thread_limit(2)  # even on a machine with one core
    monkeypatch.setattr("gbdt_book.trees.grower.CELLS_A_THREAD", 1)  # and for the smallest nodes
    rng = np.random.default_rng(0)
    X = features(rng, n, d, 1000, missing=0.1)
    X[:, 1] %= 20
    y, w = target(rng, X, loss), rng.uniform(0.1, 3, n)
    options = options | {"method": method, "splitter": splitter, "categorical_features": [1]}
    one, two = (booster(loss, n_estimators=2, n_jobs=k, **options).fit(X, y, w) for k in (1, 2))
    assert_array_equal(scores(one, X), scores(two, X))
    assert_array_equal(one.train_score_, two.train_score_)
    assert_array_equal(one.feature_importances_, two.feature_importances_)
