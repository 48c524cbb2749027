"""Finding a node's best split among all its features, through either splitter."""

from typing import Any, Protocol

from gbdt_book.arrays import Flags, Floats, Records
from gbdt_book.machine.compiler import compilable
from gbdt_book.machine.team import Team
from gbdt_book.trees.bins import Bins
from gbdt_book.trees.gain import TIE, Rules
from gbdt_book.trees.gradients import Gradients, Scales
from gbdt_book.trees.levels import (
    AMPLE_ROWS,
    MANY_LEVELS,
    credibility,
    sort_levels,
    sum_level_errors,
    sum_levels,
)
from gbdt_book.trees.rows import Rows
from gbdt_book.trees.scan import Scan

MODULUS, MULTIPLIER = 2**31 - 1, 48271  # a Lehmer generator, which every thread can run in step


class Splitter(Protocol):
    """What the grower asks of exact.py and histogram.py."""

    @property
    def gradients(self) -> Gradients:
        """Each row's gradient and Hessian."""

    def begin(self, r: Floats, h: Floats, w: Floats, centre: bool, team: Team) -> Scales:
        """Take in a new tree's gradients. Return the scales of gradients.py."""

    def load(self, node: int, totals: Records, rows: Rows, team: Team) -> None:
        """Get ready to answer questions about a node."""

    def add_up(self, node: int, totals: Any, centre: bool, rows: Rows, team: Team) -> None:
        """Fill in a node's G, H, shift, spread and noise."""

    def list_bins(self, node: int, j: int, totals: Any, scan: Scan) -> int:
        """List the bins of feature j that a node's rows are in, with running sums. Count them."""

    def divide(
        self, node: int, left: int, totals: Records, to_left: Flags, rows: Rows, team: Team
    ) -> None:
        """Follow a split whose children are to be searched."""


@compilable
def search(
    splitter: Splitter,
    node: int,
    totals: Any,
    bins: Bins,
    rows: Rows,
    scan: Scan,
    rules: Rules,
    team: Team,
    seed: int,
    gains: Floats,
) -> int:
    """Find the best gain of each of this thread's features. Return the next random seed."""
    first, last = team.share(len(gains))
    wanted = rules.max_features
    for j in range(len(gains)):
        # Taking each feature with chance wanted / remaining makes every subset equally likely.
        seed = seed * MULTIPLIER % MODULUS
        taken = seed * (len(gains) - j) < wanted * MODULUS
        wanted -= taken
        if not first <= j < last:
            continue
        gains[j] = 0.0
        if taken:
            size, share = list_bins(splitter, node, j, totals, bins, scan), 1.0
            if bins.n_levels[j] > MANY_LEVELS and totals.count < AMPLE_ROWS * size:
                pairs = splitter.gradients.pairs
                sum_level_errors(scan, totals.shift, node, rows, bins.codes[j], pairs, team)
                share = credibility(scan, size, totals)
            if share > 0:
                gains[j] = share * best_gain(size, j, totals, bins, scan, rules)
    return seed


@compilable
def list_bins(splitter: Splitter, node: int, j: int, totals: Any, bins: Bins, scan: Scan) -> int:
    """Put a node's sums for feature j in the scan. Count the bins that hold any rows."""
    size = splitter.list_bins(node, j, totals, scan)
    if bins.n_levels[j]:
        sum_levels(scan, size)
    return size


@compilable
def best_gain(size: int, j: int, totals: Any, bins: Bins, scan: Scan, rules: Rules) -> float:
    """Score every cut between the bins in the scan. Return the greatest gain."""
    if bins.n_levels[j]:
        sort_levels(scan, size, totals)
    return scan.score_cuts(size, totals, rules)


@compilable
def choose_feature(totals: Any, gains: Floats, rules: Rules) -> bool:
    """Pick the lowest feature that ties with the best. Say whether the node is worth splitting."""
    best = 0.0
    for gain in gains:
        best = max(best, gain)
    totals.is_open = False
    if best > 0:
        H = totals.H + rules.l2
        # In a node far from the overall mean, rounding can move a gain by more than a tie's share.
        blur = 4 * totals.noise * (best / H / totals.count) ** 0.5
        totals.gain, totals.margin = best, max(TIE * max(best, totals.spread**2 / H), blur)
        totals.is_open = best > max(totals.margin, totals.noise**2 / H)
        totals.feature = 0
        while gains[totals.feature] < best - totals.margin:
            totals.feature += 1
    return totals.is_open
