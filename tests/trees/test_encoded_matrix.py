"""Input that reaches compiled code without passing through an estimator is validated."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from gbdt_book import GBDTRegressor, RegressionTree, load
from gbdt_book.explanation.shap import explainer
from gbdt_book.machine.threads import Threads
from gbdt_book.trees import Grower, Rules

Y = [0, 5, 9]
NUMBERS = np.array([[0, 1], [0, 2], [0, 3]])
ENTRY_POINTS = {
    "scores": lambda forest, X: forest.scores(X),
    "staged_scores": lambda forest, X: next(forest.staged_scores(X)),
    "leaves": lambda forest, X: forest.leaves(X),
    "shap_values": lambda forest, X: explainer(forest).shap_values(X),
    "walk": lambda forest, X: forest.walk.add_up(X, np.zeros(1)),
    "tree.apply": lambda forest, X: forest.trees[0][0].apply(X),
    "tree.predict": lambda forest, X: forest.trees[0][0].predict(X),
}
each_entry_point = pytest.mark.parametrize("call", ENTRY_POINTS.values(), ids=ENTRY_POINTS)


@each_entry_point
@pytest.mark.parametrize("shape", [(3, 1), (3, 0), (3, 3), (2,), (3, 2, 1)], ids=str)
def test_wrong_shape_is_refused(call, shape):
    forest = GBDTRegressor(n_estimators=2).fit(NUMBERS, Y).forest_
    with pytest.raises(ValueError, match=r"2 column\(s\).*got shape"):
        call(forest, np.zeros(shape))


@each_entry_point
@pytest.mark.parametrize("dtype", [str, object, complex, "datetime64[s]"])
def test_non_numeric_dtype_is_refused(call, dtype):
    with pytest.raises(ValueError, match="got dtype"):
        call(RegressionTree().fit(NUMBERS, Y).forest_, NUMBERS.astype(dtype))


@pytest.mark.parametrize(
    "X",
    [
        *(NUMBERS.astype(dtype) for dtype in ["u1", "i8", "f2", "f4", ">f8", np.longdouble]),
        NUMBERS.tolist(),
        pd.DataFrame(NUMBERS),
        pl.DataFrame(NUMBERS),
        pa.table({"a": NUMBERS[:, 0], "b": NUMBERS[:, 1]}),
    ],
)
def test_numeric_input_is_converted(X):
    model = RegressionTree().fit(NUMBERS, Y)
    assert model.tree_.predict(X) == pytest.approx(Y)
    assert model.forest_.scores(X) == pytest.approx(Y)


def test_masked_cell_is_missing():
    tree = RegressionTree().fit([[1], [2], [np.nan]], Y).tree_
    assert tree.predict(np.ma.array([[1], [1]], mask=[False, True])) == pytest.approx([0, 9])


@each_entry_point
@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["a", "b", "c"]),
        pd.Categorical([1, 2, 3]),
        pd.Categorical([2, 1, 0], categories=[2, 1, 0], ordered=True),
    ],
    ids=["text", "integers", "ordered"],
)
def test_frame_with_a_categorical_column_is_refused(call, column):
    X = pd.DataFrame({"shop": column})
    model = RegressionTree().fit(X, Y)
    with pytest.raises(ValueError, match=r"model\.columns_\.encode\(X\)"):
        call(model.forest_, X)
    assert model.tree_.predict(model.columns_.encode(X)) == pytest.approx(Y)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame([[1.0], [2.0]]),
        np.array([[1], [2]]),
        [[1], [2]],
        np.array([[1.0], [3.0]]),
        np.array([[0.5]]),
        np.array([[-1.0]]),
    ],
)
def test_levels_in_place_of_codes_are_refused(X):
    tree = RegressionTree(categorical_features=[0]).fit([[1], [2], [3]], Y).tree_
    with pytest.raises(ValueError, match=r"model\.columns_\.encode\(X\)"):
        tree.predict(X)
    assert_array_equal(tree.predict(np.array([[2.0], [0.0]])), [9, 0])


def make_grower(X, n_levels):
    rules, rng = Rules(1, 2, False, 1, 2), np.random.default_rng(0)
    return Grower(X, np.ones(len(X)), np.array(n_levels), rules, None, Threads(), rng)


def test_grower_refuses_inconsistent_arrays():
    X = NUMBERS.astype(float)
    with pytest.raises(ValueError, match="3 column"):
        make_grower(X, [0, 0, 0])
    with pytest.raises(ValueError, match=r"codes from 0 to 2; got 3\.0"):
        make_grower(X, [0, 3])
    with pytest.raises(ValueError, match=r"shape \(3,\); got \(2,\)"):
        make_grower(X, [0, 0]).grow(np.ones(2), np.ones(3), np.ones(3))


# The walk and the explainer are internal, and know only the numbers of levels.
MODEL_ENTRY_POINTS = {
    name: call for name, call in ENTRY_POINTS.items() if name not in ("walk", "shap_values")
}
each_model_entry_point = pytest.mark.parametrize(
    "call", MODEL_ENTRY_POINTS.values(), ids=MODEL_ENTRY_POINTS
)
ORDERED = pd.DataFrame({"size": pd.Categorical([10, 20, 30], ordered=True)})


@each_model_entry_point
@pytest.mark.parametrize("X", [ORDERED.astype(int), ORDERED.astype(float), ORDERED.to_numpy(int)])
def test_ordered_levels_in_a_frame_or_as_integers_are_refused(call, X):
    with pytest.raises(ValueError, match=r"model\.columns_\.encode\(X\)"):
        call(RegressionTree().fit(ORDERED, Y).forest_, X)


@pytest.mark.parametrize("value", [10.0, 3.0, -1.0, 0.1, np.inf])
def test_ordered_value_that_is_not_a_code_is_refused(value):
    tree = RegressionTree().fit(ORDERED, Y).tree_
    with pytest.raises(ValueError, match=rf"codes from 0 to 2; got {value}"):
        tree.predict(np.array([[value]]))
    assert_array_equal(tree.predict(np.c_[[-0.5, 1, 2.5, np.nan]])[:3], Y)


@each_model_entry_point
@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frame_must_have_the_training_columns_in_order(call, make_frame, tmp_path):
    a, b = NUMBERS.T
    model = RegressionTree().fit(make_frame({"a": a, "b": b}), Y)
    model.save(tmp_path / "model")
    for fitted in model, load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        expected = call(fitted.forest_, NUMBERS)
        assert_array_equal(call(fitted.forest_, make_frame({"a": a, "b": b})), expected)
        with pytest.raises(ValueError, match="same order"):
            call(fitted.forest_, make_frame({"b": b, "a": a}))
        with pytest.raises(ValueError, match=r"\['c'\] instead of \['b'\]"):
            call(fitted.forest_, make_frame({"a": a, "c": b}))
