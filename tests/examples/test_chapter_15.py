"""The template's own cells, run on other tables and on the ways in which people save a CSV."""

import io
import re
import unicodedata
import zipfile
from functools import cache

import jupytext
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_diabetes, load_wine

from gbdt_book import RegressionTree, datasets, load
from tests.book.stored import stored_table
from tools import CHAPTERS

CHAPTER = "15-your-own-data"
BIRDS = pd.read_csv(datasets.data_path("penguins")).dropna(ignore_index=True)
CLEAN = BIRDS.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = BIRDS.to_csv(index=False, sep=";", decimal=",")
SEMICOLONS = CLEAN.replace(",", ";")
DECIMAL_COMMA = {'decimal="."': 'decimal=","'}
SPLIT = "## Find out what there is to beat"
QUICK = {"400, [1, 2, 4, 6]": "6, [2]", "= 0.1, 5.0": "= 0.5, 5.0", "range(1000)": "range(20)"}


@cache
def cells():
    return jupytext.read(CHAPTERS / f"{CHAPTER}.md", fmt="md:myst").cells


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the cells above a heading on a file, with a reader's settings and edits."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("gbdt_book.display.remember", lambda **values: None)
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))

    def run(content, until="## Set the test rows aside", edits=None, **settings):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        names, unused = {}, dict(edits or {})
        with plt.rc_context():
            for cell in cells():
                if cell.cell_type == "markdown" and until in cell.source:
                    break
                if cell.cell_type == "code":
                    source = cell.source
                    for old in [old for old in unused if old in source]:
                        source = source.replace(old, unused.pop(old))
                    exec(source, names)
                    if "settings" in cell.metadata.get("tags", []):
                        names |= {"PATH": path, **settings}
        assert not unused
        return names

    return run


def shop():
    """Dates, customers, flags, gaps and awkward names. The target follows the price."""
    random, n = np.random.default_rng(0), 240
    price = random.uniform(1, 9, n).round(2)
    columns = {
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.permutation(n), "D"),
        "customer_id": random.integers(30, size=n),
        "price [$] <net>_$": price,
        "member": pd.Series(random.random(n) < 0.5, dtype=object).mask(random.random(n) < 0.1),
        "left": price + random.normal(size=n) > 5,
    }
    return pd.DataFrame(columns)


@pytest.mark.parametrize(
    ("table", "task", "settings"),
    [
        (load_diabetes(as_frame=True).frame, "regression", {"TARGET": "target"}),
        (load_wine(as_frame=True).frame, "classification", {"TARGET": "target"}),
        (BIRDS[["island", "sex", "species"]], "classification", {"TARGET": "species"}),
        (shop(), "classification", {"TARGET": "left", "GROUP": "customer_id"}),
        (shop(), "regression", {"TARGET": "price [$] <net>_$", "TIME": "day"}),
    ],
    ids=["diabetes", "wine", "categories alone", "groups", "time"],
)
def test_other_tables_run_to_a_saved_model(run, tmp_path, table, task, settings):
    names = run(table.to_csv(index=False), "## Exercises", QUICK, **settings)
    assert names["task"] == task
    constant, _, boosted = names["report"].iloc[:, 0]
    assert boosted < 0.9 * constant
    assert max(names["losses"].values()) < constant
    assert settings["TARGET"] not in load(names["FOLDER"] / "model.gbdt").feature_names_in_
    assert set(tmp_path.iterdir()) == {tmp_path / "table.csv", names["FOLDER"]}
    train, test = table.iloc[names["train"]], table.iloc[names["test"]]
    if "GROUP" in settings:
        assert set(train["customer_id"]).isdisjoint(test["customer_id"])
    if "TIME" in settings:
        assert train["day"].max() < test["day"].min()


def with_column(name, values):
    return BIRDS.assign(**{name: values}).to_csv(index=False)


