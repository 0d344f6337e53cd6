"""The server without a browser: its guards, its jobs, and every page on awkward data."""

import itertools
import json
import threading
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clusterdeck.engine import registry
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.reading.limits import MAX_BYTES
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.running.cache import MemoryCache
from clusterdeck.engine.running.jobs import CancelledError
from clusterdeck.engine.store import Store
from clusterdeck.web.drawings.tabs import FAULT, Tabs
from clusterdeck.web.shell import create_site
from tests.waiting import wait_until

SERIALS = itertools.count(1)
VIEWS = [
    ("data", {}),
    *(("cluster", {"method": name}) for name in registry.names("clusters")),
    ("map", {"method": "pca"}),
    ("map", {"method": "tsne"}),
    ("rules", {"method": "rules"}),
    ("rules", {"method": "itemsets"}),
    ("journeys", {}),
]
AWKWARD_FILES = {
    "one row": "x,y\n1.5,2\n",
    "two rows": "x,y\n1.5,2\n3,5\n",
    "one column": "x\n1.5\n2\n7\n8\n8\n",
    "constant": "x,y\n1,2\n1,2\n1,2\n",
    "categories": "p,q\nyes,no\nno,yes\nyes,no\nyes,yes\n",
    "holes": "x,y,z,label\n1,,,a\n,2,,\n3,4,,b\n5,inf,,b\n9,1,,a\n",
    "one basket": "1 2 3\n",
    "one step": "1 -1 -2\n2 -1 -2\n",
    "one case": "case,event,time\na,x,1\na,y,2\n",
}


@pytest.fixture
def client():
    server, site = create_site()
    yield server.test_client()
    site.tabs.close()


def draw(client, page, **query):
    ticket = {"tab": "test", "serial": next(SERIALS)}
    news = client.post(f"/api/{page}/draw", json={"query": query, **ticket}).json
    while news["state"] == "working":
        time.sleep(0.02)
        news = client.post("/api/collect", json=ticket).json
    return news["state"], news["text"], {p["name"]: json.loads(p["json"]) for p in news["parts"]}


def send(client, text):
    return client.put("/api/upload", data=text.encode()).json["file"]


def upload(client, text, name="data.csv"):
    return draw(client, "data", file=send(client, text), name=name)[2]["url:"]["data"]


@pytest.mark.parametrize("name", AWKWARD_FILES)
def test_every_page_draws_awkward_data_or_says_why_not(client, name):
    data = upload(client, AWKWARD_FILES[name])
    for page, query in VIEWS:
        state, text, parts = draw(client, page, data=data, **query)
        if state == "done":
            assert parts["painted:"]
        else:
            assert text not in ("", FAULT), (page, query)


@pytest.mark.parametrize("name", ["wholesale", "digits", "noise"])
def test_every_clustering_draws_the_demos(client, name):
    for method in registry.names("clusters"):
        state, text, parts = draw(client, "cluster", data=name, method=method)
        assert (state, text) == ("done", "")
        assert DEMOS[name].title in parts["html:data-name"]
        assert parts["figure:side-graph"]["data"]


@pytest.mark.parametrize("name", registry.names("maps"))
def test_clusters_are_drawn_and_found_on_every_map(client, name):
    for on in "features", "map":
        state, text, parts = draw(client, "cluster", data="penguins", map=name, on=on)
        assert (state, text) == ("done", "")
        assert parts["figure:main-graph"]["data"]


@pytest.mark.parametrize(
    "query",
    [{"zoom": "nan_1_2_inf"}, {"colors": "zz!"}, {"map": "?"}, {"map": "columns", "x": "?"}],
)
def test_a_damaged_view_option_falls_back_to_its_default(client, query):
    usual = draw(client, "cluster", data="blobs")[2]["figure:main-graph"]
    assert draw(client, "cluster", data="blobs", **query)[2]["figure:main-graph"] == usual


