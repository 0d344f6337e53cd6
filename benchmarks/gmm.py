"""Gaussian mixtures for k = 1 to 10, against scikit-learn at its faster number of threads."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters import gmm
from clusterdeck.engine.clusters.mixtures.criteria import criteria_up_to
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

KS = range(1, 11)
CLOUDS = 5
SEARCH = gmm.Params(1, "full", "none", 1, 10, 0).search


def clouds(rows: int, columns: int) -> Matrix:
    """Of unequal sizes, tilted, and some overlapping."""
    random = np.random.default_rng(columns)
    origins = random.choice(CLOUDS, rows, p=random.dirichlet([4] * CLOUDS))
    shapes = np.eye(columns) + random.normal(size=(CLOUDS, columns, columns)) / (2 * columns**0.5)
    centers = random.normal(size=(CLOUDS, columns)) * 7 / columns**0.75
    noise = random.normal(size=(rows, columns))
    return scale(centers[origins] + np.einsum("ri,rij->rj", noise, shapes[origins]))


def compare(name: str, points: Matrix) -> Row:
    data = features(points)
    seconds, ours = timed(lambda: criteria_up_to(Job(), data, SEARCH, KS[-1]), repeats=2)
    peer_seconds = np.inf
    # On small matrices, its threads cost more than they give.
    for threads in 1, None:
        with threadpool_limits(threads):
            took, fits = timed(lambda: [GaussianMixture(k, random_state=0).fit(points) for k in KS])
        peer_seconds = min(peer_seconds, took)
    gains = ours.log_likelihood - [fit.score(points) * len(points) for fit in fits]
    quality = (
        f"log-likelihood {gains.mean():+,.0f} on average, at worst {gains.min():+,.2f}; "
        f"BIC chooses {ours.best}"
    )
    work = f"Gaussian mixture, k = 1 to 10, {name}, {len(points):,} × {points.shape[1]}"
    return Row(work, seconds, "scikit-learn", peer_seconds, "≥ 2x", quality)


def measure() -> Iterator[Row]:
    gmm.METHOD.run(Job(), features(clouds(200, 2)))
    for rows in 20_000, 100_000:
        for columns in 2, 10:
            yield compare(f"{CLOUDS} clouds", clouds(rows, columns))
    if (diamonds := SHARED_DATA / "tables/diamonds.csv.gz").exists():
        numbers = pd.read_csv(diamonds).select_dtypes("number").sample(20_000, random_state=0)
        yield compare("diamonds", scale(numbers))

    job, data = Job(), features(clouds(100_000, 10))
    gmm.METHOD.run(job, data)
    seconds, _ = timed(lambda: [gmm.METHOD.run(job, data, k=k) for k in range(6, 11)])
    yield Row("Gaussian mixture, a step of k, 100,000 × 10", seconds / 5, target="< 0.05 s")