SAME = {
    "byte-order mark": (CLEAN.encode("utf-8-sig"), {}),
    "Windows line ends": (CLEAN.replace("\n", "\r\n"), {}),
    "empty rows": (f"{HEADER}\n\n,,,,,,,\n{BODY},,,,,,,\n\n", {}),
    "empty column": (CLEAN.replace("\n", ",\n"), {}),
    "spaces": (CLEAN.replace(",", ", "), {}),
    "missing target": (CLEAN + "Dream,40,18,190,3500,,2007,Adelie\n", {}),
    "index": (BIRDS.to_csv(), {}),
    "shuffled ID": (with_column("ring", np.random.default_rng(0).permutation(333) + 5000), {}),
    "text ID": (with_column("ring", [f"N{i}A" for i in range(333)]), {}),
    "semicolons": (SEMICOLONS, {}),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    "bars": (CLEAN.replace(",", "|"), {}),
    "Mac line ends": (SEMICOLONS.replace("\n", "\r"), {}),
    "quoted semicolons": (BIRDS.to_csv(index=False, sep=";", quoting=1).encode("utf-8-sig"), {}),
    "leading blank lines": ("\n \n" + SEMICOLONS, {}),
    "leading empty rows": ((";;;;;;;\r\n\r\n" + SEMICOLONS).encode("utf-8-sig"), {}),
    "padded semicolons": (SEMICOLONS.replace(";", " ; "), {}),
    "no-break spaces": (CLEAN.replace(",", "\xa0,"), {}),
    "decimal commas, declared": (EUROPEAN, DECIMAL_COMMA),
    "UTF-16 tabs, declared": (
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        {'"utf-8"': '"utf-16"'},
    ),
    "title, declared": ("Penguins\n\n" + SEMICOLONS, {"=layout.skiprows": "=2"}),
}


@pytest.mark.parametrize("name", SAME)
def test_a_variant_gives_the_clean_table(run, name):
    content, edits = SAME[name]
    names = run(content, edits=edits)
    assert_frame_equal(names["X"], BIRDS.drop(columns="sex"), check_dtype=False)
    assert names["y"].tolist() == BIRDS["sex"].tolist()
    left_out = name.startswith(("empty", "missing", "index")) or name.endswith("ID")
    assert bool(names["notes"]) == left_out


