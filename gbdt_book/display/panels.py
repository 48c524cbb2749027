"""A chart described as data, so that one description serves both a figure and a slider."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gbdt_book.arrays import Floats
from gbdt_book.display.formatting import format_class
from gbdt_book.display.style import COLOURS, MARKERS, tint

type Range = tuple[float, float]

_CLASS_SHADES = 5
_HEAT_SHADES = 36


@dataclass(frozen=True)
class Marks:
    """Points, a line (broken at NaN), a filled outline, or a rule across the whole panel."""

    kind: Literal["points", "line", "area", "vline", "hline"]
    x: Floats
    y: Floats
    colour: str
    label: str = ""
    size: Floats | float = 1.0
    dashed: bool = False
    marker: str = "o"


@dataclass(frozen=True)
class Shading:
    """An even grid of coloured cells: `shade[i, j]` indexes `palette` at the i-th y and j-th x."""

    x: Floats  # the outer edges of the grid
    y: Floats
    shade: NDArray[np.intp]
    palette: tuple[str, ...]
    label: str = ""
    scale: Range | None = None  # the values at the two ends of the palette


def _floats(*arrays: ArrayLike) -> list[Floats]:
    """Flat copies of equal length; a single number is repeated."""
    flat = [np.ravel(np.asarray(array, dtype=float)) for array in arrays]
    if len({len(array) for array in flat} - {1}) > 1:
        raise ValueError(f"Coordinates differ in length: {[len(array) for array in flat]}.")
    return [array.copy() for array in np.broadcast_arrays(*flat)]


def _intervals(edges: ArrayLike, values: ArrayLike) -> tuple[Floats, Floats]:
    (x,), (y,) = _floats(edges), _floats(values)
    if len(x) != len(y) + 1:
        raise ValueError(f"{len(y)} values need {len(y) + 1} edges, not {len(x)}.")
    return x, y


def _outer_edges(centres: ArrayLike) -> Floats:
    (c,) = _floats(centres)
    half = (c[1] - c[0]) / 2
    return np.array([c[0] - half, c[-1] + half])


def _shade(share: Floats, shades: int) -> NDArray[np.intp]:
    """Which of so many equal bands a share of 1 falls in, whatever noise is in its last bits."""
    return np.clip(np.floor(np.round(share * shades, 6)), 0, shades - 1).astype(np.intp)


@dataclass
class Panel:
    """One pair of labelled axes. Each method adds a layer on top and returns the panel.

    All text is plain, never TeX. A layer with a `label` is listed in the legend, and `size`
    multiplies the usual diameter or thickness. Limits that are not given cover the layers.
    `xtick_labels` and `ytick_labels` name the positions 0, 1, 2, … of an axis of ordered levels.

    >>> panel = Panel("x", "y").points([1, 2, 3], [5, 6, 9]).steps([1, 2.5, 3], [5.5, 9])
    >>> len(panel.layers)
    2
    """

    xlabel: str
    ylabel: str
    title: str = ""
    _: KW_ONLY
    xlim: Range | None = None
    ylim: Range | None = None
    xtick_labels: Sequence[str] | None = None
    ytick_labels: Sequence[str] | None = None
    layers: list[Marks | Shading] = field(default_factory=list, repr=False)

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = COLOURS.data,
        label: str = "",
        *,
        size: ArrayLike = 1.0,
        marker: str = "o",
    ) -> Self:
        """Add points. `size` may differ by point; `marker` is "o", "s" or "^"."""
        if marker not in MARKERS:
            raise ValueError(f"marker must be one of {MARKERS}, not {marker!r}.")
        xs, ys, sizes = _floats(x, y, size)
        return self._add(Marks("points", xs, ys, colour, label, sizes, marker=marker))

    def classes(self, x: ArrayLike, y: ArrayLike, labels: ArrayLike, size: ArrayLike = 1.0) -> Self:
        """Add points whose colour and shape show their class, in the labels' sorted order."""
        xs, ys, sizes = _floats(x, y, size)
        names, codes = np.unique(np.asarray(labels), return_inverse=True)
        for k, name in enumerate(names):
            rows, marker = codes == k, MARKERS[k % len(MARKERS)]
            colour, label = COLOURS.of_class(k), format_class(name)
            self.points(xs[rows], ys[rows], colour, label, size=sizes[rows], marker=marker)
        return self

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = COLOURS.fit,
        label: str = "",
        *,
        size: float = 1.0,
        dashed: bool = False,
    ) -> Self:
        """Add a line through the points; NaN leaves a gap."""
        xs, ys = _floats(x, y)
        return self._add(Marks("line", xs, ys, colour, label, size, dashed))

    def steps(
        self,
        edges: ArrayLike,
        values: ArrayLike,
        colour: str = COLOURS.fit,
        label: str = "",
        *,
        size: float = 1.0,
        dashed: bool = False,
    ) -> Self:
        """Add a step function that equals `values[i]` from `edges[i]` to `edges[i + 1]`."""
        x, y = _intervals(edges, values)
        return self.line(x.repeat(2)[1:-1], y.repeat(2), colour, label, size=size, dashed=dashed)

    def segments(
        self,
        x0: ArrayLike,
        y0: ArrayLike,
        x1: ArrayLike,
        y1: ArrayLike,
        colour: str = COLOURS.residual,
        label: str = "",
        *,
        size: float = 0.6,
    ) -> Self:
        """Add separate straight lines, each from (x0, y0) to (x1, y1)."""
        a, b, c, d, gap = _floats(x0, y0, x1, y1, np.nan)
        return self.line(np.c_[a, c, gap], np.c_[b, d, gap], colour, label, size=size)

    def bars(
        self, edges: ArrayLike, heights: ArrayLike, colour: str = COLOURS.fit, label: str = ""
    ) -> Self:
        """Add a bar from zero between each two neighbouring edges, as in a histogram."""
        x, y = _intervals(edges, heights)
        xs, ys = _floats(np.c_[x[:-1], x[:-1], x[1:], x[1:]], np.c_[0 * y, y, y, 0 * y])
        return self._add(Marks("area", xs, ys, colour, label))

    def band(
        self,
        x: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        colour: str = COLOURS.fit,
        label: str = "",
    ) -> Self:
        """Shade the area between two curves."""
        xs, lows, highs = _floats(x, low, high)
        outline = np.r_[xs, xs[::-1]], np.r_[lows, highs[::-1]]
        return self._add(Marks("area", outline[0], outline[1], colour, label))

    def vline(
        self, x: ArrayLike, colour: str = COLOURS.cut, label: str = "", *, dashed: bool = True
    ) -> Self:
        """Add a vertical line at x, or at each of several."""
        return self._add(Marks("vline", _floats(x)[0], np.empty(0), colour, label, 0.7, dashed))

    def hline(
        self, y: ArrayLike, colour: str = COLOURS.muted, label: str = "", *, dashed: bool = False
    ) -> Self:
        """Add a horizontal line at y, or at each of several."""
        return self._add(Marks("hline", np.empty(0), _floats(y)[0], colour, label, 0.5, dashed))

    def heat(
        self, x: ArrayLike, y: ArrayLike, values: ArrayLike, scale: Range, label: str = ""
    ) -> Self:
        """Add a heat map of `values[i, j]` at evenly spaced (x[j], y[i]), shaded over `scale`."""
        low, high = scale
        shade = _shade((np.asarray(values, dtype=float) - low) / (high - low or 1), _HEAT_SHADES)
        palette = tuple(tint(COLOURS.fit, s) for s in np.linspace(0.04, 0.92, _HEAT_SHADES))
        return self._add(Shading(_outer_edges(x), _outer_edges(y), shade, palette, label, scale))

    def regions(self, x: ArrayLike, y: ArrayLike, probabilities: ArrayLike) -> Self:
        """Colour a grid by the likeliest k in `probabilities[i, j, k]`, darker where surer."""
        p = np.asarray(probabilities, dtype=float)
        n_classes = p.shape[-1]
        sureness = (n_classes * p.max(axis=-1) - 1) / (n_classes - 1)
        shade = p.round(9).argmax(axis=-1) * _CLASS_SHADES + _shade(sureness, _CLASS_SHADES)
        palette = tuple(
            tint(COLOURS.of_class(k), strength)
            for k in range(n_classes)
            for strength in np.linspace(0.1, 0.42, _CLASS_SHADES)
        )
        return self._add(Shading(_outer_edges(x), _outer_edges(y), shade, palette))

    def _add(self, layer: Marks | Shading) -> Self:
        self.layers.append(layer)
        return self


