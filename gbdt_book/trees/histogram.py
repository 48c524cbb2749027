"""The histogram splitter: it adds up each bin's rows, and cuts only between bins (chapter 10).

Only the smaller child of a split is added up. The larger is its parent minus its sibling.

The sums are integers (see gradients.py), so they are exact: subtraction leaves no crumbs in an
empty bin, and neither the order of the rows nor the number of threads changes a single bit.

A node with far fewer rows than bins gets no histogram: sparse_histogram.py reads its rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gbdt_book.arrays import Flags, Floats, Integers, Records
from gbdt_book.machine.compiler import compilable, compilable_methods
from gbdt_book.machine.instructions import add_to_row, aligned_integers, prefetch
from gbdt_book.machine.team import Team
from gbdt_book.trees.bins import Bins
from gbdt_book.trees.gradients import EPSILON, Gradients, Scales, empty_gradients
from gbdt_book.trees.rows import Rows
from gbdt_book.trees.scan import Scan
from gbdt_book.trees.sparse_histogram import (
    SparseHistogram,
    allocate_sparse_histogram,
    list_nonempty_bins,
)

type Histogram = NDArray[np.int64]  # (bins of all features, 4): Σg, Σh, count and Σ|g|

AHEAD = 16  # how many rows before it is needed to ask memory for a row
FEATURES_AT_ONCE = 48  # more, and their bins no longer fit in the processor's cache
MANY_ROWS = 8192  # from here up, threads share a node by rows and not by features
POOL_BYTES = 1 << 28  # histograms that do not fit in this are built again when needed
SPARSE_RATIO = 4  # a node is sparse if the features average more than this many bins per row
NO_SLOT = -1  # the slot of a sparse node


@compilable
def add_rows(
    histogram: Histogram,
    rows: Integers,
    codes: Integers,
    pairs: Integers,
    offset: Integers,
    first: int,
    last: int,
) -> None:
    """Add some rows to the histograms of features `first` to `last - 1`."""
    for i in range(len(rows)):
        soon = rows[min(i + AHEAD, len(rows) - 1)]
        prefetch(pairs, soon, 0)
        prefetch(codes, soon, first)
        prefetch(codes, soon, last - 1)
        row = rows[i]
        g, h = pairs[row, 0], pairs[row, 1]
        for j in range(np.uintp(first), np.uintp(last)):
            add_to_row(histogram, offset[j] + codes[row, j], (g, h, 1, abs(g)))


@compilable
def combine(histogram: Histogram, other: Histogram, sign: int, start: int, stop: int) -> None:
    """Add or subtract another histogram, over a range of bins."""
    for b in range(np.uintp(start), np.uintp(stop)):
        g, h, count, spread = other[b, 0], other[b, 1], other[b, 2], other[b, 3]
        add_to_row(histogram, b, (sign * g, sign * h, sign * count, sign * spread))


@compilable_methods
class HistogramSplitter(NamedTuple):
    """One thread's view of the histograms. Each thread finishes those of its own features."""

    codes: Integers  # (n, d): a row's bins are side by side
    offset: Integers  # (d + 1,)
    gradients: Gradients
    pool: Histogram  # (slots, bins, 4): the histograms of the nodes that may yet be split
    partial: Histogram  # (threads, bins, 4): each thread's sums over its own stretch of rows
    slot: Integers  # by node; NO_SLOT if it has no histogram
    owner: Integers  # by slot: the node whose histogram is there now, or -1
    sparse: SparseHistogram
    sparse_rows: Integers  # (n,): a private copy, as other threads reorder `Rows` during a split
    start: Integers  # by node: the index of its first row in `sparse_rows`

    def begin(self, r: Floats, h: Floats, w: Floats, centre: bool, team: Team) -> Scales:
        self.owner[:] = -1
        self.slot[0] = self.start[0] = 0
        return self.gradients.fill(r, h, w, centre, team)

    def load(self, node: int, totals: Records, rows: Rows, team: Team) -> None:
        if self.slot[node] != NO_SLOT and self.owner[self.slot[node]] != node:
            self.build(node, -1, totals, rows, team)
            team.wait()  # whichever feature is split, every thread will read its bins

    def add_up(self, node: int, totals: Any, centre: bool, rows: Rows, team: Team) -> None:
        G = H = raw_spread = 0
        if self.slot[node] == NO_SLOT:
            pairs = self.gradients.pairs
            for row in self.sparse_rows[self.start[node] : self.start[node] + totals.count]:
                G, H = G + pairs[row, 0], H + pairs[row, 1]
                raw_spread += abs(pairs[row, 0])
        else:
            j = team.share(len(self.offset) - 1)[0]  # every feature's bins hold all the rows
            histogram = self.pool[self.slot[node]]
            for b in range(self.offset[j], self.offset[j + 1]):
                G, H = G + histogram[b, 0], H + histogram[b, 1]
                raw_spread += histogram[b, 3]
        totals.shift = G / H if centre and H > 0 else 0.0
        totals.G, totals.H = G - totals.shift * H, H
        totals.spread = raw_spread - abs(totals.shift * H)  # no more than Σ|g − mean × h|
        totals.noise = totals.count * (EPSILON * raw_spread + 1 + abs(totals.shift))

    def list_bins(self, node: int, j: int, totals: Any, scan: Scan) -> int:
        mean = totals.shift
        if self.slot[node] == NO_SLOT:
            rows = self.sparse_rows[self.start[node] : self.start[node] + totals.count]
            pairs = self.gradients.pairs
            return list_nonempty_bins(self.sparse, rows, self.codes[:, j], pairs, mean, scan)
        histogram = self.pool[self.slot[node], self.offset[j] : self.offset[j + 1]]
        size = G = H = N = 0
        for code in range(len(histogram)):
            G, H, N = G + histogram[code, 0], H + histogram[code, 1], N + histogram[code, 2]
            i = np.uintp(size)
            scan.code[i], scan.G[i], scan.H[i], scan.N[i] = code, G - mean * H, H, N
            size += histogram[code, 2] > 0  # the next bin writes over an empty one
        return size

    def divide(
        self, node: int, left: int, totals: Records, to_left: Flags, rows: Rows, team: Team
    ) -> None:
        right = left + 1
        small, large = (left, right) if totals[left].count < totals[right].count else (right, left)
        position = self.start[node]
        self.start[left], self.start[right] = position, position + totals[left].count
        if SPARSE_RATIO * totals[large].count * (len(self.offset) - 1) < self.pool.shape[1]:
            for child in range(left, left + 2):
                self.slot[child] = NO_SLOT
                for chunk_index in range(team.size):
                    for row in rows.order[rows.part(child, chunk_index)]:
                        self.sparse_rows[position] = row
                        position += 1
            return
        inherited = self.slot[node]
        self.slot[large], self.owner[inherited] = inherited, large
        self.build(small, inherited, totals, rows, team)
        first, last = team.share(len(self.offset) - 1)
        sibling = self.pool[self.slot[small]]
        combine(self.pool[inherited], sibling, -1, self.offset[first], self.offset[last])

    def build(self, node: int, spared: int, totals: Records, rows: Rows, team: Team) -> None:
        """Add up a node's rows, in a free slot or else in any but the spared one."""
        slot = 1 if spared == 0 else 0
        for other in range(len(self.owner)):
            if other != spared and (self.owner[other] < 0 or not totals[self.owner[other]].is_open):
                slot = other
                break
        self.slot[node], self.owner[slot] = slot, node

        # By rows, each thread reads less memory, but their histograms must then be added up.
        by_rows = team.size > 1 and totals[node].count >= MANY_ROWS
        mine = team.share(len(self.offset) - 1)
        first, last = (0, len(self.offset) - 1) if by_rows else mine
        histogram = self.partial[team.member] if by_rows else self.pool[slot]
        histogram[self.offset[first] : self.offset[last]] = 0
        pairs = self.gradients.pairs
        for j in range(first, last, FEATURES_AT_ONCE):
            until = min(j + FEATURES_AT_ONCE, last)
            for stretch in range(team.size):
                if stretch == team.member or not by_rows:
                    some = rows.order[rows.part(node, stretch)]
                    add_rows(histogram, some, self.codes, pairs, self.offset, j, until)
        if by_rows:
            start, stop = self.offset[mine[0]], self.offset[mine[1]]
            self.pool[slot, start:stop] = 0
            team.wait()
            for member in range(team.size):
                combine(self.pool[slot], self.partial[member], 1, start, stop)


def histogram_splitters(
    bins: Bins, max_nodes: int, max_open: int, n_threads: int
) -> list[HistogramSplitter]:
    """A splitter for each thread, for trees with at most `max_open` leaves waiting to split."""
    codes, n_bins = np.ascontiguousarray(bins.codes.T), int(bins.offset[-1])
    n_slots = max(min(max_open, POOL_BYTES // (32 * n_bins)), 2)
    shared = (
        empty_gradients(len(codes), np.int64),
        aligned_integers(n_slots, n_bins, 4),
        aligned_integers(n_threads, n_bins, 4),
    )
    return [
        HistogramSplitter(
            codes,
            bins.offset,
            *shared,
            slot=np.empty(max_nodes, np.int64),
            owner=np.empty(n_slots, np.int64),
            sparse=allocate_sparse_histogram(np.diff(bins.offset).max()),
            sparse_rows=np.empty(len(codes), np.uint32),
            start=np.empty(max_nodes, np.int64),
        )
        for _ in range(n_threads)
    ]
