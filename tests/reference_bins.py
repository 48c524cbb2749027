"""The histogram splitter's binning rule in naive Python. It shares no code with the engine."""

from itertools import pairwise
from math import fsum, isnan

TOLERANCE = 1e-12


def find_common_values(weights, max_bins):
    """Remove the heaviest value, and one bin, while it exceeds the mean weight per bin."""
    remaining, common = dict(weights), set()
    while True:
        heaviest = max(remaining, key=remaining.get)
        if (
            remaining[heaviest] / fsum(remaining.values())
            <= 1 / (max_bins - len(common)) + TOLERANCE
        ):
            return common
        common.add(heaviest)
        del remaining[heaviest]


def find_quantile(weights, q):
    """The least value whose cumulative weight reaches the share q of the total."""
    total = fsum(weights.values())
    return next(
        value
        for value in sorted(weights)
        if fsum(w for other, w in weights.items() if other <= value) >= (q - TOLERANCE) * total
    )


def find_edges(weights, max_bins):
    """The values after which a new bin starts."""
    if len(weights) <= max_bins:
        return set(weights)
    common = find_common_values(weights, max_bins)
    neighbours = list(pairwise(sorted(weights)))
    edges = {low for low, high in neighbours if low in common or high in common}
    if 2 * len(edges) > max_bins + len(common):
        edges = {low for low, _ in neighbours if low in common}
    others = {value: w for value, w in weights.items() if value not in common}
    bin_count = max_bins - len(edges)
    return edges | {find_quantile(others, k / bin_count) for k in range(1, bin_count)}


def compute_bin_ranges(x, w, max_bins):
    """For each present value, the least and greatest value of its bin."""
    values = {value for value in x if not isnan(value)}
    weights = {
        value: fsum(weight for other, weight in zip(x, w, strict=True) if other == value)
        for value in values
    }
    edges = find_edges(weights, max_bins)
    bin_index = {value: sum(edge < value for edge in edges) for value in values}
    members = {value: [v for v in values if bin_index[v] == bin_index[value]] for value in values}
    return {value: (min(members[value]), max(members[value])) for value in values}
