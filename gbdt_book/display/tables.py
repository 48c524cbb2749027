"""Rounded tables, as HTML and as plain text."""

import math
from collections.abc import Iterable, Mapping
from html import escape
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from gbdt_book.display.formatting import NO_TEX, text_width
from gbdt_book.display.precision import RELATIVE_NOISE, format_column


def annotate_precision(
    frame: pd.DataFrame,
    noise_levels: Mapping[Any, float],
    tolerances: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Record, by heading, the size of a column's rounding error and the error allowed in print.

    They are kept in `frame.attrs`, so that they survive `table(t.frame[headings])`.
    """
    frame.attrs |= {"noise_levels": dict(noise_levels), "tolerances": dict(tolerances or {})}
    return frame


class Table:
    """A data frame dressed for the page; see `table`. `frame` holds the unrounded values."""

    def __init__(
        self,
        frame: pd.DataFrame,
        decimals: int | Mapping[str, int] | None = None,
        *,
        highlight: Iterable[int] = (),
        max_rows: int | None = 30,
        missing: str = "–",
    ) -> None:
        self.frame = frame
        self.decimals = decimals
        self.highlight = {int(row) for row in highlight}
        self.max_rows = max_rows
        self.missing = missing

    def __repr__(self) -> str:
        headings, rows, is_text = self._cells()
        lines = [headings, *(cells for _, cells in rows)]
        widths = [max(map(text_width, column)) for column in zip(*lines, strict=True)]

        def pad(cell: str, width: int, left: bool) -> str:
            gap = " " * (width - text_width(cell))
            return cell + gap if left else gap + cell

        text = ["  ".join(map(pad, line, widths, is_text, strict=True)).rstrip() for line in lines]
        return "\n".join([*text, self._footnote()]).rstrip()

    def _repr_html_(self) -> str:
        headings, rows, is_text = self._cells()
        styles = ["text-align:left" if left else "text-align:right" for left in is_text]

        def line(tag: str, cells: list[str], bold: bool = False) -> str:
            inner = "".join(
                f'<{tag} style="{style}">{escape(cell)}</{tag}>'
                for cell, style in zip(cells, styles, strict=True)
            )
            return f'<tr style="font-weight:bold">{inner}</tr>' if bold else f"<tr>{inner}</tr>"

        note = self._footnote()
        return "\n".join(
            [
                f'<div class="{NO_TEX}" style="overflow-x:auto">',
                '<table class="dataframe" style="font-variant-numeric:tabular-nums">',
                *([f'<caption style="caption-side:bottom">{note}</caption>'] if note else []),
                f"<thead>{line('th', headings)}</thead>",
                "<tbody>",
                *(line("td", cells, row in self.highlight) for row, cells in rows),
                "</tbody></table></div>",
            ]
        )

    def _shown(self) -> list[int]:
        """The rows to print: all, or both ends and the highlighted rows."""
        n, most = len(self.frame), self.max_rows
        if most is None or n <= most:
            return list(range(n))
        return sorted({*range(most - most // 2), *self.highlight, *range(n - most // 2, n)})

    def _footnote(self) -> str:
        shown, n = len(self._shown()), len(self.frame)
        return f"{shown} of {n:,} rows shown" if shown < n else ""

    def _cells(self) -> tuple[list[str], list[tuple[int | None, list[str]]], list[bool]]:
        """The headings, each printed row with its position, and which columns hold words."""
        shown = self._shown()
        columns = _with_index(self.frame.iloc[shown])
        texts = [self._column(heading, values) for heading, values in columns]
        rows: list[tuple[int | None, list[str]]] = []
        for i, row in enumerate(shown):
            if i and row > shown[i - 1] + 1:
                rows.append((None, ["⋮"] * len(columns)))
            rows.append((row, [column[i] for column in texts]))
        is_text = [not any(map(_is_number, values)) for _, values in columns]
        return [heading for heading, _ in columns], rows, is_text

    def _column(self, heading: str, values: list[Any]) -> list[str]:
        """One column as text. Its floats are formatted together."""
        decimals = self.decimals
        floats = {
            row: float(value)
            for row, value in enumerate(values)
            if isinstance(value, float | np.floating) and not math.isnan(value)
        }
        texts = format_column(
            list(floats.values()),
            decimals.get(heading) if isinstance(decimals, Mapping) else decimals,
            self.frame.attrs.get("noise_levels", {}).get(heading, RELATIVE_NOISE),
            self.frame.attrs.get("tolerances", {}).get(heading, math.inf),
        )
        text_by_row = dict(zip(floats, texts, strict=True))
        return [text_by_row.get(row) or self._cell(value) for row, value in enumerate(values)]

    def _cell(self, value: Any) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return self.missing
        if isinstance(value, pd.Timestamp):
            return str(value).removesuffix(" 00:00:00")
        return str(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not pd.isna(float(value))


def _with_index(frame: pd.DataFrame) -> list[tuple[str, list[Any]]]:
    """Each column with its heading, led by the index unless that only numbers the rows."""
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    index = [
        ("" if level.name is None else str(level.name), level.tolist())
        for level in levels
        if level.name is not None or not pd.api.types.is_integer_dtype(level)
    ]
    return index + [
        (" ".join(map(str, name)) if isinstance(name, tuple) else str(name), column.tolist())
        for name, column in frame.items()
    ]


def table(
    data: Any,
    decimals: int | Mapping[str, int] | None = None,
    *,
    highlight: Iterable[int] = (),
    max_rows: int | None = 30,
    missing: str = "–",
) -> Table:
    """Show a frame, a series, a dict of columns, a dict of numbers or a list of rows as a table.

    `decimals` is the most that a column gets, or a dict of that by heading. By default it is
    5, and values too small for that get three significant digits. The rows at the
    positions in `highlight` are bold. Past `max_rows`, the middle is left out and marked.

    >>> table({"x": [1, 2], "r": [-1e-17, 2 / 3]}, decimals=3)
    x      r
    1  0.000
    2  0.667
    """
    if isinstance(data, Table):
        data, highlight = data.frame, list(highlight) or data.highlight
    elif isinstance(data, Mapping) and all(np.ndim(value) == 0 for value in data.values()):
        data = [data]
    elif hasattr(data, "columns") and not isinstance(data, pd.DataFrame):  # polars and the like
        data = {name: list(data[name]) for name in data.columns}
    frame = pd.DataFrame(data)
    frame.attrs = getattr(data, "attrs", {})
    return Table(frame, decimals, highlight=highlight, max_rows=max_rows, missing=missing)
