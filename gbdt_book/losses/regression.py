"""Losses for a numeric target (chapter 5)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gbdt_book.arrays import Floats
from gbdt_book.losses.base import Loss
from gbdt_book.quantiles import quantile


@dataclass
class SquaredError(Loss):
    """Half the squared residual. Its Newton step is the mean residual, which is exact."""

    def value(self, y: Floats, f: Floats) -> Floats:
        return (y - f) ** 2 / 2

    def negative_gradient(self, y: Floats, f: Floats) -> Floats:
        return y - f

    def hessian(self, y: Floats, f: Floats) -> Floats:
        return np.ones_like(f)

    def start(self, y: Floats, w: Floats) -> float:
        return np.average(y, weights=w)


@dataclass
class AbsoluteError(Loss):
    """The size of the residual. It aims at the median."""

    def value(self, y: Floats, f: Floats) -> Floats:
        return np.abs(y - f)

    def negative_gradient(self, y: Floats, f: Floats) -> Floats:
        return np.sign(y - f)

    def leaf_value(self, y: Floats, f: Floats, w: Floats) -> float:
        return quantile(y - f, w, 0.5)


@dataclass
class QuantileLoss(Loss):
    """A unit too low costs τ and a unit too high 1 − τ. It aims at the τ-quantile."""

    tau: float = 0.9

    def value(self, y: Floats, f: Floats) -> Floats:
        return np.maximum(self.tau * (y - f), (1 - self.tau) * (f - y))

    def negative_gradient(self, y: Floats, f: Floats) -> Floats:
        return self.tau * (y > f) - (1 - self.tau) * (y < f)

    def leaf_value(self, y: Floats, f: Floats, w: Floats) -> float:
        return quantile(y - f, w, self.tau)


@dataclass
class HuberLoss(Loss):
    """Squared for residuals up to δ and linear beyond.

    Unless `delta` is given, each round sets δ to the `alpha`-quantile of the residuals' sizes.
    """

    alpha: float = 0.9
    delta: float | None = None

    def for_round(self, y: Floats, f: Floats, w: Floats) -> Self:
        if self.delta is not None:
            return self
        size = np.abs(y - f)
        delta = quantile(size, w, self.alpha)
        if delta == 0 and size.any():  # δ = 0 would clip every residual to nothing
            delta = quantile(size[size > 0], w[size > 0], self.alpha)
        return replace(self, delta=delta)

    def clip(self, residual: Floats) -> Floats:
        """Limit residuals to ±δ."""
        if self.delta is None:
            raise ValueError("This HuberLoss has no δ yet: pass delta, or call for_round.")
        return residual.clip(-self.delta, self.delta)

    def value(self, y: Floats, f: Floats) -> Floats:
        r = self.clip(y - f)
        return r * (y - f - r / 2)

    def negative_gradient(self, y: Floats, f: Floats) -> Floats:
        return self.clip(y - f)

    def start(self, y: Floats, w: Floats) -> float:
        return quantile(y, w, 0.5)

    def leaf_value(self, y: Floats, f: Floats, w: Floats) -> float:
        median = quantile(y - f, w, 0.5)
        return median + (w * self.clip(y - f - median)).sum() / w.sum()


@dataclass
class PoissonLoss(Loss):
    """For counts. The score is the logarithm of the expected count."""

    def value(self, y: Floats, f: Floats) -> Floats:
        return np.exp(f) - y * f

    def negative_gradient(self, y: Floats, f: Floats) -> Floats:
        return y - np.exp(f)

    def hessian(self, y: Floats, f: Floats) -> Floats:
        return np.exp(f)

    def leaf_value(self, y: Floats, f: Floats, w: Floats) -> float:
        observed, expected = (w * y).sum(), (w * np.exp(f)).sum()
        with np.errstate(divide="ignore"):
            return np.log(observed / expected) if observed > 0 else -np.inf

    def link(self, f: Floats) -> Floats:
        return np.exp(f)


def has_poisson_leaves(loss: Loss) -> bool:
    """Whether the loss is `PoissonLoss`, or a subclass that keeps its formula for a leaf."""
    return type(loss).leaf_value is PoissonLoss.leaf_value
