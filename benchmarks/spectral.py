"""Spectral clustering on ten neighbours, against the quicker of scikit-learn's two solvers."""

import multiprocessing
import warnings
from collections.abc import Iterator
from unittest import mock

import numpy as np
from sklearn.cluster import SpectralClustering
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.clusters.spectral import METHOD
from clusterdeck.engine.graphs import similarity
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

LONGEST_SECONDS = 18.0


def tables(rows: int) -> Iterator[tuple[str, Matrix, Array]]:
    """The clusters touch, so that the graph is in one piece and needs its eigenvectors."""
    yield "moons", *make_moons(rows, noise=0.08, random_state=0)
    yield "blobs", *make_blobs(rows, 10, centers=8, cluster_std=3, random_state=0)


def peer(points: Matrix, k: int, solver: str) -> tuple[float, Array]:
    warnings.simplefilter("ignore")
    settings = {"affinity": "nearest_neighbors", "random_state": 0, "n_jobs": -1}
    return timed(lambda: SpectralClustering(k, eigen_solver=solver, **settings).fit_predict(points))


def quickest_peer(points: Matrix, k: int) -> tuple[str, float, Array | None]:
    """Each solver is stopped once it cannot win. ARPACK's factorisation suits few columns."""
    best = f"stopped after {LONGEST_SECONDS:.0f} s", LONGEST_SECONDS, None
    for solver in ("arpack", "lobpcg") if points.shape[1] <= 3 else ("lobpcg", "arpack"):
        with multiprocessing.get_context("spawn").Pool(1) as child:
            child.apply(peer, (points[:500], k, solver))
            running = child.apply_async(peer, (points, k, solver))
            running.wait(best[1])
            if running.ready():
                best = solver, *running.get()
    return best


def compare(name: str, points: Matrix, classes: Array) -> Row:
    k, data = int(classes.max()) + 1, features(points)
    seconds, found = timed(lambda: METHOD.run(Job(), data, k=k), repeats=2)
    solver, their_seconds, labels = quickest_peer(points, k)
    quality = f"ARI with the classes {adjusted_rand_score(classes, found.labels):.3f}"
    if labels is not None:
        quality += f", peer {adjusted_rand_score(classes, labels):.3f}"
    work = f"spectral, {name}, {len(points):,} × {points.shape[1]}"
    return Row(work, seconds, f"scikit-learn, {solver}", their_seconds, "≥ 2x", quality)


def landmarks(name: str, points: Matrix, classes: Array, exact_too: bool) -> Row:
    data, job = features(points), Job()
    settings = {"k": int(classes.max()) + 1, "graph": "full"}
    seconds, found = timed(lambda: METHOD.run(job, data, **settings))
    quality = f"ARI with the classes {adjusted_rand_score(classes, found.labels):.3f}"
    if exact_too:
        sigma = METHOD.context(job, data, settings)["sigma"]
        with mock.patch.object(similarity, "FULL_NODES", len(points)):
            exact = METHOD.run(Job(), data, **settings, sigma=sigma)
        quality += f", with all rows as nodes {adjusted_rand_score(exact.labels, found.labels):.3f}"
    work = f"spectral, full graph by landmarks, {name}, {len(points):,} × {points.shape[1]}"
    return Row(work, seconds, quality=quality)


def measure() -> Iterator[Row]:
    warm = features(np.random.default_rng(0).random((2500, 2)))
    for graph in "knn", "full":
        METHOD.run(Job(), warm, k=3, graph=graph)
    for rows in 20_000, 100_000:
        yield from (compare(*table) for table in tables(rows))
    for rows in 4000, 100_000:
        yield from (landmarks(*table, exact_too=rows == 4000) for table in tables(rows))
