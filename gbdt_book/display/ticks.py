"""Tick labels that show whole values, with no offset or multiplier, and do not overlap."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, MaxNLocator

from gbdt_book.display.formatting import fixed
from gbdt_book.display.precision import format_distinct
from gbdt_book.display.text_layout import LINE_HEIGHT, POINTS_PER_INCH, measure_text, wrap_text

LABEL_GAP = 0.8  # ems between adjacent labels
LEVEL_LABEL_WIDTH = 8.0  # ems; a longer level name is wrapped or shortened


def format_ticks(
    values: Sequence[float], format_decimals: Callable[[float, int], str] = fixed
) -> list[str]:
    """Labels for evenly spaced `values`, with the decimals that their spacing needs.

    >>> format_ticks([151.2091, 151.2092]), format_ticks([0, 2e-9])
    (['151.2091', '151.2092'], ['0', '2e−09'])
    """
    step = abs(values[1] - values[0]) if len(values) > 1 else 0
    if step and 1e-4 <= max(map(abs, values)) < 1e10:
        mantissa, _, exponent = f"{step:.2e}".partition("e")
        decimals = max(0, len(mantissa.rstrip("0")) - 2 - int(exponent))
        labels = [format_decimals(value, decimals) for value in values]
    else:
        labels = format_distinct(0.0 if abs(value) < step / 1e6 else value for value in values)
        if len(values) > 1:
            labels = [_shorten_exponent(label) for label in labels]
    return [label.replace("-", "−") for label in labels]


def _shorten_exponent(label: str) -> str:
    """Write a round number such as 20000000000 in scientific notation."""
    scientific = np.format_float_scientific(float(label), trim="-")
    return min(label, scientific, key=len)


def compute_label_stride(labels: Sequence[str], spacing: float) -> int:
    """The smallest n for which every n-th label fits, on ticks that are `spacing` ems apart."""
    return math.ceil((max(map(measure_text, labels), default=0) + LABEL_GAP) / spacing)


def select_level_ticks(
    levels: Sequence[str],
    span: tuple[float, float],
    length: float,
    horizontal: bool,
    max_lines: int,
) -> dict[float, str]:
    """The level names that fit on an axis of `length` ems, by level index."""
    low, high = sorted(span)
    indices = range(max(math.ceil(low), 0), min(math.floor(high) + 1, len(levels)))
    spacing = length / (high - low)
    if horizontal:
        names = [wrap_text(levels[index], LEVEL_LABEL_WIDTH / 2, 1) for index in indices[:100]]
        stride = compute_label_stride(names, spacing)
        width = min(stride * spacing - LABEL_GAP, LEVEL_LABEL_WIDTH)
    else:
        stride, width = math.ceil(LINE_HEIGHT / spacing), LEVEL_LABEL_WIDTH
        max_lines = min(max_lines, int(stride * spacing / LINE_HEIGHT))
    return {index: wrap_text(levels[index], width, max_lines) for index in indices[::stride]}


def measure_axis(axis: Any) -> float:
    """The length of a matplotlib axis, in ems of its tick labels."""
    pixels = axis.axes.bbox.width if axis.axis_name == "x" else axis.axes.bbox.height
    font_size = axis.majorTicks[0].label1.get_fontsize()
    return pixels / axis.figure.dpi * POINTS_PER_INCH / font_size


class _TickFormatter(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        return format_ticks(values)


class _HorizontalLocator(MaxNLocator):
    """Omits ticks whose labels would overlap. `MaxNLocator` assumes labels of three ems."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        values = np.asarray(super().tick_values(vmin, vmax))
        step = values[1] - values[0]
        spacing = measure_axis(self.axis) * step / (abs(vmax - vmin) or step)
        stride = compute_label_stride(format_ticks(values.tolist()), spacing)
        # Of the possible subsets, take the one that has zero or else the most visible ticks.
        is_visible = (min(vmin, vmax) <= values) & (values <= max(vmin, vmax))
        score = is_visible * np.where(np.abs(values) < step / 2, len(values), 1)
        return values[max(range(stride), key=lambda start: score[start::stride].sum()) :: stride]


def set_numeric_ticks(axis: Axis, integer: bool = False) -> None:
    """Give a matplotlib axis ticks that stay legible for values of any magnitude."""
    locator = _HorizontalLocator if axis is axis.axes.xaxis else MaxNLocator
    axis.set_major_locator(locator("auto", steps=[1, 2, 5, 10], integer=integer))
    axis.set_major_formatter(_TickFormatter())
