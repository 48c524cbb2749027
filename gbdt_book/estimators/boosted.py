"""Running the boosting loop for an estimator: its start, its record, and when to stop."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from gbdt_book.arrays import Floats, Scores
from gbdt_book.boosting import Booster, Data, Round
from gbdt_book.boosting.safeguards import DEFAULT_MAX_DELTA_STEP, Safeguards
from gbdt_book.estimators.archive import require
from gbdt_book.estimators.base import TreeModel, with_progress
from gbdt_book.estimators.defaults import choose_l2_regularization, has_log_scale_scores
from gbdt_book.estimators.validation import Validation, blaming_validation_data, hold_out
from gbdt_book.losses import BUILT_IN, Loss
from gbdt_book.losses.checking import check_output
from gbdt_book.losses.regression import has_poisson_leaves
from gbdt_book.machine.threads import Threads
from gbdt_book.trees import Forest


@dataclass(eq=False, repr=False, kw_only=True)
class BoostedModel(TreeModel):
    """Gradient boosting, for whichever loss a subclass chooses."""

    n_estimators: int = 100
    learning_rate: float = 0.1
    init: str = "constant"
    method: str = "gradient"
    max_delta_step: float | str | None = "auto"
    l2_regularization: float | str = "auto"
    l1_regularization: float = 0.0
    min_split_gain: float = 0.0
    min_child_weight: float = 0.0
    subsample: float = 1.0
    n_iter_no_change: int | None = None
    validation_fraction: float = 0.1
    verbose: int = 0

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Learn from X and y. The loss on `X_val` and `y_val`, if given, is tracked by round."""
        given = {"X_val": X_val, "y_val": y_val, "sample_weight_val": sample_weight_val}
        return self._finish(self._fit(X, y, sample_weight, **given))

    def fit_rounds(self, X: Any, y: Any, sample_weight: Any = None, **more: Any) -> Iterator[Round]:
        """As `fit`, yielding a record of each round. The model is fitted once they run out."""
        return self._fit(X, y, sample_weight, **more)

    @property
    def start_(self) -> float | Floats:
        """The start score f₀. It is one number, or one for each of K > 2 classes."""
        check_is_fitted(self)
        return self.forest_.start

    @property
    def n_estimators_(self) -> int:
        """The number of rounds kept."""
        return len(self.trees_)

    def _choose_loss(self, data: Data) -> Loss:
        """The loss to use, having checked that it suits the targets."""
        raise NotImplementedError

    def _learn(self, data: Data, threads: Threads, **given: Any) -> Iterator[Round]:
        random, rate = self._random(), float(self.learning_rate)
        data, held_out = self._split(data, random, **given)
        loss = self._choose_loss(data)
        self._check_method(loss)
        safeguards = self._choose_safeguards(loss, data)
        start = self._start(loss, data)
        self.loss_ = _yardstick(loss, data, _constant(start, data))
        newton = self.method == "newton"
        grower = self._grower(
            data,
            threads,
            random,
            l2=self.l2_regularization_ if newton else 0.0,
            l1=float(self.l1_regularization),
            min_split_gain=float(self.min_split_gain),
            min_child_weight=float(self.min_child_weight),
        )
        booster = Booster(data, loss, self.loss_, grower, rate, newton, self.subsample, safeguards)
        watch = None
        if held_out is not None:
            f, tolerance = _constant(start, held_out), self._compute_tolerance(loss, data)
            watch = Validation(held_out, self.loss_, f, rate, threads, tolerance)

        trees, losses = [], []
        rounds = booster.rounds(_constant(start, data))
        for latest in with_progress(rounds, self.n_estimators, self.verbose):
            trees.append([fit.tree for fit in latest.fits])
            losses.append(latest.loss)
            yield latest
            if watch:
                watch.follow(latest)
                if latest.m - watch.best_round == self.n_iter_no_change:
                    break
            del latest  # or its arrays would live through the next round
        if watch and self.n_iter_no_change:
            watch.check_best_round()
            del trees[watch.best_round :]
        self.forest_ = Forest(start, trees, [rate] * len(trees))
        self.train_score_ = np.array(losses)
        self.validation_score_ = np.array(watch.losses if watch else [])

    def _split(
        self,
        data: Data,
        random: np.random.Generator,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> tuple[Data, Data | None]:
        """The rows to learn from, and any to validate on."""
        if X_val is not None and y_val is not None:
            with blaming_validation_data():
                return data, self._read(X_val, y_val, sample_weight_val)
        if X_val is not None or y_val is not None or sample_weight_val is not None:
            raise ValueError("To validate on your own rows, pass both X_val and y_val.")
        if self.n_iter_no_change is None:
            return data, None
        held = hold_out(data, self._strata(data), self.validation_fraction, random)
        return data[~held], data[held]

    def _strata(self, data: Data) -> Floats:
        """A label for each row. The validation split takes its share of each label."""
        return np.zeros(len(data))

    def _start(self, loss: Loss, data: Data) -> float | Floats:
        if not loss.defines("start") and not loss.defines("leaf_value"):
            zero = np.zeros(len(data))  # where the search for the start begins
            r = loss.negative_gradient(data.y, zero)
            check_output(loss, "negative_gradient", r, zero.shape)
        start = np.asarray(loss.start(data.y, data.w), float)
        K = self._n_scores(loss)
        shape = (K,) if K > 1 else ()
        if start.shape != shape:
            raise ValueError(
                f"{type(loss).__name__}.start returned shape {start.shape}, but this model "
                f"needs {shape or 'one number'}."
            )
        if self.init == "zero":
            start = np.zeros_like(start)
        if not np.isfinite(start).all():
            raise ValueError(f"{type(loss).__name__} has no finite start value for this y.")
        return start if start.ndim else float(start)

    def _check_method(self, loss: Loss) -> None:
        if self.method == "newton" and not loss.defines("hessian"):
            raise ValueError(
                f"method='newton' divides by second derivatives, and {type(loss).__name__} has "
                "none to offer. Use method='gradient'."
            )
        if self.method == "gradient" and self.l1_regularization:
            raise ValueError(
                f"l1_regularization={self.l1_regularization} is a term of the second-order "
                "objective, which method='gradient' does not use. Set method='newton'."
            )
        if self.l2_regularization not in ("auto", 0) and not self._supports_l2(loss):
            raise ValueError(
                f"l2_regularization={self.l2_regularization} does not apply to "
                f"{type(loss).__name__} under method='gradient'. Set method='newton' if the loss "
                "has a hessian, or set l2_regularization=0."
            )

    def _supports_l2(self, loss: Loss) -> bool:
        """Under Friedman's method λ only damps Newton steps on a log scale, and Poisson leaves."""
        if self.method == "newton" or has_poisson_leaves(loss):
            return True
        takes_newton_steps = loss.defines("hessian") and not loss.defines("leaf_value")
        return takes_newton_steps and has_log_scale_scores(loss, is_classifier(self))

    def _choose_safeguards(self, loss: Loss, data: Data) -> Safeguards:
        """Resolve "auto", and set `max_delta_step_` and `l2_regularization_`."""
        bound, l2 = self.max_delta_step, self.l2_regularization
        if use_fallbacks := bound == "auto":
            is_bounded = has_log_scale_scores(loss, is_classifier(self))
            bound = DEFAULT_MAX_DELTA_STEP if is_bounded else None
        if l2 == "auto":
            is_supported = self._supports_l2(loss)
            l2 = choose_l2_regularization(loss, data, is_classifier(self)) if is_supported else 0
        self.max_delta_step_ = None if bound is None else float(bound)
        self.l2_regularization_ = float(l2)
        leaf_l2 = 0.0 if self.method == "newton" else self.l2_regularization_
        return Safeguards(self.max_delta_step_, leaf_l2, use_fallbacks)

    def _compute_tolerance(self, loss: Loss, data: Data) -> float:
        """The decrease in mean loss below which early stopping sees no improvement."""
        if not has_log_scale_scores(loss, is_classifier(self)):
            return 0.0
        # On separable rows the total loss falls like λ / rounds, so every round is a new minimum.
        return 1e-4 * min(self.l2_regularization_ / float(data.w.sum()), 1 / len(data))

    def _check_loaded(self) -> None:
        self._require(loss_=Loss, train_score_=np.ndarray, validation_score_=np.ndarray)
        self._require(l2_regularization_=float)
        has_bound = isinstance(vars(self).get("max_delta_step_", ""), float | None)
        require(has_bound, "max_delta_step_ is missing or malformed")
        super()._check_loaded()
        require(0 < len(self.trees_) <= len(self.train_score_), "train_score_ lacks some rounds")


def _yardstick(loss: Loss, data: Data, f: Scores) -> Loss:
    """The loss as it stands at the start, by which every round is measured."""
    first = loss.for_round(data.y, f, data.w)
    if type(loss) not in BUILT_IN and not loss.defines("total"):
        check_output(loss, "value", first.value(data.y, f), (len(data),))
    return first


def _constant(start: float | Floats, data: Data) -> Scores:
    """The start score for every row."""
    return np.full((len(data), *np.shape(start)), start, order="F")
