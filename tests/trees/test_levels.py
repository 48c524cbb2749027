"""The discount on a many-level category's gain, seen through the public estimators."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose

from gbdt_book import GBDTClassifier, GBDTRegressor
from tests.boosting.cases import SPLITTERS

each_splitter = pytest.mark.parametrize("splitter", SPLITTERS)


def column(level):
    return pd.DataFrame({"level": pd.Categorical(level)})


def sample(n_levels, rows_each, strength, seed=0):
    """Each row's level, and noise of deviation 1 about level means of deviation `strength`."""
    rng = np.random.default_rng(seed)
    level = np.arange(n_levels * rows_each) % n_levels
    return level, strength * rng.normal(size=n_levels)[level] + rng.normal(size=len(level))


def first_tree(level, y, w=None, **options):
    model = GBDTRegressor(**({"n_estimators": 1, "max_depth": 1} | options))
    return model.fit(column(level), y, w).trees_[0][0]


def best_gain(level, g, h):
    """The best cut along the levels in order of mean gradient, with no discount."""
    sums = pd.DataFrame({"G": g, "H": h}).groupby(level).sum()
    G, H = sums.iloc[np.argsort(sums.G / sums.H)].cumsum().to_numpy().T
    return max(G[:-1] ** 2 / H[:-1] + (G[-1] - G[:-1]) ** 2 / (H[-1] - H[:-1])) - G[-1] ** 2 / H[-1]


def compute_discounted_gain(level, step, h=1.0):
    """The best gain times the credibility, by pandas. Every level needs at least two rows."""
    h = np.broadcast_to(h, len(step))
    rows = pd.DataFrame({"g": h * (step - np.average(step, weights=h)), "h": h, "n": 1})
    G, H, N = rows.groupby(level).sum().to_numpy().T
    totals = rows.groupby(level).transform("sum")
    change = (totals.g - rows.g) / (totals.h - rows.h) - totals.g / totals.h  # without each row
    among, v = (G**2 / H).sum(), H * (N - 1) / N * (change**2).groupby(level).sum()
    null_gain_bound = v.sum() + 2 * np.sqrt(2 * (v**2).sum())
    return best_gain(level, h * step, h) * (1 - null_gain_bound / among)


@each_splitter
def test_gain_and_leaves_by_hand(splitter):
    # 72 levels of 10 rows, with means ±1 and rows ±3 about them. The plain gain is 720. Each
    # level has variance 90 / 9 = 10, so the null gain bound is 72 × 10 + 2√(2 × 72 × 10²) = 960.
    level = np.arange(720) // 10
    means, scatter = np.where(level % 2, 1, -1), np.tile([3, -3], 360)
    assert first_tree(level, means + scatter, splitter=splitter).is_leaf.all()

    # With means ±2 the plain gain is 2880.
    tree = first_tree(level, 2 * means + scatter, splitter=splitter)
    assert tree.gain[0] == pytest.approx(2880 - 960)
    assert_allclose(tree.value[1:], [2, -2])


