"""A node's question, put in a form that needs no branch to answer.

Each value becomes an integer key that sorts as the value does. A missing value gets the least key
or the greatest, according to the side that it should take, so a feature may need a column of keys
for each side. After that, one comparison serves for numbers and missing values alike.
"""

from typing import Any

import numpy as np

from gbdt_book.arrays import Integers, Matrix, Records, record
from gbdt_book.machine.compiler import compilable

LEAF = -1  # the feature and the children of a node that is not split
LEAST, GREATEST = -(2**63), 2**63 - 1
MISSING_RIGHT, MISSING_LEFT, LEVELS = range(3)  # the kinds of column

STEP = record(
    threshold=np.int64,  # a greater key goes right
    column=np.uint32,
    left=np.uint32,  # a leaf is its own left child, and sends every row there
    set_start=np.int64,  # the levels that do not go the way of the missing values, a bit each
    set_mask=np.int32,  # the set's size in bits, less 1; 0 for a numeric split
    level_count=np.int32,  # the length of the level list that precedes the set (level_sets.py)
)


@compilable
def goes_right(step: Any, sets: Integers, key: int, has_levels: bool) -> int:
    """1 if a step sends a key right, else 0. Trees with no categories can skip the second half."""
    right = int(key > step.threshold)
    if has_levels:
        level = key & int(step.set_mask)  # a missing level, −1, finds the last bit, which is 0
        right ^= int(sets[np.uintp(step.set_start + (level >> 3))]) >> int(level & 7) & 1
    return right


@compilable
def find_level_index(step: Any, sets: Integers, level: int) -> int:
    """Binary search of a step's level list. Return the level's index, or −1 if it is absent."""
    list_start = step.set_start - 2 * int(step.level_count)
    low, high = 0, int(step.level_count)
    while low < high:
        middle = (low + high) // 2
        position = list_start + 2 * middle
        candidate = int(sets[position]) | int(sets[position + 1]) << 8
        if candidate == level:
            return middle
        low, high = (middle + 1, high) if candidate < level else (low, middle)
    return -1


@compilable
def key_of(x: float) -> int:
    """An integer that sorts as x does: its bits, with those of a negative number turned round."""
    bits = int(np.float64(x + 0.0).view(np.int64))  # adding 0 turns −0 into 0
    return bits ^ (bits >> 63 & GREATEST)


@compilable
def fill_keys(X: Matrix, rows: range | Integers, columns: Integers, keys: Integers) -> None:
    """Fill `keys[c, i]` for the i-th of some rows and column c, which is a feature and a kind."""
    for c in range(len(columns)):
        values, kind, found = X[:, columns[c, 0]], columns[c, 1], keys[c]
        if kind == LEVELS:
            for i, row in enumerate(rows):
                x = values[np.uintp(row)]
                found[np.uintp(i)] = int(x) if 0 <= x < 2**31 else -1
        else:
            missing = LEAST if kind == MISSING_LEFT else GREATEST
            for i, row in enumerate(rows):
                x = values[np.uintp(row)]
                found[np.uintp(i)] = missing if np.isnan(x) else key_of(x)


def set_sizes(nodes: Records) -> Integers:
    """The bytes of each node's set: a power of two with room to spare, or 0 if it has none."""
    return np.where(nodes["level_bytes"] > 0, 1 << np.frexp(nodes["level_bytes"])[1], 0)


@compilable
def fill_step(
    step: Any, node: Any, level_bits: Integers, column_of: Integers, sets: Integers
) -> None:
    """Translate a split. `column_of[feature, kind]` says where its keys will be."""
    if node.level_bytes:
        step.threshold = GREATEST if node.missing_left else LEAST
        step.column = column_of[node.feature, LEVELS]
        other_side = node.level_start + node.level_bytes * node.missing_left
        for i in range(node.level_bytes):
            sets[step.set_start + i] = level_bits[other_side + i]
        list_start, list_bytes = node.level_start + 2 * node.level_bytes, 2 * int(node.level_count)
        for i in range(list_bytes):
            sets[step.set_start - list_bytes + i] = level_bits[list_start + i]
    else:
        step.threshold = key_of(node.threshold)
        step.column = column_of[node.feature, int(node.missing_left)]
