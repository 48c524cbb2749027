"""The values that "auto" stands for in `max_delta_step` and `l2_regularization` (chapter 6)."""

import numpy as np

from gbdt_book.boosting import Data
from gbdt_book.losses import ExponentialLoss, LambdaRank, Loss
from gbdt_book.losses.regression import has_poisson_leaves

MIN_PENALIZED_ROWS = 50  # smaller tables get the formulas as they are worked by hand
# λ is 1 for minority row counts in this range. Below it, λ = 1 would outweigh the minority's whole
# Hessian. Above it, the default trees underfit, and λ = 1 would slow them further.
MIN_MINORITY_ROWS, MAX_MINORITY_ROWS = 4, 200
MAX_EVENT_FRACTION = 0.02  # Poisson's λ is one event, but at most this fraction of Σ w y


def has_log_scale_scores(loss: Loss, is_classifier: bool) -> bool:
    """Whether scores are log-odds or log counts, so that a step has no unit."""
    return is_classifier or has_poisson_leaves(loss) or isinstance(loss, LambdaRank)


def choose_l2_regularization(loss: Loss, data: Data, is_classifier: bool) -> float:
    """The default λ. It counts a row of integer weight as that many rows."""
    row_weight = min(float(data.w.mean()), 1.0)  # λ must not dominate small weights
    if round(data.w.sum() / row_weight, 6) < MIN_PENALIZED_ROWS:
        return 0.0
    if has_poisson_leaves(loss):
        return min(row_weight, MAX_EVENT_FRACTION * float((data.w * data.y).sum()))
    if not is_classifier or isinstance(loss, ExponentialLoss):  # exponential steps are within ±1
        return 0.0
    class_weights = np.sort(np.bincount(data.y.astype(np.intp), data.w))
    minority_rows = float(class_weights[:-1].sum()) / row_weight
    return row_weight * min(minority_rows / MIN_MINORITY_ROWS, 1, MAX_MINORITY_ROWS / minority_rows)
