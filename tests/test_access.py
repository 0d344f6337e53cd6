"""Who may come in. The guards are tried on every route, so a new one is covered by itself."""

import contextlib
import json
import os
import re
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine.problems import InputError
from clusterdeck.web.door import access, origins, rates
from clusterdeck.web.door.access import door_of
from clusterdeck.web.door.visitors import Keys, new_token, new_visitor, visitor
from clusterdeck.web.settings import Settings
from clusterdeck.web.shell import create_site

TOKEN = "open-sesame-42"
SHARED = Settings(token=TOKEN)
PROXIED = replace(SHARED, public_url="https://team.example/lab/deck/")


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:

        def started(settings=None):
            server, site = create_site(settings=settings)
            stack.callback(site.tabs.close)
            server.get("/api/whoami")(lambda: {"visitor": visitor()})
            return server

        yield started


@pytest.fixture
def clock(monkeypatch):
    """Stands still, with limits that are soon reached."""
    now = [6000.0]
    monkeypatch.setattr(rates, "time", lambda: now[0])
    for name, limit in rates.LIMITS.items():
        monkeypatch.setitem(rates.LIMITS, name, replace(limit, most=8 if name == "requests" else 3))
    return now


def joined(server, token=TOKEN, **options):
    client = server.test_client()
    assert client.get("/", query_string={"token": token}, **options).status_code == 302
    return client


def who(client):
    return client.get("/api/whoami").json["visitor"]


def statuses(client, **options):
    """The answers of every route to each of its methods. /healthz is left out."""
    found = {}
    for rule in client.application.url_map.iter_rules():
        path = re.sub("<[^>]+>", "cluster", rule.rule)
        for method in rule.methods if path != "/healthz" else ():
            found[method, path] = client.open(path, method=method, **options).status_code
    assert {("PUT", "/api/upload"), ("POST", "/_dash-update-component")} < found.keys()
    return set(found.values())


def test_no_route_opens_without_the_token(start, monkeypatch):
    monkeypatch.setitem(rates.LIMITS, "guesses", replace(rates.LIMITS["guesses"], most=10**6))
    server = start(SHARED)
    stranger = server.test_client()
    for query in {}, {"token": ""}, {"token": TOKEN[:-1]}, {"token": "é"}, {"owner": TOKEN}:
        assert statuses(stranger, query_string=query) == {401}
    health = stranger.get("/healthz")
    assert (health.status_code, health.text, health.headers.get("Set-Cookie")) == (200, "OK", None)
    assert stranger.post("/api/collect", json={}).json == {"error": access.LEFT_OUT}
    assert joined(server).post("/api/collect", json={}).status_code == 200


def test_a_deep_link_trades_its_token_for_cookies(start):
    client = start(SHARED).test_client()
    view = {"k": "4", "name": '<b>"a, é+=&'}
    page = client.get("/cluster", query_string=view).text
    assert 'name="token"' in page
    assert 'name="k" value="4"' in page
    assert "<b>" not in page
    answer = client.get("/cluster", query_string=view | {"token": f" {TOKEN.upper()} "})
    target = urlsplit(answer.location)
    assert (target.path, dict(parse_qsl(target.query))) == ("/cluster", view)
    cookies = answer.headers.getlist("Set-Cookie")
    assert len(cookies) == 2
    for cookie in cookies:
        assert {"HttpOnly", "SameSite=Lax", "Path=/"} < set(cookie.split("; "))
        assert "Secure" not in cookie
        assert TOKEN not in cookie
    assert client.get(answer.location).status_code == 200
    for path in "//other.example/", "/\\other.example", "/\t/other.example":
        sent = client.get(f"/?token={TOKEN}", environ_overrides={"PATH_INFO": path})
        assert re.match(r"/[\w%]", sent.location)


def test_a_visitor_outlasts_a_restart_and_a_new_token(start):
    first = start(SHARED)
    client = joined(first)
    name = who(client)
    assert re.fullmatch("[0-9a-f]{32}", name)
    assert who(joined(first)) != name
    client.application = start(SHARED)
    assert who(client) == name
    client.application = start(Settings(token="another-token"))
    assert statuses(client) == {401}
    assert client.get(f"/?token={TOKEN}").status_code == 401
    client.get("/?token=another-token")
    assert who(client) == name


