"""Dates and durations, which the engine encodes as seconds."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gbdt_book.arrays import Floats
from gbdt_book.estimators.values import seconds

TIME_DTYPES = {"date": "datetime64", "duration": "timedelta64"}
UNITS_PER_SECOND = {"us": 10**6, "ns": 10**9}


def _round_to_unit(encoded: Floats, kind: str, unit: str) -> NDArray[Any]:
    # Scaling only the fraction avoids the rounding error of a product above 2**53.
    fraction, whole = np.modf(np.nan_to_num(encoded))
    scale = UNITS_PER_SECOND[unit]
    counts = whole.astype(np.int64) * scale + np.rint(fraction * scale).astype(np.int64)
    times = counts.astype(f"{TIME_DTYPES[kind]}[{unit}]")
    times[np.isnan(encoded)] = "NaT"
    return times


def decode_times(encoded: Floats, kind: str) -> pd.Index:
    """The dates or durations for `encoded`: in microseconds if that is exact, else nanoseconds."""
    times = _round_to_unit(encoded, kind, "us")
    is_exact = np.array_equal(seconds(times), encoded, equal_nan=True)
    return pd.Index(times if is_exact else _round_to_unit(encoded, kind, "ns"))


def format_time(value: float, kind: str, is_valid: Callable[[float], bool] | None = None) -> str:
    """A date or duration: in microseconds if that is exact or `is_valid`, else nanoseconds.

    >>> format_time(129600, "date"), format_time(5400, "duration")
    ('1970-01-02 12:00', '0 days 01:30:00')
    """
    times = _round_to_unit(np.array([value], dtype=float), kind, "us")
    printed = seconds(times)[0]
    if printed != value and not (is_valid and is_valid(printed)):
        times = _round_to_unit(np.array([value], dtype=float), kind, "ns")
        if seconds(times)[0] > value:  # a threshold between two nanoseconds rounds down
            times -= np.timedelta64(1, "ns")
    text = str(pd.Index(times)[0])
    return text.removesuffix(":00").removesuffix(" 00:00") if kind == "date" else text
