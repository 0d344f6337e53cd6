"""Dense regions of any shape, found without the clustering, for clusters that are not convex.

As a radius grows, regions in which each row has so many neighbours within it join. When two do,
the pass between them holds just that many rows, and the lower of their peaks holds more. The
excess is compared with the greatest that references reach anywhere.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.clusters.references import Shape
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.neighbors.spanning_tree import SpanningTree, spanning_tree
from clusterdeck.engine.trust.refits import aside

# Rows in a pass: few see narrow gaps, and many see through noise.
_PASSES, _ROWS_PER_PASS = (3, 15, 50), 60
_REFERENCES = 4
_LEAST_REGION = 10
# In standard deviations of a count: what flat ground reaches, and the lead over the references.
_LEAST_EXCESS, _LEAD = 4.0, 1.3
# Chance breaks in a thread reach this excess. Below it, so many rows must lie within so many gaps.
_BEYOND_A_THREAD, _FRONT_ROWS, _FRONT_DEPTH = 7.0, 20, 1.5


@dataclass(frozen=True, slots=True, eq=False)
class Regions:
    # Per row: its region, or -1 if it lies below the level at which that one stands apart.
    labels: Indices
    count: int
    # The weakest excess that parts two regions, and the greatest in any reference.
    excess: float
    reference_excess: float


def dense_regions(job: Job, shape: Shape, rows: Indices) -> Regions | None:
    """Among `rows` of the shape's points, by their number columns. None if there is but one."""
    if not len(shape.numbers) or len(rows) < 2 * _PASSES[1]:
        return None
    passes = _PASSES if len(rows) >= _ROWS_PER_PASS * _PASSES[-1] else _PASSES[:-1]
    points = np.ascontiguousarray(shape.points[np.ix_(rows, shape.numbers)])
    own = aside(job, "Finding dense regions", lambda part, m: _joins(part, points, m), passes)
    found = []
    for count, (tree, excess) in zip(passes, own, strict=True):
        if excess.max() < _LEAST_EXCESS:
            continue

        def greatest(part: Job, seed: int, count: int = count) -> float:
            drawn = np.ascontiguousarray(shape.reference(len(rows), seed)[:, shape.numbers])
            return float(_joins(part, drawn, count)[1].max())

        usual = max(aside(job, "Comparing with references", greatest, range(_REFERENCES)))
        excess[excess < max(_LEAST_EXCESS, usual + _LEAD)] = 0
        labels, weakest = _regions(points, tree, excess)
        if labels.max() > 0:
            found.append(Regions(labels, int(labels.max()) + 1, weakest, usual))
    return max(found, key=lambda each: each.count, default=None)


def _joins(job: Job, points: Matrix, count: int) -> tuple[SpanningTree, Vector]:
    """The tree whose edges join regions, and for each the excess of the lower peak."""
    tree = spanning_tree(job, Features.of(content_key(points), points), count)
    cores, parents = tree.squared_cores.tolist(), list(range(len(points)))
    sizes, excess = [1] * len(points), np.zeros(len(points) - 1)
    for edge, ends in enumerate(zip(tree.sources.tolist(), tree.targets.tolist(), strict=True)):
        # The root of a region is its densest row.
        lower, higher = _root(parents, ends[0]), _root(parents, ends[1])
        if cores[lower] < cores[higher]:
            lower, higher = higher, lower
        if min(sizes[lower], sizes[higher]) >= _LEAST_REGION:
            squares = np.square(points - points[lower]).sum(axis=1)
            within = min(np.count_nonzero(squares < tree.weights[edge] ** 2), sizes[lower] + count)
            excess[edge] = 2 * (np.sqrt(within) - np.sqrt(count))
        parents[lower] = higher
        sizes[higher] += sizes[lower]
    return tree, excess


def _regions(points: Matrix, tree: SpanningTree, excess: Vector) -> tuple[Indices, float]:
    """A region takes in rows until it first meets another one that stands apart."""
    rows = len(points)
    parents, closed = list(range(rows)), [False] * rows
    members = [[row] for row in range(rows)]
    labels, count, weakest = np.full(rows, -1), 0, np.inf
    for edge, ends in enumerate(zip(tree.sources.tolist(), tree.targets.tolist(), strict=True)):
        small, large = sorted((_root(parents, end) for end in ends), key=lambda r: len(members[r]))
        if excess[edge] > _BEYOND_A_THREAD or (
            excess[edge]
            and _face_each_other(points[members[small]], points[members[large]], tree.weights[edge])
        ):
            weakest = min(weakest, float(excess[edge]))
            for side in (side for side in (small, large) if not closed[side]):
                labels[members[side]], closed[side], count = count, True, count + 1
        parents[small] = large
        closed[large] |= closed[small]
        members[large] += members[small]
    return labels, weakest


def _face_each_other(one: Matrix, other: Matrix, gap: float) -> bool:
    """Along a broad front, unlike the two ends at a chance break in a thread of rows."""
    from scipy.spatial import KDTree

    distances = KDTree(other).query(one, distance_upper_bound=_FRONT_DEPTH * gap)[0]
    return bool(np.isfinite(distances).sum() >= _FRONT_ROWS)


def _root(parents: list[int], row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row
