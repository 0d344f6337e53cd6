"""Tiles of nearby points with their bounding boxes, for scans that skip the far tiles.

Unlike a tree, this stays valid while points move or vanish, and it takes any query point.
"""

from typing import NamedTuple

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters.packing.tiles import tiled, tiled_weights
from clusterdeck.engine.neighbors import kdtree, lanes
from clusterdeck.engine.neighbors.lanes import (
    below,
    filled,
    first_lane,
    load,
    plus,
    squared_gap,
    store,
    times,
)
from clusterdeck.engine.running.compiling import kernel

LANES = 128
# The leeway of a slot that no search may find.
ABSENT = -1e30
_COLUMNS_AT_ONCE = 10


class Boxes(NamedTuple):
    tiles: Array
    # [tile, lane], 0 where there is no point.
    weights: Matrix
    # [column, tile]
    low: Matrix
    high: Matrix


def spatial_order(points: Matrix) -> Indices:
    return kdtree.build(points)[1]


def boxed(points: Matrix, weights: Vector) -> Boxes:
    """Point `i` goes to slot `i`. Any order is correct, and `spatial_order` is fast."""
    tiles = tiled(points, LANES)
    low, high = tiles.min(axis=2).T.copy(), tiles.max(axis=2).T.copy()
    return Boxes(tiles, tiled_weights(weights, LANES), low, high)


@kernel(fastmath=True)
def box_distances(boxes: Boxes, points: Matrix, row: int, out: Vector) -> None:
    """Write the squared distance from `points[row]` to each tile's box."""
    low, high = boxes.low, boxes.high
    for tile in range(len(out)):
        out[tile] = 0.0
    for column in range(len(low)):
        x = points[row, column]
        for tile in range(len(out)):
            gap = x - min(max(x, low[column, tile]), high[column, tile])
            out[tile] += gap * gap


@kernel(fastmath=True)
def list_cheapest(
    boxes: Boxes,
    leeways: Matrix,
    tile_leeways: Vector,
    points: Matrix,
    row: int,
    own_slot: int,
    own_leeway: float,
    found: Indices,
    costs: Matrix,
    gaps: Vector,
    distances: Vector,
) -> None:
    """Fill `found[row]` and `costs[row]` with the cheapest slots but `own_slot`, and then -1.

    A cost is a squared distance over the sum of two leeways. `tile_leeways` holds each tile's
    largest leeway. `gaps` and `distances` are scratch.
    """
    tiles, width, last = boxes.tiles, points.shape[1], found.shape[1] - 1
    box_distances(boxes, points, row, gaps)
    home, span = max(own_slot, 0) // LANES, 1
    while span < len(tiles):
        span *= 2
    bound = 1e200
    for rank in range(last + 1):
        found[row, rank], costs[row, rank] = -1, bound
    for step in range(span):
        # Outwards from home, so that a good bound comes early.
        tile = home ^ step
        if tile >= len(tiles) or gaps[tile] >= bound * (own_leeway + tile_leeways[tile]):
            continue
        for first in range(0, LANES, lanes.LANES):
            room = plus(load(leeways, (tile, first)), filled(own_leeway))
            limits, squares, close = times(room, filled(bound)), filled(0.0), 0
            # In principal axes, the first few columns rule out most points.
            for start in range(0, width, _COLUMNS_AT_ONCE):
                for column in range(start, min(start + _COLUMNS_AT_ONCE, width)):
                    theirs = load(tiles, (tile, column, first))
                    squares = plus(squares, squared_gap(theirs, filled(points[row, column])))
                close = below(squares, limits)
                if not close:
                    break
            store(distances, (0,), squares)
            while close:
                lane = first_lane(close)
                close &= close - 1
                slot, leeway = tile * LANES + first + lane, own_leeway + leeways[tile, first + lane]
                if distances[lane] < bound * leeway and slot != own_slot:
                    cost, rank = distances[lane] / leeway, last
                    while rank and cost < costs[row, rank - 1]:
                        found[row, rank] = found[row, rank - 1]
                        costs[row, rank] = costs[row, rank - 1]
                        rank -= 1
                    found[row, rank], costs[row, rank] = slot, cost
                    bound = costs[row, last]
