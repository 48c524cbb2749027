"""A round's record says what the engine did, so that the book can print it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gbdt_book import AdaBoostClassifier, GBDTRegressor
from tests import reference
from tests.boosting.cases import (
    CLASS_LOSSES,
    LOSSES_AND_METHODS,
    SMOOTH_LOSSES,
    booster,
    features,
    target,
)


def table(loss, n=60):
    rng = np.random.default_rng(0)
    X = features(rng, n, missing=0.1)
    return X, target(rng, X, loss), rng.uniform(0.1, 3, n)


def columns(array):
    return array.reshape(len(array), -1).T


@pytest.mark.parametrize("subsample", [1, 0.6])
@pytest.mark.parametrize(("loss", "method"), LOSSES_AND_METHODS)
def test_records_agree_with_the_fitted_model(loss, method, subsample):
    X, y, w = table(loss)
    model = booster(loss, method=method, n_estimators=4, subsample=subsample, random_state=0)
    records = list(model.fit_rounds(X, y, w))
    is_classes = loss in CLASS_LOSSES
    stages = list(model.staged_decision_function(X) if is_classes else model.staged_predict(X))
    leaves = model.apply(X).reshape(len(X), 4, -1)
    f = np.broadcast_to(model.start_, records[0].f_before.shape)
    for m, (record, stage) in enumerate(zip(records, stages, strict=True)):
        assert record.m == m + 1
        assert_array_equal(record.f_before, f)
        steps = [0.1 * fit.tree.value[fit.leaf] for fit in record.fits]
        assert_array_equal(columns(record.f_after), columns(f) + steps)
        assert_array_equal([fit.leaf for fit in record.fits], leaves[:, m].T)
        f = record.f_after
        assert_array_equal(stage, np.exp(f) if loss == "poisson" else f)
        assert record.loss == pytest.approx(np.average(model.loss_.value(y, f), weights=w))
    assert_array_equal(model.train_score_, [record.loss for record in records])
    assert_array_equal(stages[-1], model.decision_function(X) if is_classes else model.predict(X))


@pytest.mark.parametrize("loss", SMOOTH_LOSSES)
def test_records_hold_the_derivatives_and_their_sums(loss):
    X, y, w = table(loss)
    for record in booster(loss, method="newton", n_estimators=2).fit_rounds(X, y, w):
        rows = list(zip(y, columns(record.f_before).T, strict=True))
        for k, fit in enumerate(record.fits):
            r, h = np.transpose([reference.derivatives(loss, *row, k, None, None) for row in rows])
            assert_allclose(columns(record.r)[k], r, atol=1e-12)
            assert_allclose(columns(record.h)[k], h, atol=1e-12)
            members = fit.leaf == fit.tree.leaves[:, None]
            assert_allclose(fit.numerator[fit.tree.leaves], members @ (w * r), atol=1e-12)
            assert_allclose(fit.denominator[fit.tree.leaves], members @ (w * h), atol=1e-12)


@pytest.mark.parametrize("loss", ["squared_error", "log_loss", "multiclass"])
def test_records_of_a_long_table_cover_every_row(loss):
    X, y, w = table(loss, n=70_000)
    model = booster(loss, n_estimators=2, max_depth=1, splitter="histogram")
    _, record = model.fit_rounds(X, y, w)
    assert_allclose(record.r, model.loss_.negative_gradient(y, record.f_before), atol=1e-12)
    assert_allclose(record.h, model.loss_.hessian(y, record.f_before), atol=1e-12)
    assert record.loss == pytest.approx(np.average(model.loss_.value(y, record.f_after), weights=w))


def test_max_delta_step_clips_poisson_leaves():
    for method in "gradient", "newton":
        model = GBDTRegressor(loss="poisson", method=method, n_estimators=1, max_delta_step=1)
        tree = model.fit(np.c_[[0] * 9 + [1]], [0] * 9 + [50]).trees_[0][0]
        assert_allclose(tree.value[tree.leaves], [-1, 1])


def test_adaboosts_records_agree_with_the_fitted_model():
    X, y, w = table("exponential")
    model, signs = AdaBoostClassifier(n_estimators=6), 2 * y - 1
    records = list(model.fit_rounds(X, y, w))
    assert len(records) == 6
    f = np.zeros(len(y))
    for record, stage in zip(records, model.staged_decision_function(X), strict=True):
        effort = w * np.exp(-signs * f)
        assert_allclose(record.w_before, effort / effort.sum())
        wrong = record.answers != signs
        assert record.error == pytest.approx(record.w_before[wrong].sum())
        assert record.w_after[wrong].sum() == pytest.approx(0.5)
        f = f + record.alpha * record.answers
        assert_allclose([record.f_after, stage], [f, f])
        assert record.loss == pytest.approx(np.average(np.exp(-signs * f), weights=w))


def test_adaboost_stops_at_a_perfect_tree_and_before_a_useless_one():
    perfect = AdaBoostClassifier().fit([[1], [2]], [0, 1])
    assert_array_equal(perfect.estimator_weights_, [1])
    xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    useless = AdaBoostClassifier().fit(xor, [0, 1, 1, 0])
    assert len(useless.estimator_weights_) == 0
    assert_array_equal(useless.predict_proba(xor), 0.5)


def test_a_tree_is_not_perfect_because_its_mistakes_weights_have_underflowed():
    X, y = np.c_[[1, 2, 3, 4, 5]], [0, 0, 1, 1, 0]
    records = list(AdaBoostClassifier(learning_rate=30).fit_rounds(X, y))
    assert min(records[-1].w_after) == 0
    assert all(record.error > 0 for record in records)  # no stump gets these five rows right


@pytest.mark.filterwarnings("error")
def test_a_vote_too_large_to_exponentiate_puts_all_the_weight_on_the_mistake():
    X, y = np.c_[[1, 2, 3, 4, 5]], [0, 0, 1, 1, 0]
    (record,) = AdaBoostClassifier(n_estimators=1, learning_rate=2000).fit_rounds(X, y)
    assert record.alpha == pytest.approx(1000 * np.log(4))  # one row in five is wrong
    assert_array_equal(record.w_after, [0, 0, 0, 0, 1])
    assert record.loss == np.inf
