import datetime as dt
import enum
import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from gbdt_book.estimators.columns import Columns

NAN, INF = np.nan, np.inf
DAY = 86_400
Colour = enum.Enum("Colour", {"b": 1, "a": 2})


def frame(values, dtype=None):
    return pd.DataFrame({"c": pd.Series(values, dtype=dtype)})


def polars(values, dtype=None):
    return pl.DataFrame({"c": pl.Series(values, dtype=dtype)})


def check(X, expected, levels=None, **options):
    """Learning, encoding and encoding after a trip through JSON all give `expected`."""
    columns, matrix = Columns.learn(X, **options)
    loaded = Columns.from_dict(json.loads(json.dumps(columns.to_dict(), allow_nan=False)))
    for result in matrix, columns.encode(X), loaded.encode(X):
        assert result.dtype == np.float64
        assert result.flags.forc
        assert_array_equal(result[:, 0], expected)
    assert repr(columns.levels[0]) == repr(loaded.levels[0]) == repr(levels)
    assert columns.n_levels[0] == len(levels or [])
    return loaded


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_float_arrays_are_not_copied(dtype, order):
    X = np.array([[1, NAN], [INF, 4]], dtype, order=order)
    columns, matrix = Columns.learn(X)
    assert matrix is X
    assert columns.encode(X) is X
    assert columns.names == ["x0", "x1"]


def test_array_layouts_equal_a_plain_copy(tmp_path):
    X = np.arange(12.0).reshape(4, 3)
    np.save(tmp_path / "X.npy", X)
    for odd in (
        X[::-1].copy()[::-1],
        np.repeat(X, 2, axis=1)[:, ::2],
        np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(4, 3),
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        *(X.astype(dtype) for dtype in (">f8", ">i4", "f2", "u1", np.longdouble, object)),
        X.tolist(),
    ):
        columns, matrix = Columns.learn(odd)
        for result in matrix, columns.encode(odd):
            assert type(result) is np.ndarray
            assert result.dtype == np.float64
            assert result.flags.forc
            assert result.flags.aligned
            assert_array_equal(result, X)


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_inputs_are_not_changed(wrap):
    X = wrap(np.array([[7.0, 1.5], [5.0, 2.5]]))
    columns, matrix = Columns.learn(X, [0])
    assert_array_equal(matrix, [[1, 1.5], [0, 2.5]])
    assert_array_equal(columns.encode(X), matrix)
    assert_array_equal(np.asarray(X), [[7, 1.5], [5, 2.5]])


@pytest.mark.parametrize(
    "X",
    [
        *(frame([3, None, 1], d) for d in ("f4", "Int64", "UInt8", "Float32", "int64[pyarrow]")),
        *(frame([3, missing, 1.0], object) for missing in (None, NAN, pd.NA, pd.NaT)),
        frame([3.0, pd.NA, 1.0], object),
        frame([Decimal(3), Decimal("NaN"), Decimal("1.0")]),
        frame([3, NAN, 1], "Sparse[float]"),
        frame([3, NAN, 1]).set_axis([2, 0, 1]),
        *(polars([3, None, 1], d) for d in (pl.Int8, pl.Int128, pl.Float32, pl.Decimal(5, 2))),
        pa.table({"c": [3, None, 1]}),
        np.ma.masked_equal([[3], [2], [1]], 2),
        [[3, "a"], [None, "b"], [1, "a"]],
    ],
)
def test_numbers(X):
    check(X, [3, NAN, 1])


