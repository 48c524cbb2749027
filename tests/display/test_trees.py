from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from gbdt_book import RegressionTree, datasets
from gbdt_book.display import draw_tree, rules_table, tree_text
from gbdt_book.display.style import PAGE_WIDTH


def regions(X, y, max_depth=2):
    model = RegressionTree(max_depth=max_depth).fit(pd.DataFrame(X), y)
    return rules_table(model).frame["region"].tolist()


def test_conditions_on_one_feature_merge():
    assert regions({"x": [1, 2, 3]}, [0, 1, 5]) == ["x ≤ 1.5", "1.5 < x ≤ 2.5", "x > 2.5"]


def test_missing_values_categories_and_dates_in_words():
    assert regions({"x": [1, 2, np.nan]}, [0, 1, 1]) == ["x ≤ 1.5", "x > 1.5 or missing"]
    assert regions({"x": [1, 2, np.nan]}, [0, 0, 1]) == ["x is present", "x is missing"]
    assert set(regions({"c": list("abc")}, [0, 1, 0])) == {"c = b", "c in {a, c}"}
    days = pd.to_datetime(["2020-01-01", "2020-01-03"])
    assert regions({"day": days}, [0, 1]) == ["day ≤ 2020-01-02", "day > 2020-01-02"]


def test_thresholds_on_any_scale_keep_their_digits():
    assert regions({"x": [1700000001, 1700000002]}, [0, 1])[0] == "x ≤ 1700000001.5"
    assert regions({"x": [1e-8, 4e-8]}, [0, 1])[0] == "x ≤ 2.5e-08"
    assert regions({"x": [-np.inf, 1]}, [0, 1]) == ["x ≤ -inf", "x > -inf"]


def test_a_tree_with_no_split():
    model = RegressionTree().fit([[1], [2]], [3, 3])
    assert rules_table(model).frame["region"].tolist() == ["everywhere"]
    assert [text.get_text() for text in draw_tree(model).texts] == ["3\n2 rows\nnode 0"]


def test_a_bare_tree_has_numbered_features():
    tree = RegressionTree(max_depth=1).fit(*datasets.ten_points()).tree_
    assert "x0 ≤ 6.5 → 6.23667" in tree_text(tree)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("depth", [1, 2, 3, 4, 6])
def test_no_label_overlaps_another_or_leaves_the_figure(depth, awkward_name):
    rng = np.random.default_rng(depth)
    X = pd.DataFrame(
        {awkward_name: rng.normal(size=300), "kind": rng.choice(list("abcdefgh"), 300)}
    )
    y = 1000 * X[awkward_name] + 900 * X["kind"].isin(list("adg"))
    ax = draw_tree(RegressionTree(max_depth=depth).fit(X.mask(rng.random(X.shape) < 0.1), y))
    ax.figure.draw_without_rendering()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert ax.figure.get_figwidth() < 1.3 * PAGE_WIDTH


def test_a_very_deep_tree_draws_and_prints():
    x = np.arange(1500)
    model = RegressionTree(max_depth=None).fit(x[:, None], x % 2)
    assert len(tree_text(model, max_depth=None).splitlines()) == 2 * 1500 - 1
    assert len(rules_table(model).frame) == 1500
    assert "… 1,494 leaves" in tree_text(model)
    assert any("… 1,496 leaves" in text.get_text() for text in draw_tree(model).texts)


def test_an_unfitted_model_is_refused():
    with pytest.raises(ValueError, match="call fit first"):
        draw_tree(RegressionTree())
