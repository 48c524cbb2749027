"""Watching the loss on rows that the trees never see."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gbdt_book.arrays import Flags, Floats, Integers, Scores, by_class
from gbdt_book.boosting import Data, Round
from gbdt_book.losses import Loss
from gbdt_book.machine.threads import Threads

RELATIVE_TOLERANCE = 1e-14  # a decrease below this fraction of the total so far is rounding error


class Validation:
    """The scores of some held-out rows, and their loss after each round."""

    def __init__(
        self, data: Data, loss: Loss, f: Scores, rate: float, threads: Threads, tolerance: float
    ) -> None:
        self.data, self.loss, self.f, self.rate, self.threads = data, loss, f, rate, threads
        self.tolerance = tolerance
        self.losses: list[float] = []
        self.best_round = 1

    def follow(self, latest: Round) -> None:
        """Add a round's trees to the scores."""
        for f_k, fit in zip(by_class(self.f), latest.fits, strict=True):
            f_k += self.rate * fit.tree.value[fit.tree.find_leaves(self.data.X, self.threads)]
        self.losses.append(self.data.mean_loss(self.loss, self.f, self.threads))
        best = self.losses[self.best_round - 1]
        tolerance = max(self.tolerance, RELATIVE_TOLERANCE * (self.losses[0] - best))
        if self.losses[-1] < best - tolerance:
            self.best_round = latest.m

    def check_best_round(self) -> None:
        """Refuse a round that won only because the losses could not be told apart."""
        best = self.losses[self.best_round - 1]
        if not np.isfinite(best):
            raise ValueError(
                f"The validation loss is {best}, so early stopping cannot compare rounds. Rescale "
                f"y if it is huge, or check that {type(self.loss).__name__} has a finite value "
                "on every validation row."
            )
        # On a target of ordinary size, a loss of 0 is a perfect fit and not a square that vanished.
        if abs(best) < np.finfo(float).smallest_normal and 0 < np.abs(self.data.y).max() < 1e-140:
            raise ValueError(
                "The validation loss is too small for float64, so early stopping cannot compare "
                "rounds. Rescale y."
            )


@contextmanager
def blaming_validation_data() -> Iterator[None]:
    """Say whose fault an error is: the checks call every table X and every target y."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In the validation data: {error}") from None


def hold_out(
    data: Data, strata: Floats | Integers, share: float, random: np.random.Generator
) -> Flags:
    """Pick about this share of each stratum, but never all of it. Groups are picked whole."""
    if data.group is not None:
        strata = np.zeros(data.group[-1] + 1)
    shuffled = random.permutation(len(strata))
    shuffled = shuffled[strata[shuffled].argsort(kind="stable")]
    sizes = np.unique(strata, return_counts=True)[1]
    quotas = np.minimum(np.maximum(np.round(share * sizes), 1), sizes - 1)
    if not quotas.any():
        raise ValueError(
            f"Early stopping has nothing to hold out of {len(data)} sample(s). Pass X_val and "
            "y_val to fit, or set n_iter_no_change=None."
        )
    place = np.arange(len(strata)) - (sizes.cumsum() - sizes).repeat(sizes)
    held = np.empty(len(strata), bool)
    held[shuffled] = place < quotas.repeat(sizes)
    return held if data.group is None else held[data.group]
