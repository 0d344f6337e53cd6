"""The graph that UMAP starts from: a ball around each point, and the links that the balls make."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.neighbors.nearest import nearest_rows

POINTS, _PER_TURN = 64, 30
_GROWTH_PER_TURN, _ZIGZAG, _JITTER = 2.8, 0.07, 0.012
_BISECTIONS = 60


@dataclass(frozen=True, slots=True, eq=False)
class Cover:
    """Two points are linked if either lies in the other's ball."""

    radii: Vector
    # Rows of point numbers, each ascending. A triangle is three points that are all linked.
    edges: Indices
    triangles: Indices
    # For each point, the connected piece that it is in.
    pieces: Indices

    @property
    def piece_count(self) -> int:
        return int(self.pieces.max()) + 1

    @property
    def shortcuts(self) -> Mask:
        """For each edge, whether it jumps from one turn of the spiral to another."""
        return self.edges[:, 1] - self.edges[:, 0] > _PER_TURN // 2


@dataclass(frozen=True, slots=True, eq=False)
class Course:
    points: Matrix
    # One radius for all, growing. The last is the smallest that leaves the spiral in one piece.
    fixed: tuple[Cover, ...]
    # Each ball reaches its point's nearest neighbour, and then its last.
    nearest: Cover
    local: Cover
    distances: Matrix
    # For each point: the others in its local ball, nearest first, and how slowly that ball fades.
    neighbors: Codes
    widths: Vector
    # How strongly the point of a row holds that of a column, from 0 to 1; and either the other.
    one_way: Matrix
    strengths: Matrix

    def fading(self, point: int, distances: Vector) -> Vector:
        """How strongly `point` would hold neighbours at these distances."""
        return _fading(distances, self.nearest.radii[point], self.widths[point])


def spiral() -> Matrix:
    """Points in order along a band, crowded in the middle and ever sparser outwards."""
    random = np.random.default_rng(0)
    turns = np.arange(POINTS) / _PER_TURN
    reach = _GROWTH_PER_TURN**turns * (1 - _ZIGZAG * (-1) ** np.arange(POINTS))
    points = np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    return np.asarray((points + random.normal(0, _JITTER, points.shape)) * reach[:, None])


@stage
def course(job: Job, neighbors: int) -> Course:
    """As in UMAP, a point counts as one of its own `neighbors`."""
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial.distance import cdist

    points = spiral()
    distances = cdist(points, points)
    near = np.arange(POINTS)[:, None], nearest_rows(job, points, neighbors - 1).rows
    joining = minimum_spanning_tree(distances).max()
    one_way = np.zeros_like(distances)
    widths = _widths(distances[near])
    one_way[near] = _fading(distances[near], distances[near][:, :1], widths)
    return Course(
        points,
        tuple(_cover(distances, np.full(POINTS, joining * share)) for share in (0.25, 0.5, 1)),
        _cover(distances, distances[near][:, 0]),
        _cover(distances, distances[near][:, -1]),
        distances,
        near[1],
        widths[:, 0],
        one_way,
        one_way + one_way.T - one_way * one_way.T,
    )


def _fading(distances: Array, nearest: Array, width: Array) -> Array:
    strengths: Array = np.exp(-np.maximum(distances - nearest, 0) / width)
    return strengths


def _widths(distances: Matrix) -> Matrix:
    """A column of widths at which each row's strengths add up to log2 of the ball's points."""
    total = np.log2(distances.shape[1] + 1)
    low, high = np.zeros((len(distances), 1)), 1e3 * distances[:, -1:]
    for _ in range(_BISECTIONS):
        width: Matrix = (low + high) / 2
        too_wide = _fading(distances, distances[:, :1], width).sum(axis=1, keepdims=True) > total
        low, high = np.where(too_wide, low, width), np.where(too_wide, width, high)
    return width


def _cover(distances: Matrix, radii: Vector) -> Cover:
    from scipy.sparse.csgraph import connected_components

    linked = np.triu(distances <= np.maximum.outer(radii, radii), 1)
    triangles = np.argwhere(linked[:, :, None] & linked[None, :, :] & linked[:, None, :])
    pieces = connected_components(linked, directed=False)[1]
    return Cover(radii, np.argwhere(linked), triangles, pieces)
