"""Kohonen's batch training of a square grid of units, and how well the grid fits the rows."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Matrix, Vector
from clusterdeck.engine.clusters.centers.lloyd import Cloud, assign, measure_groups
from clusterdeck.engine.clusters.centers.search import SEARCH_COLUMNS
from clusterdeck.engine.clusters.packing.summary import summary
from clusterdeck.engine.clusters.packing.tiles import Frame, frame_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.axes import main_axes
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, spread

# The neighbourhood shrinks on a summary of the rows. The last epochs then see all of them.
_SUMMARY_ROWS = 8192
_ORDERING_EPOCHS, _LAST_EPOCHS = 30, 2
# The Gaussian neighbourhood's standard deviation, as shares of the side.
_FIRST_REACH, _LAST_REACH = 0.25, 0.06
# In units. Below the first, units no longer pull each other; above the second, detail is lost.
_LAST_REACH_LIMITS = 0.5, 1.2
_PAIRS_PER_BLOCK = 2**20


@dataclass(frozen=True, slots=True, eq=False)
class Grid:
    """Unit `u` lies in line `u // side` and column `u % side`."""

    side: int
    frame: Frame
    # Per unit, in the frame: its place, and the mean of its rows where it has any.
    places: Matrix
    means: Matrix
    hits: Indices
    # Per row: its nearest unit.
    units: Codes
    # The mean distance from a row to its unit, in the scaled features.
    quantization_error: float

    def u_matrix(self) -> Matrix:
        """Each unit's mean distance to the units beside, above and below it."""
        places = self.places.reshape(self.side, self.side, -1)
        sums, counts = np.zeros((2, self.side, self.side))
        for turned, total, count in (
            (places, sums, counts),
            (places.swapaxes(0, 1), sums.T, counts.T),
        ):
            gaps = np.linalg.norm(np.diff(turned, axis=0), axis=2)
            for end in np.s_[1:], np.s_[:-1]:
                total[end] += gaps
                count[end] += 1
        return sums / counts * self.frame.unit


@stage
def trained(job: Job, features: Features, side: int) -> Grid:
    frame = frame_of(job, features)
    places, cloud = _ordered(job, features, side), Cloud.entered(frame, features.values, float)
    means = np.empty(places.shape)
    for epoch in range(_LAST_EPOCHS + 1):
        job.report("Fitting the map to all rows", epoch / (_LAST_EPOCHS + 1))
        fit = assign(replace(job, on_progress=lambda _: None), cloud, places)
        hits = np.bincount(fit.labels, minlength=side**2)
        measure_groups(features.values, fit.labels, means)
        means[hits > 0] = frame.enter(means[hits > 0])
        if epoch < _LAST_EPOCHS:
            places = _smoothed(means * hits[:, None], hits, side, last_reach(side))
    error = np.sqrt(fit.errors).mean() * frame.unit
    return Grid(side, frame, places, means, hits, fit.labels, float(error))


def topographic_error(job: Job, features: Features, grid: Grid) -> float:
    """The share of rows whose two nearest units do not touch, at a side or a corner."""
    from scipy.spatial.distance import cdist

    def count_apart(span: tuple[int, int]) -> int:
        own = grid.units[slice(*span)]
        squares = cdist(grid.frame.enter(features.values[slice(*span)]), grid.places, "sqeuclidean")
        squares[np.arange(len(own)), own] = np.inf
        steps = np.subtract(np.divmod(squares.argmin(axis=1), grid.side), np.divmod(own, grid.side))
        return int(np.count_nonzero(np.abs(steps).max(axis=0) > 1))

    tasks, apart = blocks(len(features), _PAIRS_PER_BLOCK // len(grid.places)), 0
    for first, end in blocks(len(tasks), 8):
        job.report("Finding each row's second unit", first / len(tasks))
        apart += sum(spread(count_apart, tasks[first:end]))
    return apart / len(features)


def last_reach(side: int) -> float:
    return float(np.clip(_LAST_REACH * side, *_LAST_REACH_LIMITS))


def _ordered(job: Job, features: Features, side: int) -> Matrix:
    """Unfold the grid from the plane of the two main axes. Wide tables use their main axes."""
    points, weights, along = _main_coordinates(job, features)
    cloud, weighted = Cloud.of(along, weights, np.float64), along * weights[:, None]
    places, ticks = np.zeros((side**2, along.shape[1])), np.linspace(-2, 2, side)
    spreads = np.sqrt(np.average(along**2, axis=0, weights=weights))
    for axis, spot in enumerate(np.meshgrid(ticks, ticks)[: along.shape[1]]):
        places[:, axis] = spot.ravel() * spreads[axis]
    if not spreads[1:2].any():
        # Lines of equal units would never come apart, so each is shifted a little.
        places[:, 0] += np.repeat(ticks, side) * spreads[0] / side
    for reach in np.geomspace(_FIRST_REACH * side, last_reach(side), _ORDERING_EPOCHS):
        job.report("Ordering the map")
        fit = assign(job, cloud, places)
        places = _smoothed(_sums(weighted, fit.labels, side), fit.masses, side, reach)
    sums = _sums(points * weights[:, None], fit.labels, side)
    return _smoothed(sums, fit.masses, side, last_reach(side))


@stage
def _main_coordinates(job: Job, features: Features) -> tuple[Matrix, Vector, Matrix]:
    """The summary's points and weights, and the points along their main axes, the widest first."""
    cells = summary(job, features, _SUMMARY_ROWS)
    centered = cells.points - np.average(cells.points, axis=0, weights=cells.weights)
    weighted = centered * np.sqrt(cells.weights)[:, None]
    job.report("Finding the main axes")
    along = centered @ main_axes(weighted, SEARCH_COLUMNS)
    # An axis has no sign of its own, and libraries differ in the one they give.
    signs = np.sign(along[np.abs(along).argmax(axis=0), np.arange(along.shape[1])])
    return cells.points, cells.weights, along * signs


def _sums(weighted: Matrix, units: Codes, side: int) -> Matrix:
    means = np.empty((side**2, weighted.shape[1]))
    measure_groups(weighted, units, means)
    return means * np.bincount(units, minlength=side**2)[:, None]


def _smoothed(sums: Matrix, masses: Array, side: int, reach: float) -> Matrix:
    """The mean of all rows, each weighted by how near its unit lies on the grid."""
    steps = np.subtract.outer(np.arange(side), np.arange(side))
    # The floor keeps a unit far from every row from dividing 0 by 0.
    pull = np.exp(np.maximum(-0.5 * (steps / reach) ** 2, -300))
    totals = np.column_stack([sums, masses]).reshape(side, -1)
    totals = (pull @ (pull @ totals).reshape(side, side, -1)).reshape(side**2, -1)
    places: Matrix = totals[:, :-1] / totals[:, -1:]
    return places
