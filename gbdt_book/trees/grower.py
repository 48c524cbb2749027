"""The grower: it prepares a training matrix once, then grows any number of trees on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt_book.arrays import Floats, Integers, Matrix, Records
from gbdt_book.machine.compiler import compiled
from gbdt_book.machine.team import Crew, Team
from gbdt_book.machine.threads import Threads
from gbdt_book.trees.bins import exact_bins, quantile_bins
from gbdt_book.trees.desk import empty_desks
from gbdt_book.trees.exact import exact_splitters
from gbdt_book.trees.gain import TIE, Rules
from gbdt_book.trees.growth import grow
from gbdt_book.trees.histogram import SPARSE_RATIO, histogram_splitters
from gbdt_book.trees.matrix import Schema, check_level_codes, check_matrix
from gbdt_book.trees.rows import empty_rows
from gbdt_book.trees.scan import empty_scan
from gbdt_book.trees.search import MODULUS
from gbdt_book.trees.steps import LEAF
from gbdt_book.trees.tree import Tree

CELLS_A_THREAD = 3000  # with fewer values and bins to read in a split, a thread saves nothing


@dataclass(eq=False)
class Grower:
    """Grows regression trees on one matrix, with the exact splitter unless `max_bins` is given."""

    X: Matrix
    w: Floats
    n_levels: Integers  # by feature; 0 for a numeric one
    rules: Rules
    max_bins: int | None
    threads: Threads
    random: np.random.Generator
    schema: Schema | None = None

    def __post_init__(self) -> None:
        self.X = check_matrix(self.X, self.n_levels)
        check_level_codes(self.X, self.n_levels)
        (n, d), rules = self.X.shape, self.rules
        max_leaves = min(rules.max_leaves, 2 ** min(rules.max_depth, 31), n)
        max_nodes = 2 * max_leaves - 1
        # Threads meet at every split, so a tree of many small nodes is better left to one.
        node_rows = n * max_leaves.bit_length() // max_leaves
        cells = d * (node_rows + min(self.max_bins or 0, n, SPARSE_RATIO * node_rows))
        self._crew = Crew(self.threads, min(d, cells // CELLS_A_THREAD))
        size = self._crew.size
        threads = self.threads if n > CELLS_A_THREAD else Threads(1)
        splitters: list[Any]
        if self.max_bins is None:
            bins, presorted = exact_bins(self.X, self.n_levels, threads)
            splitters = exact_splitters(presorted, max_nodes, size)
        else:
            bins = quantile_bins(self.X, self.w, self.n_levels, self.max_bins, threads)
            max_open = max_leaves if rules.best_first else min(max_leaves, rules.max_depth + 1)
            splitters = histogram_splitters(bins, max_nodes, max_open, size)
        self._bins, self._splitters = bins, splitters
        self._rows = empty_rows(n, max_nodes, size)
        self._desks = empty_desks(bins, max_nodes, size)
        self._scans = [empty_scan(bins) for _ in range(size)]
        self.ones = self.w if (self.w == 1).all() else np.ones(n)

    def grow(self, r: Floats, h: Floats, w: Floats) -> tuple[Tree, Integers]:
        """A tree for pseudo-residuals r and Hessians h, and the leaf of each row.

        With h = `self.ones` this is the least-squares tree. Rows of weight 0 take no part in
        shaping it. The caller sets the leaf values.
        """
        n, d = self.X.shape
        if not r.shape == h.shape == w.shape == (n,):
            raise ValueError(
                f"r, h and w must have shape ({n},); got {r.shape}, {h.shape} and {w.shape}."
            )
        leaf: Integers = np.zeros(n, np.uint32)
        seed = int(self.random.integers(1, MODULUS)) if self.rules.max_features < d else 1

        def work(team: Team) -> tuple[int, int]:
            i = team.member
            own = self._splitters[i], self._bins, self._rows[i], self._scans[i], self._desks[i]
            return grow(*own, team, self.rules, r, h, w, seed, leaf)

        n_nodes, n_bytes = self._crew.run(work)
        if n_bytes > len(self._desks[0].level_bits):  # compiled code cannot enlarge the buffer
            self._desks = [
                desk._replace(level_bits=np.empty(2 * n_bytes, np.uint8)) for desk in self._desks
            ]
            self._crew.run(work)
        desk = self._desks[0]
        nodes, level_bits = desk.nodes[:n_nodes].copy(), desk.level_bits[:n_bytes].copy()
        tree = Tree(nodes, level_bits, self.n_levels, self.schema)
        if w is not self.ones:  # else the weights are the counts
            tree.weight[:] = np.bincount(leaf, w, n_nodes)
        _weigh_splits(tree.nodes)
        if tree.count[0] < n:
            left_out = np.flatnonzero(w == 0)
            leaf[left_out] = tree.walk().add_up(self.X, np.zeros(1), self.threads, left_out)[0]
        return tree, leaf


@compiled
def _weigh_splits(nodes: Records) -> None:
    """Add up the leaves' weights. Splits that saw no missing values send them the heavier way."""
    for v in range(len(nodes) - 1, -1, -1):
        node = nodes[v]
        if node.left != LEAF:
            left, right = nodes[node.left].weight, nodes[node.left + 1].weight
            node.weight = left + right
            if not node.saw_missing:
                node.missing_left = left >= right - TIE * node.weight
