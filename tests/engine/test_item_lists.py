import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine.patterns.sets import naming
from clusterdeck.engine.problems import InputError
from tests import builders

NAMES = [
    "Age=old",
    "Age=young",
    "M&M",
    "eggs, large",
    "milk",
    "salt & pepper",
    "tea",
    "time: 5",
    "5*",
]
DATA = builders.baskets([NAMES])


def sets(value, data=DATA):
    text = naming.read_sets(value)
    assert text is None or naming.read_sets(text) == text
    return {tuple(data.names[code] for code in one) for one in naming.sets_in(text, data, "left")}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("milk", {("milk",)}),
        (" MILK ,tea,", {("milk",), ("tea",)}),
        ("tea & milk, M&M", {("milk", "tea"), ("M&M",)}),
        ("eggs, large & salt & pepper, tea", {("eggs, large", "salt & pepper"), ("tea",)}),
        ("age=* & tea", {("Age=old", "tea"), ("Age=young", "tea")}),
        ("Age=* & Age=*", {("Age=old", "Age=young")}),
        ("5*", {("5*",)}),
        (["eggs, large", ("tea", "milk")], {("eggs, large",), ("milk", "tea")}),
        ([], set()),
        ("", set()),
    ],
)
def test_lists_are_read_with_the_names_in_hand(value, expected):
    assert sets(value) == expected


@given(st.lists(st.text(min_size=1), min_size=1, max_size=5, unique=True))
def test_any_name_survives_as_text(names):
    assert sets(names[:2], builders.baskets([names])) == {(name,) for name in names[:2]}


@given(st.text('[]{}",&*:;=%.015e\\ amilk'))
def test_any_text_is_read_or_named_as_a_problem(text):
    with contextlib.suppress(InputError):
        assert all(sets(text))
    with contextlib.suppress(InputError):
        shares = naming.supports_in(naming.read_groups(text), DATA).values()
        assert all(0 < share <= 1 for share in shares)


@pytest.mark.parametrize(
    ("value", "problem", "words"),
    [
        ("mikl", naming.UNKNOWN_ITEM, "left lists 'mikl'.*'milk'"),
        ("Age", naming.UNKNOWN_ITEM, r"write Age=\*"),
        ("Height=*", naming.UNKNOWN_ITEM, "Height"),
        (",", naming.NOT_ITEMS, "no list"),
        ({"milk": 1}, naming.NOT_ITEMS, "no list"),
        ([[["milk"]]], naming.NOT_ITEMS, "no list"),
        ("&".join("*" * 9), naming.TOO_MANY_SETS, "wildcards"),
    ],
)
def test_bad_lists_are_explained(value, problem, words):
    with pytest.raises(InputError, match=words) as caught:
        sets(value)
    assert caught.value.problem is problem


@pytest.mark.parametrize(
    "value",
    [
        "eggs, large, time: 5: 0.1; Age=*: 2%; Age=old: 1e-2",
        {("eggs, large", "time: 5"): 0.1, "Age=*": 0.02, "Age=old": 0.01},
    ],
)
def test_an_item_takes_the_lowest_support_of_its_groups(value):
    shares = naming.supports_in(naming.read_groups(value), DATA)
    expected = {"eggs, large": 0.1, "time: 5": 0.1, "Age=young": 0.02, "Age=old": 0.01}
    assert {DATA.names[code]: share for code, share in shares.items()} == expected


@pytest.mark.parametrize("value", ["milk", "milk: 0", "milk: 5", "milk: 0,5", {"milk": "x"}, 3])
def test_bad_groups_are_refused(value):
    with pytest.raises(InputError) as caught:
        naming.read_groups(value)
    assert caught.value.problem is naming.BAD_GROUPS


def test_python_and_the_command_line_agree(tmp_path):
    file, out = tmp_path / "baskets.csv", tmp_path / "rules.csv"
    file.write_text('"eggs, large",tea,milk\n"eggs, large",tea\ntea\nmilk,tea\n' * 5)
    found = cd.load(file, kind="baskets").run("rules", right=["eggs, large"], top=2, minconf=0)
    assert found.to_frame()["consequent"].tolist() == [("eggs, large",)] * 2
    flags = ["--kind", "baskets", "--right", "eggs, large", "--top", "2", "--minconf", "0"]
    assert main(["run", "rules", str(file), *flags, "--out", str(out)]) == 0
    assert out.read_text().count(',"eggs, large",') == 2
