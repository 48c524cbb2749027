"""The book's data: the worked examples, three real tables and generated search results.

Every loader returns the features ``X`` as a DataFrame and the target ``y`` as a Series.
Nothing is downloaded. ``inspect_csv``, ``tidy_cells`` and ``check_table`` are for your own table.
"""

from gbdt_book.datasets.checking import check_table
from gbdt_book.datasets.examples import (
    adaboost_points,
    four_ages,
    heights,
    ten_points,
    three_classes,
    two_classes,
)
from gbdt_book.datasets.reading import inspect_csv
from gbdt_book.datasets.real import data_path, load_bikes, load_flights, load_penguins
from gbdt_book.datasets.search import make_search_results
from gbdt_book.datasets.tidying import tidy_cells

__all__ = [
    "adaboost_points",
    "check_table",
    "data_path",
    "four_ages",
    "heights",
    "inspect_csv",
    "load_bikes",
    "load_flights",
    "load_penguins",
    "make_search_results",
    "ten_points",
    "three_classes",
    "tidy_cells",
    "two_classes",
]
