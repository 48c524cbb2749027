"""Validation of an encoded matrix, before compiled code reads it without bounds checks."""

from typing import Any, Protocol

import numpy as np

from gbdt_book.arrays import Integers, Matrix

COMPILED_DTYPES = np.dtype(np.float64), np.dtype(np.float32)
ENCODING_HINT = (
    "Call the model's own predict or apply, or pass model.columns_.encode(X), which replaces "
    "each level by its code."
)


class Schema(Protocol):
    """What `n_levels` does not record about the training table. `Columns` implements it."""

    n_ordered_levels: Integers  # by feature; 0 unless it is an ordered categorical

    def check_names(self, frame: Any) -> None:
        """Raise ValueError unless the frame has the training columns, in order."""


def check_matrix(X: Any, n_levels: Integers, schema: Schema | None = None) -> Matrix:
    """Return X as a float array with one column per entry of `n_levels`, or raise ValueError."""
    if type(X) is not np.ndarray or X.dtype not in COMPILED_DTYPES:
        X = _convert_to_floats(X, n_levels, schema)
    # A forest without trees has an empty `n_levels`, and reads no column.
    if X.ndim != 2 or (len(n_levels) and X.shape[1] != len(n_levels)):
        raise ValueError(
            f"X must be a matrix with {len(n_levels)} column(s), as in training; "
            f"got shape {X.shape}."
        )
    return X


def check_level_codes(X: Matrix, n_levels: Integers) -> None:
    """Raise ValueError unless each categorical column of X holds only level codes and NaN."""
    for feature in np.flatnonzero(n_levels):
        values = X[:, feature]
        is_invalid = (values < 0) | (values >= n_levels[feature]) | (np.floor(values) < values)
        if is_invalid.any():
            raise ValueError(
                f"Column {feature} of X is categorical, so it must hold NaN or integer codes from "
                f"0 to {n_levels[feature] - 1}; got {values[is_invalid][0]}. {ENCODING_HINT}"
            )


def check_ordered_codes(X: Matrix, n_ordered_levels: Integers) -> None:
    """Raise ValueError unless each ordered column of X holds only NaN, codes and half-codes."""
    for feature in np.flatnonzero(n_ordered_levels):
        values, last_code = X[:, feature], n_ordered_levels[feature] - 1
        # A level that the training dtype lacks is encoded halfway between two codes.
        nearest = np.floor(2 * values.clip(-0.5, last_code + 0.5)) / 2
        if (is_invalid := (nearest != values) & ~np.isnan(values)).any():
            raise ValueError(
                f"Column {feature} of X is an ordered categorical, so it must hold NaN or codes "
                f"from 0 to {last_code}; got {values[is_invalid][0]}. {ENCODING_HINT}"
            )


def _convert_to_floats(X: Any, n_levels: Integers, schema: Schema | None) -> Matrix:
    """Convert numeric input to float64. Refuse input whose levels could be mistaken for codes."""
    is_frame = hasattr(X, "columns")
    has_codes = n_levels.any() or (schema is not None and schema.n_ordered_levels.any())
    if is_frame and (has_codes or _has_categorical_dtype(X)):
        raise ValueError(
            f"X is a {type(X).__name__} with categorical features, but a tree reads only an "
            f"encoded matrix. {ENCODING_HINT}"
        )
    if is_frame and schema is not None:
        schema.check_names(X)
    array = np.ma.asarray(np.asarray(X) if is_frame else X)
    if array.dtype.kind not in ("f" if has_codes else "biuf"):
        raise ValueError(
            f"X must be an encoded matrix of floats; got dtype {array.dtype}. {ENCODING_HINT}"
        )
    return np.asarray(np.ma.filled(array.astype(np.float64), np.nan))


def _has_categorical_dtype(frame: Any) -> bool:
    """Whether a column has pandas' or Arrow's categorical type, whose levels may be numbers."""
    dtypes = frame.dtypes if hasattr(frame, "dtypes") else frame.schema.types
    return any(str(dtype).startswith(("category", "dictionary")) for dtype in dtypes)
