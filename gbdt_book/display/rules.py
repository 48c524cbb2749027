"""A tree in words: the condition at each split and the region of each leaf."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gbdt_book.display.columns import Feature, check_class, check_round
from gbdt_book.display.formatting import counted
from gbdt_book.display.precision import compute_noise_level, format_value
from gbdt_book.display.tables import Table, annotate_precision
from gbdt_book.trees import Tree

# The indentation of `tree_text` is quadratic in the depth of an unbalanced tree.
MAX_INDENT_CHARACTERS = 50_000_000
INDENT_WIDTH = 3


@dataclass(frozen=True)
class Condition:
    """What is known of one feature: an interval (low, high] or a set of levels, and missingness."""

    low: float | None = None  # not −∞, which is a value that a feature can take
    high: float = math.inf
    codes: frozenset[int] | None = None
    missing: bool = True  # whether a missing value gets this far
    saw_missing: bool = False  # whether training had any, so that they are worth a mention
    omitted_count: int = 0  # levels left out of `codes`; a scan keeps only those that it prints

    def __and__(self, other: Condition) -> Condition:
        sets = [codes for codes in (self.codes, other.codes) if codes is not None]
        return Condition(
            max((low for low in (self.low, other.low) if low is not None), default=None),
            min(self.high, other.high),
            frozenset.intersection(*sets) if sets else None,
            self.missing and other.missing,
            self.saw_missing or other.saw_missing,
        )

    def words(self, feature: Feature) -> str:
        """The condition as a reader would write it.

        >>> (Condition(low=3.5) & Condition(high=6.5)).words(Feature("x"))
        '3.5 < x ≤ 6.5'
        """
        name, write = feature.name, feature.threshold
        if self.low == math.inf or self.codes == frozenset():
            return f"{name} is missing"
        if self.codes is not None:
            text = feature.among(self.codes, self.omitted_count)
        elif self.high < math.inf:
            above = f"{write(self.low)} < " if self.low is not None else ""
            text = f"{above}{name} ≤ {write(self.high)}"
        elif self.low is not None:
            text = f"{name} > {write(self.low)}"
        else:
            return f"{name} is present"
        return f"{text} or missing" if self.missing and self.saw_missing else text


def sides(tree: Tree, node: int) -> tuple[Condition, Condition]:
    """The conditions for going left and right at a node."""
    goes_left, saw = bool(tree.missing_left[node]), bool(tree.saw_missing[node])
    left = Condition(missing=goes_left, saw_missing=saw)
    right = Condition(missing=not goes_left, saw_missing=saw)
    left_codes, right_codes = (frozenset(map(int, codes)) for codes in tree.levels(node))
    if left_codes or right_codes:
        return replace(left, codes=left_codes), replace(right, codes=right_codes)
    threshold = float(tree.threshold[node])
    return replace(left, high=threshold), replace(right, low=threshold)


def question(tree: Tree, node: int, features: list[Feature]) -> str:
    """The condition that sends a row left at a node."""
    return sides(tree, node)[0].words(features[tree.feature[node]])


def descend(tree: Tree, root: int = 0, max_depth: int | None = None) -> list[int]:
    """The nodes from `root` down, each before its children and left before right."""
    nodes, stack = [], [root]
    is_leaf, right = tree.is_leaf, tree.right  # the tree works these out afresh on every use
    while stack:
        nodes.append(node := stack.pop())
        if not is_leaf[node] and tree.depth[node] != max_depth:
            stack += [int(right[node]), int(tree.left[node])]
    return nodes


def leaf_numbers(tree: Tree) -> NDArray[np.intp]:
    """For each node, its number j among the leaves, from 1 at the left; 0 for a split."""
    numbers = np.zeros(len(tree.is_leaf), dtype=np.intp)
    numbers[tree.leaves] = np.arange(1, len(tree.leaves) + 1)
    return numbers


def count_leaves(tree: Tree) -> list[int]:
    """For each node, the number of leaves in its subtree."""
    counts, left = [1] * len(tree.nodes), tree.left.tolist()
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():  # children follow their parent
        counts[node] = counts[left[node]] + counts[left[node] + 1]
    return counts


def cut_off(leaf_count: int) -> str:
    """What is hidden when a branch is not shown."""
    return f"… {counted(leaf_count, 'leaf', 'leaves')}"


def leaf_frame(tree: Tree, features: list[Feature]) -> pd.DataFrame:
    """A row for each leaf, from left to right: its numbers, region, training rows and value."""
    known: dict[int, dict[int, Condition]] = {0: {}}
    is_leaf, right = tree.is_leaf, tree.right
    for node in descend(tree):
        if not is_leaf[node]:
            above, j = known.pop(node), int(tree.feature[node])
            children = int(tree.left[node]), int(right[node])
            for child, side in zip(children, sides(tree, node), strict=True):
                known[child] = above | {j: above.get(j, Condition()) & side}

    def region(conditions: dict[int, Condition]) -> str:
        parts = [condition.words(features[j]) for j, condition in conditions.items()]
        if len(parts) > 1:
            parts = [f"({part})" if part.endswith(" or missing") else part for part in parts]
        return " and ".join(parts) or "everywhere"

    return pd.DataFrame(
        {
            "leaf": leaf_numbers(tree)[tree.leaves],
            "node": tree.leaves,
            "region": [region(known[leaf]) for leaf in tree.leaves],
            "rows": tree.count[tree.leaves],
            "value": tree.value[tree.leaves],
        }
    )


def drop_redundant_node(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the column "node" if it repeats the column "leaf", as it does for stumps."""
    return frame.drop(columns="node") if (frame["node"] == frame["leaf"]).all() else frame


