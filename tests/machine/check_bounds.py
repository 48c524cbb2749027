"""Check that numba's bounds checks are on. Only `make test-bounds` collects this file."""

import numpy as np
import pytest

from gbdt_book import RegressionTree
from gbdt_book.machine.compiler import compilable, compiled
from gbdt_book.machine.instructions import add_to_row
from gbdt_book.trees.grower import _weigh_splits


@compilable
def read_element(values, index):
    return values[index]


@compiled
def read_unsigned_index(values, index):
    return read_element(values, np.uintp(index))


@compiled
def increment_row(table, index):
    add_to_row(table, index, (1, 1, 1, 1))


# Each array is a view of a longer one, so that an unchecked access stays in allocated memory.
def test_nested_function_checks_bounds():
    assert read_unsigned_index(np.arange(4)[:2], 1) == 1
    with pytest.raises(IndexError):
        read_unsigned_index(np.arange(4)[:2], 2)


@pytest.mark.parametrize("index", [-1, 2])
def test_intrinsic_checks_bounds(index):
    with pytest.raises(IndexError):
        increment_row(np.zeros((4, 4), np.int64)[1:3], index)


def test_cached_engine_function_checks_bounds():
    nodes = RegressionTree().fit([[1], [2]], [3, 4]).trees_[0][0].nodes.copy()
    with pytest.raises(IndexError):
        _weigh_splits(nodes[:1])  # the root without its children
