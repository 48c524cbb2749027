"""The search for a split, laid out candidate by candidate."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gbdt_book import RegressionTree
from gbdt_book.arrays import Floats
from gbdt_book.display.columns import MAX_LEVELS_LISTED, Feature
from gbdt_book.display.figures import draw_row, plot
from gbdt_book.display.fits import point_size, step_edges, target_name
from gbdt_book.display.panels import Panel, limits
from gbdt_book.display.precision import (
    RELATIVE_NOISE,
    compute_min_distance,
    compute_noise_level,
    format_value,
)
from gbdt_book.display.rules import Condition, sides
from gbdt_book.display.sliders import Frame, Slider, slider
from gbdt_book.display.style import COLOURS, figure
from gbdt_book.display.tables import Table, annotate_precision
from gbdt_book.trees import Tree
from gbdt_book.trees.gain import split_gain, threshold_between

MAX_CUTS_IN_SLIDER = 40
MAX_PLOTTED_FEATURES = 60


class Cut(NamedTuple):
    """A candidate split: what goes left, the sums over those rows, and whether the tree took it."""

    feature: int
    left: Condition
    sums: Floats
    chosen: bool


@dataclass(frozen=True)
class Node:
    """A node of a tree, with the rows that reached it and their weighted g and h."""

    tree: Tree
    index: int
    features: list[Feature]
    X: Floats
    g: Floats
    h: Floats
    noise_level: float = 0.0  # of the targets −g/h, if they are residuals

    def candidates(self, stats: Floats) -> Iterator[Cut]:
        """Every cut of every feature, with the sums of each column of `stats` on its left."""
        for j, x in enumerate(self.X.T):
            absent = np.isnan(x)
            saw_missing, missing_sums = bool(absent.any()), stats[absent].sum(axis=0)
            values, group = np.unique(x[~absent], return_inverse=True)
            sums = np.zeros((len(values), 2 + stats.shape[1]))
            np.add.at(sums, group, np.c_[self.g, self.h, stats][~absent])
            order, lefts = self._sweep(j, values, sums[:, 0] / sums[:, 1])
            running = sums[order, 2:].cumsum(axis=0)
            chosen_index = self._find_chosen_index(j, values[order])
            missing_left = bool(self.tree.missing_left[self.index])
            for i, left in enumerate(lefts):
                # With every value on the left, only the missing rows can make up the right.
                last = i == len(lefts) - 1
                for missing in (True, False) if saw_missing and not last else (False,):
                    if saw_missing or not last:
                        side = replace(left, missing=missing, saw_missing=saw_missing)
                        total = running[i] + missing * missing_sums
                        chosen = i == chosen_index and (missing == missing_left or not saw_missing)
                        yield Cut(j, side, total, chosen)

    def _sweep(self, j: int, values: Floats, ratio: Floats) -> tuple[Any, list[Condition]]:
        """The order in which a feature's values move to the left, and that side after each."""
        if not self.features[j].is_nominal:
            thresholds = [*map(threshold_between, values[:-1], values[1:], strict=True), np.inf]
            return slice(None), [Condition(high=t) for t in thresholds[: len(values)]]
        order = np.argsort(np.round(ratio / (np.abs(ratio).max(initial=0) or 1), 12), kind="stable")
        # Each side keeps only the codes that it prints; whole sets would take quadratic memory.
        listed: list[int] = []
        conditions = []
        for level_count, code in enumerate(values[order].astype(int).tolist(), 1):
            listed = heapq.nsmallest(MAX_LEVELS_LISTED, [*listed, code])
            omitted_count = level_count - len(listed)
            conditions.append(Condition(codes=frozenset(listed), omitted_count=omitted_count))
        return order, conditions

    def _find_chosen_index(self, j: int, values: Floats) -> int | None:
        """The index of the last of `values` that the tree sends left, if it splits them in order.

        The tree's threshold may be a bin edge, so it cannot be compared with the candidates'.
        """
        if self.tree.feature[self.index] != j:
            return None
        chosen = sides(self.tree, self.index)[0]
        if chosen.codes is None:
            return int(values.searchsorted(chosen.high, side="right")) - 1
        level_count = len(chosen.codes)
        return level_count - 1 if chosen.codes == set(values[:level_count].tolist()) else None


