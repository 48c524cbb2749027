"""Kinds of input that have tripped up boosting libraries. Every model is also saved and loaded."""

import time
from io import StringIO

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from gbdt_book import AdaBoostClassifier, GBDTClassifier, GBDTRegressor, RegressionTree

pytestmark = pytest.mark.filterwarnings("error")


def column(*values):
    return np.array(values, float).reshape(-1, 1)


X, Y = column(1, 2, 3, 4), np.array([0.0, 0, 1, 1])


@pytest.fixture
def fit(reopen):
    """Fit a model and return its saved copy, having checked that the two agree to the bit."""

    def fit(model, X, y, w=None):
        loaded = reopen(model.fit(X, y, w))
        method = "decision_function" if hasattr(model, "classes_") else "predict"
        assert getattr(loaded, method)(X).tobytes() == getattr(model, method)(X).tobytes()
        return loaded

    return fit


@pytest.fixture
def stump(engine, fit):
    """Fit one stump at rate 1."""

    def stump(X, y=Y, w=None, **options):
        defaults = {"n_estimators": 1, "learning_rate": 1, "max_depth": 1}
        return fit(GBDTRegressor(**defaults | engine | options), X, y, w)

    return stump


@pytest.mark.parametrize(
    "x",
    [
        X + 1_700_000_000,
        X * 1e-8,
        column(1, 1, np.nextafter(1, 2), np.nextafter(1, 2)),
        column(0, 0, 5e-324, 5e-324),
        column(1e308, 1e308, 1.5e308, 1.5e308),
        column(-1.5e308, -1.5e308, 1.5e308, 1.5e308),
        column(1, 2, inf, inf),
        column(-inf, -inf, 1, 2),
        column(-inf, -inf, inf, inf),
        np.float32([[1], [1], [1 + 2**-23], [1 + 2**-23]]),
    ],
)
def test_large_close_and_infinite_values_are_told_apart(stump, x):
    assert_allclose(stump(x).predict(x), Y)


def test_infinity_is_not_missing(stump):
    x, y = column(nan, 3, inf, -8, nan, inf), [5, 2, 2, 2, 5, 2]
    assert_allclose(stump(x, y).predict(x), y)


@pytest.mark.parametrize("y", [Y * 1e-9, Y * 1e100, Y * 1e-100, Y + 1e9])
def test_scale_and_offset_of_the_target(stump, fit, splitter, y):
    for model in (
        stump(X, y),
        stump(X, y, init="zero"),
        fit(RegressionTree(splitter=splitter), X, y),
    ):
        assert_allclose(model.predict(X), y, rtol=0, atol=np.ptp(y) * 1e-6)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_importances_at_the_ends_of_their_stated_range(fit, splitter, scale):
    corners, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 2, 3]) * scale
    model = fit(RegressionTree(splitter=splitter), corners, y)
    assert_allclose(model.feature_importances_, [0.8, 0.2])  # gains of 4, and of ½ twice


@pytest.mark.parametrize(
    ("y_scale", "weight", "cause"),
    [(1e160, 1, "large"), (1e-160, 1, "small"), (1e60, 1e200, "large"), (1e-70, 1e-200, "small")],
)
def test_importances_past_their_stated_range_are_refused(fit, splitter, y_scale, weight, cause):
    model = fit(RegressionTree(splitter=splitter), X, Y * y_scale, np.full(4, weight))
    assert_allclose(model.predict(X) / y_scale, Y, atol=1e-15)
    with pytest.raises(ValueError, match=f"gains are too {cause} .* Rescale y"):
        _ = model.feature_importances_


@pytest.mark.parametrize("scale", [1e-4, 1e-100, 1e100])
def test_scale_of_the_weights(stump, scale):
    assert_allclose(stump(X, Y, np.full(4, scale)).predict(X), Y, atol=1e-15)


