"""UMAP's process is killed in the middle of a job. A stand-in spares umap-learn's compiling."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clusterdeck as cd
from clusterdeck.engine.maps.fuzzy import process, worker
from tests.waiting import wait_until

ROWS = np.random.default_rng(0).normal(size=(60, 3))


@pytest.fixture
def busy(tmp_path, monkeypatch):
    """A folder that names each process as it begins a layout, which ends once `gate` is there."""

    def lay_out(others, distances, start, *_):
        (tmp_path / f"{os.getpid()}.pid").touch()
        while not (tmp_path / "gate").exists():
            time.sleep(0.01)
        return start

    monkeypatch.setattr(worker, "compile_kernels", os.getpid)
    monkeypatch.setattr(worker, "lay_out", lay_out)
    monkeypatch.setattr(process, "_process", None)
    yield tmp_path
    process.started().lifeline.close()


def kill_mid_layout(folder):
    (named,) = wait_until(lambda: list(folder.glob("*.pid")))
    named.unlink()
    os.kill(int(named.stem), signal.SIGKILL)


def test_the_job_recovers_once_then_says_why_not_and_the_next_one_works(busy):
    data = cd.load(ROWS)
    with ThreadPoolExecutor() as threads:
        try:
            doomed = threads.submit(data.run, "umap")
            kill_mid_layout(busy)
            kill_mid_layout(busy)
            assert doomed.exception(120).problem is process.WORKER_DIED

            # The same request, and another that waits behind it. Neither has had its second try.
            again = [threads.submit(data.run, "umap", seed=seed) for seed in (0, 1)]
            kill_mid_layout(busy)
        finally:
            (busy / "gate").touch()
        recovered = [each.result(120).coordinates for each in again]
    for seed, coordinates in enumerate(recovered):
        assert np.array_equal(coordinates, cd.load(ROWS).run("umap", seed=seed).coordinates)
