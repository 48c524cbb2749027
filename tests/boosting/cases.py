"""Seeded random tables, full of ties, and one way to fit any loss to them."""

import numpy as np

from gbdt_book import GBDTClassifier, GBDTRegressor

UNGUARDED = {"max_delta_step": None, "l2_regularization": 0}  # the textbook algorithm
SPLITTERS = ["exact", "histogram"]
CLASS_LOSSES = ["log_loss", "exponential", "multiclass"]
SMOOTH_LOSSES = ["squared_error", "poisson", *CLASS_LOSSES]
LOSSES = [*SMOOTH_LOSSES, "absolute_error", "quantile", "huber"]
LOSSES_AND_METHODS = [(loss, "gradient") for loss in LOSSES] + [
    (loss, "newton") for loss in SMOOTH_LOSSES
]

# 96 negatives, then 3 positives among 4 rows. From p = 0.03, each row's Hessian is 0.0291.
X_RARE = np.c_[np.arange(1, 101)]
Y_RARE = np.isin(X_RARE[:, 0], [97, 98, 100]).astype(int)


def features(rng, n, d=4, values=6, missing=0.0):
    """Whole numbers from 0, so that any column may be declared a category."""
    X = rng.integers(values, size=(n, d)).astype(float)
    X[rng.random((n, d)) < missing] = np.nan
    return X


def target(rng, X, loss):
    """Few distinct values, which depend a little on X. The first three rows hold every class."""
    signal = np.nan_to_num(np.sin(2 * X[:, 0]) + np.cos(X[:, -1]), nan=0.7)
    y = (2 * signal + 2 * rng.normal(size=len(X))).round()
    if loss in CLASS_LOSSES:
        y[:3] = -2, 0, 2
        return np.digitize(y, [-1, 1] if loss == "multiclass" else [1]).astype(float)
    return np.abs(y) if loss == "poisson" else y


def weights(rng, n):
    """Ones, counts with some zeros, tenths or arbitrary numbers. The first three are not 0."""
    counts = np.maximum(rng.integers(4, size=n), np.arange(n) < 3)
    return rng.choice([np.ones(n), counts, counts / 10, rng.uniform(0.1, 3, n)])


def pick(rng, *options):
    return options[rng.integers(len(options))]


def booster(loss, **options):
    if loss in CLASS_LOSSES:
        return GBDTClassifier(loss="log_loss" if loss == "multiclass" else loss, **options)
    return GBDTRegressor(loss=loss, **options)


def scores(model, X):
    """The scores f(x), before any link."""
    if hasattr(model, "decision_function"):
        return model.decision_function(X)
    return np.log(model.predict(X)) if getattr(model, "loss", "") == "poisson" else model.predict(X)