def test_only_the_owners_link_opens_the_local_users_data(start):
    server = start(SHARED)
    assert who(start().test_client()) == ""
    owner, key = joined(server), door_of(server).keys.owner_key
    assert who(owner) != ""  # Although it comes from loopback.
    assert owner.get(f"/cluster?owner={key}").location == "/cluster"
    owner.get(f"/?token={TOKEN}")
    assert who(owner) == ""
    assert key not in owner.post("/api/link", json={"page": "cluster"}).text
    owner.application = start(Settings(token="another-token"))
    assert owner.get(f"/?owner={key}").status_code == 401


@given(st.text(), st.integers(0, 64))
def test_cookies_cannot_be_altered_or_mixed(text, at):
    keys, name = Keys(b"s" * 32, TOKEN), new_visitor()
    own, other = keys.cookies(name), keys.cookies(new_visitor())
    assert keys.admitted(own) == name
    assert Keys(b"t" * 32, TOKEN).admitted(own) is None
    for cookie, value in own.items():
        for changed in text, value[:at] + "x" + value[at + 1 :], other[cookie]:
            assert keys.admitted(own | {cookie: changed}) is None


@pytest.mark.parametrize("settings", [Settings(), SHARED], ids=["local", "shared"])
def test_no_route_answers_another_host_or_site(start, settings):
    client = joined(start(settings))
    for host in "other.example", "localhost.other.example", "127.0.0.1.other.example", "a b", "":
        assert statuses(client, environ_overrides={"HTTP_HOST": host}) == {400}
    for origin in "http://other.example", "http://localhost:81", "https://localhost", "null":
        assert statuses(client, headers={"Origin": origin}) == {403}
    for site in "cross-site", "same-site":
        assert statuses(client, headers={"Sec-Fetch-Site": site}) == {403}
    own = {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}
    assert client.post("/api/collect", json={}, headers=own).status_code == 200
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert client.get("/cluster", headers=link).status_code == 200
    assert client.get("/api/cluster/download", headers=link).status_code == 403
    by_address = client.get("/healthz", headers={"Host": "192.0.2.7:8050"})
    assert by_address.status_code == (200 if settings.is_shared else 400)


def test_a_server_that_is_not_shared_refuses_the_network_and_proxies(start):
    client = start().test_client()
    assert statuses(client, environ_overrides={"REMOTE_ADDR": "192.0.2.7"}) == {403}
    refused = client.get("/api/analyses", headers={"X-Forwarded-For": "192.0.2.7"})
    assert refused.json == {"error": origins.NOT_SHARED}


@pytest.mark.parametrize("name", ["SHARE=1", "HOST=0.0.0.0", "PUBLIC_URL=https://team.example"])
def test_the_environment_cannot_share_without_a_token(start, monkeypatch, name):
    monkeypatch.setenv(*f"CLUSTERDECK_{name}".split("="))
    with pytest.raises(InputError) as refusal:
        start()
    assert refusal.value.problem is access.NO_TOKEN
    monkeypatch.setenv("CLUSTERDECK_TOKEN", TOKEN)
    assert start().test_client().get("/cluster").status_code == 401


def test_headers_are_set_and_debug_tools_are_off_whatever_the_environment_says(start, monkeypatch):
    for name in "DASH_DEBUG", "DASH_UI", "dash_hot_reload", "DASH_PROPS_CHECK", "FLASK_DEBUG":
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("DASH_URL_BASE_PATHNAME", "/other/")
    server = start(SHARED)
    page = joined(server).get("/cluster")
    config = json.loads(re.search('id="_dash-config"[^>]*>(.*?)</script>', page.text)[1])
    assert not any([server.debug, config["ui"], config["props_check"], "hot_reload" in config])
    assert os.environ["DASH_UI"] == "true"
    for answer in page, server.test_client().get("/cluster"):
        policy = answer.headers["Content-Security-Policy"]
        assert re.search("script-src 'self'( 'sha256-[^']+')+;", policy)
        assert "frame-ancestors 'none'" in policy
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["Referrer-Policy"] == "same-origin"
        assert re.match("private|no-store", answer.headers["Cache-Control"])