@pytest.mark.parametrize(
    "X",
    [
        *(frame(["b", None, "a"], d) for d in ("str", "string[python]", object, "category")),
        frame(["b", None, "a"], pd.ArrowDtype(pa.string())),
        frame(["b", None, "a"], pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
        frame(["b", None, "a"], pd.CategoricalDtype(["z", "b", 4, "a"])),
        frame([Colour.b, None, Colour.a]),
        frame([b"b", None, np.str_("a")]),
        *(polars(["b", None, "a"], d) for d in (pl.String, pl.Categorical)),
        np.ma.masked_equal([["b"], ["?"], ["a"]], "?"),
    ],
)
def test_text(X):
    columns = check(X, [1, NAN, 0], ["a", "b"])
    assert_array_equal(columns.encode(frame(["new", "b"])), [[NAN], [1]])


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_long_polars_text(dtype):
    columns = check(polars(["b", None, "a"] * 99, dtype), [1, NAN, 0] * 99, ["a", "b"])
    assert np.isnan(columns.encode(polars([None] * 200, dtype))).all()


def test_booleans_match_in_every_dtype():
    columns = check(frame([True, False]), [1, 0], [False, True])
    values = [True, None, False]
    for X in *(frame(values, d) for d in (object, "boolean", "bool[pyarrow]")), polars(values):
        check(X, [1, NAN, 0], [False, True])
        assert_array_equal(columns.encode(X), [[1], [NAN], [0]])
    assert_array_equal(columns.encode(np.array([[1.0], [2.0]])), [[1], [NAN]])


def test_numeric_levels_match_by_value():
    columns = check(frame([10.0, 2.5, 1.0], "category"), [2, 1, 0], [1, 2.5, 10])
    for X in frame([1, 10, 3]), polars([1.0, 10.0, INF]), [[np.int64(1)], [Decimal(10)], [None]]:
        assert_array_equal(columns.encode(X), [[0], [2], [NAN]])


def test_mixed_levels_and_intervals():
    check(frame(["b", 1, "a", "c"]), [2, 0, 1, 3], [1, "a", "b", "c"])
    check(frame(pd.cut([3, 1], [0, 2, 4]).as_unordered()), [1, 0], ["(0, 2]", "(2, 4]"])


@pytest.mark.parametrize("features", [[0], ["x0"], [True, False], np.array([True, False]), (0,)])
@pytest.mark.parametrize("dtype", ["f4", "i8", object])
def test_declared_categories(features, dtype):
    X = np.array([[7, 1], [5, 2]], dtype)
    assert check(X, [1, 0], [5, 7], categorical_features=features).levels[1] is None


@pytest.mark.parametrize("features", [[2], [-1], ["z"], [True], "x0", 0, [0.5], [0, "x1"]])
def test_bad_declarations(features):
    with pytest.raises(ValueError, match="categorical_features"):
        Columns.learn(np.eye(2), features)


INSTANT = dt.datetime(1970, 1, 3, 0, 0, 1, 500_000)


@pytest.mark.parametrize(
    "X",
    [
        *(
            frame([INSTANT, None], d)
            for d in ("M8[ms]", "M8[ns]", "timestamp[us][pyarrow]", object)
        ),
        frame(pd.DatetimeIndex([INSTANT, None], tz="UTC").tz_convert("Asia/Tokyo")),
        frame([INSTANT.replace(hour=2, tzinfo=dt.timezone(dt.timedelta(hours=2))), pd.NaT], object),
        polars([INSTANT, None], pl.Datetime("ns")),
        polars([INSTANT, None]).select(pl.col("c").dt.convert_time_zone("Asia/Tokyo")),
        np.array([[INSTANT], [None]], "M8[ms]"),
    ],
)
def test_instants(X):
    assert check(X, [2 * DAY + 1.5, NAN]).is_date == [True]


def test_days_far_from_1970():
    days = [dt.date(1, 1, 1), None, dt.date(9999, 12, 31)]
    expected = [-719_162 * DAY, NAN, 2_932_896 * DAY]
    for X in frame(days), polars(days), np.array(days, "M8[D]")[:, None]:
        check(X, expected)
    check(frame(days, "date32[pyarrow]"), expected)
    check(frame([pd.Period("1970-02"), None]), [31 * DAY, NAN])


def test_an_instant_has_the_same_bits_in_every_unit():
    times = np.random.default_rng(0).integers(-(2 * 10**12), 2 * 10**12, 500).astype("M8[ms]")
    columns, expected = Columns.learn(frame(times))
    for X in frame(times, "M8[ns]"), frame(times.tolist(), object), polars(times.astype("M8[us]")):
        assert_array_equal(columns.encode(X), expected)


def test_durations_and_times_of_day():
    for values in [dt.timedelta(seconds=90.5), None], [dt.time(0, 1, 30, 500_000), None]:
        for X in frame(values), frame(values, object), polars(values):
            assert check(X, [90.5, NAN]).is_date == [False]


EMPTY = [
    *(frame([None], d) for d in (object, float, "Int64", "str", "category", "M8[s]", "boolean")),
    frame([None], pd.ArrowDtype(pa.null())),
    *(polars([None], d) for d in (pl.Null, pl.String, pl.Date, pl.Int64, pl.Boolean)),
    np.array([[NAN]]),
    [[None]],
]


@pytest.mark.parametrize("empty", EMPTY)
@pytest.mark.parametrize("value", [1.5, "a", True, INSTANT])
def test_an_empty_column_goes_with_any_kind(empty, value):
    assert_array_equal(Columns.learn(frame([value]))[0].encode(empty), [[NAN]])
    columns, matrix = Columns.learn(empty)
    assert_array_equal(matrix, [[NAN]])
    assert columns.encode(frame([value])).shape == (1, 1)


def test_a_column_that_starts_empty_is_not_empty():
    columns, _ = Columns.learn(frame([NAN] * 500 + [1]))
    with pytest.raises(ValueError, match="held number"):
        columns.encode(frame(["a"]))


@pytest.mark.parametrize("then", range(4))
@pytest.mark.parametrize("shift", [1, 2, 3])
def test_a_change_of_kind_is_refused(then, shift):
    values = [1.5, "a", INSTANT, dt.timedelta(1)]
    columns, _ = Columns.learn(frame([values[then]]))
    now = [values[(then + shift) % 4]]
    for X in frame(now), polars(now), frame(now, "category"), frame(now).to_numpy():
        with pytest.raises(ValueError, match=r"Column 'c' held .* when the model was fitted"):
            columns.encode(X)


@pytest.mark.parametrize(
    ("values", "what", "example"),
    [
        (["1", "1,5", "2"], "numbers", "'1,5'"),
        (["1", "12 "], "numbers", "'12 '"),
        (["1.5", "?", "2e3"], "numbers", "'?'"),
        (["?"] * 9 + ["4"], "numbers", "'?'"),
        (["0"] * 9 + ["refused", "unsure"], "numbers", "'refused'"),
        (["unknown"] * 9 + ["1", "2"], "numbers", "'unknown'"),
        ([1.5, 2, "?"], "numbers", "'?'"),
        (["$1,200.50", "-$3"], "numbers", "'$1,200.50'"),
        *(([price], "numbers", repr(price)) for price in ("₹106", "USD 106", "R$ 106", "106 zł")),
        *(([d], "dates", repr(d)) for d in ("2024年03月17日", "17Mar2024", "Mar-24", "03/2024")),
        (["2024-01-31", "2024-02-01T08:00:00Z", "never"], "dates", "'never'"),
        *(([d], "dates", repr(d)) for d in ("31/1/24", "31.01.2024", "Jan 31, 2024", "2024-01")),
    ],
)
def test_misread_text_is_refused_unless_declared(values, what, example):
    with pytest.raises(ValueError, match=f"Column 'c' is mostly {what}.*categorical_f") as error:
        Columns.learn(frame(values))
    assert example in str(error.value)
    for columns, _ in Columns.learn(frame(values), ["c"]), Columns.learn(frame(values, "category")):
        assert set(columns.levels[0]) == set(values)


@pytest.mark.parametrize("values", [["18-24", "25-34"], ["1st", "2nd"], ["1", "A", "B"], ["May"]])
def test_ordinary_text_is_not_mistaken_for_numbers(values):
    check(frame(values), range(len(values)), values)


@pytest.mark.parametrize(
    "text",
    [
        *("17.03.24", "17.3.24", "03.17.24", "17. 03. 2024", "17.03.2024.", "17 03 2024"),
        *("2024. 03. 17.", "2024-Mar", "2024-03-17T21", "2024-03-17 21h49", "17.03.24 21.49"),
        *("Mar 17, 2024 at 09:49 PM", "17 March 2024 at 9 pm", "21:49 17/03/2024"),
        *("2024年03月17日 21时49分", "2024年3月17日下午9:49", "2024년 3월 17일 21시"),
    ],
)
def test_date_text_gets_the_advice_for_dates(text):
    with pytest.raises(ValueError, match="is mostly dates"):
        Columns.learn(frame([text]))


@pytest.mark.parametrize(
    "text", ["1.2.3", "3.13.10", "10.0.19045", "45.67.89", "2024-Marketing", "2024-03-17T99"]
)
def test_version_or_code_that_is_not_a_date_is_a_category(text):
    check(frame([text]), [0], [text])


def test_unused_rows_decide_nothing():
    used = np.array([True, False, True])
    columns, matrix = Columns.learn([["b", 1.5], ["a", "?"], ["c", 2]], used=used)
    assert columns.levels == [["b", "c"], None]
    assert_array_equal(matrix, [[0, 1.5], [NAN, NAN], [1, 2]])
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        Columns.learn(np.eye(2), used=used)


BIG = [2**53, 2**53 + 1]


@pytest.mark.parametrize(
    "X",
    [
        frame(BIG),
        frame(BIG).assign(other=0.5),
        frame([*BIG, None], "Int64"),
        polars([*BIG, None]),
        pa.table({"c": [*BIG, None]}),
        np.array(BIG, np.uint64)[:, None],
        [[BIG[0], 0.5], [BIG[1], 0.5]],
    ],
)
def test_huge_integers_never_merge(X):
    with pytest.raises(ValueError, match="same number in float64"):
        Columns.learn(X)
    check(X, [0, 1, NAN][: len(X)], BIG, categorical_features=[0])


def test_huge_integers_that_stay_apart_are_numbers():
    check(frame([2**60, -(2**63), 1]), [2.0**60, -(2.0**63), 1])


def test_odd_column_names():
    X = pd.DataFrame([[1, "a", 2.5, 3]], columns=["面积 <b>$x$", 0, 0, ("a", 1)])
    columns, matrix = Columns.learn(X)
    assert columns.names == ["面积 <b>$x$", "0", "0", "('a', 1)"]
    assert_array_equal(matrix, [[1, 0, 2.5, 3]])


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (sparse.csr_array(np.eye(2)), TypeError, "sparse.*toarray"),
        (polars([1]).lazy(), TypeError, "collect"),
        (np.eye(2) * 1j, ValueError, "Complex data not supported"),
        (frame([1j]), ValueError, "Complex data not supported"),
        (np.ones(2), ValueError, "Reshape your data"),
        ([1, 2], ValueError, "Reshape your data"),
        (pd.Series(["a"]), ValueError, "Reshape your data"),
        (np.ones((2, 1, 2)), ValueError, "dim 3"),
        (np.ones((0, 1)), ValueError, "0 sample"),
        (frame([]), ValueError, "0 sample"),
        (np.ones((2, 0)), ValueError, "0 feature"),
        ([[1], [1, 2]], ValueError, "same length"),
        (frame([{"a": 1}]), TypeError, "'c' holds a dict.*argument must be .* string.* number"),
        (polars([[1, 2]]), TypeError, "'c' holds a list"),
        (frame([10**400], object), ValueError, "'c' .*too large"),
    ],
)
def test_refusals(X, error, message):
    with pytest.raises(error, match=message):
        Columns.learn(X)
    with pytest.raises(error, match=message):
        Columns.learn(frame([1.0]))[0].encode(X)


