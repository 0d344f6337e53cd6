"""These share one worker process, apart from those that end it, which come last."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

from clusterdeck.engine.features.principal import principal_components
from clusterdeck.engine.maps import umap
from clusterdeck.engine.maps.fuzzy import process, worker
from clusterdeck.engine.maps.nearby.start import laid_out, pca_start
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import CancelledError, Job
from tests import builders

DIGITS = load_digits().data[:600]


def run(rows, job=None, **given):
    return umap.METHOD.run(job or Job(), builders.features(rows), **given)


def worker_id(job=None):
    return process.run(job or Job(), os.getpid)


def test_keeps_neighbours_far_better_than_its_start_and_stays_out_of_this_process():
    flat = principal_components(DIGITS, 2).coordinates
    assert trustworthiness(DIGITS, flat) < 0.9
    assert trustworthiness(DIGITS, run(DIGITS).coordinates) > 0.97
    assert "umap" not in sys.modules


def test_compiling_ahead_of_need_leaves_layouts_their_priority():
    process.run(Job(), worker.compile_unasked)
    assert process.run(Job(), os.nice, 0) == os.nice(0)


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


@pytest.mark.parametrize(
    ("metric", "dimensions", "supervision"), [("euclidean", 2, "off"), ("manhattan", 3, "labels")]
)
def test_it_is_umap_learns_own_map_from_the_same_start_turned(metric, dimensions, supervision):
    random = np.random.default_rng(0)
    rows, classes = random.normal(size=(200, 5)), random.integers(-1, 3, 200).astype(np.int32)
    distances = cdist(rows, rows, metric.replace("manhattan", "cityblock"))
    # The power of two by which the worker divides them.
    distances /= 2 ** np.ceil(np.log2(np.sort(distances)[:, 1:12].mean()))
    features = replace(builders.features(rows), classes=classes)
    start = pca_start(Job(), features, metric, laid_out(Job(), features, metric), dimensions)
    start = start + np.random.default_rng(3).normal(0, 1e-3, start.shape)

    def oracle(seed):
        from umap import UMAP

        model = UMAP(12, dimensions, "precomputed", min_dist=0.2, init=start, random_state=seed)
        model.set_params(n_epochs=200, init_rescale="isotropic", compatibility_layout=False)
        return model.fit_transform(distances, classes if supervision == "labels" else None)

    given = {"metric": metric, "dimensions": dimensions, "supervision": supervision}
    ours = umap.METHOD.run(Job(), features, neighbors=12, min_dist=0.2, seed=3, **given)
    same, other = (pdist(process.run(Job(), oracle, seed)) for seed in (3, 4))
    assert np.abs(pdist(ours.coordinates) - same).max() < 1e-4
    assert np.abs(pdist(ours.coordinates) - other).max() > 0.1


def test_supervision_pulls_even_random_labels_apart_and_says_so():
    random = np.random.default_rng(0)
    classes = random.integers(-1, 2, 300).astype(np.int32)
    features = replace(builders.features(random.normal(size=(300, 4))), classes=classes)

    def purity(**given):
        result = umap.METHOD.run(Job(), features, **given)
        assert (umap.SUPERVISED in result.notices) == bool(given)
        points, known = result.coordinates[classes >= 0], classes[classes >= 0]
        return np.mean(known[cdist(points, points).argsort(axis=1)[:, 1]] == known)

    assert purity() < 0.65
    assert purity(supervision="labels") > 0.85
    with pytest.raises(InputError, match="no label column"):
        run(DIGITS, supervision="labels")


def test_copies_that_disagree_have_no_label():
    rows = builders.features([0, 0, 1, 1, 2, 2, 3, 4])
    classes = np.array([0, 1, 1, -1, 2, 2, -1, 0], np.int32)
    marks = laid_out(Job(), rows, "euclidean")
    assert umap._agreed(classes, marks)[marks.of_drawn].tolist() == [-1, -1, 1, 1, 2, 2, -1, 0]


def test_nearby_positions_of_both_sliders_use_one_neighbour_search():
    seen = []
    job = Job(on_progress=lambda progress: seen.append(progress.text))
    run(DIGITS[:150], job)
    assert "Finding nearest neighbours" in seen
    seen.clear()
    run(DIGITS[:150], job, neighbors=30, min_dist=0.5)
    assert "Finding nearest neighbours" not in seen


@pytest.mark.parametrize("metric", ["euclidean", "jaccard"])
def test_copies_stay_together(metric):
    result = run(np.eye(7).repeat(30, axis=0), neighbors=15, metric=metric)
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
            process.run(job, *call)

    def wait_for_gate():
        while not (tmp_path / "gate").exists():
            time.sleep(0.01)

    try:
        cancel_during(process.LAYING_OUT, wait_for_gate)
        cancel_during(process.WAITING, os.mkdir, tmp_path / "stale")
    finally:
        (tmp_path / "gate").touch()
    assert worker_id() == before
    assert not (tmp_path / "stale").exists()


def test_a_dead_worker_is_replaced_and_the_wait_is_explained():
    before, seen = worker_id(), []
    os.kill(before, signal.SIGKILL)
    assert worker_id(Job(on_progress=lambda progress: seen.append(progress.text))) != before
    assert process.COMPILING in seen


def test_work_that_kills_every_worker_is_a_named_problem():
    with pytest.raises(InputError) as caught:
        process.run(Job(), os._exit, 1)
    assert caught.value.problem is process.WORKER_DIED


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_a_busy_worker_ends_with_an_unguarded_script(tmp_path, ending):
    script = tmp_path / "script.py"
    script.write_text(
        "import concurrent.futures, os, time\n"
        "from clusterdeck.engine.running.jobs import Job\n"
        "from clusterdeck.engine.maps.fuzzy import process\n"
        "print(process.run(Job(), sum, [1, 2]), flush=True)\n"
        "pool = concurrent.futures.ThreadPoolExecutor()\n"
        "pool.submit(process.run, Job(), time.sleep, 600)\n"
        f"time.sleep(0.3)\n{ending}\n"
    )
    # The worker shares the script's pipes, so this returns only when both have ended.
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert ended.stdout == "3\n"
    assert ended.stderr == "" or ending != "pass"


def test_a_worker_does_not_keep_a_child_of_multiprocessing_from_ending():
    child = get_context("spawn").Process(target=umap.warm_up)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
