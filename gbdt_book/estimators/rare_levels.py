"""Selecting the levels of a categorical column that get a code. The rest count as missing."""

from gbdt_book.estimators.values import Level
from gbdt_book.trees.levels import MANY_LEVELS

MAX_LEVELS = 65_535
RARE_ROWS = 10  # a level with at least this many rows is never dropped


def select_levels(row_counts: dict[Level, int]) -> list[Level]:
    """The levels to encode, given the number of training rows of each.

    Among more than `MANY_LEVELS`, a level needs two rows: with one, its effect cannot be told from
    noise. That minimum rises, up to `RARE_ROWS`, while more than `MAX_LEVELS` levels would remain.
    """
    levels = list(row_counts)
    if len(levels) > MANY_LEVELS:
        for min_row_count in range(2, RARE_ROWS + 1):
            levels = [level for level in levels if row_counts[level] >= min_row_count]
            if len(levels) <= MAX_LEVELS:
                break
    return levels
