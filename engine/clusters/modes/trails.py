"""A few climbs, step by step, to be drawn."""

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters.modes.climb import Field, Kernel, advance
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job, stage

_TRAILS = 48
_CANDIDATES = 1000


@stage
def spread_of_rows(job: Job, features: Features) -> Indices:
    """Of a sample, each next row is the farthest from those before it."""
    rows = np.random.default_rng(0).choice(len(features), min(len(features), _CANDIDATES), False)
    points = frame_of(job, features).enter(features.values[rows])
    chosen, gaps = [0], np.full(len(rows), np.inf)
    while len(chosen) < _TRAILS:
        gaps = np.minimum(gaps, np.square(points - points[chosen[-1]]).sum(axis=1))
        if not gaps.any():
            break
        chosen.append(int(gaps.argmax()))
    return rows[chosen]


def trails(job: Job, field: Field, seeds: Matrix, bandwidth: float, shape: Kernel) -> Array:
    """[seed, stop, column]. Steps shrink near a peak, so ever more lie between two stops."""
    climbers, moving, heights = seeds.copy(), np.ones(len(seeds), np.bool_), np.zeros(len(seeds))
    stops, taken = [seeds], 0
    while moving.any() and taken < shape.most_steps:
        taken += advance(job, field, climbers, moving, heights, bandwidth, shape, 1 + taken // 4)
        stops.append(climbers.copy())
    return np.stack(stops, axis=1)


def heights_at_points(job: Job, field: Field, bandwidth: float, shape: Kernel) -> Vector:
    """The weight of the rows that each of the field's points sees."""
    moving, heights = np.ones(len(field.points), np.bool_), np.zeros(len(field.points))
    advance(job, field, field.points.copy(), moving, heights, bandwidth, shape, 1)
    return heights
