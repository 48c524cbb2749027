"""Learn what each column of a table is, and encode tables as the matrix that trees split."""

import math
from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gbdt_book.arrays import Flags, Integers, Matrix
from gbdt_book.estimators.column_names import (
    check_column_names,
    drop_index_columns,
    make_default_names,
    resolve_categorical_features,
)
from gbdt_book.estimators.frames import (
    Column,
    Numbers,
    Table,
    as_coded,
    as_matrix,
    count_rows,
    read_table,
)
from gbdt_book.estimators.input_warnings import warn_user
from gbdt_book.estimators.level_codes import LevelCodes, interpolate_codes, make_level_codes
from gbdt_book.estimators.rare_levels import MAX_LEVELS, select_levels
from gbdt_book.estimators.text_patterns import refuse_misread_text
from gbdt_book.estimators.values import Level

# The kinds of column, and the kinds of value that each takes at prediction.
ACCEPTS = {
    "number": {"number", "boolean"},
    "date": {"date"},
    "duration": {"duration"},
    "text": {"text"},
    "text or number": {"text", "number", "boolean"},
    "empty": {"number", "boolean", "date", "duration", "text"},  # no tree splits on it
    "ordered": {"number", "boolean", "date", "duration", "text"},  # narrowed by its levels
    "ordered date": {"date"},
    "ordered duration": {"duration"},
}
ORDERED_KINDS = {"ordered", "ordered date", "ordered duration"}


