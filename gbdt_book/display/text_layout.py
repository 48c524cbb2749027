"""Measure, wrap and shorten labels. Widths are in ems: multiples of the font size."""

import textwrap
from functools import cache, lru_cache
from pathlib import Path

import matplotlib as mpl
from matplotlib.ft2font import FT2Font, LoadFlags

POINTS_PER_INCH = 72
REFERENCE_SIZE = 100  # points
LINE_HEIGHT = 1.25
MIN_CHARACTER_WIDTH = 0.27
MISSING_GLYPH_WIDTH = 1.15  # covers CJK glyphs and matplotlib's placeholder glyphs


@cache
def _load_font() -> FT2Font:
    # Matplotlib bundles this font, so the layout does not depend on the installed fonts.
    font = FT2Font(str(Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
    font.set_size(REFERENCE_SIZE, POINTS_PER_INCH)
    return font


@cache
def _measure_character(character: str) -> float:
    font = _load_font()
    if not font.get_char_index(ord(character)):
        return MISSING_GLYPH_WIDTH
    advance = font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance
    return advance / 2**16 / REFERENCE_SIZE  # FreeType returns 16.16 fixed point


def measure_text(text: str) -> float:
    """The width of the longest line of `text`.

    >>> round(measure_text("100"), 2)
    1.91
    """
    return max(sum(map(_measure_character, line)) for line in text.split("\n"))


def count_lines(text: str) -> int:
    """The number of lines that `text` occupies."""
    return text.count("\n") + 1


def shorten_text(text: str, max_length: int) -> str:
    """Replace the middle of `text` by an ellipsis, since similar names often differ at the end.

    >>> shorten_text("temperature_at_noon_2024", 12)
    'temper…_2024'
    """
    if len(text) <= max_length:
        return text
    return f"{text[: max_length // 2]}…{text[len(text) - (max_length - 1) // 2 :]}"


@lru_cache(maxsize=1024)
def wrap_text(text: str, max_width: float, max_lines: int) -> str:
    """Wrap `text` to `max_width`, and shorten it if it needs more than `max_lines` lines.

    >>> wrap_text("distance to the nearest school", 9, 2).splitlines()
    ['distance to the', 'nearest school']
    """
    if measure_text(text) <= max_width and count_lines(text) <= max_lines:
        return text
    max_length = min(len(text), int(max_lines * max_width / MIN_CHARACTER_WIDTH))
    for length in range(max_length, 1, -1):
        wrapped = _fill_lines(shorten_text(text, length), max_width)
        if count_lines(wrapped) <= max_lines:
            return wrapped
    return "…"


def _fill_lines(text: str, max_width: float) -> str:
    """Wrap at the most columns for which every line is within `max_width`."""
    mean_width = measure_text(text.replace("\n", " ")) / len(text) or 1
    for column_count in range(int(max_width / mean_width) + 2, 1, -1):
        wrapped = textwrap.fill(text, column_count, break_on_hyphens=False)
        if measure_text(wrapped) <= max_width:
            return wrapped
    return "\n".join(text)