def test_a_row_of_no_weight_does_not_move_the_threshold(stump):
    model = stump(column(1, 2, 9, 10, 11), [0, 0, 99, 1, 1], [1, 1, 0, 1, 1])
    assert_allclose(model.predict(column(5.75, 7)), [0, 1])


@pytest.mark.parametrize("w", [None, np.ones(4), np.full(4, 0.1)])
def test_weighted_median(fit, splitter, w):
    model = GBDTRegressor(loss="absolute_error", splitter=splitter, n_estimators=1)
    assert fit(model, X, [1, 2, 10, 20], w).start_ == 6


@pytest.mark.parametrize(
    ("loss", "y"), [("absolute_error", [0, 0, 0, 9, 9]), ("huber", [0] * 95 + [9] * 5)]
)
def test_residuals_of_zero_do_not_stall_the_fit(fit, splitter, loss, y):
    x = column(*range(len(y)))
    model = fit(GBDTRegressor(loss=loss, splitter=splitter), x, y)
    assert_allclose(model.predict(x), y, atol=0.01)


@pytest.mark.parametrize(
    ("loss", "y"), [("log_loss", Y), ("exponential", Y), ("log_loss", [0, 1, 2, 2])]
)
def test_saturation(fit, engine, loss, y):
    model = fit(GBDTClassifier(loss=loss, n_estimators=2000, learning_rate=1, **engine), X, y)
    assert np.isfinite(model.decision_function(X)).all()
    assert_array_equal(model.predict(X), y)
    assert_allclose(model.predict_proba(X).max(axis=1), 1)


def test_adaboost_with_a_perfect_stump(fit, splitter):
    model = fit(AdaBoostClassifier(splitter=splitter), X, Y)
    assert_array_equal(model.decision_function(X), [-1, -1, 1, 1])


def test_adaboost_with_no_useful_stump(fit, splitter):
    model = fit(AdaBoostClassifier(splitter=splitter), 0 * X, Y)
    assert model.trees_ == []
    assert_array_equal(model.predict_proba(X), 0.5)


def test_a_class_with_no_weight_is_absent(fit, engine):
    model = fit(GBDTClassifier(n_estimators=2, **engine), X, list("abcc"), [1, 0, 1, 1])
    assert model.classes_.tolist() == ["a", "c"]
    assert model.predict_proba(X).shape == (4, 2)


@pytest.mark.parametrize("y", [[0, 0, 3, 5], [0] * 9999 + [5]], ids=["four", "rare"])
def test_poisson_leaves_with_no_counts(fit, engine, y):
    x = column(*range(len(y)))
    model = fit(GBDTRegressor(loss="poisson", **engine), x, y)
    predicted = model.predict(x)
    assert np.isfinite(np.log(predicted)).all()
    assert predicted[0] < np.mean(y) / 100
    assert np.mean(y) * 2 < predicted[-1] < 5.1


@pytest.mark.parametrize(
    ("x", "y", "mean"), [(X, [0.1] * 4, 0.1), (0 * X, Y, 0.5), (nan * X, Y, 0.5)]
)
def test_nothing_to_learn(stump, x, y, mean):
    model = stump(x, y, n_estimators=5)
    assert_allclose(model.predict(X), mean)
    assert model.feature_importances_.tolist() == [0]


@pytest.mark.parametrize("kind", [GBDTClassifier, AdaBoostClassifier])
def test_one_class(kind):
    with pytest.raises(ValueError, match="only one class"):
        kind().fit(X, ["a"] * 4)


def test_very_deep_tree(stump):
    x, y = column(*range(1500)), np.arange(1500) % 2
    model = stump(x, y, max_depth=None, max_bins=1500)
    assert_allclose(model.predict(x), y, atol=1e-12)
    assert repr(model.trees_) == "[[Tree(leaves=1500, depth=1499)]]"


