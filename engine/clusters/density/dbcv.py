"""Density-based clustering validation, after Moulavi, Jaskowiak, Campello, Zimek and Sander (2014).

A cluster is good if its thinnest inner link is much shorter than the way to any other cluster.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import OwnScore, Sampled
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.distances.links import line_tasks, nearest
from clusterdeck.engine.distances.ruler import Ruler, distinct_under, ruler
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job

_MOST_ROWS = 5000
_FEWEST_ROWS = 500
_LEAST_PER_CLUSTER = 16
# Of more clusters than this in a sample, only some are scored.
_MOST_CLUSTERS = 100


def dbcv_score(solve: Callable[[Job, Features, Any], Clustering]) -> OwnScore[Features, Any]:
    """The score of what `solve` finds, in the method's `metric` if it has one."""

    def compute(job: Job, features: Features, params: Any) -> float | Sampled | None:
        measure = ruler(job, features, getattr(params, "metric", "euclidean"))
        varying = int(np.count_nonzero((features.values != features.values[0]).any(axis=0)))
        return dbcv(job, measure, solve(job, features, params), max(varying, 1))

    return OwnScore("DBCV", "−1 to 1; higher is better", compute, noise="noise rows count as 0")


def dbcv(
    job: Job, measure: Ruler, clustering: Clustering, dimension: int
) -> float | Sampled | None:
    """Copies of a row add to their cluster's weight, but are one point in its density."""
    sizes, labels = clustering.sizes, clustering.labels
    if len(sizes) < 2:
        return None
    random = np.random.default_rng(0)
    rows = np.sort(distinct_under(job, measure).firsts)
    rows = rows[labels[rows] != NOISE]
    most = int(np.clip(measure.exact_rows // 8, _FEWEST_ROWS, _MOST_ROWS))
    weights, quotas = sizes.astype(float), np.bincount(labels[rows], minlength=len(sizes))
    counts, sampled = quotas, len(rows) > most
    if sampled:
        rows = random.permutation(rows)
        wanted = np.ones(len(sizes), np.bool_)
        if len(sizes) > _MOST_CLUSTERS:
            weights, wanted = _some_clusters(job, measure, rows, labels, sizes)
        shares = np.ceil(counts * (most / counts[wanted].sum())).astype(np.int64)
        quotas = np.minimum(counts, np.maximum(shares, _LEAST_PER_CLUSTER)) * wanted
    rows = rows[np.argsort(labels[rows], kind="stable")]
    present = np.flatnonzero(quotas)
    firsts = np.cumsum(counts) - counts

    insides = []
    for cluster in present:
        job.check()
        insides.append(_Inside.of(measure, rows[firsts[cluster] :][: quotas[cluster]], dimension))
    # A lone row is no cluster, and scores 0 as it does in the silhouette.
    validities = _validities(measure, insides) * (sizes[present] > 1)
    value = float(validities @ weights[present] / len(labels))
    return Sampled(value, int(quotas.sum())) if sampled else value


def _some_clusters(
    job: Job, measure: Ruler, rows: Indices, labels: Codes, sizes: Indices
) -> tuple[Vector, Mask]:
    """Clusters drawn by size, with the rows that each stands for; and those with their rivals."""
    draws, total = _MOST_CLUSTERS // 2, sizes.sum()
    drawn = np.searchsorted(np.cumsum(sizes), (np.arange(draws) + 0.5) * (total / draws))
    weights = np.bincount(drawn, minlength=len(sizes)) * (total / draws)
    wanted = weights > 0
    others = rows[~wanted[labels[rows]]][: math.ceil(measure.exact_rows**2 / 50 / draws)]
    clusters, members = np.unique(labels[rows], return_index=True)
    if len(others):
        rivals, _ = nearest(job, measure, rows[members[wanted[clusters]]], others, 1)
        wanted[labels[others[rivals]]] = True
    return weights, wanted


@dataclass(frozen=True, slots=True, eq=False)
class _Inside:
    """The inner rows of a cluster's spanning tree, their core distances, and its longest link."""

    rows: Indices
    cores: Vector
    sparseness: float

    @classmethod
    def of(cls, measure: Ruler, rows: Indices, dimension: int) -> "_Inside":
        if len(rows) == 1:
            return cls(rows, np.zeros(1), 0.0)
        distances = measure.between(rows, rows)
        cores, weights = np.empty((2, len(rows)))
        parents = np.empty(len(rows), np.int64)
        _all_points_cores(distances, dimension, cores)
        _grow(distances, cores, parents, weights)
        parents, weights = parents[1:], weights[1:]
        inner = np.bincount(parents, minlength=len(rows)) + (np.arange(len(rows)) > 0) > 1
        inner_links = inner[1:] & inner[parents]
        # A pair has no inner row, and a star no inner link. Then all of them count.
        inner |= not inner.any()
        sparseness = weights[inner_links].max() if inner_links.any() else weights.max()
        return cls(rows[inner], cores[inner], float(sparseness))


def _validities(measure: Ruler, insides: list[_Inside]) -> Vector:
    rows = np.concatenate([inside.rows for inside in insides])
    cores = np.concatenate([inside.cores for inside in insides])
    counts = [len(inside.rows) for inside in insides]
    separations = np.full(len(insides), np.inf)
    owners = np.repeat(np.arange(len(insides)), counts)
    lines = measure.against(rows)
    for start, stop in line_tasks(measure, len(rows), len(rows)):
        _separate(lines(rows[start:stop]), start, cores, owners, separations)
    sparseness = np.array([inside.sparseness for inside in insides])
    larger = np.maximum(np.maximum(separations, sparseness), np.finfo(float).tiny)
    validities: Vector = (separations - sparseness) / larger
    return validities


@kernel(fastmath=True)
def _all_points_cores(distances: Matrix, dimension: int, cores: Vector) -> None:
    """The power mean of order `-dimension`, of ratios to the least distance lest it overflow."""
    for row in range(len(distances)):
        least, total = 1e308, 0.0
        for distance in distances[row]:
            least = min(least, distance if distance > 0 else 1e308)
        for distance in distances[row]:
            if distance > 0:
                total += (least / distance) ** dimension
        cores[row] = least * (total / (len(distances) - 1)) ** (-1 / dimension) if total else 0.0


@kernel()
def _grow(distances: Matrix, cores: Vector, parents: Indices, weights: Vector) -> None:
    """Prim's tree from row 0. Which rows are inner depends on ties: the nearer pair wins those."""
    count = len(cores)
    outside, lengths = np.empty(count, np.int64), np.empty(count)
    for row in range(count):
        outside[row], weights[row], lengths[row] = row, np.inf, np.inf
    for done in range(1, count):
        newest, best = outside[done - 1], done
        least = shortest = np.inf
        for slot in range(done, count):
            row = outside[slot]
            length = distances[newest, row]
            weight = max(length, cores[row], cores[newest])
            if weight < weights[row] or (weight == weights[row] and length < lengths[row]):
                weights[row], lengths[row], parents[row] = weight, length, newest
            if weights[row] < least or (weights[row] == least and lengths[row] < shortest):
                least, shortest, best = weights[row], lengths[row], slot
        outside[done], outside[best] = outside[best], outside[done]


@kernel()
def _separate(
    lines: Matrix, first: int, cores: Vector, owners: Indices, separations: Vector
) -> None:
    for row in range(first, first + len(lines)):
        least = separations[owners[row]]
        for other in range(len(cores)):
            if lines[row - first, other] < least and owners[other] != owners[row]:
                least = min(least, max(lines[row - first, other], cores[row], cores[other]))
        separations[owners[row]] = least
