"""Gradient boosting and AdaBoost in plain Python, for the engine to be held to.

Nothing here is shared with the engine, and nothing is clever: every candidate split divides the
rows afresh, and every sum is taken from scratch. A table is a list of rows of floats, in which
NaN is a missing value. The options have the estimators' names.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import exp, fsum, inf, isclose, isnan, log

from tests.reference_bins import compute_bin_ranges

TIE = 1e-12


def dot(a, b):
    return fsum(u * v for u, v in zip(a, b, strict=True))


def sign(x):
    return (x > 0) - (x < 0)


def clip(x, limit):
    return max(-limit, min(limit, x))


def quantile(values, w, q):
    """The first value whose cumulative weight reaches qW; on a tie, halfway to the next."""
    pairs, W = sorted(zip(values, w, strict=True)), fsum(w)
    for i, (value, _) in enumerate(pairs[:-1]):
        excess = fsum(weight for _, weight in pairs[: i + 1]) - q * W
        if abs(excess) <= TIE * W:
            return value / 2 + pairs[i + 1][0] / 2
        if excess > 0:
            return value
    return pairs[-1][0]


@dataclass
class Split:
    feature: int
    missing_left: bool
    threshold: float = inf
    left_levels: frozenset = frozenset()
    right_levels: frozenset = frozenset()

    def goes_left(self, row):
        x = row[self.feature]
        if not self.left_levels:
            return self.missing_left if isnan(x) else x <= self.threshold
        return x in self.left_levels or (x not in self.right_levels and self.missing_left)


@dataclass(eq=False)
class Node:
    rows: list
    depth: int
    split: Split | None = None
    gain: float = 0.0
    margin: float = 0.0
    children: tuple = ()
    value: float = 0.0

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def predict(self, row):
        if not self.children:
            return self.value
        return self.children[0 if self.split.goes_left(row) else 1].predict(row)


@dataclass
class Grower:
    """Grows trees on the table X, given weighted pseudo-residuals g and weighted Hessians h."""

    X: list
    w: list
    max_depth: int | None = 3
    max_leaf_nodes: int | None = None
    min_samples_leaf: int = 1
    l2_regularization: float = 0.0
    l1_regularization: float = 0.0
    min_split_gain: float = 0.0
    min_child_weight: float = 0.0
    categorical_features: tuple = ()
    max_bins: float = inf

    def __post_init__(self):
        self.bins = [
            compute_bin_ranges(x, self.w, self.max_bins) for x in zip(*self.X, strict=True)
        ]

    def step(self, rows, g, h):
        """The penalised Newton step of some rows."""
        G, H = fsum(g[i] for i in rows), fsum(h[i] for i in rows)
        return sign(G) * max(abs(G) - self.l1_regularization, 0) / (H + self.l2_regularization)

    def score(self, rows, g, h):
        return self.step(rows, g, h) ** 2 * (fsum(h[i] for i in rows) + self.l2_regularization)

    def thresholds(self, j, rows):
        ranges = sorted({self.bins[j][self.X[i][j]] for i in rows})
        for (_, low), (high, _) in pairwise(ranges):
            middle = low / 2 + high / 2
            yield {"threshold": middle if low <= middle < high else low}
        yield {"threshold": inf}

    def subsets(self, j, rows, g, h):
        """The levels in order of their mean gradient, cut wherever that changes."""
        members = {x: [i for i in rows if self.X[i][j] == x] for x in {self.X[i][j] for i in rows}}
        mean = {x: fsum(g[i] for i in m) / fsum(h[i] for i in m) for x, m in members.items()}
        size = {x: fsum(abs(g[i]) for i in m) / fsum(h[i] for i in m) for x, m in members.items()}
        order = sorted(mean, key=mean.get, reverse=True)  # the gradient is minus the residual
        for k, (high, low) in enumerate(pairwise(order), start=1):
            if mean[high] - mean[low] > TIE * max(size[low], size[high]):
                yield {"left_levels": frozenset(order[:k]), "right_levels": frozenset(order[k:])}
        yield {"left_levels": frozenset(order)}

    def candidates(self, rows, g, h):
        """Every split of some rows, in the order that settles ties."""
        for j in range(len(self.X[0])):
            present = [i for i in rows if not isnan(self.X[i][j])]
            is_category = j in self.categorical_features
            for cut in (
                self.subsets(j, present, g, h) if is_category else self.thresholds(j, present)
            ):
                if len(present) < len(rows):
                    yield from (Split(j, True, **cut), Split(j, False, **cut))
                else:
                    left, right = map(self.weigh, self.divide(rows, Split(j, True, **cut)))
                    yield Split(j, left >= right - TIE * (left + right), **cut)

    def weigh(self, rows):
        return fsum(self.w[i] for i in rows)

    def divide(self, rows, split):
        left, right = [], []
        for i in rows:
            (left if split.goes_left(self.X[i]) else right).append(i)
        return left, right

    def allows(self, rows, h):
        return len(rows) >= self.min_samples_leaf and (
            fsum(h[i] for i in rows) >= self.min_child_weight
        )

    def node(self, rows, depth, g, h):
        """A leaf that knows its best split, if it has one."""
        if depth == self.max_depth:
            return Node(rows, depth)
        if self.l2_regularization == self.l1_regularization == 0:
            mean = self.step(rows, g, h)
            if all(isclose(g[i] / h[i], mean, rel_tol=1e-15) for i in rows):
                return Node(rows, depth)  # centring would leave nothing but rounding errors
            g = {i: g[i] - h[i] * mean for i in rows}
        unsplit, gains = self.score(rows, g, h), []
        for split in self.candidates(rows, g, h):
            left, right = self.divide(rows, split)
            if self.allows(left, h) and self.allows(right, h):
                gains.append((self.score(left, g, h) + self.score(right, g, h) - unsplit, split))
        best = max((gain for gain, _ in gains), default=0.0)
        H = fsum(h[i] for i in rows) + self.l2_regularization
        margin = TIE * max(best, fsum(abs(g[i]) for i in rows) ** 2 / H)
        if best <= margin:
            return Node(rows, depth)
        gain, split = next(pair for pair in gains if pair[0] >= best - margin)
        return Node(rows, depth, split, gain, margin)

    def grow(self, r, h, w):
        """A tree without leaf values, on the rows that have any weight."""
        g, h = ([u * v for u, v in zip(values, w, strict=True)] for values in (r, h))
        root = self.node([i for i, weight in enumerate(w) if weight > 0], 0, g, h)
        leaves = [root]  # the oldest first
        while len(leaves) != self.max_leaf_nodes and any(leaf.split for leaf in leaves):
            best = max((leaf for leaf in leaves if leaf.split), key=lambda leaf: leaf.gain)
            node = next(n for n in leaves if n.split and n.gain >= best.gain - best.margin)
            sides = self.divide(node.rows, node.split)
            node.children = tuple(self.node(rows, node.depth + 1, g, h) for rows in sides)
            leaves = [leaf for leaf in leaves if leaf is not node] + list(node.children)
        self.prune(root)
        for leaf in root.leaves():
            leaf.value = self.step(leaf.rows, g, h)
        return root

    def prune(self, node):
        for child in node.children:
            self.prune(child)
        if node.gain < self.min_split_gain and not any(child.children for child in node.children):
            node.children = ()


def start(loss, y, w, alpha):
    """The start scores: one, or one a class."""
    mean = dot(w, y) / fsum(w)
    if loss == "multiclass":
        logs = [log(dot(w, [v == k for v in y]) / fsum(w)) for k in range(int(max(y)) + 1)]
        return [value - fsum(logs) / len(logs) for value in logs]
    formulas = {
        "squared_error": lambda: mean,
        "absolute_error": lambda: quantile(y, w, 0.5),
        "huber": lambda: quantile(y, w, 0.5),
        "quantile": lambda: quantile(y, w, alpha),
        "poisson": lambda: log(mean),
        "log_loss": lambda: log(mean / (1 - mean)),
        "exponential": lambda: log(mean / (1 - mean)) / 2,
    }
    return [formulas[loss]()]


def huber_delta(y, f, w, alpha):
    sizes = [abs(u - v) for u, v in zip(y, f, strict=True)]
    missed = [(size, weight) for size, weight in zip(sizes, w, strict=True) if size > 0]
    return quantile(sizes, w, alpha) or (
        quantile(*zip(*missed, strict=True), alpha) if missed else 0
    )


def derivatives(loss, y, scores, k, alpha, delta):
    """One row's pseudo-residual and Hessian for its kth score."""
    f = scores[k]
    match loss:
        case "squared_error":
            return y - f, 1.0
        case "absolute_error":
            return sign(y - f), None
        case "quantile":
            return (alpha if y > f else alpha - 1 if y < f else 0.0), None
        case "huber":
            return clip(y - f, delta), None
        case "poisson":
            return y - exp(f), exp(f)
        case "exponential":
            s = 2 * y - 1
            return s * exp(-s * f), max(exp(-s * f), 1e-16)
        case "log_loss":
            p = 1 / (1 + exp(-f))
            return y - p, max(p * (1 - p), 1e-16)
        case "multiclass":
            p, K = exp(f) / fsum(map(exp, scores)), len(scores)
            return (y == k) - p, K / (K - 1) * max(p * (1 - p), 1e-16)


