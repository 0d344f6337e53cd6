"""Mutual reachability under a distance, or in so many columns, that no spatial index serves.

All pairs are measured where that is affordable. Otherwise the rows are assigned to sampled
landmarks, and each is measured against those that share a landmark with it.
"""

import math
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.distances.links import nearest, spanning_edges
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.neighbors.spanning_tree import join_pairs
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import in_waves

TOO_MANY_NEIGHBORS = Problem(
    "min_samples is {min_samples:,}, but with {metric} distance and this many rows it can be "
    "{most:,} at most. Lower it, or use euclidean distance on fewer columns."
)

# Rows times neighbours that may be listed.
MOST_LISTED = 10**7
_ALWAYS_ALLOWED = 100
# The fewest and most landmarks that a row belongs to, and the fewest neighbours listed for it.
_HOMES = 12, 64
_LISTED = 16
# Bridges that are shortened, the rows across by which a shore is found, and a shore's rows.
_SHORTENED = 50
_SIGHTED = 100
_SHORE = 1000

Edges = tuple[Indices, Indices, Vector]


@dataclass(frozen=True, slots=True, eq=False)
class Scan:
    """As `Reach`, by position among the scanned rows, and with edges in any order."""

    edges: Edges
    cores: Vector
    reaches: Vector
    anchors: Indices
    # How many there were, or 0 if all pairs were measured.
    landmarks: int