class Columns:
    """The name, kind and levels of each column. A numeric column has `None` for its levels.

    A column of an ordered kind is encoded as the index into its levels and has `n_levels` 0, so
    trees split it by threshold. A level that only the prediction dtype has is encoded halfway
    between the indexes of its neighbours: -0.5 if it is below the first.
    """

    def __init__(
        self, names: list[str], kinds: list[str], levels: list[list[Level] | None]
    ) -> None:
        self.names = names
        self.kinds = kinds
        self.levels = levels
        self.is_date = [kind == "date" for kind in kinds]
        level_counts = np.array([len(known or ()) for known in levels], dtype=np.int64)
        self.n_ordered_levels: Integers = level_counts * [kind in ORDERED_KINDS for kind in kinds]
        self.n_levels = level_counts - self.n_ordered_levels
        self._codes = [make_level_codes(known) for known in levels]
        self._special = [
            j
            for j, kind in enumerate(kinds)
            if kind not in ("number", "empty") or levels[j] is not None
        ]

    @classmethod
    def learn(
        cls,
        X: Any,
        categorical_features: Any = "from_dtype",
        used: Flags | None = None,
    ) -> tuple[Self, Matrix]:
        """The columns of `X`, judged by the rows marked in `used`, and all its rows encoded."""
        table = read_table(drop_index_columns(X))
        declared = resolve_categorical_features(categorical_features, table.names, X)
        n_rows, n_columns = table.matrix.shape
        if used is not None and np.shape(used) != (n_rows,):
            raise ValueError(
                "Found input variables with inconsistent numbers of samples: "
                f"[{n_rows}, {np.size(used)}]"
            )
        rows = slice(None) if used is None or np.all(used) else np.flatnonzero(used)
        matrix, todo = _prepare(table, declared)
        kinds = ["number"] * n_columns
        levels: list[list[Level] | None] = [None] * n_columns
        for j in todo:
            try:
                column = table.column(j)
                kinds[j], levels[j] = _learn_column(column, j in declared, rows)
                matrix[:, j] = _encode_column(
                    column, kinds[j], make_level_codes(levels[j]), strict=False
                )
            except (TypeError, ValueError, OverflowError) as error:
                raise _in_column(table.names[j], error) from None
        for j in _empty_columns(matrix, rows):
            kinds[j] = "empty" if levels[j] is None else kinds[j]
        return cls(table.names, kinds, levels), matrix

    def warn_if_ignored(self) -> None:
        """Warn about columns that had values in training, but kept none of their levels."""
        described = zip(self.names, self.kinds, self.levels, strict=True)
        if names := [name for name, kind, known in described if known == [] and kind != "empty"]:
            warn_user(
                f"The columns {names} are ignored: every level has too few rows, so all their "
                "values are treated as missing. Drop identifiers and free text, or group levels."
            )

    def check_names(self, frame: Any) -> None:
        """Raise ValueError unless the frame has these columns, in order, or either has no names."""
        check_column_names(frame, self.names, self.names != make_default_names(len(self.names)))

    def encode(self, X: Any, warn_unseen: bool = False) -> Matrix:
        """`X` as floats: a category is its code, and missing or unseen values are NaN.

        With `warn_unseen`, warn about each column in which no value is a training level.
        """
        if type(X) is np.ndarray and X.shape[1:] == (len(self.names),) and X.dtype.kind == "f":
            if len(X) and not self._special:
                return as_matrix(X)
            if len(X) == 1 and all(self.kinds[j] == "number" for j in self._special):
                # Reading whole columns would take ten times as long as predicting this row.
                row = zip(X[0].tolist(), self._codes, strict=True)
                values = [x if codes is None else codes[x] for x, codes in row]
                return np.array([values], dtype=np.float64)
        table = read_table(drop_index_columns(X, self.names))
        if len(table.names) != len(self.names):
            raise ValueError(
                f"X has {len(table.names)} features, but the model is expecting "
                f"{len(self.names)} features as input."
            )
        matrix, todo = _prepare(table, self._special)
        for j in todo:
            try:
                matrix[:, j] = _encode_column(table.column(j), self.kinds[j], self._codes[j])
            except (TypeError, ValueError, OverflowError) as error:
                raise _in_column(self.names[j], error) from None
        if warn_unseen and len(matrix) > 1:
            self._warn_if_all_unseen(table, matrix)
        return matrix

    def _warn_if_all_unseen(self, table: Table, matrix: Matrix) -> None:
        for j in self._special:
            levels = self.levels[j]
            if levels and math.isnan(matrix[0, j]) and np.isnan(matrix[:, j]).all():
                column = as_coded(table.column(j))
                if np.count_nonzero(column.codes >= 0) > 1:  # a single new value is routine
                    warn_user(
                        f"Every level of column {self.names[j]!r} is unseen, so all its values "
                        f"are treated as missing. It holds {list(column.labels[:3])}, but the "
                        f"training levels include {levels[:3]}. Check their spelling and type."
                    )

    def to_dict(self) -> dict[str, Any]:
        levels = [None if known is None else list(known) for known in self.levels]
        return {"names": list(self.names), "kinds": list(self.kinds), "levels": levels}

    @classmethod
    def from_dict(cls, d: Any) -> Self:
        if not isinstance(d, dict) or set(d) != {"names", "kinds", "levels"}:
            raise ValueError("The columns must have exactly the keys names, kinds and levels.")
        names, kinds, levels = d["names"], d["kinds"], d["levels"]
        if not all(
            isinstance(v, list) and 0 < len(v) == len(names) for v in (names, kinds, levels)
        ):
            raise ValueError("The columns' names, kinds and levels must be lists of one length.")
        for name, kind, known in zip(names, kinds, levels, strict=True):
            if not isinstance(name, str):
                raise ValueError(f"The column name {name!r} is not a string.")
            if not isinstance(kind, str) or kind not in ACCEPTS:
                raise ValueError(f"Column {name!r} has the unknown kind {kind!r}.")
            if known is not None or "text" in kind or kind in ORDERED_KINDS:
                try:
                    _check_levels(known, kind)
                except ValueError as error:
                    raise _in_column(name, error) from None
        return cls(names, kinds, levels)


def _in_column(name: str, error: Exception) -> Exception:
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"Column {name!r} {error}")


def _prepare(table: Table, special: Collection[int]) -> tuple[Matrix, list[int]]:
    """The columns that need encoding, and a matrix that is ours to write them into."""
    todo = sorted({*table.unread, *special})
    if todo and not table.unread:
        return np.array(table.matrix, dtype=np.float64, order="F"), todo
    return table.matrix, todo


def _empty_columns(matrix: Matrix, rows: Any) -> list[int]:
    """The columns with no value in the given rows. The first few rows rule out nearly all."""
    first = matrix[:64] if isinstance(rows, slice) else matrix[rows[:64]]
    suspects = np.flatnonzero(np.isnan(first).all(axis=0)).tolist()
    return [j for j in suspects if np.isnan(matrix[rows, j]).all()]


