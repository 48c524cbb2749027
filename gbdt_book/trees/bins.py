"""Replacing each value by the number of its bin, once a fit.

A tree needs only the order of a feature's values. The exact splitter gives every distinct value
a bin of its own; the histogram splitter lets neighbours share one. Bin 0 holds the missing
values, and a category's bin is its code plus 1.
"""

from typing import NamedTuple

import numpy as np

from gbdt_book.arrays import Floats, Integers, Matrix
from gbdt_book.machine.compiler import compiled
from gbdt_book.machine.threads import Threads
from gbdt_book.quantiles import ROUNDING, accumulate_weights, first_to_reach, sort_with_weights

MISSING = 0
MAX_BINS = 65_535


class Bins(NamedTuple):
    """The training matrix as bin numbers."""

    codes: Integers  # (d, n)
    n_levels: Integers  # (d,): 0 for a numeric feature
    offset: Integers  # (d + 1,): where each feature's bins start in a list of all bins
    low: Floats  # the least training value in each bin of that list
    high: Floats  # the greatest


def exact_bins(X: Matrix, n_levels: Integers, threads: Threads) -> tuple[Bins, Integers]:
    """A bin for each distinct value, and each feature's sorted list as exact.py wants it."""
    n, d = X.shape
    codes, order = np.empty((d, n), np.uint32), np.empty((d, n), np.int64)

    def bin_feature(j: int) -> Floats:
        x = X[:, j].astype(float)
        missing = np.isnan(x)
        present = np.flatnonzero(~missing)
        present = present[np.argsort(x[present])]  # NaN would slow the sort tenfold
        x = x[present]
        is_new = _starts_a_run(x)
        bins = (x + 1).astype(np.int64) if n_levels[j] else is_new.cumsum(dtype=np.int64)
        codes[j], codes[j, present] = MISSING, bins
        order[j] = np.concatenate([np.flatnonzero(missing), bins << 32 | present])
        return np.arange(float(n_levels[j])) if n_levels[j] else x[is_new]

    offset, values = _end_to_end(threads.map(bin_feature, range(d)))
    return Bins(codes, n_levels, offset, values, values), order


def quantile_bins(X: Matrix, w: Floats, n_levels: Integers, most: int, threads: Threads) -> Bins:
    """At most `most` bins of about equal weight for each numeric feature."""
    n, d = X.shape
    codes = np.empty((d, n), np.min_scalar_type(n_levels.max(initial=most)))

    def bin_feature(j: int) -> tuple[Floats, Floats]:
        x = X[:, j].astype(float)
        if n_levels[j]:
            codes[j] = np.nan_to_num(x + 1, nan=MISSING)
            return (np.arange(float(n_levels[j])),) * 2
        low, high = bin_ranges(x, w, most)
        padding = np.full((1 << len(high).bit_length()) - len(high), np.inf)
        _find_bins(x, np.concatenate([high, padding]), codes[j])
        return low, high

    lows, highs = zip(*threads.map(bin_feature, range(d)), strict=True)
    return Bins(codes, n_levels, *_end_to_end(list(lows)), _end_to_end(list(highs))[1])


def bin_ranges(x: Floats, w: Floats, max_bins: int) -> tuple[Floats, Floats]:
    """The least and greatest value in each bin.

    A common value gets a bin of its own, and the quantiles of the other values define the rest.
    """
    x, w = sort_with_weights(x, w)
    n_present = x.searchsorted(np.nan)
    x, w = x[:n_present], w[:n_present]
    is_new = _starts_a_run(x)
    if np.count_nonzero(is_new) <= max_bins:
        return x[is_new], x[is_new]
    common, other_values, cumulative = _separate_common_values(x, w, max_bins)
    edges = _find_common_value_edges(x, common, max_bins)
    quantiles = _find_quantiles(other_values, cumulative, max_bins - len(edges))
    high = np.unique(np.concatenate([edges, quantiles, x[-1:]]))
    low = x[np.append(0, x.searchsorted(high[:-1], side="right"))]
    return low, high


def _separate_common_values(x: Floats, w: Floats, n_bins: int) -> tuple[Floats, Floats, Floats]:
    """Return the common values of sorted x, the other values, and their cumulative weights.

    A value is common if its weight exceeds the mean weight per bin. Removing it and one bin
    lowers that mean, so the test is repeated until no value passes.
    """
    common = np.empty(0)
    while True:
        cumulative, n_free_bins = accumulate_weights(w), n_bins - len(common)
        candidates = np.unique(_find_quantiles(x, cumulative, n_free_bins))  # it must span one
        start, stop = x.searchsorted(candidates), x.searchsorted(candidates, side="right")
        weight = cumulative[stop - 1] - np.where(start > 0, cumulative[start - 1], 0)
        is_common = weight > (1 / n_free_bins + ROUNDING) * cumulative[-1]
        if not is_common.any():
            return common, x, cumulative
        common = np.append(common, candidates[is_common])
        # These bounds delimit runs of rows that are alternately kept and removed.
        run_lengths = np.diff(np.r_[0, np.c_[start, stop][is_common].ravel(), len(x)])
        keep = (np.arange(len(run_lengths)) % 2 == 0).repeat(run_lengths)
        x, w = x[keep], w[keep]


def _find_common_value_edges(x: Floats, common: Floats, max_bins: int) -> Floats:
    """The values of sorted x after which a bin ends so as to isolate the common values.

    The edges below them are omitted if they would take over half of the other values' bins.
    """
    upper_edges = common[common < x[-1]]
    all_edges = np.union1d(upper_edges, x[x.searchsorted(common[common > x[0]]) - 1])
    return (
        all_edges if len(all_edges) - len(common) <= (max_bins - len(common)) / 2 else upper_edges
    )


def _find_quantiles(x: Floats, cumulative: Floats, n_bins: int) -> Floats:
    """The `n_bins - 1` values of sorted x that end bins of equal weight."""
    return x[first_to_reach(cumulative, np.arange(1, n_bins) / n_bins)]


def _starts_a_run(x: Floats) -> np.ndarray:
    """Which of some sorted values differ from the one before."""
    is_new = np.ones(len(x), bool)
    is_new[1:] = x[1:] != x[:-1]
    return is_new


def _end_to_end(values: list[Floats]) -> tuple[Integers, Floats]:
    """Join the features' values, with a place for each missing bin. Also say where each starts."""
    offset = np.cumsum([0] + [1 + len(part) for part in values])
    return offset, np.concatenate([piece for part in values for piece in ([np.nan], part)])


@compiled
def _find_bins(x: Floats, high: Floats, codes: Integers) -> None:
    """Binary search, in a list whose length is a power of two.

    Each step finds one more binary digit of the bin number, for a whole block of values, so
    there is no branch to mispredict and no step waits for the one before it.
    """
    for start in range(0, len(x), 1024):
        values, below = x[start : start + 1024], codes[start : start + 1024]
        below[:] = 0
        stride = len(high) // 2
        while stride:
            middles = high[stride - 1 :: 2 * stride]
            for i in range(len(values)):
                below[i] = 2 * below[i] + (middles[below[i]] < values[i])
            stride //= 2
        for i in range(len(values)):
            below[i] = MISSING if np.isnan(values[i]) else below[i] + 1
