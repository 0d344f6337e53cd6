"""Rows placed at a weighted mean of their anchors, which follows a smooth map smoothly."""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Floats32, Indices, Matrix
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.graphs.landmarks import Landmarks
from clusterdeck.engine.maps.manifold.reconstruction import mixing_weights
from clusterdeck.engine.maps.nearby.anchors import Anchors, anchors_of
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, spread

_ANCHORS = 8
_ROWS_AT_ONCE = 2**15


def mixes_of(job: Job, measure: Ruler, rows: Indices, marks: Landmarks) -> Anchors:
    """The weights by which each row's nearest `marks` rebuild it. They add up to 1.

    Without coordinates to rebuild, they fall with the squared distance.
    """
    near = anchors_of(job, measure, rows, marks, _ANCHORS)
    weights = np.square(near.weights)
    if measure.euclidean and weights.shape[1] > 1:
        # A row that equals its nearest has no other weight.
        values, used = measure.euclidean.values, near.weights > 0
        weights[:] = mixing_weights(job, values, rows, values[marks.rows], near.others, used)
    return Anchors(near.others, weights / weights.sum(axis=1, keepdims=True))


@stage
def mixes_of_all(job: Job, measure: Ruler, marks: Landmarks) -> Anchors:
    """No slider changes them, so a step only blends."""
    return mixes_of(job, measure, np.arange(len(measure)), marks)


def blended(points: Matrix, mixes: Anchors, pieces: Array | None = None) -> Matrix:
    """An anchor outside the piece of a row's nearest counts as that nearest."""
    placed = np.empty((len(mixes.others), points.shape[1]))
    of_node = np.zeros(len(points), np.int32) if pieces is None else pieces.astype(np.int32)
    work = partial(
        _blend, np.ascontiguousarray(points), of_node, mixes.others, mixes.weights, placed
    )
    spread(work, blocks(len(placed), _ROWS_AT_ONCE))
    return placed


@kernel()
def _blend(
    points: Matrix,
    pieces: Codes,
    others: Codes,
    weights: Floats32,
    placed: Matrix,
    span: tuple[int, int],
) -> None:
    for row in range(span[0], span[1]):
        first = np.uint32(others[row, 0])
        for axis in range(points.shape[1]):
            shift = 0.0
            for at in range(1, others.shape[1]):
                other = np.uint32(others[row, at])
                gap = points[other, axis] - points[first, axis]
                shift += weights[row, at] * (pieces[other] == pieces[first]) * gap
            placed[row, axis] = points[first, axis] + shift
