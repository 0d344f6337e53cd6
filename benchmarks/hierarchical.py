"""Linkage against fastcluster, the cost of a cut, and what summarising changes."""

from collections.abc import Iterator

import fastcluster
import numpy as np
from scipy.cluster.hierarchy import fcluster
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters.hierarchical import METHOD, Params, dendrogram
from clusterdeck.engine.clusters.trees.merge_tree import merge_tree
from clusterdeck.engine.jobs import Job
from tests.builders import features

GROUPS = 8


def blobs(rows: int, columns: int, spread: float = 1.0) -> Matrix:
    return make_blobs(rows, columns, centers=GROUPS, cluster_std=spread, random_state=0)[0]


def peer_tree(points: Matrix, linkage: str) -> Matrix:
    needs_matrix = linkage in ("average", "complete")
    return (fastcluster.linkage if needs_matrix else fastcluster.linkage_vector)(points, linkage)


def exact(name: str, points: Matrix, linkage: str) -> Row:
    data = features(points)
    seconds, tree = timed(lambda: merge_tree(Job(), data, linkage), repeats=2)
    their_seconds, theirs = timed(lambda: peer_tree(points, linkage))
    quality = f"heights differ by {np.abs(tree.heights / theirs[:, 2] - 1).max():.0e} at most"
    work = f"{linkage} linkage, {name}, {len(points):,} × {points.shape[1]}"
    return Row(work, seconds, "fastcluster", their_seconds, "≥ 2x", quality)


def summarised(name: str, points: Matrix, linkage: str) -> Row:
    data = features(points)
    seconds, result = timed(lambda: METHOD.run(Job(), data, k=GROUPS, linkage=linkage))
    their_seconds, theirs = timed(lambda: peer_tree(points, linkage))
    agreement = adjusted_rand_score(fcluster(theirs, GROUPS, "maxclust"), result.labels)
    work = f"{linkage} linkage, summarised, {name}, {len(points):,} × {points.shape[1]}"
    quality = f"ARI {agreement:.3f} with the exact cut at k = {GROUPS}"
    return Row(work, seconds, "fastcluster, exact", their_seconds, quality=quality)


def cuts() -> Iterator[Row]:
    job, data = Job(), features(blobs(100_000, 2))
    seconds, tree = timed(lambda: merge_tree(job, data, "ward"))
    yield Row(
        "ward linkage, blobs, 100,000 × 2", seconds, quality=" ".join(tree.notices) or "exact"
    )
    steps = [Params(k, None, "ward") for k in range(2, 31)]
    seconds, results = timed(lambda: [METHOD.solve(job, data, step) for step in steps])
    met = sum(len(result.sizes) == step.k for result, step in zip(results, steps, strict=True))
    quality = f"{met} of {len(steps)} cuts have k clusters"
    yield Row("one cut, 100,000 rows", seconds / len(steps), target="≤ 10 ms", quality=quality)
    seconds, pictures = timed(lambda: [dendrogram(job, data, step) for step in steps])
    quality = f"{len(pictures[0].leaf_x)} leaves"
    yield Row("one dendrogram, 100,000 rows", seconds / len(steps), quality=quality)


def measure() -> Iterator[Row]:
    for linkage in ("ward", "average", "single"):
        merge_tree(Job(), features(blobs(100, 10)), linkage)
    merge_tree(Job(), features(blobs(10_001, 1)), "average")
    noise = np.random.default_rng(0).normal(size=(20_000, 10))
    yield exact("blobs", blobs(20_000, 10), "ward")
    yield exact("noise", noise, "ward")
    yield exact("blobs", blobs(50_000, 10), "ward")
    for linkage in ("centroid", "single"):
        yield exact("blobs", blobs(20_000, 10), linkage)
    for linkage in ("average", "complete"):
        yield exact("blobs", blobs(10_000, 10), linkage)
        yield summarised("overlapping", blobs(20_000, 10, spread=3), linkage)
    yield from cuts()
