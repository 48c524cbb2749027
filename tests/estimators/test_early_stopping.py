"""Validation losses, stopping at the best round, and the progress bar."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import huber
from sklearn.metrics import log_loss, mean_squared_error

from gbdt_book import AdaBoostClassifier, GBDTClassifier, GBDTRegressor
from gbdt_book.losses import SquaredError

RANDOM = np.random.default_rng(0)
X, X_VAL = RANDOM.normal(size=(2, 150, 3))
Y, Y_VAL = np.array([X[:, 0], X_VAL[:, 0]]) + RANDOM.normal(size=(2, 150))
W_VAL = RANDOM.integers(3, size=150)


def test_the_best_round_is_kept(engine, reopen):
    full = GBDTRegressor(**engine).fit(X, Y)
    stages = list(full.staged_predict(X_VAL))
    curve = [mean_squared_error(Y_VAL, f, sample_weight=W_VAL) / 2 for f in stages]
    best = next(m for m in range(90) if np.argmin(curve[: m + 6]) == m)

    model = GBDTRegressor(n_iter_no_change=5, **engine)
    model.fit(X, Y, X_val=X_VAL, y_val=Y_VAL, sample_weight_val=W_VAL)
    for stopped in model, reopen(model):
        assert stopped.n_estimators_ == best + 1
        assert_allclose(stopped.validation_score_, curve[: best + 6])
        assert_array_equal(stopped.train_score_, full.train_score_[: best + 6])
        assert_allclose(stopped.predict(X_VAL), stages[best])


@pytest.mark.parametrize(
    ("loss", "power"), [("squared_error", 490), ("huber", 490), ("absolute_error", 900)]
)
def test_the_best_round_does_not_depend_on_the_targets_scale(loss, power):
    model = GBDTRegressor(loss=loss, n_iter_no_change=5, random_state=0)
    kept = {model.fit(X, Y * 2.0**k).n_estimators_ for k in (-power, 0, power)}
    assert len(kept) == 1
    assert kept.pop() > 1


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("loss", ["squared_error", "huber"])
@pytest.mark.parametrize(("scale", "cause"), [(1e160, "is inf"), (1e-160, "is too small")])
def test_losses_that_no_float_can_hold_do_not_choose_a_round(loss, scale, cause):
    with pytest.raises(ValueError, match=f"validation loss {cause}.*Rescale y"):
        GBDTRegressor(loss=loss, n_iter_no_change=5, random_state=0).fit(X, Y * scale)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_an_undefined_loss_does_not_choose_a_round():
    class ForPositives(SquaredError):
        def value(self, y, f):
            return super().value(y, f) + np.log(y)

    model = GBDTRegressor(loss=ForPositives(), n_iter_no_change=5)
    with pytest.raises(ValueError, match=r"validation loss is nan.*ForPositives"):
        model.fit(X, np.abs(Y), X_val=X_VAL, y_val=Y_VAL)


@pytest.mark.parametrize("y", [np.zeros(150), np.arange(150) % 2], ids=["constant", "one step"])
def test_a_perfect_first_round_is_kept(y):
    model = GBDTRegressor(learning_rate=1, n_iter_no_change=5)
    model.fit(y[:, None], y, X_val=y[:, None], y_val=y)
    assert model.n_estimators_ == 1
    assert model.validation_score_[0] == 0


def test_without_patience_validation_only_watches(engine, messy):
    (frame, y), (frame_val, y_val) = messy(0), messy(1)
    y, y_val = (np.array(list("cab"))[np.digitize(v, [1, 3])] for v in (y, y_val))
    model = GBDTClassifier(n_estimators=8, learning_rate=1, **engine)
    model.fit(frame, y, X_val=frame_val, y_val=y_val)
    for losses, x, labels in (
        (model.train_score_, frame, y),
        (model.validation_score_, frame_val, y_val),
    ):
        assert len(losses) == 8
        assert_allclose(losses, [log_loss(labels, p) for p in model.staged_predict_proba(x)])


def test_huber_is_judged_by_its_first_delta(splitter, reopen):
    delta = np.quantile(np.abs(Y - np.median(Y)), 0.9, method="averaged_inverted_cdf")
    model = GBDTRegressor(loss="huber", n_iter_no_change=5, splitter=splitter)
    model = reopen(model.fit(X, Y, X_val=X_VAL, y_val=Y_VAL))
    curve = [huber(delta, Y_VAL - f).mean() for f in model.staged_predict(X_VAL)]
    assert model.loss_.delta == pytest.approx(delta)
    assert_allclose(model.validation_score_[:-5], curve)
    assert model.validation_score_.argmin() == len(curve) - 1


def test_the_held_out_share_is_what_the_trees_never_see(engine):
    model = GBDTRegressor(n_iter_no_change=5, validation_fraction=0.2, random_state=0, **engine)
    held = ~np.isin(Y, list(model.fit_rounds(X, Y))[-1].y)
    assert held.sum() == 30
    assert model.n_estimators_ == len(model.validation_score_) - 5
    loss = mean_squared_error(Y[held], model.predict(X[held])) / 2
    assert model.validation_score_.min() == pytest.approx(loss)


@pytest.mark.parametrize(("share", "kept"), [(0.01, 9), (0.1, 9), (0.99, 1)])
def test_a_lone_row_of_a_class_stays_in_training(engine, share, kept):
    model = GBDTClassifier(n_iter_no_change=2, validation_fraction=share, random_state=0, **engine)
    first, *_ = model.fit_rounds(X[:21], [0] * 10 + [1] * 10 + [2])
    assert np.bincount(first.y.astype(int)).tolist() == [kept, kept, 1]
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_lone_count_stays_in_training(engine, seed):
    options = {"n_estimators": 3, "n_iter_no_change": 2, "validation_fraction": 0.9}
    model = GBDTRegressor(loss="poisson", random_state=seed, **options, **engine)
    assert model.fit(X[:21], [0] * 20 + [6]).start_ == pytest.approx(np.log(6 / 3))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "nothing to hold out"),
        ({"X_val": X}, "both X_val and y_val"),
        ({"X_val": X[:1], "y_val": ["c"]}, "validation data: The label c is not in the training"),
        ({"X_val": X[:1], "y_val": [None]}, "validation data: y contains NaN"),
        ({"X_val": X[:2], "y_val": ["a"]}, "validation data: X has 2 rows"),
        ({"X_val": X[:1, :2], "y_val": ["a"]}, "validation data: X has 2 features"),
    ],
)
def test_unusable_validation_rows(given, cause):
    with pytest.raises(ValueError, match=cause):
        GBDTClassifier(n_iter_no_change=2).fit(X[:2], ["a", "b"], **given)


@pytest.mark.parametrize("kind", [GBDTClassifier, AdaBoostClassifier])
def test_verbose_shows_the_rounds_and_the_loss(kind, capsys):
    kind(n_estimators=7).fit(X, Y > 0)
    assert capsys.readouterr() == ("", "")
    model = kind(n_estimators=7, verbose=1).fit(X, Y > 0)
    margin = np.sign(Y) * model.decision_function(X)
    loss = np.exp(-margin) if kind is AdaBoostClassifier else np.logaddexp(0, -margin)
    bar = capsys.readouterr().err.split("\r")[-1]
    assert "7/7" in bar
    assert f"loss={loss.mean():.5g}" in bar


SEPARABLE_CASES = [
    *((GBDTClassifier(loss=loss), 1) for loss in ("log_loss", "exponential")),
    (GBDTClassifier(l2_regularization=0), 1),
    *(
        (GBDTRegressor(loss=loss), scale)
        for loss in ("squared_error", "absolute_error", "huber", "quantile", "poisson")
        for scale in (1e-100, 1e-6, 1, 1e6, 1e100)
    ),
]


@pytest.mark.parametrize(("model", "scale"), SEPARABLE_CASES, ids=repr)
def test_early_stopping_stops_on_separable_rows(model, scale):
    x = np.arange(100) % 2
    model.set_params(n_estimators=10**9, n_iter_no_change=5, random_state=0)
    for method in ["gradient"] + ["newton"] * (
        model.loss not in ("absolute_error", "huber", "quantile")
    ):
        rounds = model.set_params(method=method).fit_rounds(x[:, None], scale * x)
        assert sum(1 for _ in islice(rounds, 5000)) < 5000
        assert_allclose(model.predict([[0], [1]]) / scale, [0, 1], atol=1e-3)


def test_early_stopping_sees_a_small_effect_beside_a_large_one():
    x = np.c_[np.arange(400) % 2, np.arange(400) // 200]
    y = x @ [1e5, 1]
    model = GBDTRegressor(n_estimators=10**9, n_iter_no_change=5, max_depth=1, random_state=0)
    assert_allclose(model.fit(x, y).predict(x), y, atol=0.05)
