"""Panels drawn as small SVG whose text is the same on every run and platform.

Coordinates are whole numbers on a canvas three times the size at which it is shown. Anything
that several frames share is written once, and lists the frames in which it is visible.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby, zip_longest

import numpy as np
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike

from gbdt_book.display.formatting import number
from gbdt_book.display.panels import Marks, Panel, Range, Shading, is_whole, limits
from gbdt_book.display.precision import count_decimals, format_distinct
from gbdt_book.display.style import COLOURS
from gbdt_book.display.text_layout import count_lines, measure_text, wrap_text
from gbdt_book.display.ticks import compute_label_stride, format_ticks, select_level_ticks

WIDTH, HEIGHT = 1080, 780
FONT, LINE = 39, 48
MAX_LABEL_LINES = 3
BOLD_WIDTH_RATIO = 1.15
RIGHT, TOP, BOTTOM = WIDTH - 45, 75, HEIGHT - 125


def by_frame(tag: str, markup: Sequence[str], start: int, style: str = "") -> str:
    """Write each distinct piece of markup once, marked with the frames that show it."""
    frames: dict[str, list[int]] = {}
    for frame, piece in enumerate(markup):
        frames.setdefault(piece, []).append(frame)
    if len(frames) == 1 and not style:
        return markup[0]
    return "".join(
        f'<{tag} data-frames="{" ".join(map(str, shown))}" '
        f'style="{style}visibility:{"inherit" if start in shown else "hidden"}">{piece}</{tag}>\n'
        for piece, shown in frames.items()
        if piece
    )


def ticks(span: Range, whole: bool = False) -> dict[float, str]:
    """Up to seven round values within the limits, with their labels.

    >>> list(ticks((-0.1, 1.1)).values())
    ['0', '0.2', '0.4', '0.6', '0.8', '1']
    """
    low, high = sorted(span)
    rough = float(f"{(high - low) / 6.5:.6g}")
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(next(s * power for s in (1, 2, 5, 10) if s * power >= rough), float(whole))
    steps = range(math.ceil(round(low / step, 6)), math.floor(round(high / step, 6)) + 1)
    values = [i * step for i in steps]
    return dict(zip(values, format_ticks(values, number), strict=True))


@dataclass(frozen=True)
class _Canvas:
    """Turns data into whole canvas units, measured from the top left of the plotting area."""

    xlim: Range
    ylim: Range
    width: int
    height: int

    def x(self, values: ArrayLike) -> list[int]:
        return self._place(values, self.xlim, self.width)

    def y(self, values: ArrayLike) -> list[int]:
        return self._place(values, self.ylim[::-1], self.height)

    @staticmethod
    def _place(values: ArrayLike, span: Range, length: int) -> list[int]:
        exact = (np.asarray(values) - span[0]) / (span[1] - span[0]) * length
        # Rounding twice stops noise in the last bits from deciding which way an exact half goes.
        return [round(v) for v in exact.clip(-1e6, 1e6).round(4).tolist()]


def panel_html(frames: Sequence[Panel], start: int) -> str:
    """One panel through all its frames, with its legend beneath."""
    spans = [limits(panel, frames) for panel in frames]
    whole_x, whole_y, height = is_whole(frames, "x"), is_whole(frames, "y"), BOTTOM - TOP
    yticks = [
        _select_ticks(panel.ytick_labels, ylim, whole_y, height, horizontal=False)
        for panel, (_, ylim) in zip(frames, spans, strict=True)
    ]
    ylabels = [wrap_text(panel.ylabel, (height + TOP) / FONT, MAX_LABEL_LINES) for panel in frames]
    tick_width = max(measure_text(text) for row in yticks for text in ["00", *row.values()])
    left = 74 + math.ceil(FONT * tick_width) + LINE * (max(map(count_lines, ylabels)) - 1)
    width = RIGHT - left
    xlabels = [wrap_text(panel.xlabel, (width + 60) / FONT, MAX_LABEL_LINES) for panel in frames]
    canvases = [_Canvas(xlim, ylim, width, height) for xlim, ylim in spans]
    axes = [
        _axes(canvas, _select_ticks(panel.xtick_labels, canvas.xlim, whole_x, width), row)
        for panel, canvas, row in zip(frames, canvases, yticks, strict=True)
    ]
    labels = [
        _labels(panel.title, xlabel, ylabel, canvases[0], left)
        for panel, xlabel, ylabel in zip(frames, xlabels, ylabels, strict=True)
    ]
    total_height = HEIGHT + LINE * (max(map(count_lines, xlabels)) - 1)
    drawn = [
        [_layer(layer, canvas) for layer in panel.layers]
        for panel, canvas in zip(frames, canvases, strict=True)
    ]
    layers = "".join(by_frame("g", layer, start) for layer in zip_longest(*drawn, fillvalue=""))
    return (
        f'<svg viewBox="0 0 {WIDTH} {total_height}" font-size="{FONT}" fill="{COLOURS.data}" '
        'text-anchor="middle" style="display:block;width:100%;height:auto">\n'
        f'<g transform="translate({left} {TOP})">\n'
        f"{by_frame('g', axes, start)}{by_frame('g', labels, start)}\n"
        # An inner svg clips its contents, and needs no id that could clash with another slider's.
        f'<svg width="{width}" height="{height}" fill="none" '
        f'stroke-linejoin="round" style="overflow:hidden">\n{layers}</svg></g></svg>\n'
        f'<div style="text-align:center;font-size:13px">{_legend(frames)}</div>'
    )


def _select_ticks(
    levels: Sequence[str] | None, span: Range, integer: bool, length: int, horizontal: bool = True
) -> dict[float, str]:
    if levels is None:
        return ticks(span, integer)
    return select_level_ticks(levels, span, length / FONT, horizontal, max_lines=1)


def _axes(canvas: _Canvas, xticks: dict[float, str], yticks: dict[float, str]) -> str:
    xs, ys = canvas.x(list(xticks)), canvas.y(list(yticks))
    w, h = canvas.width, canvas.height
    grid = "".join([*(f"M{x} 0v{h}" for x in xs), *(f"M0 {y}h{w}" for y in ys)])
    stride = compute_label_stride(list(xticks.values()), min(np.abs(np.diff(xs)), default=w) / FONT)
    below = [
        (x, escape(text))
        for x, text in zip(xs, xticks.values(), strict=True)
        if x + FONT * measure_text(text) / 2 <= w + WIDTH - RIGHT  # or the canvas would clip it
    ]
    return "".join(
        [
            f'<path d="{grid}" stroke="{COLOURS.grid}" stroke-width="3"/>',
            f'<path d="M0 0v{h}h{w}" fill="none" stroke="{COLOURS.muted}" stroke-width="3"/>',
            *(f'<text x="{x}" y="{h + 50}">{text}</text>' for x, text in below[::stride]),
            *(
                f'<text x="-14" y="{y + 13}" text-anchor="end">{escape(text)}</text>'
                for y, text in zip(ys, yticks.values(), strict=True)
            ),
        ]
    )


def _labels(title: str, xlabel: str, ylabel: str, canvas: _Canvas, left: int) -> str:
    title = wrap_text(title, (WIDTH - left) / FONT / BOLD_WIDTH_RATIO, 1)
    return "".join(
        [
            f'<text y="-28" text-anchor="start" font-weight="600">{escape(title)}</text>',
            *(
                f'<text x="{canvas.width // 2}" y="{canvas.height + 108 + LINE * index}">'
                f"{escape(line)}</text>"
                for index, line in enumerate(xlabel.split("\n"))
            ),
            *(
                f'<text transform="translate({FONT - left + LINE * index} {canvas.height // 2}) '
                f'rotate(-90)">{escape(line)}</text>'
                for index, line in enumerate(ylabel.split("\n"))
            ),
        ]
    )


def _layer(layer: Marks | Shading, canvas: _Canvas) -> str:
    if isinstance(layer, Shading):
        return _shading(layer, canvas)
    if layer.kind == "points":
        return _points(layer, canvas)
    if layer.kind == "vline":
        path = "".join(f"M{x} 0v{canvas.height}" for x in canvas.x(layer.x[np.isfinite(layer.x)]))
    elif layer.kind == "hline":
        path = "".join(f"M0 {y}h{canvas.width}" for y in canvas.y(layer.y[np.isfinite(layer.y)]))
    else:
        path = _polyline(layer, canvas)
    colour = to_hex(layer.colour)
    if layer.kind == "area":
        pen = f'stroke-width="2" fill="{colour}" fill-opacity=".25"'
        return f'<path d="{path}z" stroke="{colour}" {pen}/>'
    dashes = ' stroke-dasharray="18 12"' if layer.dashed else ""
    return f'<path d="{path}" stroke="{colour}" stroke-width="{7 * layer.size:.1f}"{dashes}/>'


def _polyline(marks: Marks, canvas: _Canvas) -> str:
    """Path data in relative steps, which are shorter to write than positions."""
    rows = np.flatnonzero(np.isfinite(marks.x) & np.isfinite(marks.y))
    xs, ys = canvas.x(marks.x[rows]), canvas.y(marks.y[rows])
    path = []
    for i, (x, y) in enumerate(zip(xs, ys, strict=True)):
        dx, dy = x - xs[i - 1], y - ys[i - 1]
        if i == 0 or rows[i] > rows[i - 1] + 1:
            path.append(f"M{x} {y}")
        elif dx or dy:
            path.append(f"l{dx} {dy}" if dx and dy else f"h{dx}" if dx else f"v{dy}")
    return "".join(path)


def _points(marks: Marks, canvas: _Canvas) -> str:
    """One path for each size. A thick line of next to no length is a disc or a square."""
    rows = np.isfinite(marks.x) & np.isfinite(marks.y)
    diameters = np.round(22 * np.asarray(marks.size)[rows], 4).round().astype(int)
    points = set(zip(diameters, canvas.x(marks.x[rows]), canvas.y(marks.y[rows]), strict=True))
    colour = to_hex(marks.colour)
    paths = []
    for d, group in groupby(sorted(points), key=lambda point: point[0]):
        if marks.marker == "^":
            half = d * 3 // 5
            shape, pen = f"m0 {-half}l{half} {d}h{-2 * half}z", f'fill="{colour}"'
        else:
            # A PDF draws nothing for square caps on a line of no length at all.
            disc, square = ("h0", "round", d), ("h1", "square", d * 9 // 10)
            shape, cap, across = disc if marks.marker == "o" else square
            pen = f'stroke="{colour}" stroke-width="{across}" stroke-linecap="{cap}"'
        paths.append(f'<path d="{"".join(f"M{x} {y}{shape}" for _, x, y in group)}" {pen}/>')
    return "".join(paths)


def _shading(shading: Shading, canvas: _Canvas) -> str:
    """One path for each shade. A run of cells that repeats up the grid is one rectangle."""
    rows, columns = shading.shade.shape
    paths = [""] * len(shading.palette)
    began: dict[tuple[int, int, int], int] = {}
    for i in range(rows + 1):
        runs = []
        if i < rows:
            row = shading.shade[i]
            starts = np.flatnonzero(np.diff(row, prepend=-1)).tolist()
            runs = [
                (int(row[a]), a, b) for a, b in zip(starts, [*starts[1:], columns], strict=True)
            ]
        for (shade, a, b), first in began.items():
            if (shade, a, b) not in runs:
                paths[shade] += f"M{a} {first}H{b}V{i}H{a}"
        began = {run: began.get(run, i) for run in runs}
    (x0, x1), (y0, y1) = canvas.x(shading.x), canvas.y(shading.y)
    place = f"translate({x0} {y0}) scale({(x1 - x0) / columns:.4f} {(y1 - y0) / rows:.4f})"
    cells = (
        f'<path d="{d}" fill="{c}"/>' for d, c in zip(paths, shading.palette, strict=True) if d
    )
    return f'<g transform="{place}" shape-rendering="crispEdges">{"".join(cells)}</g>'


def _legend(frames: Sequence[Panel]) -> str:
    entries = dict.fromkeys(_key(layer) for p in frames for layer in p.layers if layer.label)
    return " ".join(f'<span style="display:inline-block;margin:0 6px">{e}</span>' for e in entries)


def _format_scale(scale: Range) -> list[str]:
    """The ends of a colour scale, to three digits of its range."""
    low, high = scale
    decimals = count_decimals(high - low or 1)
    return format_distinct([round(low, decimals), round(high, decimals)])


def _key(layer: Marks | Shading) -> str:
    label = escape(layer.label)
    if isinstance(layer, Shading):
        low, high = _format_scale(layer.scale or (0, 1))
        ramp = "".join(f'<span style="color:{colour}">█</span>' for colour in layer.palette[::5])
        return f"{label}: {low}&nbsp;{ramp}&nbsp;{high}"
    symbols = {"points": {"o": "●", "s": "■", "^": "▲"}[layer.marker], "area": "▒"}
    symbol = symbols.get(layer.kind, "╍╍" if layer.dashed else "━━")
    return f'<span style="color:{to_hex(layer.colour)}">{symbol}</span> {label}'
