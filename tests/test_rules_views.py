"""The Rules page drawn without a browser: every view, of every method, at odd addresses."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from clusterdeck.components.palette import GREY
from clusterdeck.engine.patterns.sifting.listing import Column
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import rules
from clusterdeck.pages.rules.views import VIEWS, scatter
from clusterdeck.pages.shared import pattern_picks, pattern_table
from clusterdeck.pages.shared.pattern_picks import pick
from clusterdeck.pages.view import Screen, View

RULE = (("a=x",), ("b=x",))


class Record(Screen):
    """Keeps the parts, and stops before the strips."""

    def __init__(self):
        self.parts = {}

    def put(self, kind, target, value):
        self.parts[f"{kind}:{target}"] = json.loads(to_json_plotly(value, engine="json"))

    def pause(self):
        raise CancelledError


@pytest.fixture(scope="module")
def view_at(tmp_path_factory):
    home, job = tmp_path_factory.mktemp("home"), Job()
    table = pd.DataFrame(np.random.default_rng(0).choice(list("xyz"), (300, 4)), None, list("abcd"))
    table["b"] = table["a"].where(table["a"] == "x", table["b"])
    table.to_csv(home / "table.csv", index=False)
    data = Store(home).add_file(job, home / "table.csv", Recipe())
    usual = {"minsup": "0.03", "minconf": "0.3"}
    return lambda **query: View(usual | query, data, Store(home), job, screen=Record())


def drawn(view):
    with pytest.raises(CancelledError):
        rules.draw(view)
    return view.screen.parts


@pytest.mark.parametrize("plot", [each.name for each in VIEWS])
@pytest.mark.parametrize(
    "query",
    [
        {"method": "itemsets", "check": "random", "pattern": '[["a=x"]]'},
        {"method": "itemsets", "filter": "length = 1", "search": '"a=x"', "by": "c"},
        {"min_length": "1", "sort": "length", "pattern": '[[],["b=x"]]', "x": "conviction"},
        {"max_consequent": "2", "by": "c", "check": "random", "y": "held_up", "x": "p_value"},
        {"minsup": "1", "check": "random", "region": "lift support 0_0_1_1_nan_2"},
        {"search": "nothing", "pattern": '[["gone"]]', "zoom": "1e99_1e100_-1e9_0"},
        {"top": "5", "baskets": "x-y-²", "columns": ",-,luck", "only": "starred"},
    ],
)
def test_the_headline_table_and_download_agree(view_at, plot, query):
    query = query | {"plot": plot}
    parts = drawn(view_at(**query))
    count = parts["table:rows"]["count"]
    assert parts["html:headline"].startswith(f"{count:,} ")
    assert len(rules.rows(view_at(**query), 0, 5000)) == count
    assert sum(map(len, rules.table(view_at(**query)))) == count


@pytest.mark.parametrize("name", ["pick", "pattern", "starred", "with_left", "named", "pointed"])
@pytest.mark.parametrize("text", ["[", "[[[{}]]]x", "[" * 5000])
def test_a_damaged_link_is_named(view_at, name, text):
    with pytest.raises(InputError) as refusal:
        rules.draw(view_at(**{name: text}))
    assert refusal.value.problem is pattern_picks.DAMAGED


def test_stars_are_stored_by_their_items_and_outlast_the_sliders(view_at):
    every = rules.result(view_at()).sifted
    others = every.listing.spellings(every.rows()[-12:])
    picks = "\n".join(pick("add", "starred", each) for each in [RULE, *others, RULE])
    starred = drawn(view_at(pick=picks))["url:"]["starred"]
    assert starred.startswith("*")
    assert len(rules.result(view_at(starred=starred)).starred) == 13
    strict = rules.result(view_at(starred=starred, minconf="0.99", search="nothing"))
    assert (strict.starred.rule(0).sides, len(strict.starred)) == (RULE, 1)
    assert (list(strict.missing), len(strict.sifted)) == (others, 0)


def test_a_rules_baskets_become_the_selection_to_compare(view_at):
    url = drawn(view_at(pattern=json.dumps(RULE), select="baskets"))["url:"]
    compared = rules.result(view_at(selection=url["selection"], by="selection")).sifted
    rule = rules.result(view_at()).sifted.rule(*RULE)
    assert compared.others.mined.traits.rows.tolist() == rule.basket_rows().tolist()


def test_the_matrix_counts_what_a_click_on_its_balloon_lists(view_at):
    balloons = drawn(view_at(plot="matrix"))["figure:main-graph"]["data"][0]
    assert len(balloons["customdata"]) > 20
    for picks, text in list(zip(balloons["customdata"], balloons["hovertext"], strict=True))[::9]:
        frame = rules.result(pattern_picks.after_pick(view_at(pick=picks))).sifted.to_frame()
        assert f"<br>{len(frame)} rule" in text
        assert text.endswith(f"Mean lift {frame['lift'].mean():.2f}")


def test_thinning_keeps_a_point_wherever_there_was_one(view_at, monkeypatch):
    def points():
        traces = drawn(view_at(minconf="0", redundant="keep"))["figure:main-graph"]["data"]
        return [point for trace in traces for point in zip(trace["x"], trace["y"], strict=True)]

    every = np.array(points())
    monkeypatch.setattr(scatter, "_THINNED_FROM", 10)
    thinned = np.array(points())
    gaps = (np.abs(every[:, None] - thinned) / np.ptp(every, axis=0)).max(axis=2).min(axis=1)
    assert len(thinned) < len(every)
    assert gaps.max() < 0.005


def test_noise_is_grey_and_called_no_finding(view_at):
    linked = drawn(view_at())
    assert "none beats chance" not in linked["html:headline"]
    noise = drawn(view_at(not_left="a=*", not_right="a=*"))
    assert "none beats chance" in noise["html:headline"]
    assert "Nothing here is a finding" in noise["live:rule"]
    assert {trace["marker"]["color"] for trace in noise["figure:main-graph"]["data"]} == {GREY}


def test_the_demo_opens_on_rules_and_an_exploding_minsup_is_cut_short(view_at):
    def demo(**query):
        return drawn(replace(view_at(), query=query, data_id=rules.PAGE.demo))

    assert 100 < demo()["table:rows"]["count"] < 5000
    exploding = demo(method="itemsets", minsup="0.000001", limit="50000")
    assert "incomplete" in exploding["html:headline"]
    assert "minsup" in exploding["html:notices"]


def test_measures_of_one_title_each_keep_their_cells(view_at):
    listed = rules.result(view_at()).sifted
    twin = Column("Support", np.full(len(listed.result), 7))
    listed = replace(listed, extra={"twin": twin})
    cells = pattern_table.rows_text(listed, np.array([0]), ["support", "twin", "count"]).iloc[0]
    assert list(cells.index[-3:]) == ["Support", "Support (2)", listed.listing.title("count")]
    assert float(cells.iloc[-2]) == 7


@pytest.mark.parametrize(
    ("query", "lowest"),
    [
        ({"minconf": "1", "x": "confidence"}, 0),
        ({"method": "itemsets", "minsup": "1", "by": "a", "x": "support"}, -np.inf),
        ({"by": "c", "x": "gap"}, -1),
    ],
)
def test_an_axis_of_shares_ends_at_a_whole_even_if_all_are_alike(view_at, query, lowest):
    figure = drawn(view_at(plot="scatter", **query))["figure:main-graph"]
    low, high = figure["layout"]["xaxis"]["range"]
    # Support lies on a log scale.
    whole, margin = (0 if query["x"] == "support" else 1), 0.04 * (high - low)
    assert lowest - margin <= low < high <= whole + margin
    places = [x for trace in figure["data"] for x in trace["x"]]
    assert places
    assert all(low < x < high for x in places)
