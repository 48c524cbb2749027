"""Dealing rows into folds by their contents, so that a row can be recognised when it comes back."""

import numpy as np
from numpy.typing import NDArray

from gbdt_book.arrays import Floats, Integers, Matrix

type Fingerprints = NDArray[np.uint64]

NO_FOLD = -1
# Holding out all copies of a common row would hide a whole kind of row from the trees, and among
# so many copies no single target has much say.
COMMON_ROWS = 10


def fingerprints(X: Matrix) -> Fingerprints:
    """A 64-bit number for each row, the same for equal rows. Saved models depend on the formula."""
    found = np.zeros(len(X), np.uint64)
    for start in range(0, len(X), 4096):  # a block of rows that stays in the processor's cache
        block = np.add(X[start : start + 4096].T, 0.0, dtype=np.float64, order="C")  # −0 becomes 0
        block[np.isnan(block)] = np.nan  # NaN has many bit patterns
        h = found[start : start + 4096]
        for bits in block.view(np.uint64):
            h ^= bits
            # SplitMix64's mixing step, which spreads every bit over the whole number.
            for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
                h ^= h >> np.uint64(shift)
                h *= np.uint64(factor)
    return found


def compute_row_keys(X: Matrix, is_date: list[bool]) -> tuple[Fingerprints, Fingerprints]:
    """Each row's fingerprint as given, and with every column except dates rounded to float32."""
    with np.errstate(over="ignore"):
        rounded: Matrix = X.astype(np.float32)
    if any(is_date):
        rounded = np.where(is_date, X, rounded)
    # Inverting the bits keeps a rounded row from matching the exact key of another row.
    return fingerprints(X), ~fingerprints(rounded)


def assign_folds(
    exact_keys: Fingerprints, rounded_keys: Fingerprints, y: Floats, n_folds: int
) -> tuple[Fingerprints, Integers]:
    """The sorted keys of the rows to hold out, and the fold of each.

    A row is stored under its rounded key, so that it is recognised in either precision, and rows
    with the same rounded key share a fold. If `COMMON_ROWS` or more share one, float32 is too
    coarse for them, and they are stored under their exact keys.
    """
    _, group, group_sizes = np.unique(rounded_keys, return_inverse=True, return_counts=True)
    group_keys = np.full(len(group_sizes), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(group_keys, group, exact_keys)
    is_rounded = group_sizes[group] < COMMON_ROWS
    representatives = np.where(is_rounded, group_keys[group], exact_keys)
    folds = look_up(representatives, *deal(representatives, y, n_folds))
    is_held_out = folds != NO_FOLD
    stored_keys = np.where(is_rounded, rounded_keys, exact_keys)[is_held_out]
    stored_keys, first_rows = np.unique(stored_keys, return_index=True)
    return stored_keys, folds[is_held_out][first_rows].astype(np.int32)


def deal(rows: Fingerprints, y: Floats, n_folds: int) -> tuple[Fingerprints, Integers]:
    """The distinct rows that are not common, sorted, and the fold of each.

    They are dealt like cards in order of target, so that each fold gets its share of each class.
    """
    distinct, position, copies = np.unique(rows, return_inverse=True, return_counts=True)
    target = np.full(len(distinct), -np.inf)
    np.maximum.at(target, position, y)
    rare = copies < COMMON_ROWS
    turn = target[rare].argsort(kind="stable").argsort()
    return distinct[rare], (turn % n_folds).astype(np.int32)


def look_up(rows: Fingerprints, dealt: Fingerprints, folds: Integers) -> Integers:
    """Each row's fold, or NO_FOLD if it was not dealt."""
    at = dealt.searchsorted(rows)
    return np.where(np.append(dealt, rows[:1])[at] == rows, np.append(folds, NO_FOLD)[at], NO_FOLD)