SUMS = ",".join(map(str, BIRDS.iloc[:, 1:5].sum()))
REFUSED = {
    "semicolons and decimal commas": (EUROPEAN, "'bill_length_mm'.*decimal="),
    "decimal commas": (BIRDS.to_csv(index=False, decimal=","), "'bill_length_mm'.*decimal="),
    "title": ("Penguins\n" + CLEAN, "skiprows="),
    "title from a spreadsheet": ("Penguins,,,,,,,\n,,,,,,,\n" + CLEAN, "skiprows="),
    "two title lines": (
        "Penguins\n2007 to 2009\n" + CLEAN,
        "Expected 1 fields in line 3.*skiprows=",
    ),
    "no header": (BODY, "holds data, not names"),
    "repeated header": (CLEAN + CLEAN, "Row 334 .* repeats the header"),
    "repeated name": (CLEAN.replace("year", "sex"), "Two columns are called 'sex'"),
    "shifted columns": (HEADER + "\n" + BODY.replace("\n", ",\n"), "index_col=False"),
    "totals": (CLEAN + f"Total,{SUMS},,,\n", "Row 334 .* totals row: it says 'Total'"),
    "unlabelled totals": (CLEAN + f",{SUMS},male,,\n", "Row 334 .* sum of the others"),
    "other dates": (with_column("seen", "01/02/2008"), "'seen' is mostly dates"),
    "an impossible date": (
        with_column("seen", ["2008-02-30"] + ["2008-02-01"] * 332),
        "'seen' holds '2008-02-30'",
    ),
    "prices": (with_column("fee", [f"${i}.50" for i in range(333)]), "'fee' is mostly numbers"),
    "a word for missing": (CLEAN.replace(",3750.0,", ",lost,"), "'body_mass_g'.*'lost'"),
    "units": (with_column("tag", [f"{i % 40} mm" for i in range(333)]), "'tag'.*the unit 'mm'"),
    "a row of units": (f"{HEADER}\n,mm,mm,mm,g,,,\n{BODY}", "'bill_length_mm'.*such as 'mm'"),
    "infinity": (CLEAN.replace(",3750.0,", ",inf,"), "'body_mass_g' holds infinity"),
    "capitals": (CLEAN.replace(",male", ",Male", 20), "both 'male' and 'Male'"),
    "a dash as a class": (CLEAN.replace(",male", ",-", 20), "holds '-'.*na_values="),
    "a mistyped class": (CLEAN.replace(",male", ",mael", 1), "'mael' has 1 row"),
    "another target": (CLEAN.replace("sex", "Sex"), "no column 'sex'.*'Sex'"),
    "few rows": (BIRDS.head(20).to_csv(index=False), "Only 20 rows"),
    "UTF-16": (CLEAN.encode("utf-16"), "another encoding.*encoding=.*'utf-16'"),
    "GBK": (CLEAN.replace("Dream", "梦岛").encode("gbk"), "another encoding.*encoding=.*'gbk'"),
    "empty file": ("", "no header and no rows"),
    "full-width letters": (CLEAN.replace("Dream", "Ｄream", 1), "both 'Dream' and 'Ｄream'"),
    **{
        f"20 digits from {first}": (
            with_column("account", [first + i % 40 for i in range(333)]),
            "'account' holds integers with too many digits.*dtype=",
        )
        for first in (10**19, 9 * 10**19)
    },
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_variant_stops_with_its_cause(run, name):
    content, message = REFUSED[name]
    with pytest.raises(ValueError, match=message):
        run(content)


def test_spreadsheet_is_named_in_the_error(run):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/worksheets/sheet1.xml", CLEAN)
    with pytest.raises(ValueError, match=r"spreadsheet such as \.xlsx.*Save it as CSV"):
        run(content.getvalue())


def test_wrong_separator_is_named_in_the_error():
    with pytest.raises(ValueError, match=r"one column.*sep=';'"):
        datasets.check_table(pd.read_csv(io.StringIO(SEMICOLONS)), "sex")
    with pytest.raises(ValueError, match="Set sep=';'"):
        datasets.check_table(pd.read_csv(io.StringIO("mass, kg;sex\n3,5;male\n")), "sex")


@pytest.mark.parametrize("sep", [",", ";", "\t"])
@pytest.mark.parametrize("name", ["mass, g", "mass; g", "bird's 'mass'", 'a "b" c', "mass\n(g)"])
def test_punctuation_in_a_name_is_not_the_separator(run, sep, name):
    table = BIRDS.rename(columns={"body_mass_g": name})
    assert_frame_equal(run(table.to_csv(index=False, sep=sep))["X"], table.drop(columns="sex"))


@pytest.mark.parametrize("sep", [",", ";", "\t"])
@pytest.mark.parametrize("cell", ["['a', 'b', 'c']", '{"a":"b","c":"d"}', "a | b", "a; b"])
def test_punctuation_in_a_cell_is_not_the_separator(run, sep, cell):
    table = BIRDS.assign(tags=cell)
    assert_frame_equal(run(table.to_csv(index=False, sep=sep))["X"], table.drop(columns="sex"))


@pytest.mark.parametrize("name", ["new.csv.gz", "new.zip"])
def test_separator_is_found_in_a_compressed_file(tmp_path, name):
    BIRDS.to_csv(tmp_path / name, index=False, sep=";")
    with datasets.inspect_csv(tmp_path / name) as layout:
        assert layout == (";", 0)


def test_single_column_of_new_rows(run, tmp_path):
    (tmp_path / "new.csv").write_text("home island\nNew Dream\nOld Dream\n")
    table = run(CLEAN)["read"](tmp_path / "new.csv")
    assert table.to_dict("list") == {"home island": ["New Dream", "Old Dream"]}


def test_padded_missing_values_are_missing(run):
    table = BIRDS.copy()
    table.loc[5, ["island", "bill_depth_mm"]] = None
    content = table.to_csv(index=False, na_rep="NA").replace(",", "  , ")
    assert_frame_equal(run(content)["X"], table.drop(columns="sex"))


def test_thousands_points_are_never_read_silently(run):
    masses = BIRDS["body_mass_g"].map("{:,.0f}".format).str.replace(",", ".")
    content = BIRDS.assign(body_mass_g=masses).to_csv(index=False, sep=";", decimal=",")
    for padded in content, content.replace(";", " ;"):
        with pytest.raises(ValueError, match=r"'body_mass_g' is mostly numbers.*thousands="):
            run(padded, edits=DECIMAL_COMMA)
    without_decimals = pd.concat([masses, BIRDS[["island", "sex"]]], axis=1)
    notes = run(without_decimals.to_csv(index=False, sep=";"))["notes"]
    assert "['body_mass_g'] as a decimal point" in notes[-1]


TIMES = pd.date_range("2023-08-04 21:49", periods=333, freq="31h", tz="UTC")
DAYS = TIMES.normalize()
MONTHS = DAYS - pd.to_timedelta(DAYS.day - 1, "D")


def format_dates(dates, date_format):
    return [date.strftime(date_format) for date in dates.to_pydatetime()]


@pytest.mark.parametrize(
    ("date_format", "dates"),
    [
        ("%Y年%m月%d日", DAYS),
        ("%Y年%m月", MONTHS),
        ("%Y年%m月%d日 %H时%M分", TIMES),
        ("%Y年%m月%d日%H時%M分%S秒", TIMES),
        ("%b %d, %Y at %I:%M %p", TIMES),
        ("%Y-%b", MONTHS),
        ("%Y-%m-%dT%H", TIMES.floor("h")),
        ("%A, %B %d, %Y", DAYS),
        ("%d%b%Y", DAYS),
        ("%d %b %Y", DAYS),
        ("%Y/%m/%d", DAYS),
        ("%m/%Y", MONTHS),
        ("%B %Y", MONTHS),
        ("%Y-%m-%d %H:%M:%S UTC", TIMES),
        ("%Y-%m-%d %I:%M %p", TIMES),
        ("%a, %d %b %Y %H:%M:%S GMT", TIMES),
        ("%Y-%m-%dT%H:%M:%S%z", TIMES.tz_convert("+05:30")),
    ],
)
def test_unambiguous_dates_are_converted(run, date_format, dates):
    X = run(with_column("seen", format_dates(dates, date_format)))["X"]
    assert X["seen"].tolist() == dates.tolist()


@pytest.mark.parametrize(
    "date_format", ["%b-%y", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%y", "%d%b%y", "%d.%m.%y", "%d. %m. %Y"]
)
def test_ambiguous_dates_need_date_format(run, date_format):
    content = with_column("seen", format_dates(MONTHS, date_format))
    edits = {"parse_dates=[]": 'parse_dates=["seen"]'}
    for incomplete_edits in {}, edits:
        with pytest.raises(ValueError, match=r"'seen' is mostly dates.*date_format="):
            run(content, edits=incomplete_edits)
    X = run(content, edits=edits | {'"ISO8601"': repr(date_format)})["X"]
    assert X["seen"].tolist() == MONTHS.tz_localize(None).tolist()


@pytest.mark.parametrize("target", ["sex", "fee"])
@pytest.mark.parametrize(
    "template", ["₹{}", "USD {}", "R$ {}", "{} EUR", "Rs. {}", "{}元", "{} m2", "{} kg/m^2"]
)
def test_numbers_with_a_currency_or_unit_are_refused(run, template, target):
    content = with_column("fee", [template.format(100 + i % 15) for i in range(333)])
    with pytest.raises(ValueError, match=r"'fee' (is mostly numbers|holds numbers with the unit)"):
        run(content, TARGET=target)


@pytest.mark.parametrize("template", ["SKU {}", "shop {}", "A{}", "Marina {}", "{}A4"])
def test_numbered_names_are_categories(run, template):
    levels = [template.format(1 + i % 15) for i in range(333)]
    assert run(with_column("kind", levels))["X"]["kind"].tolist() == levels


def test_postcodes_stay_distinct_after_following_the_message(run, tmp_path):
    postcodes = ["01234", "1234", "2A004"] * 111
    content = with_column("postcode", postcodes)
    with pytest.raises(ValueError, match="'postcode' is mostly numbers") as error:
        run(content)
    names = run(content, edits={"dtype={}": re.search(r"dtype=\{.*\}", str(error.value))[0]})
    model = RegressionTree().fit(names["X"][["postcode"]], [1, 2, 3] * 111)
    (tmp_path / "new.csv").write_text("postcode,year\n01234,2007\n1234,2007\n")
    assert model.predict(names["read"](tmp_path / "new.csv")[["postcode"]]).tolist() == [1, 2]


def test_equivalent_unicode_spellings_are_one_level(run):
    level = "Île Rêve"
    spellings = [level, unicodedata.normalize("NFD", level), "Île\xa0Rêve", level + "\u200b"]
    assert set(run(with_column("island", (spellings * 84)[:333]))["X"]["island"]) == {level}


def test_settings_overrule_the_checks(run):
    content = with_column("order", range(333))
    names = run(content, TARGET="year", TASK="regression", KEEP=["order"], DROP=["island"])
    assert (names["task"], names["notes"]) == ("regression", [])
    assert list(names["X"]) == [*BIRDS.columns[1:6], "species", "order"]


def test_text_is_not_taken_for_an_order_in_time(run):
    with pytest.raises(ValueError, match="TIME must hold dates or numbers"):
        run(CLEAN, SPLIT, TIME="island")


@pytest.mark.parametrize(("date_format", "first"), [("%d.%m.%Y", "1012008"), ("%d.%m.%y", "10108")])
def test_dates_with_points_are_not_taken_for_thousands(run, date_format, first):
    days = pd.date_range("2008-01-01", periods=333)
    content = BIRDS.assign(seen=days.strftime(date_format)).to_csv(
        index=False, sep=";", decimal=","
    )
    edits = DECIMAL_COMMA | {"thousands=None": 'thousands="."'}
    with pytest.raises(ValueError, match=rf"'seen' looks like dates .* {first}"):
        run(content, edits=edits)
    edits |= {"parse_dates=[]": 'parse_dates=["seen"]', '"ISO8601"': repr(date_format)}
    assert run(content, edits=edits)["X"]["seen"].tolist() == days.tolist()


def test_codes_are_not_taken_for_dates_without_points(run):
    codes = [10101 + i % 90 for i in range(333)]
    assert run(with_column("code", codes))["X"]["code"].tolist() == codes


@pytest.mark.parametrize(("template", "unit"), [("10{} m2", "m2"), ("{} stars", "stars")])
def test_target_with_a_unit_and_few_levels_needs_a_task(run, template, unit):
    labels = [template.format(i % 5) for i in range(333)]
    content = with_column("size", labels)
    with pytest.raises(ValueError, match=f"the unit '{unit}'.*task='classification'"):
        run(content, TARGET="size")
    assert run(content, TARGET="size", TASK="classification")["y"].tolist() == labels
    assert run(content)["X"]["size"].tolist() == labels


@pytest.mark.parametrize(("sep", "mark"), [(";", ","), ("\t", ","), ("|", ","), (",", ";")])
@pytest.mark.parametrize("columns", [["sex"], list(BIRDS)], ids=["two columns", "nine columns"])
def test_punctuation_in_a_name_and_its_cells_is_not_the_separator(run, sep, mark, columns):
    table = BIRDS[columns].assign(**{f"city{mark} country": f"Paris{mark} FR"})
    assert_frame_equal(run(table.to_csv(index=False, sep=sep))["X"], table.drop(columns="sex"))


@pytest.mark.parametrize("line_end", ["\r", "\n", "\r\n"])
@pytest.mark.parametrize("top", ["\n", "\n \n\n", ";;\n\n", "\n;;\n", "\n;;\n\n;;\n"])
def test_header_is_found_below_empty_rows(run, top, line_end):
    X = run((top + SEMICOLONS).replace("\n", line_end))["X"]
    assert_frame_equal(X, BIRDS.drop(columns="sex"))


@pytest.mark.parametrize("title", ["Penguins", "sep=;"])
def test_title_is_explained_when_parse_dates_is_set(run, title):
    content = f"{title}\n" + with_column("seen", "2008-02-01").replace(",", ";")
    edits = {"parse_dates=[]": 'parse_dates=["seen"]'}
    with pytest.raises(ValueError, match=r"header lacks.*'seen'.*skiprows="):
        run(content, edits=edits)
    X = run(content, edits=edits | {"=layout.skiprows": "=1"})["X"]
    assert set(X["seen"]) == {pd.Timestamp("2008-02-01")}


def test_times_of_day_get_a_note(run):
    [note] = run(with_column("at", [f"{i % 20}:{i % 11}0" for i in range(333)]))["notes"]
    assert "'at' as a category, with 220 levels" in note


def test_the_suggested_repairs_work(run):
    [text] = [cell.source for cell in cells() if "```python" in cell.source]
    repairs = text.split("```python\n")[1].split("```")[0].splitlines()
    last = "return datasets.tidy_cells("
    outcome = ["fraud"] * 3 + ["other", "paid"] * 165
    content = BIRDS.assign(fee="$1,200.50", outcome=outcome).to_csv(index=False)
    names = run(content, edits={last: "; ".join([*repairs, last])}, TARGET="outcome")
    assert set(names["X"]["fee"]) == {1200.5}
    assert names["classes"].tolist() == ["other", "paid"]


def test_rows_of_one_time_stay_together(run):
    names = run(CLEAN, SPLIT, TIME="year")
    [(fit, held)], year = names["folds"], names["X_train"]["year"]
    assert (set(year.iloc[fit]), set(year.iloc[held])) == ({2007}, {2008})
    assert set(names["X_test"]["year"]) == {2009}
    with pytest.raises(ValueError, match="TIME has too few different values"):
        run(with_column("year", 2007), SPLIT, TIME="year")


def test_a_fold_is_not_predicted_from_rows_that_lack_a_class(run):
    def with_new_class(first):
        sex = BIRDS["sex"].mask((BIRDS.index >= first) & (BIRDS.index < first + 10), "chick")
        return BIRDS.assign(sex=sex, day=range(333)).to_csv(index=False)

    # The 267 training rows make five periods of about 53, and row 120 is in the third.
    assert len(run(with_new_class(120), "## Tune the depth", TIME="day")["folds"]) == 2
    with pytest.raises(ValueError, match="A class occurs too late"):
        run(with_new_class(300), SPLIT, TIME="day")


def test_errors_of_a_small_target_are_not_rounded_away(run):
    content = with_column("body_mass_g", BIRDS["body_mass_g"] / 1e6)  # a spread of 0.000805
    assert run(content, "## Tune the depth", TARGET="body_mass_g")["digits"] == 6


def test_the_stored_constant_is_a_coin_toss():
    assert stored_table(CHAPTER, "baselines").iloc[0].tolist() == ["constant", 0.693]
