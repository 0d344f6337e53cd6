"""Work on a real Dask scheduler with two worker processes gives what it gives here."""

import asyncio
import contextlib
import gc
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine.clusters.centers.gap import gap_statistic
from clusterdeck.engine.maps import autoencoder, tsne
from clusterdeck.engine.remote import scheduler, shelf
from clusterdeck.engine.running import batches
from clusterdeck.engine.running.batches import Batch, each
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.sensitivity.course import Course, stable
from clusterdeck.engine.sweep import Trial, readings, sweep
from clusterdeck.engine.trust.verdict import verdict_on
from tests.builders import features
from tests.scheduler.units import (
    child_process,
    converging,
    count_traces,
    held,
    slow_who,
    threads_used,
    who,
)
from tests.scheduler.work import MANY, blobs, is_done_here, problem_of
from tests.waiting import wait_until

BASKETS = [list(np.random.default_rng(n).choice(list("abcdefgh"), 4)) for n in range(200)]


def tasks_of(cluster):
    keys = cluster.client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
    return [key for key in keys if key.startswith("clusterdeck")]


@pytest.mark.parametrize(
    ("data", "method", "given"),
    [
        (blobs(0), "kmeans", {"k": range(2, 7), "seed": [0, 1]}),
        (blobs(0), "dbscan", {"epsilon": np.linspace(0.05, 1, 40)}),
        (blobs(0, 90), "tsne", {"perplexity": [5, 10]}),
        (cd.load(BASKETS), "rules", {"minsup": [0.02, 0.05, 0.1], "minconf": [0.3, 0.5]}),
    ],
    ids=["kmeans", "dbscan", "tsne", "rules"],
)
def test_sweeps_are_the_same_as_here(executor, never_here, data, method, given):
    scores = ["agreement", *{"tsne": ["kl"], "rules": ["count"]}.get(method, ["adjusted_rand"])]
    far = sweep(Job(executor=executor), data._dataset, method, given, scores)
    pd.testing.assert_frame_equal(far, data.sweep(method, scores=scores, **given), check_exact=True)


@pytest.mark.parametrize("method", ["kmeans", "dbscan"])
def test_stability_and_the_verdict_are_the_same_as_here(executor, never_here, method):
    data, said = blobs(1), set()
    job = Job(on_progress=lambda progress: said.add(progress.text), executor=executor)
    far, here = verdict_on(job, data._dataset, method, {}), data.verdict(method)
    assert far.describe() == here.describe()
    assert np.array_equal(far.confidence, here.confidence)
    assert far.consensus.equals(here.consensus)
    assert far.dependence.equals(here.dependence)
    assert {"Clustering resamples", "Comparing with references"} <= said


def test_a_course_ends_at_the_pattern_limit_as_it_does_here(executor, never_here):
    data, given = cd.load(BASKETS), {"minsup": np.arange(1, 100) / 200, "limit": 40}
    far = stable(Job(executor=executor), data._dataset, "itemsets", given)
    assert len(far)
    assert far.equals(data.stable("itemsets", **given))


def test_only_a_costly_strip_is_filled_there(cluster, executor):
    trial, before = Trial(blobs(8)._dataset, "dbscan", {}), cluster.pieces_sent()
    for name, values, pieces in ("epsilon", [0.1, 0.2], 0), ("min_samples", [3, 4], 2):
        course, job, found = Course(trial, name, values), Job(executor=executor), {}
        assert list(course.fill(job, found, [1, 0])) == [1, 0]
        assert course.known(job) == found
        assert cluster.pieces_sent() == before + pieces


def test_the_gap_statistic_is_the_same_as_here(executor, never_here):
    points = features(make_blobs(45, centers=3, random_state=0)[0])
    far, here = (gap_statistic(Job(executor=it), points, 0) for it in (executor, None))
    assert np.array_equal([far.gaps, far.errors], [here.gaps, here.errors])


def test_a_large_fit_is_done_there_and_is_then_at_hand_here(executor, monkeypatch):
    points = features(make_blobs(200, random_state=0)[0])
    here = tsne.METHOD.run(Job(), points).coordinates
    monkeypatch.setattr(batches, "FAR_ROWS", 200)
    monkeypatch.setattr(tsne, "Layout", None)
    job = Job(executor=executor)
    assert np.array_equal(tsne.METHOD.run(job, points).coordinates, here)
    assert len(
        tsne.kl_curve(job, points, tsne.METHOD.resolve(tsne.METHOD.context(job, points, {})))
    )


