"""Warnings about input that is probably a mistake, but can be intended."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import combinations
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import sklearn

# Frames in these packages are skipped, so that a warning is attributed to the user's call.
LIBRARY_PREFIXES = tuple(
    f"{directory}{os.sep}"
    for directory in (Path(__file__).parents[1], *sklearn.__path__, *joblib.__path__)
)

# warnings.catch_warnings would change the filters of every thread.
_is_suppressed = ContextVar("is_suppressed", default=False)


def warn_user(message: str) -> None:
    """Issue a `UserWarning` at the line that called into the package."""
    if not _is_suppressed.get():
        warnings.warn(message, stacklevel=2, skip_file_prefixes=LIBRARY_PREFIXES)


@contextmanager
def suppress_input_warnings() -> Iterator[None]:
    """Disable `warn_user` around calls that repeat a check on the same input."""
    token = _is_suppressed.set(True)
    try:
        yield
    finally:
        _is_suppressed.reset(token)


def warn_if_misaligned(**inputs: Any) -> None:
    """Warn if the pandas objects among `inputs` have the same index labels in different orders."""
    indexes = {
        name: values.index
        for name, values in inputs.items()
        if isinstance(values, pd.Series | pd.DataFrame)
    }
    misaligned = [
        f"{first_name} and {second_name}"
        for (first_name, first), (second_name, second) in combinations(indexes.items(), 2)
        if _is_permutation(first, second)
    ]
    if misaligned:
        warn_user(
            f"The indexes of {misaligned[0]} hold the same labels in a different order. Rows are "
            "matched by position, not by label. Reorder them alike with .loc, or pass .to_numpy() "
            "if the positions are correct."
        )


def _is_permutation(first: pd.Index, second: pd.Index) -> bool:
    if len(first) != len(second) or first.equals(second):
        return False
    # Factorizing needs no order among the labels, and allows duplicates.
    codes, _ = first.to_flat_index().append(second.to_flat_index()).factorize()
    first_codes, second_codes = codes.reshape(2, -1)
    is_reordered = not np.array_equal(first_codes, second_codes)
    return is_reordered and np.array_equal(np.sort(first_codes), np.sort(second_codes))


def warn_if_leaf_limit_unreachable(max_leaf_nodes: int | None, max_depth: int | None) -> None:
    """Warn if `max_leaf_nodes` exceeds 2 ** `max_depth`."""
    if max_leaf_nodes and max_depth and (int(max_leaf_nodes) - 1).bit_length() > max_depth:
        warn_user(
            f"max_leaf_nodes={max_leaf_nodes} cannot be reached: max_depth={max_depth} allows at "
            f"most {2 ** int(max_depth)} leaves. Increase max_depth or set max_depth=None."
        )
