"""Contrasts, ranges, negative patterns and item settings on the Rules and Data pages."""

import json

import numpy as np
import pandas as pd
import pytest

import clusterdeck as cd
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.hierarchy import NOT_A_HIERARCHY
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import data as data_page
from clusterdeck.pages import rules
from clusterdeck.pages.rules.views import VIEWS
from clusterdeck.pages.view import View
from tests.engine.loading import refused
from tests.test_rules_views import Record, drawn

REGIONS = pd.DataFrame({"town": ["Oslo", "Riga", "Rome"], "part": ["north", "north", "south"]})


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": random.integers(18, 80, 400), "town": random.choice(REGIONS["town"], 400)}
    )
    return frame.assign(plan=np.where(frame["age"] < 30, "young", random.choice(["a", "b"], 400)))


@pytest.fixture(scope="module")
def view_at(tmp_path_factory, table):
    home, job = tmp_path_factory.mktemp("home"), Job()
    table.to_csv(home / "table.csv", index=False)
    data = Store(home).add_file(job, home / "table.csv", Recipe.of(hierarchy=REGIONS))
    return lambda **query: View(query, data, Store(home), job, screen=Record())


@pytest.mark.parametrize(
    "query",
    [
        {"method": "contrasts", "by": "(nothing)", "group": "(any)", "check": "random"},
        {"method": "contrasts", "by": "plan", "group": "young", "versus": "a", "bins": "3"},
        {"method": "contrasts", "by": "town", "right": "plan=young", "item_level": "part"},
        {"method": "ranges", "goal": "support", "check": "random", "minconf": "0.5"},
        {"method": "negatives", "check": "random", "cuts": "age=30 50", "drop_above": "0.6"},
        {"method": "negatives", "form": "right", "by": "town", "rare_below": "0.4"},
        {"method": "negatives", "form": "left", "bin_by": "kmeans"},
    ],
)
def test_every_view_shows_a_picked_pattern(view_at, query):
    listed = rules.rows(view_at(**query), 0, 5000)
    first = rules.result(view_at(**query)).sifted.rule(0)
    for each in VIEWS:
        parts = drawn(view_at(**query, plot=each.name, pattern=listed["_identity"][0]))
        assert parts["table:rows"]["count"] == len(listed)
        assert first.sentence in parts["live:rule"]
    assert first.table.iloc[0, 0] == first.measures["count"]


def test_the_address_sets_items_as_load_does(view_at, table):
    query = {"bins": "3", "bin_by": "width", "item_level": "part", "minsup": "0.05"}
    shown = rules.result(view_at(method="itemsets", **query)).sifted.result
    own = cd.load(table, hierarchy=REGIONS, bins=3, bin_by="width", item_level="part")
    pd.testing.assert_frame_equal(shown.to_frame(), own.run("itemsets", minsup=0.05).to_frame())


def test_cuts_that_fail_can_be_taken_back(view_at):
    view = view_at(cuts="town=3")
    with pytest.raises(InputError, match="number column"):
        rules.draw(view)
    assert view.screen.parts["state:cuts"]["box"] == "town=3"


def test_the_data_page_adds_cuts_and_opens_no_named_file(view_at, tmp_path):
    view = view_at(edit=json.dumps([{"add": {"cuts": "age=30"}}, {"set": {"hierarchy": None}}]))
    data_page.draw(view)
    recipe = view.store.entry(view.screen.parts["url:"]["data"]).recipe
    assert (recipe.cuts, recipe.hierarchy) == ((("age", (30,)),), None)
    REGIONS.to_csv(tmp_path / "regions.csv", index=False)
    with refused(NOT_A_HIERARCHY):
        data_page.draw(view_at(hierarchy=str(tmp_path / "regions.csv")))


def test_a_saved_analysis_replays_each_results_own_items(table, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    data = cd.load(tmp_path / "table.csv", hierarchy=REGIONS)
    found = data.run("contrasts"), data.reshaped(bins=2, item_level="part").run("negatives")
    cd.Analysis(*found).save(tmp_path / "saved.cdeck")
    assert all(map(len, found))
    assert cd.open_analysis(tmp_path / "saved.cdeck").replay().reproduced