def test_so_is_an_autoencoder(executor, monkeypatch):
    points = features(make_blobs(50, 3, random_state=0)[0])
    here = autoencoder.METHOD.run(Job(), points, training_steps=20).coordinates
    monkeypatch.setattr(batches, "FAR_ROWS", 50)
    monkeypatch.setattr(autoencoder, "Network", None)
    far = autoencoder.METHOD.run(Job(executor=executor), points, training_steps=20)
    assert np.array_equal(far.coordinates, here)


def test_its_progress_and_frames_come_back(executor, tmp_path):
    data, said, frames = features(np.arange(batches.FAR_ROWS)), [], []

    def show(frame):
        frames.append(frame)
        (tmp_path / "gate").touch()

    job = Job(on_progress=said.append, on_frame=show, executor=executor)
    assert batches.whole(job, converging, data, tmp_path) != os.getpid()
    assert np.array_equal(frames, [data.values * 2])
    assert ("Converging", 0.5) in [(progress.text, progress.share) for progress in said]
    assert batches.whole(job, converging, features([1, 2]), tmp_path) == os.getpid()


def test_data_is_sent_once_and_results_are_kept_here(cluster, never_here):
    data, before = blobs(2).on(cluster.client), cluster.pieces_sent()
    table = data.sweep("kmeans", **MANY)
    # The features, and the label column.
    assert cluster.pieces_sent() == before + 2
    data.sweep("dbscan", epsilon=[0.1, 0.2])
    data.verdict("kmeans", k=3)
    assert data.flow("kmeans", k=[2, 3, 4]).equals(blobs(2).flow("kmeans", k=[2, 3, 4]))
    assert cluster.pieces_sent() == before + 2
    data._executor.link.submit = None
    assert data.sweep("kmeans", **MANY).equals(table)


@pytest.mark.parametrize("bound", ["IDLE_SECONDS", "MOST_BYTES"])
def test_unused_data_leaves_the_cluster(cluster, executor, monkeypatch, bound):
    def stored():
        return {key for keys in cluster.client.has_what().values() for key in keys}

    before = stored()
    list(each(Job(executor=executor), Batch("Asking", who, [0], (features([len(bound)]),))))
    (piece,) = (key for key in stored() - before if not key.startswith("clusterdeck"))
    monkeypatch.setattr(shelf, "_REST_SECONDS", 0)
    monkeypatch.setattr(shelf, bound, 0)
    wait_until(lambda: piece not in stored())


def test_each_worker_builds_an_index_once_and_results_come_in_order(executor):
    batch, shares = Batch("Asking", slow_who, range(12), (features([1, 2, 3]),)), []
    job = Job(on_progress=lambda progress: shares.append(progress.share), executor=executor)
    units, indexes = zip(*each(job, batch), strict=True)
    assert units == tuple(range(12))
    assert len(set(indexes)) == len({process for process, _ in indexes}) == 2
    assert shares == sorted(shares)
    assert len(set(shares)) > 2


def test_tiny_units_travel_together(executor, monkeypatch):
    submit, tasks = executor.link.submit, []
    monkeypatch.setattr(executor.link, "submit", lambda *task: tasks.append(1) or submit(*task))
    found = each(Job(executor=executor), Batch("Asking", who, range(2000), (features([1]),)))
    assert [unit for unit, _ in found] == list(range(2000))
    assert len(tasks) < 200


def test_a_worker_keeps_to_its_threads_and_may_start_the_process_that_umap_needs(executor):
    job = Job(executor=executor)
    assert batches.aside(job, "Asking", threads_used, [0]) == [1]
    assert batches.aside(job, "Asking", child_process, [0]) == [True]


def test_a_refused_setting_arrives_as_itself_or_as_a_gap(executor, never_here):
    trial, axes = Trial(blobs(0)._dataset, "kmeans", {}), {"k": [2, 999, "x", 3]}
    jobs = Job(executor=executor), Job()
    far, here = (problem_of(list, readings(job, trial, axes, None)) for job in jobs)
    assert far is here
    far, here = ([r.failure for r in readings(job, trial, axes, None, gaps=True)] for job in jobs)
    assert far == here
    assert [*map(bool, far)] == [False, True, True, False]


