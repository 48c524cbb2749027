"""What every traced fit offers, whichever kind of boosting it was."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gbdt_book.arrays import Floats
from gbdt_book.display import diagram, sliders
from gbdt_book.display.columns import Feature, check_class, check_round, collect_thresholds
from gbdt_book.display.figures import draw_row
from gbdt_book.display.fits import (
    FIGURE_GRID,
    SLIDER_GRID,
    point_size,
    some_rounds,
    step_edges,
    surface_panel,
    target_name,
)
from gbdt_book.display.formatting import counted
from gbdt_book.display.panels import Panel
from gbdt_book.display.precision import compute_min_distance, compute_noise_level
from gbdt_book.display.rules import descend, drop_redundant_node, leaf_numbers, question
from gbdt_book.display.scan import Node
from gbdt_book.display.style import COLOURS, figure
from gbdt_book.display.tables import Table, annotate_precision
from gbdt_book.trees import Tree


class History(ABC):
    """A fitted `model` with the record of each round; `history[m]` counts from 1. See `trace`."""

    def __init__(self, model: Any, X: Any, y: Any, sample_weight: Any = None, **more: Any) -> None:
        self.rounds: list[Any] = list(model.fit_rounds(X, y, sample_weight=sample_weight, **more))
        if not self.rounds:
            raise ValueError("The model kept no round, so there is nothing to show.")
        self.model = model
        self._features = Feature.all_of(model, X)
        self._given, self._target = (X, y), target_name(y)
        self._X: Floats = np.asarray(self.rounds[0].X, dtype=float)

    def __len__(self) -> int:
        return len(self.rounds)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rounds)

    def __getitem__(self, m: int) -> Any:
        return self.rounds[check_round(m, len(self))]

    def __repr__(self) -> str:
        return f"History of {type(self.model).__name__}: {counted(len(self), 'round', 'rounds')}"

    def tree(self, m: int, k: int = 0) -> Tree:
        """The tree of round m and class k."""
        trees = self._trees(m)
        return trees[check_class(k, len(trees))]

    def draw_tree(self, m: int, k: int = 0, **options: Any) -> Axes:
        """Draw the tree of round m and class k. The options are those of `draw_tree`."""
        return diagram.draw(self.tree(m, k), self._features, self._noise_level, **options)

    def plot_rounds(self, rounds: Iterable[int] | None = None, k: int = 0) -> Any:
        """Draw a row for each round: what its tree was fitted to, beside the model so far.

        By default, up to four rounds. Returns the axes, row by row.
        """
        rounds = list(some_rounds(len(self), 4) if rounds is None else rounds)
        rows = [self._panels(m, k, FIGURE_GRID) for m in rounds]
        axes = figure(2, len(rows), height=0.7 + 2.15 * len(rows))
        families = list(zip(*rows, strict=True))
        for i, row in enumerate(rows):
            draw_row(row, axes[2 * i : 2 * i + 2], families, legends=i == 0)
        return axes

    def slider(
        self,
        rounds: Iterable[int] | None = None,
        k: int = 0,
        *,
        alt: str = "What each round's tree is fitted to, beside the model after that round.",
        start: int | None = None,
    ) -> sliders.Slider:
        """The picture of `plot_rounds` with a slider over the rounds; by default, up to twenty."""

        def draw(m: int) -> sliders.Frame:
            return sliders.Frame(*self._panels(m, k, SLIDER_GRID), text=self._caption(m))

        values = some_rounds(len(self)) if rounds is None else rounds
        return sliders.slider(draw, values, label="round", alt=alt, start=start)

    @abstractmethod
    def _trees(self, m: int) -> list[Tree]:
        """The trees of round m, by class."""

    @abstractmethod
    def _labels(self) -> Any:
        """The target of each training row, as the reader gave it."""

    @abstractmethod
    def _caption(self, m: int) -> str:
        """How well the model does after round m."""

    @abstractmethod
    def _tree_panel(self, m: int, k: int, grid: int) -> Panel:
        """A tree among the rows that it was fitted to."""

    @abstractmethod
    def _model_panel(self, m: int) -> Panel:
        """The model after round m, where a surface cannot show it."""

    def _panels(self, m: int, k: int, grid: int) -> tuple[Panel, Panel]:
        left = self._tree_panel(m, k, grid)
        if self._has_axes(2):
            right = surface_panel(self.model, *self._given, m, grid=grid)
        else:
            right = self._model_panel(m)
        right.title = f"Model after round {m}"
        if self._has_axes(1):
            left.xtick_labels = right.xtick_labels = self._features[0].get_tick_labels()
        return left, right

    def _has_axes(self, dimensions: int) -> bool:
        """Whether the features are so many numbers, and every round is in the fitted model."""
        numbers = [feature.is_plottable for feature in self._features]
        return numbers == [True] * dimensions and len(self.model.trees_) == len(self)

    def _along(self, tree: Tree) -> tuple[str, Floats, Floats, Floats]:
        """An axis for a tree: its label, each row's place, and the edges and values of the steps.

        That is the feature if there is only one. Otherwise the rows are lined up leaf by leaf.
        """
        if self._has_axes(1):
            edges = step_edges([tree], self._X[:, 0], self._features[0])
            return (
                self._features[0].name,
                self._X[:, 0],
                edges,
                self._predict_at(tree, edges[1:, None]),
            )
        leaf = leaf_numbers(tree)[tree.apply(self._X)]
        place = (leaf.argsort(kind="stable").argsort() + 1).astype(float)
        edges = np.bincount(leaf, minlength=len(tree.leaves) + 1).cumsum(dtype=float) + 0.5
        return "rows, leaf by leaf", place, edges, tree.value[tree.leaves]

    def _predict_at(self, tree: Tree, positions: Floats) -> Floats:
        """The tree's values at axis positions, which may lie between two ordered levels."""
        columns = map(Feature.snap_to_levels, self._features, positions.T, strict=True)
        return tree.predict(np.column_stack(list(columns)))

    def _curve(self, name: str, values: list[float], m: int) -> Panel:
        """A measure by round, with round m marked."""
        panel = Panel("round", name).line(np.arange(1, len(self) + 1), values)
        return panel.points(m, values[m - 1], COLOURS.cut, size=1.4)

    def _node(self, tree: Tree, node: int, rows: Any, g: Floats, h: Floats) -> Node:
        if not 0 <= node < len(tree.is_leaf):
            raise IndexError(
                f"There is no node {node}: they run from 0 to {len(tree.is_leaf) - 1}."
            )
        rows = np.arange(len(g))[slice(None) if rows is None else rows]
        rows = rows[np.isin(tree.apply(self._X)[rows], descend(tree, node))]
        return Node(tree, node, self._features, self._X[rows], g[rows], h[rows], self._noise_level)

    def _by_row(self, columns: dict[str, Any], decimals: int | None) -> Table:
        """A table of the training rows: features, target, then these columns."""
        given = [(f.name, f.values(self._X[:, j])) for j, f in enumerate(self._features)]
        pairs = [*given, (self._target, self._labels()), *columns.items()]
        # Not a dict, since a feature may have the same name as one of our columns.
        frame = pd.concat([pd.Series(values, name=name) for name, values in pairs], axis=1)
        noise_levels = dict.fromkeys(frame, self._noise_level) | {name: 0.0 for name, _ in given}
        annotate_precision(frame, noise_levels, self._feature_tolerances)
        return Table(frame, decimals, missing="missing")

    def _create_table(self, frame: pd.DataFrame, decimals: int | None) -> Table:
        """A table of leaves or rounds, in which the fit's rounding error prints as zero."""
        noise_levels = dict.fromkeys(frame, self._noise_level)
        noise_levels["squared error"] = self._squared_noise_level
        frame = drop_redundant_node(frame) if "node" in frame else frame
        return Table(annotate_precision(frame, noise_levels), decimals)

    @cached_property
    def _noise_level(self) -> float:
        """The rounding error of scores, residuals and leaf values."""
        if hasattr(self.model, "classes_"):
            return compute_noise_level(1.0)
        return compute_noise_level(self._labels(), self[1].f_before, self[1].f_after)

    @property
    def _squared_noise_level(self) -> float:
        return len(self._X) * self._noise_level * self._noise_level

    @cached_property
    def _feature_tolerances(self) -> dict[str, float]:
        """By numeric feature, the least distance from a training value to a printed threshold."""
        trees = [tree for m in range(1, len(self) + 1) for tree in self._trees(m)]
        return {
            feature.name: compute_min_distance(
                self._X[:, j], [float(feature.threshold(t)) for t in collect_thresholds(trees, j)]
            )
            for j, feature in enumerate(self._features)
            if feature.is_number
        }

    def _outlines(self, trees: list[Tree]) -> dict[str, list[Any]]:
        """Columns that sum up trees: cut and leaves if all are stumps, else first cut and size."""
        cuts = [question(t, 0, self._features) if len(t.leaves) > 1 else "none" for t in trees]
        if any(len(tree.leaves) > 2 for tree in trees):
            return {"first cut": cuts, "leaves": [len(tree.leaves) for tree in trees]}
        return {
            "cut": cuts,
            "left": [tree.value[tree.leaves[0]] for tree in trees],
            "right": [tree.value[tree.leaves[-1]] for tree in trees],
        }

    @property
    def _size(self) -> float:
        return point_size(len(self._X))
