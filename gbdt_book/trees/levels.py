"""Splitting on a category (chapter 11).

With the levels in order of mean gradient, the best subset is one of the cuts along that order, so
the search for a number's best cut serves for a category too.
"""

from typing import Any

import numpy as np

from gbdt_book.arrays import Integers, Records
from gbdt_book.machine.compiler import compilable
from gbdt_book.machine.team import Team
from gbdt_book.trees.bins import MISSING
from gbdt_book.trees.gain import TIE
from gbdt_book.trees.rows import Rows
from gbdt_book.trees.scan import Scan

MANY_LEVELS = 64  # with more, a column can fit the noise well enough to beat real features...
AMPLE_ROWS = 256  # ...unless the node has this many rows a level


@compilable
def sum_levels(scan: Scan, size: int) -> None:
    """Turn the running sums into each level's own G, H, count and mean gradient."""
    G = H = N = 0.0
    for i in range(size):
        own = scan.level[scan.code[i]]
        own.G, own.H, own.N = scan.G[i] - G, max(scan.H[i] - H, TIE), scan.N[i] - N
        own.ratio, own.squared_error = own.G / own.H, 0.0
        G, H, N = scan.G[i], scan.H[i], scan.N[i]


@compilable
def sort_levels(scan: Scan, size: int, totals: Any) -> None:
    """Put the levels in order of mean gradient, and make the running sums again."""
    code, level = scan.code, scan.level
    first = int(code[0] == MISSING)
    _sort_by_ratio(code[first:size], level)

    rounding = TIE * totals.spread + totals.noise
    G = H = N = 0.0
    for i in range(size):
        own = level[code[i]]
        G, H, N = G + own.G, H + own.H, N + own.N
        scan.G[i], scan.H[i], scan.N[i] = G, H, N
        if i > first:
            last = level[code[i - 1]]
            if own.ratio - last.ratio <= rounding / min(own.H, last.H):
                scan.G[i - 1] = np.nan  # no cut between equal means: their order is arbitrary


@compilable
def sum_level_errors(
    scan: Scan, shift: float, node: int, rows: Rows, codes: Integers, pairs: np.ndarray, team: Team
) -> None:
    """Add to each level's `squared_error` the squared change in G / H on leaving out each row.

    This is the jackknife, which holds for unequal weights and Hessians too.
    """
    for chunk_index in range(team.size):
        for row in rows.order[rows.part(node, chunk_index)]:
            g, h, level = pairs[row, 0], pairs[row, 1], scan.level[codes[row]]
            change = (g - (shift + level.ratio) * h) / max(level.H - h, TIE * level.H)
            level.squared_error += change * change


@compilable
def credibility(scan: Scan, size: int, totals: Any) -> float:
    """The share of the differences between levels that noise does not account for.

    Giving every level a leaf would gain `between`. A level of noise adds a term with mean
    v = H × Var(G / H) and variance 2v². The bound on this null gain is the sum of the means plus
    two standard deviations. Each level estimates its own v: a pooled estimate would take an outlier
    in a small level for signal. A level with one row has no estimate, so its whole term is noise.
    """
    node_ratio = totals.G / totals.H
    between = null_gain_mean = null_gain_variance = 0.0
    for code in scan.code[:size]:
        level = scan.level[code]
        level_gain = level.H * (level.ratio - node_ratio) ** 2
        between += level_gain
        if level.N > 1:
            v = level.H * level.squared_error * (level.N - 1) / level.N
            null_gain_mean += v
            null_gain_variance += 2 * v**2
        else:
            null_gain_mean += level_gain
    null_gain_bound = null_gain_mean + 2 * null_gain_variance**0.5
    return 1 - null_gain_bound / between if between > null_gain_bound else 0.0


@compilable
def _sort_by_ratio(items: Integers, level: Records) -> None:
    """Shell's sort, which needs no memory and compiles in a fraction of the time of NumPy's."""
    gap = len(items)
    while gap > 1:
        gap = gap * 3 // 8 | 1
        for i in range(gap, len(items)):
            item, at = items[i], i
            while at >= gap and level[items[at - gap]].ratio > level[item].ratio:
                items[at] = items[at - gap]
                at -= gap
            items[at] = item
