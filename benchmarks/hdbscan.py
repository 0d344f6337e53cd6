"""HDBSCAN against fast_hdbscan, the steps of the density sliders, and the scan's approximation."""

from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
from fast_hdbscan import HDBSCAN
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters import anomalies, dbscan, hdbscan
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

SIZES = {"min_cluster_size": 100, "min_samples": 15}


def table(rows: int, columns: int) -> Matrix:
    if columns == 2:
        return scale(make_moons(rows, noise=0.08, random_state=0)[0])
    return scale(make_blobs(rows, columns, centers=10, cluster_std=1.5, random_state=0)[0])


def against_peer(points: Matrix) -> Row:
    data = features(points)
    seconds, found = timed(lambda: hdbscan.METHOD.run(Job(), data, **SIZES))
    # Unlike us and scikit-learn, it does not count a row among its own neighbours.
    peer = HDBSCAN(**SIZES | {"min_samples": SIZES["min_samples"] - 1})
    peer.fit(points[:500])
    theirs, labels = timed(lambda: peer.fit_predict(points))
    work = f"HDBSCAN, {len(points):,} × {points.shape[1]}, index included"
    quality = f"ARI {adjusted_rand_score(labels, found.labels):.4f}"
    return Row(work, seconds, "fast_hdbscan", theirs, "≥ 2x", quality)


def slider_steps(points: Matrix, method: Method[Any, Any, Any], name: str) -> Row:
    job, data = Job(), features(points)
    context = method.context(job, data, {})
    held = {each: context[each] for each in method.params}
    times = [
        timed(lambda stop=stop: method.run(job, data, **held | {name: stop}))[0]
        for stop in context.stops(name)[::5]
    ]
    scoring, _ = timed(lambda: method.scores["dbcv"].compute(job, data, method.resolve(context)))
    work = f"{method.title}, median step of {name}, {len(points):,} × {points.shape[1]}"
    quality = f"slowest {max(times):.3f} s; DBCV takes {scoring:.2f} s"
    return Row(work, float(np.median(times)), quality=quality)


def approximation(points: Matrix) -> Iterator[Row]:
    data, jobs = features(points), (Job(), Job())
    for method in dbscan.METHOD, hdbscan.METHOD, anomalies.METHOD:
        context = method.context(jobs[0], data, {"metric": "manhattan"})
        seconds, found = timed(lambda m=method, c=context: m.solve(jobs[0], data, m.resolve(c)))
        with mock.patch.object(Ruler, "exact_rows", 2 * len(points)):
            exact = method.solve(jobs[1], data, method.resolve(context))
        shared = ", on DBSCAN's index" if method is hdbscan.METHOD else ""
        work = f"{method.title}, Manhattan, {len(points):,} × {points.shape[1]}, sampled{shared}"
        agreement = adjusted_rand_score(exact.labels, found.labels)
        yield Row(work, seconds, quality=f"ARI {agreement:.4f} with the exact result")


def measure() -> Iterator[Row]:
    small = features(table(300, 2))
    for method in hdbscan.METHOD, anomalies.METHOD:
        for metric in "euclidean", "manhattan":
            params = method.resolve(method.context(Job(), small, {"metric": metric}))
            method.scores["dbcv"].compute(Job(), small, params)
    for rows in 20_000, 100_000:
        for columns in 2, 10:
            yield against_peer(table(rows, columns))
    yield slider_steps(table(100_000, 2), hdbscan.METHOD, "min_cluster_size")
    yield slider_steps(table(100_000, 2), anomalies.METHOD, "radius")
    yield slider_steps(table(100_000, 10), anomalies.METHOD, "radius")
    touching, _ = make_blobs(40_000, 10, centers=8, cluster_std=2.2, random_state=0)
    yield from approximation(touching)
