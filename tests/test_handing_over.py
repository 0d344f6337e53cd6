"""Scripts, reports and the notebook's door, from a page's URL, Python and the command line."""

import html
import json
import re
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from types import SimpleNamespace
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine.explanation.naming import fingerprint
from clusterdeck.pages.catalog import PAGES
from clusterdeck.pages.handing import bundling
from clusterdeck.pages.handing.discretion import Discretion
from clusterdeck.web.api.routes import Ask
from clusterdeck.web.door.visitors import LOCAL_USER
from clusterdeck.web.shell import create_site


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path / "home"))
    return tmp_path


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLUSTERDECK_HOME", str(tmp_path_factory.mktemp("home")))
        app, site = create_site()
    yield app.test_client(), site
    site.tabs.close()


@pytest.fixture
def people():
    """Two groups, and two people who are like nobody else."""
    random = np.random.default_rng(0)
    spend = np.r_[random.normal(100, 5, 60), random.normal(300, 5, 60), 987_654, 987_655]
    frame = pd.DataFrame({"id": [f"PERSON{row:03}" for row in range(122)], "spend": spend.round(2)})
    frame["visits"] = np.r_[random.integers(1, 5, 60), random.integers(40, 45, 60), 900, 901]
    frame["town"] = ["Leeds"] * 59 + ["Lonelyville"] + ["York"] * 60 + ["Richton"] * 2
    frame["age"] = [*map(str, random.integers(20, 60, 121)), "ask Mrs Secret"]
    frame.to_csv("people.csv", index=False)
    return frame


def ran(script, **names):
    exec(script, names)
    return names


def get(served, page, what, **query):
    answer = served[0].get(f"/api/{page}/{what}", query_string=query)
    assert answer.status_code == 200, answer.text
    return answer


CLUSTERED = urlencode({"method": "kmeans", "k": 2})
THREE_GROUPS = urlencode(
    {"by": "cluster", "clustering": "method=kmeans&k=3", "sort": "support_left"}
)


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("cluster", "method=kmeans&k=3&must_link=0,300&cannot_link=1/2"),
        ("cluster", "method=hierarchical&height=6&linkage=complete"),
        ("cluster", "method=dbscan&on=map&map=pca&map_dimensions=3&epsilon=0.4"),
        ("sensitivity", "method=gmm&k=2&seed=4"),
        ("map", "data=penguins&method=pca&dimensions=3"),
        ("network", "data=friends"),
        ("network", "data=prices&method=pmfg"),
        ("rules", "minsup=0.02&search=bag&filter=lift>3&sort=count"),
        ("rules", "method=itemsets&minsup=0.03&keep=closed"),
        ("rules", "minsup=0.01&check=random&check_held_out=0.4&check_seed=2"),
        ("rules", "minsup=0.01&check=later:Time"),
        ("rules", "data=subscribers&minsup=0.3&by=contract&group=prepaid&max_length=2"),
        (
            "rules",
            "data=subscribers&minsup=0.3&by=selection&selection=3,4,5,6,7,8,200&max_length=2",
        ),
        ("rules", f"data=subscribers&minsup=0.3&by=cluster&{urlencode({'clustering': CLUSTERED})}"),
        ("journeys", "minsup=0.01&depth=3&repeats=collapse&sort=-count"),
        ("journeys", "minsup=0.05&filter=weight>200"),
        ("journeys", "minsup=0.05&by=selection&selection=3,4,5,6,7,8,200&max_gap=2"),
        (
            "journeys",
            "method=sequence_rules&minsup=0.02&minconf=0.1&by=selection&selection=3,4,200",
        ),
        ("journeys", "data=retail-baskets&method=precursors&by=selection&selection=3,4,200"),
        ("journeys", f"data=retail-customers&minsup=0.1&{THREE_GROUPS}"),
    ],
)
def test_a_pages_script_gives_its_result(served, page, query):
    query = dict(urllib.parse.parse_qsl(query))
    script = get(served, page, "script", **query).text
    made, view = ran(script), served[1].view(PAGES[page], query, LOCAL_USER)
    shown = bundling.bundle_of(view, page)
    if shown.patterns:
        again, listed = made["listed"].to_frame(), shown.patterns[0].shortlist.to_frame()
        assert len(again)
        pd.testing.assert_frame_equal(again, listed)
    else:
        again = made.get("result") or made.get("embedding") or made["network"]
        assert again.params == shown.results[0].params
        pd.testing.assert_frame_equal(again.to_frame(), shown.results[0].to_frame())
    assert len(script.splitlines()) < 30


