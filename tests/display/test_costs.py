"""Displays do work in proportion to their output, or refuse a stated limit."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from gbdt_book import GBDTRegressor, RegressionTree
from gbdt_book.display import draw_tree, rules_table, split_scan, trace, tree_text
from gbdt_book.trees import Tree


def measure_peak_memory(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def fit_chain(row_count):
    """Alternating targets give a tree that splits off one row at each depth."""
    x = np.arange(row_count)
    return RegressionTree(max_depth=None).fit(x[:, None], x % 2)


@pytest.mark.parametrize(
    "render",
    [
        lambda history: tree_text(history.model, max_depth=None),
        lambda history: tree_text(history.model),
        lambda history: rules_table(history.model),
        lambda history: draw_tree(history.model),
        lambda history: history.leaf_table(1),
        lambda history: history.split_scan(1),
    ],
    ids=["full tree_text", "tree_text", "rules_table", "draw_tree", "leaf_table", "split_scan"],
)
def test_passes_over_all_nodes_are_constant(render, monkeypatch):
    x = np.arange(512.0)
    history = trace(GBDTRegressor(n_estimators=1, max_depth=None), x[:, None], x)
    passes, is_leaf = [], Tree.is_leaf.fget
    monkeypatch.setattr(Tree, "is_leaf", property(lambda tree: passes.append(1) or is_leaf(tree)))
    render(history)
    assert len(passes) <= 10


def test_scan_memory_is_linear_in_levels():
    level_count = 2_000
    codes = np.arange(level_count).repeat(10)
    X, y = pd.DataFrame({"shop": pd.Categorical(codes)}), -codes
    split_scan(X[:20], y[:20])  # excludes imports and compilation from the measurement
    scan, peak_bytes = measure_peak_memory(lambda: split_scan(X, y))
    assert peak_bytes < 5_000 * level_count
    assert len(scan.frame) == level_count - 1
    (chosen,) = scan.frame["left side"][scan.frame["chosen"] == "✓"]
    assert chosen == "shop in {0, 1, 2, 3 and 996 more}"


def test_tree_text_refuses_quadratic_indentation():
    model = fit_chain(4_200)
    with pytest.raises(ValueError, match=r"max_depth=None .* depth 4,199.* limit is 50,000,000"):
        tree_text(model, max_depth=None)
    assert "… 4,194 leaves" in tree_text(model)


def test_draw_tree_refuses_too_many_nodes():
    x = np.arange(512.0)
    with pytest.raises(ValueError, match=r"max_depth=9 would draw 1,023 nodes.* 511 nodes"):
        draw_tree(RegressionTree(max_depth=9).fit(x[:, None], x), max_depth=9)
    with pytest.raises(ValueError, match="81 nodes to depth 40"):
        draw_tree(fit_chain(50), max_depth=40)


def test_scan_plot_refuses_too_many_panels():
    scan = split_scan(np.arange(122).reshape(2, 61), [0, 1])
    with pytest.raises(ValueError, match="61 panels, and the limit is 60"):
        scan.plot()
    assert scan.plot("x60").get_xlabel() == "cut on x60"