def scan(job: Job, ruler: Ruler, rows: Indices, copies: Indices, min_samples: int) -> Scan:
    """`rows` are distinct, and each stands for so many `copies`."""
    total, own = len(rows), np.arange(len(rows))
    count, most = min(min_samples, total), max(MOST_LISTED // total, _ALWAYS_ALLOWED)
    if count > most:
        raise TOO_MANY_NEIGHBORS.error(min_samples=min_samples, metric=ruler.metric, most=most)
    # Cores and tree take a pass over the pairs each.
    if total <= ruler.exact_rows // 2:
        found, distances = nearest(job, ruler, rows, rows, count)
        cores = _cores(copies[found], distances, min_samples)
        reaches, anchors = _cheapest(found, distances, cores)
        return Scan(spanning_edges(job, ruler, rows, cores), cores, reaches, anchors, 0)

    # At the fewest homes, assigning the rows is as much work as measuring them after it.
    size = min(math.isqrt(_HOMES[0] * total), total)
    affordable = min(ruler.exact_rows**2 * size // (4 * total**2), MOST_LISTED // total)
    shared = min(int(np.clip(affordable, *_HOMES)), size)
    landmarks = np.random.default_rng(0).choice(total, size, replace=False)
    homes, ways = nearest(job, ruler, rows, rows[landmarks], shared)
    found, distances, cores = _nearby(job, ruler, rows, copies, landmarks, homes, min_samples)
    reaches, anchors = _cheapest(found, distances, cores)

    def linked(ends: Indices, lengths: Matrix) -> Edges:
        weights = np.maximum(np.maximum(lengths, cores[ends]), cores[:, None])
        return own.repeat(ends.shape[1]), ends.ravel(), weights.ravel()

    # Links to near rows make islands, and links through the landmarks bridge the gaps.
    islands = own.copy()
    inner = _thinned(linked(found, distances), islands)
    one, other, spans = spanning_edges(job, ruler, rows[landmarks], cores[landmarks])
    bridges = _joined(
        (landmarks[one], landmarks[other], spans), linked(landmarks[homes[:, :3]], ways[:, :3])
    )
    shortened = _shortened(job, ruler, rows, cores, islands, _thinned(bridges, islands.copy()))
    edges = _thinned(_joined(inner, bridges, shortened), own.copy())
    return Scan(edges, cores, reaches, anchors, size)


def _cores(copies: Indices, distances: Matrix, min_samples: int) -> Vector:
    ranks = (np.cumsum(copies, axis=1) < min_samples).sum(axis=1)
    cores: Vector = distances[np.arange(len(distances)), ranks]
    return cores


def _cheapest(found: Indices, distances: Matrix, cores: Vector) -> tuple[Vector, Indices]:
    """Each row's least radius to a core row among those `found`, and that row."""
    costs = np.maximum(distances, cores[found])
    cheapest = np.arange(len(found)), costs.argmin(axis=1)
    return costs[cheapest], found[cheapest]


def _nearby(
    job: Job,
    ruler: Ruler,
    rows: Indices,
    copies: Indices,
    landmarks: Indices,
    homes: Indices,
    min_samples: int,
) -> tuple[Indices, Matrix, Vector]:
    """Each row's nearest among those that share its first landmark, and its core distance."""
    total = len(rows)
    count = min(max(min_samples, _LISTED), total)
    listed = min(count, max(MOST_LISTED // (3 * total), _LISTED))
    found, distances = np.empty((total, listed), np.int64), np.empty((total, listed))
    cores = np.empty(total)
    order = np.argsort(homes.ravel(), kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(homes.ravel(), minlength=len(landmarks))))
    everyone, enough = ruler.against(rows), min(4 * count, total)

    def work(landmark: int) -> None:
        members, ranks = np.divmod(order[starts[landmark] : starts[landmark + 1]], homes.shape[1])
        asked = members[ranks == 0]
        if len(members) < enough:
            line = everyone(rows[landmarks[landmark : landmark + 1]])[0]
            members = np.union1d(members, np.argpartition(line, enough - 1)[:enough])
        # A job of its own, because only the calling thread may report.
        near, lengths = nearest(Job(), ruler, rows[asked], rows[members], count)
        cores[asked] = _cores(copies[members[near]], lengths, min_samples)
        found[asked], distances[asked] = members[near[:, :listed]], lengths[:, :listed]

    in_waves(job, "Finding the nearest rows", work, range(len(landmarks)))
    return found, distances, cores


def _shortened(
    job: Job, ruler: Ruler, rows: Indices, cores: Vector, islands: Indices, bridges: Edges
) -> Edges:
    """The bridges between the largest islands, moved to where the two shores are closest."""
    sizes = np.bincount(islands)[islands]
    largest = np.argsort(-np.minimum(sizes[bridges[0]], sizes[bridges[1]]), kind="stable")
    chosen = largest[:_SHORTENED]
    sources, targets, weights = bridges[0][chosen], bridges[1][chosen], bridges[2][chosen]

    def shore(island: Indices, across: Indices) -> Indices:
        gaps = nearest(job, ruler, rows[island], rows[across[:_SIGHTED]], 1)[1][:, 0]
        return island[np.argsort(gaps, kind="stable")[:_SHORE]]

    random = np.random.default_rng(0)
    for at, ends in enumerate(zip(sources, targets, strict=True)):
        ours, theirs = (np.flatnonzero(islands == islands[end]) for end in ends)
        there = shore(theirs, shore(ours, random.permutation(theirs)))
        here = shore(ours, there)
        costs = np.maximum(ruler.between(rows[here], rows[there]), cores[there])
        costs = np.maximum(costs, cores[here, None])
        one, other = divmod(int(costs.argmin()), len(there))
        sources[at], targets[at], weights[at] = here[one], there[other], costs[one, other]
    return sources, targets, weights


def _joined(*edges: Edges) -> Edges:
    sources, targets, weights = map(np.concatenate, zip(*edges, strict=True))
    return sources, targets, weights


def _thinned(edges: Edges, roots: Indices) -> Edges:
    """The lightest of the edges that join the components in `roots`, which it updates."""
    sources, targets, weights = edges
    order = np.argsort(weights, kind="stable")
    used = np.empty(len(order), np.bool_)
    join_pairs(sources[order], targets[order], roots, used)
    kept = order[used]
    return sources[kept], targets[kept], weights[kept]
