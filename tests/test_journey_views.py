"""The Journeys page without a browser, and its tables through Python and the command line."""

import io
import itertools
import json
import re

import pandas as pd
import pytest
from markupsafe import escape

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.components.report.flows import sankey_svg
from clusterdeck.components.sankey import KEY
from clusterdeck.engine.export.tables import chunks_of
from clusterdeck.engine.patterns.journeys import supports, tables
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import journeys
from clusterdeck.pages.view import Screen, View

LOG = """case,event,time,plan
007,home,2024-03-01 09:00,free
007,search,2024-03-01 09:02,free
007,buy,2024-03-01 09:12,free
7,home,2024-03-02 10:00,paid
7,search,2024-03-02 10:04,paid
NA,home,2024-03-03 11:00,paid
NA,other,2024-03-03 11:00,paid
NA,buy,2024-03-03 12:00,paid
"""
FILES = {
    "log": LOG,
    "one case": "case,event,time\na,home,1\na,buy,2.5\n",
    "one step each": "case,event,time,plan\na,home,1,x\nb,buy,1,y\nc,buy,1,\n",
}
SETTINGS = [
    {},
    {
        "by": "plan",
        "anchor": "around",
        "anchor_event": "buy",
        "axis": "elapsed",
        "node": "1_without",
    },
    {"by": "plan", "hide": "home", "anchor": "end", "axis": "calendar", "order": "duration"},
    {"pattern": '[[["home"],["gone"]]]', "node": "0_0.oth", "visit_gap": "5 units"},
    {"seen_as": "bags", "by": "plan", "pattern": '[[["buy"]]]'},
]


class Record(Screen):
    def __init__(self):
        self.parts, self.sent = {}, []

    def put(self, kind, target, value):
        self.parts[kind, target] = value

    def ready(self):
        self.sent.append(dict(self.parts))


@pytest.fixture
def view_of(tmp_path):
    store, job = Store(tmp_path / "home"), Job()

    def build(text, kind="events", **query):
        (tmp_path / "log.csv").write_text(text)
        data = store.add_file(job, tmp_path / "log.csv", Recipe(kind=kind))
        return View(query, data, store, job, screen=Record())

    return build


@pytest.mark.parametrize("name", FILES)
def test_every_plot_draws_and_downloads_whatever_is_set(view_of, name):
    of_logs = [picture for picture in journeys.PICTURES if picture.name != "curve"]
    for picture, query in itertools.product(of_logs, SETTINGS):
        timed = {"visit_gap": "5min"} if name == "log" and "visit_gap" in query else {}
        view = view_of(FILES[name], plot=picture.name, minsup="0.3", **query | timed)
        journeys.draw(view)
        json.dumps(view.screen.parts["figure", "main-graph"], allow_nan=False)
        assert "minsup=0.3" in view.screen.parts["painted", ""]
        assert len(journeys.rows(view, 0, 100)) == view.screen.parts["table", "rows"]["count"]
        assert isinstance(journeys.hover(view, (0.7, 0.5)), list)
        for table in {"cases", picture.name} if picture.table and "seen_as" not in query else ():
            view.query = {**view.query, "table": table}
            assert next(chunks_of(journeys.table(view))).shape[1] > 1


def test_the_first_sankey_is_sent_before_the_patterns_are_mined(view_of):
    view = view_of(LOG)
    journeys.draw(view)
    first = view.screen.sent[0]
    assert first["figure", "main-graph"]["data"][0]["type"] == "sankey"
    assert first["painted", ""] is None
    assert ("state", "minsup") not in first


def test_the_patterns_are_sent_before_the_floor_of_their_slider_is_sought(view_of):
    journeys.draw(view := view_of(LOG))
    painted = next(parts for parts in view.screen.sent if parts["painted", ""])
    assert ("state", "minsup") not in painted
    assert ("state", "minsup") in view.screen.parts
    journeys.draw(again := view_of(LOG))
    assert ("state", "minsup") in again.screen.sent[0]


