"""The pieces of a graph, mapped one by one and laid beside each other.

Mapped together, each piece would shrink to a point: the lowest eigenvectors only tell them apart.
"""

from collections.abc import Callable

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.graphs.shelving import shelved
from clusterdeck.engine.graphs.similarity import Sparse
from clusterdeck.engine.maps.axes import signs
from clusterdeck.engine.running.jobs import Job

# The share of its square that a piece fills, across.
_FILLED = 0.8
_PAIR = np.array([[-1.0], [1.0]])


def side_by_side(
    job: Job,
    matrix: Sparse,
    pieces: Array,
    values: Matrix,
    dimensions: int,
    solve: Callable[[Sparse, Indices], Matrix],
) -> Matrix:
    """`solve` maps a piece, from its part of `matrix` and its nodes. `values` fix the signs."""
    order, sizes = np.argsort(pieces, kind="stable"), np.bincount(pieces)
    matrix, ends = matrix[order][:, order] if len(sizes) > 1 else matrix, np.cumsum(sizes)
    sides = np.sqrt(sizes / len(pieces))
    centers, points = _centers(sides, dimensions), np.zeros((len(pieces), dimensions))
    for piece in np.flatnonzero(sizes > 1):
        span = slice(ends[piece] - sizes[piece], ends[piece])
        job.report("Finding eigenvectors", span.start / len(pieces))
        nodes = order[span]
        own = solve(matrix[span, span], nodes) if len(nodes) > 2 else _PAIR
        if len(sizes) > 1:
            own = own - (own.min(axis=0) + own.max(axis=0)) / 2
            own *= signs(values[nodes], own) * _FILLED * sides[piece] / np.ptp(own)
        points[nodes, : own.shape[1]] = own
    return np.asarray(points + centers[pieces])


def pieces_notice(pieces: Array, remedy: str) -> tuple[str, ...]:
    notice = (
        f"The graph falls into {pieces.max() + 1:,} pieces. Each is mapped by itself and laid "
        f"beside the others, so the gaps between them mean nothing. {remedy}"
    )
    return (notice.strip(),) if pieces.any() else ()


def _centers(sides: Vector, dimensions: int) -> Matrix:
    """Of squares on shelves. One dimension has a single shelf, on which nothing stacks."""
    if dimensions == 1:
        corners = shelved(sides, np.ones(len(sides)), np.inf)
    else:
        corners = shelved(sides, sides, max(1.25, np.sort(sides)[-2:].sum()))
    middles = corners + sides * (0.5 - 0.5j)
    centers = np.zeros((len(sides), max(dimensions, 2)))
    centers[:, 0], centers[:, 1] = middles.real, middles.imag
    return np.asarray((centers - centers.mean(axis=0))[:, :dimensions])
