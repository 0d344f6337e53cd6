"""Lowering the stress, the squared misfit of all distances, by de Leeuw's majorisation."""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Floats32, Matrix, Vector
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, spread

_MOST_STEPS = 1000
# A step must gain this share of the squared distances.
_SETTLED = 1e-8
_PAIRS_PER_TASK = 2**18
_MOST_PLACING_STEPS = 100
# A placed row has arrived once it moves less, in multiples of the longest distance.
_ARRIVED = 1e-4
_TINY = np.float32(1e-14)


def majorized(job: Job, distances: Matrix, start: Matrix) -> Matrix:
    """Guttman's transform with Nesterov's momentum, which is dropped whenever it overshoots."""
    unit = float(distances.max()) or 1.0
    targets, misfits = (distances / unit).astype(np.float32), np.empty(len(start))
    enough = _SETTLED * float(np.square(targets).sum(dtype=float))
    tasks = blocks(len(start), 1 + _PAIRS_PER_TASK // len(start))
    best = ahead = (start / unit).astype(np.float32)
    least, run = np.inf, 0
    for _ in range(_MOST_STEPS):
        job.report("Fitting the distances")
        moved = ahead - ahead.mean(axis=0)
        spread(partial(_descend, targets, moved.T.copy(), moved, misfits, 1), tasks)
        stress = float(misfits.sum())
        if stress < least - enough:
            ahead = moved + np.float32(run / (run + 3)) * (moved - best)
            best, least, run = moved, stress, run + 1
        elif run > 1:
            ahead, least, run = best, np.inf, 0
        else:
            break
    return np.asarray(best.astype(float) * unit)


def settled(distances: Matrix, anchors: Matrix) -> Matrix:
    """For each line of distances to the fixed `anchors`, the best point from the nearest on."""
    middle = anchors.mean(axis=0)
    unit = float(np.ptp(anchors, axis=0).max()) or 1.0
    fixed = ((anchors - middle) / unit).astype(np.float32)
    points, count = fixed[distances.argmin(axis=1)], len(distances)
    # Single precision must hold the squares.
    targets = np.minimum(distances / unit, 1e15).astype(np.float32)
    _descend(targets, fixed.T.copy(), points, np.empty(count), _MOST_PLACING_STEPS, (0, count))
    return np.asarray(points.astype(float) * unit + middle)


@kernel(fastmath=True)
def _descend(
    targets: Floats32,
    anchors: Floats32,
    points: Floats32,
    misfits: Vector,
    steps: int,
    span: tuple[int, int],
) -> None:
    """Move `points` against centred `anchors`, a line per axis. `misfits` precede the last move."""
    dimensions, count = anchors.shape
    ratios = np.empty(count, np.float32)
    for row in range(span[0], span[1]):
        wanted = targets[row]
        for _ in range(steps):
            for other in range(count):
                ratios[other] = _TINY
            for axis in range(dimensions):
                own, line = points[row, axis], anchors[axis]
                for other in range(count):
                    gap = own - line[other]
                    ratios[other] += gap * gap
            misfit = np.float32(0)
            for other in range(count):
                length = np.sqrt(ratios[other])
                misfit += (wanted[other] - length) * (wanted[other] - length)
                ratios[other] = wanted[other] / length
            misfits[row], moved = misfit, 0.0
            for axis in range(dimensions):
                own, line, push = points[row, axis], anchors[axis], np.float32(0)
                for other in range(count):
                    push += ratios[other] * (own - line[other])
                points[row, axis] = push / count
                moved += abs(points[row, axis] - own)
            if moved < _ARRIVED:
                break