def test_the_clusters_of_a_log_mine_nothing_again(view_of):
    journeys.draw(view := view_of(LOG))
    reports = []
    view.job.on_progress = reports.append
    journeys.draw(view_of(LOG, plot="clusters"))
    assert reports
    assert not [each for each in reports if each.text.startswith("Mining")]


def test_a_name_loses_its_end_unless_another_begins_alike(view_of):
    names = {
        "home": "welcome" + "-x" * 60,
        "search": "a-" * 60 + "search",
        "buy": "a-" * 60 + "buy",
    }
    text = re.sub("home|search|buy", lambda found: names[found[0]], LOG)
    journeys.draw(view := view_of(text, minsup="0.3"))
    labels = view.screen.parts["figure", "main-graph"]["data"][0]["node"]["label"]
    assert any(label.startswith("welcome") and label.endswith("…") for label in labels)
    assert all(label.endswith(("search", "buy")) for label in labels if label.startswith("a-"))


def test_a_key_spells_out_the_cut_names_and_a_reports_key_no_rare_one(view_of):
    common, rare = "<b>" + "welcome-" * 7 + "home", "rummaging-" * 6 + "search"
    text = re.sub("home|other", common, LOG).replace("search", rare)
    for log, query in (LOG, {}), (text, {"by": "plan"}):
        journeys.draw(view := view_of(log, minsup="0.3", **query))
        notes = view.screen.parts["figure", "main-graph"]["layout"]["annotations"]
        keys = [note["text"] for note in notes if note.get("name") == KEY]
        assert len(keys) == len(query)
    assert escape(common) in keys[0]
    assert rare in keys[0]
    figure = journeys.sankey(journeys.result(view), size := (300, 400))
    assert rare in sankey_svg(figure, size, least=2)
    assert escape(common) in sankey_svg(figure, size, least=3)
    assert "rummag" not in sankey_svg(figure, size, least=3)


def test_a_link_keeps_the_patterns_that_have_its_events_in_order(view_of):
    view = view_of(LOG, minsup="0.3")
    links = journeys.sankey(journeys.result(view))["data"][0]["link"]["customdata"]
    view.query["node"] = next(pick for pick, text in links if "search → buy" in text)
    listed = pd.concat(journeys.table(view))
    assert set(listed["items"]) == {"search → buy", "home → search → buy"}


def test_of_three_groups_the_commonest_is_compared_first(view_of):
    text = LOG + "8,home,2024-03-04 11:00,basic\n"
    assert "plan = paid" in journeys.rows(view_of(text, by="plan"), 0, 1)
    assert "plan = basic" in journeys.rows(view_of(text, by="plan", group="basic"), 0, 1)


def test_groups_with_long_like_names_keep_a_column_each(view_of):
    plan = "a subscription of the {} kind that is paid once a year"
    text = LOG.replace("free", plan.format("old")).replace("paid\n", plan.format("new") + "\n")
    view = view_of(text, by="plan", minsup="0.3", sort="-count", search="search")
    first = journeys.rows(view, 0, 1).iloc[0]
    assert first[["Pattern", "Left group", "Right group"]].tolist() == [
        "search",
        "50.00%",
        "100.00%",
    ]


@pytest.mark.parametrize("parted", [{"by": "plan"}, {"node": "0_without", "anchor": "after"}])
def test_counting_in_some_cases_stops_at_the_most_frequent_and_says_so(
    view_of, parted, monkeypatch
):
    view = view_of(LOG, minsup="0.3", anchor_event="other", **parted)
    every = len(journeys.rows(view, 0, 100))
    monkeypatch.setattr(supports, "_STEPS", 0)
    monkeypatch.setattr(supports, "_BLOCK", 2)
    journeys.draw(view)
    assert len(journeys.rows(view, 0, 100)) == 2 < every
    assert "the 2 most frequent. 9 rarer ones" in str(view.screen.parts.values())


def test_crowded_names_lose_the_beginning_that_they_share(view_of):
    text = re.sub("home|search|buy", r"https://shop.example/pages/\g<0>", LOG)
    journeys.draw(view := view_of(text, minsup="0.3"))
    labels = view.screen.parts["figure", "main-graph"]["data"][0]["node"]["label"]
    assert {"…home", "…search", "…buy"} <= {label.split("<br>")[0] for label in labels}


