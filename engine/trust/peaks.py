"""Dense regions of any shape, found without the clustering, for clusters that are not convex.

As a radius grows, regions in which each row has so many neighbours within it join. When two do,
the pass between them holds just that many rows, and the lower of their peaks holds more. The
excess is compared with the greatest that references reach anywhere.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.references import Shape
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.spanning_tree import SpanningTree, spanning_tree
from clusterdeck.engine.running.batches import aside
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job

# Rows in a pass: few see narrow gaps, and many see through noise.
_PASSES, _ROWS_PER_PASS = (2, 12, 50), 60
_REFERENCES = 4
_LEAST_REGION, _LIKE_SIZE = 10, 2
# In standard deviations of a count: what flat ground reaches, and the lead over the references.
_LEAST_EXCESS, _LEAD = 4.5, 1.3
_SURE_EXCESS = 6.0
# Chance breaks in a thread reach this excess. Below it, so many rows must lie within so many gaps.
_BEYOND_A_THREAD, _FRONT_ROWS, _FRONT_DEPTH = 7.0, 20, 1.5
# Or else twice the radius must hold so many times the rows: 2 on a thread, and 4 on a plane.
_BROAD, _PROBES = 2.5, 100


@dataclass(frozen=True, slots=True, eq=False)
class Regions:
    # Per row: its region, or -1 if it lies below the level at which that one stands apart.
    labels: Indices
    count: int
    # Data without clusters shows two regions now and then, but not more, nor so far apart.
    is_sure: bool


def dense_regions(job: Job, shape: Shape, rows: Indices) -> Regions | None:
    """Among `rows` of the shape's points, by their number columns. None if there is but one."""
    if not len(shape.numbers) or len(rows) < 2 * _PASSES[1]:
        return None
    passes = _PASSES if len(rows) >= _ROWS_PER_PASS * _PASSES[-1] else _PASSES[:-1]
    points = np.ascontiguousarray(shape.points[np.ix_(rows, shape.numbers)])
    own = aside(job, "Finding dense regions", _joins, passes, points)
    found = []
    for count, (tree, excess, sizes) in zip(passes, own, strict=True):
        if excess.max() < _LEAST_EXCESS:
            continue
        seeds, like = range(_REFERENCES), (shape, len(rows), count)
        drawn = aside(job, "Comparing with references", _reference_joins, seeds, *like)
        theirs, their_sizes = np.hstack(drawn)
        for edge in np.flatnonzero(excess):
            # Small regions stand out by chance more easily, so like is compared with like.
            usual = theirs[their_sizes >= sizes[edge] / _LIKE_SIZE].max(initial=0)
            excess[edge] *= excess[edge] >= max(_LEAST_EXCESS, usual + _LEAD)
        found.append(_regions(points, tree, excess))
    return max((each for each in found if each.count), key=lambda each: each.count, default=None)


def _reference_joins(job: Job, seed: int, shape: Shape, rows: int, count: int) -> Matrix:
    drawn = np.ascontiguousarray(shape.reference(rows, seed)[:, shape.numbers])
    _, excess, sizes = _joins(job, count, drawn)
    return np.array([excess, sizes])[:, excess > 0]


def _joins(job: Job, count: int, points: Matrix) -> tuple[SpanningTree, Vector, Vector]:
    """The tree whose edges join regions, and for each the excess and size of the lesser one."""
    tree = spanning_tree(job, Features.of(content_key(points), points), count)
    cores, parents = tree.squared_cores.tolist(), list(range(len(points)))
    sizes, (excess, lesser) = [1] * len(points), np.zeros((2, len(points) - 1))
    for edge, ends in enumerate(zip(tree.sources.tolist(), tree.targets.tolist(), strict=True)):
        # The root of a region is its densest row.
        lower, higher = _root(parents, ends[0]), _root(parents, ends[1])
        if cores[lower] < cores[higher]:
            lower, higher = higher, lower
        if (size := min(sizes[lower], sizes[higher])) >= _LEAST_REGION:
            squares = np.square(points - points[[lower, higher], None]).sum(axis=2)
            within = min(int((squares < tree.weights[edge] ** 2).sum(axis=1).min()), size + count)
            excess[edge], lesser[edge] = 2 * (np.sqrt(within) - np.sqrt(count)), size
        parents[lower] = higher
        sizes[higher] += sizes[lower]
    return tree, excess, lesser


def _regions(points: Matrix, tree: SpanningTree, excess: Vector) -> Regions:
    """A region takes in rows until it first meets another one that stands apart."""
    rows = len(points)
    parents, closed = list(range(rows)), [False] * rows
    members = [[row] for row in range(rows)]
    labels, count = np.full(rows, -1), 0
    for edge, ends in enumerate(zip(tree.sources.tolist(), tree.targets.tolist(), strict=True)):
        small, large = sorted((_root(parents, end) for end in ends), key=lambda r: len(members[r]))
        if excess[edge] > _BEYOND_A_THREAD or (
            excess[edge]
            and _is_no_thread(points[members[small]], points[members[large]], tree.weights[edge])
        ):
            for side in (side for side in (small, large) if not closed[side]):
                labels[members[side]], closed[side], count = count, True, count + 1
        parents[small] = large
        closed[large] |= closed[small]
        members[large] += members[small]
    return Regions(labels, count, count > 2 or bool(excess.max() >= _SURE_EXCESS))


def _is_no_thread(one: Matrix, other: Matrix, gap: float) -> bool:
    """Unlike at a chance break in a thread of rows, the front is broad, or the region itself is."""
    from scipy.spatial import KDTree

    if one.shape[1] == 1:
        return False
    distances = KDTree(other).query(one, distance_upper_bound=_FRONT_DEPTH * gap)[0]
    own, probes = KDTree(one), one[:: 1 + len(one) // _PROBES]
    near, far = (
        own.query_ball_point(probes, reach, return_length=True).sum() - len(probes)
        for reach in (gap, 2 * gap)
    )
    return bool(np.isfinite(distances).sum() >= _FRONT_ROWS or far > _BROAD * near)


def _root(parents: list[int], row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row
