"""What each parameter may be."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

from gbdt_book.losses import BUILT_IN
from gbdt_book.trees.bins import MAX_BINS

type Requirement = tuple[str, Callable[[Any], bool]]


def whole(least: float, most: float = math.inf) -> Requirement:
    words = f"an integer from {least:,} " + ("up" if most == math.inf else f"to {most:,}")
    return words, lambda v: isinstance(v, Integral) and _is_number(v) and least <= int(v) <= most


def number(words: str, test: Callable[[float], bool]) -> Requirement:
    return f"a number {words}", lambda v: _is_number(v) and test(v)


def one_of(*options: str | None) -> Requirement:
    words = " or ".join(map(repr, options))
    return words, lambda v: isinstance(v, str | None) and v in options


def either(*parts: Requirement) -> Requirement:
    return ", or ".join(words for words, _ in parts), lambda v: any(test(v) for _, test in parts)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


RANDOM_OBJECTS = np.random.RandomState, np.random.Generator
NONE = one_of(None)
PENALTY = number("from 0 up", lambda v: v >= 0)
SHARE = number("above 0 and at most 1", lambda v: 0 < v <= 1)
PROPER_SHARE = number("between 0 and 1", lambda v: 0 < v < 1)

REQUIREMENTS: dict[str, Requirement] = {
    "alpha": PROPER_SHARE,
    "n_estimators": whole(1),
    "learning_rate": number("above 0", lambda v: v > 0),
    "max_depth": either(whole(1), NONE),
    "max_leaf_nodes": either(whole(2), NONE),
    "min_samples_leaf": whole(1),
    "init": one_of("constant", "zero"),
    "method": one_of("gradient", "newton"),
    "max_delta_step": either(number("above 0", lambda v: v > 0), one_of("auto", None)),
    "l2_regularization": either(PENALTY, one_of("auto")),
    "l1_regularization": PENALTY,
    "min_split_gain": PENALTY,
    "min_child_weight": PENALTY,
    "splitter": one_of("exact", "histogram"),
    "max_bins": whole(2, MAX_BINS),
    "subsample": SHARE,
    "max_features": either(whole(1), SHARE, one_of("sqrt", "log2", None)),
    "n_iter_no_change": either(whole(1), NONE),
    "validation_fraction": PROPER_SHARE,
    "n_folds": whole(1),
    "random_state": either(
        whole(0, 2**32 - 1),
        ("a RandomState or Generator", lambda v: isinstance(v, RANDOM_OBJECTS)),
        NONE,
    ),
    "n_jobs": (
        "a non-zero integer or None",
        lambda v: v is None or (isinstance(v, Integral) and v != 0),
    ),
    "verbose": ("0 or 1", lambda v: isinstance(v, Integral | np.bool_)),
    # The settings of the built-in losses, besides alpha.
    "tau": PROPER_SHARE,
    "delta": either(("a number from 0 up", lambda v: isinstance(v, Real) and float(v) >= 0), NONE),
    "n_classes": whole(2),
    "k": whole(1),
}


def check_parameters(parameters: dict[str, Any]) -> None:
    """Refuse the first parameter that is out of its range."""
    for name, value in parameters.items():
        if name in REQUIREMENTS and not REQUIREMENTS[name][1](value):
            raise ValueError(f"{name} must be {REQUIREMENTS[name][0]}; got {value!r}.")
        if type(value) in BUILT_IN:
            check_parameters(vars(value))


def count_features(max_features: float | str | None, d: int) -> int:
    """How many of d features a node may look at."""
    if max_features is None:
        return d
    if isinstance(max_features, str):
        return max(int(math.sqrt(d) if max_features == "sqrt" else math.log2(d)), 1)
    if not isinstance(max_features, Integral):
        return max(int(max_features * d), 1)
    if max_features > d:
        raise ValueError(f"max_features is {max_features}, but X has only {d} feature(s).")
    return int(max_features)
