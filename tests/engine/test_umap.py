"""These share one worker process, apart from those that end it, which come last."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

from clusterdeck.engine.jobs import CancelledError, Job
from clusterdeck.engine.maps import pca, umap, umap_process
from clusterdeck.engine.problems import InputError
from tests import builders

DIGITS = load_digits().data[:600]


def run(rows, job=None, **given):
    return umap.METHOD.run(job or Job(), builders.features(rows), **given)


def worker_id(job=None):
    return umap_process.run(job or Job(), os.getpid)


def test_keeps_neighbours_far_better_than_its_start_and_stays_out_of_this_process():
    flat = pca.principal_components(DIGITS, 2).coordinates
    assert trustworthiness(DIGITS, flat) < 0.9
    assert trustworthiness(DIGITS, run(DIGITS).coordinates) > 0.97
    assert "umap" not in sys.modules
    assert umap_process.run(Job(), os.nice, 0) > os.nice(0) or os.nice(0) == 19


@pytest.mark.parametrize("rows", [DIGITS, np.random.default_rng(0).random((4500, 3))])
def test_the_seed_alone_decides_the_map(rows):
    with ThreadPoolExecutor() as pool:
        one, same, other = pool.map(lambda seed: run(rows, seed=seed).coordinates, [1, 1, 2])
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


def test_orientation_stays_put_and_min_dist_spreads_the_points():
    tight = run(DIGITS, neighbors=10, min_dist=0).coordinates
    loose = run(DIGITS, neighbors=40, min_dist=1).coordinates
    assert all(np.corrcoef(tight[:, axis], loose[:, axis])[0, 1] > 0.6 for axis in range(2))

    def nearest_gap(points):
        return np.median(np.sort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1])

    assert nearest_gap(loose) > 2 * nearest_gap(tight)


def test_copies_stay_together():
    result = run(np.eye(7).repeat(30, axis=0), neighbors=15)
    points = result.coordinates.reshape(7, 30, 2)
    assert np.isfinite(points).all()
    assert (points == points[:, :1]).all()
    assert len(np.unique(points[:, 0], axis=0)) == 7
    assert "lowered to 6" in result.notices[-1]


@pytest.mark.parametrize("dimensions", [1, 2, 5])
@pytest.mark.parametrize("rows", [np.arange(4), np.arange(50) + 1e9, np.arange(50) * 1e-200])
def test_one_column_spreads_along_every_axis(rows, dimensions):
    points = run(rows, dimensions=dimensions, neighbors=2).coordinates
    assert points.shape == (len(rows), dimensions)
    assert (points.std(axis=0) > 0).all()


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (np.eye(3), umap.TOO_FEW_ROWS),
        (np.ones((50, 2)), umap.TOO_FEW_ROWS),
        (np.arange(20_000), umap.TOO_MANY_LINKS),
    ],
)
def test_what_does_not_fit_is_refused(rows, problem):
    with pytest.raises(InputError) as caught:
        run(rows, neighbors=10_000)
    assert caught.value.problem is problem


def test_cancelling_keeps_the_worker_and_skips_work_that_has_not_begun(tmp_path):
    before = worker_id()

    def cancel_during(state, *call):
        seen = []
        job = Job(on_progress=lambda p: seen.append(p.text), is_cancelled=lambda: state in seen)
        with pytest.raises(CancelledError):
            umap_process.run(job, *call)

    def wait_for_gate():
        while not (tmp_path / "gate").exists():
            time.sleep(0.01)

    try:
        cancel_during(umap_process.LAYING_OUT, wait_for_gate)
        cancel_during(umap_process.WAITING, os.mkdir, tmp_path / "stale")
    finally:
        (tmp_path / "gate").touch()
    assert worker_id() == before
    assert not (tmp_path / "stale").exists()


def test_a_dead_worker_is_replaced_and_the_wait_is_explained():
    before, seen = worker_id(), []
    os.kill(before, signal.SIGKILL)
    assert worker_id(Job(on_progress=lambda progress: seen.append(progress.text))) != before
    assert umap_process.COMPILING in seen


def test_work_that_kills_every_worker_is_a_named_problem():
    with pytest.raises(InputError) as caught:
        umap_process.run(Job(), os._exit, 1)
    assert caught.value.problem is umap_process.WORKER_DIED


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_a_busy_worker_ends_with_an_unguarded_script(tmp_path, ending):
    script = tmp_path / "script.py"
    script.write_text(
        "import concurrent.futures, os, time\n"
        "from clusterdeck.engine.jobs import Job\n"
        "from clusterdeck.engine.maps import umap_process\n"
        "print(umap_process.run(Job(), sum, [1, 2]), flush=True)\n"
        "pool = concurrent.futures.ThreadPoolExecutor()\n"
        "pool.submit(umap_process.run, Job(), time.sleep, 600)\n"
        f"time.sleep(0.3)\n{ending}\n"
    )
    # The worker shares the script's pipes, so this returns only when both have ended.
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert ended.stdout == "3\n"
    assert ended.stderr == "" or ending != "pass"
