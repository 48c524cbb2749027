"""Chapter 11's tables, against pencil calculations on the eight days and the five stands."""

from math import nan

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gbdt_book import GBDTRegressor
from gbdt_book.display import split_scan
from tests.book.stored import stored_table
from tests.boosting.cases import SPLITTERS

CHAPTER = "11-missing-and-categories"

DAYS = pd.DataFrame({"wind": [4, 9, 13, 18, 22, 27, nan, nan]})
RENTALS = [26, 24, 25, 25, 16, 14, 15, 15]

SUMS = {"Harbour": (-7, 1), "Park": (-10, 2), "Station": (-3, 1), "Market": (12, 4)}
SUMS |= {"Bridge": (8, 2)}
STANDS = pd.DataFrame({"stand": np.array(list(SUMS))[[3, 1, 4, 3, 0, 3, 1, 2, 4, 3]]})
Y = np.array([16, 24, 15, 17, 27, 18, 26, 23, 17, 17])


def gain(G, H, n):
    """Of a side with sums G and H, among n rows whose gradients add up to zero."""
    return G**2 / H + G**2 / (n - H)


def stump(X, y, **options):
    return GBDTRegressor(n_estimators=1, max_depth=1, learning_rate=1, **options).fit(X, y)


def assert_printed(actual, expected, decimals=2):
    assert_allclose(np.asarray(actual, float), expected, rtol=0, atol=0.51 * 10**-decimals)


def test_gradients():
    assert_printed(stored_table(CHAPTER, "days")["g"], [-6, -4, -5, -5, 4, 6, 5, 5])
    stored = stored_table(CHAPTER, "stands")
    assert list(stored["stand"]) == list(STANDS["stand"])
    assert_printed(stored["g"], [4, -4, 5, 3, -7, 2, -6, -3, 3, 3])


def test_every_cut_in_both_directions():
    G, H = np.array([-6, -10, -15, -20, -16, -10]), np.arange(1, 7)
    expected = np.c_[[*gain(G[:5] + 10, H[:5] + 2, 8), nan], gain(G, H, 8)]
    stored = stored_table(CHAPTER, "directions")
    assert_printed(stored[["gain, missing left", "gain, missing right"]], expected)
    scan = split_scan(DAYS, RENTALS).frame
    assert_allclose(scan["gain"], expected[~np.isnan(expected)], atol=1e-9)


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_the_missing_days_go_right(splitter):
    model = stump(DAYS, RENTALS, splitter=splitter)
    assert model.trees_[0][0].threshold[0] == 20
    assert_allclose(model.predict(DAYS), [25] * 4 + [15] * 4)


def test_a_blank_that_training_never_saw():
    assert_printed(stored_table(CHAPTER, "unseen-blank")[["the engine", "LightGBM"]], [[20, 8]])
    model = stump([[2], [5], [11], [12], [14], [17]], [8, 8, 20, 20, 20, 20])
    assert_allclose(model.predict([[nan]]), 20)


def test_cuts_along_the_sorted_levels():
    gains = [490 / 9, 2890 / 21, 500 / 3, 40]
    stored = stored_table(CHAPTER, "sorted")
    assert list(stored["stand"]) == list(SUMS)
    assert_printed(stored[["G", "H"]], list(SUMS.values()))
    assert_printed(stored["G / H"], [-7, -5, -3, 3, 4])
    assert_printed(stored["gain of the cut after it"], [*gains, nan])
    assert_allclose(split_scan(STANDS, Y).frame["gain"], gains)


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_the_engine_finds_the_best_of_all_subsets(splitter):
    stored = stored_table(CHAPTER, "subsets")
    sides = [side.split(", ") for side in stored["one side"]]
    assert len({frozenset(side) for side in sides if len(side) <= 2}) == 15
    gains = [gain(*np.sum([SUMS[name] for name in side], axis=0), 10) for side in sides]
    assert_printed(stored["gain"], gains)
    model = stump(STANDS, Y, splitter=splitter)
    assert model.trees_[0][0].gain[0] == pytest.approx(max(gains))
    assert_allclose(model.predict(STANDS), np.where(Y > 20, 25, 50 / 3))


def test_credibility_discounts_the_gain():
    stored = stored_table(CHAPTER, "credibility")
    assert stored["credibility"][0] == stored["the engine's gain"][0] == 0
    assert_printed(stored["the engine's gain"] / stored["best gain"], stored["credibility"])
    # Real differences of deviation s make A about 200 × (1 + 20 s²). With every variance near 1,
    # the null gain bound is 200 + 2√(2 × 200) = 200 × 1.2.
    expected = 1 - 1.2 / (1 + 20 * stored["real differences"] ** 2)
    assert_allclose(stored["credibility"], expected.clip(0), atol=0.1)


def test_credibility_table_follows_the_formula():
    rng = np.random.default_rng(0)  # the chapter's draws, with a column for each level
    effect, noise = rng.normal(size=200), rng.normal(size=(20, 200))
    v = noise.var(axis=0, ddof=1)
    null_gain_bound = v.sum() + 2 * np.sqrt(2 * v @ v)
    A = np.array([4000 * (s * effect + noise).mean(axis=0).var() for s in (0, 0.2, 0.5, 1)])
    assert_printed(
        stored_table(CHAPTER, "credibility")["credibility"], (1 - null_gain_bound / A).clip(0)
    )


def test_target_statistics():
    market, park, bridge = 88 / 5, 70 / 3, 52 / 3
    everything = [market, park, bridge, market, 23.5, market, park, 21.5, bridge, market]
    stored = stored_table(CHAPTER, "statistics")
    assert_printed(stored["all rows"], everything)
    assert_printed(stored["ordered"], [20, 20, 20, 18, 20, 53 / 3, 22, 20, 17.5, 71 / 4])


def test_symmetric_tree():
    stored = stored_table(CHAPTER, "symmetric")
    assert_printed(stored[["place", "prediction"]], [[1, 6], [2, 29.5], [3, 19.6]])


def test_filling_in():
    gains = [120, 200 / 3, 200]
    assert_printed(stored_table(CHAPTER, "exercise-fill")["best gain"], gains)
    found = [stump(DAYS.fillna(fill), RENTALS).trees_[0][0].gain[0] for fill in (15.5, 0, 99)]
    assert_allclose(found, gains)