def test_python_and_the_command_line_give_the_same_tables(tmp_path, capsys):
    (path := tmp_path / "log.csv").write_text(LOG)
    data = cd.load(path)
    cases = data.journeys("cases", pattern=["home", "buy"], by="plan")
    assert cases[["group", "case", "duration_seconds", "journey"]].to_numpy().tolist() == [
        ["free", "007", 720, "home → search → buy"],
        ["paid", "NA", 3600, "home + other → buy"],
    ]
    funnel = data.journeys("funnel", pattern="home -> search -> buy")
    assert funnel["count"].tolist() == [3, 2, 1]
    assert funnel["median_wait_seconds"][1:].tolist() == [180, 600]
    flows = data.journeys("flows", anchor="after", anchor_event="search", depth=2)
    assert flows.set_index("target")["count"].to_dict() == {
        "buy": 1,
        "(ended)": 1,
        "(without the anchor)": 1,
    }
    for name in tables.NAMES:
        given = {"pattern": "home -> buy"} if name in ("funnel", "cases") else {}
        flags = [f"--{flag}={value}" for flag, value in given.items()]
        assert main(["journeys", name, str(path), "--by", "plan", *flags]) == 0
        table = data.journeys(name, by="plan", **given)
        texts = capsys.readouterr().out, table.to_csv(index=False)
        pd.testing.assert_frame_equal(*(pd.read_csv(io.StringIO(text)) for text in texts))


@pytest.mark.parametrize(
    ("table", "given", "problem"),
    [("sankey", {}, tables.UNKNOWN_JOURNEY_TABLE), ("funnel", {}, tables.NO_PATTERN)],
)
def test_a_wrong_request_is_named(table, given, problem):
    with pytest.raises(cd.InputError) as refusal:
        cd.load([["a", "b"]], kind="sequences").journeys(table, **given)
    assert refusal.value.problem is problem


WAVES = [(day, n, f"{(day * n) % 7}.5" * (day != 9)) for day in range(1, 29) for n in range(1, 6)]
STREAMS = {
    "events": "time,event\n" + "\n".join(f"{n * n},{'abc'[n % 3]}" for n in range(20)),
    "series": "date,name,value\n" + "\n".join(f"2024-02-{d:02},s{n},{v}" for d, n, v in WAVES),
    "graphs": "graph,source,target\n1,a,b\n1,b,b\n1,b,c\n2,a,b\n2,b,c\n3,d,d",
}


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize("method", ["episodes", "subgraphs", "sequences"])
def test_streams_series_and_graphs_draw_with_a_clicked_pattern(view_of, name, method):
    levels = [{"series_as": "one", "level_by": "direction"}, {"curve": "3", "average": "99"}]
    for query in [{}, {"zoom": "nan_2"}, {"search": "nothing"}, *levels * (name == "series")]:
        query = {"method": method, "max_length": "2", **query}
        view = view_of(STREAMS[name], name, **query)
        picks = list(journeys.rows(view, 0, 1)["_identity"])
        for clicked in [{}, *({"pattern": pick} for pick in picks)]:
            view = view_of(STREAMS[name], name, **query | clicked)
            journeys.draw(view)
            json.dumps(view.screen.parts["figure", "main-graph"], allow_nan=False)
            assert bool(view.screen.parts["html", "detail"]) == bool(clicked)
            assert isinstance(journeys.hover(view, (0.7, 0.5)), list)


def test_the_suggested_events_come_with_every_drawing_and_follow_the_data(view_of):
    for event in "pay", "<quit>":
        rows = (f"{case},{at},{name}" for case in range(9) for at, name in enumerate(["go", event]))
        view = view_of("\n".join(["case,time,event", *rows]))
        view.previous = view.query
        journeys.draw(view)
        assert f'value="{escape(event)}"' in view.screen.parts["html", "item-names"]
