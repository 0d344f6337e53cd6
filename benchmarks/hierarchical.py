"""Linkage against fastcluster, the cost of a cut, and what summarising changes."""

from collections.abc import Iterator
from unittest.mock import patch

import fastcluster
import numpy as np
from sklearn.cluster import BisectingKMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.clusters.hierarchical import METHOD
from clusterdeck.engine.clusters.trees import linkages
from clusterdeck.engine.clusters.trees.merge_tree import MergeTree, merge_tree
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

GROUPS = 8


def blobs(rows: int, columns: int, spread: float = 1.0) -> Matrix:
    return make_blobs(rows, columns, centers=GROUPS, cluster_std=spread, random_state=0)[0]


def tree(data: Features, linkage: str, metric: str = "euclidean") -> MergeTree:
    job = Job()
    return merge_tree(job, ruler(job, data, metric), linkage, 0)


def title(name: str, points: Matrix, linkage: str, metric: str = "euclidean") -> str:
    return f"{linkage} linkage, {metric}, {name}, {len(points):,} × {points.shape[1]}"


def exact(name: str, points: Matrix, linkage: str, metric: str = "euclidean") -> Row:
    data, in_place = features(points), linkage in (*linkages.GEOMETRIC, "single")
    peer = fastcluster.linkage_vector if in_place else fastcluster.linkage
    seconds, ours = timed(lambda: tree(data, linkage, metric), repeats=2)
    their_metric = metric.replace("manhattan", "cityblock")
    their_seconds, theirs = timed(lambda: peer(points, linkage, their_metric))
    quality = f"heights differ by {np.abs(ours.heights / theirs[:, 2] - 1).max():.0e} at most"
    work = title(name, points, linkage, metric)
    return Row(work, seconds, "fastcluster", their_seconds, "≥ 2x", quality)


def summarised(points: Matrix, linkage: str, metric: str, size: int) -> Row:
    """With the exact size lowered to `size`, so that the exact tree can be built too."""

    def labels() -> Array:
        return METHOD.run(Job(), features(points), k=GROUPS, linkage=linkage, metric=metric).labels

    with patch.object(linkages, "exact_size", lambda *_: size):
        seconds, ours = timed(labels)
    quality = f"ARI {adjusted_rand_score(labels(), ours):.3f} with the exact cut at k = {GROUPS}"
    work = title(f"overlapping, as {size:,} groups", points, linkage, metric)
    return Row(work, seconds, quality=quality)


def bisecting(points: Matrix, k: int) -> Row:
    """The whole tree, against scikit-learn's first `k` clusters."""
    data = features(points)
    seconds, ours = timed(lambda: METHOD.run(Job(), data, k=k, linkage="bisecting"))
    their_seconds, theirs = timed(lambda: BisectingKMeans(k, n_init=16, random_state=0).fit(points))
    sse = sum(points[ours.labels == one].var(axis=0).sum() * ours.sizes[one] for one in range(k))
    quality = f"SSE {sse / theirs.inertia_ - 1:+.2%} at k = {k}"
    work = title("overlapping", points, "bisecting")
    return Row(work, seconds, f"scikit-learn, k = {k}, 16 starts", their_seconds, "≥ 2x", quality)


def cuts() -> Iterator[Row]:
    job, points, ks = Job(), blobs(100_000, 2), range(2, 31)
    data = features(points)
    seconds, first = timed(lambda: METHOD.run(job, data, k=1))
    yield Row(title("blobs", points, "ward"), seconds, quality=" ".join(first.notices) or "exact")
    seconds, results = timed(lambda: [METHOD.run(job, data, k=k) for k in ks])
    met = sum(len(result.sizes) == k for result, k in zip(results, ks, strict=True))
    quality = f"{met} of {len(ks)} cuts have k clusters"
    yield Row("one cut, 100,000 rows", seconds / len(ks), target="≤ 10 ms", quality=quality)


def measure() -> Iterator[Row]:
    for linkage in linkages.LINKAGES:
        tree(features(blobs(100, 10)), linkage)
    tree(features(blobs(100, 50)), "ward")
    tree(features(blobs(100, 2)), "single", "manhattan")
    summarised(blobs(100, 2), "average", "euclidean", 50)
    summarised(blobs(100, 2), "average", "manhattan", 50)
    noise = np.random.default_rng(0).normal(size=(20_000, 10))
    yield exact("noise", noise, "ward")
    yield exact("blobs", blobs(50_000, 10), "ward")
    yield exact("blobs", blobs(8_000, 100), "ward")
    for linkage in ("ward", "centroid", "median", "single"):
        yield exact("blobs", blobs(20_000, 10), linkage)
    for linkage in ("average", "complete"):
        yield exact("blobs", blobs(10_000, 10), linkage)
        yield exact("noise", noise[:10_000], linkage)
    for linkage in ("weighted", "single"):
        yield exact("blobs", blobs(10_000, 10), linkage, "manhattan")
    overlapping = blobs(20_000, 10, spread=3)
    for linkage in ("ward", "average", "complete"):
        yield summarised(overlapping, linkage, "euclidean", 2_000)
    yield summarised(overlapping, "average", "manhattan", 2_000)
    yield bisecting(blobs(100_000, 10, spread=3), 30)
    yield from cuts()
