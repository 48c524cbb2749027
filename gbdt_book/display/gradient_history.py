"""The tables and pictures of a gradient-boosting fit."""

from typing import Any

import numpy as np
import pandas as pd

from gbdt_book import GBDTRanker
from gbdt_book.arrays import Floats, by_class
from gbdt_book.display.columns import check_class
from gbdt_book.display.fits import fit_panel
from gbdt_book.display.formatting import subscript
from gbdt_book.display.history import History
from gbdt_book.display.panels import Panel, limits
from gbdt_book.display.precision import format_value
from gbdt_book.display.rules import leaf_frame, leaf_numbers
from gbdt_book.display.safeguard_columns import make_safeguard_columns
from gbdt_book.display.scan import Scan, least_squares_scan, newton_scan
from gbdt_book.display.style import COLOURS
from gbdt_book.display.tables import Table
from gbdt_book.losses import SquaredError
from gbdt_book.losses.classification import of_every_class
from gbdt_book.trees import Tree


class GradientHistory(History):
    """The rounds of a gradient-boosted model. With three or more classes, k indexes `classes_`.

    >>> from gbdt_book import GBDTClassifier, datasets
    >>> model = GBDTClassifier(n_estimators=2, max_depth=1)
    >>> GradientHistory(model, *datasets.two_classes()).leaf_table(1)
    leaf  region   rows  numerator  denominator   value
       1  x ≤ 8.5     8       -1.2         1.92  -0.625
       2  x > 8.5     2        1.2         0.48   2.500
    """

    def split_scan(
        self,
        m: int,
        k: int = 0,
        node: int = 0,
        *,
        variances: bool = False,
        decimals: int | None = None,
    ) -> Scan:
        """The cuts open to a node of round m's tree: squared errors, or under Newton G and H."""
        tree, record = self.tree(m, k), self[m]
        g, h = self._gradients(m, k)
        rows = self._node(tree, node, record.sample, g, h)
        if self._is_newton:
            l2, l1 = self.model.l2_regularization_, self.model.l1_regularization
            return newton_scan(rows, l2, l1, decimals)
        return least_squares_scan(rows, self._r_name, variances, decimals)

    def residual_table(self, m: int, k: int | None = None, *, decimals: int | None = None) -> Table:
        """Each row through round m: score before, pseudo-residual, leaf and score after.

        With several trees a round and no k: every class's probability and pseudo-residual.
        """
        record = self[m]
        if k is None and len(record.fits) > 1:
            p = self.model.loss_.link(record.f_before)
            return self._by_row(self._per_class("p", p) | self._per_class("r", record.r), decimals)
        k = check_class(k or 0, len(record.fits))
        fit, columns = record.fits[k], {}
        if (record.w != 1).any():
            columns["w"] = record.w
        columns[subscript("f", m - 1)] = by_class(record.f_before)[k]
        if self._is_classifier:
            columns["p"] = self._probabilities(record.f_before)[:, k if len(record.fits) > 1 else 1]
        if self._is_newton:
            columns |= {"g": -by_class(record.r)[k], "h": by_class(record.h)[k]}
        else:
            columns["r"] = by_class(record.r)[k]
        if record.sample is not None:
            columns["sampled"] = np.full(len(record.w), "")
            columns["sampled"][record.sample] = "✓"
        columns["leaf"] = leaf_numbers(fit.tree)[fit.leaf]
        if (columns["leaf"] != fit.leaf).any():
            columns["node"] = fit.leaf
        columns["leaf value"] = fit.tree.value[fit.leaf]
        columns[subscript("f", m)] = by_class(record.f_after)[k]
        return self._by_row(columns, decimals)

    def leaf_table(self, m: int, k: int | None = None, *, decimals: int | None = None) -> Table:
        """Each leaf of round m: its region, its rows and where its value comes from.

        With several trees a round and no k, the leaves of them all. If a safeguard changed a leaf
        of the round, `formula value` is the unguarded value, and `value` the one that is used.
        """
        n_trees = len(self[m].fits)
        if k is not None or n_trees == 1:
            return self._create_table(self._leaves(m, check_class(k or 0, n_trees)), decimals)
        frames = {name: self._leaves(m, k) for k, name in enumerate(self.model.classes_)}
        frame = pd.concat(frames, names=["class"]).reset_index("class").reset_index(drop=True)
        return self._create_table(frame, decimals)

    def probability_table(self, m: int, *, decimals: int | None = None) -> Table:
        """Each row's scores and probabilities after round m; m = 0 is the start."""
        if not self._is_classifier:
            raise ValueError("Only a classifier has probabilities; use residual_table.")
        f = self[1].f_before if m == 0 else self[m].f_after
        p = self._probabilities(f)
        if f.ndim == 1:
            columns = {subscript("f", m): f, "p": p[:, 1]}
        else:
            columns = self._per_class("f", f) | self._per_class("p", p)
        return self._by_row(columns, decimals)

    def summary(self, *, decimals: int | None = None) -> Table:
        """A row for each tree, with the training loss after its round."""
        pairs = [(record, k) for record in self for k in range(len(record.fits))]
        columns: dict[str, Any] = {"round": [record.m for record, _ in pairs]}
        if len(pairs) > len(self):
            columns["class"] = [self.model.classes_[k] for _, k in pairs]
        columns |= self._outlines([record.fits[k].tree for record, k in pairs])
        name, losses = self._losses()
        columns[name] = [losses[record.m - 1] for record, _ in pairs]
        return self._create_table(pd.DataFrame(columns), decimals)

    @property
    def _is_classifier(self) -> bool:
        return hasattr(self.model, "classes_")

    @property
    def _is_newton(self) -> bool:
        return self.model.method == "newton"

    @property
    def _is_squared(self) -> bool:
        return type(self.model.loss_) is SquaredError

    @property
    def _r_name(self) -> str:
        return "residual" if self._is_squared else "pseudo-residual"

    def _gradients(self, m: int, k: int) -> tuple[Floats, Floats]:
        """The g and h that the grower was given."""
        record = self[m]
        h = by_class(record.h)[k] if self._is_newton else 1.0
        return -record.w * by_class(record.r)[k], record.w * h

    def _probabilities(self, f: Floats) -> Floats:
        return of_every_class(self.model.loss_.link(f))

    def _per_class(self, symbol: str, values: Floats) -> dict[str, Floats]:
        return {f"{symbol}({name})": values[:, k] for k, name in enumerate(self.model.classes_)}

    def _leaves(self, m: int, k: int) -> pd.DataFrame:
        fit = self[m].fits[k]
        frame, leaves = leaf_frame(fit.tree, self._features), fit.tree.leaves
        parts: dict[str, Any] = {}
        if self._is_newton:
            rows = slice(None) if self[m].sample is None else self[m].sample
            for name, values in zip("GH", self._gradients(m, k), strict=True):
                parts[name] = np.bincount(fit.leaf[rows], values[rows], leaves.max() + 1)[leaves]
        elif fit.numerator is not None:
            parts = {"numerator": fit.numerator[leaves], "denominator": fit.denominator[leaves]}
            if self.model.loss_.step_factor != 1:
                parts["factor"] = self.model.loss_.step_factor
        safeguards = make_safeguard_columns(self.model, self[m].fits, k)
        parts |= {heading: column[leaves] for heading, column in safeguards.items()}
        return frame.drop(columns="value").assign(**parts, value=frame["value"])

    def _losses(self) -> tuple[str, list[float]]:
        """The loss after each round; for squared loss, the sum that the worked examples print."""
        if self._is_squared:
            return "squared error", [2 * record.loss * record.w.sum() for record in self]
        return "mean loss", [record.loss for record in self]

    def _trees(self, m: int) -> list[Tree]:
        return [fit.tree for fit in self[m].fits]

    def _labels(self) -> Any:
        y = by_class(self[1].y)[0]  # a ranker keeps each row's query beside its grade
        return self.model.classes_[y.astype(int)] if self._is_classifier else y

    def _caption(self, m: int) -> str:
        name, losses = self._losses()
        noise_level = self._squared_noise_level if self._is_squared else self._noise_level
        return f"{name} {format_value(losses[m - 1], noise_level, min_decimals=4)}"

    def _tree_panel(self, m: int, k: int, grid: int) -> Panel:
        xlabel, x, edges, values = self._along(self.tree(m, k))
        whose = f", class {self.model.classes_[k]}" if len(self[m].fits) > 1 else ""
        panel = Panel(xlabel, self._r_name, f"Tree {m}{whose}", xlim=(edges[0], edges[-1]))
        r = by_class(self[m].r)[k]
        panel.hline(0).points(x, r, COLOURS.residual, f"{self._r_name}s", size=self._size)
        panel.steps(edges, values, COLOURS.tree, "leaf values")
        if m == 1 and self.model.init == "zero" and not self._is_classifier:
            # These residuals are the targets themselves, whose scale would flatten later rounds.
            _, panel.ylim = limits(panel)
        return panel

    def _model_panel(self, m: int) -> Panel:
        if self._has_axes(1):
            return fit_panel(self.model, *self._given, m)
        if self._is_classifier or isinstance(self.model, GBDTRanker):
            return self._curve(*self._losses(), m)
        y, predicted = self[m].y, self.model.loss_.link(self[m].f_after)
        panel, ends = Panel(self._target, f"predicted {self._target}"), [y.min(), y.max()]
        panel.line(ends, ends, COLOURS.muted, "perfect fit", size=0.6, dashed=True)
        return panel.points(y, predicted, COLOURS.fit, size=self._size)