@pytest.mark.parametrize("left_on", ["", "/lab/deck"])
def test_a_proxy_may_take_the_prefix_off_or_leave_it_on(start, left_on):
    client = start(PROXIED).test_client(use_cookies=False)
    headers = {"Host": "team.example", "Origin": "https://team.example"}
    answer = client.get(f"{left_on}/cluster?k=4&token={TOKEN}", headers=headers)
    assert answer.location == "/lab/deck/cluster?k=4"
    cookies = [cookie.split("; ") for cookie in answer.headers.getlist("Set-Cookie")]
    assert all({"Secure", "Path=/lab/deck"} < set(cookie) for cookie in cookies)
    headers["Cookie"] = "; ".join(cookie[0] for cookie in cookies)
    assert client.get(f"{left_on}/?k=4", headers=headers).location == "/lab/deck/cluster?k=4"
    page = client.get(f"{left_on}/cluster", headers=headers).text
    sources = re.findall('(?:src|href)="(/[^"]*)', page)
    assert {source[:10] for source in sources} == {"/lab/deck/"}
    assert client.get(left_on + sources[-1][9:], headers=headers).status_code == 200
    link = client.post(f"{left_on}/api/link", json={"page": "map"}, headers=headers).json
    assert link["join"] == f"https://team.example/lab/deck/map?token={TOKEN}"


def test_a_visitors_requests_are_limited_on_every_route(start, clock):
    server = start(SHARED)
    client, other = joined(server), joined(server)
    assert [client.get("/api/whoami").status_code for _ in range(9)] == [200] * 8 + [429]
    assert statuses(client) == {429}
    refused = client.post("/api/collect", json={})
    assert refused.json["error"].endswith("requests from this browser. Try again in 10 s.")
    assert refused.headers["Retry-After"] == "10"
    assert who(other)
    clock[0] += 10
    assert who(client)


@pytest.mark.parametrize(
    ("method", "path"),
    [("PUT", "upload"), ("GET", "no/download"), ("GET", "no/script"), ("GET", "no/report")],
)
def test_uploads_and_downloads_have_lower_limits(start, clock, method, path):
    client = joined(start(SHARED))
    answers = [client.open(f"/api/{path}", method=method, data="x") for _ in range(4)]
    assert [answer.status_code == 429 for answer in answers] == [False] * 3 + [True]
    assert who(client)


def test_wrong_tokens_and_new_visitors_are_limited_by_address(start, clock):
    server = start(SHARED)
    member, stranger = joined(server), server.test_client(use_cookies=False)
    tried = [stranger.get(f"/?token={token}").status_code for token in [*"abcd", TOKEN]]
    assert tried == [401] * 3 + [429] * 2
    assert stranger.get("/?token=a", headers={"X-Forwarded-For": "192.0.2.9"}).status_code == 429
    assert member.get(f"/?token={TOKEN}").status_code == 302
    assert who(joined(server, environ_base={"REMOTE_ADDR": "192.0.2.7"}))
    clock[0] += 60
    assert [stranger.get(f"/?token={TOKEN}").status_code for _ in range(3)] == [302, 302, 429]


@pytest.mark.parametrize("token", [new_token(), "5f" * 16], ids=["made", "hexadecimal"])
def test_wrong_tokens_do_not_keep_a_class_from_joining_with_a_random_one(start, clock, token):
    client = start(Settings(token=token)).test_client(use_cookies=False)
    tried = [client.get(f"/?token={each}").status_code for each in [*"abcd", token]]
    assert tried == [401] * 3 + [429, 302]


def test_behind_a_proxy_one_guesser_does_not_lock_the_others_out(start, clock):
    client = start(PROXIED).test_client(use_cookies=False)

    def attempt(token, number):
        headers = {"X-Forwarded-For": f"forged, 192.0.2.{number}"}
        return client.get(f"/?token={token}", headers=headers).status_code

    assert [attempt("wrong", 0) for _ in range(4)] == [401] * 3 + [429]
    assert attempt(TOKEN, 1) == 302
    assert [attempt("wrong", number) for number in range(1, 29)] == [401] * 27 + [429]


def test_a_long_request_is_refused_with_its_limit(start):
    refused = start().test_client().post("/api/collect", json={"tab": "x" * 2**22})
    assert (refused.status_code, "4,194,304 bytes" in refused.json["error"]) == (413, True)
