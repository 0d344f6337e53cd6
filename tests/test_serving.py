"""Starting a server: its settings, its secret, its links, and its connections."""

import contextlib
import http.client
import io
import re
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import psutil
import pytest
import segno
from waitress.buffers import TempfileBasedBuffer
from waitress.trigger import trigger

from clusterdeck.cli import main
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import cluster
from clusterdeck.pages.view import View
from clusterdeck.web.door import secret
from clusterdeck.web.door.access import Door
from clusterdeck.web.door.rates import Rates
from clusterdeck.web.running import listening, serve, welcome
from clusterdeck.web.settings import Settings
from clusterdeck.web.shell import create_site

TOKEN = "open-sesame-42"


def test_a_flag_wins_over_its_variable(monkeypatch):
    assert (Settings.read().interface, Settings.read().is_shared) == ("127.0.0.1", False)
    monkeypatch.setenv("CLUSTERDECK_PORT", "81")
    monkeypatch.setenv("CLUSTERDECK_SHARE", "No")
    assert Settings.read() == Settings(port=81)
    shared = Settings.read(port="0", share="1", public_url="HTTPS://Team.Example:443/Deck")
    assert (shared.port, shared.interface) == (0, "0.0.0.0")
    assert (shared.public_url, shared.prefix) == ("https://team.example/Deck/", "/Deck/")
    for host in "localhost", "127.0.0.2", "[::1]", "0.0.0.0", "::", "*", "192.0.2.7", "deck":
        assert Settings(host=host).is_shared == (host not in ("localhost", "127.0.0.2", "[::1]"))


@pytest.mark.parametrize(
    "words",
    [
        "--port 65536",
        "--token short",
        "--public-url team.example",
        "--public-url https://team.example/?a=1",
        "--public-url https://team.example/../",
        "--public-url https://team.example/api/",
        "--public-url https://me@team.example",
    ],
)
def test_a_bad_setting_is_named(words, capsys):
    assert main(words.split()) == 2
    assert capsys.readouterr().err.startswith(f"clusterdeck: {words.split()[0]} must be ")


def test_the_compiler_runs_no_script_from_among_the_data(tmp_path, monkeypatch, capfd):
    (tmp_path / "csv.py").write_text("raise SystemExit('a stranger')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(filter(None, sys.path)))
    serve.start_compiler("no delay").wait()  # Its first act after its imports is to read that.
    assert "no delay" in capfd.readouterr().err


def test_the_head_start_computes_the_first_picture_and_nothing_beside_it(tmp_path):
    told = []
    job = Job(on_progress=lambda progress: told.append(progress.text))
    view = View({}, "penguins", Store(tmp_path), job)
    with pytest.raises(CancelledError):
        serve.up_to_its_picture(cluster.PAGE).draw(view)
    assert cluster.result(view.from_cache({})).count > 1
    assert "Drawing the elbow" not in told
    cluster.PAGE.draw(view)
    assert "Drawing the elbow" in told


def test_servers_that_start_together_agree_on_a_private_secret(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        (found,) = set(pool.map(secret.secret, [tmp_path / "one"] * 8))
    assert found != secret.secret(tmp_path / "other")
    (path,) = (tmp_path / "one").iterdir()
    assert path.stat().st_mode & 0o777 == 0o600
    path.write_bytes(b"")
    with pytest.raises(InputError) as refusal:
        secret.secret(tmp_path / "one")
    assert refusal.value.problem is secret.DAMAGED_SECRET


@pytest.fixture
def network(monkeypatch):
    addresses = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "eth0": "198.51.100.1",
        "eth1": "169.254.0.9",
        "wlan0": "192.0.2.7",
    }
    listed = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address)]
        for name, address in addresses.items()
    }
    states = {name: SimpleNamespace(isup=name != "eth0") for name in addresses}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: listed)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)


@pytest.mark.parametrize("has_browser", [True, False])
def test_the_join_link_is_printed_and_the_owners_is_opened(
    network, tmp_path, monkeypatch, capsys, has_browser
):
    opened, code = [], io.StringIO()
    monkeypatch.setattr(welcome.webbrowser, "open", lambda url: opened.append(url) or has_browser)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    door = Door(Settings(share=True, token=TOKEN), tmp_path, Rates())
    welcome.welcome(door, 8050, open_browser=True).join()
    printed, link = capsys.readouterr().out, f"http://192.0.2.7:8050/?token={TOKEN}"
    assert re.findall(r"\S+token=\S+", printed) == [link, link.replace("192.0.2.7", "172.17.0.1")]
    segno.make_qr(link, error="L").terminal(code, border=2)
    assert code.getvalue() in printed
    assert opened == [f"http://127.0.0.1:8050/?owner={door.keys.owner_key}"]
    assert (door.keys.owner_key in printed) != has_browser