def small_node_gain(level, y, splitter):
    """The gain among a few rows, once the root has set them apart from 70 levels of 10 rows."""
    X = column(np.append(np.arange(700) // 10, level)).assign(x=[0] * 700 + [1] * len(y))
    model = GBDTRegressor(n_estimators=1, max_depth=2, splitter=splitter)
    tree = model.fit(X, np.append(np.full(700, 100), y)).trees_[0][0]
    assert tree.count[2] == len(y)
    return tree.gain[2]


@each_splitter
@pytest.mark.parametrize(("m", "expected"), [(2, 28.8 * (1 - 19.313708 / 32)), (1.55, 0)])
def test_a_small_node_allows_for_the_error_in_its_variance(splitter, m, expected):
    # Four levels of two rows, ±1 about means of ±m, and one row at 0. Each of the four has variance
    # 2, so the null gain bound is 4 × 2 + 2√(2 × 4 × 2²) = 19.313708 of the 8m² among the levels.
    # With m = 2 the plain gain is 8²/4 + 8²/5 = 28.8. With m = 1.55, 8m² is 19.22.
    level, y = np.arange(9) // 2, [m + 1, m - 1] * 2 + [1 - m, -1 - m] * 2 + [0]
    assert small_node_gain(level, y, splitter) == pytest.approx(expected)


@each_splitter
def test_each_level_estimates_its_own_variance(splitter):
    # The mean is 0. Levels: (-9, -7), (-1, -1, 2) and (3, 3, 3, 3), with variances 2, 3 and 0, and
    # one row at 4. Among the levels: 128 + 0 + 36, plus 16 for the single row, with no credit.
    level, y = [0, 0, 1, 1, 1, 2, 2, 2, 2, 3], [-9, -7, -1, -1, 2, 3, 3, 3, 3, 4]
    null_gain_bound = 2 + 3 + 2 * np.sqrt(2 * (2**2 + 3**2))
    expected = (16**2 / 2 + 16**2 / 8) * (164 - null_gain_bound) / 180
    assert small_node_gain(level, y, splitter) == pytest.approx(expected)


@each_splitter
@pytest.mark.parametrize("small_level_rows", [1, 2])
def test_one_outlier_in_a_small_level_is_not_signal(splitter, small_level_rows):
    level = np.append(np.zeros(small_level_rows, int), 1 + np.arange(200) // 20)
    y = np.arange(len(level)) == 0
    assert small_node_gain(level, y, splitter) < 0.01 * best_gain(level, y, 1)


@each_splitter
@pytest.mark.parametrize("level", [[0, 1, 2, 3], [0, 0, 0, 0]], ids=["one row each", "one level"])
def test_a_node_with_nothing_to_compare_is_not_split(splitter, level):
    assert small_node_gain(level, [-5, -4, 4, 5], splitter) == 0


@each_splitter
@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("strength", [0.3, 1])
def test_gain_matches_the_reference_at_any_offset(splitter, strength, offset):
    level, y = sample(200, 20, strength)
    tree = first_tree(level, y + offset, splitter=splitter, init="zero")
    assert tree.gain[0] == pytest.approx(compute_discounted_gain(level, y))


@each_splitter
def test_each_node_is_judged_on_its_own_rows(splitter):
    level, y = sample(300, 20, 2)
    tree = first_tree(level, y, splitter=splitter, max_depth=2)
    for child, codes in zip((1, 2), tree.levels(0), strict=True):
        here = np.isin(level, codes)
        assert tree.gain[child] == pytest.approx(compute_discounted_gain(level[here], y[here]))


@each_splitter
def test_rare_levels_count_as_one(splitter):
    level, y = sample(100, 10, 1)
    rare = np.arange(10) + 100
    y = np.append(y, np.random.default_rng(1).normal(size=10) - 9)  # lowest, so at one end
    tree = first_tree(np.append(level, rare), y, splitter=splitter)
    assert tree.gain[0] == pytest.approx(
        compute_discounted_gain(np.append(level, np.full(10, -1)), y)
    )


@each_splitter
@pytest.mark.parametrize(
    ("n_levels", "rows_each", "discounted"),
    [(64, 20, False), (65, 20, True), (65, 255, True), (65, 256, False)],
)
def test_where_the_discount_begins_and_ends(splitter, n_levels, rows_each, discounted):
    level, y = sample(n_levels, rows_each, 0.5)
    expected = compute_discounted_gain(level, y) if discounted else best_gain(level, y, 1)
    assert first_tree(level, y, splitter=splitter).gain[0] == pytest.approx(expected)


@each_splitter
def test_weights_enter_the_gain_and_the_variances(splitter):
    level, y = sample(200, 20, 0.5)
    w = np.random.default_rng(1).uniform(0.5, 2, len(y))
    tree = first_tree(level, y, w, splitter=splitter)
    assert tree.gain[0] == pytest.approx(compute_discounted_gain(level, y, w))


@each_splitter
def test_hessians_act_as_weights(splitter):
    level, score = sample(200, 20, 1)
    X, y = column(level), score > 0.5
    model = GBDTClassifier(method="newton", n_estimators=2, max_depth=1, splitter=splitter)
    model.set_params(l2_regularization=0, max_delta_step=None)
    p = next(model.fit(X, y).staged_predict_proba(X))[:, 1]
    h = p * (1 - p)
    assert model.trees_[1][0].gain[0] == pytest.approx(
        compute_discounted_gain(level, (y - p) / h, h)
    )


def held_out_errors(model, strength):
    """Mean squared errors without and with a column of 2,000 levels, at 20 training rows each."""
    level, y = sample(2000, 30, strength)
    X = column(level).assign(x=np.random.default_rng(1).normal(size=len(y)))
    y = y + np.sin(2 * X["x"].to_numpy())
    return [
        np.mean((model.fit(part[:40_000], y[:40_000]).predict(part[40_000:]) - y[40_000:]) ** 2)
        for part in (X[["x"]], X)
    ]


@pytest.mark.parametrize(("splitter", "depth"), [("exact", 3), ("histogram", 3), ("histogram", 6)])
def test_a_noise_column_costs_little_and_no_more_than_in_lightgbm(splitter, depth):
    ours = held_out_errors(GBDTRegressor(splitter=splitter, max_depth=depth, n_jobs=1), 0)
    theirs = held_out_errors(LGBMRegressor(max_depth=depth, n_jobs=1, verbose=-1), 0)
    assert ours[1] / ours[0] < 1.03
    assert ours[1] / ours[0] <= theirs[1] / theirs[0]


@each_splitter
def test_real_signal_in_thousands_of_levels_is_learned(splitter):
    without, with_levels = held_out_errors(GBDTRegressor(splitter=splitter, n_jobs=1), 1)
    assert without > 1.9  # the noise and the levels each have variance 1
    assert with_levels < 1.15  # each level's own mean of 20 rows would give 1.05


@pytest.fixture
def mixed():
    """Levels of uneven size, some rare and some missing, beside a number with few values."""
    rng = np.random.default_rng(2)
    level = (300 * rng.random(6000) ** 2).astype(int)
    x = rng.integers(50, size=6000)
    y = 0.5 * rng.normal(size=300)[level] + np.sin(x / 8) + rng.normal(size=6000)
    return pd.DataFrame({"level": np.where(rng.random(6000) < 0.05, np.nan, level), "x": x}), y


def fitted(X, y, **options):
    model = GBDTRegressor(n_estimators=20, categorical_features=["level"], **options).fit(X, y)
    assert model.feature_importances_.min() > 0.05
    return model


@pytest.mark.parametrize("options", [{}, {"method": "newton", "l2_regularization": 3}])
def test_the_splitters_agree(mixed, options):
    X, y = mixed
    exact, histogram = (fitted(X, y, splitter=name, **options).predict(X) for name in SPLITTERS)
    assert_allclose(histogram, exact, rtol=0, atol=1e-9)


@each_splitter
def test_threads_change_nothing_however_they_interleave(
    mixed, splitter, monkeypatch, set_thread_limit
):
    set_thread_limit(8)
    monkeypatch.setattr("gbdt_book.trees.grower.CELLS_A_THREAD", 1)
    X, y = mixed
    alone = fitted(X, y, splitter=splitter, max_depth=5, n_jobs=1).predict(X)
    for _ in range(15):
        assert (fitted(X, y, splitter=splitter, max_depth=5, n_jobs=8).predict(X) == alone).all()


@each_splitter
def test_row_order_changes_nothing(mixed, splitter):
    X, y = mixed
    order = np.random.default_rng(3).permutation(len(y))
    shuffled = fitted(X.iloc[order], y[order], splitter=splitter)
    assert_allclose(shuffled.predict(X), fitted(X, y, splitter=splitter).predict(X), atol=1e-9)


@each_splitter
def test_recoding_changes_nothing(mixed, splitter):
    X, y = mixed
    names = {old: f"id {new}" for old, new in enumerate(np.random.default_rng(3).permutation(300))}
    renamed = X.assign(level=X["level"].map(names))
    expected = fitted(X, y, splitter=splitter).predict(X)
    assert_allclose(fitted(renamed, y, splitter=splitter).predict(renamed), expected, atol=1e-9)
