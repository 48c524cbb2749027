"""The one formula that scores a split, and the rules that a split must obey.

G and H are sums over rows of weighted gradients and Hessians. With each Hessian equal to 1 and
no penalties, the gain is the fall in squared error (chapter 1). Otherwise it is twice the fall
in the second-order objective (chapter 9).
"""

import math
from typing import NamedTuple

from gbdt_book.machine.compiler import compilable

TIE = 1e-12  # two numbers that differ by less than this share of their scale are equal


class Rules(NamedTuple):
    """How far a tree may grow, and what a split must pay."""

    max_depth: int
    max_leaves: int
    best_first: bool
    min_samples_leaf: int
    max_features: int  # how many features each node may look at
    l2: float = 0.0  # λ
    l1: float = 0.0  # α
    min_split_gain: float = 0.0  # γ
    min_child_weight: float = 0.0


@compilable
def leaf_score(G: float, H: float, l2: float, l1: float) -> float:
    """What a set of rows earns by sharing its best leaf value: G² / H, less the penalties."""
    return max(abs(G) - l1, 0.0) ** 2 / (H + l2)


@compilable
def split_gain(
    G_left: float, H_left: float, G_right: float, H_right: float, l2: float, l1: float
) -> float:
    """What two leaves earn, less what their rows earned together."""
    apart = leaf_score(G_left, H_left, l2, l1) + leaf_score(G_right, H_right, l2, l1)
    return apart - leaf_score(G_left + G_right, H_left + H_right, l2, l1)


@compilable
def threshold_between(low: float, high: float) -> float:
    """The midpoint of two values, or the lower if they are too close or too large to have one."""
    middle = float(low) / 2 + float(high) / 2
    magnitude = max(abs(float(low)), abs(float(high)))
    if 1e-8 <= magnitude < 1e14:  # the range in which `scale` is an exact power of ten
        # Remove rounding error, so that 0.2 and 0.4 give 0.3 and not 0.30000000000000004.
        scale = 10.0 ** (14 - math.floor(math.log10(magnitude)))
        rounded = round(middle * scale) / scale
        if low < rounded < high and abs(rounded - middle) <= 3e-16 * magnitude:
            return rounded
    return middle if low <= middle < high else low