def test_a_views_link_has_an_address_that_others_can_reach(network):
    server, site = create_site(settings=Settings(share=True, token=TOKEN))
    client, query = server.test_client(), {"k": "4", "name": "a, é+=&#"}
    client.get(f"/?token={TOKEN}")

    def links(**view):
        view = {"page": "cluster", "with_code": True} | view
        return client.post("/api/link", json=view, base_url="http://localhost:8050").json

    found = links(query=query)
    assert found["plain"].startswith("http://192.0.2.7:8050/cluster?")
    assert dict(parse_qsl(urlsplit(found["plain"]).query)) == query
    assert found["join"] == f"{found['plain']}&token={TOKEN}"
    assert found["code"].startswith("data:image/svg+xml")
    assert links(query={"long": "x" * 3000})["code"] is None
    assert "error" in links(page="../other")
    site.tabs.close()


@pytest.fixture
def connect():
    """Opens a connection to a shared server on loopback."""
    app, site = create_site(settings=Settings(token=TOKEN, visitor_room=12 * 10**6))
    server = listening.BackgroundServer(app)
    with contextlib.ExitStack() as stack:

        def connected():
            connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
            stack.callback(connection.close)
            connection.connect()
            return connection

        yield connected
    server.stop()
    site.tabs.close()


def test_a_server_stops_cleanly_while_threads_are_about_to_wake_it(monkeypatch, caplog):
    """A thread may lose its core between deciding to wake the server's loop and doing so."""
    wake, found_closed, answered = trigger._physical_pull, [], threading.Event()

    def wake_late(self):
        wake(self)
        answered.set()
        time.sleep(0.2)
        found_closed.append(self._closed)

    monkeypatch.setattr(trigger, "_physical_pull", wake_late)
    app, site = create_site()
    server = listening.BackgroundServer(app)
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", "/nothing.txt")
        assert answered.wait(30)
        server.stop()
    site.tabs.close()
    assert len(found_closed) >= 2
    assert not any(found_closed)
    assert not caplog.records
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port))


def ask(connection, method, path, body=None, **headers):
    connection.request(method, path, body, headers)
    answer = connection.getresponse()
    answer.read()
    return answer


def cookies(connect):
    lines = ask(connect(), "GET", f"/?token={TOKEN}").headers.get_all("Set-Cookie")
    return "; ".join(line.partition(";")[0] for line in lines)


def test_a_body_that_will_be_refused_never_reaches_the_disk(connect, monkeypatch):
    spooled, newfile = [], TempfileBasedBuffer.newfile
    monkeypatch.setattr(
        TempfileBasedBuffer, "newfile", lambda it: spooled.append(it) or newfile(it)
    )
    body, own = b"x" * 5 * 2**20, {"Cookie": cookies(connect)}
    assert ask(connect(), "PUT", "/api/upload", body).status == 401
    assert ask(connect(), "PUT", "/api/upload", body, **own, Origin="null").status == 403
    json = {"Content-Type": "application/json"}
    assert ask(connect(), "POST", "/api/collect", body, **own, **json).status == 413
    chunked = {"Transfer-Encoding": "chunked"}
    assert ask(connect(), "PUT", "/api/upload", b"3\r\nabc\r\n", **chunked).status == 413
    assert ask(connect(), "PUT", "/api/upload", body * 3, **own).status == 400
    assert not spooled
    assert ask(connect(), "PUT", "/api/upload", body, **own).status == 200
    assert spooled


def test_uploads_on_their_way_count_against_their_sender_s_quota(connect):
    own, body, first = {"Cookie": cookies(connect)}, b"x" * 7 * 10**6, connect()
    waits = {"Content-Length": len(body), "Expect": "100-continue"}
    first.request("PUT", "/api/upload", headers=own | waits)
    assert b"100 Continue" in first.sock.recv(100)
    (second := connect()).request("PUT", "/api/upload", body, own)
    assert b"no room for 14 MB more" in second.getresponse().read()
    assert ask(connect(), "PUT", "/api/upload", body, Cookie=cookies(connect)).status == 200
    first.send(body)
    assert first.getresponse().status == 200


def test_strangers_cannot_hold_the_connections_of_a_class(connect):
    own = {"Cookie": cookies(connect)}
    browsers = [connect() for _ in range(30 * 6)]
    assert {ask(each, "GET", "/healthz", **own).status for each in browsers} == {200}
    strangers = [connect() for _ in range(listening.MOST_CONNECTIONS)]
    assert ask(connect(), "GET", "/healthz").getheader("Connection") == "close"
    assert strangers[0].sock.recv(1) == b""
    assert {ask(each, "GET", "/healthz", **own).status for each in browsers} == {200}


def test_a_full_server_closes_its_longest_unused_connection(connect, monkeypatch):
    own = {"Cookie": cookies(connect)}
    monkeypatch.setattr(listening, "MOST_CONNECTIONS", 5)
    opened = []
    for _ in range(8):
        opened.append(connect())
        assert ask(opened[-1], "GET", "/healthz", **own).status == 200
    assert opened[0].sock.recv(1) == b""
    assert ask(opened[-2], "GET", "/healthz", **own).status == 200
