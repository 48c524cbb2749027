"""Checks for a table that has just been read from someone's CSV file."""

import re
import unicodedata
from collections.abc import Collection, Hashable
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype as is_number

from gbdt_book.datasets.reading import SEPARATORS
from gbdt_book.estimators.text_patterns import NUMBER, PLACEHOLDERS, refuse_misread_text

LEAST_ROWS, LEAST_IN_A_CLASS, MOST_NUMBERED_CLASSES = 50, 10, 10
SUSPICIOUS_LEVELS = 100  # a category with more, and few rows in each, gets a note
DATE_WITHOUT_POINTS = r"([1-9]|[12]\d|3[01])(0[1-9]|1[0-2])(19|20)\d\d"
# 31.01.24 or 31.1.2024 without its points. The group is the day and month.
SHORT_DATE_WITHOUT_POINTS = (
    r"^((?:[1-9]|[12]\d|3[01])(?:0[1-9]|1[0-2]|[1-9](?=\d{4})))(?:19|20)?\d\d$"
)
TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|average|mean)\b.{0,20}", re.I)
WITH_UNIT = r"^[-+−]?\d[\d.,]* ?([^\d\s.,][^\d]{0,7}(?:(?<=[mnt^])[23])?)$"  # m2, ft3, in^2
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index|row)|.*[a-z](Id|ID)|Unnamed: \d+")


class Checked(NamedTuple):
    """A table that is ready for a model, and a sentence on each thing that was decided about it."""

    X: pd.DataFrame
    y: pd.Series
    task: str
    notes: list[str]


def check_table(
    table: pd.DataFrame,
    target: str,
    *,
    task: str | None = None,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
) -> Checked:
    """Split a table into features and target, or raise a `ValueError` that says how it was misread.

    Empty rows and columns, rows with no target and columns that number the rows are left out,
    with a note. So are the columns in `drop`, and never those in `keep`. `task` is "regression" or
    "classification"; None takes text, or at most ten different whole numbers, to be classes.
    """
    if task not in (None, "regression", "classification"):
        _stop(f"task must be 'regression', 'classification' or None; got {task!r}.")
    _check_header(table, [target, *drop, *keep])
    _check_rows(table)
    empty, unlabelled = table.isna().all(axis=1), table[target].isna()
    left_out = {"are empty": empty.sum(), f"have no {target!r}": (unlabelled & ~empty).sum()}
    notes = [f"Left out {n:,} row(s) that {why}." for why, n in left_out.items() if n]
    X = table[~unlabelled].reset_index(drop=True)
    if len(X) < LEAST_ROWS:
        _stop(f"Only {len(X)} rows have a {target!r}. To fit and test takes {LEAST_ROWS} or more.")
    if repeats := X.duplicated().sum():
        notes.append(f"Kept {repeats:,} row(s) that repeat an earlier row. Are they copies?")

    y = X.pop(target)
    X = X.drop(columns=list(drop))
    for name in target, *X.columns:
        if not ID_NAME.fullmatch(name) or name in (target, *keep):
            _check_type(table[name])  # with the rows left out: one of them may be the cause
            if name != target:
                _check_units(table[name], MOST_NUMBERED_CLASSES, _format_category_hint(name))
    if task != "classification":  # even with few levels, the target may be a quantity
        _check_units(y, 1, "set task='classification'")
    most_levels = max(SUSPICIOUS_LEVELS, len(X) / 5)
    for name in X.columns.difference(list(keep), sort=False):
        if reason := _why_useless(X[name]):
            notes.append(f"Left out the column {name!r}, which {reason}.")
            del X[name]
        elif ID_NAME.fullmatch(name):
            notes.append(f"Kept {name!r}, an ID that repeats. Should its rows stay together?")
        elif X[name].dtype == "str" and (n := X[name].nunique()) > most_levels:
            notes.append(
                f"Kept {name!r} as a category, with {n:,} levels and few rows in each. "
                "Is it free text, an ID or a time of day?"
            )
    if X.columns.empty:
        _stop(" ".join(["No feature is left.", *notes]))
    for column in y, *(X[name] for name in X):
        _check_spelling(column)
    if names := _find_possible_thousands(table[[target, *X.columns]]):
        notes.append(
            f"Read the point in {names} as a decimal point. If 1.234 means 1234, set "
            "thousands='.' and decimal=','."
        )
    return Checked(X, y, _check_target(y, task), notes)


