"""Lloyd's descent with a mean for each number and a mode for each variable."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Matrix, Vector
from clusterdeck.engine.clusters.packing.tiles import tiled
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job

_LANES = 256
# Comparisons in one kernel call, between two chances to cancel.
_WORK_PER_CALL = 2 * 10**8
_MOST_STEPS = 300


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """Weighted rows: first the numbers, and then each variable's level."""

    points: Matrix
    weights: Vector
    # What it costs to differ in each variable, and where its levels start in a row of tallies.
    costs: Vector
    starts: Indices
    tiles: Array

    @classmethod
    def of(cls, points: Matrix, weights: Vector, costs: Vector, starts: Indices) -> "Table":
        return cls(points, weights, costs, starts, tiled(points, _LANES))


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    prototypes: Matrix
    cost: float
    # For each row, its prototype and the distance to it.
    labels: Codes
    errors: Vector


def prototypes_of(table: Table, labels: Codes, k: int) -> Matrix:
    """A group without rows gets the first row."""
    prototypes, tallies = np.tile(table.points[0], (k, 1)), np.zeros((k + 1, table.starts[-1] + 1))
    state = table.points, table.weights, table.starts, tallies
    _tally(*state, np.full_like(labels, k), np.ascontiguousarray(labels), 0)
    _update(table.starts, tallies, prototypes)
    return prototypes


def descend(job: Job, table: Table, start: Matrix, tolerance: float = 0.0) -> Fit:
    """Until a step gains no more than the share `tolerance`. No prototype is left without rows."""
    prototypes, (k, count) = start.copy(), (len(start), len(table.points))
    # All rows start in an extra group. The last column of `tallies` is the mass.
    labels, errors = np.full(count, k, np.int32), np.empty(count)
    tallies = np.zeros((k + 1, table.starts[-1] + 1))
    state = table.tiles, table.points, table.weights, table.costs, table.starts, tallies
    steps = min(1 + _WORK_PER_CALL // (table.points.size * k), _MOST_STEPS)
    for _ in range(_MOST_STEPS // steps + k):
        job.report("Moving prototypes")
        cost, settled = _lloyd(*state, prototypes, labels, errors, steps, tolerance)
        if settled:
            empty = np.flatnonzero(np.bincount(labels, minlength=k) == 0)
            if not len(empty) or cost == 0:
                break
            prototypes[empty[0]] = table.points[(errors * table.weights).argmax()]
    return Fit(prototypes, cost, labels, errors)


@kernel(fastmath=True)
def _lloyd(
    tiles: Array,
    points: Matrix,
    weights: Vector,
    costs: Vector,
    starts: Indices,
    tallies: Matrix,
    prototypes: Matrix,
    labels: Codes,
    errors: Vector,
    steps: int,
    tolerance: float,
) -> tuple[float, bool]:
    """Gives the cost at the last assignment, and whether that changed next to nothing."""
    numbers = starts[0]
    distances, least, nearest = np.empty(_LANES), np.empty(_LANES), np.empty(_LANES, np.int32)
    before = cost = 1e300
    for _ in range(steps):
        before, cost, moved = cost, 0.0, 0
        for tile in range(len(tiles)):
            for lane in range(_LANES):
                least[lane] = 1e300
            for group in range(len(prototypes)):
                for lane in range(_LANES):
                    distances[lane] = 0.0
                for column in range(tiles.shape[1]):
                    value = prototypes[group, column]
                    if column < numbers:
                        for lane in range(_LANES):
                            gap = tiles[tile, column, lane] - value
                            distances[lane] += gap * gap
                    else:
                        price = costs[column - numbers]
                        for lane in range(_LANES):
                            distances[lane] += 0.0 if tiles[tile, column, lane] == value else price
                for lane in range(_LANES):
                    distance, error, label = distances[lane], least[lane], nearest[lane]
                    nearest[lane] = np.int32(group) if distance < error else label
                    least[lane] = min(distance, error)
            first = tile * _LANES
            for lane in range(min(_LANES, len(labels) - first)):
                errors[first + lane] = least[lane]
                cost += weights[first + lane] * least[lane]
            moved += _tally(points, weights, starts, tallies, labels, nearest, first)
        _update(starts, tallies, prototypes)
        if moved == 0 or before - cost < tolerance * cost:
            return cost, True
    return cost, False


@kernel()
def _tally(
    points: Matrix,
    weights: Vector,
    starts: Indices,
    tallies: Matrix,
    labels: Codes,
    changed: Codes,
    first: int,
) -> int:
    """Give the rows from `first` on their changed labels, and say how many moved."""
    numbers, moved = starts[0], 0
    for row in range(first, min(first + len(changed), len(labels))):
        old, new, weight = labels[row], changed[row - first], weights[row]
        if old != new:
            labels[row] = new
            moved += 1
            tallies[old, -1] -= weight
            tallies[new, -1] += weight
            for column in range(points.shape[1]):
                at, amount = column, weight * points[row, column]
                if column >= numbers:
                    at, amount = starts[column - numbers] + int(points[row, column]), weight
                tallies[old, at] -= amount
                tallies[new, at] += amount
    return moved


@kernel()
def _update(starts: Indices, tallies: Matrix, prototypes: Matrix) -> None:
    numbers = starts[0]
    for group in range(len(prototypes)):
        mass = tallies[group, -1]
        for column in range(prototypes.shape[1] if mass > 1e-6 else 0):
            if column < numbers:
                prototypes[group, column] = tallies[group, column] / mass
                continue
            # A tie keeps the present mode, so that the descent ends.
            first, mode = starts[column - numbers], int(prototypes[group, column])
            for level in range(starts[column - numbers + 1] - first):
                if tallies[group, first + level] > tallies[group, first + mode]:
                    mode = level
            prototypes[group, column] = mode
