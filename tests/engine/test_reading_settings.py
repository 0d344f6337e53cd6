import numpy as np
import pandas as pd
import pytest

from clusterdeck.engine.reading import retyping, text, unpack
from clusterdeck.engine.reading.dates import instants
from clusterdeck.engine.recipe import Recipe, reading, setting
from tests.engine.files import cells, guessed, table_of, types
from tests.engine.loading import baskets, from_file, refused

REPORT = "Report\n\ntown;x\nKöln;1,5\nUlm;2\nBonn;7\n;\nTotal;10,5\nSource: us\n".encode("cp1252")


def test_every_guess_is_shown_and_gives_the_same_table_when_set():
    table = table_of(REPORT)
    expected = {"encoding": "cp1252", "separator": "semicolon", "decimal": "comma"}
    assert guessed(table) == {**expected, "header": "3", "footer": "2", "missing": None}
    assert cells(table) == {"town": ["Köln", "Ulm", "Bonn"], "x": [1.5, 2, 7]}
    for name, value in guessed(table).items():
        again = table_of(REPORT, **{name: value})
        assert (cells(again), guessed(again)) == (cells(table), guessed(table))
        assert sorted(again.notices) == sorted(table.notices)


def test_each_guess_can_be_overridden():
    assert cells(table_of(REPORT, encoding="cp1251"))["town"][0] == "Kцln"
    assert len(table_of(REPORT, footer=0).frame) == 5
    assert cells(table_of(REPORT, footer=3))["town"] == ["Köln", "Ulm"]
    assert list(table_of(REPORT, header=4).frame) == ["Köln", "1,5"]
    assert cells(table_of(REPORT, header=0))["column 1"][0] == "town"
    assert cells(table_of("a:b\n1:2\n", separator=":")) == {"a": [1], "b": [2]}
    assert cells(table_of("a,b\nc,d\n", separator="none")) == {"a,b": ["c,d"]}
    assert cells(table_of("a  b\nx y\n", separator="space", header=1)) == {"a": ["x"], "b": ["y"]}
    assert table_of(REPORT).key != table_of(REPORT, footer=0).key


def test_a_header_far_down():
    table = table_of("note, one; two\n" * 500 + "a\tb\n1\t2\n", header=501)
    assert cells(table) == {"a": [1], "b": [2]}
    assert "500 lines above" in table.notices[0]


def test_no_header_settles_baskets_of_one_length():
    content = "tea,jam\negg,rye\nham,oil\n"
    expected = [["jam", "tea"], ["egg", "rye"], ["ham", "oil"]]
    assert baskets(from_file(content, kind="baskets", header=0)) == expected
    assert baskets(from_file("items\ntea,jam\negg\n", header=1)) == [["jam", "tea"], ["egg"]]


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (text.NO_HEADER, {"header": 2}),
        (text.NO_HEADER, {"header": 10**12}),
        (text.ALL_FOOTER, {"footer": 10**12}),
        (unpack.WRONG_ENCODING, {"encoding": "utf8"}),
        (reading.BAD_ENCODING, {"encoding": "zip"}),
        (setting.BAD_CHOICE, {"separator": "tabs"}),
        (retyping.NOT_OF_TYPE, {"types": {"town": "numeric"}}),
        (retyping.NOT_OF_TYPE, {"types": {"town": "date"}}),
    ],
)
def test_settings_that_cannot_hold(problem, settings):
    with refused(problem):
        table_of(REPORT, **settings)


def test_settings_by_name_or_by_sign():
    assert Recipe.of(separator="\t", decimal=",") == Recipe.of(separator="Tab", decimal="comma")
    assert "sheet does not apply" in table_of(REPORT, sheet="Sales").notices[-1]


@pytest.mark.parametrize(
    ("content", "usual", "decimal", "settled"),
    [
        ('a,b\n"1,234",x\n980,y\n', 1234, "comma", 1.234),
        ("a;b\n1.234;x\n980;y\n", 1234, "point", 1.234),
        ("a\tb\n1.234\tx\n980\ty\n", 1.234, "comma", 1234),
    ],
)
def test_a_doubtful_decimal_mark_is_named_and_can_be_settled(content, usual, decimal, settled):
    table, given = table_of(content), table_of(content, decimal=decimal)
    assert (cells(table)["a"][0], cells(given)["a"][0]) == (usual, settled)
    assert table.guess("decimal").doubt in table.notices[0]
    assert (given.guess("decimal").doubt, given.notices) == ("", ())


def test_a_numbered_footnote_is_no_decimal():
    content = "what;n;m;o\na;1.613;1;2\nb;379;1;2\nc;2.003;1;2\n\nNotes\n1.;Until 1992\n"
    assert cells(table_of(content))["n"] == [1613, 379, 2003]


def day(text):
    return pd.Timestamp(text).value / 1000


def test_times_with_points():
    clock = table_of("at\n18.00.00\n09.10.30\n").fields[0].text
    assert (instants(clock, "at", None).values / 1e6).tolist() == [64_800, 33_030]


