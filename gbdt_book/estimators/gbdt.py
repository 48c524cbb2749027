"""Gradient-boosted trees for regression and for classification."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from gbdt_book import losses
from gbdt_book.arrays import Floats, Integers
from gbdt_book.boosting import Data
from gbdt_book.estimators.boosted import BoostedModel
from gbdt_book.estimators.classifier import TreeClassifier
from gbdt_book.estimators.saving import loadable
from gbdt_book.losses import Loss


@loadable
@dataclass(eq=False, repr=False, kw_only=True)
class GBDTRegressor(RegressorMixin, BoostedModel):
    """Gradient-boosted trees for a numeric target.

    Parameters
    ----------
    loss : str or Loss, default "squared_error"
        Also "absolute_error", "huber", "quantile" or "poisson", or an instance of a subclass of
        `gbdt_book.losses.Loss`.
    alpha : float, default 0.9
        The quantile τ for "quantile". For "huber", the share of residuals within δ.
    n_estimators : int, default 100
        The number of rounds.
    learning_rate : float, default 0.1
        The rate η, by which each tree is multiplied.
    max_depth : int or None, default 3
        The most splits on the way to a leaf: 1 is a stump, and None is no limit.
    max_leaf_nodes : int or None, default None
        If given, trees grow best leaf first until they have this many. `max_depth` still applies.
    min_samples_leaf : int, default 1
        The fewest rows in a leaf.
    init : "constant" or "zero", default "constant"
        Start at the loss's best constant, or at 0.
    method : "gradient" or "newton", default "gradient"
        Friedman's least-squares trees, or second-order trees as in XGBoost and LightGBM.
    max_delta_step : float, None or "auto", default "auto"
        The bound on the absolute value of a leaf, before the learning rate; None for no bound.
        "auto" is 10 for classification, ranking and Poisson loss. For your own regression loss it
        gives ±10 to a leaf with no finite optimum. For that loss and Poisson loss, it also replaces
        a Newton step that is far from the optimum by a line search.
    l2_regularization : float or "auto", default "auto"
        λ, which is added to each leaf's sum of Hessians. "auto" is at most 1 for log loss and
        Poisson loss on 50 rows or more, and otherwise 0. Under `method="gradient"` it changes leaf
        values but not splits, and is only for classification, ranking and Poisson loss.
    l1_regularization : float, default 0
        The penalty α on the absolute leaf values. It needs `method="newton"`.
    min_split_gain : float, default 0
        γ: splits that gain less are pruned, from the bottom up, once the tree is grown.
    min_child_weight : float, default 0
        The least sum of weighted Hessians in a leaf; of weights, under `method="gradient"`.
    splitter : "exact" or "histogram", default "exact"
        Try every cut, or only those between at most `max_bins` (default 255) quantile bins.
    subsample : float, default 1.0
        The share of rows drawn for each round, without replacement.
    max_features : int, float, "sqrt", "log2" or None, default None
        How many features, or what share of them, are drawn for each node.
    categorical_features : list or "from_dtype", default "from_dtype"
        Names, positions or a mask of columns to treat as categories, besides those whose type
        says so.
    n_iter_no_change : int or None, default None
        Stop after this many rounds without a new lowest validation loss, and keep the rounds up
        to the lowest. A negligible decrease does not count.
    validation_fraction : float, default 0.1
        The share of rows held out for that, unless `fit` is given `X_val` and `y_val`.
    random_state : int, RandomState, Generator or None, default None
        Seeds the sampling and the validation split. Nothing else is random.
    n_jobs : int or None, default None
        The most threads to use; None and -1 mean all cores. It never changes the result.
    verbose : int, default 0
        1 shows a progress bar with the training loss.

    Attributes
    ----------
    train_score_, validation_score_ : array
        The mean loss after each round that was run, including any that early stopping dropped.
        Huber loss is measured with its first δ throughout, so that rounds can be compared.
    loss_ : Loss
        The loss object.
    max_delta_step_, l2_regularization_ : float
        The values that the fit used, with "auto" resolved. None means no bound.

    Examples
    --------
    >>> model = GBDTRegressor(n_estimators=1, learning_rate=0.5)
    >>> model.fit([[1], [2], [3], [4]], [0, 0, 4, 4]).predict([[1], [4]])
    array([1., 3.])
    """

    loss: str | Loss = "squared_error"
    alpha: float = 0.9

    def predict(self, X: Any) -> Floats:
        """The prediction for each row: the score, or under Poisson loss its exponential."""
        f = self._scores(X)
        return self.loss_.link(f)

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """`predict` after each round."""
        return (self.loss_.link(f) for f in self._staged_scores(X))

    def _loss(self) -> Loss:
        named = {
            "squared_error": losses.SquaredError(),
            "absolute_error": losses.AbsoluteError(),
            "huber": losses.HuberLoss(float(self.alpha)),
            "quantile": losses.QuantileLoss(float(self.alpha)),
            "poisson": losses.PoissonLoss(),
        }
        return _look_up(self.loss, named)

    def _choose_loss(self, data: Data) -> Loss:
        if isinstance(self._loss(), losses.PoissonLoss) and not data.y.any():
            raise ValueError("Poisson loss needs a count above zero, and the training y is all 0.")
        return self._loss()

    def _strata(self, data: Data) -> Floats:
        if isinstance(self._loss(), losses.PoissonLoss):
            # This way training keeps a count above zero, however rare they are.
            return (data.y > 0).astype(float)
        return super()._strata(data)

    def _encode_target(self, y: NDArray[Any], learn: bool) -> Floats:
        numbers = super()._encode_target(y, learn)
        if isinstance(self._loss(), losses.PoissonLoss) and numbers.min() < 0:
            raise ValueError(f"Poisson loss is for counts, and y has the negative {numbers.min()}.")
        return numbers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = _is(self.loss, "poisson", losses.PoissonLoss)
        tags.regressor_tags.poor_score = _is(self.loss, "quantile", losses.QuantileLoss)
        return tags


@loadable
@dataclass(eq=False, repr=False, kw_only=True)
class GBDTClassifier(TreeClassifier, BoostedModel):
    """Gradient-boosted trees for two or more classes.

    `loss` is "log_loss", "exponential" (two classes only) or an instance of a subclass of
    `gbdt_book.losses.Loss`. The other parameters and attributes are as in `GBDTRegressor`, and
    `classes_` lists the labels in order.

    >>> model = GBDTClassifier().fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
    >>> model.predict([[0], [5]]).tolist()
    ['no', 'yes']
    """

    loss: str | Loss = "log_loss"

    def apply(self, X: Any) -> Integers:
        """The node number of each row's leaf in each tree: shape (n, rounds, trees a round)."""
        return self._leaves(X)

    def _strata(self, data: Data) -> Floats:
        return data.y

    def _choose_loss(self, data: Data) -> Loss:
        K = len(self.classes_)
        log_loss = losses.LogLoss() if K == 2 else losses.MultinomialLoss(K)
        loss = _look_up(self.loss, {"log_loss": log_loss, "exponential": losses.ExponentialLoss()})
        name = type(loss).__name__
        if not loss.defines("link"):
            raise ValueError(f"{name} needs a link method, to turn scores into probabilities.")
        if not isinstance(loss, losses.MultinomialLoss):
            self._require_two_classes(f"by {name}, which is not a MultinomialLoss")
        elif loss.n_classes != K:
            raise ValueError(f"{name} is set up for {loss.n_classes} classes, but y has {K}.")
        return loss

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = _is(self.loss, "log_loss", losses.MultinomialLoss)
        return tags


def _look_up(loss: str | Loss, named: dict[str, Loss]) -> Loss:
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, str) and loss in named:
        return named[loss]
    raise ValueError(
        f"loss must be one of {', '.join(map(repr, named))}, or an instance of a subclass of "
        f"gbdt_book.losses.Loss; got {loss!r}."
    )


def _is(loss: str | Loss, name: str, kind: type[Loss]) -> bool:
    return isinstance(loss, kind) or loss == name
