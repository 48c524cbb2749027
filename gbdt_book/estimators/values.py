"""What a single cell means: its kind, and a plain value that is the same in every library."""

import datetime as dt
import enum
import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Level = str | int | float | bool


def seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """Dates as seconds since 1970, or durations as seconds; NaT becomes NaN."""
    unit, step = np.datetime_data(times.dtype)
    if unit not in ("s", "ms", "us", "ns") or step != 1 or not times.dtype.isnative:
        unit = "ns" if unit.endswith("s") and unit not in ("s", "ms", "us") else "us"
        times = times.astype(f"{times.dtype.kind}8[{unit}]")
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[unit]
    # Dividing in one step would round a count of nanoseconds, but not one of milliseconds.
    whole, rest = np.divmod(times.view(np.int64), per_second)
    return np.where(np.isnat(times), np.nan, whole + rest / per_second)


def plain(value: Any) -> tuple[str, Level]:
    """The kind of a value that is not missing, and the value as a built-in type."""
    if isinstance(value, enum.Enum):
        return "text", value.name
    if isinstance(value, str | pd.Interval):
        return "text", str(value)
    if isinstance(value, bytes):
        return "text", value.decode(errors="backslashreplace")
    if isinstance(value, bool | np.bool_):
        return "boolean", bool(value)
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date.min, value, tzinfo=None) - dt.datetime.min
    if isinstance(value, dt.date | np.datetime64):
        return "date", float(seconds(np.array(pd.Timestamp(value).asm8)))
    if isinstance(value, dt.timedelta | np.timedelta64):
        return "duration", float(seconds(np.array(pd.Timedelta(value).asm8)))
    if isinstance(value, Decimal) and value.is_nan():
        return "number", math.nan
    if isinstance(value, Real | Decimal):
        number: Any = value
        whole = number not in (math.inf, -math.inf) and int(number) == number
        return "number", int(number) if whole else float(number)
    if isinstance(value, complex | np.complexfloating):
        raise ValueError("holds complex numbers. Complex data not supported.")
    raise unsupported(value)


def unsupported(value: object) -> TypeError:
    return TypeError(
        f"holds a {type(value).__name__}, but every cell of the argument must be a string, "
        "a number, a boolean, a date or a duration."
    )
