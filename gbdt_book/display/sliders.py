"""Sliders that carry all their frames with them, and so need no kernel and no network."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

from gbdt_book.display.formatting import NO_TEX, significant
from gbdt_book.display.panels import Panel
from gbdt_book.display.precision import format_distinct
from gbdt_book.display.style import COLOURS
from gbdt_book.display.svg import by_frame, panel_html

_ON_INPUT = (
    "for(const e of this.closest('.gbdt-slider').querySelectorAll('[data-frames]')){"
    "const on=e.dataset.frames.split(' ').includes(this.value);"
    "e.style.visibility=on?'inherit':'hidden';"
    "if(on&amp;&amp;e.tagName=='DIV')this.setAttribute('aria-valuetext',e.textContent)}"
)


class Frame:
    """What a slider shows at one value: panels side by side, and a line of plain text.

    >>> Frame(Panel("x", "y"), text="squared error 1.93").text
    'squared error 1.93'
    """

    def __init__(self, *panels: Panel, text: str = "") -> None:
        self.panels = panels
        self.text = text


@dataclass(frozen=True, repr=False)
class Slider:
    """See `slider`. `frames[i]` is what is shown at `values[i]`."""

    values: list[Any]
    frames: list[Frame]
    label: str
    alt: str
    start: int
    value_labels: list[str] | None = None  # by default, the values as text

    def __repr__(self) -> str:
        return f"Slider over {self.label} ({len(self.frames)} positions): {self.alt}"

    def _repr_html_(self) -> str:
        panels = "".join(
            f'<div style="flex:1 1 290px;min-width:0;max-width:470px">{panel_html(p, self.start)}'
            "</div>\n"
            for p in zip(*(frame.panels for frame in self.frames), strict=True)
        )
        labels = self.value_labels or _format_values(self.values)
        captions = list(map(self._caption, labels, self.frames, strict=True))
        # The captions share one grid cell, so the page does not jump when their lengths differ.
        stack = by_frame(
            "div", [f"<b>{a}</b>{b}" for a, b in captions], self.start, "grid-area:1/1;"
        )
        return (
            f'<div class="gbdt-slider {NO_TEX}" style="background:#fff;color:{COLOURS.data};'
            "font:14px/1.4 system-ui,sans-serif;max-width:760px;padding:8px;border-radius:4px;"
            'box-sizing:border-box;break-inside:avoid;overflow-wrap:anywhere">\n'
            "<style>@media print{.gbdt-slider input{display:none}}</style>\n"
            f'<div role="img" aria-label="{escape(self.alt)}" '
            f'style="display:flex;flex-wrap:wrap;gap:8px;justify-content:center">\n{panels}</div>\n'
            f'<input type="range" min="0" max="{len(self.frames) - 1}" value="{self.start}" '
            f'aria-label="{escape(self.label)}" aria-valuetext="{"".join(captions[self.start])}" '
            # Without this JupyterLab takes the arrow keys for itself.
            'data-lm-suppress-shortcuts="true" autocomplete="off" '
            f'style="width:100%;height:36px;margin:0;cursor:pointer;accent-color:{COLOURS.fit}" '
            f'oninput="{_ON_INPUT}">\n'
            f'<div style="display:grid;text-align:center">\n{stack}</div></div>'
        )

    def _caption(self, value_label: str, frame: Frame) -> tuple[str, str]:
        return escape(f"{self.label} = {value_label}"), escape(frame.text and f": {frame.text}")


def slider(
    draw: Callable[[Any], Frame | Panel],
    values: Iterable[Any],
    *,
    label: str,
    alt: str,
    start: Any = None,
) -> Slider:
    """A picture with a slider under it. `draw(value)` is called now, once for each value.

    `label` names the quantity, and `alt` describes the picture for those who cannot see it.
    `start` is the value shown first and in print; by default, the first.

    >>> def draw(rate):
    ...     left = [(1 - rate) ** m for m in range(9)]
    ...     return Panel("round", "share left").line(range(9), left)
    >>> slider(draw, [0.1, 0.5, 1.0], label="rate", alt="A high rate is faster.")
    Slider over rate (3 positions): A high rate is faster.
    """
    values = list(values)
    if not values:
        raise ValueError("A slider needs at least one value.")
    start_index = _find_start_index(values, start)
    frames = [Frame(f) if isinstance(f, Panel) else f for f in map(draw, values)]
    if not all(isinstance(frame, Frame) for frame in frames):
        raise TypeError("draw(value) must return a Panel or a Frame.")
    if len({len(frame.panels) for frame in frames}) > 1:
        raise ValueError("Every frame of a slider must have the same number of panels.")
    return Slider(values, frames, label, alt, start_index)


def _find_start_index(values: list[Any], start: Any) -> int:
    if start is None:
        return 0
    # Compare rounded, so that start=0.3 finds the 0.30000000000000004 of np.linspace.
    *keys, start_key = (
        significant(value) if isinstance(value, float | int) else str(value)
        for value in [*values, start]
    )
    matches = [index for index, key in enumerate(keys) if key == start_key]
    if not matches:
        raise ValueError(f"start={start!r} is not one of the slider's values.")
    if isinstance(start, float | int):
        return min(matches, key=lambda index: abs(float(values[index]) - start))
    return matches[0]


def _format_values(values: list[Any]) -> list[str]:
    floats = iter(format_distinct(value for value in values if isinstance(value, float)))
    return [next(floats) if isinstance(value, float) else str(value) for value in values]
