"""Drawings, texts and tables give the node numbers that `apply` returns."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gbdt_book import AdaBoostClassifier, GBDTClassifier, GBDTRegressor, RegressionTree, datasets
from gbdt_book.display import draw_tree, rules_table, trace, tree_text


@pytest.mark.parametrize("parameters", [{"max_depth": 2}, {"max_depth": 4, "max_leaf_nodes": 6}])
def test_node_numbers_match_apply(parameters):
    X, y = datasets.ten_points()
    model = RegressionTree(**parameters).fit(X, y)
    expected = y.groupby(model.apply(X)).mean()
    drawn = "|".join(text.get_text() for text in draw_tree(model).texts)
    for text in drawn, tree_text(model):
        leaves = re.findall(r"([\d.]+)\s\(?\d+ rows?,?\snode (\d+)", text)
        means = {int(node): float(value) for value, node in leaves}
        assert means == pytest.approx(expected.to_dict(), abs=5e-4)
    frame = rules_table(model).frame
    assert_allclose(frame["value"], expected[frame["node"]])
    assert frame["leaf"].tolist() == list(range(1, len(expected) + 1))


@pytest.mark.parametrize("model_class", [GBDTRegressor, AdaBoostClassifier])
def test_leaf_table_matches_apply(model_class):
    X, y = datasets.adaboost_points()
    history = trace(model_class(n_estimators=1, max_depth=2), X, y)
    frame = history.leaf_table(1).frame
    assert_array_equal(np.bincount(history.model.apply(X).ravel())[frame["node"]], frame["rows"])


def test_multiclass_tables_match_apply():
    X, y = datasets.three_classes()
    history = trace(GBDTClassifier(n_estimators=1, max_depth=2), X, y)
    nodes, frame = history.model.apply(X)[:, 0], history.leaf_table(1).frame
    for k, node, row_count in frame[["class", "node", "rows"]].to_numpy():
        assert (nodes[:, k] == node).sum() == row_count
    assert_array_equal(history.residual_table(1, k=0).frame["node"], nodes[:, 0])


def test_stump_tables_omit_node_column():
    X, y = datasets.ten_points()
    history = trace(GBDTRegressor(n_estimators=1, max_depth=1), X, y)
    assert_array_equal(history.residual_table(1).frame["leaf"], history.model.apply(X).ravel())
    for shown in history.residual_table(1), history.leaf_table(1), rules_table(history.model):
        assert "node" not in shown.frame