class Scan(Table):
    """The table of candidate cuts that `split_scan` returns, which can also draw itself."""

    def __init__(
        self,
        node: Node,
        cuts: list[Cut],
        measures: pd.DataFrame,
        shown: list[str],
        target: str,
        decimals: int | None,
        noise_levels: dict[str, float],
    ) -> None:
        self._node, self._measures, self._target = node, measures, target
        self._feature = np.array([cut.feature for cut in cuts], dtype=int)
        self._left = [cut.left for cut in cuts]
        self._chosen = np.array([cut.chosen for cut in cuts], dtype=bool)
        self._measure = "squared error" if "squared error" in measures else "gain"
        pairs = [(node.features[j], c) for j, c in zip(self._feature, self._left, strict=True)]
        frame = measures[shown].assign(chosen=np.where(self._chosen, "✓", ""))
        self._noise_levels, tolerances = noise_levels | {"cut": 0.0}, {}
        if all(feature.is_number and not c.saw_missing for feature, c in pairs):
            frame.insert(0, "cut", [condition.high for condition in self._left])
            tolerances["cut"] = self._compute_threshold_tolerance()
            if len(node.features) > 1:
                frame.insert(0, "feature", [feature.name for feature, _ in pairs])
        else:
            frame.insert(0, "left side", [condition.words(feature) for feature, condition in pairs])
        annotate_precision(frame, self._noise_levels, tolerances)
        super().__init__(frame, decimals, highlight=np.flatnonzero(self._chosen))

    def _compute_threshold_tolerance(self) -> float:
        """The least distance from a candidate threshold to a value of its feature."""
        thresholds = np.array([condition.high for condition in self._left])
        bounds = self._feature.searchsorted(np.arange(1, len(self._node.features)))
        by_feature = np.split(thresholds, bounds)
        return min(map(compute_min_distance, self._node.X.T, by_feature, strict=True))

    def panel(self, feature: str | None = None, measure: str | None = None) -> Panel:
        """A column of the table against the cuts of one feature; by default, the chosen one."""
        j, measure = self._find(feature), measure or self._measure
        rows = np.flatnonzero(self._feature == j)
        x, y, chosen = (
            self._positions(j),
            self._measures[measure].to_numpy()[rows],
            self._chosen[rows],
        )
        name, numeric = self._node.features[j].name, self._node.features[j].is_plottable
        panel = Panel(f"cut on {name}" if numeric else f"cut on {name}, in table order", measure)
        panel.xtick_labels = self._node.features[j].get_tick_labels()
        if panel.xtick_labels:  # the thresholds lie between the levels, which must be in view
            panel.xlim = limits(Panel("", "").points(self._node.X[:, j], 0))[0]
        missing_left = np.array([self._left[row].missing for row in rows], dtype=bool)
        if missing_left.any():
            panel.line(x[missing_left], y[missing_left], COLOURS.muted, "missing left", dashed=True)
        label = "missing right" if missing_left.any() else ""
        panel.line(x[~missing_left], y[~missing_left], COLOURS.muted, label)
        panel.points(x, y, size=point_size(len(rows) or 1) * 0.8)
        if chosen.any():
            if np.isfinite(x[chosen][0]):
                return panel.points(x[chosen], y[chosen], COLOURS.cut, "chosen", size=1.6)
            panel.hline(y[chosen], COLOURS.cut, "chosen", dashed=True)
        return panel

    def plot(
        self, feature: str | None = None, measure: str | None = None, *, ax: Axes | None = None
    ) -> Any:
        """Draw the squared error (or the gain) of each cut, a panel a feature; return the axes."""
        names = [self._node.features[j].name for j in np.unique(self._feature)]
        if feature is not None or ax is not None or len(names) < 2:
            return plot(self.panel(feature, measure), ax=ax)
        if len(names) > MAX_PLOTTED_FEATURES:
            raise ValueError(
                f"feature=None would draw {len(names):,} panels, and the limit is "
                f"{MAX_PLOTTED_FEATURES}. Pass the name of one feature."
            )
        axes = figure(2, -(-len(names) // 2))
        panels = [self.panel(name, measure) for name in names]
        heights = np.concatenate([layer.y for panel in panels for layer in panel.layers])
        same_scale = Panel("", "").hline(heights)
        for i in range(0, len(panels), 2):
            pair = panels[i : i + 2]
            draw_row(pair, axes[i : i + 2], [[panel, same_scale] for panel in pair])
        for spare in axes[len(panels) :]:
            spare.set_visible(False)
        return axes

    def slider(self, feature: str | None = None, *, alt: str | None = None) -> Slider:
        """Move the cut along one numeric feature, beside the curve of its squared error."""
        j, node = self._find(feature), self._node
        name, x = node.features[j].name, node.X[:, j]
        if not node.features[j].is_plottable or np.isnan(x).any():
            raise ValueError(f"A scan slider needs numbers with none missing, unlike {name!r}.")
        y = -node.g / node.h
        rows, size = np.flatnonzero(self._feature == j), point_size(len(x))
        best = rows[np.lexsort((-self._measures["gain"].to_numpy()[rows], ~self._chosen[rows]))[0]]
        every = -(-len(rows) // MAX_CUTS_IN_SLIDER)
        positions = self._positions(j).tolist()
        row_of = {positions[row - rows[0]]: row for row in sorted({*rows[::every], best})}
        low, high = step_edges([], x, node.features[j])

        def format_measure(row: pd.Series, measure: str) -> str:
            return format_value(row[measure], self._noise_levels[measure], min_decimals=3)

        def draw(cut: float) -> Frame:
            row = self._measures.iloc[row_of[cut]]
            curve = self.panel(name).vline(cut)
            text = f"{self._measure} {format_measure(row, self._measure)}"
            if self._measure == "gain":  # under Newton's method a side is not fitted by a mean
                return Frame(curve, text=text)
            means = row["left mean"], row["right mean"]
            data = Panel(name, self._target, xlim=(low, high), xtick_labels=curve.xtick_labels)
            if len(x) <= 100:
                data.segments(x, y, x, np.where(x <= cut, *means), label="error")
            data.points(x, y, size=size).steps([low, cut, high], means, label="mean").vline(cut)
            curve.xlim = data.xlim
            left, right = format_measure(row, "left mean"), format_measure(row, "right mean")
            return Frame(data, curve, text=f"means {left} and {right}, {text}")

        alt = alt or f"The {self._measure} of a split, as the cut moves along {name}."
        result = slider(draw, row_of, label="cut", alt=alt, start=positions[best - rows[0]])
        prefix = "after " if node.features[j].is_ordered else ""
        labels = [prefix + node.features[j].threshold(position) for position in row_of]
        return replace(result, value_labels=labels)

    def _find(self, feature: str | None) -> int:
        names = [feature.name for feature in self._node.features]
        if feature is not None and feature not in names:
            raise ValueError(f"There is no feature {feature!r}; the features are {names}.")
        usable = (
            self._feature
            if feature is None
            else self._feature[self._feature == names.index(feature)]
        )
        if not len(usable):
            raise ValueError("There is no cut to draw: the feature has a single value here.")
        return int(usable[np.argmax(self._chosen) if feature is None else 0])

    def _positions(self, j: int) -> Floats:
        cuts = [self._left[row] for row in np.flatnonzero(self._feature == j)]
        if self._node.features[j].is_plottable:
            return self._node.features[j].locate_thresholds(np.array([cut.high for cut in cuts]))
        return np.arange(1.0, len(cuts) + 1)


def least_squares_scan(node: Node, target: str, variances: bool, decimals: int | None) -> Scan:
    """The scan of a node that fits the target −g/h with weights h."""
    w, y = node.h, -node.g / node.h
    mean = np.average(y, weights=w)
    stats = np.c_[w, w * (y - mean), w * (y - mean) ** 2]  # centred, to keep the digits
    cuts = list(node.candidates(stats))
    left = np.reshape([cut.sums for cut in cuts], (-1, 3))
    (w_left, s_left, q_left), (w_right, s_right, q_right) = left.T, (stats.sum(axis=0) - left).T
    error_left = np.maximum(q_left - s_left**2 / w_left, 0)
    error_right = np.maximum(q_right - s_right**2 / w_right, 0)
    measures = {
        "left mean": mean + s_left / w_left,
        "right mean": mean + s_right / w_right,
        "squared error": error_left + error_right,
        "gain": _gains(-s_left, w_left, -s_right, w_right, 0.0, 0.0),
        "left variance": error_left / w_left,
        "right variance": error_right / w_right,
        "sum of variances": error_left / w_left + error_right / w_right,
    }
    usual = ["left mean", "right mean", "squared error", "gain"]
    spread = ["squared error", "left variance", "right variance", "sum of variances"]
    mean_noise = max(node.noise_level, compute_noise_level(y))
    error_noise = RELATIVE_NOISE * stats[:, 2].sum() + mean_noise * mean_noise * w.sum()
    noise_levels = dict.fromkeys(spread, error_noise / w.min())
    noise_levels |= dict(zip(usual, [mean_noise] * 2 + [error_noise] * 2, strict=True))
    shown = spread if variances else usual
    return Scan(node, cuts, pd.DataFrame(measures), shown, target, decimals, noise_levels)


def newton_scan(node: Node, l2: float, l1: float, decimals: int | None) -> Scan:
    """The scan of a node that is split by its sums of gradients and Hessians."""
    stats = np.c_[node.g, node.h]
    cuts = list(node.candidates(stats))
    left = np.reshape([cut.sums for cut in cuts], (-1, 2))
    (G_left, H_left), (G_right, H_right) = left.T, (stats.sum(axis=0) - left).T
    measures = {"G left": G_left, "H left": H_left, "G right": G_right, "H right": H_right}
    measures["gain"] = _gains(G_left, H_left, G_right, H_right, l2, l1)
    G_scale, H = np.abs(node.g).sum(), node.h.sum()
    G_noise = RELATIVE_NOISE * G_scale + node.noise_level * H
    noise_levels = {"G left": G_noise, "H left": 0.0, "G right": G_noise, "H right": 0.0}
    noise_levels["gain"] = G_noise * G_scale / (H + l2 or 1)
    return Scan(node, cuts, pd.DataFrame(measures), list(measures), "", decimals, noise_levels)


def _gains(
    G_left: Floats, H_left: Floats, G_right: Floats, H_right: Floats, l2: float, l1: float
) -> Floats:
    sums = zip(G_left, H_left, G_right, H_right, strict=True)
    return np.array([split_gain(*row, float(l2), float(l1)) for row in sums])


def split_scan(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    variances: bool = False,
    decimals: int | None = None,
) -> Scan:
    """Every cut that a least-squares stump could make, with the engine's choice marked.

    With `variances`, the means and the gain make way for each side's variance and their sum.

    >>> split_scan([[1], [2], [3]], [0, 0, 3])
    cut  left mean  right mean  squared error  gain  chosen
    1.5          0         1.5            4.5   1.5
    2.5          0         3.0            0.0   6.0  ✓
    """
    stump = RegressionTree(max_depth=1).fit(X, y, sample_weight=sample_weight)
    target = np.asarray(y, dtype=float).ravel()
    w = np.ones(len(target)) * (1 if sample_weight is None else np.asarray(sample_weight))
    rows = w > 0
    encoded = stump.columns_.encode(X)[rows].astype(float)
    features = Feature.all_of(stump, X)
    node = Node(stump.tree_, 0, features, encoded, -(w * target)[rows], w[rows])
    return least_squares_scan(node, target_name(y), variances, decimals)


def scan_slider(
    X: Any, y: Any, sample_weight: Any = None, *, feature: str | None = None, alt: str | None = None
) -> Slider:
    """Move a stump's cut along one feature, beside the curve of its squared error.

    >>> scan_slider([[1], [2], [3]], [0, 0, 3]).values
    [1.5, 2.5]
    """
    return split_scan(X, y, sample_weight).slider(feature, alt=alt)
