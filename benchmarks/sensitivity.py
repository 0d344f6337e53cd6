"""A slider's strip with its stable stretches, a heat map and a comparison, against refitting."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from dbscan import DBSCAN as parallel_dbscan  # noqa: N811
from scipy.optimize import linear_sum_assignment
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from benchmarks.timing import Row, timed
from clusterdeck.engine import dataset
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.cache import MemoryCache
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.sensitivity.comparison import compare
from clusterdeck.engine.sensitivity.course import along, stable
from clusterdeck.engine.sensitivity.ranges import spaced
from clusterdeck.engine.sweep import Trial, sweep

GROUPS = 8
HELD = {"min_samples": 10}


def blobs(rows: int) -> Dataset:
    centers = [(6 * (group % 4), 6 * (group // 4)) for group in range(GROUPS)]
    points = make_blobs(rows, centers=centers, cluster_std=0.5, random_state=0)[0]
    return dataset.load(points, Recipe())


def grid(data: Dataset) -> Row:
    epsilons, sizes = spaced(along(Job(), data, "dbscan", HELD).values, 20), [5, 10, 20, 40]
    given = {"min_samples": sizes, "epsilon": epsilons}
    seconds, table = timed(lambda: sweep(Job(), data, "dbscan", given, ["clusters", "agreement"]))
    points = data.feature_frame().to_numpy().copy()

    def refit() -> list[float]:
        lines = [[parallel_dbscan(points, e, size)[0] for e in epsilons] for size in sizes]
        for line in zip(*lines, strict=True):
            [adjusted_rand_score(*pair) for pair in pairwise(line)]
        return [adjusted_rand_score(*pair) for line in lines for pair in pairwise(line)]

    peer_seconds, theirs = timed(refit)
    gap = np.abs(table["agreement_epsilon"].dropna() - theirs).max()
    work = f"heat map of 20 epsilons by 4 min_samples with agreement, {len(data):,} × 2"
    quality = f"agreements differ by at most {gap:.3f} (border rows)"
    return Row(work, seconds, "PyPI dbscan, scikit-learn's ARI", peer_seconds, "≥ 2×", quality)


def strip(data: Dataset) -> Row:
    cache = MemoryCache()
    course = along(Job(cache), data, "dbscan", HELD)
    course.trial.run(Job(cache))
    before = cache._entries.currsize
    seconds, table = timed(lambda: stable(Job(cache), data, "dbscan", HELD))
    work = f"epsilon's strip of {len(course.values)} stops, index at hand, {len(data):,} × 2"
    kept = (cache._entries.currsize - before) / 1e6
    quality = f"longest stretch has {table['count'][0]} of {GROUPS} groups; {kept:.0f} MB cached"
    return Row(work, seconds, quality=quality)


def comparison(data: Dataset) -> Row:
    job = Job()
    before, after = (Trial(data, "kmeans", {"k": k}).run(job) for k in (GROUPS, GROUPS + 3))

    def ours() -> tuple[float, int]:
        found = compare(before, after)
        return found.agreement, int(found.moved.sum())

    def theirs() -> tuple[float, int]:
        labels = before.outcome.labels, after.outcome.labels
        table = pd.crosstab(*labels).to_numpy()
        stayed = table[linear_sum_assignment(table, maximize=True)].sum()
        return adjusted_rand_score(*labels), len(data) - int(stayed)

    (seconds, found), (peer_seconds, expected) = timed(ours, 3), timed(theirs, 3)
    quality = "same agreement and rows moved" if np.allclose(found, expected) else "DIFFERENT"
    work = f"compare two results, {len(data):,} rows"
    return Row(work, seconds, "scikit-learn, pandas, scipy", peer_seconds, "≥ 2×", quality)


def measure() -> Iterator[Row]:
    stable(Job(), blobs(500), "dbscan", HELD)
    medium, large = blobs(100_000), blobs(1_000_000)
    yield from (strip(medium), strip(large), grid(medium), comparison(large))
