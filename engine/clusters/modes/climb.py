"""Hill climbing on a kernel density, in the coordinates of a `Frame`."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask, Matrix, Vector
from clusterdeck.engine.clusters.packing.boxes import LANES, Boxes, box_distances, boxed
from clusterdeck.engine.clusters.packing.tiles import tile_distances
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Multiplications in one task, if no tile can be skipped.
WORK_PER_TASK = 5 * 10**7
# From this width on, boxes rule out little, and matrix products are faster than tiles.
_WIDE = 24
# Products lose the digits that a bandwidth below this needs.
_FINEST_FOR_PRODUCTS = 1e-5
_SIEVE_COLUMNS = 8
_FEW_CLIMBERS = 64
_TEXT = "Climbing to the peaks"


@dataclass(frozen=True, slots=True)
class Kernel:
    """Lengths are in bandwidths."""

    gaussian: bool
    # Rows beyond this carry no weight. The Gaussian has fallen to 3e-7 there.
    reach: float
    # Climbers this close go on as one, and one whose step is this short has arrived.
    together: float
    arrived: float
    # A peak this close to a higher one is the same peak.
    same_peak: float
    most_steps: int
    # A bandwidth, in root mean square radii of the data, that leaves a single peak.
    one_peak: float


KERNELS = {
    "gaussian": Kernel(
        True, reach=5.5, together=0.06, arrived=1e-4, same_peak=0.5, most_steps=2000, one_peak=1.5
    ),
    "flat": Kernel(
        False, reach=1.0, together=1e-3, arrived=1e-3, same_peak=1.0, most_steps=300, one_peak=3.0
    ),
}


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """The weighted points that make up a density, best given in spatial order."""

    points: Matrix
    weights: Vector
    boxes: Boxes
    squared_lengths: Vector

    @classmethod
    def of(cls, points: Matrix, weights: Vector) -> "Field":
        return cls(points, weights, boxed(points, weights), np.einsum("ij,ij->i", points, points))


def climb(
    job: Job, field: Field, seeds: Matrix, bandwidth: float, shape: Kernel
) -> tuple[Matrix, Indices]:
    """The peaks, and the one that each seed climbs to. Seeds are best in spatial order."""
    climbers, follows = seeds.copy(), np.arange(len(seeds))
    moving, heights = np.ones(len(seeds), np.bool_), np.zeros(len(seeds))
    taken = 0
    while moving.any() and taken < shape.most_steps:
        active = np.flatnonzero(moving)
        taken += advance(job, field, climbers, moving, heights, bandwidth, shape, 1 + taken // 2)
        kept, joined = _absorb(job, climbers, active, shape.together * bandwidth)
        climbers, moving, heights = climbers[kept], moving[kept], heights[kept]
        follows = joined[follows]
    highest_first = np.lexsort((*climbers.T[::-1], heights))[::-1].copy()
    kept, joined = _absorb(job, climbers, highest_first, shape.same_peak * bandwidth)
    return climbers[kept], joined[follows]


def advance(
    job: Job,
    field: Field,
    climbers: Matrix,
    moving: Mask,
    heights: Vector,
    bandwidth: float,
    shape: Kernel,
    steps: int,
) -> int:
    """Move the climbers that are still moving by up to so many steps, and say by how many."""
    wide = climbers.shape[1] >= _WIDE and bandwidth >= _FINEST_FOR_PRODUCTS
    steps, active = min(steps, 4 if wide else 32), np.flatnonzero(moving)
    lengths = bandwidth, shape.reach * bandwidth, shape.arrived * bandwidth
    state = climbers, moving, heights, shape.gaussian, *lengths, steps
    walk = partial(_walk_wide, field, *state) if wide else partial(_walk, field.boxes, *state)
    # Products run about this much faster, and need larger tasks to do so.
    work_per_step = (field.points.size + 8 * len(field.points)) // (8 if wide else 1)
    per_task = min(WORK_PER_TASK // (work_per_step * steps), max(_FEW_CLIMBERS, len(active) // 8))
    spans = blocks(len(active), max(per_task, _FEW_CLIMBERS if wide else 1))
    in_waves(job, _TEXT, walk, [active[start:stop] for start, stop in spans])
    return steps


def _absorb(job: Job, points: Matrix, turns: Indices, radius: float) -> tuple[Mask, Indices]:
    """In turn, points take in those around them. Gives who is left, and each one's new index."""
    # A few columns sieve out most pairs.
    sieve = points.take(np.argsort(-points.var(axis=0))[:_SIEVE_COLUMNS], axis=1)
    boxes = boxed(sieve, np.ones(len(points)))
    owners = np.arange(len(points))
    for start, stop in blocks(len(turns), 1 + 4 * WORK_PER_TASK // points.size):
        job.check()
        _take_in(boxes, sieve, points, turns[start:stop], radius, owners)
    kept = owners == np.arange(len(points))
    return kept, (np.cumsum(kept) - 1)[owners]


@kernel(fastmath=True)
def _take_in(
    boxes: Boxes, sieve: Matrix, points: Matrix, turns: Indices, radius: float, owners: Indices
) -> None:
    """The weights of `boxes` mark the points that are still free."""
    tiles, free = boxes.tiles, boxes.weights
    gaps, distances = np.empty(len(tiles)), np.empty(LANES)
    for point in turns:
        if not free[point // LANES, point % LANES]:
            continue
        free[point // LANES, point % LANES] = 0.0
        box_distances(boxes, sieve, point, gaps)
        for tile in range(len(tiles)):
            if gaps[tile] > radius * radius:
                continue
            tile_distances(tiles, tile, sieve, point, distances)
            hits = 0.0
            for lane in range(len(distances)):
                hits += free[tile, lane] * (distances[lane] <= radius * radius)
            for lane in range(LANES if hits else 0):
                if distances[lane] <= radius * radius and free[tile, lane]:
                    other, square = tile * LANES + lane, 0.0
                    for column in range(points.shape[1]):
                        gap = points[point, column] - points[other, column]
                        square += gap * gap
                    if square <= radius * radius:
                        free[tile, lane], owners[other] = 0.0, point


@kernel(fastmath=True, inline=True)
def _pull(square: float, limit: float, rate: float, gaussian: bool) -> float:
    """The kernel's value. The exponential is a series, good to 1e-7, so as to run on vectors."""
    y = min(square, limit) * rate * (-1 / 32)
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    for _ in range(5):
        y *= y
    return (y if gaussian else 1.0) * (square <= limit)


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
                # Two loops, or the flat kernel would pay for the exponential too.
                for lane in range(lanes if gaussian else 0):
                    pulls[lane] = weights[tile, lane] * _pull(pulls[lane], limit, rate, True)
                    sums[width, lane] += pulls[lane]
                for lane in range(0 if gaussian else lanes):
                    pulls[lane] = weights[tile, lane] * _pull(pulls[lane], limit, rate, False)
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


def _walk_wide(
    field: Field,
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
    """`_walk` by matrix products."""
    for _ in range(steps):
        here = climbers[chosen]
        pulls = here @ field.points.T
        lengths = np.einsum("ij,ij->i", here, here), field.squared_lengths
        _weigh(pulls, *lengths, field.weights, gaussian, bandwidth, reach)
        heights[chosen] = pulls.sum(axis=1)
        climbers[chosen] = pulls @ field.points / heights[chosen, None]
        moving[chosen] = np.linalg.norm(climbers[chosen] - here, axis=1) > arrived
        chosen = chosen[moving[chosen]]


@kernel(fastmath=True)
def _weigh(
    products: Matrix,
    own: Vector,
    theirs: Vector,
    weights: Vector,
    gaussian: bool,
    bandwidth: float,
    reach: float,
) -> None:
    """Turn dot products into pulls, given the squared lengths on both sides."""
    limit, rate = reach * reach, 0.5 / (bandwidth * bandwidth)
    for row in range(len(own)):
        for point in range(len(theirs)):
            square = own[row] + theirs[point] - 2 * products[row, point]
            products[row, point] = weights[point] * _pull(square, limit, rate, gaussian)
