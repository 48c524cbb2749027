"""The memory in which one thread keeps its copy of a growing tree."""

from typing import NamedTuple

import numpy as np

from gbdt_book.arrays import Flags, Floats, Integers, Records
from gbdt_book.trees.bins import Bins
from gbdt_book.trees.queue import empty_queue
from gbdt_book.trees.scan import TOTALS
from gbdt_book.trees.tree import NODE

INITIAL_LEVEL_BYTES = 1 << 23  # at most; `Grower` enlarges the buffer for a tree that needs more


class Desk(NamedTuple):
    """One thread's working memory."""

    nodes: Records
    level_bits: Integers
    totals: Records  # by node
    queue: Floats
    to_left: Flags  # by bin of the feature being split
    gains: Floats  # (2, d): each feature's best gain in two sibling nodes; all threads share it


def empty_desks(bins: Bins, max_nodes: int, n_threads: int) -> list[Desk]:
    """A desk for each thread."""
    gains = np.empty((2, len(bins.codes)))
    max_level_bytes = max_nodes * ((int(bins.n_levels.max()) + 7) // 8)
    return [
        Desk(
            np.zeros(max_nodes, NODE),
            np.empty(min(max_level_bytes, INITIAL_LEVEL_BYTES), np.uint8),
            np.empty(max_nodes, TOTALS),
            empty_queue(max_nodes),
            np.empty(np.diff(bins.offset).max(), bool),
            gains,
        )
        for _ in range(n_threads)
    ]
