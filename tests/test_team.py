"""Two real server processes on one Redis and one data folder, without sticky sessions."""

import itertools
from urllib.error import HTTPError

import pytest

from clusterdeck.web.door.rates import LIMITS
from tests.redis_server import needs_redis, redis_server, wait_until
from tests.team import Visitor, parts_of, servers

pytestmark = needs_redis


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with (
        redis_server() as redis,
        servers(2, tmp_path_factory.mktemp("home"), redis=redis.url) as both,
    ):
        yield *both, redis


def is_frame(news):
    return parts_of(news).get("painted:", "absent") is None


def test_a_map_from_one_process_is_collected_hovered_reused_and_deleted_in_the_other(team):
    one, other, redis = team
    visitor = Visitor(one)
    query = {"data": visitor.store_blobs(other, one, 600), "method": "tsne"}
    *_, drawn = visitor.follow(one, other, "map", query)
    assert drawn["state"] == "done"

    places = list(itertools.product([step / 8 for step in range(1, 8)], repeat=2))

    def hovered(server):
        return [visitor.post(server, "map/hover", query=query, at=at) for at in places]

    expected = hovered(one)
    assert any(expected)
    wait_until(lambda: hovered(other) == expected)

    again = list(visitor.follow(other, one, "map", query))
    assert not any(map(is_frame, again))
    assert parts_of(again[-1])["figure:main-graph"] == parts_of(drawn)["figure:main-graph"]

    # Under a key that no work which is still under way can write again.
    redis.client.rpush(derived := redis.client.keys()[0] + b"0", b"cells")
    visitor.delete_everything(other)
    wait_until(lambda: not redis.client.exists(derived))
    # Both processes still hold the map in their memory.
    *_, refused = visitor.follow(one, other, "map", query)
    assert (refused["state"], "figure:main-graph" in parts_of(refused)) == ("failed", False)
    assert not any(hovered(one))


def test_colours_follow_a_picture_that_the_other_process_drew(team):
    one, other, _ = team
    visitor = Visitor(one)
    before = {"data": "penguins", "method": "hierarchical", "k": "3", "colors": "fgh"}
    after = before | {"k": "4", "colors": ""}
    list(visitor.follow(one, one, "cluster", before))

    def colors(server):
        *_, news = visitor.follow(server, server, "cluster", after, previous=before)
        return parts_of(news)["url:"]["colors"]

    expected = colors(one)
    assert set("fgh") < set(expected)
    wait_until(lambda: colors(other) == expected)


def test_a_rate_limit_counts_requests_to_both(team):
    one, other, _ = team

    def is_refused():
        """Neither process gets as many as the limit."""
        visitor = Visitor(one)
        try:
            for server in [one, other] * (LIMITS["uploads"].most - 1):
                visitor.upload(server, b"x\n1\n")
        except HTTPError as error:
            return error.code == 429
        return False

    # A new minute starts the count afresh.
    assert is_refused() or is_refused()


def test_a_drawing_is_cancelled_through_the_other_and_outlives_a_killed_process(team):
    one, other, redis = team
    visitor = Visitor(one)
    query = {"data": visitor.store_blobs(one, one, 6000), "method": "tsne"}

    def until_a_frame(drawer, collector):
        answers = visitor.follow(drawer, collector, "map", query)
        next(answers)
        assert next(filter(is_frame, answers))["text"]
        return answers

    answers = until_a_frame(one, other)
    assert Visitor(one).post(other, "collect", tab="tab", serial=2)["state"] == "lost"
    visitor.post(other, "cancel", **visitor.ticket())
    assert list(answers)[-1]["state"] == "lost"

    answers = until_a_frame(one, other)
    one.process.kill()
    # Which makes the browser ask again.
    assert list(answers)[-1]["state"] == "lost"
    until_a_frame(other, other)
    redis.kill()
    *_, news = visitor.follow(other, other, "cluster", {"data": "penguins"})
    assert news["state"] == "done"
