"""Every point's climb under mean shift, move by move."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters import meanshift
from clusterdeck.engine.clusters.modes.climb import KERNELS, Field, advance
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.running.jobs import Job, stage

_KERNEL = KERNELS["gaussian"]
# After these moves the climbers' places are kept, and after the last.
_STOPS = (1, 2, 3, 5, 8, 14, 30, 100)
# Climbers that are all this close to their ends seem to have arrived.
_UNSEEN = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Climbing:
    clustering: Clustering
    # [point, stop, axis] from the start on, and the moves made by each stop.
    trails: Array
    moves: tuple[int, ...]
    # Per point, how many moves it takes to arrive.
    needed: Indices
    # The point that is followed first: the one whose first two moves are longest.
    scout: int


@stage
def climbing(job: Job, points: Features, bandwidth: float) -> Climbing:
    field, count = Field.of(points.values, np.ones(len(points))), len(points)
    climbers, moving, heights = points.values.copy(), np.ones(count, np.bool_), np.zeros(count)
    stops, moves, needed = [points.values], [0], np.zeros(count, np.int64)
    for move in range(1, _KERNEL.most_steps + 1):
        needed += moving
        advance(job, field, climbers, moving, heights, bandwidth, _KERNEL, 1)
        last = move == _KERNEL.most_steps or not moving.any()
        if last or move in _STOPS:
            stops.append(climbers.copy())
            moves.append(move)
        if last:
            break
    ahead = [np.abs(stop - climbers).max() for stop in stops]
    kept = [at for at in range(len(stops)) if at <= 2 or not 0 < ahead[at] < _UNSEEN]
    trails = np.stack(stops, axis=1)[:, kept]
    scout = np.linalg.norm(np.diff(trails[:, :3], axis=1), axis=2).prod(axis=1).argmax()
    clustering = meanshift.METHOD.run(job, points, bandwidth=bandwidth)
    return Climbing(clustering, trails, tuple(moves[at] for at in kept), needed, int(scout))


def pulls(values: Matrix, place: Vector, bandwidth: float) -> Vector:
    """How much each point counts in the mean that a climber at `place` moves to, from 0 to 1."""
    return np.asarray(np.exp(-0.5 * np.square((values - place) / bandwidth).sum(axis=1)))
