"""The leaves of a model's trees, as features for a linear model."""

from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.base import OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from gbdt_book.arrays import Integers, Matrix
from gbdt_book.estimators.archive import require
from gbdt_book.estimators.base import TreeModel
from gbdt_book.estimators.column_names import drop_index_columns
from gbdt_book.estimators.columns import Columns
from gbdt_book.estimators.folds import NO_FOLD, assign_folds, compute_row_keys, look_up
from gbdt_book.estimators.gbdt import GBDTClassifier
from gbdt_book.estimators.input_warnings import (
    suppress_input_warnings,
    warn_if_leaf_limit_unreachable,
    warn_if_misaligned,
)
from gbdt_book.estimators.parameters import check_parameters
from gbdt_book.estimators.saving import Saveable, loadable
from gbdt_book.estimators.targets import check_row_counts, read_column, read_weights


@loadable
@dataclass(eq=False, repr=False)
class LeafEncoder(TransformerMixin, Saveable):
    """Turn each row into the leaves that it reaches: a sparse matrix with a column for each leaf.

    The leaves of a tree say more about the targets that it was grown on than about new ones. So
    the encoder cross-fits: it grows one model without each fold of the rows, and gives each model
    its own block of columns. A training row has ones in the block of the model that never saw it,
    and zeros elsewhere. A new row has `1 / n_folds` in every block, so that a linear model which
    follows averages the blocks' scores. Other kinds of model need `n_folds=1`.

    Training rows are recognised by their values, in float64 or float32, so `fit(X, y).transform(X)`
    is as safe as `fit_transform(X, y)`. Equal rows share a fold. A row with ten or more copies is
    in no fold: every model is grown on it, and it is encoded like a new row.

    Parameters
    ----------
    estimator : a model of this package, default None
        The model to grow copies of. None means `GBDTClassifier()`.
    n_folds : int, default 3
        With 1, one model is grown on all rows and the encoding is plain one-hot. It then leaks
        unless the next model is fitted to other rows.

    Attributes
    ----------
    estimators_ : list
        The fitted models, one for each block.
    fingerprints_, folds_ : array
        A 64-bit hash of each distinct row that was held out, and its fold.

    Examples
    --------
    >>> from gbdt_book import RegressionTree
    >>> encoder = LeafEncoder(RegressionTree(max_depth=1), n_folds=2)
    >>> encoder.fit([[1], [2], [8], [9]], [0, 1, 10, 11]).transform([[1], [2], [20]]).toarray()
    array([[1. , 0. , 0. , 0. ],
           [0. , 0. , 1. , 0. ],
           [0. , 0.5, 0. , 0.5]])
    """

    estimator: TreeModel | None = None
    _: KW_ONLY
    n_folds: int = 3

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Deal the rows into folds, and grow a model without each."""
        check_parameters(self.get_params(deep=False))
        template = self._template()
        check_parameters(template.get_params(deep=False))
        check_row_counts(X=X, y=y, sample_weight=sample_weight)
        warn_if_leaf_limit_unreachable(template.max_leaf_nodes, template.max_depth)
        warn_if_misaligned(X=X, y=y, sample_weight=sample_weight)
        y = read_column(y, "y")
        w = read_weights(sample_weight, len(y))
        used = w > 0
        new = copy(self)  # a fit that fails or is interrupted leaves the last one whole
        new.columns_, matrix = Columns.learn(X, template.categorical_features, used)
        validate_data(new, drop_index_columns(X), skip_check_array=True)
        new.columns_.warn_if_ignored()
        if used.sum() < self.n_folds:
            raise ValueError(f"n_folds={self.n_folds} needs as many rows; n_samples={used.sum()}.")

        target = clone(template)._encode_target(y[used], learn=True)
        to_deal = slice(None if self.n_folds > 1 else 0)
        keys = compute_row_keys(matrix[used][to_deal], new.columns_.is_date)
        new.fingerprints_, new.folds_ = assign_folds(*keys, target[to_deal], self.n_folds)
        fold = new._folds(matrix)
        new.estimators_ = []
        for k in range(self.n_folds):
            kept = used & (fold != k)
            if not kept.any() or np.ptp(target[kept[used]]) == 0 < np.ptp(target):
                raise ValueError(
                    f"Without one of the {self.n_folds} folds, y has only one class or value, or "
                    "none: too few different rows have the others. Add rows, or set n_folds=1."
                )
            with suppress_input_warnings():
                # A row of weight 0 is dropped before anything is learned.
                new.estimators_.append(clone(template).fit(X, y, sample_weight=w * kept))
        self.__dict__ = new.__dict__
        return self

    def transform(self, X: Any) -> csr_array:
        """The rows' leaves, in the columns that `get_feature_names_out` lists."""
        check_is_fitted(self)
        blocks, width = [], 0
        for model in self.estimators_:
            with suppress_input_warnings():
                blocks.append(_leaf_columns(model, X, first=width))
            width += sum(int(tree.is_leaf.sum()) for tree in model.forest_.all_trees)
        columns, sizes = np.hstack(blocks), np.array([block.shape[1] for block in blocks])

        fold = self._folds(self.columns_.encode(X, warn_unseen=True))
        is_new = fold == NO_FOLD
        if not is_new.all():
            block_of = np.arange(len(blocks)).repeat(sizes)
            columns = columns[is_new[:, None] | (fold[:, None] == block_of)]
        counts = np.where(is_new, sizes.sum(), sizes[fold])
        values = np.where(is_new, 1 / len(blocks), 1.0).repeat(counts)
        # Some of scikit-learn's solvers take only 32-bit indices.
        starts = np.append(0, counts.cumsum()).astype(np.int32 if len(values) < 2**31 else np.int64)
        return csr_array((values, columns.ravel(), starts), shape=(len(fold), width))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Names such as "model1_round7_leaf2", with "class0" before the leaf if there are K trees.

        Models, rounds and leaves count from 1, and leaves from left to right, as in `rules_table`.
        """
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # checks the names
        names = [
            f"model{b}_round{m}{f'_class{k}' if len(trees) > 1 else ''}_leaf{j + 1}"
            for b, model in enumerate(self.estimators_, 1)
            for m, trees in enumerate(model.trees_, 1)
            for k, tree in enumerate(trees)
            for j in range(tree.is_leaf.sum())
        ]
        return np.array(names, object)

    def _template(self) -> TreeModel:
        if not isinstance(self.estimator, TreeModel | None):
            raise TypeError(
                "estimator must be one of gbdt_book's models, such as GBDTClassifier(); "
                f"got {self.estimator!r}."
            )
        return GBDTClassifier() if self.estimator is None else self.estimator

    def _folds(self, matrix: Matrix) -> Integers:
        if not len(self.folds_):
            return np.full(len(matrix), NO_FOLD)
        exact_folds, rounded_folds = (
            look_up(keys, self.fingerprints_, self.folds_)
            for keys in compute_row_keys(matrix, self.columns_.is_date)
        )
        return np.where(exact_folds == NO_FOLD, rounded_folds, exact_folds)

    def _check_loaded(self) -> None:
        self._require(estimators_=list, columns_=Columns, n_features_in_=int)
        self._require(fingerprints_=np.ndarray, folds_=np.ndarray)
        models, dealt, folds = self.estimators_, self.fingerprints_, self.folds_
        are_fitted = all(isinstance(m, TreeModel) and "forest_" in vars(m) for m in models)
        require(models and are_fitted, "estimators_ is not a list of fitted models")
        names = self.columns_.names
        same = all(model.columns_.names == names for model in models)
        require(same and self.n_features_in_ == len(names), "its models disagree on the columns")
        is_sorted = dealt.dtype == np.uint64 and dealt.ndim == 1 and (dealt[:-1] < dealt[1:]).all()
        require(is_sorted, "fingerprints_ is not a sorted list of hashes")
        are_folds = folds.dtype.kind == "i" and np.isin(folds, range(len(models))).all()
        require(folds.shape == dealt.shape and are_folds, "folds_ does not give each row a model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def _leaf_columns(model: TreeModel, X: Any, first: int) -> Integers:
    """The column of each row's leaf in each tree, counting on from `first`: shape (n, trees)."""
    nodes = model.apply(X)
    trees = model.forest_.all_trees
    roots = np.cumsum([0, *(len(tree.nodes) for tree in trees)], dtype=np.int32)
    leaves = np.concatenate([root + tree.leaves for root, tree in zip(roots, trees, strict=False)])
    column = np.zeros(roots[-1], np.int32)
    column[leaves] = first + np.arange(len(leaves))
    return column[nodes.reshape(len(nodes), -1) + roots[:-1]]
