"""Safeguards that turn the formula's leaf values into those that a tree stores (chapter 6)."""

from dataclasses import dataclass

import numpy as np

from gbdt_book.arrays import Flags, Floats
from gbdt_book.boosting.leaves import TreeFit, line_search, sum_by_leaf
from gbdt_book.losses import BUILT_IN, Loss, PoissonLoss
from gbdt_book.losses.regression import has_poisson_leaves

DEFAULT_MAX_DELTA_STEP = 10.0


@dataclass(frozen=True)
class Safeguards:
    """The safeguards of one fit. With the default fields, no leaf value changes."""

    max_delta_step: float | None = None
    leaf_l2: float = 0.0  # λ under Friedman's method; under Newton's, the grower's rules hold it
    use_fallbacks: bool = False  # replace a step that is infinite or far from the leaf's optimum

    def apply(self, fit: TreeFit, loss: Loss, y: Floats, f: Floats, w: Floats) -> Floats:
        """The value to store in each node. `fit` records which safeguard gave it."""
        values = fit.formula_value
        if has_poisson_leaves(loss):
            values = self._guard_poisson_steps(fit, loss, y, f, w)
        elif self.leaf_l2 and fit.numerator is not None and fit.denominator is not None:
            values = loss.step_factor * fit.numerator / (fit.denominator + self.leaf_l2)
        if self.max_delta_step is not None:
            fit.overrides["bound"] = np.abs(values) > self.max_delta_step
            return values.clip(-self.max_delta_step, self.max_delta_step)
        if self.use_fallbacks and type(loss) not in BUILT_IN:
            return guard_unscaled_steps(fit, loss, y, f, w)
        return values

    def _guard_poisson_steps(
        self, fit: TreeFit, loss: Loss, y: Floats, f: Floats, w: Floats
    ) -> Floats:
        """Apply λ to an exact step, or replace a large Newton step by the exact one."""
        values, expected = fit.formula_value, fit.denominator
        if expected is None:  # Friedman's method, whose steps are exact
            fit.observed, fit.expected = observed, expected = sum_by_leaf(fit, y, np.exp(f), w)
            if self.leaf_l2:
                return np.log((observed + self.leaf_l2) / (expected + self.leaf_l2))
        elif self.use_fallbacks and type(loss).hessian is PoissonLoss.hessian:
            # The Newton step is (observed + λ) / (expected + λ) − 1, so it is never below −1.
            with np.errstate(divide="ignore"):
                exact = np.log1p(np.maximum(values, -1.0))
            fit.overrides["line search"] = is_large = np.abs(exact) > 1
            values = np.where(is_large, exact, values)
        if self.use_fallbacks:
            # Clipping −∞ to −10 in every round would predict a mean of e⁻¹⁰⁰ from a few zeros.
            fit.overrides["no counts"] = has_no_counts = np.isneginf(values)
            predicted_mean = expected / fit.tree.weight
            values = np.where(has_no_counts, -np.log(np.maximum(predicted_mean, np.e)), values)
        return values


def guard_unscaled_steps(fit: TreeFit, loss: Loss, y: Floats, f: Floats, w: Floats) -> Floats:
    """Leaf values for a loss whose scores may have any unit: no finite optimum is clipped."""
    values = fit.formula_value
    if fit.numerator is not None:
        fit.overrides["line search"] = inaccurate = find_inaccurate_steps(fit, loss, y, f, w)
        if inaccurate.any():
            values = np.where(inaccurate, line_search(fit, loss, y, f, w, inaccurate), values)
    fit.overrides["bound"] = is_infinite = np.isinf(values)
    return np.where(is_infinite, np.sign(values) * DEFAULT_MAX_DELTA_STEP, values)


def find_inaccurate_steps(fit: TreeFit, loss: Loss, y: Floats, f: Floats, w: Floats) -> Flags:
    """Which leaves have a large Newton step that is not within a factor of 2 of their optimum."""
    steps = fit.formula_value
    is_large = np.abs(steps) > DEFAULT_MAX_DELTA_STEP
    if not is_large.any():
        return is_large

    def compute_descent(multiple: float) -> Floats:
        """By leaf: positive if the loss is still falling at this multiple of the step."""
        with np.errstate(all="ignore"):  # an overflow gives NaN, which fails both comparisons
            r = loss.negative_gradient(y, f + multiple * steps[fit.leaf])
            return np.sign(steps) * np.bincount(fit.leaf, w * r, len(steps))

    return is_large & ~((compute_descent(0.5) > 0) & (compute_descent(2.0) < 0))
