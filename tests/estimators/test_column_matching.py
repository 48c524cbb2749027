"""Columns and levels are matched with those of the training data, or refused."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_array_equal

from gbdt_book import GBDTClassifier, LeafEncoder, RegressionTree
from gbdt_book.estimators.columns import Columns

VALUES, Y = np.arange(12).reshape(4, 3), [0, 0, 1, 1]
YEARS = [2020, 2021, 2022]


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    ("fitted_names", "names"),
    [
        (YEARS, [2021, 2022, 2023]),
        (YEARS, ["2021", "2022", "2023"]),
        (list(map(str, YEARS)), [2021, 2022, 2023]),
        (list(map(str, YEARS)), YEARS[::-1]),
        ([1, 2, 3], [0, 1, 2]),
        ([0.5, 1.5, 2.5], [1.5, 2.5, 3.5]),
        (pd.date_range("2024-01-01", periods=3), pd.date_range("2024-01-02", periods=3)),
        (pd.MultiIndex.from_product([["a"], YEARS]), pd.MultiIndex.from_product([["b"], YEARS])),
    ],
)
def test_different_non_string_names_are_refused(fitted_names, names, reopen):
    X = pd.DataFrame(VALUES, columns=fitted_names)
    model, encoder = reopen(RegressionTree().fit(X, Y)), LeafEncoder(n_folds=1).fit(X, Y)
    assert_array_equal(model.predict(X), Y)
    assert_array_equal(model.predict(VALUES), Y)
    for method in model.predict, encoder.transform:
        with pytest.raises(ValueError, match=r"[Ff]eature names (should match|must be in)"):
            method(pd.DataFrame(VALUES, columns=names))


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_unnamed_columns_match_by_position():
    named = pd.DataFrame(VALUES, columns=list("abc"))
    assert_array_equal(RegressionTree().fit(named, Y).predict(pd.DataFrame(VALUES)), Y)
    assert_array_equal(RegressionTree().fit(VALUES, Y).predict(named), Y)


@pytest.mark.parametrize("names", [[1, 2, 3], [1, 0, 2], [1.0, 2.0, 3.0]])
def test_integer_that_is_both_name_and_position_is_refused(names):
    X = pd.DataFrame(VALUES, columns=names)
    with pytest.raises(ValueError, match=rf"=\[1\] is ambiguous.*\['{names[0]}'\]"):
        RegressionTree(categorical_features=[1]).fit(X, Y)
    assert list(Columns.learn(X, [str(names[0])])[0].n_levels) == [4, 0, 0]


@pytest.mark.parametrize(
    ("names", "features"),
    [([0, 1, 2], [1]), ([1, 0, 2], [0, 1]), ([1, 2, 3], [0, 1]), (YEARS, [1])],
)
def test_unambiguous_integers_are_positions(names, features):
    columns, _ = Columns.learn(pd.DataFrame(VALUES, columns=names), features)
    assert np.flatnonzero(columns.n_levels).tolist() == features


SHUFFLED = pd.DataFrame({"size": [1, 2, 3, 4]}, index=[2, 0, 3, 1])


@pytest.mark.parametrize(
    "table",
    [
        pa.Table.from_pandas(SHUFFLED),
        pa.Table.from_pandas(SHUFFLED.rename_axis("row")),
        pa.Table.from_pandas(SHUFFLED.set_index(pd.Index(list("abcd")), append=True)),
        pl.from_arrow(pa.Table.from_pandas(SHUFFLED)),
    ],
    ids=["unnamed", "named", "multi", "polars"],
)
def test_serialized_pandas_index_is_ignored(table):
    for estimator in RegressionTree(), LeafEncoder(n_folds=1):
        assert estimator.fit(table, Y).feature_names_in_.tolist() == ["size"]
    for fitted, X in (table, SHUFFLED), (SHUFFLED, table), (table, table):
        assert_array_equal(RegressionTree().fit(fitted, Y).predict(X), Y)


@pytest.mark.parametrize("name", ["row", "__index_level_0__"])
def test_index_that_was_a_training_column_is_used(name):
    X, y = SHUFFLED.rename_axis(name), [1, 0, 1, 0]
    model = RegressionTree(max_depth=1).fit(X.assign(**{name: X.index}), y)
    assert_array_equal(model.predict(pa.Table.from_pandas(X)), y)


@pytest.mark.parametrize(("fitted_dtype", "dtype"), [("f8", "f4"), ("f4", "f8")])
@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_fractional_levels_match_across_precisions(fitted_dtype, dtype, wrap, reopen):
    levels = np.array([[0.1], [0.2], [1e-7], [12345.678]])
    model = RegressionTree(categorical_features=[0]).fit(
        wrap(levels.astype(fitted_dtype)), VALUES[:, 0]
    )
    for fitted in model, reopen(model):
        assert_array_equal(fitted.predict(wrap(levels.astype(dtype))), [0, 3, 6, 9])
        assert_array_equal(fitted.predict(wrap(levels[1:2].astype(dtype))), [3])


def test_ordered_fractional_levels_match_float32():
    columns, _ = Columns.learn(pd.DataFrame({"dose": pd.Categorical([0.1, 0.3], ordered=True)}))
    doses = pd.Categorical(np.array([0.1, 0.2, 0.3], "f4"), ordered=True)
    assert_array_equal(columns.encode(pd.DataFrame({"dose": doses}))[:, 0], [0, 0.5, 1])


def test_float32_rounding_merges_no_distinct_levels():
    columns, matrix = Columns.learn(np.array([[0.1], [0.1 + 1e-12], [0.7], [2**24]]), [0])
    assert_array_equal(matrix[:, 0], [0, 1, 2, 3])
    unseen = np.array([[np.float32(0.1)], [0.7 + 1e-12], [2**24 + 1], [1e300]])
    assert np.isnan(columns.encode(unseen)).all()


TEXT = ["b", None, "a", "a"]


@pytest.mark.parametrize(
    "array",
    [
        pa.array(TEXT, pa.string_view()),
        pa.array(TEXT, pa.binary_view()),
        pc.run_end_encode(pa.array(TEXT)),
    ],
    ids=["string_view", "binary_view", "run_end_encoded"],
)
def test_arrow_layouts_are_read_as_text(array):
    table = pa.table({"town": array})
    for X in table, table.to_pandas(types_mapper=pd.ArrowDtype):
        columns, matrix = Columns.learn(X)
        assert columns.levels == [["a", "b"]]
        assert_array_equal(matrix[:, 0], [1, np.nan, 0, 0])


def test_string_view_labels():
    y = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(list("aabb"), pa.string_view())))
    assert GBDTClassifier(n_estimators=1).fit(VALUES, y).predict(VALUES).tolist() == list("aabb")