def test_more_refusals():
    with pytest.raises(ValueError, match="'c' mixes date and text"):
        Columns.learn(frame([INSTANT, "never"]))
    with pytest.raises(ValueError, match="'c' cannot have inf as a level"):
        Columns.learn(frame([1, INF]), ["c"])
    with pytest.raises(ValueError, match=r"3 features, .* expecting 2"):
        Columns.learn(np.eye(2))[0].encode(np.eye(3))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"extra": 1}, "keys"),
        ({"names": 3}, "one length"),
        ({"kinds": []}, "one length"),
        ({"names": [1]}, "not a string"),
        ({"kinds": [["text"]]}, "unknown kind"),
        ({"levels": [None]}, "list of levels"),
        ({"levels": [["a", "a"]]}, "twice"),
        ({"levels": [[1]]}, "as a level"),
        ({"levels": [[["a"]]]}, "as a level"),
        ({"kinds": ["number"], "levels": [[NAN]]}, "as a level"),
    ],
)
def test_damaged_descriptions(damage, message):
    with pytest.raises(ValueError, match=message):
        Columns.from_dict({"names": ["c"], "kinds": ["text"], "levels": [["a"]]} | damage)


def test_polars_and_pyarrow_are_optional():
    script = """
import sys
sys.modules["pyarrow"] = None
import datetime, pandas
from gbdt_book.estimators.columns import Columns
data = {"s": ["b", None, "a"] * 50, "d": [datetime.date(1970, 1, 2)] * 150, "b": [True] * 150}
assert Columns.learn(pandas.DataFrame(data))[1][0].tolist() == [1, 86400, 0]
assert "polars" not in sys.modules
import polars
assert Columns.learn(polars.DataFrame(data))[1][0].tolist() == [1, 86400, 0]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("n", [50, 25_000])
def test_a_mixed_table_equals_its_clean_equivalent_in_any_row_order(n):
    rng = np.random.default_rng(n)
    clean = rng.integers(3, size=(n, 5))
    data = {
        "float": clean[:, 0] * 1.0,
        "text": np.array(["a", "b", "c"])[clean[:, 1]],
        "int": clean[:, 2],
        "date": (clean[:, 3] * 1000).astype("M8[ms]"),
        "declared": clean[:, 4] * 10,
    }
    order = rng.permutation(n)
    for X in pd.DataFrame(data).iloc[order], pl.DataFrame(data)[order]:
        columns, matrix = Columns.learn(X, ["declared"])
        assert_array_equal(matrix, clean[order])
        assert_array_equal(columns.encode(pd.DataFrame(data)), clean)
        assert_array_equal(columns.encode(X[:1]), clean[order[:1]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_row_of_floats_finds_its_levels(dtype):
    columns, _ = Columns.learn(np.array([[7, 0.5], [3, 1.5], [0, 2.5]]), [0])
    for level, code in (7, 2), (3, 1), (-0.0, 0), (5, NAN), (NAN, NAN), (INF, NAN):
        assert_array_equal(columns.encode(np.array([[level, 9]], dtype)), [[code, 9]])
