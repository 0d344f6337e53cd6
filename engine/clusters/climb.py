"""Hill climbing on a kernel density, in the coordinates of a `Frame`."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask, Matrix, Vector
from clusterdeck.engine.clusters.boxes import (
    ABSENT,
    LANES,
    Boxes,
    box_distances,
    boxed,
    cheapest_slot,
    spatial_order,
)
from clusterdeck.engine.clusters.tiles import tile_distances
from clusterdeck.engine.clusters.waves import in_waves
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.parallel import blocks, kernel

# Multiplications in one task, if no tile can be skipped.
_WORK_PER_TASK = 5 * 10**7
_TEXT = "Climbing to the peaks"


@dataclass(frozen=True, slots=True)
class Kernel:
    """Lengths are in bandwidths."""

    gaussian: bool
    # Rows beyond this carry no weight. The Gaussian has fallen to 4e-6 there.
    reach: float
    # Climbers this close go on as one, and one whose step is this short has arrived.
    together: float
    arrived: float
    # A peak this close to a higher one is the same peak.
    same_peak: float
    most_steps: int


KERNELS = {
    "gaussian": Kernel(True, 5.0, together=0.06, arrived=1e-4, same_peak=0.5, most_steps=2000),
    "flat": Kernel(False, 1.0, together=1e-3, arrived=1e-3, same_peak=1.0, most_steps=300),
}


def climb(
    job: Job, density: Boxes, seeds: Matrix, bandwidth: float, shape: Kernel
) -> tuple[Matrix, Indices]:
    """The peaks, and the one that each seed climbs to. Seeds are best in spatial order."""
    climbers, follows = seeds.copy(), np.arange(len(seeds))
    moving, heights = np.ones(len(seeds), np.bool_), np.zeros(len(seeds))
    lengths = bandwidth, shape.reach * bandwidth, shape.arrived * bandwidth
    taken = 0
    while moving.any() and taken < shape.most_steps:
        steps = min(1 + taken // 2, 32)
        walk = partial(_walk, density, climbers, moving, heights, shape.gaussian, *lengths, steps)
        active = np.flatnonzero(moving)
        per_task = _WORK_PER_TASK // ((density.tiles.size + 8 * density.weights.size) * steps)
        spans = blocks(len(active), 1 + min(per_task, max(16, len(active) // 8)))
        in_waves(job, _TEXT, walk, [active[start:stop] for start, stop in spans])
        taken += steps
        kept, joined = _absorb(job, climbers, active, shape.together * bandwidth)
        climbers, moving, heights = climbers[kept], moving[kept], heights[kept]
        follows = joined[follows]
    highest_first = np.lexsort((*climbers.T[::-1], heights))[::-1].copy()
    kept, joined = _absorb(job, climbers, highest_first, shape.same_peak * bandwidth)
    return climbers[kept], joined[follows]


def nearest_peaks(job: Job, peaks: Matrix, points: Matrix) -> Indices:
    order = spatial_order(peaks)
    boxes = boxed(peaks[order], np.ones(len(peaks)))
    leeways = np.where(boxes.weights > 0, 1.0, ABSENT)
    found = np.empty(len(points), np.int64)
    seek = partial(_seek_peaks, boxes, leeways, np.ones(len(leeways)), points, found)
    per_task = 1 + min(_WORK_PER_TASK // boxes.tiles.size, 2**14)
    in_waves(job, "Assigning the rows", seek, blocks(len(points), per_task))
    return order[found]


def _absorb(job: Job, points: Matrix, turns: Indices, radius: float) -> tuple[Mask, Indices]:
    """In turn, points take in those around them. Gives who is left, and each one's new index."""
    boxes = boxed(points, np.ones(len(points)))
    owners = np.arange(len(points))
    for start, stop in blocks(len(turns), 1 + 4 * _WORK_PER_TASK // boxes.tiles.size):
        job.check()
        _take_in(boxes, points, turns[start:stop], radius, owners)
    kept = owners == np.arange(len(points))
    return kept, (np.cumsum(kept) - 1)[owners]


@kernel(fastmath=True)
def _take_in(boxes: Boxes, points: Matrix, turns: Indices, radius: float, owners: Indices) -> None:
    """The weights of `boxes` mark the points that are still free."""
    tiles, free = boxes.tiles, boxes.weights
    gaps, distances = np.empty(len(tiles)), np.empty(LANES)
    for point in turns:
        if not free[point // LANES, point % LANES]:
            continue
        free[point // LANES, point % LANES] = 0.0
        box_distances(boxes, points, point, gaps)
        for tile in range(len(tiles)):
            if gaps[tile] > radius * radius:
                continue
            tile_distances(tiles, tile, points, point, distances)
            hits = 0.0
            for lane in range(len(distances)):
                hits += free[tile, lane] * (distances[lane] <= radius * radius)
            for lane in range(LANES if hits else 0):
                if distances[lane] <= radius * radius and free[tile, lane]:
                    free[tile, lane], owners[tile * LANES + lane] = 0.0, point


@kernel(fastmath=True, inline=True)
def _decay(x: float) -> float:
    """exp(-x) for x up to 13, within 1e-7. Unlike the library's, it runs on whole vectors."""
    y = x * (-1 / 32)
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    for _ in range(5):
        y *= y
    return y


@kernel(fastmath=True)
def _walk(
    density: Boxes,
    climbers: Matrix,
    moving: Mask,
    heights: Vector,
    gaussian: bool,
    bandwidth: float,
    reach: float,
    arrived: float,
    steps: int,
    chosen: Indices,
) -> None:
    """Move each chosen climber to the weighted mean of the rows around it, `steps` times."""
    tiles, weights = density.tiles, density.weights
    count, width, lanes = tiles.shape
    gaps, pulls = np.empty(count), np.empty(lanes)
    # Summed lane by lane, and across the lanes only at the end. The last line is the mass.
    sums = np.empty((width + 1, lanes))
    limit, rate = reach * reach, 0.5 / (bandwidth * bandwidth)
    for climber in chosen:
        for _ in range(steps):
            for line in range(width + 1):
                for lane in range(lanes):
                    sums[line, lane] = 0.0
            box_distances(density, climbers, climber, gaps)
            for tile in range(count):
                if gaps[tile] > limit:
                    continue
                tile_distances(tiles, tile, climbers, climber, pulls)
                for lane in range(lanes):
                    pull = _decay(min(pulls[lane], limit) * rate) if gaussian else 1.0
                    pulls[lane] = weights[tile, lane] * pull * (pulls[lane] <= limit)
                    sums[width, lane] += pulls[lane]
                for column in range(width):
                    x = climbers[climber, column]
                    for lane in range(lanes):
                        sums[column, lane] += pulls[lane] * (tiles[tile, column, lane] - x)
            mass = stride = 0.0
            for lane in range(lanes):
                mass += sums[width, lane]
            for column in range(width if mass else 0):
                shift = 0.0
                for lane in range(lanes):
                    shift += sums[column, lane]
                climbers[climber, column] += shift / mass
                stride += (shift / mass) * (shift / mass)
            heights[climber] = mass
            if stride <= arrived * arrived:
                moving[climber] = False
                break


@kernel()
def _seek_peaks(
    boxes: Boxes,
    leeways: Matrix,
    tile_leeways: Vector,
    points: Matrix,
    found: Indices,
    span: tuple[int, int],
) -> None:
    gaps, distances = np.empty(len(boxes.tiles)), np.empty(LANES)
    nobody = np.int64(-1)
    for row in range(span[0], span[1]):
        found[row], _ = cheapest_slot(
            boxes, leeways, tile_leeways, points, row, nobody, 0.0, gaps, distances
        )
