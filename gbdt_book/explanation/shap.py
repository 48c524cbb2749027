"""Exact Shapley values of a forest's scores: path-dependent TreeSHAP (Lundberg and others, 2020).

A Shapley value is the integral over p of a slope (Owen, 1972), which for a tree is a polynomial, so
a few Gauss-Legendre points give it exactly. Linear TreeSHAP (Yu and others, 2022) brought the cost
down to nodes × depth; using these points is Quadrature-TreeSHAP (Wettenstein and others, 2026).
"""

from weakref import WeakKeyDictionary

import numpy as np

from gbdt_book.arrays import Floats, Integers, Matrix, Records, record
from gbdt_book.explanation.slopes import Points, add_slopes
from gbdt_book.machine.compiler import compiled
from gbdt_book.machine.threads import Threads
from gbdt_book.trees import Forest
from gbdt_book.trees.matrix import check_matrix
from gbdt_book.trees.steps import LEAF
from gbdt_book.trees.traversal import ROOT, TOTAL
from gbdt_book.trees.tree import end_to_end

MAX_PATH_FEATURES = 200  # they need 100 points, the most for which NumPy vouches
CELLS = 1 << 15  # in each working array, so that they stay in the processor's cache
COLUMNS = 256  # but with fewer than these, starting a loop costs more than running it
MAX_CELLS = 1 << 22  # and a huge tree must not fill the memory
TINY = 1e-280  # stands in for a share of 0, which could not be divided by

LINK = record(  # how a node hangs in its tree
    share=np.float64,  # of its parent's weight
    factor=np.float64,  # rate × value at a leaf, and 1 at a split
    parent=np.int32,
    earlier=np.int32,  # the way taken from the last split above on the same feature, or the root
    features=np.int32,  # how many different ones are split on above
)


class Explainer:
    """What TreeSHAP can work out about a forest before it sees a row."""

    def __init__(self, forest: Forest) -> None:
        self._walk = walk = forest.walk
        self._nodes, _, counts = end_to_end(forest.all_trees)
        self._links = np.zeros(len(self._nodes), LINK)
        self._links["factor"] = np.where(self._nodes["feature"] == LEAF, walk.payload, 1)
        self._K = forest.n_scores
        sizes = counts[:, 0].copy()
        self._most_nodes = int(sizes.max(initial=1))

        means = np.array(forest.start, float, ndmin=1)
        _link(self._nodes, self._links, walk.trees, sizes, np.empty(self._most_nodes), means)
        self.expected_value: float | Floats = float(means[0]) if self._K == 1 else means

        path_features = np.maximum.reduceat(self._links["features"], walk.trees[:, ROOT])
        self._path_features = int(path_features.max(initial=0))
        self._points = _points_for(path_features.clip(1, MAX_PATH_FEATURES))

    def shap_values(self, X: Matrix, n_jobs: int | None = 1) -> Floats:
        """Each feature's part in each row's score: shape (n, d), or (n, d, K) for K > 2 classes."""
        if self._path_features > MAX_PATH_FEATURES:
            raise ValueError(
                f"A path in this model splits on {self._path_features} different features, and "
                f"SHAP values allow {MAX_PATH_FEATURES}. Fit it with max_depth={MAX_PATH_FEATURES} "
                "or less."
            )
        X = check_matrix(X, self._walk.n_levels)
        n, d = X.shape
        values = np.empty((n, d, self._K))
        height = max(self._most_nodes, d * self._K)
        columns = min(max(CELLS // height, COLUMNS), MAX_CELLS // height)
        size = max(columns // self._points.p.shape[1], 1)

        def run(first: int) -> None:
            values[first : first + size] = self._integrate(X[first : first + size]).T

        if n <= size:
            run(0)
        else:
            with Threads(n_jobs) as threads:
                threads.map(run, range(0, n, size))
        return values[:, :, 0] if self._K == 1 else values

    def _integrate(self, X: Matrix) -> Floats:
        """The values of a block of rows, shape (K, d, n), from a column for each row and point."""
        (n, d), n_points = X.shape, self._points.p.shape[1]
        x = np.ascontiguousarray(np.tile(X, (n_points, 1)), float)
        keys = np.empty((len(self._walk.columns) + 1, n * n_points), np.int64)
        known, reach = np.empty((2, self._most_nodes, n * n_points))
        slopes = np.zeros((self._K, d, n * n_points))
        add_slopes(
            self._nodes, self._links, self._walk, self._points, x, keys, known, reach, slopes
        )
        # `sum` would group its terms by the array's shape, and a row's last bit would depend on n.
        return slopes.reshape(self._K, d, n_points, n).cumsum(axis=2)[:, :, -1]


def _points_for(path_features: Integers) -> Points:
    """Gauss-Legendre points on [0, 1], for trees with at most so many features on a path."""
    # A path through D features gives a slope of degree D − 1, and N points are exact to 2N − 1.
    needed = (path_features + 1) // 2
    most = int(needed.max(initial=1))
    p, weights = np.zeros((2, most + 1, most))
    for N in np.unique(needed):
        points, omega = np.polynomial.legendre.leggauss(N)
        p[N, :N] = chance = (points + 1) / 2
        weights[N, :N] = omega / 2 / (chance * (1 - chance))
    return Points(needed, p, weights)


_explainers: WeakKeyDictionary[Forest, Explainer] = WeakKeyDictionary()


def explainer(forest: Forest) -> Explainer:
    """A forest's explainer, kept while the forest lives: making it takes longer than one row."""
    if forest not in _explainers:
        _explainers[forest] = Explainer(forest)
    return _explainers[forest]


@compiled
def _link(
    all_nodes: Records,
    all_links: Records,
    trees: Integers,
    sizes: Integers,
    reach: Floats,
    means: Floats,
) -> None:
    """Fill in the links, and add each tree's weighted mean value to its score's mean."""
    for t in range(len(trees)):
        nodes, links = all_nodes[trees[t, ROOT] :], all_links[trees[t, ROOT] :]
        reach[0] = 1.0
        for v in range(sizes[t]):
            node = nodes[v]
            if node.feature == LEAF:
                means[trees[t, TOTAL]] += reach[v] * links[v].factor
                continue
            earlier = v
            while earlier and nodes[links[earlier].parent].feature != node.feature:
                earlier = links[earlier].parent
            links[v].earlier = earlier
            weight = nodes[node.left].weight + nodes[node.left + 1].weight
            for child in range(node.left, node.left + 2):
                link = links[child]
                link.parent, link.features = v, links[v].features + (earlier == 0)
                link.share = max(nodes[child].weight / weight, TINY) if weight else 0.5
                reach[child] = reach[v] * link.share
