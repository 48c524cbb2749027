"""More rows than an int32 can index are refused before anything is copied."""

import tracemalloc

import numpy as np
import pytest

from gbdt_book import (
    AdaBoostClassifier,
    GBDTClassifier,
    GBDTRanker,
    GBDTRegressor,
    LeafEncoder,
    RegressionTree,
)

BASIC = {"X": [[0], [1]], "y": [0, 1], "sample_weight": [1, 1]}
VALIDATED = BASIC | {f"{name}_val": values for name, values in BASIC.items()}
INPUTS = {
    RegressionTree: BASIC,
    AdaBoostClassifier: BASIC,
    LeafEncoder: BASIC,
    GBDTRegressor: VALIDATED,
    GBDTClassifier: VALIDATED,
    GBDTRanker: VALIDATED | {"qid": [0, 0], "qid_val": [0, 0]},
}


@pytest.mark.parametrize(
    ("estimator", "name"), [(estimator, name) for estimator in INPUTS for name in INPUTS[estimator]]
)
def test_too_many_rows_are_refused_without_allocating(estimator, name):
    oversized = np.broadcast_to(1.0, (2**31, 1) if name.startswith("X") else 2**31)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"{name} has 2,147,483,648 rows.* 2,147,483,647"):
            estimator().fit(**INPUTS[estimator] | {name: oversized})
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 10**7
