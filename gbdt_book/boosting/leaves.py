"""Giving each leaf its value."""

from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from gbdt_book.arrays import Flags, Floats, Integers
from gbdt_book.losses import Loss
from gbdt_book.machine.compiler import compiled
from gbdt_book.machine.threads import pieces
from gbdt_book.trees import Grower, Tree


@dataclass(eq=False)
class TreeFit:
    """One tree of a round, and how its leaf values came about."""

    tree: Tree
    leaf: Integers  # by row: the node that it reached
    numerator: Floats | None = None  # by node: Σ w r, if the leaves took a Newton step
    denominator: Floats | None = None  # by node: Σ w h
    observed: Floats | None = None  # by node: Σ w y, if the leaves took an exact Poisson step
    expected: Floats | None = None  # by node: Σ w exp(f)
    formula_value: Floats = field(init=False)  # by node: its value before the safeguards
    # By safeguard, in the order of application: the nodes whose value it replaced.
    overrides: dict[str, Flags] = field(default_factory=dict)


def sum_by_leaf(fit: TreeFit, r: Floats, h: Floats, w: Floats, rows: slice = slice(None)) -> Floats:
    """Each leaf's Σ w r and Σ w h over some rows: shape (2, nodes)."""
    sums = np.zeros((2, len(fit.tree.nodes)))
    _sum_by_leaf(fit.leaf[rows], r[rows], h[rows], w[rows], sums[0], sums[1])
    return sums


def newton_step(
    fit: TreeFit, r: Floats, h: Floats, w: Floats, grower: Grower, factor: float = 1.0
) -> Floats:
    """Each leaf's Σ w r / Σ w h, with α taken off the top and λ added to the bottom."""
    rules = grower.rules
    sums = grower.threads.map(lambda rows: sum_by_leaf(fit, r, h, w, rows), pieces(len(r)))
    R, H = fit.numerator, fit.denominator = reduce(np.add, sums)
    top, bottom = R - R.clip(-rules.l1, rules.l1), H + rules.l2
    return factor * np.divide(top, bottom, out=np.zeros(len(R)), where=bottom > 0)


def line_search(
    fit: TreeFit, loss: Loss, y: Floats, f: Floats, w: Floats, selected: Flags | bool = True
) -> Floats:
    """The best constant of each selected leaf, as the loss itself finds it."""
    counts = np.where(fit.tree.is_leaf, fit.tree.count, 0)
    stops = counts.cumsum()
    grouped = np.empty(stops[-1], np.intp)
    _group_by_leaf(fit.leaf, w, stops - counts, grouped)
    values = np.zeros(len(counts))
    for j in np.flatnonzero(counts * selected):
        rows = grouped[stops[j] - counts[j] : stops[j]]
        values[j] = loss.leaf_value(y[rows], f[rows], w[rows])
    return values


@compiled
def _sum_by_leaf(leaf: Integers, r: Floats, h: Floats, w: Floats, R: Floats, H: Floats) -> None:
    for i in range(len(leaf)):
        R[leaf[i]] += w[i] * r[i]
        H[leaf[i]] += w[i] * h[i]


@compiled
def _group_by_leaf(leaf: Integers, w: Floats, place: Integers, grouped: Integers) -> None:
    for i in range(len(leaf)):
        if w[i] > 0:
            grouped[place[leaf[i]]] = i
            place[leaf[i]] += 1
