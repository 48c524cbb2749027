"""A value that holds more than one bin's share of the weight takes one bin, not many."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gbdt_book import GBDTRegressor, RegressionTree
from tests.reference_bins import compute_bin_ranges

RARE_VALUES = np.arange(1.0, 301)


def get_thresholds(x, w=None, max_bins=255):
    """Every threshold between two bins, from a tree that is grown to full depth."""
    model = RegressionTree(splitter="histogram", max_bins=max_bins, max_depth=None)
    tree = model.fit(np.c_[x], x, w).tree_
    return sorted(tree.threshold[~tree.is_leaf])


@pytest.mark.parametrize("method", ["gradient", "newton"])
@pytest.mark.parametrize(
    "common_values", [[0], [20.5], [150], [280], [1000], [0, 1000], [0, 100, 200.5, 1000]], ids=str
)
def test_stump_separates_rare_values_beside_common_ones(common_values, method):
    x = np.append(np.repeat(common_values, 100_000), RARE_VALUES)
    stump = GBDTRegressor(n_estimators=1, max_depth=1, learning_rate=1, method=method)
    stump.set_params(splitter="histogram").fit(np.c_[x], x > 150)
    # 150 and 151 may share a bin, which moves a leaf of 150 rows by 1/150.
    assert_allclose(stump.predict([[50], [250]]), [0, 1], atol=0.007)
    assert len(get_thresholds(x)) >= 254 - len(common_values)


@pytest.mark.parametrize(
    ("w", "max_bins", "expected"),
    [
        ([90, 1, 1, 1, 1, 1, 1], 4, [1.5, 3.5, 5.5]),
        ([1, 1, 1, 1, 1, 1, 90], 4, [2.5, 4.5, 6.5]),
        ([1, 90, 1, 1, 1, 1, 1], 4, [1.5, 2.5, 4.5]),  # two edges, and the median of the rest
        ([900, 20, 1, 1, 1, 1], 4, [1.5, 2.5, 4.5]),  # 20 is common once 900 is removed
        ([1, 90, 1, 90, 1, 1, 1], 4, [2.5, 4.5, 5.5]),  # too few bins for the lower edges
        ([2, 1, 1, 2, 1, 1], 4, [1.5, 3.5, 4.5]),  # exactly one bin's share is not common
    ],
)
def test_thresholds_by_hand(w, max_bins, expected):
    x = np.arange(1, len(w) + 1)
    assert get_thresholds(x, w, max_bins) == expected
    assert get_thresholds(x.repeat(w), None, max_bins) == expected


def test_one_heavy_row_takes_one_bin():
    w = np.where(RARE_VALUES == 1, 1e9, 1)
    assert len(get_thresholds(RARE_VALUES, w)) == 254


def test_hundreds_of_common_values_leave_the_other_bins_to_the_rest():
    x = np.append(-np.arange(200).repeat(500), RARE_VALUES)
    assert len(get_thresholds(x)) == 254


@pytest.mark.parametrize("seed", range(60))
def test_thresholds_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    x, max_bins = rng.integers(40, size=60), int(rng.integers(2, 30))
    counts = np.minimum(rng.zipf(rng.uniform(1.5, 4), 60), 500)
    for w in counts, counts * rng.uniform(0.1, 1, 60):
        ranges = sorted(set(compute_bin_ranges(x, w, max_bins).values()))
        expected = [(ranges[i][1] + ranges[i + 1][0]) / 2 for i in range(len(ranges) - 1)]
        assert get_thresholds(x, w, max_bins) == expected
        assert len(ranges) <= max_bins
    assert get_thresholds(x.repeat(counts), None, max_bins) == get_thresholds(x, counts, max_bins)
