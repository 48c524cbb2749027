"""The conventions that choose a split, each on a table small enough to do by hand."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gbdt_book import GBDTRegressor, RegressionTree

NAN = np.nan


@pytest.fixture(params=["exact", "histogram"])
def grow(request):
    """Grows one tree whose pseudo-residuals are y."""

    def grow(X, y, w=None, **options):
        options = {"max_depth": 1, "method": "newton", "splitter": request.param, **options}
        model = GBDTRegressor(n_estimators=1, init="zero", **options)
        return model.fit(np.c_[X], y, w).trees_[0][0]

    return grow


def test_a_node_keeps_its_weight_and_gain_and_a_leaf_its_value_without_the_rate(grow):
    tree = grow([1, 2, 4], [1, 1, 7], [1, 3, 2])
    assert tree.threshold[0] == 3
    assert_array_equal(tree.weight, [6, 4, 2])
    assert_array_equal(tree.count, [3, 2, 1])
    assert_array_equal(tree.value[tree.leaves], [1, 7])
    assert tree.gain[0] == pytest.approx(4**2 / 4 + 14**2 / 2 - 18**2 / 6)


def test_penalties_enter_the_gain_and_the_leaves(grow):
    tree = grow([1, 1, 2], [-2, -3, 8], l2_regularization=2, l1_regularization=1)
    assert tree.gain[0] == pytest.approx(4**2 / 4 + 7**2 / 3 - 2**2 / 5)
    assert_allclose(tree.value[tree.leaves], [-4 / 4, 7 / 3])


def test_ties_go_to_the_lowest_feature_then_the_lowest_threshold_then_missing_left(grow):
    tree = grow(np.c_[[4, 3, 2, 1], [1, 2, 3, 4]], [0.1, 0.7, 0.7, 0.1])
    assert (tree.feature[0], tree.threshold[0]) == (0, 1.5)
    assert grow([1, 2, NAN], [0.1, 0.3, 0.2]).missing_left[0]


@pytest.mark.parametrize("gap", [1, 1e3, 1e6, 1e9])
def test_ties_hold_in_a_node_far_from_the_overall_mean(grow, gap):
    rng = np.random.default_rng(0)
    x, half = rng.permutation(64), np.arange(64) % 2
    tree = grow(np.c_[half, x, -x], gap * half + rng.random(64), rng.random(64), max_depth=4)
    assert 1 in tree.feature
    assert 2 not in tree.feature


def test_best_first_growth_takes_the_oldest_of_tied_leaves(grow):
    tree = grow([1, 2, 3, 4], [0.1, 0.2, 5.2, 5.3], max_depth=None, max_leaf_nodes=3)
    assert_array_equal(tree.threshold[~tree.is_leaf], [2.5, 1.5])


def test_a_balanced_xor_is_not_split(grow):
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert len(grow(X, [0.1, 0.7, 0.7, 0.1], max_depth=2).leaves) == 1


def test_gamma_prunes_from_the_bottom_and_equality_survives(grow):
    X, y = (
        [[0, 0], [0, 1], [1, 0], [1, 1]],
        [0, 6, 5, 3],
    )  # the root gains 4; below it, 12.5 and 4.5
    sizes = [len(grow(X, y, max_depth=2, min_split_gain=g).leaves) for g in (4.5, 4.6, 12.5, 12.6)]
    assert sizes == [4, 3, 3, 1]


def test_a_child_of_exactly_the_least_weight_is_allowed(grow):
    x, y = np.arange(8), [9, 0, 0, 0, 0, 0, 0, 0]
    assert [grow(x, y, min_child_weight=least).count[1] for least in (2, 2.1)] == [2, 3]


def test_present_against_missing_is_a_split(grow):
    tree = grow([1, 2, NAN], [0, 0, 5])
    assert_array_equal(tree.predict(np.c_[[-np.inf, np.inf, NAN]]), [0, 0, 5])


@pytest.mark.parametrize(("w", "left"), [([2, 1], True), ([1, 1], True), ([1, 2], False)])
def test_with_no_missing_values_to_learn_from_they_take_the_heavier_side(grow, w, left):
    assert grow([1, 2], [0, 1], w).missing_left[0] == left


def test_levels_with_equal_means_stay_together(grow):
    # The only split with two rows a side would have to part levels 1 and 2.
    options = {"categorical_features": [0], "min_samples_leaf": 2}
    assert len(grow([0, 1, 2, 3], [0, 0.3, 0.3, 1], [1, 3, 7, 1], **options).leaves) == 1


@pytest.mark.parametrize(("l2", "l1"), [(0, 0), (2, 0), (2, 0.7)])
def test_no_subset_of_the_levels_beats_the_chosen_one(grow, l2, l1):
    def score(rows):
        return max(abs(w[rows] @ y[rows]) - l1, 0) ** 2 / (w[rows].sum() + l2)

    rng = np.random.default_rng(0)
    for _ in range(10):
        level, y, w = rng.integers(7, size=30), rng.normal(size=30), rng.uniform(0.1, 3, 30)
        x = np.where(level == 6, NAN, level)
        tree = grow(x, y, w, categorical_features=[0], l2_regularization=l2, l1_regularization=l1)
        sides = [np.array(subset)[level] for subset in product([False, True], repeat=7)]
        best = max(score(left) + score(~left) for left in sides if 0 < left.sum() < 30)
        assert tree.gain[0] == pytest.approx(max(best - score(level >= 0), 0))


@pytest.mark.parametrize("splitter", ["exact", "histogram"])
def test_the_arrays_describe_the_rows_that_reach_each_node(splitter):
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=(200, 3)), rng.normal(size=200), rng.uniform(0.1, 3, 200)
    X[rng.random(X.shape) < 0.1] = NAN
    model = RegressionTree(splitter=splitter, max_depth=6).fit(X, y, w)
    tree, waiting = model.tree_, [(0, np.arange(200), 0)]

    def squared_error(rows):
        return w[rows] @ (y[rows] - np.average(y[rows], weights=w[rows])) ** 2

    for node, rows, depth in waiting:
        assert (tree.count[node], tree.depth[node]) == (len(rows), depth)
        assert tree.weight[node] == pytest.approx(w[rows].sum())
        if tree.is_leaf[node]:
            assert tree.value[node] == pytest.approx(np.average(y[rows], weights=w[rows]))
            assert_array_equal(model.apply(X[rows]), node)
            continue
        x = X[rows, tree.feature[node]]
        goes_left = np.where(np.isnan(x), tree.missing_left[node], x <= tree.threshold[node])
        left, right = rows[goes_left], rows[~goes_left]
        fall = squared_error(rows) - squared_error(left) - squared_error(right)
        assert tree.gain[node] == pytest.approx(fall)
        assert tree.saw_missing[node] == np.isnan(x).any()
        waiting += [(tree.left[node], left, depth + 1), (tree.right[node], right, depth + 1)]
    assert len(waiting) == len(tree.value)


@pytest.mark.parametrize("X", [np.zeros((3, 1)), np.zeros(2)])
def test_a_bare_tree_refuses_rows_that_lack_its_feature(X):
    tree = RegressionTree().fit([[0, 1], [0, 2]], [10, 20]).tree_
    with pytest.raises(ValueError, match="with 2 column"):
        tree.predict(X)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.2, 0.4, 0.3), (13.1, 13.2, 13.15), (-0.1, 0.3, 0.1), (1e-8, 2e-8, 1.5e-8)],
)
def test_threshold_is_decimal_midpoint(grow, low, high, expected):
    assert grow([[low], [high]], [0, 1]).threshold[0] == expected
