"""A forest as plain arrays, and the proof that such arrays are safe to follow.

Compiled code checks no bounds, so every index that it will use is checked here.
"""

import numpy as np

from gbdt_book.arrays import Integers, Records
from gbdt_book.estimators.archive import Arrays, require
from gbdt_book.estimators.columns import Columns
from gbdt_book.trees import Forest, Tree
from gbdt_book.trees.level_sets import read_level_list
from gbdt_book.trees.steps import LEAF
from gbdt_book.trees.tree import NODE, end_to_end

# The file's own lists, so that a change to `NODE` cannot change the format unnoticed.
BY_NODE = {
    "feature": "i4",
    "threshold": "f8",
    "left": "i4",
    "missing_left": "u1",
    "saw_missing": "u1",
    "level_start": "i8",
    "level_bytes": "i4",
    "level_count": "i4",  # optional: all zeros if absent
    "value": "f8",
    "gain": "f8",
    "weight": "f8",
    "count": "i8",
    "depth": "i4",
}
TYPES = BY_NODE | {
    "start": "f8",
    "rates": "f8",
    "tree_nodes": "i8",
    "tree_bytes": "i8",
    "level_bits": "u1",
}


def forest_to_arrays(forest: Forest) -> Arrays:
    nodes, level_bits, sizes = end_to_end(forest.all_trees)
    arrays = {name: nodes[name] for name in BY_NODE} | {
        "start": forest.start,
        "rates": forest.rates,
        "tree_nodes": sizes[:, 0],
        "tree_bytes": sizes[:, 1],
        "level_bits": level_bits,
    }
    if not nodes["level_count"].any():
        del arrays["level_count"]
    return {name: np.array(values, TYPES[name], ndmin=1) for name, values in arrays.items()}


def forest_from_arrays(arrays: Arrays, columns: Columns) -> Forest:
    """The forest for these columns, or a `ValueError`."""
    n_levels = columns.n_levels
    arrays = {"level_count": np.zeros(np.size(arrays.get("feature", ())), "i4")} | arrays
    for name, dtype in TYPES.items():
        require(name in arrays, f"the array {name} is missing")
        is_right = arrays[name].dtype == dtype and arrays[name].ndim == 1
        require(is_right, f"{name} is not a flat array of {np.dtype(dtype)}")
    start, rates, bits = arrays["start"], arrays["rates"], arrays["level_bits"]
    sizes, n_bytes, K = arrays["tree_nodes"], arrays["tree_bytes"], len(start)
    require(K and len(sizes) == len(n_bytes) == K * len(rates), "a round lacks or has extra trees")
    for name in ("start", "rates", "value"):
        require(np.isfinite(arrays[name]).all(), f"{name} is not finite")
    n_nodes = sum(sizes.tolist())  # Python's integers cannot overflow
    for name in BY_NODE:
        require((sizes > 0).all() and len(arrays[name]) == n_nodes, f"{name} has the wrong size")
    fits = (n_bytes >= 0).all() and len(bits) == sum(n_bytes.tolist())
    require(fits, "level_bits has the wrong size")

    nodes = np.zeros(n_nodes, NODE)
    for name in BY_NODE:
        nodes[name] = arrays[name]
    roots, first_bytes = sizes.cumsum() - sizes, n_bytes.cumsum() - n_bytes
    _check_branches(nodes, roots.repeat(sizes), sizes.repeat(sizes))
    _check_splits(nodes, n_levels, bits, first_bytes.repeat(sizes), n_bytes.repeat(sizes))
    parts = zip(np.split(nodes, roots[1:]), np.split(bits, first_bytes[1:]), strict=True)
    trees = [Tree(tree_nodes, tree_bits, n_levels, columns) for tree_nodes, tree_bits in parts]
    for tree in trees if nodes["level_count"].any() else ():
        _check_level_lists(tree)
    rounds = [trees[K * m : K * (m + 1)] for m in range(len(rates))]
    return Forest(start if K > 1 else float(start[0]), rounds, rates.tolist())


def _check_branches(nodes: Records, root: Integers, size: Integers) -> None:
    """Check that the nodes form trees, given the root and the size of each node's tree."""
    is_split, is_root = nodes["feature"] != LEAF, np.arange(len(nodes)) == root
    require((nodes["left"][~is_split] == LEAF).all(), "a leaf has a child")
    parent = np.flatnonzero(is_split)
    left = root[parent] + nodes["left"][parent]
    require((left + 1 < (root + size)[parent]).all(), "a child index is out of range")
    require((left > parent).all(), "a child comes before its parent, which allows a cycle")
    children, depth = np.concatenate([left, left + 1]), nodes["depth"]
    n_parents = np.bincount(children, minlength=len(nodes))
    require((n_parents == ~is_root).all(), "a child is shared, or a node has no parent")
    is_right = (depth[children] == np.tile(depth[parent], 2) + 1).all() and not depth[is_root].any()
    require(is_right, "a node has the wrong depth")
    require((nodes["weight"] >= 0).all(), "a node's weight is negative or NaN")
    require((nodes["count"] > 0).all(), "a node has a count of no rows")


def _check_splits(
    nodes: Records, n_levels: Integers, bits: Integers, first_byte: Integers, n_bytes: Integers
) -> None:
    """Check each split against its feature, given the part of `bits` that its tree owns."""
    feature, start, size = nodes["feature"], nodes["level_start"], nodes["level_bytes"]
    require(((feature >= LEAF) & (feature < len(n_levels))).all(), "a feature is out of range")
    require(not np.isnan(nodes["threshold"]).any(), "a threshold is NaN")
    levels = np.where(feature == LEAF, 0, n_levels[feature])
    list_length = nodes["level_count"].astype(np.int64)
    is_valid = (list_length >= 0) & (list_length <= levels)
    require(is_valid.all(), "level_count is negative or exceeds its feature's number of levels")
    n_bits = np.where(list_length > 0, list_length, levels)
    require((size == (n_bits + 7) // 8).all(), "a level set does not fit its feature")
    is_valid = (start >= 0) & (start <= n_bytes - 2 * (size + list_length))
    require(is_valid.all(), "a level set is out of range")
    for side in (1, 2):
        last_byte = bits[(first_byte + start + side * size - 1)[size > 0]]
        spare_bits = last_byte >> ((n_bits[size > 0] - 1) % 8 + 1)
        require(not spare_bits.any(), "a level set names a level that its feature lacks")


def _check_level_lists(tree: Tree) -> None:
    """Check that each level list is strictly ascending and holds only codes of its feature."""
    for node in tree.nodes[tree.nodes["level_count"] > 0]:
        codes = read_level_list(node, tree.level_bits)
        is_valid = (codes[:-1] < codes[1:]).all() and codes[-1] < tree.n_levels[node.feature]
        require(is_valid, "a level list is not ascending or has a code out of range")
