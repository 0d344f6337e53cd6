"""Caches that share through a real Redis. Each member stands for a server process."""

import logging
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from flask import Flask
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine import registry, results
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running import turns
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.running.queueing import Level
from clusterdeck.engine.store import Store
from clusterdeck.web.door.rates import Rates
from clusterdeck.web.drawings.cache_backend import cache_of
from clusterdeck.web.drawings.tabs import Tabs
from clusterdeck.web.team import flights, joining, link, seal
from clusterdeck.web.team import results as shared_results
from clusterdeck.web.team.seal import ForgedError, Seal
from tests.redis_server import needs_redis, redis_server, wait_until

pytestmark = needs_redis

SEAL = Seal(b"secret")


@pytest.fixture
def redis():
    with redis_server() as server:
        yield server


@pytest.fixture
def join(redis, tmp_path, monkeypatch):
    monkeypatch.setattr(link, "_PROBE_SECONDS", 0.1)
    monkeypatch.setattr(link, "_MOST_LOST_PROBES", 12)
    members = []

    def new_member(folder="home"):
        members.append(member := joining.join(redis.url, tmp_path / folder))
        member.cache = cache_of(Flask(__name__), member.results)
        member.tabs = Tabs(member.cache)
        member.start(member.cache, member.tabs, Rates())
        return member

    yield new_member
    for member in members:
        member.close()


def slowly(member, key, value):
    def compute():
        time.sleep(0.02)
        return value

    found = Job(member.cache).cached(key, compute)
    wait_until(lambda: not member.results.is_unwritten(key))
    return found


def fetched(member, key):
    return wait_until(lambda: [value] if (value := member.cache.get(key)) is not None else [])[0]


def warnings(caplog):
    return [each.message for each in caplog.records if each.levelno >= logging.WARNING]


class Work:
    """A stage that reports until it is released."""

    def __init__(self):
        self.running, self.finished = [], 0
        self.release = threading.Event()

    def __call__(self, job):
        def compute():
            self.running.append(job)
            try:
                while not self.release.wait(0.01):
                    job.report("building", 0.5)
                    job.preview(np.ones((3, 2)))
            finally:
                self.running.remove(job)
            self.finished += 1
            return "index"

        return job.cached("key", compute)


@pytest.fixture
def work():
    with ThreadPoolExecutor(2) as pool:
        work = Work()
        work.start = lambda job: pool.submit(work, job)
        yield work
        work.release.set()


def test_a_slow_result_serves_present_and_later_members(join, redis):
    one, other = join(), join()
    slowly(one, "key", np.arange(50_000))
    for member in other, join():
        np.testing.assert_array_equal(found := fetched(member, "key"), np.arange(50_000))
        assert found.flags.writeable
    (name,) = redis.client.keys()
    assert name.startswith(b"clusterdeck:")
    assert 0 < redis.client.ttl(name) <= link.KEPT_SECONDS


def test_after_a_purge_redis_holds_only_what_is_used_again(join, redis):
    one, other, stranger = join(), join(), join("another folder")
    for member, key in (one, "deleted"), (one, "kept"), (stranger, "foreign"):
        slowly(member, key, np.arange(50_000))

    def stored():
        return {name.rpartition(b":")[2] for name in redis.client.scan_iter()}

    other.results.purge()
    wait_until(lambda: stored() == {b"foreign"})
    wait_until(lambda: one.cache.get("kept") is not None and stored() == {b"foreign", b"kept"})


def test_what_is_quick_large_or_not_plain_stays_local(join, redis, monkeypatch):
    one = join()
    monkeypatch.setattr(shared_results, "MOST_BYTES", 1000)
    values = {"large": np.zeros(1000), "closure": lambda: 1, "job": SimpleNamespace(job=Job())}
    for key, value in values.items():
        assert slowly(one, key, value) is one.cache.get(key)
    monkeypatch.setattr(shared_results, "_FETCH_SECONDS", 60)
    slowly(one, "quick", 1)
    assert redis.client.keys() == []


def test_a_miss_asks_nothing_of_redis(join, redis):
    one = join()
    redis.client.config_resetstat()
    assert [one.cache.get(f"key {number}") for number in range(20)] == [None] * 20
    assert "cmdstat_lrange" not in redis.client.info("commandstats")


