import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.engine import dataset
from clusterdeck.engine.reading import lists
from tests import builders
from tests.engine.loading import baskets, from_file, loaded, refused, said, sequences

SHOPPING = [["jam", "rye bread", "tea"], ["tea"], ["jam", "tea"], ["eggs", "jam", "milk", "tea"]]
TEXT = "tea,rye bread,jam\ntea\njam,tea\nmilk,tea,eggs,jam\n"
PADDED = "tea,rye bread,jam,\ntea,,,\njam,tea,,\nmilk,tea,eggs,jam\n"

SAVINGS = {
    "clean": TEXT,
    "gzip": gzip.compress(TEXT.encode()),
    "utf-16": TEXT.encode("utf-16"),
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "spaces": TEXT.replace(",", " , "),
    "quotes": TEXT.replace("rye bread", '"rye bread"'),
    "padded": PADDED,
    "numbered header": "Item 1,Item 2,Item 3,Item 4\n" + PADDED,
    "title": "Week 12\n\n" + TEXT,
    "comment": "# Exported today\n" + TEXT,
    "empty line": TEXT.replace("\ntea\n", "\ntea\n\n"),
    "letter case": TEXT.replace("\ntea\n", "\nTea\n"),
    "repeated item": TEXT.replace("jam,tea\n", "jam,tea,jam\n"),
    "missing markers": PADDED.replace("tea,,,", "tea,NaN,NaN,NaN"),
}


@pytest.mark.parametrize("kind", [None, "baskets"])
@pytest.mark.parametrize("content", SAVINGS.values(), ids=SAVINGS)
def test_baskets_read_the_same_however_they_were_saved(content, kind):
    data = from_file(content, kind=kind)
    assert (data.kind, len(data.frame), baskets(data)) == ("baskets", 4, SHOPPING)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b,c\na,,\nb,,\n", [["a", "b", "c"], ["a"], ["b"]]),
        ("1 3 10\n2 3 4\n", [["1", "10", "3"], ["2", "3", "4"]]),
        ("# visits\n5 1\n\n2\n", [["1", "5"], ["2"]]),
        ("tea jam\njam\n", [["jam", "tea"], ["jam"]]),
        ("tea,jam\njam,egg\negg,tea\n", [["jam", "tea"], ["egg", "jam"], ["egg", "tea"]]),
        ("7,,\n5,6,8\n9,,\n", [["7"], ["5", "6", "8"], ["9"]]),
        ("7\n9\n5,6\n4\n", [["7"], ["9"], ["5", "6"], ["4"]]),
        ("tea,\njam,egg\nham,\nrye,\n", [["tea"], ["egg", "jam"], ["ham"], ["rye"]]),
        ("@ITEM=1=tea\n@ITEM=2=jam\n1 2\n2\n", [["jam", "tea"], ["jam"]]),
    ],
)
def test_basket_files_are_recognised(content, expected):
    data = from_file(content)
    assert (data.kind, baskets(data)) == ("baskets", expected)


def test_baskets_sorted_by_length_are_recognised():
    data = from_file("tea\njam\n" * 400 + "tea,jam\n" * 300)
    assert (len(data), data.take("baskets").names) == (1100, ("jam", "tea"))


def test_the_kind_overrides_the_guess():
    assert from_file("1 3\n2 5\n4 9\n", kind="table").frame.shape == (3, 2)
    assert baskets(from_file("a\nb\nc\n", kind="baskets")) == [["a"], ["b"], ["c"]]
    ordered = from_file("b,a,b\nc,a\n", kind="sequences")
    assert sequences(ordered) == [[["b"], ["a"], ["b"]], [["c"], ["a"]]]


@pytest.mark.parametrize(
    "content",
    [
        "2 1 -1 3 -1 -2\n3 -1 3 -1 -2\n",
        "2 1 -1 3 -2\r\n3\t-1\t3 -2 \r\n\r\n",
        "2 1 1 -1 -1 3 -1 -2 3 -1 3 -1 -2",
        "# note\n@CONVERTED\n<0> 2 1 -1 <4> 3 -1 -2\n<1> 3 -1 <2> 3 -1 -2\n",
    ],
)
def test_spmf(content):
    data = from_file(content)
    assert (data.kind, sequences(data)) == ("sequences", [[["1", "2"], ["3"]], [["3"], ["3"]]])
    assert baskets(data) == baskets(from_file(content, kind="baskets")) == [["1", "2", "3"], ["3"]]