def edit(client, data, *steps):
    """The state of the Data page after these steps, and the data that it then names."""
    state, text, parts = draw(client, "data", data=data, edit=json.dumps(steps))
    assert text != FAULT
    return state, parts["url:"].get("data", data)


def settings_of(data):
    return Store.default().entry(data).recipe.settings


VALUES = st.sampled_from(
    ["", "0", "1", "2", "-1", "0.5", "1e999", "x", "who", "log", "text", "date", "only", "id", "\0"]
    + [choice for spec in declared(Recipe).values() for choice in spec.choices]
)
NAMES = st.sampled_from([*declared(Recipe), "fitted", "self"])
USES = st.sampled_from(["type", "role", "transform", "weight", "ordered", "?"])
STEPS = st.one_of(
    st.fixed_dictionaries({"set": st.dictionaries(NAMES, VALUES | st.none(), max_size=2)}),
    st.dictionaries(st.sampled_from(["add", "drop"]), st.dictionaries(NAMES, VALUES, max_size=1)),
    st.dictionaries(st.sampled_from(["recipe", "like", "advice", "?"]), VALUES, max_size=1),
    st.fixed_dictionaries({"span": st.lists(st.integers(-1, 5), min_size=2, max_size=2)}),
    st.fixed_dictionaries(
        {
            "columns": st.lists(st.integers(-1, 5), max_size=3) | VALUES,
            "use": st.dictionaries(USES, VALUES | st.lists(VALUES, max_size=2), max_size=1),
        }
    ),
)
VISITS = "x,who,what,when\n" + "".join(
    f"{n * n % 7}.5,{'abc'[n % 3]},{'pq'[n % 2]},2024-01-{n + 1:02}\n" for n in range(12)
)


@settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(steps=st.lists(STEPS, max_size=3))
def test_any_change_leads_to_data_that_works_or_is_refused_with_a_reason(client, steps):
    _, data = edit(client, upload(client, VISITS), *steps)
    assert draw(client, "data", data=data)[0] == "done"


def test_a_refused_step_does_not_take_an_earlier_one_with_it(client):
    steps = {"set": {"scale": "robust"}}, {"columns": [0], "use": {"weight": "-1"}}
    state, data = edit(client, upload(client, VISITS), *steps)
    assert (state, settings_of(data)) == ("failed", {"scale": "robust"})


def test_a_setting_in_a_link_is_applied_and_leaves_the_link(client):
    url = draw(client, "data", data="blobs", scale="minmax")[2]["url:"]
    assert (url["scale"], settings_of(url["data"])["scale"]) == (None, "minmax")


def test_another_header_forgets_only_what_was_said_of_the_old_columns(client):
    steps = {"columns": "x", "use": {"transform": "log"}}, {"set": {"scale": "none"}}
    _, data = edit(client, upload(client, VISITS), *steps)
    assert settings_of(data) == {"log": ["x"], "scale": "none"}
    state, data = edit(client, data, {"set": {"header": 0}})
    assert (state, settings_of(data)) == ("done", {"header": 0, "scale": "none"})


def test_data_of_no_use_can_be_mended_in_steps_but_not_made_so(client):
    data = upload(client, "id,user_id\n5,1\n3,7\n9,2\n")
    _, data = edit(client, data, {"set": {"scale": "none"}})
    state, data = edit(client, data, {"columns": [1], "use": {"role": "feature"}})
    assert (state, settings_of(data)) == ("done", {"scale": "none", "include": ["user_id"]})
    assert edit(client, data, {"columns": [1], "use": {"role": "id"}}) == ("failed", data)


def test_a_file_that_no_setting_can_mend_is_not_kept(client):
    state, text, parts = draw(client, "data", data="blobs", file=send(client, "%PDF-1"), name="a")
    assert (state, parts["url:"]["file"]) == ("failed", None)
    assert "PDF" in text
    assert "data=blobs" in parts["painted:"]
    assert not any(path.is_file() for path in Store.default().home.rglob("*"))


