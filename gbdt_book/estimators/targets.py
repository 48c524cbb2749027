"""Checking targets and weights, and turning class labels into numbers."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from gbdt_book.arrays import Floats
from gbdt_book.estimators.frames import convert_arrow_layout

MAX_CLASSES = 4096  # each round grows a tree for every class
MAX_ROWS = 2**31 - 1  # row indexes are int32


def check_row_counts(**inputs: Any) -> None:
    """Refuse any of `inputs` that has more than `MAX_ROWS` rows, without reading or copying it."""
    for name, values in inputs.items():
        shape = getattr(values, "shape", None)
        if shape is None and isinstance(values, Sized):
            shape = (len(values),)
        if shape and shape[0] > MAX_ROWS:
            raise ValueError(
                f"{name} has {shape[0]:,} rows, and the limit is {MAX_ROWS:,}. Fit to a sample."
            )


def read_column(values: Any, name: str) -> NDArray[Any]:
    """One value a row, none of them missing."""
    if values is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(values, str):
        raise ValueError(f"{name} must hold a value for each row, not the name {values!r}.")
    values = convert_arrow_layout(values)
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values. Drop those rows or fill them in.")
    # NumPy would turn the list ["a", nan] into two strings.
    column = np.asarray(values, dtype=object if _is_text_list(values) else None)
    if column.dtype.kind == "T":  # NumPy's variable-length strings
        column = column.astype(object)
    if column.ndim != 1 or column.dtype.kind == "c":
        column = column_or_1d(column, input_name=name, warn=True)
    if (missing := pd.isna(column)).any():
        raise ValueError(
            f"{name} contains NaN or another missing value, first at position {missing.argmax()}. "
            "Drop those rows or fill them in."
        )
    return column


def _is_text_list(values: Any) -> bool:
    return isinstance(values, list | tuple) and any(isinstance(value, str) for value in values)


def read_numbers(values: Any, name: str) -> Floats:
    """One finite number a row, in an array of our own."""
    column = read_column(values, name)
    if column.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations. Convert them to a unit, such as days.")
    try:
        numbers = np.array(column, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numeric: {error}.") from None
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return numbers


def read_weights(sample_weight: Any, n: int) -> Floats:
    """One weight a row: 1 unless given."""
    if sample_weight is None:
        return np.ones(n)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n, sample_weight)
    if (shape := np.asarray(sample_weight).shape) != (n,):
        raise ValueError(f"sample_weight has shape {shape}, but there are {n} rows.")
    w = read_numbers(sample_weight, "sample_weight")
    if (w < 0).any():
        raise ValueError(f"sample_weight has a negative value, {w.min()}.")
    if n and not w.any():
        raise ValueError("Every sample_weight is zero, so there is nothing to learn from.")
    return w


def find_classes(labels: NDArray[Any]) -> NDArray[Any]:
    """The distinct labels, in order."""
    classes = pd.unique(labels) if labels.dtype == object else np.unique(labels)
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "If it is a quantity, use a regressor."
        )
    if classes.dtype == object:
        is_text = [isinstance(label, str) for label in classes]
        if any(is_text) and not all(is_text):
            raise ValueError("y mixes text labels with labels of another type.")
        try:
            classes = np.sort(classes if all(is_text) else np.array(classes.tolist()))
        except TypeError as error:
            raise ValueError(f"y's labels have no order ({error}). Make them strings.") from None
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes == classes.round())).all()
    ):
        raise ValueError(
            "Unknown label type: continuous. y holds fractions or infinity, so it needs a "
            "regressor. If they do name classes, convert them to strings."
        )
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes[0]}, among the rows with any weight.")
    return classes


def class_numbers(labels: NDArray[Any], classes: NDArray[Any]) -> Floats:
    """Each label's position in `classes`."""
    if labels.dtype == object:
        codes, distinct = pd.factorize(labels)
    else:
        distinct = np.unique(labels)
        codes = distinct.searchsorted(labels)
    position = {label: k for k, label in enumerate(classes)}
    if unseen := [label for label in distinct if label not in position]:
        raise ValueError(f"The label {unseen[0]} is not in the training data.")
    return np.array([position[label] for label in distinct], float)[codes]
