"""A printed rule, parsed as a reader would, must route each training row as the model does."""

import re

import numpy as np
import pandas as pd
import pytest

from gbdt_book import GBDTRegressor, RegressionTree, load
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

LONGITUDES = pd.DataFrame({"lon": [151.2091, 151.2092, 151.2093, 151.2094]})
ROW_COUNT = 40
COLUMN_FACTORIES = {
    "offset": lambda steps: 151.209 + steps * 1e-7,
    "tiny": lambda steps: 1e-30 + steps * 1e-39,
    "huge": lambda steps: -1e20 + steps * 1e6,
    "integer": lambda steps: 1_700_000_000_000_000 + steps,
    "float32": lambda steps: (151.209 + steps * 2e-5).astype(np.float32),
    "adjacent": lambda steps: 0.3 + (steps - 20) * np.spacing(0.3),
    "continuous": np.sin,
    "date": lambda steps: pd.Timestamp("2024-03-17") + pd.to_timedelta(steps, "us"),
    "distant date": lambda steps: np.datetime64("9000-01-01") + steps.astype("m8[s]"),
    "duration": lambda steps: pd.to_timedelta((steps - 20) * 7, "min"),
    "nanoseconds": lambda steps: pd.to_timedelta(steps, "ns"),
}


@pytest.fixture(params=COLUMN_FACTORIES)
def data(request):
    rng = np.random.default_rng(0)
    x = COLUMN_FACTORIES[request.param](rng.permutation(ROW_COUNT))
    return pd.DataFrame({"x": x}), rng.normal(size=ROW_COUNT)


def parse_value(text, x):
    return {"M": pd.Timestamp, "m": pd.Timedelta}.get(x.dtype.kind, float)(text.replace("−", "-"))


def evaluate_rule(rule, x):
    """Evaluate "x ≤ b", "x > a" or "a < x ≤ b" on a series."""
    x = x.astype(float) if x.dtype.kind == "f" else x
    low, operator, bound = re.fullmatch(r"(?:(.+) < )?\w+ ([≤>]) (.+)", rule).groups()
    mask = x <= parse_value(bound, x) if operator == "≤" else x > parse_value(bound, x)
    return (mask if low is None else mask & (x > parse_value(low, x))).to_numpy()


def read_column(shown, heading):
    header, *rows = re.findall(r"<tr.*?</tr>", shown._repr_html_())
    index = re.findall(r">([^<]*)</th>", header).index(heading)
    return [re.findall(r">([^<]*)</td>", row)[index] for row in rows]


def test_longitude_stump():
    y = [0, 0, 1, 1]
    history = trace(GBDTRegressor(n_estimators=1, max_depth=1, learning_rate=1), LONGITUDES, y)
    assert history.leaf_table(1).frame["region"][0] == "lon ≤ 151.20925"
    assert history.summary().frame["cut"][0] == "lon ≤ 151.20925"
    assert history.draw_tree(1).texts[0].get_text() == "lon ≤ 151.20925"
    assert "lon ≤ 151.20925" in tree_text(history.model)
    assert "cut = 151.20925" in scan_slider(LONGITUDES, y)._repr_html_()


@pytest.mark.parametrize("splitter", ["exact", "histogram"])
def test_regions_of_loaded_model_match_apply(data, splitter, tmp_path):
    X, y = data
    GBDTRegressor(n_estimators=1, max_depth=None, splitter=splitter).fit(X, y).save(tmp_path / "m")
    model = load(tmp_path / "m")
    regions = rules_table(model).frame["region"]
    assert len(regions) > ROW_COUNT / 2
    for region, node in zip(regions, model.trees_[0][0].leaves, strict=True):
        np.testing.assert_array_equal(evaluate_rule(region, X["x"]), model.apply(X).ravel() == node)


def test_text_and_drawing_match_apply(data):
    X, y = data
    model = RegressionTree(max_depth=1).fit(X, y)
    text_rule = re.search("├─ (.*) →", tree_text(model))[1]
    drawn_rule = draw_tree(model).texts[0].get_text().replace("\n", " ")
    for rule in text_rule, drawn_rule:
        np.testing.assert_array_equal(evaluate_rule(rule, X["x"]), model.apply(X) == 1)


@pytest.mark.parametrize("decimals", [None, 2])
def test_printed_rows_satisfy_printed_regions(data, decimals):
    X, y = data
    model = GBDTRegressor(n_estimators=1, max_depth=5, subsample=0.7, random_state=0)
    history = trace(model, X, y)
    rows = history.residual_table(1).frame[["x", "leaf"]]
    shown = table(rows, max_rows=None, **({"decimals": decimals} if decimals else {}))
    printed = pd.Series([parse_value(text, X["x"]) for text in read_column(shown, "x")])
    for leaf, region in enumerate(history.leaf_table(1).frame["region"], 1):
        np.testing.assert_array_equal(evaluate_rule(region, printed), rows["leaf"] == leaf)
        np.testing.assert_array_equal(evaluate_rule(region, X["x"]), rows["leaf"] == leaf)


def test_each_scan_candidate_moves_one_row(data):
    X, y = data
    shown = table(split_scan(X, y), max_rows=None)
    if "cut" in shown.frame:
        rules = [f"x ≤ {text}" for text in read_column(shown, "cut")]
    else:
        rules = read_column(shown, "left side")
    assert [evaluate_rule(rule, X["x"]).sum() for rule in rules] == list(range(1, ROW_COUNT))


@pytest.mark.parametrize("kind", ["offset", "tiny", "adjacent"])
def test_each_slider_position_moves_one_row(kind):
    x = pd.Series(COLUMN_FACTORIES[kind](np.arange(10)))
    shown = scan_slider(x.to_frame(), [0] * 7 + [1] * 3)
    thresholds = re.findall("<b>cut = (.*?)</b>", shown._repr_html_())
    assert [(x <= float(text)).sum() for text in thresholds] == list(range(1, 10))
    assert shown.start == 6


def test_waterfall_value_is_on_its_side_of_the_threshold(data):
    X, y = data
    model = RegressionTree(max_depth=1).fit(X, y)
    rule, goes_left = rules_table(model).frame["region"][0], model.apply(X) == 1
    for row, expected in (X["x"][goes_left].idxmax(), True), (X["x"][~goes_left].idxmin(), False):
        label = plot_waterfall(model, X.loc[[row]]).get_yticklabels()[1].get_text()
        printed = pd.Series([parse_value(label.removeprefix("x = "), X["x"])])
        assert evaluate_rule(rule, printed)[0] == expected


def test_training_rows_shorten_thresholds():
    X, expected = [[1 / 3], [1.0]], "x0 ≤ 0.666667"
    history = trace(GBDTRegressor(n_estimators=1), X, [0, 1])
    assert history.leaf_table(1).frame["region"][0] == expected
    assert rules_table(history.model, X=X).frame["region"][0] == expected
    assert draw_tree(history.model, X=X).texts[0].get_text() == expected
    assert f"{expected} →" in tree_text(history.model, X=X)
    with pytest.raises(ValueError, match="bare Tree; pass the model"):
        tree_text(history.tree(1), X=X)


def test_durations_and_date_levels_have_units():
    waits = pd.DataFrame({"wait": pd.to_timedelta([1, 2], "h")})
    assert "wait ≤ 0 days 01:30:00" in tree_text(RegressionTree().fit(waits, [0, 1]))
    days = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2020-01-03"])})
    model = RegressionTree(categorical_features=["day"]).fit(days, [0, 1])
    assert set(rules_table(model).frame["region"]) == {"day = 2020-01-01", "day = 2020-01-03"}
