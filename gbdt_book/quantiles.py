"""The one quantile rule, which medians, Huber's δ and histogram bins all follow.

The q-quantile is the first value whose cumulative weight reaches qW, where W is the total
weight. If it lands on qW exactly, the quantile is halfway to the next value. Under this rule an
integer weight means that many copies of the row, and the median is the familiar one.
"""

import numpy as np

from gbdt_book.arrays import Floats, Integers

ROUNDING = 1e-12  # the share of W by which a cumulative weight may miss and still count as equal


def quantile(values: Floats, w: Floats, q: float) -> float:
    """The weighted q-quantile of some values.

    >>> quantile(np.array([1.0, 2.0, 10.0, 20.0]), np.ones(4), 0.5)
    6.0
    """
    values, w = sort_with_weights(values, w)
    cumulative = accumulate_weights(w)
    low = values[first_to_reach(cumulative, q)]
    high = values[min(int(first_to_reach(cumulative, q + 2 * ROUNDING)), len(values) - 1)]
    return float(low if low == high else low / 2 + high / 2)


def sort_with_weights(values: Floats, w: Floats) -> tuple[Floats, Floats]:
    """The values in ascending order, NaN last, and their weights."""
    if w.min() == w.max():  # sorting values is several times quicker than sorting row numbers
        return np.sort(values), w
    order = np.argsort(values)
    return values[order], w[order]


def accumulate_weights(w: Floats) -> Floats:
    """Numbers in proportion to the cumulative weights. Equal weights give exact integers."""
    return np.arange(1.0, len(w) + 1) if w[0] == w[-1] and (w == w[0]).all() else w.cumsum()


def first_to_reach(cumulative: Floats, q: float | Floats) -> Integers:
    """The position of the first cumulative weight that reaches qW."""
    return cumulative.searchsorted((q - ROUNDING) * cumulative[-1])
