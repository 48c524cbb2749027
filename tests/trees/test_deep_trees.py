"""A small node costs time and memory in proportion to its rows, not to its features' bins."""

import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gbdt_book import GBDTRegressor, RegressionTree, load
from gbdt_book.estimators.saved_forest import forest_from_arrays, forest_to_arrays
from gbdt_book.trees.growth import grow
from tests.boosting.cases import SPLITTERS

each_splitter = pytest.mark.parametrize("splitter", SPLITTERS)


def count_executed_lines(model, X, y, monkeypatch, limit=np.inf):
    """Fit with the grower uncompiled, and count the lines that it runs. Fail beyond `limit`."""
    line_count = 0

    def trace(frame, event, argument):
        nonlocal line_count
        line_count += event == "line"
        assert line_count <= limit
        return trace

    def grow_traced(*arguments):
        previous_trace = sys.gettrace()
        sys.settrace(trace)
        try:
            return getattr(grow, "py_func", grow)(*arguments)
        finally:
            sys.settrace(previous_trace)

    monkeypatch.setattr("gbdt_book.trees.grower.grow", grow_traced)
    model.set_params(n_jobs=1).fit(X, y)
    return line_count


@pytest.mark.parametrize(
    "options",
    [
        {"max_bins": 65_535},
        {"max_bins": 512},
        {"max_bins": 65_535, "max_leaf_nodes": 400},
        {"categorical_features": [0]},
    ],
    ids=str,
)
def test_histogram_splitter_does_at_most_twice_the_exact_work(options, monkeypatch):
    level = np.arange(1200) // 2
    X, y = np.c_[level], np.random.default_rng(0).normal(size=600)[level] + level / 10
    model = RegressionTree(max_depth=None, **options)
    limit = 2 * count_executed_lines(model, X, y, monkeypatch)
    count_executed_lines(model.set_params(splitter="histogram"), X, y, monkeypatch, limit)
    assert model.tree_.is_leaf.sum() >= 400


@pytest.mark.parametrize("shape", [{}, {"max_leaf_nodes": 50}, {"subsample": 0.5}], ids=str)
def test_sparse_nodes_give_the_same_bits_as_histograms(shape, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(3000, 2)), rng.integers(300, size=3000)]
    y = X[:, 0] + np.sin(X[:, 2]) + rng.normal(size=3000)
    X[rng.random(X.shape) < 0.1] = np.nan
    model = GBDTRegressor(n_estimators=2, max_depth=None, splitter="histogram", max_bins=300)
    model.set_params(categorical_features=[2], random_state=0, **shape)

    def fit_nodes(n_jobs):
        return [tree.nodes.tolist() for (tree,) in model.set_params(n_jobs=n_jobs).fit(X, y).trees_]

    monkeypatch.setattr("gbdt_book.trees.grower.CELLS_A_THREAD", 1)
    assert fit_nodes(2) == fit_nodes(1)
    monkeypatch.setattr("gbdt_book.trees.grower.grow", getattr(grow, "py_func", grow))
    model.set_params(n_estimators=1)
    X, y = X[:500], y[:500]
    with_sparse_nodes = fit_nodes(1)
    monkeypatch.setattr("gbdt_book.trees.histogram.SPARSE_RATIO", 10**6)  # read only uncompiled
    assert fit_nodes(1) == with_sparse_nodes


@each_splitter
def test_memory_for_60000_levels_is_proportional_to_the_tree(splitter):
    level = np.arange(600_000) // 10
    X, y = np.c_[level], np.random.default_rng(0).normal(size=60_000)[level]
    model = RegressionTree(max_depth=None, categorical_features=[0], splitter=splitter, n_jobs=1)
    model.fit(X[:1000], y[:1000])  # compiles
    tracemalloc.start()
    try:
        model.fit(X, y)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 1000 * len(y) + 2**28  # the histogram pool reserves 2**28
    assert len(model.tree_.level_bits) < 50 * len(model.tree_.nodes)
    assert_allclose(model.predict(X), y, atol=1e-9)


