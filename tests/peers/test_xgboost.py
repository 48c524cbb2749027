"""Training-row scores equal those of XGBoost's exact method to 1e-5. It works in float32."""

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose

from gbdt_book import GBDTClassifier
from gbdt_book.losses import MultinomialLoss
from tests.boosting.cases import SPLITTERS, booster, scores
from tests.peers.tables import table

OBJECTIVES = {"squared_error": "reg:squarederror", "log_loss": "binary:logistic"}
PENALTIES = {  # λ, α, γ and the least child weight
    "none": (0, 0, 0, 0),
    "lambda": (5, 0, 0, 0),
    "alpha": (0, 1, 0, 0),
    "gamma": (0, 0, 2, 0),
    "child weight": (0, 0, 0, 8),
    "all": (2, 0.5, 1, 3),
}


class XGBoostSoftmax(MultinomialLoss):
    """The multinomial loss with XGBoost's Hessian, |p − y|."""

    step_factor = 1.0

    def hessian(self, y, f):
        return np.abs(self.negative_gradient(y, f))


def ours(l2, l1, gamma, child_weight):
    return {
        "method": "newton",
        "init": "zero",
        "max_delta_step": None,
        "n_estimators": 10,
        "learning_rate": 0.25,
        "max_depth": 3,
        "l2_regularization": l2,
        "l1_regularization": l1,
        "min_split_gain": gamma,
        "min_child_weight": child_weight,
    }


def theirs(X, y, w, l2, l1, gamma, child_weight, **objective):
    parameters = {"tree_method": "exact", "eta": 0.25, "max_depth": 3, "nthread": 1, **objective}
    parameters |= {"lambda": l2, "alpha": l1, "gamma": gamma, "min_child_weight": child_weight}
    zeros = np.zeros((len(y), objective.get("num_class", 1)))
    data = xgboost.DMatrix(X, y, weight=w, base_margin=zeros, nthread=1)
    return xgboost.train(parameters, data, 10).predict(data, output_margin=True)


@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("penalties", PENALTIES)
@pytest.mark.parametrize("loss", OBJECTIVES)
def test_regression_and_two_classes(loss, penalties, missing):
    X, y, w = table(3, 600, loss, missing=missing)
    expected = theirs(X, y, w, *PENALTIES[penalties], objective=OBJECTIVES[loss])
    for splitter in SPLITTERS:
        model = booster(loss, splitter=splitter, max_bins=600, **ours(*PENALTIES[penalties]))
        assert_allclose(scores(model.fit(X, y, w), X), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("missing", [0, 0.15])
def test_three_classes_through_a_loss_object(missing):
    X, y, w = table(4, 600, "multiclass", missing=missing)
    expected = theirs(X, y, w, *PENALTIES["all"], objective="multi:softprob", num_class=3)
    model = GBDTClassifier(loss=XGBoostSoftmax(3), **ours(*PENALTIES["all"])).fit(X, y, w)
    assert_allclose(model.decision_function(X), expected, rtol=0, atol=1e-5)
