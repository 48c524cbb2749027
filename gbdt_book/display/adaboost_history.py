"""The tables and pictures of an AdaBoost fit."""

from typing import Any

import numpy as np
import pandas as pd

from gbdt_book.display.fits import create_surface_panel, grid_over, step_edges
from gbdt_book.display.formatting import counted, subscript
from gbdt_book.display.history import History
from gbdt_book.display.panels import Panel
from gbdt_book.display.precision import format_value
from gbdt_book.display.rules import leaf_frame
from gbdt_book.display.scan import Scan, least_squares_scan
from gbdt_book.display.style import COLOURS
from gbdt_book.display.tables import Table
from gbdt_book.trees import Tree


class AdaBoostHistory(History):
    """The rounds of an `AdaBoostClassifier`.

    >>> from gbdt_book import AdaBoostClassifier, datasets
    >>> X, y = datasets.adaboost_points()
    >>> AdaBoostHistory(AdaBoostClassifier(n_estimators=2), X, y).summary()
    round  cut      left  right    error   vote α  mistakes
        1  x ≤ 2.5     1     -1  0.30000  0.42365         3
        2  x ≤ 8.5     1     -1  0.21429  0.64964         3
    """

    def split_scan(self, m: int, node: int = 0, *, decimals: int | None = None) -> Scan:
        """The cuts open to a node of round m's tree, which fits ±1 by weighted least squares."""
        record = self[m]
        w = record.w_before
        rows = self._node(record.tree, node, w > 0, -w * record.s, w)
        return least_squares_scan(rows, self._target, False, decimals)

    def weight_table(self, m: int, *, decimals: int | None = None) -> Table:
        """Each row through round m: its weight, the tree's answer, its next weight and score."""
        record = self[m]
        columns = {
            "weight": record.w_before,
            subscript("T", m): record.answers,
            "wrong": np.where(record.answers != record.s, "✗", ""),
            "next weight": record.w_after,
            subscript("f", m): record.f_after,
        }
        return self._by_row(columns, decimals)

    def leaf_table(self, m: int, *, decimals: int | None = None) -> Table:
        """Each leaf of round m: its region, its rows, the weight of each class and its answer."""
        record = self[m]
        frame, leaf = leaf_frame(record.tree, self._features), record.tree.apply(self._X)
        for sign, name in (-1, "weight of −1"), (1, "weight of +1"):
            sums = np.bincount(leaf, record.w_before * (record.s == sign), len(record.tree.is_leaf))
            frame.insert(frame.shape[1] - 1, name, sums[record.tree.leaves])
        return self._create_table(frame, decimals)

    def summary(self, *, decimals: int | None = None) -> Table:
        """A row for each round: its tree, weighted error and vote, and the mistakes so far."""
        columns = {
            "round": [record.m for record in self],
            **self._outlines([record.tree for record in self]),
            "error": [record.error for record in self],
            "vote α": [record.alpha for record in self],
            "mistakes": [self._mistakes(record.m) for record in self],
        }
        return self._create_table(pd.DataFrame(columns), decimals)

    def _mistakes(self, m: int) -> int:
        return int(np.sum((self[m].f_after > 0) != (self[m].s > 0)))

    def _trees(self, m: int) -> list[Tree]:
        return [self[m].tree]

    def _labels(self) -> Any:
        return self.model.classes_[(self[1].s > 0).astype(int)]

    def _caption(self, m: int) -> str:
        error, vote = (
            format_value(value, self._noise_level, min_decimals=3)
            for value in (self[m].error, self[m].alpha)
        )
        mistakes = counted(self._mistakes(m), "mistake", "mistakes")
        return f"weighted error {error}, vote {vote}; the model so far makes {mistakes}"

    def _tree_panel(self, m: int, k: int, grid: int) -> Panel:
        record, tree, labels = self[m], self.tree(m, k), self._labels()
        size = np.minimum(1.3 * self._size * np.sqrt(len(labels) * record.w_before), 3.5)
        title = f"Tree {m} (area shows weight)"
        if self._has_axes(2):
            xs, ys, cells = grid_over(self._X, grid)
            answers = self._predict_at(tree, cells).reshape(grid, grid)
            p = 0.5 + 0.2 * answers  # a pale shade for each side
            panel = create_surface_panel(self._features, title)
            panel.regions(xs, ys, np.dstack([1 - p, p]))
            return panel.classes(self._X[:, 0], self._X[:, 1], labels, size)
        xlabel, x, edges, values = self._along(tree)
        if not self._has_axes(1):
            panel = Panel(xlabel, "weight", f"Tree {m}").vline(edges[1:-1])
            return panel.classes(x, record.w_before, labels, self._size)
        panel = Panel(xlabel, "class, as ±1", title, xlim=(edges[0], edges[-1]), ylim=(-1.4, 1.4))
        return panel.steps(edges, values, COLOURS.tree, "tree").classes(x, record.s, labels, size)

    def _model_panel(self, m: int) -> Panel:
        if not self._has_axes(1):
            return self._curve("mistakes", [self._mistakes(record.m) for record in self], m)
        x, so_far = self._X[:, 0], self.rounds[:m]
        edges = step_edges([record.tree for record in so_far], x, self._features[0])
        f = sum(record.alpha * self._predict_at(record.tree, edges[1:, None]) for record in so_far)
        panel = Panel(self._features[0].name, "score f", xlim=(edges[0], edges[-1]))
        panel.hline(0).steps(edges, f, COLOURS.data)
        return panel.classes(x, self[m].f_after, self._labels(), 1.2 * self._size)
