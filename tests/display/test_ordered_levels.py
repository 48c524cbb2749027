"""Every display shows an ordered categorical by its level names."""

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose

from gbdt_book import AdaBoostClassifier, GBDTRegressor, RegressionTree, load
from gbdt_book.display import (
    COLOURS,
    draw_tree,
    plot_fit,
    plot_shap_summary,
    plot_surface,
    plot_waterfall,
    rules_table,
    split_scan,
    step_function,
    trace,
    tree_text,
)

SIZES = ["XS", "S", "M", "L", "XL"]


def make_frame(values, levels=SIZES):
    return pd.DataFrame({"size": pd.Categorical(values, levels, ordered=True)})


def get_tick_labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


X, Y = make_frame(["XS", "S", "L", "XL"]), [0, 0, 9, 12]  # no row is M


def test_rules_name_levels():
    model = RegressionTree().fit(X, Y)
    assert rules_table(model).frame["region"].tolist() == ["size ≤ M", "M < size ≤ L", "size > L"]
    assert "├─ size ≤ M → 0" in tree_text(model)
    assert draw_tree(model).texts[0].get_text() == "size ≤ M"
    assert model.predict(make_frame(["M"])) == [0]


def test_scan_keeps_level_order():
    scan = split_scan(X, [0, 12, 0, 0])
    assert scan.frame["left side"].tolist() == ["size ≤ XS", "size ≤ M", "size ≤ L"]
    assert scan.frame["chosen"].tolist() == ["", "✓", ""]
    assert_allclose(scan.frame["squared error"], [96, 72, 96])
    ax = scan.plot()
    assert get_tick_labels(ax.xaxis) == SIZES
    assert ax.lines[0].get_xdata().tolist() == [0.5, 2.5, 3.5]
    assert "cut = after M" in scan.slider()._repr_html_()


def test_rows_and_missing_values_are_named():
    X = make_frame(["XS", "S", None])
    history = trace(GBDTRegressor(n_estimators=1), X, [0, 6, 6])
    assert history.residual_table(1).frame["size"][:2].tolist() == ["XS", "S"]
    assert history.leaf_table(1).frame["region"].tolist() == ["size ≤ XS", "size > XS or missing"]
    assert get_tick_labels(plot_waterfall(history.model, X[2:]).yaxis)[1] == "size is missing"


@pytest.mark.parametrize(
    ("level", "expected"),
    [("L", "L"), ("XXS", "a new level before XS"), ("XXL", "a new level after XL")],
)
def test_waterfall_names_level(level, expected):
    row = make_frame([level], ["XXS", *SIZES, "XXL"])
    ax = plot_waterfall(RegressionTree().fit(X, Y), row)
    assert get_tick_labels(ax.yaxis)[1] == f"size = {expected}"


def test_shap_summary_colours_by_order():
    colours = plot_shap_summary(RegressionTree().fit(X, Y), X).collections[0].get_facecolors()
    assert_allclose(colours[[0, -1], :3], [to_rgb(COLOURS.fit), to_rgb(COLOURS.test)])


def test_steps_change_between_levels():
    model = RegressionTree().fit(X, Y)
    edges, values = step_function(model, X)
    assert (edges[1:-1].tolist(), values.tolist()) == ([2.5, 3.5], [0, 9, 12])
    assert get_tick_labels(plot_fit(model, X, Y).xaxis) == SIZES


def test_surface_has_level_axis():
    X2 = X.assign(price=1.0)[["price", "size"]]
    ax = plot_surface(RegressionTree().fit(X2, Y), X2, Y)
    assert get_tick_labels(ax.yaxis) == SIZES
    assert_allclose(ax.images[0].get_array()[[0, 170, 215, -1], 0], [0, 0, 9, 12], atol=0.2)


@pytest.mark.parametrize("model_class", [GBDTRegressor, AdaBoostClassifier])
def test_round_figures_and_sliders_have_level_axes(model_class):
    history = trace(model_class(n_estimators=1), X, [0, 0, 1, 1])
    for ax in history.plot_rounds([1]):
        assert get_tick_labels(ax.xaxis) == SIZES
        x, y = ax.lines[0].get_data()
        assert x[1] == 2.5
        assert np.diff(y).max() > 0
    texts = [
        text.text for text in BeautifulSoup(history.slider()._repr_html_(), "html.parser")("text")
    ]
    assert [text for text in texts if text in SIZES] == SIZES * 2


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (pd.date_range("2020-01-01", periods=4), "2020-01-02"),
        (pd.date_range("2020-01-01", periods=4)[::-1], "2020-01-03"),
        (pd.period_range("2020-01", periods=4, freq="M"), "2020-02-01"),
        (pd.to_timedelta([1, 2, 3, 4], "h"), "0 days 02:00:00"),
    ],
    ids=["dates", "descending dates", "periods", "durations"],
)
def test_time_levels_are_printed_as_times(levels, expected, tmp_path):
    frame, y = make_frame(levels, levels), [0, 0, 9, 9]
    RegressionTree().fit(frame, y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert f"├─ size ≤ {expected} → 0" in tree_text(model)
    assert f"size ≤ {expected}" in split_scan(frame, y).frame["left side"].tolist()
    labels = get_tick_labels(plot_fit(model, frame, y).xaxis)
    assert expected in [label.replace("\n", " ") for label in labels]
