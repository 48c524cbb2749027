"""Training-row scores equal LightGBM's to 1e-6. It keeps gradients in float32."""

import lightgbm
import pytest
from numpy.testing import assert_allclose

from tests.boosting.cases import SPLITTERS, booster, scores
from tests.peers.tables import table

OBJECTIVES = {
    "squared_error": {"objective": "regression"},
    "log_loss": {"objective": "binary"},
    "multiclass": {"objective": "multiclass", "num_class": 3},
}
LIKE_OURS = {
    "min_data_in_bin": 1,
    "min_data_in_leaf": 0,  # LightGBM estimates row counts from Hessians
    "boost_from_average": False,
    "num_threads": 1,
    "verbose": -1,
}


@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize(("l2", "l1"), [(0, 0), (3, 0.5)])
@pytest.mark.parametrize("loss", OBJECTIVES)
def test_scores(loss, l2, l1, missing):
    X, y, w = table(5, 5000, loss, values=128, missing=missing)
    shared = {
        "learning_rate": 0.25,
        "max_leaf_nodes": 12,
        "l2_regularization": l2,
        "l1_regularization": l1,
        "min_child_weight": 20.5,
    }
    theirs = OBJECTIVES[loss] | LIKE_OURS | shared
    peer = lightgbm.train(theirs, lightgbm.Dataset(X, y, weight=w), 8)
    expected = peer.predict(X, raw_score=True, num_threads=1)
    ours = {"method": "newton", "init": "zero", "max_depth": None, "n_estimators": 8, **shared}
    for splitter in SPLITTERS:
        model = booster(loss, splitter=splitter, max_delta_step=None, **ours).fit(X, y, w)
        assert_allclose(scores(model, X), expected, rtol=0, atol=1e-6)
