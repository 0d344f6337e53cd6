"""k-medoids against the kmedoids package's FasterPAM, each with its own distances included."""

from collections.abc import Iterator

import kmedoids
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, pairwise_distances

from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters.kmedoids import METHOD
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

_PEER_SEEDS = 3


def blobs(rows: int, columns: int) -> Matrix:
    return make_blobs(rows, columns, centers=8, cluster_std=3, random_state=0)[0]


def against_peer(name: str, points: Matrix, k: int, metric: str = "euclidean") -> Row:
    data = features(points)
    seconds, ours = timed(lambda: METHOD.run(Job(), data, k=k, metric=metric), repeats=2)
    measuring, distances = timed(lambda: pairwise_distances(points, metric=metric))
    swapping, theirs = timed(
        lambda: [kmedoids.fasterpam(distances, k, random_state=seed) for seed in range(_PEER_SEEDS)]
    )
    excess = ours.row_values["distance_to_medoid"].sum() / np.mean([one.loss for one in theirs]) - 1
    agreement = adjusted_rand_score(min(theirs, key=lambda one: one.loss).labels, ours.labels)
    quality = f"cost {excess:+.2%} on its mean; ARI {agreement:.3f} with its best of {_PEER_SEEDS}"
    work = f"k-medoids, k = {k}, {metric}, {name}, {len(points):,} × {points.shape[1]}"
    work += ", sampled" * bool(ours.notices)
    return Row(work, seconds, "kmedoids", measuring + swapping / _PEER_SEEDS, "≥ 2x", quality)


def long_table(columns: int) -> Iterator[Row]:
    job, data = Job(), features(blobs(100_000, columns))
    seconds, found = timed(lambda: METHOD.run(job, data))
    size = f"100,000 × {columns}"
    yield Row(f"k-medoids, default k and elbow, {size}", seconds, quality=f"k = {len(found.sizes)}")
    ks = range(9, 14)
    seconds, steps = timed(lambda: [METHOD.run(job, data, k=k) for k in ks])
    met = sum(len(step.sizes) == k for step, k in zip(steps, ks, strict=True))
    quality = f"{met} of {len(ks)} steps have k clusters"
    yield Row(f"k-medoids, a step not prefetched, {size}", seconds / len(ks), quality=quality)


def measure() -> Iterator[Row]:
    METHOD.run(Job(), features(blobs(5_000, 2)), k=2)
    skewed = np.random.default_rng(0).lognormal(size=(10_000, 30))
    yield against_peer("blobs", blobs(1_000, 10), 8)
    yield against_peer("blobs", blobs(4_000, 10), 8)
    yield against_peer("blobs", blobs(4_000, 10), 20, "manhattan")
    yield against_peer("blobs", blobs(10_000, 2), 8)
    yield against_peer("blobs", blobs(10_000, 10), 8)
    yield against_peer("skewed noise", skewed, 20)
    for columns in 2, 10:
        yield from long_table(columns)
