"""A sum of trees: the model that every estimator in the book ends up with."""

from collections.abc import Iterator, Sequence

import numpy as np

from gbdt_book.arrays import Floats, Integers, Matrix, Scores
from gbdt_book.machine.threads import Threads
from gbdt_book.trees.matrix import check_matrix
from gbdt_book.trees.traversal import ROOT, TOTAL, VISITS_A_TASK, Walk, plan_walk
from gbdt_book.trees.tree import Tree, end_to_end


class Forest:
    """The model f(x) = start + Σ_m rates[m] × trees[m](x), with a tree a class in each round."""

    def __init__(
        self, start: float | Floats, trees: Sequence[Sequence[Tree]], rates: Sequence[float]
    ) -> None:
        self.start = start
        self.trees = [list(round_trees) for round_trees in trees]
        self.rates = np.array(rates, float)
        self._starts = np.array(start, float, ndmin=1)
        self.n_scores = len(self._starts)

        nodes, level_bits, sizes = end_to_end(self.all_trees)
        payload = self.rates.repeat(self.n_scores).repeat(sizes[:, 0]) * nodes["value"]
        n_levels = self.trees[0][0].n_levels if self.trees else np.empty(0, np.int64)
        self._schema = self.trees[0][0].schema if self.trees else None
        self.walk = plan_walk(nodes, level_bits, sizes, payload, n_levels)
        self.walk.trees[:, TOTAL] = np.arange(len(sizes)) % self.n_scores

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Forest, (self.start, self.trees, self.rates)  # the rest is a copy, for speed

    @property
    def all_trees(self) -> list[Tree]:
        """The trees in one list: round by round, and class by class within a round."""
        return [tree for round_trees in self.trees for tree in round_trees]

    def scores(self, X: Matrix, n_jobs: int | None = 1) -> Scores:
        """f(x) for each row: shape (n,), or (n, K) for K > 2 classes."""
        return self._shaped(_add_up(self.walk, self._check_matrix(X), self._starts, n_jobs))

    def staged_scores(self, X: Matrix, n_jobs: int | None = 1) -> Iterator[Scores]:
        """f_1(x), f_2(x) and so on."""
        return self._generate_scores(self._check_matrix(X), n_jobs)

    def _generate_scores(self, X: Matrix, n_jobs: int | None) -> Iterator[Scores]:
        f = self._starts[:, None]
        for trees in self.walk.trees.reshape(-1, self.n_scores, self.walk.trees.shape[1]):
            f = f + _add_up(self.walk._replace(trees=trees), X, np.zeros(self.n_scores), n_jobs)
            yield self._shaped(f.copy())

    def leaves(self, X: Matrix, n_jobs: int | None = 1) -> Integers:
        """The node number of the leaf that each row reaches in each tree: shape (n, rounds, K)."""
        X, trees = self._check_matrix(X), self.walk.trees.copy()
        trees[:, TOTAL] = np.arange(len(trees))
        walk = self.walk._replace(payload=np.arange(float(len(self.walk.steps))), trees=trees)
        found = _add_up(walk, X, -trees[:, ROOT].astype(float), n_jobs)
        return found.T.astype(np.int32, order="C").reshape(len(X), len(self.trees), self.n_scores)

    def _check_matrix(self, X: Matrix) -> Matrix:
        return check_matrix(X, self.walk.n_levels, self._schema)

    def _shaped(self, totals: Floats) -> Scores:
        return totals[0] if self.n_scores == 1 else totals.T


def _add_up(walk: Walk, X: Matrix, start: Floats, n_jobs: int | None) -> Floats:
    if len(X) * len(walk.trees) <= VISITS_A_TASK:
        return walk.add_up(X, start)
    with Threads(n_jobs) as threads:
        return walk.add_up(X, start, threads)
