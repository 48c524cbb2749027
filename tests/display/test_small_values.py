"""Small values keep significant digits, and rounding error prints as zero."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gbdt_book import GBDTRegressor, RegressionTree, datasets
from gbdt_book.display import (
    draw_tree,
    plot_waterfall,
    rules_table,
    scan_slider,
    split_scan,
    table,
    trace,
    tree_text,
)

X = [[1], [2], [3], [4]]
SCALES = [2e-4, 1.23e-6, 4.56e-11, 7e-20]


def read_last_column(shown):
    return [line.split()[-1] for line in repr(shown).splitlines()[1:]]


def read_drawn_leaves(ax):
    return [text.get_text().split()[0] for text in ax.texts if "row" in text.get_text()]


def parse_floats(texts):
    return [float(text.replace("−", "-")) for text in texts]


def make_stump(**parameters):
    return GBDTRegressor(**{"n_estimators": 1, "max_depth": 1, "learning_rate": 1} | parameters)


def test_drawn_leaves_of_0_0002():
    model = make_stump().fit(X, [-2e-4, -2e-4, 2e-4, 2e-4])
    assert read_drawn_leaves(draw_tree(model)) == ["−0.0002", "0.0002"]


@pytest.mark.parametrize("scale", SCALES)
def test_leaves_keep_three_digits(scale):
    history = trace(make_stump(), X, [-scale, -scale, scale, scale])
    for texts in (
        read_drawn_leaves(draw_tree(history.model)),
        read_drawn_leaves(history.draw_tree(1)),
        re.findall(r"→ (\S+)", tree_text(history.model)),
        read_last_column(rules_table(history.model)),
        read_last_column(history.leaf_table(1)),
        read_last_column(history.residual_table(1))[1:3],
    ):
        assert_allclose(parse_floats(texts), [-scale, scale], rtol=5e-3)


@pytest.mark.parametrize("scale", SCALES)
def test_scans_captions_and_waterfalls_keep_three_digits(scale):
    y = np.array([-1, -1, 1, 1]) * scale
    gains = read_last_column(table(split_scan(X, y).frame[["gain"]]))
    assert_allclose(parse_floats(gains), np.array([4 / 3, 4, 4 / 3]) * scale**2, rtol=1e-2)
    caption = re.findall(r"-?\d[-\d.e]*", scan_slider(X, y).frames[1].text)
    assert_allclose(parse_floats(caption), [-scale, scale, 0], rtol=5e-3)
    history = trace(make_stump(learning_rate=0.5), X, y)
    errors = [*read_last_column(history.summary()), history.slider().frames[0].text.split()[-1]]
    assert_allclose(parse_floats(errors), scale**2, rtol=5e-3)
    labels = [text.get_text() for text in plot_waterfall(history.model, [[4]]).texts]
    assert_allclose(parse_floats(labels), [0, scale / 2, scale / 2], rtol=5e-3)


def test_small_value_beside_large_value():
    assert read_last_column(table({"v": [5.12345, 2e-7, 1e-17]})) == ["5.12345", "2e-07", "0.00000"]
    model = RegressionTree().fit([[1], [2]], [2e-7, 5])
    assert read_drawn_leaves(draw_tree(model)) == ["2e−07", "5"]


def test_explicit_decimals_round_to_zero():
    model = RegressionTree().fit([[1], [2]], [2e-7, 5])
    assert read_drawn_leaves(draw_tree(model, decimals=3)) == ["0", "5"]
    assert read_last_column(rules_table(model, decimals=3)) == ["0", "5"]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e6])
def test_rounding_error_after_exact_fit_prints_as_zero(scale):
    y = np.array([0.1, 0.1, 0.7, 0.7]) * scale / 3
    history = trace(make_stump(n_estimators=2), X, y)
    assert history[2].r.any()
    leaves = read_drawn_leaves(history.draw_tree(2)) + read_drawn_leaves(
        draw_tree(history.model, 2)
    )
    for shown in (
        history.leaf_table(2),
        rules_table(history.model, 2),
        history.summary(),
        table(history.residual_table(2).frame[["r"]]),
        table(history.split_scan(2).frame[["left mean"]]),
        table(history.split_scan(2).frame[["squared error"]]),
    ):
        leaves += read_last_column(shown)
    assert set(leaves) == {"0"}


def test_cancelling_sums_print_as_zero():
    X, y = datasets.ten_points()
    history = trace(make_stump(n_estimators=2), X, y * 1e5 / 3)
    assert not re.search(r"\de-", repr(history.split_scan(2)))
    constant = RegressionTree().fit([[1]] * 3, [0.1, 0.2, -0.3])
    assert read_drawn_leaves(draw_tree(constant)) == ["0"]


def test_large_values_omit_rounding_error():
    assert read_last_column(table({"squared error": [1e13 / 3]})) == ["3333333333333.33"]
