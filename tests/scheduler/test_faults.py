"""Schedulers and workers that are missing, different or killed. The tests that kill come last."""

import json
import socket
import subprocess
import sys

import pandas as pd
import pytest

import clusterdeck as cd
from clusterdeck.engine.remote import connect, link, scheduler, versions
from clusterdeck.engine.running import batches
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.sweep import Trial, readings, sweep
from clusterdeck.pages.catalog import PAGES
from clusterdeck.web.api.routes import Ask
from clusterdeck.web.door.visitors import LOCAL_USER
from clusterdeck.web.drawings import far_work
from clusterdeck.web.settings import Settings
from clusterdeck.web.shell import create_site
from tests.scheduler.units import (
    die,
)
from tests.scheduler.work import MANY, blobs, is_done_here, problem_of
from tests.waiting import wait_until


def test_dask_is_imported_only_for_a_scheduler(monkeypatch):
    code = "import sys, clusterdeck.api; print('dask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert problem_of(connect, "127.0.0.1:1") is link.NO_DASK


def test_what_is_no_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(link, "CONNECT_SECONDS", 0.1)
    for given in "", " ", 8786:
        assert problem_of(connect, given) is scheduler.NO_SCHEDULER
    with socket.create_server(("127.0.0.1", 0)) as mute, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = mute.getsockname()[1], closed.getsockname()[1], "eighty"
        for address in (
            *(f"tcp://127.0.0.1:{port}" for port in ports),
            f"http://127.0.0.1:{ports[0]}",
        ):
            assert problem_of(connect, address) is link.UNREACHABLE


def test_workers_with_another_version_are_refused(cluster, executor):
    def pretend(version):
        from clusterdeck.engine.remote.versions import versions

        versions()["clusterdeck"] = version

    cluster.client.run(pretend, "0.0.1")
    try:
        assert problem_of(connect, cluster.address) is versions.OTHER_VERSION
        # As when they join later. No setting is to blame, so this is no gap.
        trial = Trial(blobs(4)._dataset, "kmeans", {})
        with pytest.raises(cd.InputError, match=r"has clusterdeck 0\.0\.1"):
            list(readings(Job(executor=executor), trial, {"k": [2, 3]}, None, gaps=True))
    finally:
        cluster.client.run(pretend, versions.versions()["clusterdeck"])


def test_another_python_is_refused_before_any_code_is_sent(cluster):
    found = cluster.client.get_versions()
    versions.check_python(found)
    worker = next(iter(found["workers"]))
    found["workers"][worker]["host"]["python"] = "3.9.1.final.0"
    with pytest.raises(cd.InputError, match=f"{worker} runs Python 3.9,"):
        versions.check_python(found)


def test_a_worker_without_clusterdeck_is_refused(cluster):
    worker = cluster.add_worker_without_clusterdeck()
    try:
        with pytest.raises(cd.InputError, match=f"{worker} has no usable clusterdeck"):
            connect(cluster.address)
    finally:
        cluster.kill(worker)
        cluster.wait_for_workers()


def sweep_with(executor, data, fault):
    """The sweep is the same, though `fault` happens after its first results."""
    faults = [fault]

    def on_progress(progress):
        if progress.share and faults:
            faults.pop()()

    far = sweep(
        Job(on_progress=on_progress, executor=executor), data._dataset, "kmeans", MANY, None
    )
    assert not faults
    pd.testing.assert_frame_equal(far, data.sweep("kmeans", **MANY), check_exact=True)


def test_a_worker_is_killed_mid_job(cluster, executor, never_here):
    sweep_with(executor, blobs(5), lambda: cluster.kill(next(iter(cluster.workers))))


def test_the_last_worker_is_killed_with_the_data_and_another_takes_over(
    cluster, executor, never_here
):
    cluster.scale(1)
    (holder,), before = cluster.workers, cluster.pieces_sent()

    def replace_holder():
        cluster.kill(holder)
        wait_until(lambda: executor.link.threads == {})
        cluster.scale(1)

    sweep_with(executor, blobs(6), replace_holder)
    assert cluster.pieces_sent() == before + 4


def draw(site, serial):
    """The state of a drawing with a new verdict, and its note on the cluster."""
    query = {"data": "penguins", "method": "dbscan", "epsilon": f"0.{serial}5"}
    ask = Ask(query=query, tab="t", serial=serial)
    board = site.draw(PAGES["cluster"], ask, LOCAL_USER, 0)

    def ended():
        now = site.board(ask.tab_of(LOCAL_USER), board.serial, {})
        is_filled = "strips:" in now.parts and now.parts["strips:"].json == '"done"'
        return now if is_filled or now.state == "failed" else None

    board = wait_until(ended)
    return board.state, json.loads(board.parts[f"html:{far_work.NOTE}"].json)


def test_the_dashboard_outlives_its_scheduler_and_uses_the_next(
    cluster, executor, caplog, monkeypatch
):
    site = create_site(settings=Settings(scheduler=cluster.address))[1]
    before = cluster.pieces_sent()
    try:
        assert draw(site, 5) == ("done", "")
        assert cluster.pieces_sent() > before

        sweep_with(executor, blobs(7), cluster.stop)
        wait_until(lambda: "Work goes on here" in caplog.text)
        assert draw(site, 6) == ("done", far_work.DONE_HERE)

        cluster.start()
        assert problem_of(connect, cluster.address) is link.NO_WORKERS
        wait_until(lambda: site.executor.link.threads == {})
        assert is_done_here(site.executor)
        with monkeypatch.context() as patch:
            patch.setattr(scheduler, "FAR_ROWS", 0)
            patch.setattr(link, "RESTART_SECONDS", 0)
            # The picture is whole, and the verdict that follows it is refused.
            assert draw(site, 7) == ("done", str(link.WORKERS_GONE.error()))
        cluster.scale(1)
        wait_until(lambda: site.executor.link.threads)
        assert not is_done_here(site.executor)
    finally:
        site.tabs.close()
        site.executor.close()


def test_work_that_kills_its_workers_never_comes_here(cluster, executor, never_here, monkeypatch):
    def forgive_nothing(dask_scheduler):
        dask_scheduler.allowed_failures = 0

    cluster.client.run_on_scheduler(forgive_nothing)
    wait_until(lambda: set(executor.link.threads or ()) == cluster.workers.keys())
    job = Job(executor=executor)
    assert problem_of(batches.aside, job, "Dying", die, [0]) is link.WORKERS_DIED
    wait_until(lambda: executor.link.threads == {})
    monkeypatch.setattr(link, "RESTART_SECONDS", 0)
    assert problem_of(is_done_here, executor, batches.FAR_ROWS) is link.WORKERS_GONE