def _stop(message: str) -> NoReturn:
    raise ValueError(message) from None


def _format_category_hint(name: Hashable) -> str:
    # With dtype="category", pandas would parse the labels as numbers and merge 01234 with 1234.
    return f"set dtype={{{name!r}: 'string'}}"


def _check_header(table: pd.DataFrame, wanted: list[str]) -> None:
    names, target = list(table.columns), wanted[0]
    if target not in names:
        # pandas puts the cells that a short first line has no names for into the index.
        for row in table.head(20).to_records().tolist():
            if target in (str(cell).strip() for cell in row):
                _stop(
                    f"The first line, {names[0]!r}, is not the header: {target!r} comes further "
                    "down. Set skiprows= to the number of lines above the header."
                )
        for sep in SEPARATORS:
            if len(names) == 1 and sep in names[0]:
                _stop(
                    f"The file was read as one column, because its cells are separated by {sep!r}. "
                    f"Set sep={sep!r}, and check decimal= and thousands=."
                )
            if any(target in name.split(sep) for name in names):
                _stop(f"The header was not split at {sep!r}: it gives {names}. Set sep={sep!r}.")
        if 2 * sum(bool(NUMBER.fullmatch(name)) for name in names) >= len(names):
            _stop(f"The first line holds data, not names: {names[:5]}. Add a header, or names=.")
    if absent := [name for name in wanted if name not in names]:
        _stop(f"There is no column {absent[0]!r}. The first line gives {names[:30]}.")
    if not table.index.equals(pd.RangeIndex(len(table))):
        _stop(
            "The rows have more cells than the header has names, so the columns have shifted. "
            "If each row ends in a separator, set index_col=False. If not, name every column."
        )
    for name in names:  # pandas calls a second "age" "age.1"
        if names.count(name) > 1 or (f"{name}.1" in names and f"{name}.1" not in wanted):
            _stop(f"Two columns are called {name!r}. Rename one, or drop or keep '{name}.1'.")


def _check_rows(table: pd.DataFrame) -> None:
    """Refuse rows that are not data: a second header, or totals."""
    text = table.select_dtypes(exclude="number").astype("str")
    is_header = 2 * text.eq(list(text.columns)).sum(axis=1) > table.shape[1]
    if is_header.any():
        _stop(f"Row {is_header.argmax() + 1} below the header repeats the header. Delete it.")

    filled = table.dropna(how="all")
    signs = [
        (row, f"it says {cell!r}")
        for name in text
        for row, cell in text[name].loc[filled.index[-3:]].dropna().items()
        if TOTAL.fullmatch(cell) and text[name].str.fullmatch(TOTAL).sum() <= 3
    ]
    for name, column in filled.select_dtypes("number").astype(float).items():
        for at in (0, -1) if (column.abs() > 0).sum() > 10 else ():
            cell = column.iloc[at]
            is_largest = np.inf > abs(cell) > 2 * column.drop(filled.index[at]).abs().max()
            if is_largest and np.isclose(2 * cell, column.sum(), rtol=1e-3, atol=0):
                signs.append((filled.index[at], f"its {name!r} is the sum of the others"))
    if signs:
        number = table.index.get_indexer(pd.Index([signs[0][0]]))[0] + 1
        _stop(f"Row {number} below the header looks like a totals row: {signs[0][1]}. Delete it.")


def _why_useless(column: pd.Series) -> str | None:
    values = column.dropna()
    if values.empty:
        return "is empty"
    if not values.is_unique or len(values) < 0.9 * len(column):
        return None
    is_id = bool(ID_NAME.fullmatch(str(column.name)))
    if _is_whole(values):
        is_id |= values.is_monotonic_increasing or values.max() - values.min() < 2 * len(values)
    is_id |= values.dtype == "str"
    return "looks like an ID" if is_id else None


def _find_possible_thousands(table: pd.DataFrame) -> list[str]:
    """The fractional columns, if all of them could be integers with a thousands separator."""
    names = []
    for name, column in table.select_dtypes("float").items():
        if not _is_whole(values := column[column.abs() > 0].abs()):
            has_three_decimals = values.equals(values.round(3)) and not values.equals(
                values.round(2)
            )
            if not (has_three_decimals and values.between(1, 1000).all()):
                return []
            names.append(str(name))
    return names


