"""What every estimator shares: reading tables, setting up a grower, and scoring rows."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from gbdt_book.arrays import Floats, Integers, Matrix, Scores
from gbdt_book.boosting import Data
from gbdt_book.estimators.archive import require
from gbdt_book.estimators.column_names import check_column_names, drop_index_columns
from gbdt_book.estimators.columns import Columns
from gbdt_book.estimators.frames import refuse_other_containers
from gbdt_book.estimators.input_warnings import warn_if_leaf_limit_unreachable, warn_if_misaligned
from gbdt_book.estimators.parameters import check_parameters, count_features
from gbdt_book.estimators.saving import Saveable
from gbdt_book.estimators.targets import check_row_counts, read_column, read_numbers, read_weights
from gbdt_book.explanation.importance import gain_importance
from gbdt_book.explanation.shap import explainer
from gbdt_book.losses import Loss
from gbdt_book.machine.threads import Threads
from gbdt_book.trees import Forest, Grower, Rules, Tree


@dataclass(eq=False, repr=False, kw_only=True)
class TreeModel(Saveable):
    """A model whose score is a sum of trees. A subclass says how to find them, in `_learn`."""

    max_depth: int | None = 3
    max_leaf_nodes: int | None = None
    min_samples_leaf: int = 1
    max_features: float | str | None = None
    splitter: str = "exact"
    max_bins: int = 255
    categorical_features: Any = "from_dtype"
    random_state: Any = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table X (an array, or a pandas or polars frame) and its targets y."""
        return self._finish(self._fit(X, y, sample_weight))

    def apply(self, X: Any) -> Integers:
        """The node number of each row's leaf in each tree: shape (n, rounds)."""
        return self._leaves(X)[:, :, 0]

    @property
    def trees_(self) -> list[list[Tree]]:
        """The trees, by round and then by class."""
        check_is_fitted(self)
        return self.forest_.trees

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the gain of all splits."""
        check_is_fitted(self)
        return gain_importance(self.forest_, self.n_features_in_)

    def shap_values(self, X: Any) -> Floats:
        """Each feature's part in each row's score: shape (n, d), or (n, d, K) for K > 2 classes.

        A row's values add up to its score less `expected_value_`. They are exact Shapley values,
        where a split on an unknown feature is averaged by the training weight on its two sides.
        A model with a path through more than 200 different features is refused.
        """
        X = self._encode(X)
        return explainer(self.forest_).shap_values(X, self.n_jobs)

    @property
    def expected_value_(self) -> float | Floats:
        """The score when no feature is known, from which SHAP values start. One for each score."""
        check_is_fitted(self)
        return copy(explainer(self.forest_).expected_value)

    def _learn(self, data: Data, threads: Threads, **extra: Any) -> Iterator[Any]:
        """Set `forest_`, yielding a record of each round on the way."""
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, sample_weight: Any, **extra: Any) -> Generator[Any]:
        check_parameters(self.get_params(deep=False))
        model = copy(self)  # a fit that fails or is interrupted leaves the last one whole
        validation = {name: extra[name] for name in sorted(extra) if name.endswith("_val")}
        check_row_counts(X=X, y=y, sample_weight=sample_weight, **validation)
        warn_if_leaf_limit_unreachable(self.max_leaf_nodes, self.max_depth)
        warn_if_misaligned(X=X, y=y, sample_weight=sample_weight, qid=extra.get("qid"))
        warn_if_misaligned(**validation)
        with Threads(self.n_jobs) as threads:
            yield from model._learn(model._read(X, y, sample_weight, learn=True), threads, **extra)
        self.__dict__ = model.__dict__

    def _finish(self, rounds: Generator[Any]) -> Self:
        try:
            deque(rounds, maxlen=0)  # run through them, keeping none
        finally:
            rounds.close()  # after Ctrl-C, this is what stops the threads
        return self

    def _read(self, X: Any, y: Any, sample_weight: Any, learn: bool = False) -> Data:
        """Check and encode a table, and drop its rows of weight 0."""
        y = read_column(y, "y")
        w = read_weights(sample_weight, len(y))
        used = w > 0
        if learn:
            self.columns_, matrix = Columns.learn(X, self.categorical_features, used)
            validate_data(self, drop_index_columns(X), skip_check_array=True)
            self.columns_.warn_if_ignored()
        elif len(matrix := self._encode(X)) != len(y):
            raise ValueError(f"X has {len(matrix)} rows, but y has {len(y)}.")
        if not used.all():
            matrix, y, w = matrix[used], y[used], w[used]
        return Data(matrix, self._encode_target(y, learn), w)

    def _encode_target(self, y: NDArray[Any], learn: bool) -> Floats:
        return read_numbers(y, "y")

    def _grower(self, data: Data, threads: Threads, random: Any, **penalties: float) -> Grower:
        n, d = data.X.shape
        rules = Rules(
            max_depth=int(min(self.max_depth or n, n)),
            max_leaves=int(min(self.max_leaf_nodes or n, n)),
            best_first=self.max_leaf_nodes is not None,
            min_samples_leaf=int(min(self.min_samples_leaf, n)),
            max_features=count_features(self.max_features, d),
            **penalties,
        )
        max_bins = int(self.max_bins) if self.splitter == "histogram" else None
        columns = self.columns_
        return Grower(data.X, data.w, columns.n_levels, rules, max_bins, threads, random, columns)

    def _random(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.Generator):
            return self.random_state
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _encode(self, X: Any) -> Matrix:
        # scikit-learn's checks take longer than predicting a row, so skip those that cannot fail.
        fitted = vars(self)
        is_plain = type(X) is np.ndarray and X.shape[1:] == (fitted.get("n_features_in_"),)
        if not is_plain or "feature_names_in_" in fitted:
            self._check_columns(X)
        return self.columns_.encode(X, warn_unseen=True)

    def _check_columns(self, X: Any) -> None:
        check_is_fitted(self)
        refuse_other_containers(X)
        X = drop_index_columns(X, self.columns_.names)
        is_rows = isinstance(X, list | tuple) and X and isinstance(X[0], list | tuple | np.ndarray)
        if is_rows or len(getattr(X, "shape", ())) == 2:  # the encoder explains other shapes better
            validate_data(self, X, reset=False, skip_check_array=True)
        check_column_names(X, self.columns_.names, hasattr(self, "feature_names_in_"))

    def _scores(self, X: Any) -> Scores:
        X = self._encode(X)
        return self.forest_.scores(X, self.n_jobs)

    def _staged_scores(self, X: Any) -> Iterator[Scores]:
        X = self._encode(X)
        return self.forest_.staged_scores(X, self.n_jobs)

    def _leaves(self, X: Any) -> Integers:
        X = self._encode(X)
        return self.forest_.leaves(X, self.n_jobs)

    def _n_scores(self, loss: Loss | None) -> int:
        """How many scores a row this model has under a loss."""
        return 1

    def _check_loaded(self) -> None:
        self._require(forest_=Forest, columns_=Columns, n_features_in_=int)
        names = self.columns_.names
        require(self.n_features_in_ == len(names), "n_features_in_ disagrees with the columns")
        names_in = list(getattr(self, "feature_names_in_", names))
        require(names_in == names, "feature_names_in_ disagrees with the columns")
        K = self._n_scores(vars(self).get("loss_"))
        require(self.forest_.n_scores == K, "it has the wrong number of scores")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def with_progress(rounds: Iterable[Any], total: int, verbose: int) -> Iterator[Any]:
    """The first `total` rounds, behind a progress bar if `verbose`."""
    if not verbose:
        yield from islice(rounds, total)
        return
    # The text bar needs no widgets, so it shows in a notebook as it does in a terminal.
    with tqdm(total=total, unit="round") as bar:
        for latest in islice(rounds, total):
            bar.set_postfix(loss=f"{latest.loss:.5g}", refresh=False)
            bar.update()
            yield latest