def estimate_model_noise(model: Any) -> float:
    """The rounding error of a model's scores, from its initial prediction and first round."""
    first_trees = [tree for trees in model.trees_[:1] for tree in trees]
    if all(len(tree.nodes) == 1 for tree in first_trees):  # no split to indicate the scale of y
        return compute_noise_level(model.forest_.start, 1.0)
    return compute_noise_level(model.forest_.start, *(tree.value for tree in first_trees))


def pick_tree(source: Any, m: int, k: int, X: Any = None) -> tuple[Tree, list[Feature], float]:
    """The tree of round m and class k, its features and the noise level of its leaf values.

    A bare tree's features are called x0, x1, … The training rows `X` allow shorter thresholds.
    """
    if isinstance(source, Tree):
        if X is not None:
            raise ValueError("X cannot be encoded for a bare Tree; pass the model, or X=None.")
        levels = list(range(source.n_levels.max()))
        features = [Feature(f"x{j}", levels) for j in range(len(source.n_levels))]
        return source, features, compute_noise_level(source.value, 1.0)
    if X is not None:
        source._check_columns(X)
    features, rounds = Feature.all_of(source, X), source.trees_
    trees = rounds[check_round(m, len(rounds))]
    return trees[check_class(k, len(trees))], features, estimate_model_noise(source)


def rules_table(
    model: Any, m: int = 1, k: int = 0, *, X: Any = None, decimals: int | None = None
) -> Table:
    """The leaves of a model's tree for round m and class k, each with its region in words.

    `leaf` counts from 1 at the left. `node` is the number that the model's `apply` returns; it
    is left out where it equals `leaf`. Thresholds are exact or, given the training rows `X`,
    rounded as far as those rows allow.

    >>> from gbdt_book import RegressionTree, datasets
    >>> rules_table(RegressionTree(max_depth=1).fit(*datasets.ten_points()))
    leaf  region   rows    value
       1  x ≤ 6.5     6  6.23667
       2  x > 6.5     4  8.91250
    """
    tree, features, noise_level = pick_tree(model, m, k, X)
    frame = drop_redundant_node(leaf_frame(tree, features))
    return Table(annotate_precision(frame, {"value": noise_level}), decimals)


def tree_text(
    model: Any,
    m: int = 1,
    k: int = 0,
    *,
    X: Any = None,
    max_depth: int | None = 6,
    decimals: int | None = None,
) -> str:
    """A model's tree for round m and class k as indented text, cut off below `max_depth`.

    Each leaf shows its node number, which is what the model's `apply` returns. Thresholds are
    exact or, given the training rows `X`, rounded as far as those rows allow.

    >>> from gbdt_book import RegressionTree, datasets
    >>> print(tree_text(RegressionTree(max_depth=1).fit(*datasets.ten_points())))
    10 rows
    ├─ x ≤ 6.5 → 6.23667 (6 rows, node 1)
    └─ x > 6.5 → 8.9125 (4 rows, node 2)
    """
    tree, features, noise_level = pick_tree(model, m, k, X)
    _check_text_size(tree, max_depth)
    is_leaf, leaf_counts, lines = tree.is_leaf, count_leaves(tree), []
    stack = [(0, counted(int(tree.count[0]), "row", "rows"), "")]
    while stack:
        node, line, indent = stack.pop()
        rows = counted(int(tree.count[node]), "row", "rows")
        if is_leaf[node]:
            line += f" → {format_value(tree.value[node], noise_level, decimals)}"
            line += f" ({rows}, node {node})" if node else " (node 0)"
        elif tree.depth[node] == max_depth:
            line += f" {cut_off(leaf_counts[node])}" + (f" ({rows})" if node else "")
        else:
            left, right = (side.words(features[tree.feature[node]]) for side in sides(tree, node))
            stack.append((tree.left[node] + 1, f"{indent}└─ {right}", indent + "   "))
            stack.append((tree.left[node], f"{indent}├─ {left}", indent + "│  "))
        lines.append(line)
    return "\n".join(lines)


def _check_text_size(tree: Tree, max_depth: int | None) -> None:
    depths = tree.depth if max_depth is None else tree.depth[tree.depth <= max_depth]
    character_count = INDENT_WIDTH * int(depths.sum(dtype=np.int64))
    if character_count > MAX_INDENT_CHARACTERS:
        raise ValueError(
            f"max_depth={max_depth} needs {character_count:,} characters of indentation for this "
            f"tree of depth {tree.depth.max():,}, and the limit is {MAX_INDENT_CHARACTERS:,}. "
            "Reduce max_depth, or use rules_table."
        )
