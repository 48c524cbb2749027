"""At default settings, probabilities on small tables are about as good as the best library's."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from gbdt_book import GBDTClassifier
from gbdt_book.datasets import load_penguins

TABLES = {
    "iris": lambda: datasets.load_iris(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "penguins": load_penguins,
}


@pytest.mark.parametrize("name", TABLES)
def test_log_loss_is_within_30_percent_of_the_best_peer(name):
    X, labels = TABLES[name]()
    y = np.unique(labels, return_inverse=True)[1]
    # On wine a library's loss varies fivefold between partitions, so small tables get more of them.
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=10 if len(y) < 200 else 2, random_state=0)

    def compute_log_loss(model):
        return -cross_val_score(model, X, y, cv=folds, scoring="neg_log_loss").mean()

    peers = (
        LGBMClassifier(verbose=-1, n_jobs=1),
        XGBClassifier(n_jobs=1),
        HistGradientBoostingClassifier(),
    )
    with threadpool_limits(1):
        best_peer_loss = min(map(compute_log_loss, peers))
    assert compute_log_loss(GBDTClassifier()) <= 1.3 * best_peer_loss
