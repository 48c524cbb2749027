"""Searching one feature of one node for its best cut.

A splitter lists the bins that hold any of the node's rows, with the running sums of gradient,
Hessian and count. Everything after that is the same for both splitters, and is here.
"""

from typing import Any, NamedTuple

import numpy as np

from gbdt_book.arrays import Floats, Integers, Records, record
from gbdt_book.machine.compiler import compilable, compilable_methods
from gbdt_book.trees.bins import MISSING, Bins
from gbdt_book.trees.gain import Rules, split_gain

# What the search knows about a node, in the units of gradients.py.
TOTALS = record(
    G=np.float64,  # after taking `shift` times its Hessian from each row's gradient
    H=np.float64,
    count=np.int64,
    shift=np.float64,  # G / H where subtracting it leaves every gain unchanged, and else 0
    spread=np.float64,  # Σ|g|, the scale against which gains tie
    noise=np.float64,  # how far rounding may have moved a sum of gradients
    gain=np.float64,  # of the best split
    margin=np.float64,  # a gain within this of the best ties with it
    feature=np.int64,
    is_open=np.bool_,  # whether the node may yet be split
    number=np.int64,  # its place in the tree after pruning
)
# The sums over the rows of one level of a category, their mean gradient, and the jackknife's sum of
# squares (levels.py).
LEVEL = record(G=np.float64, H=np.float64, N=np.float64, ratio=np.float64, squared_error=np.float64)


@compilable_methods
class Scan(NamedTuple):
    """Room for the search. Cut i puts the bins up to `code[i]` on the left."""

    code: Integers
    G: Floats  # G, H and N are running sums
    H: Floats
    N: Floats
    gain: Floats  # (2, bins): with the missing rows on the left, and on the right
    level: Records  # by code

    def score_cuts(self, size: int, totals: Any, rules: Rules) -> float:
        """Work out the gain of every cut, 0 if it breaks a rule. Return the greatest."""
        has_missing = self.code[0] == MISSING
        G, H, N = self.G[:size], self.H[:size], self.N[:size]
        best = 0.0
        for side in range(1 + has_missing):
            # The missing rows come first, so the running sums count them on the left.
            moved = (G[0], H[0], N[0]) if side else (0.0, 0.0, 0.0)
            best = max(best, _score(G, H, N, moved, totals, rules, self.gain[side]))
        return best

    def first_cut(self, size: int, enough: float) -> tuple[int, bool]:
        """The lowest cut with enough gain, and whether its missing rows go left."""
        has_missing = self.code[0] == MISSING
        for cut in range(int(has_missing), size - 1):
            if self.gain[0, cut] >= enough:
                return cut, True
            if has_missing and self.gain[1, cut] >= enough:
                return cut, False
        return size - 1, False  # every value on the left and the missing rows on the right


def empty_scan(bins: Bins) -> Scan:
    """Room for any one feature."""
    size = np.diff(bins.offset).max()
    G, H, N = np.empty((3, size))
    level = np.empty(bins.n_levels.max() + 1, LEVEL)
    return Scan(np.empty(size, np.uint32), G, H, N, np.empty((2, size)), level)


@compilable
def _score(
    G: Floats,
    H: Floats,
    N: Floats,
    moved: tuple[float, float, float],
    totals: Any,
    rules: Rules,
    gains: Floats,
) -> float:
    """Fill in each cut's gain, with the sums `moved` sent to the right. Return the greatest."""
    G_all, H_all, N_all = totals.G, totals.H, totals.count
    best = 0
    for i in range(len(G)):
        G_left, H_left, N_left = G[i] - moved[0], H[i] - moved[1], N[i] - moved[2]
        G_right, H_right, N_right = G_all - G_left, H_all - H_left, N_all - N_left
        lighter, gain = min(H_left, H_right), 0.0
        big_enough = min(N_left, N_right) >= rules.min_samples_leaf
        if big_enough & (lighter >= rules.min_child_weight) & (lighter + rules.l2 > 0):
            gain = split_gain(G_left, H_left, G_right, H_right, rules.l2, rules.l1)
        gains[i] = gain = gain if gain > 0 else 0.0
        # Positive floats sort like their bits, and a maximum of integers runs several at a time.
        best = max(best, int(np.float64(gain).view(np.int64)))
    return np.int64(best).view(np.float64)