def test_skipped_lines_are_counted():
    notices = said(from_file("# visits\n5 1\n\n2\n"))
    assert "1 empty line" in notices
    assert "1 line of comments" in notices


def assert_same(packed, expected, *arrays):
    assert packed.names == expected.names
    for name in (*arrays, "items"):
        np.testing.assert_array_equal(getattr(packed, name), getattr(expected, name), strict=True)


ELEMENT = st.lists(st.integers(0, 30), min_size=1, max_size=5)


@given(st.lists(ELEMENT, min_size=1, max_size=12))
def test_baskets_equal_those_built_in_plain_python(rows):
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    for data in (from_file(text, kind="baskets"), loaded(rows, kind="baskets")):
        assert_same(data.take("baskets"), builders.baskets(rows), "starts")


@given(st.lists(st.lists(ELEMENT, min_size=1, max_size=4), min_size=1, max_size=8))
def test_sequences_equal_those_built_in_plain_python(cases):
    words = [[word for element in case for word in (*element, -1)] for case in cases]
    text = "".join(" ".join(map(str, line)) + " -2\n" for line in words)
    for data in (from_file(text), loaded(cases)):
        expected = builders.sequences(cases)
        assert_same(data.take("sequences"), expected, "case_starts", "element_starts")


def test_more_pairs_than_fit_in_32_bits():
    rows = [[n, n + 1] for n in range(70_000)]
    assert_same(loaded(rows, kind="baskets").take("baskets"), builders.baskets(rows), "starts")


def test_python_lists_are_taken_as_they_are():
    data = loaded([["Tea", "tea", None], [], {"NA"}])
    assert baskets(data) == [["Tea", "tea"], [], ["NA"]]
    assert sequences(loaded([["a", ("c", "b")]], kind="sequences")) == [[["a"], ["b", "c"]]]
    assert loaded([[1, 2.5], [3, 4]]).kind == "table"


def test_misshapen_lists():
    with refused(lists.NOT_A_LIST):
        loaded(["tea", "jam"], kind="baskets")
    with refused(lists.TOO_DEEP):
        loaded([[["a"]]], kind="baskets")
    with refused(dataset.NO_ITEMS):
        loaded([[], []], kind="baskets")
    with refused(dataset.NO_COLUMNS):
        from_file(TEXT, ignore="tea")


@pytest.mark.parametrize(
    ("name", "count", "items"),
    [
        ("baskets/bms1.dat", 59_602, 497),
        ("baskets/chess.dat", 3196, 75),
        ("baskets/groceries.csv", 9835, 169),
        ("baskets/retail.dat.gz", 88_162, 16_470),
        ("sequences/sign.spmf.txt", 730, 267),
        ("sequences/cspade_test_multi_item.spmf.txt.gz", 10_000, 77),
    ],
)
def test_public_files(shared, name, count, items):
    data = loaded(shared / name)
    packed = data.take(data.offers[0])
    assert (data.kind, len(packed), len(packed.names)) == (name.split("/")[0], count, items)


def test_apostrophes_are_no_quotes():
    content = (
        "Bob's tea,kids' jam\nAnn's egg\n" + '"7"" frame",Bob\'s tea\n' + "Ann's egg,kids' jam\n"
    )
    assert from_file(content).take("baskets").names == (
        '7" frame',
        "Ann's egg",
        "Bob's tea",
        "kids' jam",
    )


def test_a_first_basket_of_numbered_items_is_no_heading(tmp_path):
    lines = ["item1,item2,item3", "item2,item7", "item3,item1,item7,item4", "item7", "item4,item2"]
    (tmp_path / "baskets.csv").write_text("\n".join(lines))
    assert len(cd.load(tmp_path / "baskets.csv", kind="baskets")) == len(lines)


def test_a_whole_number_is_one_item_in_any_type():
    lists = [[1, 2], [1.0, np.float32(2), np.nan], [np.int8(1), 2.5, "1.0"]]
    assert baskets(loaded(lists, kind="baskets")) == [["1", "2"], ["1", "2"], ["1", "1.0", "2.5"]]