@pytest.mark.parametrize(
    ("demo", "method"),
    [("penguins", "hdbscan"), ("penguins", "hierarchical"), ("retail-baskets", "rules")],
)
def test_a_method_answers_alike_from_another_members_stages(join, monkeypatch, demo, method):
    monkeypatch.setattr(shared_results, "_FETCH_SECONDS", -1)
    one, store = join(), Store.default()

    def run(job):
        return results.run(job, store.open(job, demo), method, {}).to_frame()

    expected = run(Job(one.cache))
    wait_until(lambda: not one.results._unwritten)
    monkeypatch.setattr(type(registry.find(method)), "answer", None)
    assert run(Job(join().cache)).equals(expected)


def test_other_folders_and_versions_do_not_mix(join, monkeypatch):
    slowly(join(), "key", "value")
    assert join("elsewhere").cache.get("key") is None
    assert join().cache.get("key") == "value"
    monkeypatch.setattr(seal.metadata, "version", lambda _: "0.0")
    assert join().cache.get("key") is None


def test_equal_requests_at_one_moment_compute_once(join, work):
    seen, frames = [], []
    jobs = [Job(join().cache, seen.append, frames.append) for _ in range(2)]
    answers = [work.start(job) for job in jobs]
    wait_until(lambda: len(work.running) == 1 and flights.flights_elsewhere)
    (waiter,) = set(jobs) - set(work.running)
    waiter.frame = waiter.progress = None
    wait_until(lambda: waiter.frame is not None and waiter.progress is not None)
    assert (waiter.progress.text, waiter.frame.shape) == ("building", (3, 2))
    work.release.set()
    assert ([answer.result() for answer in answers], work.finished) == (["index"] * 2, 1)


def test_a_cancelled_owner_goes_on_only_while_another_member_waits(join, work):
    stop_owner, stop_waiter = threading.Event(), threading.Event()
    owner = Job(join().cache, is_cancelled=stop_owner.is_set)
    waiter = Job(join().cache, is_cancelled=stop_waiter.is_set)
    owned = work.start(owner)
    wait_until(lambda: flights.flights_elsewhere)
    work.start(waiter)
    wait_until(lambda: waiter.frame is not None)
    stop_owner.set()
    time.sleep(0.2)
    assert work.running == [owner]
    stop_waiter.set()
    assert isinstance(owned.exception(30), CancelledError)


def test_a_waiter_in_another_member_lends_its_urgency(join, work):
    one, other, urgencies = join(), join(), []

    def in_the_background(job, screen):
        screen.finish()
        job.on_progress = lambda _: urgencies.append(turns.current().work.urgency())
        work(job)

    one.tabs.draw("tab", 1, in_the_background, 0)
    wait_until(lambda: flights.flights_elsewhere and urgencies[-1:] == [Level.BACKGROUND])
    other.tabs.draw("other tab", 1, lambda job, _: work(job), 0)
    wait_until(lambda: urgencies[-1] <= Level.LONG)
    other.tabs.cancel_before("other tab", 2)
    wait_until(lambda: urgencies[-1] == Level.BACKGROUND)


def test_an_owner_that_falls_silent_blocks_nobody(join, work, monkeypatch):
    monkeypatch.setattr(flights, "SILENCE_SECONDS", 0.7)
    one, waiter = join(), Job(join().cache)
    work.start(Job(one.cache))
    wait_until(lambda: flights.flights_elsewhere)
    work.start(waiter)
    wait_until(lambda: waiter.frame is not None)
    one.close()
    wait_until(lambda: waiter in work.running)


@pytest.mark.parametrize("fault", ["killed", "frozen"])
def test_members_go_on_without_redis_and_rejoin(join, redis, caplog, fault):
    one, other = join(), join()
    slowly(one, "before", 1)
    wait_until(lambda: other.results._listed.get("before"))
    redis.kill() if fault == "killed" else redis.process.send_signal(signal.SIGSTOP)
    assert slowly(other, "before", 1) == 1
    wait_until(lambda: len(warnings(caplog)) == 2)
    assert slowly(one, "during", 2) == 2
    # The browser tries again, since it may reach the process that has its drawing.
    assert other.board("tab", 1, {}).state == "working"

    redis.start() if fault == "killed" else redis.process.send_signal(signal.SIGCONT)
    wait_until(lambda: len(warnings(caplog)) == 4)
    assert one.cache.get("during") == 2
    assert fetched(other, "during") == 2
    assert other.board("tab", 1, {}).state == "lost"
    assert [text[:12] for text in warnings(caplog)] == ["Redis does n"] * 2 + ["Redis answer"] * 2