def _is_whole(values: pd.Series) -> bool:
    return is_number(values) and bool((values % 1 == 0).all())


def _are_dates_without_points(digits: pd.Series) -> bool:
    if digits.str.fullmatch(DATE_WITHOUT_POINTS).all():
        return True
    day_month = digits.str.extract(SHORT_DATE_WITHOUT_POINTS)[0]
    # Codes such as 10101 to 10199 match too, but they vary most in their last two digits.
    return bool(day_month.notna().all()) and day_month.nunique() > digits.str[-2:].nunique()


def _check_type(column: pd.Series) -> None:
    """Refuse infinity, dates that were read as numbers, and either if read as text."""
    name = column.name
    if is_number(column) and np.isinf(column).any():
        _stop(f"Column {name!r} holds infinity. Correct it, or add 'inf' and '-inf' to na_values=.")
    declare = _format_category_hint(name)
    is_oversized = column.dtype == object and pd.api.types.infer_dtype(column) == "integer"
    if is_oversized or column.dtype == np.uint64:
        _stop(
            f"Column {name!r} holds integers with too many digits to store exactly, such as "
            f"{max(column.dropna(), key=abs)}. Drop or rescale it or, if they are identifiers, "
            f"{declare}."
        )
    if _is_whole(column) and column.nunique() > MOST_NUMBERED_CLASSES:
        # With thousands=".", pandas reads 31.01.2024 as 31012024, which sorts by the day.
        digits = column.dropna().drop_duplicates().map("{:.0f}".format)
        if _are_dates_without_points(digits):
            _stop(
                f"Column {name!r} looks like dates that were read as numbers, such as "
                f"{digits.iloc[0]}. Set parse_dates= and date_format= or, if not, {declare}."
            )
    if column.dtype not in ("str", object):
        return
    counts: dict[Any, int] = column.value_counts().to_dict()
    try:
        refuse_misread_text(counts, declare)
    except ValueError as error:
        _stop(f"Column {name!r} {error}")


def _check_units(column: pd.Series, max_level_count: int, remedy: str) -> None:
    """Refuse text if most levels, and more than `max_level_count`, are numbers with one unit."""
    if column.dtype not in ("str", object):
        return
    levels = pd.Series(column.dropna().unique(), dtype="str")
    units = levels.str.extract(WITH_UNIT)[0].value_counts()
    if units.max() > max(len(levels) / 2, max_level_count):
        _stop(
            f"Column {column.name!r} holds numbers with the unit {units.idxmax()!r}. Remove the "
            f"unit or, if it really is a category, {remedy}."
        )


def _check_spelling(column: pd.Series) -> None:
    first: dict[str, str] = {}
    for level in column.value_counts().index if column.dtype == "str" else ():
        key = " ".join(unicodedata.normalize("NFKC", level).casefold().split())
        if (other := first.setdefault(key, level)) != level:
            _stop(
                f"Column {column.name!r} holds both {other!r} and {level!r}. Spell them alike or, "
                f"if they really differ, {_format_category_hint(column.name)}."
            )


def _check_target(y: pd.Series, task: str | None) -> str:
    counts = y.value_counts().loc[lambda n: n > 0]
    if y.dtype.kind in "mM":
        _stop(f"The target {y.name!r} holds dates. Convert them to a number, such as days waited.")
    if len(counts) < 2:
        _stop(f"The target {y.name!r} is the same in every row, so there is nothing to learn.")
    is_classes = not is_number(y) or (_is_whole(y) and len(counts) <= MOST_NUMBERED_CLASSES)
    task = task or ("classification" if is_classes else "regression")
    if task == "regression" and not is_number(y):
        _stop(f"Regression needs numbers, and the target {y.name!r} holds {y.tolist()[0]!r}.")
    for label, n in counts.items() if task == "classification" else ():
        if y.dtype == "str" and str(label).lower() in PLACEHOLDERS - {"none"}:
            _stop(f"The target holds {label!r}. If that means no value, add it to na_values=.")
        if n < LEAST_IN_A_CLASS:
            _stop(
                f"The class {label!r} has {n} row(s), and each needs {LEAST_IN_A_CLASS}. Correct, "
                "merge or remove it or, if the target is a quantity, make the task 'regression'."
            )
    return task
