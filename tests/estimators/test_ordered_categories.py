import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gbdt_book import GBDTRegressor, RegressionTree
from gbdt_book.estimators.columns import Columns

SIZES = ["XS", "S", "M", "L", "XL"]
TRAINING_SIZES, TARGET = ["XS", "S", "S", "M", "L"], [0, 0, 0, 9, 9]


def make_pandas(values, categories):
    return pd.DataFrame({"size": pd.Categorical(values, categories, ordered=True)})


def make_arrow(values, categories):
    indices = pa.array([None if v is None else categories.index(v) for v in values], pa.int8())
    return pa.table({"size": pa.DictionaryArray.from_arrays(indices, categories, ordered=True)})


def make_arrow_backed_pandas(values, categories):
    return make_arrow(values, categories).to_pandas(types_mapper=pd.ArrowDtype)


def make_polars(values, categories):
    return pl.DataFrame({"size": pl.Series(values, dtype=pl.Enum(categories))})


@pytest.fixture(params=[make_pandas, make_arrow, make_arrow_backed_pandas, make_polars])
def make_frame(request):
    return request.param


@pytest.mark.parametrize("categories", [SIZES, SIZES[:-1]], ids=["unused", "absent"])
def test_level_without_training_rows_follows_its_neighbour(make_frame, categories, engine, reopen):
    model = GBDTRegressor(n_estimators=1, max_depth=1, learning_rate=1, **engine)
    model.fit(make_frame(TRAINING_SIZES, categories), TARGET)
    for fitted in model, reopen(model):
        assert_allclose(fitted.predict(make_frame(SIZES, SIZES)), [0, 0, 9, 9, 9], atol=1e-12)


@pytest.mark.parametrize("repeat_count", [1, 50])
def test_encoding_is_the_category_index(make_frame, repeat_count):
    columns, matrix = Columns.learn(make_frame(["L", None, "S"] * repeat_count, SIZES))
    assert (columns.kinds, columns.levels, list(columns.n_levels)) == (["ordered"], [SIZES], [0])
    assert_array_equal(matrix[:, 0], [3, np.nan, 1] * repeat_count)


def test_levels_match_by_value(make_frame):
    columns, _ = Columns.learn(make_frame(TRAINING_SIZES, SIZES))
    values = ["XL", "S", "other"]
    for X in pd.DataFrame({"size": values}), make_frame(values, values), np.c_[values]:
        assert_array_equal(columns.encode(X)[:, 0], [4, 1, np.nan])


def test_new_levels_are_interpolated_only_in_a_consistent_order(make_frame):
    columns, _ = Columns.learn(make_frame(["S", "L"], ["S", "L"]))
    assert_array_equal(columns.encode(make_frame(SIZES, SIZES))[:, 0], [-0.5, 0, 0.5, 1, 1.5])
    for categories in sorted(SIZES), ["S", "XL"]:
        assert np.isnan(columns.encode(make_frame(["XL"], categories))).all()


def test_categorical_features_restores_subset_splits(make_frame):
    X, y = make_frame(SIZES, SIZES), [0, 9, 0, 9, 0]
    model = RegressionTree(max_depth=1, categorical_features=["size"]).fit(X, y)
    assert_allclose(model.predict(X), y)


@pytest.mark.parametrize(("categories", "value"), [(SIZES, 1), ([3, 1, 2], "1")])
def test_change_of_value_type_is_refused(categories, value):
    columns, _ = Columns.learn(make_pandas(categories, categories))
    with pytest.raises(ValueError, match="'size' held ordered values"):
        columns.encode(pd.DataFrame({"size": [value]}))


@pytest.mark.parametrize(
    "categories",
    [
        [f"level {index}" for index in range(300)],
        list(range(300, 0, -1)),
        pd.interval_range(0, 300),
        pd.period_range("2000-01", periods=300, freq="M"),
    ],
    ids=["text", "descending", "intervals", "periods"],
)
def test_model_equals_one_fitted_to_the_codes(categories, splitter, reopen):
    random = np.random.default_rng(0)
    codes = random.integers(-1, 300, size=400)
    y = np.sin(codes / 40) + random.normal(size=400)
    X = pd.DataFrame({"size": pd.Categorical.from_codes(codes, categories, ordered=True)})
    numeric = np.where(codes < 0, np.nan, codes)[:, None]
    model = GBDTRegressor(n_estimators=5, splitter=splitter)
    expected = model.fit(numeric[:200], y[:200]).predict(numeric)
    assert_array_equal(reopen(model.fit(X[:200], y[:200])).predict(X), expected)


@pytest.mark.parametrize("make_frame", [make_pandas, make_arrow])
def test_infinite_category_is_refused_only_if_used(make_frame, reopen):
    categories = [-np.inf, 1.0, 2.0, np.inf]
    model = RegressionTree().fit(make_frame([1.0, 2.0], categories), [0, 9])
    assert_allclose(reopen(model).predict(make_frame(categories, categories)), [0, 0, 9, 9])
    with pytest.raises(ValueError, match="'size' cannot have inf as a level"):
        model.fit(make_frame([1.0, np.inf], categories), [0, 9])