def test_day_or_month_first():
    content = "a,b\n01/02/2024,{}\n03/04/2024,05/06/2024\n".format
    doubtful = table_of(content("05/06/2024"))
    assert "'01/02/2024'" in doubtful.guess("date_order").doubt
    assert "date_order" in doubtful.notices[0]
    for table in (table_of(content("05/06/2024"), date_order="mdy"), table_of(content("5/31/24"))):
        assert (table.guess("date_order").value, table.notices) == ("mdy", ())
        assert cells(table)["a"][0] == day("2024-01-02")
    assert "cannot be dmy" in table_of(content("5/31/24"), date_order="dmy").notices[0]
    assert table_of("a\n2024-01-02\n").guess("date_order") is None


@pytest.mark.parametrize(
    "source",
    [
        "x;c;n\n1,5;a;x\n-200,0;-200;x\n-200;a;5\n",
        "x,c,n\n1.5,a,x\n-200.0,-200.0,x\n-200,a,5\n",
        '[{"x":1.5,"c":"a","n":"x"},{"x":-200,"c":-200,"n":"X"},{"x":-200.0,"c":"a","n":5}]',
        pd.DataFrame(
            {"x": [1.5, -200, -200], "c": pd.Categorical(["a", "-200", "a"]), "n": ["x", "x", "5"]}
        ),
    ],
)
def test_codes_for_missing(source):
    table = table_of(source, missing=[-200, "x"])
    assert cells(table) == {"x": [1.5, None, None], "c": ["a", None, "a"], "n": [None, None, 5]}
    assert table.frame.isna().sum().tolist() == [field.missing for field in table.fields]
    assert "x (2), c (1), n (2)" in table.notices[-1]
    assert cells(table_of(source))["x"] == [1.5, -200, -200]


def test_codes_for_one_column_for_items_and_in_32_bits():
    assert cells(table_of("a,b\n9,9\n1,2\n", missing="a=9")) == {"a": [None, 1], "b": [9, 2]}
    assert baskets(from_file("tea,none\nnone\njam,tea\n", missing="none"))[:2] == [["tea"], []]
    narrow = np.array([[-999.9], [1]], dtype=np.float32)
    assert cells(table_of(narrow, missing=-999.9)) == {"0": [None, 1]}


def test_a_suspected_code_is_offered_and_not_applied():
    normal = np.random.default_rng(0).normal(size=100).round(2)
    coded = np.where(np.arange(100) < 9, -999, normal)
    table = table_of(pd.DataFrame({"x": coded, "y": normal}))
    assert (table.guess("missing").options, table.fields[0].missing) == (("-999",), 0)
    assert "set missing to -999" in table.notices[0]
    ages = pd.DataFrame({"n": [99] * 5 + [1, 2] * 5, "age": range(90, 105)})
    assert table_of(ages).guess("missing").options == ("n=99",)
    innocent = pd.DataFrame({"a": [-1, 0, 1, 2] * 25, "b": [99, 90, 80, 60] * 25, "c": normal})
    assert table_of(innocent).guess("missing").options == ()


def test_declared_types():
    content = "icd,zip,day,stamp,n\n1.10,007,20240131,1706659200,a\n1.1,010,20240201,1706745600,2\n"
    wanted = {"icd": "category", "zip": "numeric", "day": "date", "stamp": "date", "n": "numeric"}
    table = table_of(content, types=wanted)
    days = [day("2024-01-31"), day("2024-02-01")]
    assert types(table) == wanted
    assert list(cells(table).values()) == [["1.10", "1.1"], [7, 10], days, days, [None, 2]]
    assert table.frame["icd"].tolist() == ["1.10", "1.1"]
    frame = pd.DataFrame({"n": [1, None], "day": pd.to_datetime(["2024-01-31", None])})
    retyped = table_of(frame, types=["N=category", "day=text", "gone=text"])
    assert cells(retyped) == {"n": ["1", None], "day": ["2024-01-31", None]}
    assert "gone" in retyped.notices[0]


@pytest.mark.parametrize("gap", [",", " "])
def test_a_lower_triangle_is_padded(gap):
    table = table_of("0\n1.5,0\n2,3,0\n4,5,6.5,0\n".replace(",", gap))
    assert cells(table)["column 3"] == [None, None, 0, 6.5]


def test_comments_above_spaced_columns_are_counted():
    table = table_of("# A directed graph of roads\n# Nodes\n1 2\n3 1\n", "table")
    assert table.frame.to_numpy().tolist() == [[1, 2], [3, 1]]
    assert "2 lines above" in table.notices[0]


def test_day_numbers_under_the_name_of_a_date():
    table = table_of("OrderDate,date,update,price\n45322.5,20240131,45322,45322\n45323,,45323,1\n")
    assert list(types(table).values()) == ["date", "date", "numeric", "numeric"]
    assert cells(table)["OrderDate"] == [day("2024-01-31 12:00"), day("2024-02-01")]
    assert cells(table)["date"] == [day("2024-01-31"), None]
