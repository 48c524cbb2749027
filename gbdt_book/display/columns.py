"""The engine's encoded numbers turned back into the reader's values and words."""

import heapq
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from gbdt_book.arrays import Floats
from gbdt_book.display.precision import format_shortest
from gbdt_book.display.times import TIME_DTYPES, decode_times, format_time
from gbdt_book.estimators.columns import ORDERED_KINDS
from gbdt_book.trees import Tree

MAX_LEVELS_LISTED = 4


@dataclass(frozen=True)
class Feature:
    """One column of X: its name, its categories by code if it has any, and its kind."""

    name: str
    levels: list[Any] | None = None
    kind: str = "number"
    # Sorted and distinct. A model alone does not have them.
    training_values: Floats | None = field(default=None, compare=False)

    @classmethod
    def all_of(cls, model: Any, X: Any = None) -> list[Self]:
        """The features of a fitted model. Its training rows `X` allow shorter thresholds."""
        if not hasattr(model, "columns_"):
            raise ValueError(f"Expected a fitted gbdt_book model, got {model!r}; call fit first.")
        columns = model.columns_
        described = zip(columns.names, columns.levels, columns.kinds, strict=True)
        features = [cls(str(name), levels, kind) for name, levels, kind in described]
        if X is None:
            return features
        return [
            replace(feature, training_values=np.unique(x[~np.isnan(x)]))
            for feature, x in zip(features, columns.encode(X).astype(float).T, strict=True)
        ]

    @property
    def is_number(self) -> bool:
        """Whether the encoded values are the feature's own values."""
        return self.levels is None and self.kind not in TIME_DTYPES

    @property
    def is_ordered(self) -> bool:
        """Whether the feature is an ordered categorical, encoded as the index of its level."""
        return self.kind in ORDERED_KINDS

    @property
    def value_kind(self) -> str:
        """The kind of the values or levels, such as "date" for the kind "ordered date"."""
        return self.kind.removeprefix("ordered ")

    @property
    def is_nominal(self) -> bool:
        """Whether trees split the feature by sets of levels, not by a threshold."""
        return self.levels is not None and not self.is_ordered

    @property
    def is_plottable(self) -> bool:
        """Whether the feature can lie along an axis."""
        return self.is_number or self.is_ordered

    def get_tick_labels(self) -> list[str] | None:
        """The level names for the axis of an ordered feature; None for any other."""
        codes = range(len(self.levels or []))
        return list(map(self.format_level, codes)) if self.is_ordered else None

    def locate_thresholds(self, thresholds: Floats) -> Floats:
        """The axis positions of `thresholds`: for an ordered feature, midway between two levels."""
        return np.floor(thresholds) + 0.5 if self.is_ordered else thresholds

    def snap_to_levels(self, positions: Floats) -> Floats:
        """The encoded values at axis positions. Ordered level i occupies (i − 0.5, i + 0.5]."""
        if not self.is_ordered:
            return positions
        return np.ceil(positions - 0.5).clip(0, len(self.levels or []) - 1)

    def values(self, encoded: Floats) -> Any:
        """The values that these numbers stand for."""
        if self.levels is None:
            return encoded if self.is_number else decode_times(encoded, self.kind)
        levels = [None if np.isnan(code) else self.levels[int(code)] for code in encoded]
        if self.value_kind in TIME_DTYPES:
            return decode_times(np.array(levels, dtype=float), self.value_kind)
        return levels

    def threshold(self, t: float) -> str:
        """A threshold as a number, time or level that splits the training rows as `t` does.

        Without `training_values` the text is exact: a row may be one float64 away from `t`.
        """
        if self.is_ordered:
            return self.format_level(math.floor(t))
        is_valid = None if self.training_values is None else partial(self._preserves_partition, t)
        if self.kind in TIME_DTYPES:
            return format_time(t, self.kind, is_valid)
        return format_shortest(t, is_valid)

    def _preserves_partition(self, t: float, printed: float) -> bool:
        """Whether `printed` neither crosses a training value nor rounds `t` onto one."""
        values = np.asarray(self.training_values)
        left_counts = values.searchsorted([t, printed], side="right")
        if left_counts[0] != left_counts[1]:
            return False
        return math.isclose(printed, t, rel_tol=1e-15) or printed != values[left_counts[0] - 1]

    def format_value(self, x: float, thresholds: Floats) -> str:
        """An encoded value as text that is on the same side of each of `thresholds` as `x`."""
        if self.is_ordered and x % 1:  # a level that the training dtype lacks
            side = "after" if x > 0 else "before"
            return f"a new level {side} {self.format_level(int(x))}"
        if self.levels is not None:
            return self.format_level(int(x))
        if self.kind in TIME_DTYPES:
            return format_time(x, self.kind)
        return format_shortest(x, lambda p: np.array_equal(p <= thresholds, x <= thresholds))

    def format_level(self, code: int) -> str:
        """The name of the level with this code."""
        level, kind = (self.levels or [])[code], self.value_kind
        return format_time(level, kind) if kind in TIME_DTYPES else str(level)

    def among(self, codes: Collection[int], omitted_count: int = 0) -> str:
        """The statement that the feature takes one of these levels, or of `omitted_count` more.

        >>> Feature("island", ["Biscoe", "Dream", "Torgersen"]).among([2, 0])
        'island in {Biscoe, Torgersen}'
        """
        names = [self.format_level(code) for code in heapq.nsmallest(MAX_LEVELS_LISTED, codes)]
        if len(names) == 1:
            return f"{self.name} = {names[0]}"
        hidden = len(codes) + omitted_count - len(names)
        more = f" and {hidden:,} more" if hidden else ""
        return f"{self.name} in {{{', '.join(names)}{more}}}"


def collect_thresholds(trees: Iterable[Tree], feature_index: int) -> Floats:
    """The distinct thresholds of `trees` on one feature, sorted."""
    thresholds = (tree.threshold[tree.feature == feature_index] for tree in trees)
    return np.unique(np.concatenate([np.empty(0), *thresholds]))


def check_round(m: int, rounds: int) -> int:
    """The position of round m in a list."""
    if not 1 <= m <= rounds:
        raise IndexError(f"There is no round {m}: the rounds run from 1 to {rounds}.")
    return m - 1


def check_class(k: int, trees: int) -> int:
    """The position of class k's tree in its round."""
    if not 0 <= k < trees:
        hint = " With two classes, the one tree scores classes_[1]." if trees == k == 1 else ""
        raise IndexError(
            f"There is no tree k={k}: k runs from 0 to {trees - 1} in each round.{hint}"
        )
    return k
