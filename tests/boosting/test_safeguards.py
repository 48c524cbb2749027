"""The bound on a leaf value, the default λ, and the fallbacks of Poisson and custom losses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss, mean_poisson_deviance

from gbdt_book import GBDTClassifier, GBDTRanker, GBDTRegressor, datasets, mean_ndcg
from gbdt_book.losses import Loss, PoissonLoss
from tests.boosting.cases import (
    CLASS_LOSSES,
    LOSSES_AND_METHODS,
    SPLITTERS,
    UNGUARDED,
    X_RARE,
    Y_RARE,
    booster,
    scores,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=[(m, s) for m in ("gradient", "newton") for s in SPLITTERS], ids="-".join)
def engine_options(request):
    return dict(zip(("method", "splitter"), request.param, strict=True))


def compute_constant_log_loss(y_train, y_test):
    return log_loss(y_test, np.full(len(y_test), np.mean(y_train)))


def get_leaf_values(model):
    tree = model.trees_[0][0]
    return tree.value[tree.leaves]


def test_mixed_leaf_of_a_rare_class_converges(engine_options):
    X, y = np.c_[[0] * 1000 + [1, 1]], [0] * 1001 + [1]
    model = GBDTClassifier(**engine_options).fit(X, y)
    assert model.predict_proba([[1]])[0, 1] == pytest.approx(0.5, abs=0.002)
    assert model.train_score_[-1] == pytest.approx(2 * np.log(2) / 1002, rel=0.03)


def test_rare_flight_delays_do_not_diverge(engine_options):
    X, delay = datasets.load_flights()
    y = delay > 360
    model = GBDTClassifier(**engine_options).fit(X, y)
    assert model.train_score_[-1] < model.train_score_[0] < compute_constant_log_loss(y, y)
    assert 2 * np.log(y.mean()) < model.expected_value_ < np.log(y.mean())
    assert np.abs(model.shap_values(X[y])).max() < 10


@pytest.mark.parametrize("seed", range(2))
def test_rare_class_test_loss_is_near_the_constant_or_better(engine_options, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120_000, 5))
    y = rng.random(len(X)) < expit(X[:, 0] - 6.7)  # 0.2% positives
    train, test = slice(20_000), slice(20_000, None)
    p = GBDTClassifier(**engine_options).fit(X[train], y[train]).predict_proba(X[test])
    assert log_loss(y[test], p) < 1.1 * compute_constant_log_loss(y[train], y[test])


def test_ranker_steps_are_bounded_at_learning_rate_1(engine_options):
    rng = np.random.default_rng(0)
    X, qid = rng.normal(size=(2000, 5)), np.arange(2000) // 20
    grades = np.digitize(X[:, 0] + rng.normal(size=2000), [0.5, 1.5, 2.5])
    model = GBDTRanker(learning_rate=1, **engine_options).fit(X, grades, qid=qid)
    assert max(np.abs(tree.value).max() for (tree,) in model.trees_) <= 10
    assert np.abs(model.predict(X)).max() < 100


@pytest.mark.parametrize("group_size", [4, 20, 500])
def test_poisson_groups_far_apart_both_converge(engine_options, group_size):
    y = np.r_[np.arange(group_size) % 2, np.full(group_size, 1e7)]
    model = GBDTRegressor(loss="poisson", **engine_options).fit(np.c_[y > 1].astype(float), y)
    assert_allclose(model.predict([[0], [1]]), [0.5, 1e7], rtol=0.1)


def test_sparse_counts_are_not_overfitted(engine_options):
    # A bound of 10 with no λ gives each leaf of zeros −10, and 1.5 times the constant's deviance.
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_300, 6))
    y = rng.poisson(np.exp(0.4 * X[:, 0] - 1))
    predicted = (
        GBDTRegressor(loss="poisson", **engine_options).fit(X[:300], y[:300]).predict(X[300:])
    )
    constant_deviance = mean_poisson_deviance(y[300:], np.full(10_000, y[:300].mean()))
    assert mean_poisson_deviance(y[300:], predicted) < 1.3 * constant_deviance


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (UNGUARDED, [-2.88 / 2.7936, 2.88 / 0.1164]),
        ({"l2_regularization": 0}, [-2.88 / 2.7936, 10]),
        ({"l2_regularization": 0, "max_delta_step": 0.5}, [-0.5, 0.5]),
        ({"l2_regularization": 2}, [-2.88 / 4.7936, 2.88 / 2.1164]),
        ({}, [-2.88 / 3.5436, 2.88 / 0.8664]),  # three positives give λ = 3/4
    ],
)
def test_leaf_values_by_hand(engine_options, options, expected):
    model = GBDTClassifier(n_estimators=1, max_depth=1, **engine_options, **options).fit(
        X_RARE, Y_RARE
    )
    assert_allclose(get_leaf_values(model), expected)


@pytest.mark.parametrize(
    ("class_sizes", "weight", "expected"),
    [
        ([25, 24], 1, 0),
        ([25, 25], 1, 1),
        ([13, 12], 2, 1),
        ([25, 25], 0.1, 0.1),
        ([25, 24], 0.1, 0),
        ([999, 1], 1, 0.25),
        ([50, 50, 1], 1, 1),
        ([800, 200], 1, 1),
        ([600, 300, 100], 1, 0.5),
        ([80, 20], 100, 0.1),
    ],
)
def test_default_l2_of_a_classifier(class_sizes, weight, expected):
    y = np.arange(len(class_sizes)).repeat(class_sizes)
    model = GBDTClassifier(n_estimators=1).fit(np.c_[y], y, np.full(len(y), weight))
    assert (model.l2_regularization_, model.max_delta_step_) == (pytest.approx(expected), 10)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (GBDTClassifier(loss="exponential"), (0, 10)),
        (GBDTRegressor(loss="poisson"), (0.06, 10)),  # 2% of three events
        (GBDTRegressor(), (0, None)),
        (GBDTRegressor(method="newton"), (0, None)),
        (GBDTRegressor(loss="huber", max_delta_step=2), (0, 2)),
    ],
    ids=repr,
)
def test_default_safeguards_of_other_losses(model, expected):
    model.fit(X_RARE, Y_RARE)
    assert (model.l2_regularization_, model.max_delta_step_) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("gradient", [np.log(1 / 51), np.log(81 / 51), np.log(71 / 51)]),
        ("newton", [np.log(1 / 51), 30 / 51, 20 / 51]),
    ],
)
def test_poisson_leaf_values_by_hand(method, expected):
    # Each of three groups expects 50 events, and λ = 1.
    y = np.repeat([0, 8, 7], 10).repeat(2) / 2
    model = GBDTRegressor(loss="poisson", method=method, n_estimators=1)
    assert_allclose(get_leaf_values(model.fit(np.c_[np.arange(60) // 20], y)), expected)


@pytest.mark.parametrize(("count", "expected"), [(1, -1), (50, -np.log(25)), (1e7, -10)])
def test_poisson_leaf_without_counts_on_a_small_table(engine_options, count, expected):
    # The initial prediction is count / 2.
    model = GBDTRegressor(loss="poisson", **engine_options).fit(
        np.c_[[0, 0, 1, 1]], [0, 0, count, count]
    )
    assert_allclose(get_leaf_values(model)[0], expected)
    assert 1e-6 < model.predict([[0]])[0] < 0.01


def test_poisson_subclass_has_the_same_safeguards():
    class CustomPoisson(PoissonLoss):
        def hessian(self, y, f):  # Friedman's method must not use it
            return np.exp(f + 0.7)

    custom, built_in = (GBDTRegressor(loss=loss) for loss in (CustomPoisson(), "poisson"))
    assert_array_equal(*(m.fit(X_RARE, Y_RARE).predict(X_RARE) for m in (custom, built_in)))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GBDTRegressor(loss="poisson", **UNGUARDED), "not finite.*Set max_delta_step"),
        (GBDTRegressor(max_delta_step=0), "max_delta_step must be a number above 0.*got 0"),
        (GBDTRegressor(l2_regularization=None), "l2_regularization must be"),
        (GBDTRegressor(loss="huber", l2_regularization=2), "l2_regularization=2.*HuberLoss"),
        (GBDTClassifier(l1_regularization=2), "l1_regularization=2.*method='newton'"),
    ],
)
def test_invalid_safeguards_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X_RARE, Y_RARE)


class Tweedie(Loss):
    def value(self, y, f):
        return 2 * y * np.exp(-f / 2) + 2 * np.exp(f / 2)

    def negative_gradient(self, y, f):
        return y * np.exp(-f / 2) - np.exp(f / 2)

    def link(self, f):
        return np.exp(f)


class Logistic(Loss):
    def value(self, y, f):
        return np.logaddexp(0, f) - y * f

    def negative_gradient(self, y, f):
        return y - expit(f)

    def link(self, f):
        return expit(f)


class LogisticWithHessian(Logistic):
    def hessian(self, y, f):
        return expit(f) * expit(-f)


@pytest.mark.parametrize("splitter", SPLITTERS)
@pytest.mark.parametrize("scale", [1e-3, 1, 1e7])
def test_custom_loss_leaf_without_finite_optimum_is_bounded(splitter, scale):
    X, y = np.c_[[0, 0, 1, 1]], scale * np.array([0, 0, 3, 5])
    model = GBDTRegressor(loss=Tweedie(), splitter=splitter).fit(X, y)
    assert_allclose(get_leaf_values(model), [-10, np.log(2)])
    assert_allclose(model.predict([[0], [1]]) / scale, [0, 4], atol=1e-3)


@pytest.mark.parametrize("estimator", [GBDTClassifier, GBDTRegressor])
def test_custom_loss_pure_leaves_are_bounded(estimator):
    model = estimator(loss=Logistic(), n_estimators=1).fit(np.c_[[0, 0, 1, 1]], [0, 0, 1, 1])
    assert get_leaf_values(model).tolist() == [-10, 10]


def test_custom_regression_loss_newton_overshoot_is_replaced(engine_options):
    model = GBDTRegressor(loss=LogisticWithHessian(), n_estimators=1, max_depth=1, **engine_options)
    assert_allclose(get_leaf_values(model.fit(X_RARE, Y_RARE)), [-1 / 0.97, np.log(97)])
    assert_allclose(get_leaf_values(model.fit(X_RARE, X_RARE[:, 0] > 97)), [-1 / 0.97, 10])


@pytest.mark.parametrize("has_hessian", [False, True])
def test_custom_regression_loss_large_finite_optimum_is_not_clipped(has_hessian):
    class OneSided(Loss):  # its gradient is exactly 0 beyond the optimum
        def value(self, y, f):
            return np.maximum(y - f, 0) ** 2 / 2

        def negative_gradient(self, y, f):
            return np.maximum(y - f, 0)

        def start(self, y, w):
            return 0.0

    class OneSidedWithHessian(OneSided):
        def hessian(self, y, f):
            return np.ones_like(f)

    loss = OneSidedWithHessian() if has_hessian else OneSided()
    model = GBDTRegressor(loss=loss, n_estimators=1).fit([[0], [1]], [1e6, 3e6])
    assert_allclose(get_leaf_values(model), [1e6, 3e6])


def make_imbalanced_table(rng, loss):
    """5 to 2,000 rows, of which between one and a half are positive, with or without a signal."""
    row_count = int(np.exp(rng.uniform(np.log(5), np.log(2000))))
    X = rng.normal(size=(row_count, 3)).round(rng.integers(3))
    rank = (rng.choice([0, 1, 5]) * X[:, 0] + rng.normal(size=row_count)).argsort().argsort()
    positive_count = int((row_count / 2) ** rng.random())
    y = (rank < positive_count) * 1.0
    if loss == "multiclass":
        y[rank == row_count - 1] = 2
    elif loss not in CLASS_LOSSES and loss != "ranking":
        y *= np.ceil(rng.lognormal(0, 3, row_count))
    w = rng.lognormal(rng.choice([-5, 0, 5]), 1, row_count) if rng.random() < 0.3 else None
    return X, y, w


@pytest.mark.parametrize(("loss", "method"), LOSSES_AND_METHODS)
def test_default_fit_never_ends_above_its_initial_loss(loss, method):
    for seed in range(12):
        X, y, w = make_imbalanced_table(np.random.default_rng([seed, *loss.encode()]), loss)
        model = booster(loss, method=method, splitter=SPLITTERS[seed % 2])
        first, *_, last = model.fit_rounds(X, y, w)
        initial = np.average(model.loss_.value(y, first.f_before), weights=w)
        assert last.loss <= initial + 1e-12 * abs(initial), seed


@pytest.mark.parametrize("options", [{"subsample": 0.5}, {"learning_rate": 1}], ids=str)
@pytest.mark.parametrize(("loss", "method"), LOSSES_AND_METHODS)
def test_scores_stay_bounded(loss, method, options):
    for seed in range(6):
        X, y, w = make_imbalanced_table(np.random.default_rng([seed, *loss.encode()]), loss)
        model = booster(loss, method=method, splitter=SPLITTERS[seed % 2], random_state=seed)
        f = scores(model.set_params(**options).fit(X, y, w), X)
        if loss in ("poisson", *CLASS_LOSSES):  # at most max_delta_step in each of 100 rounds
            assert np.abs(f - model.start_).max() <= 1000 * model.learning_rate + 1e-9, seed
        else:
            assert np.abs(f).max() <= 3 * y.max(), seed


@pytest.mark.parametrize("options", [{}, {"subsample": 0.5}, {"learning_rate": 1}], ids=str)
def test_ranker_improves_and_stays_bounded(engine_options, options):
    for seed in range(6):
        X, y, _ = make_imbalanced_table(np.random.default_rng(seed), "ranking")
        qid = np.arange(len(y)) // 10
        model = GBDTRanker(random_state=seed, **engine_options, **options).fit(X, y, qid=qid)
        assert np.abs(model.predict(X)).max() <= 1000 * model.learning_rate + 1e-9, seed
        if not options:
            assert model.score(X, y, qid=qid) >= mean_ndcg(y, 0 * y, qid=qid), seed