def test_patterns_between_two_groups_have_their_share_of_each_groups_cases():
    cases = [["in", "pay"]] * 6 + [["in", "out"]] * 2 + [["in", "pay"], *[["in", "out"]] * 3] * 2
    data = cd.load(cases, kind="sequences").with_groups([*"aaaaaaaa", *"bbbbcccc"], "shop")
    found = data.run("sequences", minsup=0.1)
    for right in "b", None:
        table = found.between("shop", "a", right).to_frame().set_index("items")
        paying = table.iloc[table.index.tolist().index((("in",), ("pay",)))]
        assert paying[["support_left", "support_right", "difference"]].tolist() == [0.75, 0.25, 0.5]
    with pytest.raises(cd.InputError, match="use compare"):
        cd.load(cases, kind="baskets").run("rules").between("shop")


def test_names_and_merges_reach_the_script_the_rows_and_the_report(served):
    labels = cd.load_demo("penguins").run("kmeans", k=4).labels
    naming = {"names": {"1": "Big"}, "merge": [[1, 3]], "made_for": fingerprint(labels)}
    query = {"k": 4, "naming": json.dumps(naming)}
    made = ran(get(served, "segments", "script", **query).text)
    assert made["labels"].tolist() == np.where(labels == 3, 1, labels).tolist()
    assert made["segments"].names[1] == "Big"
    assert (
        get(served, "segments", "download", **query).text.count(",1,Big,")
        == np.isin(labels, [1, 3]).sum()
    )
    assert "merged from clusters 1, 3" in get(served, "segments", "report", **query).text


def test_the_command_lines_script_runs_alone_and_a_saved_recipe_goes_along(people, folder):
    cd.load(people[:100], ignore=["age"]).save_recipe("first.json")
    command = "segments kmeans people.csv --k 3 --recipe first.json --join 0,2 --script again.py"
    assert main([*command.split(), "--out", "rows.parquet"]) == 0
    (folder / "first.json").unlink()
    code = (folder / "again.py").read_text() + "print(labels.tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1]
    assert json.loads(printed) == pd.read_parquet("rows.parquet")["cluster"].tolist()


def test_a_script_for_data_from_memory_asks_for_it(people):
    data = cd.load(people, ignore=["age", "id"])
    result = data.run("kmeans", k=2)
    rules = data.with_groups(result).run("rules", minsup=0.3).compare("cluster", 1).check(seed=1)
    made = ran(cd.Analysis(result, rules).script(), source=people)
    assert made["labels"].tolist() == result.labels.tolist()
    pd.testing.assert_frame_equal(made["listed"].to_frame(), rules.to_frame())


def test_a_report_gives_nobody_away_unless_asked(people, folder):
    data = cd.load("people.csv", scale="robust", where=["id != PERSON007"])
    rules = data.run("rules", minsup=0.008, max_length=2)
    analysis = cd.Analysis(data.run("kmeans", k=3), rules.sift(sort="count"))
    analysis.report("plain.html")
    analysis.report("full.html", rows=True)
    plain, full = ((folder / f"{name}.html").read_text() for name in ("plain", "full"))
    for secret in "PERSON", "987,65", "Richton", "Lonelyville", "Mrs Secret":
        assert secret in full
        assert secret not in plain
    assert "98765" not in plain
    assert " or more</td>" in plain
    assert plain.count("<circle") < len(data) / 5 < len(data) < full.count("<circle")
    for fact in "Leeds", "York", "robust", data.verdict("kmeans", k=3).title:
        assert fact in html.unescape(plain)


