"""Figures of SHAP values: one row's as a waterfall, and many rows' as a summary."""

import math
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap

from gbdt_book.arrays import Floats, Integers
from gbdt_book.display.columns import Feature, collect_thresholds
from gbdt_book.display.formatting import counted, fixed, format_class
from gbdt_book.display.precision import (
    MAX_COLUMN_DECIMALS,
    compute_noise_level,
    count_decimals,
    format_nonzero,
    format_value,
)
from gbdt_book.display.rules import estimate_model_noise
from gbdt_book.display.style import COLOURS, figure, keep_literal, wrap_label
from gbdt_book.display.text_layout import (
    LINE_HEIGHT,
    count_lines,
    measure_text,
    shorten_text,
    wrap_text,
)
from gbdt_book.display.ticks import measure_axis, set_numeric_ticks

LOW_TO_HIGH = LinearSegmentedColormap.from_list(
    "low to high", [COLOURS.fit, COLOURS.cut, COLOURS.test]
).with_extremes(bad=COLOURS.muted)
SWARM_BINS = 80
GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly, with no random numbers
FIGURE_WIDTH = 6.6  # inches
NAME_WIDTH, MAX_NAME_LINES = 21.0, 4  # the width is in ems
NAME_LINE_HEIGHT = 0.18  # inches
MAX_LEVEL_LENGTH = 40


class _Explanation(NamedTuple):
    """The SHAP values of one score, by row and feature, with what labels them."""

    features: list[Feature]
    encoded: Floats
    values: Floats
    expected_value: float
    class_suffix: str


def plot_waterfall(
    model: Any,
    X: Any,
    k: int | None = None,
    max_features: int = 10,
    decimals: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the steps from the expected value to the score of the one row in X, largest first.

    `k` is an index into a classifier's `classes_`: by default 1 of two classes, and 0 of more.

    >>> from gbdt_book import RegressionTree
    >>> tree = RegressionTree().fit([[1], [2]], [10, 20])
    >>> [round(float(bar.get_width()), 9) for bar in plot_waterfall(tree, [[2]]).patches]
    [5.0]
    """
    features, encoded, values, expected_value, class_suffix = _explain(model, X, k)
    if len(values) != 1:
        raise ValueError(
            f"A waterfall explains one row, and X has {len(values):,}. Pass X.iloc[[i]] or X[[i]]."
        )
    shown = _largest(values, max_features)
    trees = list(chain.from_iterable(model.trees_))
    names = [_statement(features[a], encoded[0, a], collect_thresholds(trees, a)) for a in shown]
    steps = values[0, shown]
    if hidden := len(features) - len(shown):
        names.append(counted(hidden, "other feature", "other features"))
        steps = np.append(steps, np.delete(values[0], shown).sum())
    levels = expected_value + np.append(0, steps.cumsum())
    names = ["expected value", *names, "this row's score"]

    ax = ax or _create_axes(names, row_height=0.33, margin=0.64)
    places = np.arange(1, len(steps) + 1)
    colours = [COLOURS.fit if step > 0 else COLOURS.residual for step in steps]
    ax.barh(places, steps, 0.6, levels[:-1], color=colours)
    ax.vlines(levels, np.append(0, places), np.append(places, len(levels)), COLOURS.muted, lw=1)
    ax.plot(levels[[0, -1]], [0, len(levels)], "o", color=COLOURS.data)
    _label(ax, names, "score" + class_suffix)
    noise_level = max(estimate_model_noise(model), compute_noise_level(levels))
    _annotate_steps(ax, levels, _format_steps(levels, steps, decimals, noise_level))
    return ax


def _format_steps(
    levels: Floats, steps: Floats, decimals: int | None, noise_level: float
) -> list[str]:
    """The labels of the expected value, each step and the score."""
    values = np.r_[levels[0], steps, levels[-1]]
    if decimals is not None:
        texts = [fixed(value, decimals) for value in values]
    else:
        largest = np.abs(steps).max()
        decimals = count_decimals(largest if largest > noise_level else 1)
        texts = [
            format_value(value, noise_level, min_decimals=0)
            if abs(value) < 1e-4 and decimals > MAX_COLUMN_DECIMALS
            else format_nonzero(value, fixed(value, decimals), noise_level)
            for value in values
        ]
    texts[1:-1] = ["+" + text if float(text) > 0 else text for text in texts[1:-1]]
    return [text.replace("-", "−") for text in texts]


def _annotate_steps(ax: Axes, levels: Floats, texts: list[str]) -> None:
    """Write each label to the right of its bar, and widen the axis to hold the labels."""
    ends = [levels[0], *np.maximum(levels[:-1], levels[1:]), levels[-1]]
    for row, (text, end) in enumerate(zip(texts, ends, strict=True)):
        ax.annotate(text, (end, row), (6, 0), textcoords="offset points", va="center", size=9)
    span = float(np.ptp(levels))
    if span <= compute_noise_level(levels):
        span = abs(levels[0]) / 10 or 1
    names_width = max(measure_text(label.get_text()) for label in ax.get_yticklabels())
    axis_width = max(measure_axis(ax.xaxis) - names_width / 2, 1)
    label_fraction = min((max(map(measure_text, texts)) + 1) / axis_width, 0.5)
    ax.set_xlim(levels.min() - 0.04 * span, levels.min() + span / (1 - label_fraction))


def plot_shap_summary(
    model: Any, X: Any, k: int | None = None, max_features: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw a dot for each row and feature at its SHAP value, coloured by the feature's rank.

    Features are in order of mean absolute value. Categories and missing values are grey.
    `k` is an index into a classifier's `classes_`: by default 1 of two classes, and 0 of more.

    >>> from gbdt_book import RegressionTree
    >>> tree = RegressionTree().fit([[1], [2]], [10, 20])
    >>> dots = plot_shap_summary(tree, [[1], [2]]).collections[0]
    >>> dots.get_offsets()[:, 0].round(9).tolist()
    [-5.0, 5.0]
    """
    features, encoded, values, _, class_suffix = _explain(model, X, k)
    shown = _largest(values, max_features)
    names = [features[a].name for a in shown]
    ax = ax or _create_axes(names, row_height=0.45, margin=1.0)
    for place, a in enumerate(shown):
        rank = pd.Series(encoded[:, a]).rank(method="dense").to_numpy() - 1
        shade = rank / np.nanmax(rank, initial=1) if not features[a].is_nominal else rank * np.nan
        heights = place + _swarm(values[:, a], values.min(), values.max())
        ax.scatter(values[:, a], heights, 9, LOW_TO_HIGH(shade), linewidths=0, alpha=0.8)
    ax.axvline(0, color=COLOURS.muted, lw=1, zorder=0.6)
    _label(ax, names, "SHAP value" + class_suffix)
    key = ax.figure.colorbar(ScalarMappable(cmap=LOW_TO_HIGH), ax=ax, aspect=35)
    key.set_ticks([0, 1], labels=["low", "high"])
    key.set_label("value of the feature", labelpad=-14)
    return ax


def _explain(model: Any, X: Any, k: int | None) -> _Explanation:
    features, values = Feature.all_of(model), np.atleast_3d(model.shap_values(X))
    expected_values = np.atleast_1d(model.expected_value_)
    classes = getattr(model, "classes_", None)
    if classes is not None and len(expected_values) == 1:
        # The one score is that of classes_[1]. The score of classes_[0] is its negative.
        values, expected_values = values * [-1, 1], expected_values * [-1, 1]
    if k is None:
        k = 1 if len(expected_values) == 2 else 0
    if not 0 <= k < len(expected_values):
        allowed = "0 for a model without classes"
        if classes is not None:
            allowed = f"an index into classes_, from 0 to {len(classes) - 1}"
        raise IndexError(f"k must be {allowed}; got k={k}.")
    suffix = "" if classes is None else f" for {format_class(classes[k])}"
    encoded = model.columns_.encode(X)
    return _Explanation(features, encoded, values[:, :, k], expected_values[k], suffix)


def _largest(values: Floats, most: int) -> Integers:
    if most < 1:
        raise ValueError(f"max_features must be at least 1, not {most}.")
    return np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:most]


