"""Read arrays, pandas frames and polars frames into one simple kind of column."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from narwhals import dependencies as libraries
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array

from gbdt_book.estimators.column_names import make_default_names
from gbdt_book.estimators.values import Level, plain, seconds, unsupported

EXACT_INTEGERS = 2**53  # float64 holds every integer up to here
UNSUPPORTED_ARROW_LAYOUT = re.compile(r"\w+_view|run_end_encoded")


class Numbers(NamedTuple):
    """A column of numbers, dates or durations, with NaN where it is missing."""

    values: NDArray[Any]
    kind: str = "number"


class Coded(NamedTuple):
    """Any other column: row i holds `labels[codes[i]]`, or is missing if its code is -1.

    Work done in Python then costs one step for each distinct value, not one for each row.
    """

    codes: NDArray[Any]
    labels: Sequence[Level]
    kinds: Sequence[str]  # of each label
    categorical: bool = False  # its dtype says so
    # Set for an ordered dtype: returns all of its categories in order. It is lazy because
    # prediction needs them only for an unseen level.
    get_ordered_levels: Callable[[], list[Level]] | None = None


type Column = Numbers | Coded


class Table(NamedTuple):
    """`matrix` holds the columns of ordinary numbers; those in `unread` are still to be filled.

    If none is unread, `matrix` may be the caller's own memory.
    """

    names: list[str]
    matrix: NDArray[Any]
    unread: Sequence[int]
    column: Callable[[int], Column]


def refuse_other_containers(X: Any) -> None:
    """Say how to make a table of something that is nearly one."""
    if libraries.is_polars_lazyframe(X):
        raise TypeError("X is a lazy frame. Call X.collect() first.")
    if issparse(X):
        raise TypeError("X is sparse, and the trees need a dense table. Pass X.toarray().")
    if isinstance(X, dict):
        raise TypeError("X is a dictionary. Pass pd.DataFrame(X), or pd.DataFrame([X]) for a row.")
    if isinstance(X, pd.Series) or libraries.is_polars_series(X):
        raise ValueError(
            "X is a Series, and must be a table. Reshape your data as you select it: "
            "frame[['name']] for one column, or frame.iloc[[0]] for one row."
        )


def read_table(X: Any) -> Table:
    refuse_other_containers(X)
    if libraries.is_pyarrow_table(X):
        X = X.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    is_pandas = isinstance(X, pd.DataFrame)
    if not is_pandas and not libraries.is_polars_dataframe(X):
        return _read_array(X)
    if 0 in X.shape:
        check_array(np.empty(X.shape))  # raises scikit-learn's usual message
    if is_pandas:
        return _read_pandas(X)
    blank = np.empty(X.shape, order="F")
    return Table(X.columns, blank, range(X.width), lambda j: _from_polars(X.to_series(j)))


def as_matrix(X: NDArray[Any]) -> NDArray[Any]:
    """An array of numbers as compiled code needs it, copied only if it must be."""
    if X.dtype != np.float64 and X.dtype != np.float32:
        return X.astype(np.float64)
    flags = X.flags
    return X if flags.forc and flags.aligned else X.copy()


def _read_pandas(X: pd.DataFrame) -> Table:
    def column(j: int) -> Column:
        return _from_pandas(X.iloc[:, j].array)

    # pandas is slow to hand over columns one at a time, so the numeric ones are taken together,
    # unless they are so long that the extra copy would cost more.
    kinds = np.array([d.kind if isinstance(d, np.dtype) else "O" for d in X.dtypes.tolist()])
    integer = (kinds == "i") | (kinds == "u")
    read = integer | (kinds == "f")
    if read.all():
        matrix = as_matrix(X.to_numpy(np.float64, copy=bool(integer.any())))
    else:
        read &= len(X) < 20_000
        matrix = np.empty(X.shape, order="F")
        matrix[:, read] = X.take(np.flatnonzero(read), axis=1).to_numpy(np.float64)
    integer &= read
    if integer.any():
        read[integer] = np.abs(matrix[:, integer]).max(axis=0) < EXACT_INTEGERS
    names = list(map(str, X.columns.tolist()))
    return Table(names, matrix, np.flatnonzero(~read).tolist(), column)


def _read_array(X: Any) -> Table:
    mask = np.ma.getmaskarray(X) if np.ma.isMaskedArray(X) else None
    if isinstance(X, list | tuple):
        # Left to itself, NumPy would turn the numbers into text if one cell were text.
        X = np.array(X, dtype=object)
        if X.ndim == 1 and any(np.ndim(row) for row in X):
            raise ValueError("The rows of X do not all have the same length.")
    array = np.asarray(X)
    if array.ndim != 2 or array.size == 0 or array.dtype.kind == "c":
        check_array(array, dtype=None, ensure_all_finite=False)  # raises, as above

    def column(j: int) -> Column:
        if mask is None:
            return _from_numpy(array[:, j])
        return _spread(_from_numpy(array[~mask[:, j], j]), ~mask[:, j])

    names = make_default_names(array.shape[1])
    if mask is None and array.dtype.kind in "fiu" and not _has_huge_integers(array):
        return Table(names, as_matrix(array), [], column)
    return Table(names, np.empty(array.shape, order="F"), range(len(names)), column)


def _has_huge_integers(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "f":
        return False
    return max(int(values.max(initial=0)), -int(values.min(initial=0))) > EXACT_INTEGERS


def _from_numpy(values: NDArray[Any]) -> Column:
    kind = values.dtype.kind
    if kind in "fiu" and not _has_huge_integers(values):
        return Numbers(values)
    if kind in "Mm":
        return Numbers(seconds(values), "date" if kind == "M" else "duration")
    if kind == "b":
        return _coded(values.astype(np.int8), np.array([False, True]))
    values = values.astype(object, copy=False)
    if pd.api.types.infer_dtype(values) == "floating":
        return Numbers(np.where(pd.isna(values), np.nan, values).astype(np.float64))
    try:
        return _coded(*pd.factorize(values))
    except TypeError:
        for value in values:
            if not pd.api.types.is_hashable(value):
                raise unsupported(value) from None
        raise


def convert_arrow_layout(values: Any) -> Any:
    """Convert a pandas column in an Arrow layout that pandas cannot filter, such as a view."""
    dtype = getattr(values, "dtype", None)
    if not (isinstance(dtype, pd.ArrowDtype) and UNSUPPORTED_ARROW_LAYOUT.match(dtype.name)):
        return values
    array: Any = values.array if isinstance(values, pd.Series | pd.Index) else values
    return array.__arrow_array__().to_pandas(integer_object_nulls=True).array


def _from_pandas(array: Any) -> Column:
    array = convert_arrow_layout(array)
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        column = _coded(array.codes, dtype.categories.array, categorical=True)
        return _attach_order(column, dtype.categories.tolist) if dtype.ordered else column
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        return _read_arrow_dictionary(array)
    if isinstance(dtype, pd.StringDtype):
        return _coded(*array.factorize())
    if dtype.kind == "M":
        dates = pd.DatetimeIndex(array)
        return _from_numpy((dates.tz_convert(None) if dates.tz else dates).to_numpy())
    if isinstance(array, pd.arrays.NumpyExtensionArray):
        return _from_numpy(np.asarray(array))
    present = ~np.asarray(array.isna())
    return _spread(_from_numpy(np.asarray(array[present])), present)


def _read_arrow_dictionary(array: Any) -> Coded:
    codes, labels = pd.factorize(array.to_numpy(object, na_value=None))
    column = _coded(codes, labels, categorical=True)
    if not array.dtype.pyarrow_dtype.ordered:
        return column
    chunks = array.__arrow_array__()
    return _attach_order(column, lambda: chunks.combine_chunks().dictionary.drop_null().to_pylist())


def _attach_order(column: Coded, get_categories: Callable[[], list[Any]]) -> Coded:
    def get_ordered_levels() -> list[Level]:
        return list(dict.fromkeys(plain(category)[1] for category in get_categories()))

    return column._replace(get_ordered_levels=get_ordered_levels)


def _from_polars(series: Any) -> Column:
    import polars as pl  # not a dependency, but whoever has a polars frame has it

    dtype = series.dtype
    if dtype == pl.Enum:  # polars sorts and compares an Enum by its categories' order
        return _attach_order(_read_polars_text(series), lambda: dtype.categories.to_list())
    if dtype in (pl.String, pl.Categorical):
        return _read_polars_text(series)
    if dtype.is_float() or dtype in (pl.Date, pl.Datetime, pl.Duration):
        return _from_numpy(series.to_numpy())
    if dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)):
        if not series.has_nulls():
            return _from_numpy(series.to_numpy())
        return _spread(_from_numpy(series.drop_nulls().to_numpy()), series.is_not_null().to_numpy())
    return _from_numpy(np.fromiter(series.to_list(), dtype=object))


def _read_polars_text(series: Any) -> Coded:
    import polars as pl

    is_categorical = series.dtype != pl.String
    if len(series) < 100:  # quicker than starting a polars query
        return _coded(*pd.factorize(np.array(series.to_list(), object)), is_categorical)
    labels = series.unique().drop_nulls().cast(pl.String)
    codes = series.cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(-1)
    return Coded(codes.to_numpy(), labels.to_list(), ["text"] * len(labels), is_categorical)


def _coded(codes: NDArray[Any], labels: Any, categorical: bool = False) -> Coded:
    """Keep only the labels that occur: one row may come with thousands of unused ones."""
    codes = codes.astype(np.intp, copy=False)
    occurs = np.flatnonzero(count_rows(codes, len(labels)))
    if len(occurs) < len(labels):
        renumbered = np.full(len(labels) + 1, -1)
        renumbered[occurs] = np.arange(len(occurs))
        codes, labels = renumbered[codes], labels.take(occurs)
    labels = labels.tolist()
    if set(map(type, labels)) == {str}:
        return Coded(codes, labels, ["text"] * len(labels), categorical)
    cells = [plain(label) for label in labels]
    return Coded(codes, [value for _, value in cells], [kind for kind, _ in cells], categorical)


def count_rows(codes: NDArray[Any], n_labels: int) -> NDArray[np.intp]:
    return np.bincount(codes + 1, minlength=n_labels + 1)[1:]


def _spread(column: Column, present: NDArray[np.bool_]) -> Column:
    """Put back the missing rows of a column that was read without them."""
    if isinstance(column, Numbers):
        values = np.full(len(present), np.nan)
        values[present] = column.values
        return column._replace(values=values)
    codes = np.full(len(present), -1)
    codes[present] = column.codes
    return column._replace(codes=codes)


def as_coded(column: Column) -> Coded:
    if isinstance(column, Coded):
        return column
    native = np.int64 if column.values.dtype.kind in "iu" else np.float64
    codes, distinct = pd.factorize(column.values.astype(native, copy=False))
    labels = [int(v) if v % 1 == 0 else v for v in distinct.tolist()]
    return Coded(codes, labels, [column.kind] * len(labels))
