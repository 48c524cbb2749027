"""One feature's histogram for a node with far fewer rows than bins.

A two-level bitmap records the non-empty bins, so listing them in order and clearing them takes
time in proportion to the node's rows. The sums are the same integers as in a full histogram.
"""

from typing import NamedTuple

import numpy as np

from gbdt_book.arrays import Integers
from gbdt_book.machine.compiler import compilable
from gbdt_book.trees.scan import Scan

WORD_BITS = 32


class SparseHistogram(NamedTuple):
    """One thread's buffers. They are all zero between calls of `list_nonempty_bins`."""

    sums: Integers  # (bins, 3): Σg, Σh and the row count
    bin_bitmap: Integers  # a bit per bin, set if the bin is non-empty
    word_bitmap: Integers  # a bit per word of `bin_bitmap`, set if the word is non-zero


def allocate_sparse_histogram(n_bins: int) -> SparseHistogram:
    """Buffers for any feature of at most `n_bins` bins."""
    return SparseHistogram(
        np.zeros((n_bins, 3), np.int64),
        np.zeros(n_bins // WORD_BITS + 1, np.int64),
        np.zeros(n_bins // WORD_BITS**2 + 1, np.int64),
    )


@compilable
def list_nonempty_bins(
    histogram: SparseHistogram,
    rows: Integers,
    codes: Integers,
    pairs: Integers,
    mean: float,
    scan: Scan,
) -> int:
    """Write the bins of `rows` to `scan`, with cumulative sums. Return the number of bins."""
    sums, bin_bitmap, word_bitmap = histogram
    for row in rows:
        code = codes[row]
        sums[code, 0] += pairs[row, 0]
        sums[code, 1] += pairs[row, 1]
        sums[code, 2] += 1
        word = int(code) // WORD_BITS
        bin_bitmap[np.uintp(word)] |= 1 << int(code) % WORD_BITS
        word_bitmap[np.uintp(word // WORD_BITS)] |= 1 << word % WORD_BITS

    size = G = H = N = 0
    for group in range(len(word_bitmap)):
        while word_bitmap[group]:
            word = _pop_lowest_bit(word_bitmap, group)
            while bin_bitmap[np.uintp(word)]:
                code, i = np.uintp(_pop_lowest_bit(bin_bitmap, word)), np.uintp(size)
                G, H, N = G + sums[code, 0], H + sums[code, 1], N + sums[code, 2]
                sums[code, 0] = sums[code, 1] = sums[code, 2] = 0
                scan.code[i], scan.G[i], scan.H[i], scan.N[i] = code, G - mean * H, H, N
                size += 1
    return size


@compilable
def _pop_lowest_bit(bitmap: Integers, index: int) -> int:
    """Clear the lowest set bit of `bitmap[index]`. Return its index in the whole bitmap."""
    word = bitmap[np.uintp(index)]
    bitmap[np.uintp(index)] = word & (word - 1)
    exponent = int(np.float64(word & -word).view(np.int64) >> 52) - 1023  # of a power of two
    return index * WORD_BITS + exponent
