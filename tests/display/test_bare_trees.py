"""A tree without its model is displayed with level codes."""

import numpy as np

from gbdt_book import RegressionTree
from gbdt_book.display import draw_tree, rules_table, tree_text


def test_sparse_level_list_is_printed_as_codes():
    codes = np.arange(3000).repeat(2)
    X = np.c_[codes >= 2998, codes].astype(float)
    y = 100.0 * (codes >= 2998) + (codes == 2999)
    tree = RegressionTree(max_depth=2, categorical_features=[1]).fit(X, y).tree_
    assert tree.nodes["level_count"].max() == 2
    assert "x1 = 2999 → 101" in tree_text(tree)
    assert "x0 > 0.5 and x1 = 2999" in rules_table(tree).frame["region"].tolist()
    assert {"x1 = 2998", "x1 = 2999"} & {text.get_text() for text in draw_tree(tree).texts}