def test_a_full_redis_is_said_once_and_changes_no_answer(join, redis, caplog):
    one, other = join(), join()
    redis.client.config_set("maxmemory", 1)
    assert [slowly(one, key, key) for key in "ab"] == ["a", "b"]
    assert [text[:13] for text in warnings(caplog)] == ["Redis is full"]
    assert slowly(other, "a", "a") == "a"
    redis.client.config_set("maxmemory", 0)
    slowly(one, "c", "c")
    assert fetched(other, "c") == "c"


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("fault", ["cut", "forged", "moved", "retyped", "evicted"])
def test_a_bad_entry_is_computed_again_and_replaced(join, redis, tmp_path, fault):
    one, client = join(), redis.client
    slowly(one, "key", "right")
    slowly(one, "other", "wrong")
    (name,), (other,) = client.keys("*:key"), client.keys("*:other")
    reader = join()
    {
        "cut": lambda: client.lset(name, 1, client.lindex(name, 1)[:-3]),
        "forged": lambda: client.lset(name, 1, pickle.dumps(Trap(tmp_path / "sprung"))),
        "moved": lambda: client.rename(other, name),
        "retyped": lambda: client.set(name, "text"),
        "evicted": lambda: client.delete(name),
    }[fault]()
    assert slowly(reader, "key", "right") == "right"
    assert join().cache.get("key") == "right"
    assert not (tmp_path / "sprung").exists()


def test_an_entry_that_fails_to_load_is_computed_again(join, tmp_path):
    slowly(join(), "key", Trap(tmp_path / "no" / "such" / "folder"))
    assert slowly(join(), "key", "right") == "right"


def test_a_forged_message_is_not_loaded(join, redis, tmp_path, caplog):
    one, other = join(), join()
    for channel in redis.client.pubsub_channels():
        redis.client.publish(channel, bytes(32) + pickle.dumps(Trap(tmp_path / "sprung")))
    slowly(one, "key", 1)
    assert fetched(other, "key") == 1
    assert "forged" in caplog.text
    assert not (tmp_path / "sprung").exists()


@given(st.data())
def test_any_change_breaks_the_seal(data):
    pieces = [bytearray(piece) for piece in SEAL.close("name", ("text", np.arange(10_000)))]
    assert SEAL.open("name", pieces)[1][-1] == 9_999
    piece = data.draw(st.sampled_from(pieces))
    at = data.draw(st.integers(0, len(piece) - 1))
    piece[at : at + 1] = data.draw(st.binary(max_size=2).filter(lambda new: new != piece[at:][:1]))
    with pytest.raises(ForgedError):
        SEAL.open("name", pieces)


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        ("hunter2", link.BAD_URL),
        ("redis://:hunter2/more@127.0.0.1", link.BAD_URL),
        ("unix://:hunter2@{socket}?colour=red", link.BAD_URL),
        ("unix://:hunter2@{socket}.absent", link.NO_ANSWER),
        ("unix://:hunter2@{socket}", link.REFUSED),
        ("unix://{socket}", link.REFUSED),
    ],
)
def test_a_wrong_url_is_named_without_its_password(redis, tmp_path, url, problem):
    redis.client.config_set("requirepass", "right")
    socket = redis.url.removeprefix("unix://")
    with pytest.raises(InputError) as raised:
        joining.join(url.format(socket=socket), tmp_path)
    assert raised.value.problem is problem
    assert "hunter2" not in str(raised.value)
    assert raised.value.__suppress_context__


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(joining, "find_spec", lambda _: None)
    with pytest.raises(InputError) as raised:
        joining.join("redis://", tmp_path)
    assert raised.value.problem is joining.NO_EXTRA
