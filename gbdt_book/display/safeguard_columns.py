"""The columns of a leaf table that reconcile the formula's value with the one that is used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gbdt_book.arrays import Floats
from gbdt_book.boosting import TreeFit


def make_safeguard_columns(model: Any, fits: list[TreeFit], k: int) -> dict[str, NDArray[Any]]:
    """Columns by node for tree k of a round. All trees of the round get the same headings."""
    if all((_compute_formula_values(model, fit) == fit.tree.value).all() for fit in fits):
        return {}
    totals = {"observed": fits[k].observed, "expected": fits[k].expected}
    columns = {heading: column for heading, column in totals.items() if column is not None}
    columns["formula value"] = _compute_formula_values(model, fits[k])
    if model.l2_regularization_:
        columns["λ"] = np.full(len(fits[k].tree.nodes), model.l2_regularization_)
    if any(is_replaced.any() for fit in fits for is_replaced in fit.overrides.values()):
        columns["safeguard"] = _get_override_names(fits[k])
    return columns


def _compute_formula_values(model: Any, fit: TreeFit) -> Floats:
    """Under Newton's method, λ is part of the formula only if the user set it."""
    l2 = model.l2_regularization_
    if not (l2 and model.method == "newton" and model.l2_regularization == "auto"):
        return fit.formula_value
    H = np.asarray(fit.denominator)
    return np.divide(fit.formula_value * (H + l2), H, out=np.zeros(len(H)), where=H > 0)


def _get_override_names(fit: TreeFit) -> NDArray[Any]:
    """By node: the name of the last safeguard that replaced its value, or ""."""
    names = np.full(len(fit.tree.nodes), "", object)
    for name, is_replaced in fit.overrides.items():
        names[is_replaced] = name
    return names
