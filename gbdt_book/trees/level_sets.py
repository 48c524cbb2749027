"""The storage of a categorical split's levels in `Tree.level_bits`.

A split stores a left and a right bitset of `level_bytes` bytes each, in which bit i is level i.
That would cost a small node of a 60,000-level feature 15 kB, so such a node uses a sparse layout:
the bitsets are followed by a level list, its `level_count` codes in ascending order as
little-endian uint16, and bit i is the i-th code of the list.
"""

from typing import Any

import numpy as np

from gbdt_book.arrays import Integers
from gbdt_book.machine.compiler import compilable

# A bitset lookup is faster than a search of the list, so the dense layout is used for features
# of up to DENSE_LEVELS + DENSE_RATIO × (levels in the node) levels.
DENSE_LEVELS, DENSE_RATIO = 2048, 32


@compilable
def count_level_set_bytes(node: Any) -> int:
    """The number of bytes of `level_bits` that a node uses."""
    return 2 * (int(node.level_bytes) + int(node.level_count))


@compilable
def choose_level_layout(node: Any, n_levels: int, n_node_levels: int) -> None:
    """Set `level_count` and `level_bytes` for a split of `n_node_levels` out of `n_levels`."""
    is_sparse = n_levels > DENSE_LEVELS + DENSE_RATIO * n_node_levels
    node.level_count = n_node_levels if is_sparse else 0
    node.level_bytes = ((n_node_levels if is_sparse else n_levels) + 7) // 8


@compilable
def write_level_sets(node: Any, bin_codes: Integers, to_left: Any, level_bits: Integers) -> None:
    """Store the node's levels. `bin_codes` holds their bins, ascending if the layout is sparse."""
    set_bytes = int(node.level_bytes)
    output = level_bits[node.level_start :]
    output[: 2 * set_bytes] = 0
    for index in range(len(bin_codes)):
        bit = level = int(bin_codes[index]) - 1
        if node.level_count:
            bit, position = index, 2 * (set_bytes + index)
            output[position], output[position + 1] = level & 255, level >> 8
        output[(0 if to_left[level + 1] else set_bytes) + bit // 8] |= 1 << bit % 8


def read_level_list(node: Any, level_bits: Integers) -> Integers:
    """The codes in a node's level list, which is empty in the dense layout."""
    start = node.level_start + 2 * int(node.level_bytes)
    return level_bits[start : start + 2 * int(node.level_count)].view("<u2").astype(np.intp)


def read_level_sets(node: Any, level_bits: Integers) -> tuple[Integers, Integers]:
    """The codes of the levels that a node sends left and right."""
    start, set_bytes = node.level_start, int(node.level_bytes)
    bitsets = level_bits[start : start + 2 * set_bytes].astype(np.uint8).reshape(2, set_bytes)
    left, right = map(np.flatnonzero, np.unpackbits(bitsets, axis=1, bitorder="little"))
    if not node.level_count:
        return left, right
    codes = read_level_list(node, level_bits)
    return codes[left], codes[right]
