"""Rows stored in tiles, column by column, so that distance loops run on whole vectors.

`tiles[t, column, lane]` is that column of row `t * lanes + lane`, which is also called a slot.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from clusterdeck.engine.arrays import Array, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.lanes import aligned
from clusterdeck.engine.neighbors.ranges import column_ranges
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

_MEDIAN_ROWS = 1000


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """Coordinates between -1 and 1, in which no square overflows and no offset hides detail."""

    origin: Vector
    # A power of two, so that tied distances stay tied.
    unit: float

    def enter(self, values: Matrix) -> Matrix:
        points = values - self.origin
        points /= self.unit
        return points

    def leave(self, points: Matrix) -> Matrix:
        return points * self.unit + self.origin


@stage
def frame_of(job: Job, features: Features) -> Frame:
    values = features.values
    # The median, because a far outlier would drag the mean away from all other rows.
    lines = values[:: max(1, len(values) // _MEDIAN_ROWS)].T.copy()
    lines.partition(middle := lines.shape[1] // 2)
    origin = lines[:, middle].copy()
    low, high = column_ranges(values)
    reach = float(np.maximum(high - origin, origin - low).max())
    return Frame(origin, math.ldexp(1.0, min(math.frexp(reach)[1], 1023)))


def tiled(points: Array, lanes: int, dtype: DTypeLike = np.float64) -> Array:
    """The last tile is filled up with copies of the last row. Tiles start on a cache line."""
    count, width = points.shape
    whole = count // lanes
    tiles = aligned((-(-count // lanes), width, lanes), dtype)
    tiles[:whole] = points[: whole * lanes].reshape(whole, lanes, width).transpose(0, 2, 1)
    if whole < len(tiles):
        tiles[-1] = points.take(np.arange(whole * lanes, len(tiles) * lanes), 0, mode="clip").T
    return tiles


def tiled_weights(weights: Array, lanes: int, dtype: DTypeLike = np.float64) -> Array:
    """`weights[t, lane]`, which is 0 for the filling."""
    padded = np.zeros(len(weights) + -len(weights) % lanes, dtype)
    padded[: len(weights)] = weights
    return padded.reshape(-1, lanes)


@kernel(fastmath=True)
def tile_distances(tiles: Array, tile: int, points: Array, row: int, out: Array) -> None:
    """Write the squared distance from `points[row]` to each lane of one tile."""
    width, lanes = tiles.shape[1:]
    # Two columns a pass halve the stores. With an odd width the first pass takes one column.
    x, y = points[row, 0], points[row, 1 - width % 2]
    if width % 2:
        for lane in range(lanes):
            u = tiles[tile, 0, lane] - x
            out[lane] = u * u
    else:
        for lane in range(lanes):
            u, v = tiles[tile, 0, lane] - x, tiles[tile, 1, lane] - y
            out[lane] = u * u + v * v
    for pair in range(1, (width + 1) // 2):
        column = width - 2 * pair
        x, y = points[row, column], points[row, column + 1]
        for lane in range(lanes):
            u, v = tiles[tile, column, lane] - x, tiles[tile, column + 1, lane] - y
            out[lane] += u * u + v * v
