"""Sending rows down trees.

Following one row at a time, the processor waits for each node before it can fetch the next, and
guesses wrong at half of the forks. So a block of rows takes each step together, with no branches.
"""

from typing import NamedTuple

import numpy as np

from gbdt_book.arrays import Floats, Integers, Matrix, Records
from gbdt_book.machine.compiler import compilable, compiled
from gbdt_book.machine.threads import Threads
from gbdt_book.trees.matrix import check_matrix
from gbdt_book.trees.steps import (
    GREATEST,
    LEAF,
    LEVELS,
    STEP,
    fill_keys,
    fill_step,
    find_level_index,
    goes_right,
    set_sizes,
)

BLOCK = 64  # rows that go down together: their keys must stay in the processor's nearest cache
VISITS_A_TASK = 1 << 19  # rows × trees that are worth handing to another thread
VISITS_A_ROW = 64  # what fetching a row counts as, so that a single tree is shared out sooner
ROOT, TOTAL, DEPTH, HAS_LEVELS, HAS_LEVEL_LISTS = range(5)  # the columns of `Walk.trees`


class Walk(NamedTuple):
    """Some trees laid end to end, and what to add up on reaching their leaves."""

    steps: Records
    sets: Integers
    columns: Integers  # (columns of keys, 2): the feature and the kind of each
    payload: Floats  # by node
    trees: Integers  # (trees, 5): first node, which total it adds to, depth, and two flags
    n_levels: Integers  # by feature of the training matrix

    def add_up(
        self, X: Matrix, start: Floats, threads: Threads | None = None, rows: Integers | None = None
    ) -> Floats:
        """`start` plus the payloads that each row reaches, or each of `rows`: shape (totals, n)."""
        X = check_matrix(X, self.n_levels)
        n = len(X if rows is None else rows)
        totals = np.empty((len(start), n))

        def run(part: range) -> None:
            # A leaf reads column 0, so there must be one even if no tree has a split.
            keys = np.empty((len(self.columns) + 1, BLOCK), np.int64)
            at = np.empty(BLOCK, np.uint32)
            arrays = self.steps, self.sets, self.columns, self.payload, self.trees
            _add_payloads(*arrays, X, rows, part.start, part.stop, start, totals, keys, at)

        if threads is None:
            run(range(n))
        else:
            size = BLOCK * (1 + VISITS_A_TASK // (BLOCK * (len(self.trees) + VISITS_A_ROW)))
            threads.map(run, [range(n)[i : i + size] for i in range(0, n, size)])
        return totals


def plan_walk(
    nodes: Records, level_bits: Integers, sizes: Integers, payload: Floats, n_levels: Integers
) -> Walk:
    """A walk into one total, from trees laid end to end. `sizes` has their nodes and bytes."""
    steps, trees = np.zeros(len(nodes), STEP), np.zeros((len(sizes), 5), np.int64)
    set_bytes = set_sizes(nodes)
    total_bytes = set_bytes + 2 * nodes["level_count"]
    sets = np.zeros(1 + total_bytes.sum(), np.uint8)  # byte 0 is the empty set of every other step
    steps["set_start"] = (1 + total_bytes.cumsum(dtype=np.int64) - set_bytes) * (set_bytes > 0)
    steps["level_count"] = nodes["level_count"]
    steps["set_mask"] = (8 * set_bytes - 1) * (set_bytes > 0)
    column_of = np.zeros((nodes["feature"].max(initial=0) + 1, 3), np.int64)
    _plan(nodes, level_bits, sizes, column_of, steps, sets, trees)
    return Walk(steps, sets, np.argwhere(column_of >= 0), payload, trees, n_levels)


@compiled
def _plan(
    nodes: Records,
    level_bits: Integers,
    sizes: Integers,
    column_of: Integers,
    steps: Records,
    sets: Integers,
    trees: Integers,
) -> None:
    for node in nodes:
        if node.feature != LEAF:
            column_of[node.feature, LEVELS if node.level_bytes else int(node.missing_left)] = 1
    n_columns = 0
    for j in range(len(column_of)):
        for kind in range(3):
            is_used = column_of[j, kind]
            column_of[j, kind] = n_columns if is_used else -1
            n_columns += is_used

    root = first_byte = 0
    for t in range(len(trees)):
        trees[t, ROOT], trees[t, HAS_LEVELS] = root, sizes[t, 1] > 0
        for v in range(root, root + sizes[t, 0]):
            trees[t, DEPTH] = max(trees[t, DEPTH], nodes[v].depth)
            trees[t, HAS_LEVEL_LISTS] |= nodes[v].level_count > 0
            if nodes[v].feature == LEAF:
                steps[v].left, steps[v].threshold = v, GREATEST
            else:
                steps[v].left = root + nodes[v].left
                fill_step(steps[v], nodes[v], level_bits[first_byte:], column_of, sets)
        root, first_byte = root + sizes[t, 0], first_byte + sizes[t, 1]


@compiled
def _add_payloads(
    steps: Records,
    sets: Integers,
    columns: Integers,
    payload: Floats,
    trees: Integers,
    X: Matrix,
    rows: Integers | None,
    first_row: int,
    last_row: int,
    start: Floats,
    totals: Floats,
    keys: Integers,
    at: Integers,
) -> None:
    for first in range(first_row, last_row, BLOCK):
        n = min(BLOCK, last_row - first)
        for k in range(len(start)):
            for i in range(first, first + n):
                totals[k, np.uintp(i)] = start[k]
        if rows is None:
            fill_keys(X[first : first + n], range(n), columns, keys)
        else:
            fill_keys(X, rows[first : first + n], columns, keys)
        for t in range(len(trees)):
            if trees[t, HAS_LEVEL_LISTS]:
                _descend_row_by_row(steps, sets, trees[t, ROOT], keys, at[:n])
            else:
                _descend(steps, sets, trees[t], keys, at[:n])
            total = totals[trees[t, TOTAL], first:]
            for i in range(n):
                total[i] += payload[at[i]]


@compilable
def _descend(steps: Records, sets: Integers, tree: Integers, keys: Integers, at: Integers) -> None:
    """Leave in `at` the leaf that each row of a block reaches."""
    has_levels, root = tree[HAS_LEVELS] > 0, steps[tree[ROOT]]
    left, first_keys = root.left, keys[root.column]
    for i in range(len(at)):  # every row starts at the same node, so this step is the quickest
        at[i] = left + goes_right(root, sets, first_keys[i], has_levels)
    for depth in range(1, tree[DEPTH]):
        if depth % 8 == 0 and _have_arrived(steps, at):  # a few long branches may hold no row
            break
        for i in range(len(at)):
            step = steps[at[i]]
            key = int(keys.flat[np.uintp(step.column * BLOCK + i)])  # quicker than two indices
            at[i] = step.left + goes_right(step, sets, key, has_levels)


@compilable
def _descend_row_by_row(
    steps: Records, sets: Integers, root: int, keys: Integers, at: Integers
) -> None:
    """As `_descend`, for a tree with level lists, whose binary search needs branches."""
    for i in range(len(at)):
        at[i] = root
        while steps[at[i]].left != at[i]:
            step = steps[at[i]]
            key = int(keys[step.column, i])
            if step.level_count:
                key = find_level_index(step, sets, key)
            at[i] = step.left + goes_right(step, sets, key, len(sets) > 1)


@compilable
def _have_arrived(steps: Records, at: Integers) -> bool:
    for node in at:  # noqa: SIM110 (numba has no generator expressions)
        if steps[node].left != node:
            return False
    return True
