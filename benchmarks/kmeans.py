"""The sweep over k = 2 to 20, against peers that run ten starts for each k."""

import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale
from sklearnex.cluster import KMeans as IntelKMeans

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters import kmeans
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

ROWS = 100_000
KS = range(2, 21)

# Run in a process of its own, so that the peak memory is that of this work alone.
MILLION = """
import time, numpy as np
from benchmarks.timing import peak_megabytes
from clusterdeck.engine.clusters import kmeans
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
random = np.random.default_rng(0)
rows = random.normal(size=(10**6, 10)) + random.uniform(-8, 8, (8, 10))[np.arange(10**6) % 8]
data = features(rows)
kmeans.METHOD.run(Job(), features(rows[:100]))
start = time.perf_counter()
kmeans.elbow(Job(), data, 10, 0)
print(time.perf_counter() - start)
print(peak_megabytes())
"""


def tables() -> Iterator[tuple[str, Matrix]]:
    yield "blobs", scale(make_blobs(ROWS, 10, centers=8, random_state=0)[0])
    yield "overlapping", scale(make_blobs(ROWS, 10, centers=12, cluster_std=5, random_state=1)[0])
    random = np.random.default_rng(0)
    rare = make_blobs(ROWS, 10, centers=5, random_state=2)[0]
    rare[:120] += np.repeat(random.normal(scale=60, size=(6, 10)), 20, axis=0)
    yield "rare far groups", rare
    if (diamonds := SHARED_DATA / "tables/diamonds.csv.gz").exists():
        yield "diamonds", scale(pd.read_csv(diamonds).select_dtypes("number"))


def compare(name: str, points: Matrix, peers: dict[str, type]) -> Iterator[Row]:
    data = features(points)
    seconds, curve = timed(lambda: kmeans.elbow(Job(), data, 10, 0), repeats=3)
    work = f"k-means, k = 2 to 20, {name}, {len(points):,} × {points.shape[1]}"
    for title, peer in peers.items():
        their_seconds, their_sse = timed(
            lambda peer=peer: [peer(k, n_init=10, random_state=0).fit(points).inertia_ for k in KS]
        )
        excess = curve.sse[1:] / their_sse - 1
        quality = f"SSE {excess.mean():+.2%} on average, at worst {excess.max():+.2%}"
        yield Row(work, seconds, title, their_seconds, "≥ 10x", quality)


def one_column() -> Row:
    column = np.random.default_rng(0).lognormal(size=(10**6, 1))
    seconds, found = timed(lambda: kmeans.METHOD.run(Job(), features(column), k=10))
    their_seconds, peer = timed(lambda: IntelKMeans(10, n_init=10, random_state=0).fit(column))
    excess = np.square(column - found.centers[found.labels]).sum() / peer.inertia_ - 1
    work = "k-means, exact in one column, k = 10, 1,000,000 × 1"
    return Row(work, seconds, "scikit-learn-intelex", their_seconds, quality=f"SSE {excess:+.2%}")


def constrained(points: Matrix) -> Row:
    """Two halves of the table are kept apart, which cuts through most clusters."""
    left = points[:, 0] < np.median(points[:, 0])
    pair = np.flatnonzero(left), np.flatnonzero(~left)
    seconds, found = timed(
        lambda: kmeans.METHOD.run(Job(), features(points), k=8, cannot_link=[pair])
    )
    shared = np.intersect1d(found.labels[left], found.labels[~left])
    work = f"k-means, cannot-link between two halves, {len(points):,} × {points.shape[1]}"
    return Row(work, seconds, quality=f"{len(shared)} clusters hold rows of both")


def measure() -> Iterator[Row]:
    kmeans.METHOD.run(Job(), features(np.arange(100)), cannot_link="0/1")
    for name, points in tables():
        # The slower peer runs on two tables only, to keep the suite short.
        slow = {"scikit-learn": KMeans} if name in ("blobs", "diamonds") else {}
        yield from compare(name, points, {**slow, "scikit-learn-intelex": IntelKMeans})

    data = features(next(tables())[1])
    seconds, result = timed(lambda: kmeans.METHOD.run(Job(), data), repeats=3)
    quality = f"finds {len(result.sizes)} of 8 blobs"
    yield Row(f"k-means, default k, {ROWS:,} × 10", seconds, quality=quality)

    yield one_column()
    yield constrained(data.values)

    seconds, peak = subprocess.check_output([sys.executable, "-c", MILLION], text=True).split()
    work = "k-means, k = 1 to 20, 1,000,000 × 10"
    yield Row(work, float(seconds), target="< 2 GB", quality=f"peak {peak} MB")
