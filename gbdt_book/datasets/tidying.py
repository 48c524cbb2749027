"""The conversions of a CSV file's cells that need no guess."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any

import pandas as pd

from gbdt_book.estimators.text_patterns import CJK_TIME, UNAMBIGUOUS_DATE

# No-break and typographic spaces become plain ones; zero-width spaces are removed.
SPACE_TRANSLATION = str.maketrans("\xa0\u2007\u2009\u202f\u3000", " " * 5, "\u200b\ufeff")
PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
CJK_DATE = re.compile(r"(\d{4})[年년] ?(\d\d?)[月월](?: ?(\d\d?)[日일])?")


def tidy_cells(table: pd.DataFrame, *, na_values: Collection[str] = ()) -> pd.DataFrame:
    """Normalise the spaces and Unicode form (NFC) of names and text, and convert dates (to UTC).

    A column becomes dates if each cell has a four-digit year and a day that cannot be taken for
    the month, such as 2024-01-31 or 31 Jan 2024, but not 01/02/2024. A column that was read with
    `dtype="string"` becomes a category, so 01234 and 1234 stay apart. `na_values` are the words
    for a missing value, which `read_csv` overlooks when spaces follow them.
    """
    table = table.rename(columns=lambda name: _normalise_text(str(name)))
    for j, dtype in enumerate(table.dtypes):
        if isinstance(dtype, pd.StringDtype):
            column: Any = _tidy_text_column(table.iloc[:, j], na_values)
            table.isetitem(j, column.array)
    return table


def _normalise_text(text: str) -> str:
    return unicodedata.normalize("NFC", text.translate(SPACE_TRANSLATION).strip())


def _tidy_text_column(column: pd.Series, na_values: Collection[str]) -> pd.Series:
    text = column.map({cell: _normalise_text(cell) for cell in column.dropna().unique()})
    text = text.mask(text.isin(["", *na_values])).astype("str")
    if column.dtype != "str":  # pandas never infers "string", so the caller declared it
        return text.astype("category")
    levels = text.dropna().unique().tolist()
    if levels and all(map(UNAMBIGUOUS_DATE.fullmatch, levels)):
        return text.map(_parse_dates(levels, str(column.name)))
    if not text.equals(column) and _are_plain_numbers(levels):  # only spaces had kept them text
        return pd.to_numeric(text)
    return text


def _are_plain_numbers(levels: list[str]) -> bool:
    """Whether the levels are numbers, with a point that cannot be a thousands separator."""
    if not all(map(PLAIN_NUMBER.fullmatch, levels)):
        return False
    return {len(level.partition(".")[2]) for level in levels} - {0} != {3}


def _rewrite_cjk_date(text: str) -> str:
    """Rewrite 2024年03月17日 21时49分 as 2024-03-17 21:49:00, which pandas can parse."""
    text = CJK_TIME.sub(lambda match: " " + ":".join(match.groups("00")), text)
    return CJK_DATE.sub(lambda match: "-".join(filter(None, match.groups())), text)


def _parse_dates(levels: list[str], column_name: str) -> pd.Series:
    """The date of each level, indexed by level."""
    rewritten = list(map(_rewrite_cjk_date, levels))
    dates = pd.to_datetime(pd.Series(rewritten, levels), format="mixed", utc=True, errors="coerce")
    if invalid := dates.index[dates.isna()].tolist():
        raise ValueError(
            f"Column {column_name!r} holds {invalid[0]!r}, which cannot be read as a date. "
            "Correct it, or add it to na_values=."
        )
    return dates
