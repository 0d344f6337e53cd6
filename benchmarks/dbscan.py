"""Fifty values of epsilon, index included, against peers that fit each value anew."""

from collections.abc import Iterator

import numpy as np
from dbscan import DBSCAN as parallel_dbscan  # noqa: N811
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs, make_moons
from sklearn.preprocessing import scale

from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters import dbscan
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

ROWS = 100_000
VALUES = 50
MIN_SAMPLES = 10


def compare(name: str, points: Matrix, target: str, strides: tuple[int, int]) -> Iterator[Row]:
    """`strides`: scikit-learn and PyPI dbscan are timed on every so-manieth value."""
    data = features(points)
    cores = reach(Job(), ruler(Job(), data, "euclidean"), MIN_SAMPLES).cores
    # From nearly all noise to nearly none.
    epsilons = np.geomspace(*np.quantile(cores, [0.01, 0.999]), VALUES)

    def sweep() -> list[np.ndarray]:
        job = Job()
        return [
            dbscan.METHOD.run(job, data, epsilon=epsilon, min_samples=MIN_SAMPLES).labels
            for epsilon in epsilons
        ]

    dbscan.METHOD.run(Job(), features(points[:100]))
    seconds, labels = timed(sweep, repeats=2)
    work = f"DBSCAN, {VALUES} epsilons, {name}"

    def peer(title: str, stride: int) -> str:
        return title if stride == 1 else f"{title}, scaled from {VALUES // stride} values"

    some = slice(strides[0] // 2, None, strides[0])
    their_seconds, fits = timed(
        lambda: [DBSCAN(e, min_samples=MIN_SAMPLES, n_jobs=-1).fit(points) for e in epsilons[some]]
    )
    differing = sum(
        np.count_nonzero((ours < 0) != (fit.labels_ < 0))
        + len(np.setxor1d(np.flatnonzero(cores <= fit.eps), fit.core_sample_indices_))
        for ours, fit in zip(labels[some], fits, strict=True)
    )
    quality = f"{differing} core or noise rows differ from scikit-learn's"
    title = peer("scikit-learn", strides[0])
    yield Row(work, seconds, title, their_seconds * strides[0], "≥ 20x", quality)

    some = slice(strides[1] // 2, None, strides[1])
    their_seconds, _ = timed(
        lambda: [parallel_dbscan(points, e, MIN_SAMPLES) for e in epsilons[some]]
    )
    title = peer("PyPI dbscan", strides[1])
    yield Row(work, seconds, title, their_seconds * strides[1], target, quality)


def measure() -> Iterator[Row]:
    moons, _ = make_moons(ROWS, noise=0.08, random_state=0)
    yield from compare("moons 100,000 × 2", scale(moons), "≥ 4x", (5, 1))
    blobs, _ = make_blobs(ROWS, 10, centers=10, random_state=0)
    yield from compare("blobs 100,000 × 10", scale(blobs), "≥ 20x", (10, 10))
