"""The histogram splitter's bins, seen through a tree that makes every cut it can."""

import numpy as np
import pytest

from gbdt_book import RegressionTree


@pytest.mark.parametrize(
    ("x", "w", "max_bins", "cuts"),
    [
        ([1, 2, 3, 4, 5, 6, 7, 8], None, 4, [2.5, 4.5, 6.5]),
        ([1, 2, 3, 4, 5, 6, 7], None, 2, [4.5]),  # the median stays on the left
        ([1, 2, 4, 8, 16, 1000], None, 3, [3, 12]),  # equal weights, not equal widths
        ([1, 2, 3, 4, 5, 6], [5, 1, 1, 1, 1, 1], 2, [1.5]),
        ([1, 2, 3, 4, 5, 6], [1, 1, 1, 1, 0, 0], 2, [2.5]),
        ([1, 1, 1, 1, 1, 1, 2, 3], None, 3, [1.5, 2.5]),  # few enough values for a bin each
        ([1, 1, 1, 1, 1, 1, 2, 3, 4, 5], None, 4, [1.5, 3.5, 4.5]),  # equal values stay together
        ([1, 2, 3, 4, np.nan, np.nan], None, 2, [2.5, np.inf]),  # the missing bin is extra
    ],
)
def test_cuts_by_hand(x, w, max_bins, cuts):
    model = RegressionTree(splitter="histogram", max_bins=max_bins, max_depth=None)
    tree = model.fit(np.c_[x], np.nan_to_num(x, nan=99), w).tree_
    assert sorted(tree.threshold[~tree.is_leaf]) == cuts


@pytest.mark.parametrize("max_bins", [2, 127, 128, 255, 256, 257])
def test_bins_hold_equal_numbers_of_rows(max_bins):
    x = np.random.default_rng(0).normal(size=3 * max_bins)
    model = RegressionTree(splitter="histogram", max_bins=max_bins, max_depth=None)
    tree = model.fit(np.c_[x], x).tree_
    assert tree.count[tree.leaves].tolist() == [3] * max_bins
