"""Upgrading a saved model's description from each format version to the next."""

import math
from collections.abc import Callable
from typing import Any

from gbdt_book.losses import Loss, PoissonLoss

type Description = dict[str, Any]  # {"class", "parameters", "fitted"}, as in model.json


def migrate_version_1(saved: Description, custom_loss: Loss | None) -> Description:
    """Set the safeguards that version 1 applied: none, except a bound of 1 under Poisson loss."""
    parameters, fitted = dict(saved["parameters"]), dict(saved["fitted"])
    if saved["class"] == "LeafEncoder" and parameters.get("estimator") is None:
        parameters["estimator"] = {"class": "GBDTClassifier", "parameters": {}, "fitted": {}}
    if saved["class"] in ("GBDTRegressor", "GBDTClassifier", "GBDTRanker"):
        match parameters.get("loss"):
            case "poisson" | {"loss": "PoissonLoss"}:
                bound = 1.0
            case {"own_loss": _}:  # version 1 read the bound from the loss's `largest_step`
                inherited = 1.0 if isinstance(custom_loss, PoissonLoss) else math.inf
                bound = float(getattr(custom_loss, "largest_step", inherited))
            case _:
                bound = math.inf
        parameters["max_delta_step"] = bound if bound < math.inf else None
        l2 = parameters.setdefault("l2_regularization", 0.0)
        if fitted:
            fitted["max_delta_step_"] = parameters["max_delta_step"]
            fitted["l2_regularization_"] = float(l2)
    return saved | {"parameters": parameters, "fitted": fitted}


# By the version that each reads. The reader applies them to every model in a file.
MIGRATIONS: dict[int, Callable[[Description, Loss | None], Description]] = {1: migrate_version_1}