def test_cancelling_stops_the_running_tasks_and_drops_the_rest(cluster, executor, tmp_path):
    job = Job(is_cancelled=lambda: count_traces(None, 0, tmp_path) == 2, executor=executor)
    with pytest.raises(CancelledError):
        list(each(job, Batch("Holding", held, range(50), (tmp_path,))))
    wait_until(lambda: len(list(tmp_path.glob("ended*"))) >= 2 and not tasks_of(cluster))
    assert count_traces(None, 0, tmp_path) <= 2 * scheduler.TASKS_PER_THREAD


def test_cancelling_while_results_are_fetched_spares_other_jobs_and_later_ones(cluster):
    def work(job):
        return batches.aside(job, "Asking", who, [0], features(np.arange(3)))[0][0]

    with contextlib.closing(scheduler.Scheduler(cluster.address)) as own:
        client, cancelled = own.link._client, threading.Event()
        # Dask fetches the results of all jobs in one request, which waits here.
        gate = client._gather_semaphore = asyncio.Semaphore(0)
        with ThreadPoolExecutor() as threads:
            dropped = threads.submit(work, Job(is_cancelled=cancelled.is_set, executor=own))
            other = threads.submit(work, Job(executor=own))
            try:
                wait_until(lambda: len(client._gather_keys or ()) == 2)
                cancelled.set()
                wait_until(lambda: own.link.tasks < 2)
            finally:
                own.link._loop.call_soon_threadsafe(gate.release)
            assert isinstance(dropped.exception(120), CancelledError)
            assert other.result(120) == 0
        assert work(Job(executor=own)) == 0


def test_a_long_batch_lets_another_job_go_ahead(cluster, executor, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "CROWDED_SECONDS", np.inf)

    def run(work, units):
        return batches.aside(Job(executor=executor), "Holding", work, units, tmp_path)

    with ThreadPoolExecutor() as threads:
        try:
            long = threads.submit(run, held, range(50))
            wait_until(lambda: count_traces(None, 0, tmp_path) == 2 and len(tasks_of(cluster)) == 4)
            short = threads.submit(run, count_traces, [0])
            wait_until(
                lambda: (
                    sum(
                        cluster.client.run(
                            lambda dask_worker: len(dask_worker.state.ready)
                        ).values()
                    )
                    == 3
                )
            )
            for trace in list(tmp_path.glob("began*")):
                (tmp_path / trace.name.replace("began", "gate")).touch()
            assert short.result(120)[0] <= 3
        finally:
            (tmp_path / "gate").touch()
        assert len(long.result()) == 50


def test_only_work_on_few_rows_leaves_a_crowded_cluster(executor, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "CROWDED_SECONDS", 0)
    job, said = Job(executor=executor), []
    with ThreadPoolExecutor() as threads:
        try:
            threads.submit(batches.aside, job, "Holding", held, range(2), tmp_path)
            wait_until(lambda: count_traces(None, 0, tmp_path) == 2)
            assert is_done_here(executor)
            large = threads.submit(is_done_here, executor, batches.FAR_ROWS, said.append)
            wait_until(lambda: len(said) > 2)
        finally:
            (tmp_path / "gate").touch()
        assert not large.result()


def test_a_workers_own_trouble_is_not_taken_for_its_death(executor, tmp_path):
    with pytest.raises(cd.InputError, match="No such file"):
        batches.aside(Job(executor=executor), "Holding", held, [0], tmp_path / "absent")


def test_a_cluster_object_will_do_and_is_kept_alive(never_here):
    from distributed import LocalCluster

    quiet = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    far = blobs(9).on(LocalCluster(1, threads_per_worker=1, processes=False, **quiet))
    gc.collect()
    with far._executor._given, contextlib.closing(far._executor):
        assert far.sweep("kmeans", k=[2, 3]).equals(blobs(9).sweep("kmeans", k=[2, 3]))


def test_the_commands_give_the_same(cluster, never_here, tmp_path, capsys):
    blobs(3).features.to_csv(file := tmp_path / "blobs.csv", index=False)
    for command, k in ("sweep", "2:5"), ("stable", "2:5"), ("flow", "2:4"), ("verdict", "3"):
        words, before = [command, "kmeans", str(file), "--k", k], cluster.pieces_sent()
        assert main(words) == 0
        here = capsys.readouterr()
        assert main([*words, "--scheduler", cluster.address]) == 0
        assert capsys.readouterr().out == here.out
        assert cluster.pieces_sent() > before