def friedman_leaf(loss, y, f, r, h, w, alpha, delta, l2):
    """The value of a leaf that holds these rows, under method="gradient"."""
    residuals = [u - v for u, v in zip(y, f, strict=True)]
    match loss:
        case "absolute_error":
            return quantile(residuals, w, 0.5)
        case "quantile":
            return quantile(residuals, w, alpha)
        case "huber":
            median = quantile(residuals, w, 0.5)
            return median + dot(w, [clip(e - median, delta) for e in residuals]) / fsum(w)
        case "poisson":
            return log((dot(w, y) + l2) / (dot(w, map(exp, f)) + l2)) if any(y) or l2 else -inf
    # The multiclass h includes K / (K − 1), which Friedman's method applies after adding λ.
    return dot(w, r) / (dot(w, h) + l2 * (1.5 if loss == "multiclass" else 1))


def without_weightless_rows(X, y, w):
    return zip(*[row for row in zip(X, y, w, strict=True) if row[2] > 0], strict=True)


def regression_tree(X, y, w, **shape):
    """The root of a least-squares tree."""
    X, y, w = without_weightless_rows(X, y, w)
    return Grower(X, w, **shape).grow(y, [1.0] * len(y), w)


def gradient_boosting(
    X,
    y,
    w,
    loss,
    n_estimators,
    learning_rate,
    alpha=0.9,
    init="constant",
    method="gradient",
    max_delta_step=None,
    l2_regularization=0.0,
    **shape,
):
    """A function from a row to the list of its scores."""
    X, y, w = without_weightless_rows(X, y, w)
    grower = Grower(X, w, l2_regularization=l2_regularization * (method == "newton"), **shape)
    f_0 = [value if init == "constant" else 0.0 for value in start(loss, y, w, alpha)]
    trees = [[] for _ in f_0]

    def scores(row):
        f = list(f_0)
        for k in range(len(f)):
            for tree in trees[k]:
                f[k] += learning_rate * tree.predict(row)
        return f

    for _ in range(n_estimators):
        F = [scores(row) for row in X]
        for k, f in enumerate(zip(*F, strict=True)):
            delta = huber_delta(y, f, w, alpha) if loss == "huber" else None
            pairs = [derivatives(loss, y[i], F[i], k, alpha, delta) for i in range(len(y))]
            r, h = zip(*pairs, strict=True)
            tree = grower.grow(r, h if method == "newton" else [1.0] * len(y), w)
            for leaf in tree.leaves():
                if method == "gradient":
                    columns = ([column[i] for i in leaf.rows] for column in (y, f, r, h, w))
                    leaf.value = friedman_leaf(loss, *columns, alpha, delta, l2_regularization)
                leaf.value = clip(leaf.value, max_delta_step or inf)
            trees[k].append(tree)
    return scores


def adaboost(X, y, w, n_estimators, learning_rate, **shape):
    """Each round's vote and tree, for y = ±1. A leaf whose classes tie says −1."""
    X, y, w = without_weightless_rows(X, y, w)
    grower, rounds = Grower(X, w, **shape), []
    for _ in range(n_estimators):
        grower.w = w = [weight / fsum(w) for weight in w]
        tree = grower.grow(y, [1.0] * len(y), w)
        for leaf in tree.leaves():
            leaf.value = 1 if leaf.value > TIE else -1
        wrong = [tree.predict(row) != label for row, label in zip(X, y, strict=True)]
        error = dot(w, wrong)
        if error >= 0.5 - TIE:
            break
        if error == 0:
            return [*rounds, (1 + fsum(vote for vote, _ in rounds), tree)]
        vote = learning_rate * log((1 - error) / error) / 2
        rounds.append((vote, tree))
        w = [weight * exp(vote if miss else -vote) for weight, miss in zip(w, wrong, strict=True)]
    return rounds
