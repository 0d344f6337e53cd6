"""This process against a Dask scheduler with two workers of one thread, on the same machine.

The workers have no cores but this machine's, so the rows show what the journeys cost.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import make_blobs

from benchmarks.timing import Row, timed
from clusterdeck.engine import dataset, results
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.remote.scheduler import Scheduler
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.sweep import sweep
from clusterdeck.engine.trust.verdict import verdict_on
from tests.scheduler.cluster import Cluster

Work = Callable[[Job, Dataset], Any]


def _sweep(method: str, scores: list[str] | None, **given: object) -> Work:
    return lambda job, data: sweep(job, data, method, given, scores).to_csv()


def _verdict(job: Job, data: Dataset) -> Any:
    return verdict_on(job, data, "kmeans", {"k": 8}).describe()


def _tsne(job: Job, data: Dataset) -> Any:
    return results.run(job, data, "tsne", {}).outcome.coordinates.tobytes()


_CASES: dict[str, tuple[int, int, Work]] = {
    "k-means sweep, 19 values of k": (50_000, 10, _sweep("kmeans", None, k=range(2, 21))),
    "k-means sweep, 4 values of k": (300, 4, _sweep("kmeans", None, k=range(2, 6))),
    "DBSCAN sweep, 500 radii": (
        20_000,
        2,
        _sweep("dbscan", ["clusters"], epsilon=np.linspace(0.01, 0.2, 500)),
    ),
    "Verdict on k-means": (20_000, 10, _verdict),
    "t-SNE sweep, 4 perplexities": (1500, 10, _sweep("tsne", None, perplexity=[5, 10, 20, 30])),
    "One t-SNE": (5000, 10, _tsne),
}


def _blobs(rows: int, columns: int, seed: int) -> Dataset:
    data = dataset.load(make_blobs(rows, columns, centers=8, random_state=seed)[0], Recipe())
    data.take("features")
    return data


def measure() -> Iterator[Row]:
    cluster = Cluster(workers=2)
    try:
        seconds, executor = timed(partial(Scheduler, cluster.address))
        yield Row("Connecting, and checking two new workers", seconds)
        for _, columns, work in _CASES.values():
            for where in None, executor:
                work(Job(executor=where), _blobs(200, columns, seed=0))
        for name, (rows, columns, work) in _CASES.items():
            data, before = _blobs(rows, columns, seed=1), cluster.pieces_sent()
            local_seconds, here = timed(partial(work, Job(), data))
            seconds, there = timed(partial(work, Job(executor=executor), data))
            same = "the same result" if there == here else "ANOTHER RESULT"
            quality = f"{same}; pieces of data sent: {cluster.pieces_sent() - before}"
            title = f"{name}, {rows:,} × {columns}, on two workers"
            yield Row(title, seconds, "this process", local_seconds, quality=quality)
        executor.close()
    finally:
        cluster.stop()