def test_array_layouts(stump, tmp_path):
    table = np.random.default_rng(0).normal(size=(30, 5))
    table[:, 4] = np.abs(table[:, 4])
    np.save(tmp_path / "table.npy", table)
    read_only = table.copy()
    read_only.flags.writeable = False

    def predict(table):
        return stump(table[:, :3], table[:, 3], table[:, 4], max_depth=3).predict(table[:, :3])

    x, y, w = table[:, :3].copy(), table[:, 3].copy(), table[:, 4].copy()
    expected = stump(x, y, w, max_depth=3).predict(x)
    for layout in [
        table[::-1, ::-1].copy()[::-1, ::-1],
        table.repeat(2, axis=0)[::2],
        np.asfortranarray(table),
        table.astype(">f8"),
        read_only,
        np.load(tmp_path / "table.npy", mmap_mode="r"),
    ]:
        assert_array_equal(predict(layout), expected)
        assert_array_equal(layout, table)
    assert_array_equal(np.column_stack([x, y, w]), table)


@pytest.mark.parametrize("names", [["a", "b"], [2023, 2024]])
def test_swapped_columns(stump, names):
    frame = pd.DataFrame(np.hstack([X, -X]), columns=names)
    with pytest.raises(ValueError, match="Feature names must be in the same order"):
        stump(frame).predict(frame[names[::-1]])


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_categories_are_matched_by_value(stump, dtype):
    def frame(*levels):
        return pd.DataFrame({"c": pd.Series(levels, dtype=dtype)})

    model = stump(frame("a", "c", "c", "b", None), [0, 0, 0, 1, 1])
    for level, expected in [("a", 0), ("b", 1), ("c", 0), (None, 1), ("unseen", 1)]:
        assert_allclose(model.predict(frame(level)), expected, atol=1e-15)


@pytest.mark.parametrize(
    ("y", "w", "heavier"),
    [([0, 0, 1, 1, 1], None, 1), ([0, 0, 0, 1, 1], None, 0), ([0, 0, 1, 1, 1], [9, 1, 1, 1, 1], 0)],
)
def test_missing_only_at_prediction(stump, y, w, heavier):
    assert_allclose(stump(column(1, 2, 3, 4, 5), y, w).predict([[nan]]), heavier, atol=1e-15)


def test_frames_as_people_have_them(stump):
    random = np.random.default_rng(0)
    clean = random.integers([9, 4, 2, 50, 1], size=(80, 5)).astype(float)
    y = clean @ [1, 2, 5, 0.2, 0] + random.normal(size=80)
    clean[:7, 0] = clean[5:12, 1] = clean[:, 4] = nan
    frame = pd.DataFrame(
        {
            "rooms": pd.array(clean[:, 0], "Int64"),
            "town": [None if np.isnan(code) else "abcd"[int(code)] for code in clean[:, 1]],
            "garden": clean[:, 2] == 1,
            "sold": pd.to_datetime(clean[:, 3], unit="D"),
            "notes": None,
        },
        index=random.permutation(80),
    )
    options = {"n_estimators": 3, "max_depth": 4}
    expected = stump(clean, y, categorical_features=[1, 2], **options).predict(clean)
    for table in frame, pl.from_pandas(frame):
        model = stump(table, pd.Series(y, frame.index), **options)
        assert_array_equal(model.predict(table), expected)
        assert (model.feature_importances_ > 0).tolist() == [True, True, True, True, False]


def test_rows_are_matched_by_position_and_not_by_index(stump):
    y, w = pd.Series([0, 4, 8, 8], index=[3, 0, 2, 1]), pd.Series([3, 1, 1, 1], index=[1, 3, 0, 2])
    frame = pd.DataFrame({"x": [1, 1, 2, 2]})
    with pytest.warns(UserWarning, match="index"):
        model = stump(frame, y, w)
    assert_allclose(model.predict(frame), [1, 1, 8, 8])


