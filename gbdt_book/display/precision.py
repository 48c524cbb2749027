"""How many digits to print, so that a value is neither lost nor confused with rounding error."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gbdt_book.display.formatting import fixed, number, significant

DEFAULT_DECIMALS = 5
MAX_COLUMN_DECIMALS = 8
MIN_DIGITS, MAX_DIGITS = 3, 15  # significant digits, unless the caller sets the decimals
RELATIVE_NOISE = 1e-13  # about 450 times the float64 epsilon, to allow for accumulated error


def compute_noise_level(*arrays: ArrayLike) -> float:
    """The magnitude below which a result computed from `arrays` is taken for rounding error."""
    values = np.abs(np.concatenate([np.ravel(array) for array in arrays], dtype=float))
    return RELATIVE_NOISE * float(values[np.isfinite(values)].max(initial=0))


def compute_min_distance(values: ArrayLike, thresholds: ArrayLike) -> float:
    """The least distance from a finite value to a finite threshold; infinite if there is none."""
    x, t = (np.asarray(array, dtype=float) for array in (values, thresholds))
    x, t = x[np.isfinite(x)], np.r_[-np.inf, np.sort(t[np.isfinite(t)]), np.inf]
    above = t.searchsorted(x)
    return float(np.minimum(t[above] - x, x - t[above - 1]).min(initial=np.inf))


def count_decimals(value: float, min_decimals: int = 0) -> int:
    """The decimals for a finite `value`: `min_decimals`, if that gives 3 to 15 digits."""
    # The exponent is taken after rounding, so that 0.1 and 0.09999999999999999 agree.
    integer_digits = int(f"{value:.9e}".partition("e")[2]) + 1
    return max(MIN_DIGITS - integer_digits, min(min_decimals, MAX_DIGITS - integer_digits), 0)


def format_value(
    value: float,
    noise_level: float,
    decimals: int | None = None,
    min_decimals: int = DEFAULT_DECIMALS,
) -> str:
    """Round to `decimals`, or by default to `min_decimals` but at least three significant digits.

    >>> format_value(2 / 3, 1e-13), format_value(2e-7 / 3, 1e-13), format_value(1e-17, 1e-13)
    ('0.66667', '6.67e-08', '0')
    """
    if decimals is not None or not noise_level < abs(value) < math.inf:
        return number(value, min_decimals if decimals is None else decimals)
    if abs(value) < 1e-4:
        return f"{value:.{MIN_DIGITS}g}"
    return number(value, count_decimals(value, min_decimals))


def format_nonzero(value: float, text: str, noise_level: float) -> str:
    """`text`, unless it rounds a `value` above `noise_level` to zero: then three digits."""
    is_lost = abs(value) > noise_level and float(text) == 0
    return format_value(value, noise_level, min_decimals=0) if is_lost else text


def format_shortest(value: float, is_valid: Callable[[float], bool] | None = None) -> str:
    """The shortest text, from six digits up, that is exact or whose number satisfies `is_valid`.

    >>> format_shortest(151.209251234, lambda printed: 151.2092 <= printed < 151.2093)
    '151.20925'
    """
    text, digit_count = significant(value), 6
    if float(text) == value or not math.isfinite(value):
        return text
    if is_valid is None:
        return repr(float(value)).removesuffix(".0")
    while float(text) != value and not is_valid(float(text)):
        digit_count += 1
        text = repr(float(f"{value:.{digit_count}g}")).removesuffix(".0")
    return text


def format_within(value: float, tolerance: float) -> str:
    """The shortest text, from six digits up, that is exact or within `tolerance` of `value`."""
    return format_shortest(value, lambda printed: abs(printed - value) < tolerance)


def format_distinct(values: Iterable[float]) -> list[str]:
    """Texts for `values`, from six digits up, in which different values differ.

    >>> format_distinct([151.2091, 151.2092])
    ['151.2091', '151.2092']
    """
    values = list(values)
    tolerance = np.diff(np.unique(values)).min(initial=math.inf) / 10
    return [format_within(value, tolerance) for value in values]


def format_column(
    values: Sequence[float], decimals: int | None, noise_level: float, tolerance: float
) -> list[str]:
    """Format a table column. Each text is exact or within `tolerance`, whatever `decimals` is."""

    def is_accurate(texts: list[str]) -> bool:
        pairs = zip(map(float, texts), values, strict=True)
        return tolerance == math.inf or all(a == b or abs(a - b) < tolerance for a, b in pairs)

    texts = _align(values, decimals) if decimals is not None else _align_auto(values, noise_level)
    for extra_decimals in range(MAX_COLUMN_DECIMALS + 1):
        if is_accurate(texts):
            return texts
        texts = _align(values, extra_decimals)
    return [format_within(value, tolerance) for value in values]


def _align(values: Sequence[float], max_decimals: int) -> list[str]:
    """Give every value the same decimals: the fewest, up to `max_decimals`, that lose nothing."""
    # Check two more decimals: the zero of 0.70 is significant if the value is 0.698.
    texts = (number(value, max_decimals + 2) for value in values)
    decimals = max((len(text.partition(".")[2]) for text in texts if "e" not in text), default=0)
    return [fixed(value, min(decimals, max_decimals)) for value in values]


def _align_auto(values: Sequence[float], noise_level: float) -> list[str]:
    """Align with enough decimals for the largest value, and print no value above noise as 0."""
    noise_level = max(noise_level, compute_noise_level(values))
    largest = max(
        (abs(value) for value in values if noise_level < abs(value) < math.inf), default=1
    )
    decimals = count_decimals(largest, DEFAULT_DECIMALS)
    texts = _align(values, decimals if decimals <= MAX_COLUMN_DECIMALS else 0)
    return [format_nonzero(*pair, noise_level) for pair in zip(values, texts, strict=True)]
