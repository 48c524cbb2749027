"""Writing leaves and splits into the nodes of a growing tree."""

from typing import Any

import numpy as np

from gbdt_book.machine.compiler import compilable
from gbdt_book.trees.bins import MISSING, Bins
from gbdt_book.trees.desk import Desk
from gbdt_book.trees.gain import Rules, threshold_between
from gbdt_book.trees.gradients import Scales
from gbdt_book.trees.level_sets import (
    choose_level_layout,
    count_level_set_bytes,
    write_level_sets,
)
from gbdt_book.trees.scan import Scan
from gbdt_book.trees.search import Splitter, best_gain, list_bins
from gbdt_book.trees.steps import LEAF


@compilable
def record_leaf(desk: Desk, v: int, count: int, depth: int, rules: Rules) -> None:
    """Make v a new leaf with so many rows, and note whether the rules let it be split."""
    node, totals = desk.nodes[v], desk.totals[v]
    erase_split(node)
    node.value, node.depth = 0.0, depth
    node.weight = node.count = totals.count = count
    n_leaves = (v + 1) // 2 + 1  # once its sibling is there too
    has_room = depth < rules.max_depth and n_leaves < rules.max_leaves
    totals.is_open = has_room and count >= 2 * rules.min_samples_leaf


@compilable
def erase_split(node: Any) -> None:
    """Leave a node with no question and no children."""
    node.feature = node.left = LEAF
    node.threshold = node.gain = node.level_start = node.level_bytes = node.level_count = 0
    node.missing_left = node.saw_missing = False


@compilable
def record_split(
    splitter: Splitter,
    v: int,
    bins: Bins,
    scan: Scan,
    desk: Desk,
    rules: Rules,
    scales: Scales,
    n_bytes: int,
) -> int:
    """Write node v's best cut into it and into `desk.to_left`. Count the rows that go left.

    A categorical split puts its sets after the first `n_bytes` of `desk.level_bits`, if they fit.
    """
    node, totals = desk.nodes[v], desk.totals[v]
    g_scale, h_scale = scales
    node.gain = totals.gain / g_scale * h_scale / g_scale
    totals.is_open = False

    j = node.feature = totals.feature
    size = list_bins(splitter, v, j, totals, bins, scan)  # the search kept only the gains
    best = best_gain(size, j, totals, bins, scan, rules)
    cut, node.missing_left = scan.first_cut(size, best - min(totals.margin, best / 2))
    node.saw_missing = scan.code[0] == MISSING
    for i in range(size):
        desk.to_left[scan.code[i]] = i <= cut
    desk.to_left[MISSING] = node.missing_left
    n_left = int(scan.N[cut] - (0 if node.missing_left else scan.N[0]))

    if bins.n_levels[j]:
        bin_codes = scan.code[int(node.saw_missing) : size]
        node.level_start = n_bytes
        choose_level_layout(node, bins.n_levels[j], len(bin_codes))
        if node.level_count:
            list_bins(splitter, v, j, totals, bins, scan)  # restores ascending order in `bin_codes`
        if n_bytes + count_level_set_bytes(node) <= len(desk.level_bits):
            write_level_sets(node, bin_codes, desk.to_left, desk.level_bits)
    elif cut == size - 1:
        node.threshold = np.inf
    else:
        below, above = bins.offset[j] + scan.code[cut], bins.offset[j] + scan.code[cut + 1]
        node.threshold = threshold_between(bins.high[below], bins.low[above])
    return n_left