@pytest.mark.parametrize("odd", ["1,5", "12 ", "?"])
def test_numbers_read_as_text(stump, odd):
    frame = pd.DataFrame({"price": ["1", "2", "3", odd]})
    with pytest.raises(ValueError, match=r"'price'.*to_numeric.*categorical_features") as error:
        stump(frame)
    assert repr(odd) in str(error.value)
    assert_allclose(stump(frame, categorical_features=["price"]).predict(frame), Y)


@pytest.mark.parametrize(
    ("x", "y", "w", "cause"),
    [
        (X, [0, nan, 1, 1], None, "y contains NaN"),
        (X, pd.array([0, None, 1, 1]), None, "y contains NaN"),
        (X, [0, inf, 1, 1], None, "y contains NaN or infinity"),
        (X, [0, -2, 1, 1], None, "Poisson loss is for counts.*-2"),
        (X, 0 * Y, None, "all 0"),
        (X, list("aabb"), None, "y must be numeric"),
        (X, "price", None, "not the name 'price'"),
        (X, Y[:3], None, "inconsistent numbers of samples"),
        (X, Y, [1, -1, 1, 1], "sample_weight has a negative"),
        (X, Y, [1, nan, 1, 1], "sample_weight contains NaN"),
        (X, Y, [0, 0, 0, 0], "Every sample_weight is zero"),
        (X[:0], Y[:0], None, "0 sample"),
    ],
)
def test_bad_target_or_weights(stump, x, y, w, cause):
    with pytest.raises(ValueError, match=cause):
        stump(x, y, w, loss="poisson")


def test_any_name_is_kept(stump):
    name = "面积, m² [a] <b>$x$"
    frame = pd.DataFrame({name: [name, name, '"\n\\', '"\n\\']})
    model = stump(frame)
    assert model.feature_names_in_.tolist() == [name]
    assert_allclose(model.predict(frame), Y)


def test_a_row_read_from_its_own_file_is_predicted_as_in_the_table(stump):
    # Alone, a row with gaps is given other types: its empty text column is read as floats.
    header, *rows = "town,rooms,garden", "a,1,True", ",2,False", "b,,True", "b,4,"
    frame = pd.read_csv(StringIO("\n".join([header, *rows])))
    model = stump(frame, [1, 2, 3, 4], max_depth=3)
    for y, row in enumerate(rows, 1):
        for read in pd.read_csv, pl.read_csv:
            assert_allclose(model.predict(read(StringIO(f"{header}\n{row}"))), y)


@pytest.mark.parametrize(
    ("table", "cure"),
    [
        (sparse.csr_array(X), "toarray"),
        (pl.LazyFrame({"x": X[:, 0]}), "collect"),
        ({"x": X[:, 0]}, "pd.DataFrame"),
        ([1, 2, 3, 4], "Reshape your data"),
        ([], "Reshape your data"),
        (pd.Series(X[:, 0]), r"iloc\[\[0\]\]"),
    ],
)
def test_what_is_nearly_a_table_is_refused_with_the_cure(table, cure):
    with pytest.raises((TypeError, ValueError), match=cure):
        RegressionTree().fit(table, Y)
    with pytest.raises((TypeError, ValueError), match=cure):
        RegressionTree().fit(pd.DataFrame({"x": X[:, 0]}), Y).predict(table)


def test_limits_are_refused_quickly():
    ids = np.arange(70_000)
    started = time.process_time()
    with pytest.raises(ValueError, match=r"70,000 classes, and the limit is 4,096"):
        GBDTClassifier().fit(ids[:, None], ids.astype(str).astype(object))
    with pytest.raises(ValueError, match=r"70,000 levels, and the limit is 65,535"):
        GBDTRegressor(categorical_features=[0]).fit(ids.repeat(10)[:, None], ids.repeat(10))
    with pytest.raises(ValueError, match="max_bins must be an integer from 2 to"):
        GBDTRegressor(max_bins=10**6).fit(X, Y)
    assert time.process_time() - started < 5