def test_a_notice_loses_the_ids_and_rare_values_that_it_lists(people):
    discretion = Discretion(cd.load(people)._dataset, 5)
    said = discretion.notice("Unknown in 'town': Leeds, Richton (2), PERSON004 and 3 more.")
    assert said == "Unknown in 'town': Leeds, … (2), … and 3 more."


def test_a_report_draws_no_lone_journey(folder):
    cases = [["in", "pay"]] * 20 + [["in", "leave"]] * 10 + [["in", "rob the bank"]]
    analysis = cd.Analysis(cd.load(cases, kind="sequences").run("sequences", minsup=0.01))
    for rows, bands in (False, 4), (True, 6):
        analysis.report("r.html", rows)
        text = (folder / "r.html").read_text()
        assert text.count("<path") == bands
        assert "in → pay" in text
        assert ("rob the bank" in text) == rows


def test_compared_groups_reach_the_report_and_script_under_their_present_names(served):
    data = {"data": "retail-customers"}
    view = served[1].view(PAGES["segments"], data | {"k": "2"}, LOCAL_USER)
    found = bundling.bundle_of(view, "segments").segments
    comparing = {"clustering": CLUSTERED, "by": "cluster", "group": found.names[1]}
    seen = data | {
        "mining": urlencode(comparing | {"minsup": 0.03}),
        "following": urlencode(comparing | {"minsup": 0.1}),
    }
    named = json.dumps([{"names": {"1": "Keen"}, "made_for": fingerprint(found.result.labels)}])
    text = get(served, "segments", "report", **seen, k=2, naming=named).text
    assert re.search(r"<b>Mined on [\d,]+ baskets with cluster = Keen,", text)
    assert f"<h3>Keen: {found.sizes[1]:,} cases" in text
    assert f"<h3>{found.names[0]}: {found.sizes[0]:,} cases" in text
    assert "earlier clustering" not in text
    flows = ran(get(served, "segments", "script", **seen, k=2, naming=named).text)["flows"]
    assert set(flows.iloc[:, 0]) == {"Keen", found.names[0]}
    assert get(served, "segments", "report", **seen, k=3).text.count("earlier clustering") == 2


def test_a_report_keeps_back_the_rules_of_a_few_customers_with_many_baskets(served):
    data = {"data": "retail-customers"}
    customers = served[1].view(PAGES["segments"], data, LOCAL_USER).data
    keenest = customers.frame["frequency"].to_numpy().argsort()[::-1]

    def reported(count, **extra):
        chosen = ",".join(map(str, sorted(keenest[:count])))
        query = data | {"by": "selection", "group": "Selected", "selection": chosen}
        query |= {"method": "itemsets", "minsup": 0.05, "max_length": 2}
        return get(served, "rules", "report", **query, **extra).text

    assert '<table class="patterns"' not in reported(4)
    assert '<table class="patterns"' in reported(5)
    assert '<table class="patterns"' in reported(4, single_rows=1)


def test_replay_reports_what_the_pages_showed_with_starred_rules_first(served, folder):
    data = {"data": "subscribers"}
    mining = {"minsup": "0.1", "max_length": "2", "sort": "-lift"}
    view = served[1].view(PAGES["rules"], data | mining, LOCAL_USER)
    listed = bundling.bundle_of(view, "rules").patterns[0].shortlist
    last = listed.rule(len(listed) - 1)
    saving = {"k": "3", "mining": urlencode(mining | {"starred": json.dumps([last.sides])})}
    ask = {"query": data | {"saving": urlencode(data | saving)}, "tab": "t", "serial": 1}
    served[1].draw(PAGES["analysis"], Ask(**ask), LOCAL_USER, 60)
    stored = served[1].store.listings()[0]["id"]
    (folder / "a.cdeck").write_bytes(get(served, "analysis", "download", analysis=stored).data)
    assert (
        main(["replay", "a.cdeck", "--report", "r.html", "--script", "s.py", "--out", "rows.csv"])
        == 0
    )
    text = (folder / "r.html").read_text()
    assert text == get(served, "analysis", "report", analysis=stored).text
    assert re.findall(r"★</span> ([^<]+)", html.unescape(text)) == [last.sides[0][0]]
    assert text.partition("★")[0].rpartition("<tbody>")[2].count("<tr>") == 1
    labels = pd.read_csv("rows.csv")["cluster"]
    assert ran((folder / "s.py").read_text())["labels"].tolist() == labels.tolist()


