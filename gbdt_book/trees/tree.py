"""A tree, stored as a flat table of nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt_book.arrays import Flags, Floats, Integers, Matrix, Records, record
from gbdt_book.machine.threads import Threads
from gbdt_book.trees.level_sets import read_level_sets
from gbdt_book.trees.matrix import Schema, check_level_codes, check_matrix, check_ordered_codes
from gbdt_book.trees.steps import LEAF
from gbdt_book.trees.traversal import Walk, plan_walk

NODE = record(
    threshold=np.float64,  # x ≤ threshold goes left; ∞ separates present from missing
    value=np.float64,  # a leaf's value, without the learning rate
    gain=np.float64,
    weight=np.float64,  # of the training rows that came here
    count=np.int64,  # of the same rows
    level_start=np.int64,  # where a categorical split's two sets begin in `level_bits`
    level_bytes=np.int32,  # the length of each set; 0 for a numeric split
    level_count=np.int32,  # the length of its level list; 0 if the sets cover every level
    feature=np.int32,  # LEAF at a leaf
    left=np.int32,  # the right child is the next node; both come after their parent
    depth=np.int32,
    missing_left=np.bool_,
    saw_missing=np.bool_,  # if not, missing values follow the heavier child
)


def _field(name: str) -> Any:
    return property(lambda tree: tree.nodes[name], doc=f"Each node's {name}.")


@dataclass(eq=False, repr=False)
class Tree:
    """A fitted tree. Node 0 is the root, and each field of `NODE` is an array by node.

    A categorical split has a set of levels for each side, one bit a level. A level in neither
    set did not reach the node in training, and goes the way of a missing value.
    """

    nodes: Records
    level_bits: Integers
    n_levels: Integers  # by feature; 0 for a numeric one
    schema: Schema | None = None  # None if the tree was grown without an estimator

    threshold = _field("threshold")
    value = _field("value")
    gain = _field("gain")
    weight = _field("weight")
    count = _field("count")
    feature = _field("feature")
    left = _field("left")
    depth = _field("depth")
    missing_left = _field("missing_left")
    saw_missing = _field("saw_missing")

    def __repr__(self) -> str:
        return f"Tree(leaves={self.is_leaf.sum()}, depth={self.depth.max()})"

    @property
    def is_leaf(self) -> Flags:
        """Whether each node is a leaf."""
        return self.feature == LEAF

    @property
    def right(self) -> Integers:
        """Each node's right child, or −1 at a leaf."""
        return np.where(self.is_leaf, LEAF, self.left + 1)

    @property
    def leaves(self) -> Integers:
        """The leaves' node numbers, from left to right."""
        found, waiting, left = [], [0], self.left.tolist()
        while waiting:
            node = waiting.pop()
            if left[node] == LEAF:
                found.append(node)
            else:
                waiting += [left[node] + 1, left[node]]
        return np.array(found)

    def levels(self, node: int) -> tuple[Integers, Integers]:
        """The codes of the levels that a node sends left and right. Empty for a numeric split."""
        return read_level_sets(self.nodes[node], self.level_bits)

    def apply(self, X: Matrix, threads: Threads | None = None) -> Integers:
        """The leaf that each row of an encoded matrix reaches.

        In an encoded matrix, such as `model.columns_.encode(X)` or a round's `X`, a category is
        its code as a float. If the model has categorical features, a frame, an array of another
        type or a value that is not a code raises `ValueError`. So does a frame whose columns are
        not the training columns, in order.
        """
        X = check_matrix(X, self.n_levels, self.schema)
        check_level_codes(X, self.n_levels)
        if self.schema is not None:
            check_ordered_codes(X, self.schema.n_ordered_levels)
        return self.find_leaves(X, threads)

    def find_leaves(self, X: Matrix, threads: Threads | None = None) -> Integers:
        """As `apply`, without the pass over X that validates its level codes."""
        return self.walk().add_up(X, np.zeros(1), threads)[0].astype(np.uint32)

    def walk(self) -> Walk:
        """A walk down this tree alone, whose payload is the node's number."""
        sizes = np.array([[len(self.nodes), len(self.level_bits)]])
        node_numbers = np.arange(float(len(self.nodes)))
        return plan_walk(self.nodes, self.level_bits, sizes, node_numbers, self.n_levels)

    def predict(self, X: Matrix) -> Floats:
        """The value of the leaf that each row of an encoded matrix reaches. See `apply`."""
        return self.value[self.apply(X)]


def end_to_end(trees: Sequence[Tree]) -> tuple[Records, Integers, Integers]:
    """All the trees' nodes, all their level bits, and how many of each a tree has."""
    nodes = np.concatenate([np.empty(0, NODE), *(tree.nodes for tree in trees)], dtype=NODE)
    bits = np.concatenate([np.empty(0, np.uint8), *(tree.level_bits for tree in trees)])
    sizes = np.array([(len(tree.nodes), len(tree.level_bits)) for tree in trees], np.int64)
    return nodes, bits, sizes.reshape(-1, 2)
