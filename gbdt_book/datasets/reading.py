"""Support for one `pandas.read_csv` call: the file's layout, and errors that name a remedy."""

import csv
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd

SEPARATORS = ",;\t|"
SAMPLE_LINE_COUNT = 200
SPREADSHEET_SUFFIXES = {".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".numbers"}
READ_ERRORS = UnicodeError, pd.errors.ParserError, pd.errors.EmptyDataError
MISSING_DATE_COLUMN = "Missing column provided to 'parse_dates'"  # pandas raises a plain ValueError


class CsvLayout(NamedTuple):
    """Values for the `read_csv` parameters of the same names."""

    sep: str
    skiprows: int


@contextmanager
def inspect_csv(path: str | PathLike[str]) -> Iterator[CsvLayout]:
    """A context for `pandas.read_csv(path)`, whose errors get a cause and a remedy.

    Its value has `sep`, the file's separator (a comma, semicolon, tab or bar), and `skiprows`,
    which skips the empty rows at the top of the file.
    """
    try:
        yield _sniff_layout(path)
    except ValueError as error:
        if not (isinstance(error, READ_ERRORS) or str(error).startswith(MISSING_DATE_COLUMN)):
            raise
        raise ValueError(f"Cannot read {path}: {_describe_error(Path(path), error)}") from None


def _sniff_layout(path: str | PathLike[str]) -> CsvLayout:
    # read_csv(sep=None) runs the same sniffer on the first line alone, which may be empty or a
    # title. It also needs the Python parser, which reads 1.200 as 1.2 even with decimal=",".
    lines = _read_first_lines(path)
    sample = "\n".join(line for line in lines if not _is_empty_row(line))
    # Given any quote, the sniffer trusts the characters around it, even in a cell like ['a', 'b'].
    sample = re.sub(r'"[^"]*"|["\']', "x", sample)
    sep = _choose_separator(sample)
    # With CR line ends, pandas skips a blank line and the next as one row, so try each count.
    empty_count = len(list(takewhile(_is_empty_row, lines)))
    counts = (n for n in range(empty_count) if not _is_empty_row(_read_header(path, sep, n)))
    return CsvLayout(sep, next(counts, empty_count))


def _read_header(path: str | PathLike[str], sep: str, skiprows: int) -> str:
    """The text of the row that `read_csv` takes as the header with these parameters."""
    row = pd.read_csv(
        path,
        sep=sep,
        skiprows=skiprows,
        header=None,
        nrows=1,
        dtype=str,
        na_filter=False,
        encoding_errors="replace",
    )
    return "".join(row.iloc[0])


def _read_first_lines(path: str | PathLike[str]) -> list[str]:
    """Read each line as one fixed-width cell, so that pandas decompresses as `read_csv` does."""
    cells = pd.read_fwf(
        path,
        colspecs=[(0, sys.maxsize)],
        names=["line"],
        delimiter="\n",  # the padding to strip, which by default includes tabs
        nrows=SAMPLE_LINE_COUNT,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        compression="infer",
        encoding="utf-8-sig",
        encoding_errors="replace",  # only the ASCII characters matter
    )
    return cells["line"].tolist()


def _choose_separator(sample: str) -> str:
    """Of the separators that split the rows evenly, the one that the header uses most."""
    header = sample.partition("\n")[0]

    def count_in_header(sep: str) -> tuple[int, int]:
        # One that a space follows, as in "weight, kg", is more likely to be punctuation.
        return header.count(sep) - header.count(sep + " "), header.count(sep)

    # The comma loses a tie. There is no candidate for one column, or rows of different lengths.
    candidates = [sep for sep in reversed(SEPARATORS) if _is_consistent_separator(sep, sample)]
    return max(candidates, key=count_in_header, default=",")


def _is_consistent_separator(sep: str, sample: str) -> bool:
    try:
        return sep in sample and csv.Sniffer().sniff(sample, sep).delimiter == sep
    except csv.Error:
        return False


def _is_empty_row(line: str) -> bool:
    return not line.strip(SEPARATORS + ' "\r\n\0')


def _describe_error(path: Path, error: ValueError) -> str:
    suffix = path.suffix.lower()
    if suffix in SPREADSHEET_SUFFIXES or (suffix != ".zip" and zipfile.is_zipfile(path)):
        return (
            "it is a spreadsheet such as .xlsx, not a CSV file. Save it as CSV UTF-8, or use "
            "pandas.read_excel."
        )
    if isinstance(error, UnicodeError):
        return (
            f"its text is in another encoding ({error}). Save it as CSV UTF-8, or set encoding= to "
            "'cp1252' (Western European), 'gbk' (Chinese), 'cp932' (Japanese) or 'utf-16'."
        )
    if str(error).startswith(MISSING_DATE_COLUMN):
        return (
            f"parse_dates= names a column that the header lacks ({error}). If a title or a line "
            "such as 'sep=;' is above the header, set skiprows=. Otherwise check sep= and the name."
        )
    if isinstance(error, pd.errors.EmptyDataError):
        return "it has no header and no rows. Check the path and skiprows=."
    return (
        f"a line does not fit the header ({str(error).strip()}). If there is a title above the "
        "header, set skiprows=. Otherwise check sep=, and that line's separators and quotes."
    )
