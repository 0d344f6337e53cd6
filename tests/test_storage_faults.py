"""A killed server, a full disk and damaged records: each leaves the rest of the store whole."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from werkzeug.exceptions import NotFound
from werkzeug.middleware.http_proxy import ProxyMiddleware
from werkzeug.test import Client

from clusterdeck.engine.reading.origin import home
from clusterdeck.engine.store import folders
from clusterdeck.web.settings import Settings
from clusterdeck.web.shell import create_site
from tests.visiting import TOKEN, Visitor, points

POINTS = points()


@pytest.fixture
def ann():
    """Has a file and an analysis, from a server in this process."""
    server, site = create_site(settings=Settings(token=TOKEN))
    visitor = Visitor(Client(server))
    visitor.data = visitor.upload(POINTS)
    visitor.saved = visitor.save(visitor.data)
    yield visitor
    site.tabs.close()


def whole(ann):
    asked = ("cluster", {"data": ann.data, "k": 2}), ("analysis", ann.saved | {"rows": "all"})
    answers = [ann.get(f"{page}/download", **query) for page, query in asked]
    assert [each.status_code for each in answers] == [200, 200]
    return [each.data for each in answers]


@contextlib.contextmanager
def in_a_process(visitor, dies_at="never"):
    """Within this block, a real server on the same folder answers the visitor."""
    command = sys.executable, "-m", "tests.mortal_server", dies_at
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    environment, before = os.environ | {"CLUSTERDECK_TOKEN": TOKEN}, visitor.client.application
    with psutil.Popen(command, env=environment, cwd=Path(__file__).parents[1], **pipes) as process:
        try:
            target = {"/api/": {"target": f"http://127.0.0.1:{int(process.stdout.readline())}"}}
            visitor.client.application = ProxyMiddleware(NotFound(), target, timeout=180)
            yield process
        finally:
            visitor.client.application = before
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def restart_later():
    then = time.time() - folders.PARTIAL_SECONDS - 1
    for path in home().rglob("*"):
        os.utime(path, (then, then))
    create_site()[1].tabs.close()


def leftovers():
    return list(home().rglob("partial/*"))


@pytest.mark.parametrize("dies_at", ["waiting/*", "analyses/*.json"])
def test_a_server_is_killed_during_an_upload_or_a_save(ann, dies_at):
    before = whole(ann)
    with in_a_process(ann, dies_at) as process:
        if dies_at == "waiting/*":
            assert ann.send(points(30_000)) is None
        else:
            query = {"data": ann.data, "saving": "k=3"}
            ann.client.post("/api/analysis/draw", json={"query": query, "serial": 1})
        assert process.wait(180) == -signal.SIGKILL
    assert len(leftovers()) == 1
    restart_later()
    assert not leftovers()
    assert whole(ann) == before
    analyses = [each["id"] for each in ann.get("analyses").json]
    assert len(analyses) == 1 + dies_at.endswith(".json")
    assert all(ann.draw("analysis", analysis=name)[1]["analysis:"]["data"] for name in analyses)
    assert ann.save(ann.upload(points(seed=1)), k=3)


@pytest.mark.skipif(sys.platform != "linux", reason="sets a limit of another process")
def test_on_a_full_disk_each_write_is_refused_with_a_reason_and_works_afterwards(ann):
    before, items = whole(ann), ann.items()
    with in_a_process(ann) as process:
        whole(ann)
        usual = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (100, usual[1]))
        said = [ann.send(points(seed=1))["error"], ann.select(ann.data)[0]]
        said.append(ann.draw("analysis", data=ann.data, saving="k=3")[0])
        said.append(ann.draw("data", data=ann.data, scale="none")[0])
        assert all("could not store this: file too large" in each for each in said)
        # Long enough for waitress to spool it.
        assert "could not take this in: file too large" in ann.send(bytes(3 * 2**20))["error"]
        for form in "csv", "xlsx", "parquet":
            answer = ann.get("cluster/download", data=ann.data, k=2, format=form)
            assert "temporary files is full" in answer.json["error"], form
        assert ann.address("cluster", data=ann.data, k="4")
        assert (ann.items(), leftovers()) == (items, [])

        process.rlimit(psutil.RLIMIT_FSIZE, usual)
        assert whole(ann) == before
        assert ann.save(ann.upload(points(40_000)))


def test_a_damaged_record_is_named_and_storing_it_again_mends_it(ann):
    before, selection = whole(ann), ann.select(ann.data)[1]["url:"]["selection"]
    cluster = "cluster", {"data": ann.data, "selection": selection}
    cases = {
        "files/*": ("file", cluster),
        "datasets/*": ("recipe", cluster),
        "selections/*": ("selection", cluster),
        "analyses/*[0-9a-f]": ("analysis", ("analysis", ann.saved)),
    }
    for pattern, (what, (page, query)) in cases.items():
        (path,) = home().glob(f"visitors/*/{pattern}")
        path.write_bytes(path.read_bytes().replace(b"2", b"3", 1))
        server, site = create_site(settings=Settings(token=TOKEN))
        ann.client.application = server
        assert f"The stored {what} that this link names is damaged" in ann.draw(page, **query)[0]
        assert {"files", "analyses"} < {each["kind"] for each in ann.items()}
        assert ann.upload(POINTS) == ann.data
        assert ann.select(ann.data)[1]["url:"]["selection"] == selection
        assert ann.save(ann.data) == ann.saved
        assert whole(ann) == before
        site.tabs.close()


@pytest.mark.parametrize("text", ["[", '{"format": 2, "saved": "x", "data": 1}'])
def test_a_damaged_listing_or_old_recipe_hides_nothing_else(ann, text):
    (listing,) = home().glob("visitors/*/analyses/*.json")
    listing.write_text(text)
    assert ann.draw("analysis", **ann.saved)[1]["analysis:"]["views"]
    assert [each["id"] for each in ann.get("analyses").json] == [ann.saved["analysis"]]

    (home() / "datasets").mkdir()
    (home() / "datasets" / f"{'a' * 20}.json").write_text(text)
    server, site = create_site()
    local = Visitor(server.test_client())
    assert "recipe that this link names is damaged" in local.draw("data", data="a" * 20)[0]
    assert local.delete("datasets", local.items()[0]["id"]).status_code == 200
    assert local.items() == []
    site.tabs.close()
