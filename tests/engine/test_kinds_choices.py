"""What is inferred and what is not, what is offered, and that no recipe ends in a crash."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine import dataset
from clusterdeck.engine.kinds.choices import choices, views
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.sources import read_bytes
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.shaping import KINDS, VIEWS
from tests.engine.loading import from_file, loaded
from tests.engine.test_kinds_lists import STATES
from tests.engine.test_kinds_pairs import NAMED
from tests.engine.test_kinds_series import LONG, WIDE
from tests.engine.test_kinds_till import TILL

RANDOM = np.random.default_rng(0)
DATES = pd.date_range("2024-01-01", periods=60)


def drawn(*values):
    return RANDOM.choice(values, 60)


ORDINARY = {
    "square": pd.DataFrame(RANDOM.random((6, 6)), columns=[*"abcdef"]),
    "square with names": pd.DataFrame(RANDOM.random((5, 5)), [*"vwxyz"], [*"abcde"]),
    "identity": pd.DataFrame(np.eye(7), columns=[*"abcdefg"]).assign(size=RANDOM.random(7)),
    "dated": pd.DataFrame({"date": DATES, "x": RANDOM.random(60), "y": RANDOM.random(60)}),
    "sensors": WIDE.set_axis([f"sensor {n}" for n in range(6)], axis=1),
    "candles": WIDE.set_axis(["OPEN", "HIGH", "LOW", "CLOSE", "BID", "ASK"], axis=1),
    "weather": pd.DataFrame(
        RANDOM.random((60, 5)), DATES, ["TMAX", "TMIN", "RAIN", "SNOW", "WIND"]
    ),
    "sales": pd.DataFrame({"date": drawn(*DATES), "shop": drawn(*"abcde"), "x": RANDOM.random(60)}),
    "outcome": pd.DataFrame({"source": drawn(0, 1, 2, 3), "target": drawn(0, 1), "value": 1.5}),
    "channels": pd.DataFrame({"source": drawn("web", "shop"), "target": drawn("yes", "no")}),
    "trips": pd.DataFrame(
        {"from": drawn(*"abcd"), "to": drawn(*"abcd"), "x": 1.5, "y": drawn(1, 2)}
    ),
    "survey": pd.DataFrame({f"Q{n}": drawn("agree", "neutral", "disagree") for n in range(5)}),
    "years": pd.DataFrame({str(year): RANDOM.random(60) for year in range(2001, 2006)}),
    "places": pd.DataFrame({"place": drawn("Paris, France", "Lyon, France", "Rome, Italy")}),
    "films": pd.DataFrame({"genres": drawn("a|b", "b|c", "c"), "rating": RANDOM.random(60)}),
    "flags": pd.DataFrame({name: drawn(0, 0, 1) for name in ("a", "b", "c", "class")}),
}
FILES = {
    "till": (TILL.to_csv(index=False), "Baskets Journeys Customers Ticks Table"),
    "log": ("case,activity,time\n1,a,1\n1,b,2\n2,a,1\n", "Journeys Cases Table"),
    "steps": (STATES, "Journeys Cases Table"),
    "wide": (WIDE.to_csv(), "Series Returns Times Table"),
    "long": (LONG.to_csv(index=False), "Series Returns Times Table"),
    "matrix": (NAMED.to_csv(), "Matrix Table"),
    "links": ("source,target\na,b\nb,c\nc,a\nc,d\n", "Nodes Table"),
    "lists": ("tea,jam\ntea\negg,jam,tea\n", "Baskets Ticks"),
    "spmf": ("1 -1 2 -1 -2\n2 -1 -2\n", "Journeys Cases"),
    "cells": ("id,tags\n1,a;b\n2,b\n3,b;c\n", "Baskets Ticks Table"),
    "one-hot": ("a,b,c\n1,0,0\n0,1,0\n0,1,1\n0,0,1\n", "Baskets Ticks Table"),
    "table": ("x,y\n1.5,a\n2.5,b\n0.5,a\n", "Table Baskets"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_table_stays_one(name):
    frame = ORDINARY[name]
    for data in (loaded(frame), from_file(frame.to_csv())):
        assert (data.kind, len(data)) == ("table", len(frame))


@pytest.mark.parametrize("name", FILES)
def test_each_view_is_one_click_from_each_other_and_survives_being_stored(name):
    text, titles = FILES[name]
    table = read_bytes(text.encode(), None, "file")
    recipe = dataset.prepare(table, Recipe()).recipe
    assert dataset.reads_alike(table, recipe)
    for position in (*range(len(titles.split())), 0):
        offers = views(table, recipe)
        assert " ".join(offer.title for offer in offers) == titles
        data = dataset.prepare(table, recipe.changed(**offers[position].changes))
        recipe = Recipe.of(**json.loads(json.dumps(data.recipe.settings)))
        assert [o.title for o in views(table, recipe) if o.current] == [offers[position].title]
        again = dataset.load(text.encode(), recipe, "file")
        assert (again.recipe, again.notices) == (data.recipe, data.notices)
        assert len(again.take(offers[position].takes)) == len(data)


def test_a_recipe_that_pins_only_the_kind_and_its_main_roles_still_opens():
    pinned = {"case": "CustomerID", "event": "Description", "time": "InvoiceDate"}
    assert len(loaded(TILL, kind="events", log=[], scale="standard", per_step="all", **pinned)) == 2
    assert len(loaded(TILL, kind="baskets", basket="CustomerID", item="Description")) == 2


def test_a_role_that_cannot_be_inferred_is_asked_for():
    table = dataset.read(pd.DataFrame({name: ["x", "y", "x"] for name in "abcd"}))
    asked = {each.setting: each for each in choices(table, Recipe(kind="events", time="gone"))}
    assert (asked["case"].value, asked["case"].options) == (None, tuple("abcd"))
    assert asked["case"].doubt
    assert not asked["time"].doubt
    narrow = dataset.read(pd.DataFrame({"p": [1, 1], "page": ["a", "b"]}))
    assert [g.setting for g in choices(narrow, Recipe(kind="events")) if g.doubt] == ["case"]


def test_a_table_that_was_read_as_lists_must_be_read_again_as_a_table():
    table = read_bytes(b"1 2 3\n1 4 5\n", None, "file")
    assert not dataset.reads_alike(table, Recipe(kind="table"))


HEADINGS = [*TILL.columns, "case", "source", "target", "weight", "step 1", "step 2", "tags", "x"]
CELLS = [
    ["a", "b", "a;b", "['a']", None],
    [0, 1, 2, -1, None],
    [0.5, 1e300, -1e300, np.inf, None, 0],
    ["2024-01-01", "2024-01-02 10:00", None],
]


@st.composite
def frames(draw):
    rows = draw(st.integers(1, 5))
    names = draw(st.lists(st.sampled_from(HEADINGS), min_size=1, max_size=6, unique=True))
    cells = st.sampled_from(CELLS).map(st.sampled_from)
    return pd.DataFrame(
        {n: draw(st.lists(draw(cells), min_size=rows, max_size=rows)) for n in names}
    )


@settings(max_examples=150)
@given(frames(), st.sampled_from([None, *KINDS]), st.sampled_from([None, None, None, *VIEWS]))
def test_any_table_in_any_kind_and_view_gives_a_result_or_a_message(frame, kind, view):
    table, recipe = dataset.read(frame), Recipe(kind=kind, view=view)
    assert choices(table, recipe)[0].setting == "kind"
    assert views(table, recipe)
    with suppress(InputError):
        data = dataset.prepare(table, recipe)
        for what in data.offers:
            taken = data.take(what)
            assert what != "features" or np.isfinite(taken.values).all()
        assert not data.offers or len(data.take(data.offers[0])) == len(data)
