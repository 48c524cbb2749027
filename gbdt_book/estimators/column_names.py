"""Identifying a table's columns: which are features, which are declared, and whether they match."""

import re
from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from narwhals import dependencies as libraries

SERIALIZED_INDEX_NAME = re.compile(r"__index_level_\d+__")


def drop_index_columns(X: Any, feature_names: Collection[str] = ()) -> Any:
    """`X` without the columns that store a pandas index, except those in `feature_names`."""
    if libraries.is_pyarrow_table(X):
        names = X.column_names
        index_names = (X.schema.pandas_metadata or {}).get("index_columns", [])
    elif libraries.is_polars_dataframe(X):  # for example, from a Parquet file that pandas wrote
        names, index_names = X.columns, []
    else:
        return X
    dropped = [
        name
        for name in names
        if (name in index_names or SERIALIZED_INDEX_NAME.fullmatch(name))
        and name not in feature_names
    ]
    return X.drop(dropped) if dropped else X


def make_default_names(column_count: int) -> list[str]:
    """The names that the columns of an array get."""
    return [f"x{j}" for j in range(column_count)]


def check_column_names(X: Any, fitted_names: list[str], has_string_names: bool) -> None:
    """Refuse a frame whose names differ from `fitted_names`, in the cases that scikit-learn skips.

    It compares names only if they are all strings, both in `X` and in fit (`has_string_names`).
    """
    if libraries.is_pyarrow_table(X):
        labels = X.column_names
    elif isinstance(X, pd.DataFrame):
        labels = X.columns.tolist()
    elif libraries.is_polars_dataframe(X):
        labels = X.columns
    else:
        return
    if labels == fitted_names or (names := list(map(str, labels))) == fitted_names:
        return
    if sorted(names) == sorted(fitted_names):
        raise ValueError("Feature names must be in the same order as they were in fit.")
    if has_string_names:
        is_positional = labels == list(range(len(labels)))  # scikit-learn has warned
    else:
        is_positional = fitted_names == make_default_names(len(fitted_names))
    if not is_positional:
        raise ValueError(
            f"The feature names should match those that were passed during fit. X has "
            f"{_list_difference(names, fitted_names)} instead of "
            f"{_list_difference(fitted_names, names)}. Select or rename the columns, or pass "
            "X.to_numpy() to match them by position."
        )


def _list_difference(names: list[str], other_names: list[str]) -> list[str]:
    excluded = set(other_names)
    return [name for name in names if name not in excluded][:5]


def resolve_categorical_features(features: Any, names: list[str], X: Any) -> set[int]:
    """The indexes of the columns that `categorical_features` selects."""
    if features is None or (isinstance(features, str) and features == "from_dtype"):
        return set()
    is_list = np.iterable(features) and not isinstance(features, str)
    items: list[Any] = list(features) if is_list else [None]
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise ValueError(
                f"categorical_features is a mask of {len(items)} values, "
                f"but X has {len(names)} columns."
            )
        return {j for j, item in enumerate(items) if item}
    if all(isinstance(item, str) for item in items):
        if unknown := [item for item in items if item not in names]:
            raise ValueError(f"categorical_features names {unknown}, which X does not have.")
        return {j for j, name in enumerate(names) if name in items}
    if all(isinstance(item, Integral) and not isinstance(item, bool) for item in items):
        indexes = set(map(int, items))
        if isinstance(X, pd.DataFrame):
            _refuse_ambiguous_indexes(indexes, X.columns.tolist())
        if not all(0 <= index < len(names) for index in indexes):
            raise ValueError(f"categorical_features must be positions from 0 to {len(names) - 1}.")
        return indexes
    raise ValueError(
        "categorical_features must be 'from_dtype', or a list of column names, of positions "
        f"or of booleans; got {features!r}."
    )


def _refuse_ambiguous_indexes(indexes: set[int], labels: list[Any]) -> None:
    """Refuse integers that select other columns as labels than they do as positions."""
    labelled = {j: label for j, label in enumerate(labels) if label in indexes}
    if indexes == set(labelled.values()) and indexes != set(labelled):
        raise ValueError(
            f"categorical_features={sorted(indexes)} is ambiguous: integers are positions, but X "
            f"has columns with these names at positions {list(labelled)}. Pass the names as "
            f"strings, {list(map(str, labelled.values()))}, or pass a boolean mask."
        )
