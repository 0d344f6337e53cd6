"""The steps of k-means on weighted rows: k-means++ seeding, Lloyd's descent and merging."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from clusterdeck.engine.arrays import Array, Codes, Matrix, Vector
from clusterdeck.engine.clusters.packing.tiles import Frame, tile_distances, tiled, tiled_weights
from clusterdeck.engine.neighbors.lanes import aligned
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves, spread

_LANES = 256
# Multiplications in one kernel call, between two chances to cancel: some tens of milliseconds.
_WORK_PER_CALL = 10**9
_MOST_STEPS = 500
_CELLS_AT_ONCE = 2**17
# A step of fewer multiplications takes a millisecond or two, which threads would not shorten.
_WORK_ON_ONE_CORE, _PARTS = 2.5e7, 32
# A centre that keeps its direction moves this multiple of Lloyd's step. Below 2, SSE still falls.
_STRIDE = 1.9
# Tiles, weights, centres, labels and errors.
_State = tuple[Array, Array, Array, Codes, Array]
# The tolerance and the stride.
_Pace = tuple[float, float]


@dataclass(frozen=True, slots=True, eq=False)
class Cloud:
    """Weighted rows in tiles, in the coordinates of a `Frame`."""

    tiles: Array
    weights: Array
    rows: int

    @classmethod
    def of(cls, points: Array, weights: Array, dtype: DTypeLike) -> "Cloud":
        return cls(tiled(points, _LANES, dtype), tiled_weights(weights, _LANES, dtype), len(points))

    @classmethod
    def entered(cls, frame: Frame, values: Matrix, dtype: DTypeLike) -> "Cloud":
        """Rows of weight 1, block by block, which spares a copy of the table."""
        weights = tiled_weights(np.ones(len(values)), _LANES, dtype)
        tiles = aligned((len(weights), values.shape[1], _LANES), dtype)

        def fill(span: tuple[int, int]) -> None:
            rows = values[span[0] * _LANES : span[1] * _LANES]
            tiles[slice(*span)] = tiled(frame.enter(rows), _LANES, dtype)

        spread(fill, blocks(len(tiles), 1 + _CELLS_AT_ONCE // tiles[0].size))
        return cls(tiles, weights, len(values))

    def thinned(self, cells: int) -> "Cloud":
        """Evenly spaced tiles, with about so many cells at most."""
        if (step := self.tiles.size // cells) < 2:
            return self
        weights = self.weights[::step].copy()
        return Cloud(self.tiles[::step].copy(), weights, int(np.count_nonzero(weights)))


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    centers: Array
    masses: Vector
    sse: float
    # For each row, its centre and the squared distance to it.
    labels: Codes
    errors: Array


def add_centers(job: Job, cloud: Cloud, fit: Fit | None, draws: Matrix) -> Array:
    """The centres of `fit`, and one more by k-means++ for each row of `draws`.

    A row holds uniform random numbers, one per candidate; the best candidate is taken.
    """
    width = cloud.tiles.shape[1]
    added = np.empty((len(draws), width), cloud.tiles.dtype)
    # Further than any two rows of a frame, so that the first centre is drawn by weight alone.
    errors = np.full_like(cloud.weights, 16 * width)
    if fit is not None:
        errors.ravel()[: cloud.rows] = fit.errors
    per_call = 1 + _WORK_PER_CALL // (cloud.tiles.size * draws.shape[1])
    for start, stop in blocks(len(draws), per_call):
        job.report("Placing centres")
        _seed(cloud.tiles, cloud.weights, errors, draws[start:stop], added[start:stop])
    return added if fit is None else np.concatenate([fit.centers, added])


def descend(
    job: Job,
    cloud: Cloud,
    start: Array,
    tolerance: float,
    most: int = _MOST_STEPS,
    plain: bool = False,
) -> Fit:
    """Lloyd's algorithm, until a step gains no more than the share `tolerance` of the SSE.

    `plain` takes no longer strides, and so ends where the textbook's algorithm does.
    """
    centers = start.astype(cloud.tiles.dtype, order="C")
    k, width = centers.shape
    # All rows start in an extra cluster.
    labels = np.full(cloud.weights.shape, k, np.int32)
    errors, shifts = np.empty_like(cloud.weights), np.zeros((k, width))
    state = cloud.tiles, cloud.weights, centers, labels, errors
    # The last column is the mass, and a single step, which moves nothing, needs no other.
    sums = np.zeros((k + 1, width + 1 if most > 1 else 1))
    steps = _steps_on_all_cores if cloud.tiles.size * k > _WORK_ON_ONE_CORE else _steps
    sse = steps(job, state, sums, shifts, most, (tolerance, 1.0 if plain else _STRIDE))
    rows = slice(cloud.rows)
    return Fit(centers, sums[:k, -1], sse, labels.ravel()[rows], errors.ravel()[rows])


def _steps(job: Job, state: _State, sums: Matrix, shifts: Matrix, most: int, pace: _Pace) -> float:
    tiles, tiles_per_call = len(state[0]), 1 + _WORK_PER_CALL // (shifts.size * _LANES)
    # Progress counts tiles, so a call may end in the middle of a step.
    done, end, sse = 0, most * tiles, 0.0
    while 0 <= done < end:
        job.report("Moving centres")
        stop = min(done + tiles_per_call, end)
        done, sse = _lloyd(*state, sums, shifts, done, stop, end, sse, *pace)
    return sse


def _steps_on_all_cores(
    job: Job, state: _State, sums: Matrix, shifts: Matrix, most: int, pace: _Pace
) -> float:
    """Each part of the rows keeps sums of its own."""
    (tiles, _, centers, *_), (tolerance, stride) = state, pace
    spans = blocks(len(tiles), -(-len(tiles) // _PARTS))
    own_sums, sse = np.zeros((len(spans), *sums.shape)), np.empty(len(spans))

    def measure(at: int) -> None:
        sse[at] = _lloyd(*state, own_sums[at], shifts, *spans[at], 0, 0.0, *pace)[1]

    for step in range(1, most + 1):
        in_waves(job, "Moving centres", measure, range(len(spans)))
        own_sums.sum(axis=0, out=sums)
        if step < most and _move(centers, sums, shifts, tolerance * float(sse.sum()), stride):
            break
    return float(sse.sum())


def assign(job: Job, cloud: Cloud, centers: Array) -> Fit:
    """Give each row to its nearest centre, and move none."""
    return descend(job, cloud, centers, 0.0, most=1)


def merged(fit: Fit, k: int) -> Array:
    """`k` centres, left by joining the pairs that add least to the SSE."""
    centers = fit.centers.copy()
    _merge(centers, np.maximum(fit.masses, 1e-9), k)
    return centers[:k]


def move_single_rows(points: Matrix, labels: Codes) -> Codes:
    """Hartigan's moves: a row may gain by leaving its nearest mean, because both means shift."""
    labels, rows = labels.copy(), np.arange(len(points))
    means = np.empty((labels.max() + 1, points.shape[1]))
    for _ in rows:
        measure_groups(points, labels, means)
        sizes = np.bincount(labels)
        squares = np.square(points.T[:, :, None] - means.T[:, None, :]).sum(axis=0)
        saved = (sizes / np.maximum(sizes - 1, 1))[labels] * squares[rows, labels]
        added = sizes / (sizes + 1) * squares
        added[rows, labels] = np.inf
        gains = saved[:, None] * (1 - 1e-9) - added
        row, cluster = np.unravel_index(np.argmax(gains), gains.shape)
        if gains[row, cluster] <= 0:
            break
        labels[row] = cluster
    return labels


