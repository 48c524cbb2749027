"""Looking up the code of a categorical value."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from gbdt_book.estimators.values import Level

FLOAT32_FRACTION_LIMIT = 2**23  # every float32 of at least this magnitude is an integer


class LevelCodes(dict[Level, float]):
    """The code of each level. Indexing with an unseen value returns NaN.

    A fractional level matches its own float32 rounding, whichever of the two was seen in training.
    Integers match only exactly: neighbouring identifiers round to the same float32.
    """

    def __missing__(self, value: Level) -> float:
        if (rounded := _round_fraction(value)) is None:
            return math.nan
        if rounded == value:
            return self._codes_by_rounded_level.get(rounded, math.nan)
        return self.get(rounded, math.nan)

    @cached_property
    def _codes_by_rounded_level(self) -> dict[float, float]:
        codes: dict[float, float] = {}
        for level, code in self.items():
            if (rounded := _round_fraction(level)) is not None:
                codes[rounded] = math.nan if rounded in codes else code  # NaN if ambiguous
        return codes


def make_level_codes(levels: Iterable[Level] | None) -> LevelCodes | None:
    """Number the levels from 0. A numeric column has None for both."""
    if levels is None:
        return None
    return LevelCodes((level, code) for code, level in enumerate(levels))


def interpolate_codes(codes: LevelCodes, ordered_levels: list[Level]) -> LevelCodes:
    """Add codes for new levels, if `ordered_levels` has all those of `codes` in the same order."""
    known_codes = [codes[level] for level in ordered_levels]
    if [code for code in known_codes if not math.isnan(code)] != list(codes.values()):
        return codes
    interpolated, gap_code = LevelCodes(), -0.5
    for level, code in zip(ordered_levels, known_codes, strict=True):
        if math.isnan(code):
            interpolated[level] = gap_code
        else:
            interpolated[level], gap_code = code, code + 0.5
    return interpolated


def _round_fraction(value: Level) -> float | None:
    """`value` rounded to float32, or None unless the result has a fractional part."""
    if not (isinstance(value, float) and abs(value) < FLOAT32_FRACTION_LIMIT):
        return None
    rounded = float(np.float32(value))
    return None if rounded.is_integer() else rounded
