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

# Up to so many, measuring every peak beats a scan of their boxes.
_FEW_PEAKS = 64
_TEXT = "Assigning the rows"


def nearest_peaks(job: Job, peaks: Matrix, points: Matrix) -> Indices:
    tasks = blocks(len(points), 1 + min(WORK_PER_TASK // peaks.size, 2**14))
    found = np.empty((len(points), 1), np.int64)
    if len(peaks) <= _FEW_PEAKS:
        in_waves(job, _TEXT, partial(_measure_peaks, peaks, points, found), tasks)
        return found[:, 0]
    order = spatial_order(peaks)
    boxes = boxed(peaks[order], np.ones(len(peaks)))
    leeways, costs = np.where(boxes.weights > 0, 1.0, ABSENT), np.empty(found.shape)
    seek = partial(_seek_peaks, boxes, leeways, np.ones(len(leeways)), points, found, costs)
    in_waves(job, _TEXT, seek, tasks)
    return order[found[:, 0]]


@kernel()
def _measure_peaks(peaks: Matrix, points: Matrix, found: Indices, span: tuple[int, int]) -> None:
    """The points are turned into a tile at a time, so that the loops run on whole vectors."""
    width = points.shape[1]
    tile, nearest = np.zeros((width, LANES)), np.empty(LANES, np.int64)
    squares, least = np.empty(LANES), np.empty(LANES)
    for first in range(span[0], span[1], LANES):
        count = min(LANES, span[1] - first)
        for lane in range(count):
            nearest[lane], least[lane] = 0, np.inf
            for column in range(width):
                tile[column, lane] = points[first + lane, column]
        for peak in range(len(peaks)):
            for lane in range(count):
                squares[lane] = 0.0
            for column in range(width):
                own = peaks[peak, column]
                for lane in range(count):
                    gap = tile[column, lane] - own
                    squares[lane] += gap * gap
            for lane in range(count):
                square, before, label = squares[lane], least[lane], nearest[lane]
                nearest[lane] = peak if square < before else label
                least[lane] = square if square < before else before
        for lane in range(count):
            found[first + lane, 0] = nearest[lane]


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
