"""TreeSHAP's two passes over a tree.

Let each feature of a row be known with chance p. The row follows a split on a known feature, and
at any other split goes each way with that side's share of the training weight. These loops find
how fast the row's expected score rises with each feature's own chance of being known.

They work on columns, each a row with one value of p, so that the processor does several at once.
"""

from typing import NamedTuple

from gbdt_book.arrays import Floats, Integers, Records
from gbdt_book.machine.compiler import compilable, compiled
from gbdt_book.trees.steps import LEAF, fill_keys, find_level_index, goes_right
from gbdt_book.trees.traversal import ROOT, TOTAL, Walk


class Split(NamedTuple):
    """A copy of what `goes_right` reads. No write can change it, so the loop can be vectorised."""

    threshold: int
    set_start: int
    set_mask: int


class Points(NamedTuple):
    """The values of p at which each tree is tried. Trees with shorter paths need fewer."""

    needed: Integers  # by tree
    p: Floats  # row N has the N points of a tree that needs N
    weights: Floats  # their weights in the integral, divided by p(1 − p)


@compiled
def add_slopes(
    nodes: Records,
    links: Records,
    walk: Walk,
    points: Points,
    x: Floats,
    keys: Integers,
    known: Floats,
    reach: Floats,
    slopes: Floats,
) -> None:
    """Add every tree's slopes, times their points' weights, to `slopes`: shape (K, d, columns).

    `x` is (columns, d): the n rows once for each point. `known` and `reach` are (nodes, columns).
    `keys` has one row more than `walk.columns`, as a buffer for indices into a level list.
    """
    fill_keys(x, range(len(x)), walk.columns, keys)
    trees, n = walk.trees, len(x) // points.p.shape[1]
    for t in range(len(trees)):
        N = points.needed[t]
        for k in range(N):
            known[0, k * n : (k + 1) * n] = points.p[N, k]
            reach[0, k * n : (k + 1) * n] = points.weights[N, k]  # every slope inherits this factor
        own = slice(trees[t, ROOT], trees[t + 1, ROOT] if t + 1 < len(trees) else len(nodes))
        descend(nodes[own], links[own], walk.steps[own], walk.sets, keys, known, reach, N * n)
        ascend(nodes[own], links[own], known, reach, slopes[trees[t, TOTAL]], N * n)


@compilable
def descend(
    nodes: Records,
    links: Records,
    steps: Records,
    sets: Integers,
    keys: Integers,
    known: Floats,
    reach: Floats,
    columns: int,
) -> None:
    """Find the chance of reaching each node, and then of knowing the feature that led there."""
    for v in range(len(nodes)):
        step = steps[v]
        if nodes[v].feature == LEAF:
            continue
        x = keys[step.column, :columns]
        if step.level_count:
            for i in range(columns):
                keys[-1, i] = find_level_index(step, sets, int(x[i]))
            x = keys[-1, :columns]
        split = Split(step.threshold, step.set_start, step.set_mask)
        _propagate_split(v, nodes[v].left, links, split, sets, x, known, reach)


@compilable
def _propagate_split(
    v: int,
    left: int,
    links: Records,
    split: Split,
    sets: Integers,
    x: Integers,
    known: Floats,
    reach: Floats,
) -> None:
    """Fill in the children of node v. Inside `descend`, LLVM does not vectorise this loop."""
    right, earlier = left + 1, links[v].earlier
    share_left, share_right = links[left].share, links[right].share
    for i in range(len(x)):
        q, here = known[earlier, i], reach[v, i]
        is_right = goes_right(split, sets, x[i], split.set_mask > 0)
        q_right = q if is_right else 0.0
        q_left = q - q_right
        to_left = q_left + (1 - q) * share_left
        to_right = q_right + (1 - q) * share_right
        reach[left, i], reach[right, i] = here * to_left, here * to_right
        taken = q / (to_right if is_right else to_left)  # the other side's q is 0
        known[left, i], known[right, i] = (0.0, taken) if is_right else (taken, 0.0)


@compilable
def ascend(
    nodes: Records,
    links: Records,
    known: Floats,
    reach: Floats,
    slopes: Floats,
    columns: int,
) -> None:
    """Replace each split's reach by C, its leaves' total of reach × value, and credit it."""
    for v in range(len(nodes) - 1, -1, -1):
        node, earlier = nodes[v], links[v].earlier
        if node.feature == LEAF:
            continue
        left, right, feature = node.left, node.left + 1, node.feature
        c_left, c_right = links[left].factor, links[right].factor
        for i in range(columns):
            C_left, C_right = c_left * reach[left, i], c_right * reach[right, i]
            reach[v, i] = C_left + C_right
            q, q_left, q_right = known[earlier, i], known[left, i], known[right, i]
            slopes[feature, i] += (q_left - q) * C_left + (q_right - q) * C_right