@pytest.mark.parametrize("flag", ["--report", "--script", "--out"])
def test_nothing_is_written_over_the_data(people, flag, folder, capsys):
    before = (folder / "people.csv").read_bytes()
    assert main(["run", "kmeans", "people.csv", "--k", "2", "--save", "a.cdeck"]) == 0
    assert main(["run", "kmeans", "people.csv", flag, "people.csv"]) == 2
    assert main(["replay", "a.cdeck", flag, "people.csv"]) == 2
    assert capsys.readouterr().err.count("would replace") == 2
    assert (folder / "people.csv").read_bytes() == before


def draw(view, page, **query):
    ask = {"query": query, "tab": f"{page}{query}"[:60], "serial": 1}
    for route in [f"{page}/draw", *["collect"] * 2_000]:
        request = urllib.request.Request(
            f"{view.url}api/{route}", json.dumps(ask).encode(), {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request) as answer:
            news = json.load(answer)
        if news["state"] != "working":
            assert news["state"] == "done", news["text"]
            return {part["name"]: json.loads(part["json"]) for part in news["parts"]}
        time.sleep(0.03)
    raise TimeoutError


def test_show_hands_back_what_is_on_screen_under_the_frames_index(people, folder):
    frame = people.set_index("id")[::-1]
    with cd.show(frame, ignore=["age"]) as one, cd.show(np.eye(9)) as other:
        assert one.url != other.url
        assert one.url in one._repr_html_()
        assert one.result.method == "kmeans"
        draw(one, "cluster", method="hierarchical", k="3")
        draw(other, "map", method="pca")
        draw(one, "data")
        expected = cd.load(frame, ignore=["age"]).run("hierarchical", k=3)
        pd.testing.assert_frame_equal(one.result.to_frame(), expected.to_frame())
        assert other.result.coordinates.shape == (9, 2)
        points = [trace.x for trace in one.figure().data if trace.name == "points"]
        assert sorted(map(len, points)) == sorted(np.bincount(expected.labels))

        edit = json.dumps([{"set": {"scale": "none"}}])
        draw(one, "segments", k="2", data=draw(one, "data", edit=edit)["url:"]["data"])
    assert one.segments.to_frame().index.equals(frame.index)
    assert one.result.data.recipe.scale == "none"
    assert not [p for p in folder.glob("home/*/*") if b"PERSON" in p.read_bytes()]
    with pytest.raises(OSError, match="refused"):
        urllib.request.urlopen(one.url)


def test_a_notebook_gets_the_frame_once_a_cell_until_it_is_closed(monkeypatch):
    shell, frames = SimpleNamespace(kernel=None, execution_count=1), []

    def show(view, display_id=None):
        frames.append(view._repr_html_())
        return SimpleNamespace(update=show) if display_id else None

    display = SimpleNamespace(display=show)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    with cd.show(np.eye(4)) as view:
        assert f'<iframe src="{view.url}"' in frames[0]
        assert view._repr_html_() is None
        shell.execution_count += 1
        assert [view._repr_html_()] == frames
    assert frames[1:] == [None]


def test_python_ends_with_a_dashboard_open_and_drawing():
    code = """
import json, urllib.request, numpy as np, clusterdeck as cd
view = cd.show(np.random.default_rng(0).normal(size=(60_000, 9)))
ask = json.dumps({"query": {"method": "tsne"}, "serial": 1}).encode()
kind = {"Content-Type": "application/json"}
request = urllib.request.Request(view.url + "api/map/draw", ask, kind)
print(json.load(urllib.request.urlopen(request))["state"])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=170)
    assert (done.returncode, done.stdout) == (0, "working\n"), done.stderr
    assert re.fullmatch(r"clusterdeck is running at \S+\n", done.stderr), done.stderr