def _learn_column(column: Column, declared: bool, rows: Any) -> tuple[str, list[Level] | None]:
    """The kind and levels of a column, from the given rows alone."""
    if isinstance(column, Numbers) and not declared:
        return column.kind, None

    codes, labels, label_kinds, categorical, get_ordered_levels = as_coded(column)
    counts: dict[Level, int] = {}
    found = set()
    n_rows = count_rows(codes[rows], len(labels)).tolist()
    for label, label_kind, n in zip(labels, label_kinds, n_rows, strict=True):
        if n and label == label:  # Decimal has a NaN of its own
            counts[label] = counts.get(label, 0) + n
            found.add(label_kind)
    if not found:
        return "empty", [] if declared or categorical else None
    if get_ordered_levels and not declared:
        return _learn_ordered_column(get_ordered_levels(), counts, found)
    declared = declared or categorical
    kind = next(kind for kind, accepted in ACCEPTS.items() if found <= accepted)
    if kind == "empty":
        raise ValueError(f"mixes {' and '.join(sorted(found))} values. Convert it to one type.")

    if not declared and "text" in found:
        refuse_misread_text(counts)
    elif not declared and found != {"boolean"}:
        _refuse_merged_numbers(counts)
        return kind, None
    levels = select_levels(counts)
    if "number" in found:  # True and 1 are one level, whichever came first
        levels = [int(level) if isinstance(level, bool) else level for level in levels]
    _check_levels(levels, kind)
    return kind, sorted(levels, key=lambda level: (isinstance(level, str), level))


def _learn_ordered_column(
    categories: list[Level], used_levels: Collection[Level], used_kinds: set[str]
) -> tuple[str, list[Level]]:
    """The kind and levels of an ordered column, given those that occur in its training rows."""
    # A model file cannot hold an infinite level. An unused one is interpolated at prediction.
    levels = [c for c in categories if c in used_levels or c not in (math.inf, -math.inf)]
    kind = "ordered"
    if used_kinds in ({"date"}, {"duration"}) and not any(isinstance(c, str) for c in levels):
        kind = f"ordered {min(used_kinds)}"
    _check_levels(levels, kind)
    return kind, levels


def _refuse_merged_numbers(numbers: Collection[Level]) -> None:
    first: dict[float, Level] = {}
    for number in numbers:
        if (other := first.setdefault(float(number), number)) != number:
            raise ValueError(
                f"holds {other} and {number}, which are the same number in float64. Subtract an "
                "offset or, if they are identifiers, list the column in categorical_features."
            )


def _check_levels(levels: Any, kind: str) -> None:
    if not isinstance(levels, list):
        raise ValueError("needs a list of levels.")
    if len(levels) > MAX_LEVELS and kind not in ORDERED_KINDS:
        raise ValueError(
            f"has {len(levels):,} levels, and the limit is {MAX_LEVELS:,}. Group them or drop it."
        )
    allows_text = "text" in ACCEPTS[kind] and kind != "empty"
    for level in levels:
        is_number = isinstance(level, int) or (isinstance(level, float) and math.isfinite(level))
        if not (allows_text if isinstance(level, str) else is_number and kind != "text"):
            raise ValueError(f"cannot have {level!r} as a level.")
    if len(set(levels)) < len(levels):
        raise ValueError("has the same level twice.")


def _infer_accepted_kinds(levels: Collection[Level]) -> set[str]:
    """The kinds of value that can match the levels of an ordered column."""
    non_text = ACCEPTS["ordered"] - {"text"}
    return set().union(*({"text"} if isinstance(level, str) else non_text for level in levels))


def _encode_column(
    column: Column, kind: str, codes: LevelCodes | None, strict: bool = True
) -> NDArray[Any] | float:
    """One column as numbers. A value of the wrong kind is an error if `strict`, else missing."""
    accepted = ACCEPTS[kind]
    if isinstance(column, Numbers) and codes is None and column.kind in accepted:
        return column.values
    if kind == "empty":
        return np.nan
    column = as_coded(column)
    if kind in ORDERED_KINDS and codes and not all(label in codes for label in column.labels):
        accepted = accepted & _infer_accepted_kinds(codes)
        if column.get_ordered_levels:
            codes = interpolate_codes(codes, column.get_ordered_levels())
    encoded: list[Any] = []
    for label, label_kind in zip(column.labels, column.kinds, strict=True):
        if label_kind in accepted:
            encoded.append(label if codes is None else codes[label])
        elif strict:
            raise ValueError(
                f"held {kind} values when the model was fitted, but now holds the {label_kind} "
                f"value {label!r}. Give it the type that it had then."
            )
        else:
            encoded.append(np.nan)
    by_code = np.array([*encoded, np.nan], dtype=np.float64)  # code -1 takes the NaN
    return by_code.take(column.codes)
