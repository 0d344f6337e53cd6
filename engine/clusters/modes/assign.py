"""Each point's nearest peak."""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.modes.climb import WORK_PER_TASK
from clusterdeck.engine.clusters.packing.boxes import (
    ABSENT,
    LANES,
    Boxes,
    boxed,
    list_cheapest,
    spatial_order,
)
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Peaks times columns up to which a plain loop beats a scan of one tile.
_FEW_PEAKS = 128


def nearest_peaks(job: Job, peaks: Matrix, points: Matrix) -> Indices:
    if peaks.size <= _FEW_PEAKS:
        return _nearest_of_few(peaks, points)
    order = spatial_order(peaks)
    boxes = boxed(peaks[order], np.ones(len(peaks)))
    leeways = np.where(boxes.weights > 0, 1.0, ABSENT)
    found, costs = np.empty((len(points), 1), np.int64), np.empty((len(points), 1))
    seek = partial(_seek_peaks, boxes, leeways, np.ones(len(leeways)), points, found, costs)
    per_task = 1 + min(WORK_PER_TASK // boxes.tiles.size, 2**14)
    in_waves(job, "Assigning the rows", seek, blocks(len(points), per_task))
    return order[found[:, 0]]


@kernel()
def _nearest_of_few(peaks: Matrix, points: Matrix) -> Indices:
    found = np.empty(len(points), np.int64)
    for row in range(len(points)):
        least, best = np.inf, 0
        for peak in range(len(peaks)):
            square = 0.0
            for column in range(points.shape[1]):
                gap = points[row, column] - peaks[peak, column]
                square += gap * gap
            if square < least:
                least, best = square, peak
        found[row] = best
    return found


@kernel()
def _seek_peaks(
    boxes: Boxes,
    leeways: Matrix,
    tile_leeways: Vector,
    points: Matrix,
    found: Indices,
    costs: Matrix,
    span: tuple[int, int],
) -> None:
    gaps, distances = np.empty(len(boxes.tiles)), np.empty(LANES)
    # Not the literal -1, which would compile `list_cheapest` a second time.
    nobody = -len(points)
    for row in range(span[0], span[1]):
        list_cheapest(
            boxes, leeways, tile_leeways, points, row, nobody, 0.0, found, costs, gaps, distances
        )
