"""Many small levels: their signal is learned, and their noise is not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from gbdt_book import GBDTClassifier, GBDTRegressor
from gbdt_book.datasets import load_flights
from gbdt_book.estimators.columns import Columns
from tests.boosting.cases import SPLITTERS


def learn_levels(values):
    return Columns.learn(np.c_[values], [0])[0].levels[0]


@pytest.mark.parametrize("splitter", SPLITTERS)
@pytest.mark.parametrize("method", ["gradient", "newton"])
@pytest.mark.parametrize(
    ("shop_count", "rows_per_shop"), [(65, 9), (65, 5), (65, 3), (65, 2), (200, 2), (1000, 3)]
)
def test_target_set_by_the_level_is_learned(shop_count, rows_per_shop, method, splitter):
    shop = np.arange(shop_count).repeat(rows_per_shop)
    X = pd.DataFrame({"shop": pd.Categorical(shop)})
    y = np.random.default_rng(0).normal(size=shop_count)[shop]
    options = {"method": method, "splitter": splitter}
    assert GBDTRegressor(**options).fit(X, y).score(X, y) > 0.99
    assert GBDTClassifier(**options).fit(X, y > 0.5).score(X, y > 0.5) == 1


@pytest.mark.parametrize("subsample", [1.0, 0.5])
def test_two_rows_per_level_suffice_with_weights_and_sampling(subsample):
    rng = np.random.default_rng(0)
    shop = np.arange(65).repeat(2)
    X, y = pd.DataFrame({"shop": pd.Categorical(shop)}), rng.normal(size=65)[shop]
    model = GBDTRegressor(subsample=subsample, random_state=0)
    assert model.fit(X, y, rng.lognormal(size=130)).score(X, y) > 0.9


@pytest.mark.parametrize("shop_count", [65, 200, 1000])
@pytest.mark.parametrize("rows_per_shop", [2, 3, 9])
def test_noisy_levels_are_learned_to_about_twice_the_error_of_their_means(
    shop_count, rows_per_shop
):
    rng = np.random.default_rng(0)
    shop = np.arange(shop_count).repeat(rows_per_shop)
    X, effect = pd.DataFrame({"shop": pd.Categorical(shop)}), rng.normal(size=shop_count)[shop]
    model = GBDTRegressor().fit(X, effect + 0.5 * rng.normal(size=len(shop)))
    # A level's mean has error variance 0.5² / rows, and the guard leaves about as much unfitted.
    assert np.mean((model.predict(X) - effect) ** 2) < 2.2 * 0.5**2 / rows_per_shop


@pytest.mark.parametrize("max_depth", [3, 6])
@pytest.mark.parametrize("row_count", [500, 3000, 10_000])
def test_2000_noise_levels_cost_under_2_percent(row_count, max_depth):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(row_count + 10_000, 3)), columns=["a", "b", "c"])
    y = (np.sin(2 * X["a"]) + X["b"] / 2 + rng.normal(size=len(X))).to_numpy()
    errors = []
    for table in X, X.assign(noise=pd.Categorical(rng.integers(2000, size=len(X)))):
        model = GBDTRegressor(max_depth=max_depth, splitter="histogram", n_jobs=1)
        model.fit(table[:row_count], y[:row_count])
        errors.append(np.mean((model.predict(table[row_count:]) - y[row_count:]) ** 2))
    assert errors[1] < 1.02 * errors[0]


@pytest.mark.parametrize("minutes", [120, 240, 360])
@pytest.mark.parametrize("options", [{}, {"method": "newton", "l2_regularization": 1}], ids=str)
def test_tail_numbers_cost_a_rare_class_under_2_percent(minutes, options):
    X, delay = load_flights()
    y, is_test = delay > minutes, np.arange(len(X)) % 2 == 0
    losses = []
    for table in X.drop(columns="tail_number"), X:
        model = GBDTClassifier(n_estimators=50, max_depth=6, splitter="histogram", n_jobs=1)
        model.set_params(**options).fit(table[~is_test], y[~is_test])
        losses.append(log_loss(y[is_test], model.predict_proba(table[is_test])))
    assert losses[1] < 1.02 * losses[0]


def test_single_row_levels_are_dropped_only_among_more_than_64():
    assert learn_levels(np.arange(64)) == list(range(64))
    assert learn_levels(np.arange(65)) == []
    assert learn_levels([*range(65), 7, 8, 8]) == [7, 8]


def test_unique_identifiers_beyond_the_level_limit_are_ignored():
    X = pd.DataFrame({"identifier": pd.Categorical(range(70_000)), "x": np.arange(70_000) % 2})
    with pytest.warns(UserWarning, match="identifier.*ignored"):
        model = GBDTRegressor(n_estimators=1, learning_rate=1).fit(X, X["x"])
    assert model.columns_.levels[0] == []
    assert model.score(X, X["x"]) == pytest.approx(1)


def test_minimum_row_count_rises_until_the_levels_fit_the_limit():
    assert learn_levels(np.append(np.arange(65_536).repeat(2), [5, 9, 9])) == [5, 9]


def test_too_many_levels_of_ten_rows_are_refused():
    values = np.arange(65_536).repeat(10)
    assert len(learn_levels(values[1:])) == 65_535
    with pytest.raises(ValueError, match="'x0' has 65,536 levels"):
        learn_levels(values)
