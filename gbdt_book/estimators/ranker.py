"""Gradient-boosted trees that put the rows of each query in order: LambdaMART."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Tags

from gbdt_book.arrays import Floats, Integers
from gbdt_book.boosting import Data
from gbdt_book.estimators.boosted import BoostedModel
from gbdt_book.estimators.input_warnings import warn_user
from gbdt_book.estimators.parameters import check_parameters
from gbdt_book.estimators.saving import loadable
from gbdt_book.estimators.targets import check_row_counts, read_column, read_numbers, read_weights
from gbdt_book.estimators.validation import blaming_validation_data
from gbdt_book.losses import Loss
from gbdt_book.losses.ranking import MAX_GRADE, LambdaRank


@loadable
@dataclass(eq=False, repr=False, kw_only=True)
class GBDTRanker(BoostedModel):
    """LambdaMART: gradient-boosted trees whose scores order each query's rows for NDCG@k.

    `k` (default 10) is the number of positions that count. The other parameters and attributes
    are as in `GBDTRegressor`. The loss in `train_score_` and `validation_score_` is 1 − NDCG@k,
    `subsample` and `validation_fraction` are shares of the queries, and the start is always 0.

    >>> X, y, qid = [[1], [2], [3], [11], [12]], [0, 2, 1, 0, 1], ["a", "a", "a", "b", "b"]
    >>> model = GBDTRanker().fit(X, y, qid=qid)
    >>> (-model.predict([[1], [2], [3]])).argsort().tolist()
    [1, 2, 0]
    >>> round(model.score(X, y, qid=qid), 6)
    1.0
    """

    k: int = 10

    # Nothing works without the queries, so scikit-learn's routing need not be asked to send them.
    __metadata_request__fit: ClassVar = {"qid": True, "qid_val": True}
    __metadata_request__score: ClassVar = {"qid": True}

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        qid: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        qid_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Learn from grades y (whole numbers from 0, best highest) and each row's query, `qid`.

        The rows may come in any order. A weight belongs to a query, so its rows must have the
        same one, except that a weight of 0 drops a row.
        """
        given = {"X_val": X_val, "y_val": y_val, "sample_weight_val": sample_weight_val}
        return self._finish(self._fit(X, y, sample_weight, qid=qid, qid_val=qid_val, **given))

    def predict(self, X: Any) -> Floats:
        """A score for each row. Show a query's rows highest first; the size means nothing else."""
        return self._scores(X)

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """`predict` after each round."""
        return self._staged_scores(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, qid: Any = None) -> float:
        """The mean over queries of NDCG@k. See `mean_ndcg`."""
        return mean_ndcg(y, self.predict(X), qid=qid, k=self.k, sample_weight=sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **extra: Any) -> Generator[Any]:
        check_row_counts(X=X, y=y, sample_weight=sample_weight, qid=extra.get("qid"))
        query = _read_queries(extra.get("qid"), y, sample_weight)
        return super()._fit(X, y, sample_weight, query=query, **extra)

    def _split(  # type: ignore[override]
        self,
        data: Data,
        random: np.random.Generator,
        *,
        query: Integers,
        qid: Any,  # already encoded as `query`
        qid_val: Any = None,
        **given: Any,
    ) -> tuple[Data, Data | None]:
        if (qid_val is None) != (given.get("X_val") is None):
            raise ValueError("To validate on your own rows, pass X_val, y_val and qid_val.")
        data, held_out = super()._split(_by_query(data, query), random, **given)
        if held_out is not None and qid_val is not None:
            with blaming_validation_data():
                query = _read_queries(qid_val, given["y_val"], given.get("sample_weight_val"))
            held_out = _by_query(held_out, query)
        if held_out is not None and not _has_ranked_pair(held_out):
            cause = "two different grades" if held_out.y[:, 0].any() else "a relevant row"
            warn_user(
                f"No validation query has {cause}, so validation_score_ is constant and early "
                "stopping keeps only the first round. Check y_val and qid_val, or increase "
                "validation_fraction."
            )
        return data, held_out

    def _encode_target(self, y: NDArray[Any], learn: bool) -> Floats:
        return _read_grades(y)

    def _choose_loss(self, data: Data) -> Loss:
        if not _has_ranked_pair(data):
            warn_user(
                "No query has two different grades, so there is no order to learn and every "
                "score will be 0. Check that the rows of a query share one qid."
            )
        return LambdaRank(int(self.k))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.positive_only = True
        return tags


def mean_ndcg(y: Any, scores: Any, *, qid: Any, k: int = 10, sample_weight: Any = None) -> float:
    """The mean over queries of NDCG@k, for any model's scores. Grade y is worth 2ʸ − 1.

    As in scikit-learn's `ndcg_score`, tied rows share their positions, and a query with no
    relevant row counts as 0. Weights are as in `GBDTRanker.fit`.

    >>> round(mean_ndcg([0, 1], [0.9, 0.2], qid=["a", "a"]), 3)
    0.631
    """
    check_parameters({"k": k})
    y, f = read_column(y, "y"), read_numbers(scores, "scores")
    if len(f) != len(y) or not len(y):
        raise ValueError(f"NDCG needs a score for each grade; got {len(f)} for {len(y)}.")
    query, w = _read_queries(qid, y, sample_weight), read_weights(sample_weight, len(y))
    used = w > 0
    data = _by_query(Data(f[used, None], _read_grades(y[used]), w[used]), query)
    loss, weight = LambdaRank(k).total(data.y, data.X[:, 0].astype(float), data.w)
    return float(1 - loss / weight)


def _has_ranked_pair(data: Data) -> bool:
    """Whether any query has rows of two different grades."""
    new_grade, new_query = (np.diff(data.y, axis=0) != 0).T
    return bool((new_grade & ~new_query).any())


def _read_grades(y: NDArray[Any]) -> Floats:
    grades = read_numbers(y, "y")
    if (bad := (grades != grades.round()) | (grades < 0) | (grades > MAX_GRADE)).any():
        raise ValueError(
            f"y must hold grades of relevance, whole numbers from 0 to {MAX_GRADE}, but has "
            f"{grades[bad][0]:g}. Cut other measures into a few grades, with the best highest."
        )
    return grades


def _read_queries(qid: Any, y: Any, sample_weight: Any) -> Integers:
    """The query of each row that has any weight, numbered from 0 in the order of their names."""
    if qid is None:
        raise ValueError(
            "A ranker needs each row's query: pass qid=. In a pipeline or a search, first call "
            "sklearn.set_config(enable_metadata_routing=True)."
        )
    qid, n = read_column(qid, "qid"), len(read_column(y, "y"))
    if len(qid) != n:
        raise ValueError(
            f"qid has {len(qid)} values, but y has {n}. It names the query of each row; if you "
            "have the sizes of the queries, pass np.repeat(np.arange(len(sizes)), sizes)."
        )
    w = read_weights(sample_weight, n)
    qid, w = qid[w > 0], w[w > 0]
    query, names = pd.factorize(qid, sort=True)
    shared = np.empty(len(names))
    shared[query] = w
    if (differs := w != shared[query]).any():
        raise ValueError(
            f"sample_weight differs within query {qid[differs][0]}. A weight belongs to a whole "
            "query, so give its rows the same one, or 0 to drop a row."
        )
    return query


def _by_query(data: Data, query: Integers) -> Data:
    """Bring each query's rows together, and put its number beside their grades."""
    order = slice(None) if (np.diff(query) >= 0).all() else query.argsort(kind="stable")
    y = np.array([data.y[order], query[order]]).T
    return Data(data.X[order], y, data.w[order], query[order])