def test_a_link_to_unknown_data_or_an_unknown_method_is_explained(client):
    assert "not stored here" in draw(client, "cluster", data="gone")[1]
    _, text, parts = draw(client, "cluster", method="tsne")
    assert "kmeans" in text
    assert parts["controls:controls"]


def test_parts_that_the_browser_has_are_not_sent_again(client):
    draw(client, "cluster")
    ticket = {"tab": "test", "serial": next(SERIALS) - 1}

    def last_parts():
        parts = client.post("/api/collect", json=ticket).json["parts"]
        # The strips go on changing after the drawing is done.
        return ("strips:", '"done"') in [(p["name"], p["json"]) for p in parts] and parts

    has = {part["name"]: part["digest"] for part in wait_until(last_parts)}
    del has["html:legend"]
    parts = client.post("/api/collect", json=ticket | {"has": has}).json["parts"]
    assert [part["name"] for part in parts if part["json"]] == ["html:legend"]


def test_hover_starts_no_work(client):
    assert client.post("/api/map/hover", json={"at": [0.5, 0.5]}).json == []


@pytest.mark.parametrize(
    ("route", "body"),
    [("cluster/hover", '{"at": [NaN, 0]}'), ("link", '{"page": "/"}'), ("collect", "[]")],
)
def test_a_malformed_request_is_refused_in_words(client, route, body):
    answer = client.post(f"/api/{route}", data=body, content_type="application/json")
    assert (answer.status_code, "error" in answer.json) == (400, True)


def test_a_download_states_its_length_under_any_server(client):
    answer = client.get("/api/cluster/download?data=penguins")
    assert int(answer.headers["Content-Length"]) == len(answer.data) > 344


def test_a_file_name_cannot_shape_the_download_header(client):
    data = upload(client, AWKWARD_FILES["two rows"], name='a"; b=\r\nX: ü.csv')
    response = client.get(f"/api/cluster/download?data={data}&k=2")
    assert response.headers["Content-Disposition"] == (
        "attachment; filename=a-b-x-cluster.csv; filename*=UTF-8''a-b-x-%C3%BC-cluster.csv"
    )
    assert response.text.splitlines() == ["x,y,cluster", "1.5,2,0", "3.0,5,1"]


def test_foreign_hosts_forms_and_oversized_requests_are_refused(client):
    assert client.get("/healthz").status_code == 200
    for path in "/cluster", "/api/cluster/download":
        assert client.get(path, headers={"Host": "elsewhere.example"}).status_code == 400
    assert client.post("/api/cluster/draw", data="{}").status_code == 415
    assert client.post("/api/cluster/draw", json={"size": [10**6, 10**6]}).status_code == 400
    too_long = {"CONTENT_LENGTH": str(MAX_BYTES + 1)}
    refused = client.put("/api/upload", data=b"x", environ_overrides=too_long)
    assert f"more than {MAX_BYTES:,} bytes" in refused.json["error"]
    assert not Store.default().home.exists()


def test_a_newer_request_cancels_the_older_of_its_own_tab_only():
    tabs, cancelled = Tabs(MemoryCache()), {}

    def endless(name):
        cancelled[name] = threading.Event()

        def work(job, screen):
            try:
                while True:
                    job.report(name)
                    time.sleep(0.005)
            except CancelledError:
                cancelled[name].set()
                raise

        return work

    tabs.draw("mine", 1, endless("old"), patience=0)
    tabs.draw("theirs", 1, endless("other"), patience=0)
    assert tabs.draw("mine", 2, lambda job, screen: None, patience=30).state == "done"
    assert cancelled["old"].wait(30)
    assert tabs.board("mine", 2).state == "done"
    assert not cancelled["other"].is_set()
    tabs.close()
    assert cancelled["other"].wait(30)
