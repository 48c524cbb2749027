"""What the boosting loop asks of a loss."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from gbdt_book.arrays import Floats, Scores
from gbdt_book.losses.root_finding import find_root


class Loss(ABC):
    """A loss L(y, f) for a target y and a score f. Subclass it to write your own.

    Only `value` and `negative_gradient` are required. A leaf's value comes from `leaf_value` if
    you define it, from one Newton step if you define `hessian`, and otherwise from a numerical
    line search. A leaf with no finite optimum gets a bounded step; see `max_delta_step`. For a
    classifier, y holds class numbers from 0 and `link` is required too.

    >>> from gbdt_book import GBDTRegressor
    >>> class LogCosh(Loss):
    ...     def value(self, y, f):
    ...         return np.log(np.cosh(y - f))
    ...     def negative_gradient(self, y, f):
    ...         return np.tanh(y - f)
    >>> model = GBDTRegressor(loss=LogCosh()).fit([[1], [2], [3], [4]], [0, 0, 2, 2])
    >>> model.predict([[1], [4]]).round(2)
    array([0., 2.])
    """

    @property
    def step_factor(self) -> float:
        """What a Newton step is multiplied by."""
        return 1.0

    @abstractmethod
    def value(self, y: Floats, f: Scores) -> Floats:
        """Each row's loss, shape (n,)."""

    @abstractmethod
    def negative_gradient(self, y: Floats, f: Scores) -> Scores:
        """The pseudo-residuals r = −∂L/∂f, in the shape of f."""

    def hessian(self, y: Floats, f: Scores) -> Scores | None:
        """The second derivatives h = ∂²L/∂f², in the shape of f, or None if they are no use."""
        return None

    def start(self, y: Floats, w: Floats) -> float | Floats:
        """The best constant score f₀: one number, or one for each of K > 2 classes."""
        return self.leaf_value(y, np.zeros(len(y)), w)

    def leaf_value(self, y: Floats, f: Scores, w: Floats) -> float:
        """The c that minimises Σ w L(y, f + c) over the rows of one leaf, or ±∞ if none does."""

        def sum_residuals(c: float) -> float:
            return float(np.sum(w * self.negative_gradient(y, f + c)))

        scale = float(np.abs(y - f).max()) or 1.0
        with np.errstate(all="ignore"):  # the search may probe scores at which exp overflows
            c = find_root(sum_residuals, scale)
            if np.isinf(c):
                before, after = (w @ self.value(y, f + step) for step in (0, np.sign(c) * scale))
                if after > before + abs(before) * 1e-6:
                    raise ValueError(
                        f"{type(self).__name__}.value rises from {before:g} to {after:g} in the "
                        "direction of negative_gradient. Check the sign of negative_gradient."
                    )
        return c

    def link(self, f: Scores) -> Scores:
        """Turn scores into predictions: for a classifier, into probabilities."""
        return f

    def for_round(self, y: Floats, f: Scores, w: Floats) -> Self:
        """The loss to use in a round that starts from f. Huber's chooses its δ here."""
        return self

    def derivatives(self, y: Floats, f: Scores) -> tuple[Scores, Scores | None]:
        """The pseudo-residuals and the Hessians."""
        return self.negative_gradient(y, f), self.hessian(y, f)

    def total(self, y: Floats, f: Scores, w: Floats) -> tuple[float, float]:
        """The weighted sum of the loss over some rows, and what to divide it by for a mean."""
        return (w * self.value(y, f)).sum(), w.sum()

    def defines(self, method: str) -> bool:
        """Whether this loss has its own version of one of the optional methods."""
        return getattr(type(self), method) is not getattr(Loss, method)