def limits(panel: Panel, family: Sequence[Panel] = ()) -> tuple[Range, Range]:
    """A panel's x and y limits: as given, or shared with those in its family that give none."""
    margin = 0.0 if any(isinstance(layer, Shading) for layer in panel.layers) else 0.06

    def span(axis: str) -> Range:
        free = [p for p in family or [panel] if getattr(p, f"{axis}lim") is None]
        values = _coordinates(free, axis)
        low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
        flat = math.isclose(low, high, rel_tol=1e-13)
        pad = (abs(low) / 10 or 1.0) if flat else margin * (high - low)
        return low - pad, high + pad

    return panel.xlim or span("x"), panel.ylim or span("y")


def is_whole(panels: Sequence[Panel], axis: Literal["x", "y"]) -> bool:
    """Whether every coordinate is a whole number, as rounds are, so that ticks should be too."""
    values = _coordinates(panels, axis)
    tolerance = 1e-9 * min(1, np.abs(values).max(initial=0))  # or values near 1e-10 would count
    return bool((np.abs(values - values.round()) <= tolerance).all())


def _coordinates(panels: Sequence[Panel], axis: str) -> Floats:
    layers = (getattr(layer, axis) for panel in panels for layer in panel.layers)
    values = np.concatenate([np.empty(0), *layers])
    return values[np.isfinite(values)]