def fit_sparse_tree(**options):
    """A tree on 3,000 levels and a number. Its small nodes have level lists, and unseen levels."""
    rng = np.random.default_rng(0)
    level = np.arange(24_000) // 8
    X = np.c_[np.where(rng.random(24_000) < 0.02, np.nan, level), rng.integers(2, size=24_000)]
    y = rng.normal(size=(3000, 2))[level, X[:, 1].astype(int)] + 5 * X[:, 1]
    model = RegressionTree(max_depth=10, categorical_features=[0], **options).fit(X, y)
    assert (model.tree_.nodes["level_count"] > 8).any()
    return model, X, y


def find_leaf(tree, row):
    node = 0
    while not tree.is_leaf[node]:
        value, (left, right) = row[tree.feature[node]], tree.levels(node)
        if tree.feature[node] == 1:
            goes_left = value <= tree.threshold[node]
        else:
            goes_left = value in left or (value not in right and tree.missing_left[node])
        node = tree.left[node] + (not goes_left)
    return node


@each_splitter
def test_level_lists_route_rows_as_in_training(splitter):
    model, X, y = fit_sparse_tree(splitter=splitter)
    tree, leaf = model.tree_, model.apply(X)
    assert_array_equal(np.bincount(leaf)[tree.leaves], tree.count[tree.leaves])
    assert_allclose(np.bincount(leaf, y)[tree.leaves], (tree.value * tree.count)[tree.leaves])
    rows = np.r_[X[::50], [[np.nan, 0], [5000, 1]]]
    assert model.apply(rows).tolist() == [find_leaf(tree, row) for row in rows]


def test_level_lists_predict_and_explain_as_bitsets_do(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(60, size=(300, 2)).astype(float)
    y, rows = rng.normal(size=300), np.r_[rng.integers(62, size=(200, 2)), [[np.nan, np.nan]]]
    model = GBDTRegressor(n_estimators=2, max_depth=5, categorical_features=[0, 1], n_jobs=1)
    expected_scores, expected_shap = model.fit(X, y).predict(rows), model.shap_values(rows)
    monkeypatch.setattr("gbdt_book.trees.grower.grow", getattr(grow, "py_func", grow))
    monkeypatch.setattr("gbdt_book.trees.level_sets.DENSE_LEVELS", 0)
    monkeypatch.setattr("gbdt_book.trees.level_sets.DENSE_RATIO", 2)
    assert model.fit(X, y).trees_[0][0].nodes["level_count"].any()
    assert_allclose(model.predict(rows), expected_scores, atol=1e-12)
    assert_allclose(model.shap_values(rows), expected_shap, atol=1e-12)


@each_splitter
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_level_buffer_is_enlarged_when_full(splitter, n_jobs, monkeypatch):
    expected = fit_sparse_tree(splitter=splitter, n_jobs=1)[0].tree_
    monkeypatch.setattr("gbdt_book.trees.grower.CELLS_A_THREAD", 1)
    monkeypatch.setattr("gbdt_book.trees.desk.INITIAL_LEVEL_BYTES", 1000)
    tree = fit_sparse_tree(splitter=splitter, n_jobs=n_jobs)[0].tree_
    assert tree.nodes.tolist() == expected.nodes.tolist()
    assert_array_equal(tree.level_bits, expected.level_bits)


def test_level_lists_survive_saving(tmp_path):
    model, X, _ = fit_sparse_tree()
    model.save(tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("corruption", "message"),
    [
        ("negative count", "level_count is negative"),
        ("huge count", "exceeds its feature"),
        ("zero count", "does not fit its feature"),
        ("list past the end", "level set is out of range"),
        ("unsorted list", "not ascending"),
        ("unknown code", "code out of range"),
    ],
)
def test_corrupt_level_list_is_refused(corruption, message):
    model = fit_sparse_tree()[0]
    arrays = forest_to_arrays(model.forest_)
    node = arrays["level_count"].argmax()
    set_bytes, count = 2 * arrays["level_bytes"][node], arrays["level_count"][node]
    list_start = arrays["level_start"][node] + set_bytes
    name, index, value = {
        "negative count": ("level_count", node, -1),
        "huge count": ("level_count", node, 2**31 - 1),
        "zero count": ("level_count", node, 0),
        "list past the end": ("level_start", node, len(arrays["level_bits"]) - set_bytes),
        "unsorted list": ("level_bits", list_start + 1, 255),
        "unknown code": ("level_bits", list_start + 2 * count - 1, 255),
    }[corruption]
    arrays[name][index] = value
    with pytest.raises(ValueError, match=message):
        forest_from_arrays(arrays, model.columns_)
