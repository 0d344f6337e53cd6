"""Tiles of nearby points with their bounding boxes, for scans that skip the far tiles.

Unlike a tree, this stays valid while points move or vanish, and it takes any query point.
"""

from typing import NamedTuple

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters.packing.tiles import tile_distances, tiled, tiled_weights
from clusterdeck.engine.compiling import kernel
from clusterdeck.engine.neighbors import kdtree

LANES = 128
# The leeway of a slot that no search may find.
ABSENT = -1e30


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
    tiles, last = boxes.tiles, found.shape[1] - 1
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
        tile_distances(tiles, tile, points, row, distances)
        hits = 0
        for lane in range(len(distances)):
            hits += distances[lane] < bound * (own_leeway + leeways[tile, lane])
        for lane in range(LANES if hits else 0):
            leeway = own_leeway + leeways[tile, lane]
            if distances[lane] < bound * leeway and tile * LANES + lane != own_slot:
                cost, rank = distances[lane] / leeway, last
                while rank and cost < costs[row, rank - 1]:
                    found[row, rank], costs[row, rank] = found[row, rank - 1], costs[row, rank - 1]
                    rank -= 1
                found[row, rank], costs[row, rank] = tile * LANES + lane, cost
                bound = costs[row, last]