def _statement(feature: Feature, x: float, thresholds: Floats) -> str:
    if np.isnan(x):
        return f"{feature.name} is {'missing or rare' if feature.is_nominal else 'missing'}"
    value = shorten_text(feature.format_value(float(x), thresholds), MAX_LEVEL_LENGTH)
    return f"{feature.name} = {value}"


def _swarm(values: Floats, low: float, high: float) -> Floats:
    """Offsets that spread dots further where more of them crowd together."""
    bins = np.digitize(values, np.linspace(low, high, SWARM_BINS))
    crowd = np.bincount(bins)[bins] - 1
    spread = (np.arange(len(values)) * GOLDEN_RATIO + 0.5) % 1 - 0.5
    return 0.8 * spread * np.sqrt(crowd / crowd.max(initial=1))


def _create_axes(names: list[str], row_height: float, margin: float) -> Axes:
    """Axes with a row for each of `names`, high enough for the longest when it is wrapped."""
    line_count = max(count_lines(wrap_text(name, NAME_WIDTH, MAX_NAME_LINES)) for name in names)
    if line_count > 1:
        row_height = max(row_height, NAME_LINE_HEIGHT * (line_count + 1.5))
    return figure(width=FIGURE_WIDTH, height=margin + row_height * len(names))


def _label(ax: Axes, names: list[str], xlabel: str) -> None:
    """Name the lines from the top down."""
    width = min(NAME_WIDTH, 0.55 * measure_axis(ax.xaxis))
    max_lines = math.floor(measure_axis(ax.yaxis) / len(names) / LINE_HEIGHT)
    labels = [wrap_text(name, width, min(max(max_lines, 1), MAX_NAME_LINES)) for name in names]
    ax.set_yticks(range(len(names)), labels)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(visible=False, axis="y")
    set_numeric_ticks(ax.xaxis)
    keep_literal(*ax.get_yticklabels())
    wrap_label(ax.set_xlabel(xlabel), 0.55 * ax.bbox.width / ax.figure.dpi, max_lines=2)
