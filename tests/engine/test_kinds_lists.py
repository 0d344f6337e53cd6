"""Baskets and sequences that lie in a table's rows: ticks, ranges, lists in cells, steps."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clusterdeck as cd
from tests.engine.loading import baskets, from_file, loaded, said, sequences

SHOPPING = [["jam", "tea"], ["tea"], ["egg"], ["egg", "jam"], ["tea"]]
NAMES = ["egg", "jam", "tea"]


@pytest.mark.parametrize(
    ("yes", "no"),
    [("1", "0"), ("True", "False"), ("yes", "no"), ("Y", "N"), ("x", ""), ("1", ""), ("t", "?")],
)
def test_one_hot_tables_in_any_spelling(yes, no):
    rows = [[f"r{n}", *(yes if i in b else no for i in NAMES)] for n, b in enumerate(SHOPPING)]
    data = from_file("\n".join(map(",".join, [["receipt", *NAMES], *rows])))
    assert (data.kind, baskets(data)) == ("baskets", SHOPPING)


def test_a_one_hot_table_is_still_clustered_as_its_rows():
    ticks = pd.DataFrame([[int(item in each) for item in NAMES] for each in SHOPPING], None, NAMES)
    inferred, table = (loaded(ticks, kind=kind).take("features") for kind in (None, "table"))
    np.testing.assert_array_equal(inferred.values, table.values)
    assert baskets(loaded(ticks, items_from="values"))[0] == ["egg=0", "jam=1", "tea=1"]
    assert baskets(loaded(ticks * 3, kind="baskets")) == SHOPPING


@pytest.mark.parametrize("kind", [None, "baskets"])
def test_a_no_that_is_as_common_as_a_yes_is_an_item(kind):
    data = from_file("P,Q\nyes,no\nno,yes\n", kind=kind)
    assert baskets(data) == [["P=yes", "Q=no"], ["P=no", "Q=yes"]]


@pytest.mark.parametrize("bins", [2, 3, 7])
@pytest.mark.parametrize(("bin_by", "cut"), [("count", pd.qcut), ("width", pd.cut)])
def test_ranges_are_those_of_pandas(bins, bin_by, cut):
    values = np.random.default_rng(bins).lognormal(size=210)
    found = baskets(loaded(pd.DataFrame({"x": values}), view="baskets", bins=bins, bin_by=bin_by))
    ours, theirs = pd.Series([item for (item,) in found]), pd.Series(cut(values, bins))
    assert pd.factorize(ours)[0].tolist() == pd.factorize(theirs)[0].tolist()


@pytest.mark.parametrize(
    "spell",
    [";".join, "; ".join, ",".join, "|".join, repr, json.dumps, list, set, tuple, np.array],
)
def test_lists_inside_cells(spell):
    frame = pd.DataFrame({"order_id": range(5), "items": list(map(spell, SHOPPING))})
    data = loaded(frame)
    assert (data.kind, baskets(data)) == ("baskets", SHOPPING)
    if spell is not set:
        assert baskets(from_file(frame.to_parquet())) == SHOPPING
    assert baskets(from_file(frame.to_csv(index=False))) == SHOPPING


WORD = st.text("ab'\"\\,[]é😀 ", min_size=1, max_size=4).map(lambda word: f"<{word}>")


@given(
    st.lists(st.lists(st.lists(WORD, min_size=1, max_size=3), min_size=1, max_size=3), min_size=1),
    st.sampled_from([repr, json.dumps]),
)
def test_printed_lists_come_back_whatever_their_items(cases, spell):
    data = loaded(pd.DataFrame({"path": list(map(spell, cases))}), kind="sequences")
    assert sequences(data) == [[sorted(set(step)) for step in case] for case in cases]


@given(st.lists(st.text("[](){}'\",\\; a1\0\n", max_size=9), min_size=1, max_size=5))
def test_broken_lists_never_crash(cells):
    with suppress(cd.InputError):
        data = loaded(pd.DataFrame({"x": cells}), kind="sequences", event="x", item_separator="[]")
        assert len(data.take("sequences")) == len(data.take("baskets")) == len(cells)


def test_lists_of_events_and_orders():
    paths = pd.DataFrame({"user_id": [1, 2], "path": ["home > cart > home", "ad > home"]})
    assert sequences(loaded(paths)) == [[["home"], ["cart"], ["home"]], [["ad"], ["home"]]]
    orders = pd.DataFrame({"customer": 1, "step": [2, 1], "items": [["tea"], ["jam", "egg"]]})
    assert sequences(loaded(orders, kind="events")) == [[["egg", "jam"], ["tea"]]]


def test_an_empty_cell_is_an_empty_basket():
    data = from_file("id,tags\n1,a;b\n2,\n3,b\n")
    assert baskets(data) == [["a", "b"], [], ["b"]]
    assert "1 basket" in said(data)


def test_keywords_of_a_bibliography(shared):
    path = shared / "messy/web_of_science_utf16_tab.txt"
    table = loaded(path)
    cells = table.frame["DE"].fillna("").str.lower()
    expected = [{word.strip() for word in cell.split(";")} - {""} for cell in cells]
    assert table.kind == "table"
    assert [set(map(str.lower, each)) for each in baskets(loaded(path, item="DE"))] == expected


STATES = (
    "id,sex,Jan.20,Feb.20,Mar.20\n1,f,school,school,work\n2,m,school,work,\n3,f,work,work,work\n"
)


@pytest.mark.parametrize("kind", [None, "sequences"])
def test_a_column_for_each_step(kind):
    data = from_file(STATES, kind=kind)
    assert sequences(data)[:2] == [[["school"], ["school"], ["work"]], [["school"], ["work"]]]
    assert [source.name for source in data.take("features").sources] == list(data.recipe.steps)
    assert "1 empty step" in " ".join(data.notices_on("sequences"))


def test_steps_may_be_named_or_found_by_their_values():
    assert sequences(from_file(STATES, steps=["Mar.20", "Jan.20"]))[0] == [["work"], ["school"]]
    coded = pd.DataFrame({"income": [310, 520], "a": [1, 2], "b": [2, 1], "c": [2, 2]})
    assert sequences(loaded(coded, kind="sequences")) == [
        [["1"], ["2"], ["2"]],
        [["2"], ["1"], ["2"]],
    ]


@pytest.mark.parametrize("kind", [None, "sequences"])
def test_mvad_has_its_months_and_none_of_its_covariates(shared, kind):
    path = shared / "sequences/mvad.csv"
    months = pd.read_csv(path).loc[:, "Jul.93":].to_numpy().tolist()
    assert sequences(loaded(path, kind=kind)) == [[[state] for state in row] for row in months]


def test_steps_keep_the_rules_of_counting():
    rows = pd.DataFrame([list("aaab"), [*"acb", None]], columns=[f"step {n}" for n in range(1, 5)])

    def count(**gaps):
        found = cd.load(rows).run("sequences", minsup=0.5, **gaps).to_frame()
        return dict(zip(found["items"], found["count"], strict=True))[("a",), ("b",)]

    assert (count(), count(max_gap=1)) == (2, 1)


@pytest.mark.parametrize("no", [0, np.nan])
def test_two_columns_of_ticks_are_two_items(no):
    ticks = pd.DataFrame({"jam": [1, 1, no, 1], "tea": [1, no, 1, no]})
    assert baskets(loaded(ticks, kind="baskets")) == [["jam", "tea"], ["jam"], ["tea"], ["jam"]]
    lines = pd.DataFrame({"order": [0, 0, 1], "item": [0, 1, 1]})
    assert baskets(loaded(lines, kind="baskets")) == [["0", "1"], ["1"]]
