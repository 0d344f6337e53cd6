"""A mapping from rows to points, learned from a finished map, by which other rows are placed.

It is a robust kernel regression on a row's nearest mapped rows. They pull as neighbours do in
t-SNE, so a row whose neighbours lie on two islands joins one, and does not fall between them.
"""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Floats32, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.graphs.landmarks import Landmarks, drawn
from clusterdeck.engine.maps.nearby.anchors import (
    Anchors,
    anchors_of,
    anchors_of_all,
    with_new_rows,
)
from clusterdeck.engine.maps.nearby.start import frame_of
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

_NEIGHBORS = 12
_LEARNED_FROM = 500
_POWERS = 2, 4, 8, 16, 32
# In multiples of the usual gap on the map between a row and its nearest.
_REACHES = 1, 4, 16
_ROUNDS = 8
_ROWS_AT_ONCE = 2**13


class _Mapping(NamedTuple):
    # A neighbour weighs the inverse of its distance to this power.
    power: int
    # Beyond this distance on the map, a neighbour's pull fades.
    reach: float


def for_all_rows(job: Job, measure: Ruler, marks: Landmarks, points: Array) -> Matrix:
    """The whole map, from the `points` of `marks`."""
    if not marks.is_sample:
        return frame_of(marks, points)
    points = np.ascontiguousarray(points, float)
    anchors = anchors_of_all(job, measure, marks, _NEIGHBORS)
    return _placed(job, points, anchors, _learn(job, measure, marks, points))


def place_among(
    job: Job, features: Features, metric: str, marks: Landmarks, coordinates: Matrix, new: Matrix
) -> Matrix:
    """Where `new` rows lie on the map that has `features` at `coordinates`."""
    together, rows = with_new_rows(features, metric, new)
    points = coordinates[marks.rows]
    if len(marks) == 1:
        return points.repeat(len(new), axis=0)
    mapping = _learn(job, ruler(job, features, metric), marks, points)
    return _placed(job, points, anchors_of(job, together, rows, marks, _NEIGHBORS), mapping)


def _learn(job: Job, measure: Ruler, marks: Landmarks, points: Matrix) -> _Mapping:
    """The mapping that best finds the points of mapped rows from their neighbours alone."""
    taught, count = drawn(len(marks), _LEARNED_FROM), min(_NEIGHBORS, len(marks))
    # Each finds itself first.
    found, distances = nearest(job, measure, marks.rows[taught], marks.rows, count)
    anchors, truth = Anchors.by_nearness(found[:, 1:], distances[:, 1:]), points[taught]
    gap = float(np.median(np.linalg.norm(truth - points[found[:, 1]], axis=1))) or 1.0

    def loss(mapping: _Mapping) -> float:
        misses = np.linalg.norm(_placed(job, points, anchors, mapping) - truth, axis=1)
        return float(np.log1p(misses / gap).sum())

    tried = (_Mapping(power, reach * gap) for power, reach in product(_POWERS, _REACHES))
    return min(tried, key=loss)


def _placed(job: Job, points: Matrix, anchors: Anchors, mapping: _Mapping) -> Matrix:
    placed = np.empty((len(anchors.others), points.shape[1]))
    work = partial(_settle, points, anchors.others, anchors.weights, *mapping, placed)
    in_waves(job, "Placing the rows", work, blocks(len(placed), _ROWS_AT_ONCE))
    return placed


@kernel(fastmath=True, inline=True)
def _pull(anchors: Matrix, weights: Vector, here: Vector, pulls: Vector) -> float:
    """Fill in how hard each anchor pulls on a point `here`, and give the sum."""
    total = 0.0
    for at in range(len(weights)):
        strain = 1.0
        for axis in range(len(here)):
            strain += (anchors[axis, at] - here[axis]) ** 2
        pulls[at] = weights[at] / strain
        total += pulls[at]
    return total


@kernel(fastmath=True)
def _settle(
    points: Matrix,
    others: Codes,
    nearness: Floats32,
    power: int,
    reach: float,
    placed: Matrix,
    span: tuple[int, int],
) -> None:
    """Each row starts on the anchor where it is held most firmly, and follows the pulls."""
    count, axes = others.shape[1], points.shape[1]
    # In reaches, from the nearest anchor: a row that equals it then lands exactly there.
    anchors, here = np.empty((axes, count)), np.empty(axes)
    weights, pulls = np.empty(count), np.empty(count)
    for row in range(span[0], span[1]):
        for at in range(count):
            weights[at] = np.float64(nearness[row, at]) ** power
            for axis in range(axes):
                gap = points[others[row, at], axis] - points[others[row, 0], axis]
                anchors[axis, at] = gap / reach
        start, firmest = 0, -1.0
        for at in range(count):
            for axis in range(axes):
                here[axis] = anchors[axis, at]
            hold = _pull(anchors, weights, here, pulls)
            if hold > firmest:
                start, firmest = at, hold
        for axis in range(axes):
            here[axis] = anchors[axis, start]
        for _ in range(_ROUNDS):
            hold = _pull(anchors, weights, here, pulls)
            for axis in range(axes):
                moment = 0.0
                for at in range(count):
                    moment += pulls[at] * anchors[axis, at]
                here[axis] = moment / hold
        for axis in range(axes):
            placed[row, axis] = points[others[row, 0], axis] + here[axis] * reach
