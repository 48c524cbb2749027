"""Panels drawn by matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba

from gbdt_book.display.panels import Marks, Panel, Shading, is_whole, limits
from gbdt_book.display.style import figure, keep_literal, wrap_label
from gbdt_book.display.text_layout import count_lines, measure_text
from gbdt_book.display.ticks import measure_axis, select_level_ticks, set_numeric_ticks

POINT_AREA = 38
LABEL_FRACTION = 0.82  # of the initial axis length, since long labels make the axes shrink
MIN_TALL_HEIGHT = 2.4  # inches; shorter axes leave less space to wrapped labels


def plot(*panels: Panel, ax: Axes | None = None) -> Any:
    """Draw panels side by side as a still figure, or one panel on `ax`, and return the axes.

    >>> plot(Panel("x", "y").points([1, 2], [3, 4])).get_xlabel()
    'x'
    """
    if ax is not None and len(panels) != 1:
        raise ValueError(f"One pair of axes takes one panel, not {len(panels)}.")
    axes: Any = figure(len(panels)) if ax is None else ax
    draw_row(panels, axes if len(panels) > 1 else [axes], [[panel] for panel in panels])
    return axes


def draw_row(
    panels: Sequence[Panel],
    axes: Sequence[Axes],
    families: Sequence[Sequence[Panel]],
    legends: bool = True,
) -> None:
    """Draw neighbouring panels, each with the limits of its family, and line up their titles."""
    lines = 0
    for panel, ax, family in zip(panels, axes, families, strict=False):
        entries = _draw_panel(panel, ax, family)
        if entries and legends:
            lines = max(lines, _draw_legend(entries, ax))
    for panel, ax in zip(panels, axes, strict=False):
        title = ax.set_title(panel.title, pad=6 + 14 * lines)
        wrap_label(title, _measure_axes(ax)[0], max_lines=2)


def _measure_axes(ax: Axes) -> tuple[float, float]:
    """The width and height, in inches, that labels may take. The layout is not yet computed."""
    return ax.bbox.width / ax.figure.dpi + 0.2, ax.bbox.height / ax.figure.dpi + 0.1


def _get_max_label_lines(ax: Axes) -> int:
    return 3 if _measure_axes(ax)[1] >= MIN_TALL_HEIGHT else 2


def _draw_panel(panel: Panel, ax: Axes, family: Sequence[Panel]) -> dict[str, Artist]:
    """Draw the layers and the axes, and return the legend's entries."""
    entries: dict[str, Artist] = {}
    shaded = any(isinstance(layer, Shading) for layer in panel.layers)
    for order, layer in enumerate(panel.layers):
        # Above the grid (0.5), in the order given, and below whatever the caller adds (from 1).
        zorder = 0.6 + order / 1000
        if isinstance(layer, Shading):
            _draw_shading(layer, ax, zorder)
        elif (artist := _draw_marks(layer, ax, zorder, shaded)) and layer.label:
            artist.set_label(layer.label)
            entries[layer.label] = artist
    xlim, ylim = limits(panel, family)
    ax.set(xlim=xlim, ylim=ylim)
    for axis, span, levels, integer in (
        (ax.xaxis, xlim, panel.xtick_labels, is_whole(family, "x")),
        (ax.yaxis, ylim, panel.ytick_labels, is_whole(family, "y")),
    ):
        if levels is None:
            set_numeric_ticks(axis, integer)
        else:
            # The axis can shrink by a fifth when the layout makes space for long labels.
            ticks = select_level_ticks(levels, span, 0.8 * measure_axis(axis), axis is ax.xaxis, 2)
            axis.set_ticks(list(ticks), list(ticks.values()))
            keep_literal(*axis.get_ticklabels())
    width, height = _measure_axes(ax)
    wrap_label(ax.set_xlabel(panel.xlabel), LABEL_FRACTION * width, _get_max_label_lines(ax))
    wrap_label(ax.set_ylabel(panel.ylabel), LABEL_FRACTION * height, _get_max_label_lines(ax))
    return entries


def _draw_legend(entries: dict[str, Artist], ax: Axes) -> int:
    """Put the legend above the axes, where it hides no data, and return its number of lines."""
    available_width = _measure_axes(ax)[0]
    widths = sorted((0.3 + 0.125 * measure_text(label) for label in entries), reverse=True)
    columns = max(1, int(np.sum(np.cumsum(widths) <= available_width)))
    legend = ax.legend(
        entries.values(),
        entries.keys(),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        borderaxespad=0.2,
        borderpad=0.1,
        handlelength=1.3,
        handletextpad=0.4,
        columnspacing=1.0,
        labelspacing=0.3,
    )
    for handle in legend.legend_handles:
        if isinstance(handle, PathCollection):
            handle.set_sizes([POINT_AREA])
    texts = legend.get_texts()
    for text in texts:
        wrap_label(
            text,
            LABEL_FRACTION * available_width - 0.3,
            _get_max_label_lines(ax) - 1 if len(texts) <= 2 else 1,
        )
    return -(-sum(count_lines(text.get_text()) for text in texts) // columns)


def _draw_marks(marks: Marks, ax: Axes, zorder: float, shaded: bool) -> Artist:
    x, y, colour = marks.x, marks.y, marks.colour
    if marks.kind == "points":
        area = POINT_AREA * np.square(marks.size) * (1.4 if marks.marker == "^" else 1)
        rim = 0.5 if shaded or len(x) <= 40 else 0  # in a crowd, white rims wash the colour out
        return ax.scatter(
            x, y, area, color=colour, marker=marks.marker, edgecolors="white", lw=rim, zorder=zorder
        )
    if marks.kind == "area":
        return ax.fill(x, y, fc=to_rgba(colour, 0.25), ec=colour, lw=0.6, zorder=zorder)[0]
    pen: dict[str, Any] = {
        "color": colour,
        "linewidth": 2 * marks.size,
        "linestyle": "--" if marks.dashed else "-",
        "zorder": zorder,
    }
    if marks.kind == "vline":
        return ax.vlines(x, 0, 1, transform=ax.get_xaxis_transform(), **pen)
    if marks.kind == "hline":
        return ax.hlines(y, 0, 1, transform=ax.get_yaxis_transform(), **pen)
    return ax.plot(x, y, **pen)[0]


def _draw_shading(shading: Shading, ax: Axes, zorder: float) -> None:
    low, high = shading.scale or (0, 1)
    image = ax.imshow(
        low + (high - low) * (shading.shade + 0.5) / len(shading.palette),
        cmap=ListedColormap(shading.palette),
        norm=Normalize(low, high),
        extent=(shading.x[0], shading.x[1], shading.y[0], shading.y[1]),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        zorder=zorder,
    )
    if shading.scale:
        bar = ax.figure.colorbar(image, ax=ax, label=shading.label)
        set_numeric_ticks(bar.ax.yaxis)
        wrap_label(
            bar.ax.yaxis.label, LABEL_FRACTION * _measure_axes(ax)[1], _get_max_label_lines(ax)
        )
