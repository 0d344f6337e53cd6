"""Drawings on their threads: turns, privacy, limits and abandoned work. The clock stands still."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from dash import html
from markupsafe import Markup
from plotly.io.json import to_json_plotly

from clusterdeck.engine.running import parallel, turns
from clusterdeck.engine.running.cache import MemoryCache
from clusterdeck.engine.running.jobs import CancelledError
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.engine.running.queueing import Level, Queue, Work
from clusterdeck.pages.catalog import PAGES
from clusterdeck.web.drawings import tabs as module
from clusterdeck.web.drawings.part_json import part_json
from clusterdeck.web.drawings.tabs import QUEUE_FULL, QUEUED, TOO_MUCH, Tabs
from clusterdeck.web.settings import Settings
from clusterdeck.web.shell import create_site
from tests.engine.test_jobs import wait_until

PATIENCE = 30
TOKEN = "t" * 12


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


class Endless:
    """Checks in, until it is released or cancelled."""

    def __init__(self):
        self.began, self.release, self.cancelled = (threading.Event() for _ in range(3))

    def __call__(self, job, screen=None):
        self.began.set()
        try:
            while not self.release.wait(0.002):
                job.report("Computing")
        except CancelledError:
            self.cancelled.set()
            raise
        return "result"


def quick(job, screen):
    screen.put("html", "headline", "done")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def tabs(clock):
    made = Tabs(MemoryCache(), 1, clock)
    yield made
    made.close()


def begin(tabs, visitor, work=None):
    endless = Endless()
    tabs.draw(visitor, 1, partial(work, endless) if work else endless, 0, visitor)
    assert endless.began.wait(PATIENCE)
    return endless


def test_a_queued_visitor_is_told_so_and_then_served(tabs, clock, monkeypatch):
    monkeypatch.setattr(module, "_NOTICED_SECONDS", 0.01)
    first = begin(tabs, "a")
    assert tabs.draw("b", 1, quick, 0, "b").state == "working"
    wait_until(lambda: tabs.queue.waiting)
    clock.now = 0.02
    wait_until(lambda: tabs.board("b", 1).text == QUEUED)
    first.release.set()
    wait_until(lambda: tabs.board("b", 1).state == "done")
    assert tabs.board("b", 1).text == ""


def test_a_long_job_stands_still_during_a_step_and_finishes_after_it(tabs, clock):
    long = begin(tabs, "a")
    clock.now = 1
    step = begin(tabs, "b")
    wait_until(lambda: [turn.work.visitor for turn in tabs.queue.waiting] == ["a"])
    for each in step, long:
        each.release.set()
    wait_until(lambda: tabs.board("a", 1).state == "done")


def test_a_resting_drawing_holds_no_core_and_says_how_long_it_will_be_quiet(tabs, monkeypatch):
    monkeypatch.setattr(module, "_REST_SECONDS", 1000)
    for visitor in "abc":
        tabs.draw(visitor, 1, lambda job, screen: screen.pause(), 0, visitor)
        wait_until(lambda tab=visitor: tabs.board(tab, 1).quiet == 1000)
    assert tabs.draw("d", 1, quick, PATIENCE, "d").state == "done"
    for visitor in "abc":
        tabs.cancel_before(visitor, 2)


def test_background_work_that_a_step_waits_for_goes_before_a_long_job(tabs, clock):
    def prefetch(endless, job, screen):
        screen.finish()
        job.cached("index", lambda: endless(job))

    index = begin(tabs, "a", prefetch)
    begin(tabs, "b")
    clock.now = 0.3
    wait_until(lambda: [turn.work.urgency() for turn in tabs.queue.running] == [Level.LONG])
    wait_until(lambda: [turn.work.visitor for turn in tabs.queue.waiting] == ["a"])
    tabs.draw("c", 1, lambda job, screen: job.cached("index", lambda: 1 / 0), 0, "c")
    wait_until(lambda: [turn.work.visitor for turn in tabs.queue.waiting] == ["b"])
    index.release.set()
    wait_until(lambda: tabs.board("c", 1).state == "done")


def test_a_silent_tab_loses_its_place_then_its_work_but_a_throttled_one_goes_on(clock):
    tabs = Tabs(MemoryCache(), 2, clock)
    silent, hidden = begin(tabs, "silent"), begin(tabs, "hidden")
    clock.now = 61
    assert tabs.board("hidden", 1).state == "working"

    def queued():
        return {t.work.visitor: t.work.urgency() for t in tabs.queue.running}

    wait_until(lambda: queued() == {"silent": Level.BACKGROUND, "hidden": Level.LONG})
    clock.now = 122
    assert silent.cancelled.wait(PATIENCE)
    assert [tabs.board(tab, 1).state for tab in ("silent", "hidden")] == ["lost", "working"]
    assert not hidden.cancelled.is_set()
    tabs.close()


def test_a_queued_drawing_that_is_replaced_never_starts(tabs, clock):
    first, queued = begin(tabs, "a"), Endless()
    tabs.draw("b", 1, queued, 0, "b")
    wait_until(lambda: tabs.queue.waiting)
    tabs.cancel_before("b", 3)
    wait_until(lambda: len(tabs.queue.waiting + tabs.queue.running) == 1)
    assert not queued.began.is_set()
    assert not first.cancelled.is_set()


def test_a_step_keeps_the_place_of_the_one_that_it_replaces(tabs, clock):
    first, served = begin(tabs, "a"), []
    for clock.now, visitor, serial in (0.001, "b", 1), (0.002, "c", 1), (0.003, "b", 3):
        tabs.draw(visitor, serial, lambda *_, who=visitor: served.append(who), 0, visitor)
        wait_until(lambda: clock.now in [turn.since for turn in tabs.queue.waiting])
    wait_until(lambda: (len(tabs.queue.waiting), len(tabs.queue.running)) == (2, 1))
    first.release.set()
    wait_until(lambda: len(served) == 2)
    assert served == ["b", "c"]


def test_the_boards_of_the_longest_silent_tabs_make_room(clock, monkeypatch):
    monkeypatch.setattr(module, "_BOARD_ROOM", 200_000)
    tabs = Tabs(MemoryCache(), 1, clock)
    for tab in range(30):
        tabs.draw(str(tab), 1, lambda job, screen: screen.put("", "", "x" * 15_000), PATIENCE)
    kept = [tab for tab in range(30) if tabs.board(str(tab), 1).state == "done"]
    assert kept == list(range(20, 30))
    tabs.close()


@pytest.mark.skipif(parallel.CORES < 2, reason="There is no second core to take.")
def test_spread_takes_a_second_core_only_while_nobody_else_wants_it(clock):
    queue, both = Queue(2, clock), threading.Barrier(2, timeout=PATIENCE)
    with turns.serving(queue, Work("a")):
        assert sorted(parallel.spread(lambda _: both.wait(), range(2))) == [0, 1]
        with turns.serving(queue, Work("b")):
            threads = parallel.spread(lambda _: len(queue.running), range(2000))
    assert set(threads) == {2}


@pytest.mark.skipif(parallel.CORES < 2, reason="There is no second core to take.")
def test_helpers_that_stand_still_do_not_keep_a_core_from_other_work(clock):
    queue, release, still = Queue(2, clock), threading.Event(), []

    def stand_still(task):
        with turns.resting():
            still.append(task)
            release.wait(2 * PATIENCE)

    def serve(work):
        with turns.serving(queue, Work("a")):
            return parallel.spread(work, range(2))

    both = threading.Barrier(2, timeout=PATIENCE)
    with ThreadPoolExecutor(parallel.CORES) as pool:
        try:
            for _ in range(parallel.CORES):
                before = len(still)
                pool.submit(serve, stand_still)
                wait_until(lambda before=before: len(still) == before + 2)
            assert sorted(serve(lambda _: both.wait())) == [0, 1]
        finally:
            release.set()


def test_an_attribute_of_one_object_does_not_wait_for_that_of_another():
    both = threading.Barrier(2, timeout=PATIENCE)

    class Lazy:
        @cached_property
        def place(self):
            return both.wait()

    objects = Lazy(), Lazy()
    with ThreadPoolExecutor(2) as pool:
        places = list(pool.map(lambda each: each.place, objects))
    assert [each.place for each in objects] == places


@pytest.mark.parametrize(
    "value",
    [
        [0.1, 1e-300, np.nan, -np.inf, np.float32(0.1), np.int64(2), np.bool_(True), pd.NA],
        {1: np.array([[1.5, np.nan]]), "when": pd.Timestamp("2024-02-29"), "é": Markup("<b>")},
        html.Div([html.B("bold")], id={"name": "k"}),
        [pd.NaT],
        "\udcff",
    ],
    ids=range(5),
)
def test_a_part_says_what_plotly_would(value):
    assert json.loads(part_json(value)) == json.loads(to_json_plotly(value, engine="json"))


@pytest.fixture
def site(monkeypatch):
    """A server whose Cluster page never finishes, and what makes a visitor of it."""
    work = Endless()
    page = replace(PAGES["cluster"], draw=lambda v: work(v.job), table=lambda v: work(v.job))
    monkeypatch.setitem(PAGES, "cluster", page)
    monkeypatch.setattr("clusterdeck.web.api.routes._PATIENCE_SECONDS", 0)
    app, made = create_site(settings=Settings(token=TOKEN))

    def join():
        client = app.test_client()
        client.get(f"/?token={TOKEN}")
        return client

    yield join, work
    made.tabs.close()


def ask(client, route, tab="tab", serial=1):
    return client.post(f"/api/{route}", json={"tab": tab, "serial": serial})


def test_nobody_can_collect_or_cancel_the_tab_of_another(site):
    join, work = site
    mine, theirs = join(), join()
    ask(mine, "cluster/draw")
    assert work.began.wait(PATIENCE)
    assert ask(theirs, "collect").json["state"] == "lost"
    ask(theirs, "cancel", serial=9)
    assert ask(mine, "collect").json["state"] == "working"
    ask(mine, "cancel", serial=9)
    assert work.cancelled.wait(PATIENCE)


def test_a_full_queue_refuses_with_a_reason_until_there_is_room(site, monkeypatch):
    monkeypatch.setitem(module.MOST, "drawings", (2, 3))
    join, work = site
    mine, theirs = join(), join()
    tries = (mine, "1"), (mine, "2"), (mine, "3"), (theirs, "1"), (theirs, "2")
    answers = [ask(client, "cluster/draw", tab) for client, tab in tries]
    assert [each.status_code for each in answers] == [200, 200, 429, 200, 503]
    assert [answers[at].json["error"] for at in (2, 4)] == [TOO_MUCH, QUEUE_FULL]
    work.release.set()
    wait_until(lambda: ask(mine, "cluster/draw", "3").status_code == 200)


def test_downloads_are_limited_too_and_stop_when_their_browser_has_left(site, monkeypatch):
    monkeypatch.setitem(module.MOST, "requests", (1, 2))
    join, work = site
    client, has_left = join(), threading.Event()
    connection = {"waitress.client_disconnected": has_left.is_set}
    with ThreadPoolExecutor() as pool:
        download = pool.submit(client.get, "/api/cluster/download", environ_overrides=connection)
        assert work.began.wait(PATIENCE)
        refused = [ask(client, route).status_code for route in ("rules/rows", "cluster/hover")]
        has_left.set()
        assert (refused, download.result().status_code) == ([429, 429], 503)
    assert work.cancelled.is_set()