@kernel(fastmath=True)
def _seed(tiles: Array, weights: Array, errors: Array, draws: Matrix, added: Array) -> None:
    count, width, lanes = tiles.shape
    trials = draws.shape[1]
    distances = np.empty(lanes, tiles.dtype)
    picks = np.empty(trials, np.int64)
    totals = np.empty(count)
    for new in range(len(added)):
        total = 0.0
        for tile in range(count):
            for lane in range(lanes):
                total += weights[tile, lane] * errors[tile, lane]
            totals[tile] = total
        least, best = 1e300, 0
        # The pass after the last trial takes the best candidate.
        for trial in range(trials + 1):
            if trial < trials:
                target, tile, lane = draws[new, trial] * total, 0, 0
                while tile < count - 1 and totals[tile] <= target:
                    tile += 1
                target -= totals[tile - 1] if tile else 0.0
                while lane < lanes - 1:
                    target -= weights[tile, lane] * errors[tile, lane]
                    if target < 0:
                        break
                    lane += 1
                picks[trial] = tile * lanes + lane
                if trials == 1:
                    continue
            pick = picks[trial if trial < trials else best]
            for column in range(width):
                added[new, column] = tiles[pick // lanes, column, pick % lanes]
            left = 0.0
            for tile in range(count):
                tile_distances(tiles, tile, added, new, distances)
                if trial < trials:
                    for lane in range(lanes):
                        left += weights[tile, lane] * min(errors[tile, lane], distances[lane])
                else:
                    for lane in range(lanes):
                        errors[tile, lane] = min(errors[tile, lane], distances[lane])
            if left < least:
                least, best = left, trial


@kernel(fastmath=True)
def _lloyd(
    tiles: Array,
    weights: Array,
    centers: Array,
    labels: Codes,
    errors: Array,
    sums: Matrix,
    shifts: Matrix,
    start: int,
    stop: int,
    end: int,
    sse: float,
    tolerance: float,
    stride: float,
) -> tuple[int, float]:
    """Gives where to resume, or -1 once converged, and the SSE summed so far in this step."""
    count, _, lanes = tiles.shape
    width = sums.shape[1] - 1
    distances = np.empty(lanes, tiles.dtype)
    nearest = np.empty(lanes, np.int32)
    for position in range(start, stop):
        tile = position % count
        if tile == 0:
            sse = 0.0
        for lane in range(lanes):
            errors[tile, lane] = 1e30
        for center in range(len(centers)):
            tile_distances(tiles, tile, centers, center, distances)
            for lane in range(lanes):
                distance, error, label = distances[lane], errors[tile, lane], nearest[lane]
                nearest[lane] = np.int32(center) if distance < error else label
                errors[tile, lane] = min(distance, error)
        moved = 0
        for lane in range(lanes):
            sse += weights[tile, lane] * errors[tile, lane]
            moved += nearest[lane] != labels[tile, lane]
        # Few rows change sides, so the sums are corrected instead of rebuilt.
        for lane in range(lanes if moved else 0):
            old, new = labels[tile, lane], nearest[lane]
            if old != new:
                labels[tile, lane] = new
                weight = np.float64(weights[tile, lane])
                sums[old, width] -= weight
                sums[new, width] += weight
                for column in range(width):
                    sums[old, column] -= weight * tiles[tile, column, lane]
                    sums[new, column] += weight * tiles[tile, column, lane]
        another_step = tile == count - 1 and position < end - 1
        if another_step and _move(centers, sums, shifts, tolerance * sse, stride):
            return -1, sse
    return stop, sse


@kernel()
def _move(centers: Array, sums: Matrix, shifts: Matrix, negligible: float, stride: float) -> bool:
    """Step towards the means, or say that they are reached and leave the centres alone."""
    k, width = centers.shape
    gain = 0.0
    mean = np.empty(1, centers.dtype)
    for center in range(k):
        mass, agreement = sums[center, width], 0.0
        for column in range(width):
            # Rounded like the centres, so that the shift of a settled one is exactly 0.
            mean[0] = sums[center, column] / mass if mass > 1e-6 else centers[center, column]
            shift = mean[0] - centers[center, column]
            gain += mass * shift * shift
            agreement += shift * shifts[center, column]
            shifts[center, column] = shift
        if agreement > 0:
            for column in range(width):
                shifts[center, column] *= stride
    if gain <= negligible:
        return True
    for center in range(k):
        for column in range(width):
            centers[center, column] += shifts[center, column]
    return False


@kernel()
def _merge(centers: Array, masses: Vector, k: int) -> None:
    width = centers.shape[1]
    for last in range(len(centers) - 1, k - 1, -1):
        least, kept, gone = np.inf, 0, 1
        for b in range(last + 1):
            for a in range(b):
                cost = 0.0
                for column in range(width):
                    gap = centers[a, column] - centers[b, column]
                    cost += gap * gap
                cost *= masses[a] * masses[b] / (masses[a] + masses[b])
                if cost < least:
                    least, kept, gone = cost, a, b
        masses[kept] += masses[gone]
        for column in range(width):
            gap = centers[gone, column] - centers[kept, column]
            centers[kept, column] += gap * masses[gone] / masses[kept]
            centers[gone, column] = centers[last, column]
        masses[gone] = masses[last]


def measure_groups(values: Matrix, labels: Codes, means: Matrix) -> float:
    """Write each group's mean, and give the SSE, both in full precision."""
    # Always read-only, so that one compiled signature serves values from anywhere.
    values = values.view()
    values.flags.writeable = False
    return _measure(values, labels, means)


@kernel()
def _measure(values: Matrix, labels: Codes, means: Matrix) -> float:
    k, width = means.shape
    sizes, anchors, sums = np.zeros(k), np.zeros((k, width)), np.zeros((k, width))
    sse = np.zeros(width)
    for row in range(len(values)):
        group = labels[row]
        # Sums are taken from a row of the group, so that a large offset costs no digits.
        if sizes[group] == 0:
            for column in range(width):
                anchors[group, column] = values[row, column]
        sizes[group] += 1
        for column in range(width):
            gap = values[row, column] - anchors[group, column]
            sums[group, column] += gap
            sse[column] += gap * gap
    total = 0.0
    for column in range(width):
        for group in range(k):
            shift = sums[group, column] / max(sizes[group], 1.0)
            means[group, column] = anchors[group, column] + shift
            sse[column] -= shift * sums[group, column]
        total += sse[column]
    return total
