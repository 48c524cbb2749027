"""Gradient boosting: one loop for every loss, both methods and any number of classes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, repeat

import numpy as np

from gbdt_book.arrays import Floats, Integers, Matrix, Scores, by_class
from gbdt_book.boosting.data import Data
from gbdt_book.boosting.leaves import TreeFit, line_search, newton_step
from gbdt_book.boosting.safeguards import Safeguards
from gbdt_book.losses import Loss
from gbdt_book.machine.compiler import compiled
from gbdt_book.machine.threads import pieces
from gbdt_book.trees import Grower


@dataclass(eq=False, repr=False)
class Round:
    """Everything that happened in one round. The book's tables are printed from these."""

    m: int  # counted from 1
    X: Matrix
    y: Floats
    w: Floats
    sample: Integers | None  # the rows that the trees saw, or None for all
    f_before: Scores
    r: Scores  # pseudo-residuals
    h: Scores | None  # Hessians, if the loss has them
    fits: list[TreeFit]  # one tree, or one for each of K > 2 classes
    f_after: Scores
    loss: float  # the weighted mean, after the round


@dataclass(eq=False)
class Booster:
    """Boosts trees from a grower, by Friedman's method or by Newton's."""

    data: Data
    loss: Loss
    yardstick: Loss  # to report: Huber's δ must stay put if rounds are to be compared
    grower: Grower
    rate: float
    newton: bool = False
    subsample: float = 1.0
    safeguards: Safeguards = field(default_factory=Safeguards)

    def rounds(self, f: Scores) -> Iterator[Round]:
        """Improve the scores f, round after round, for as long as the caller asks."""
        X, y = self.data.X, self.data.y
        for m in count(1):
            sample, w = self.draw_sample()
            loss = self.loss.for_round(y, f, w)
            r, h = self.derivatives(loss, f)
            fits = self.fit_trees(loss, f, r, h, w)
            f_after = self.add_trees(f, fits)
            mean = self.data.mean_loss(self.yardstick, f_after, self.grower.threads)
            yield Round(m, X, y, self.data.w, sample, f, r, h, fits, f_after, mean)
            f = f_after
            del r, h, fits  # make room for the next round's

    def derivatives(self, loss: Loss, f: Scores) -> tuple[Scores, Scores | None]:
        """Each row's pseudo-residual and Hessian."""
        r, h = self.data.derivatives(loss, f, self.grower.threads)
        if self.newton and h is not None and loss.step_factor != 1:
            h /= loss.step_factor  # so that the splits feel the factor as well as the leaves
        return r, h

    def fit_trees(
        self, loss: Loss, f: Scores, r: Scores, h: Scores | None, w: Floats
    ) -> list[TreeFit]:
        """A tree for each class, or just one, all from the scores at the start of the round."""
        hessians = repeat(None) if h is None else by_class(h)
        columns = zip(by_class(f), by_class(r), hessians, strict=False)
        return [self.fit_tree(loss, f_k, r_k, h_k, w) for f_k, r_k, h_k in columns]

    def fit_tree(self, loss: Loss, f: Floats, r: Floats, h: Floats | None, w: Floats) -> TreeFit:
        """Grow a tree on the pseudo-residuals, then choose its leaf values."""
        grower = self.grower
        if self.newton and h is not None:
            fit = TreeFit(*grower.grow(r, h, w))
            fit.formula_value = newton_step(fit, r, h, w, grower)
        else:
            fit = TreeFit(*grower.grow(r, grower.ones, w))  # least squares, whatever the loss
            if h is None or loss.defines("leaf_value"):
                fit.formula_value = line_search(fit, loss, self.data.y, f, w)
            else:
                fit.formula_value = newton_step(fit, r, h, w, grower, loss.step_factor)
        fit.tree.value[:] = self.safeguards.apply(fit, loss, self.data.y, f, w)
        if not np.isfinite(fit.tree.value).all():
            raise ValueError(
                f"A leaf value is not finite under {type(loss).__name__}. Set max_delta_step to a "
                f"number or, if the fit diverged, reduce learning_rate (got {self.rate})."
            )
        return fit

    def add_trees(self, f: Scores, fits: list[TreeFit]) -> Scores:
        """The scores plus the rate times each row's leaf value."""
        f_after = np.empty_like(f)
        steps = [self.rate * fit.tree.value for fit in fits]

        def add(rows: slice) -> None:
            for k, fit in enumerate(fits):
                add_step(by_class(f)[k, rows], steps[k], fit.leaf[rows], by_class(f_after)[k, rows])

        self.grower.threads.map(add, pieces(len(f)))
        return f_after

    def draw_sample(self) -> tuple[Integers | None, Floats]:
        """The rows for this round's trees, and weights that are 0 for the rest."""
        if self.subsample == 1:
            return None, self.data.w
        chosen = self.data.draw(self.subsample, self.grower.random)
        return chosen.nonzero()[0], self.data.w * chosen


@compiled
def add_step(f: Floats, step: Floats, leaf: Integers, f_after: Floats) -> None:
    """Add to each row's score the step of its leaf."""
    for i in range(len(leaf)):
        f_after[i] = f[i] + step[leaf[i]]
