"""The graph that UMAP starts from: a ball around each point, and the links that the balls make."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.neighbors.nearest import nearest_rows
from clusterdeck.engine.running.jobs import Job, stage

# Triangles grow with the cube of this, and more balls could not be told apart.
MOST_POINTS = 100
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

    def shortcuts(self, true_places: Vector) -> Mask:
        """For each edge, whether it joins points that do not belong side by side."""
        return np.asarray(np.ptp(true_places[self.edges], axis=1) >= 1)


@dataclass(frozen=True, slots=True, eq=False)
class Course:
    points: Matrix
    # One radius for all, growing. The last is the smallest that holds each group together.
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


def sample(points: Matrix) -> Indices:
    """The rows of up to `MOST_POINTS` different points, from all parts of a drawing."""
    rows = np.sort(np.unique(points, axis=0, return_index=True)[1])
    spaced = np.linspace(0, len(rows) - 1, min(len(rows), MOST_POINTS))
    return np.asarray(rows[spaced.round().astype(int)])


@stage
def course(job: Job, points: Matrix, groups: Codes, neighbors: int) -> Course:
    """As in UMAP, a point counts as one of its own `neighbors`."""
    from scipy.spatial.distance import cdist

    distances = cdist(points, points)
    near = np.arange(len(points))[:, None], nearest_rows(job, points, neighbors - 1).rows
    joining = _joining(distances, groups)
    one_way = np.zeros_like(distances)
    widths = _widths(distances[near])
    one_way[near] = _fading(distances[near], distances[near][:, :1], widths)
    return Course(
        points,
        tuple(_cover(distances, np.full(len(points), joining * share)) for share in (0.25, 0.5, 1)),
        _cover(distances, distances[near][:, 0]),
        _cover(distances, distances[near][:, -1]),
        distances,
        near[1],
        widths[:, 0],
        one_way,
        one_way + one_way.T - one_way * one_way.T,
    )


def _joining(distances: Matrix, groups: Codes) -> float:
    """The least radius that holds each group together, or without groups all points."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    within = distances * ((groups[:, None] == groups) & (groups >= 0))
    return float(minimum_spanning_tree(within if within.any() else distances).max())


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
