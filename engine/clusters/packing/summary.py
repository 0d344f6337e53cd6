"""Weighted micro-clusters that stand in for the rows where a method is quadratic."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.distinct import count_distinct, distinct_rows
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import spread

_TASKS = 8


@dataclass(frozen=True, slots=True, eq=False)
class Summary:
    """Means, in the coordinates of the `Frame`, and row counts. `cells` has each row's mean."""

    points: Matrix
    weights: Vector
    cells: Indices
    # The root mean square distance from a row to its mean; 0 if only equal rows were joined.
    blur: float

    @property
    def notices(self) -> tuple[str, ...]:
        text = (
            f"Approximate: the {len(self.cells):,} rows were first gathered into "
            f"{len(self.points):,} groups of close rows. Each row takes its group's cluster."
        )
        return (text,) if self.blur else ()


@stage
def summary(job: Job, features: Features, size: int) -> Summary:
    """At most `size` cells. The loosest cells are halved first, so far rows end up alone."""
    points = frame_of(job, features).enter(features.values)
    if count_distinct(job, features, size + 1) <= size:
        distinct = distinct_rows(job, features)
        weights = np.bincount(distinct.groups).astype(float)
        return Summary(points.take(distinct.firsts, axis=0), weights, distinct.groups, 0.0)

    rows = np.arange(len(points))
    spans = np.zeros((size, 2), np.int64)
    means, errors = np.zeros((size, points.shape[1])), np.zeros(size)
    spans[0, 1], means[0], errors[0] = len(points), points.mean(axis=0), 1.0
    halve = partial(_halve, points, rows, spans, means, errors)
    count = 1
    while wanted := min((count + 1) // 2, size - count, int(np.count_nonzero(errors))):
        job.report("Gathering close rows", np.log(count) / np.log(size))
        loosest = np.argsort(-errors[:count], kind="stable")[:wanted]
        pairs = np.column_stack([loosest, count + np.arange(wanted)])
        spread(halve, [pairs[task::_TASKS].copy() for task in range(min(_TASKS, wanted))])
        count += wanted

    sizes = spans[:, 1] - spans[:, 0]
    filled = np.flatnonzero(sizes)
    filled = filled[np.argsort(spans[filled, 0])]
    cells = np.empty_like(rows)
    cells[rows] = np.repeat(np.arange(len(filled)), sizes[filled])
    blur = float(np.sqrt(errors.sum() / len(rows)))
    return Summary(means[filled], sizes[filled].astype(float), cells, blur)


@kernel(fastmath=True)
def _halve(
    points: Matrix, rows: Indices, spans: Indices, means: Matrix, errors: Vector, pairs: Indices
) -> None:
    """Cut each pair's first cell across its long axis, and give one side to the second."""
    width = points.shape[1]
    axis, turned = np.empty(width), np.empty(width)
    for pair in range(len(pairs)):
        cell, other = pairs[pair, 0], pairs[pair, 1]
        start, stop = spans[cell, 0], spans[cell, 1]
        furthest, reach = start, 0.0
        for row in range(start, stop):
            square = 0.0
            for column in range(width):
                gap = points[row, column] - means[cell, column]
                square += gap * gap
            if square > reach:
                furthest, reach = row, square
        # One step of the power method turns the way to the furthest row towards the long axis.
        for column in range(width):
            axis[column], turned[column] = points[furthest, column] - means[cell, column], 0.0
        for row in range(start, stop):
            along = _along(points, row, means, cell, axis) / max(reach, 1e-300)
            for column in range(width):
                turned[column] += along * (points[row, column] - means[cell, column])
        # A row that holds much of the cell's error is cut off, or it would drag others along.
        # Before the first cut, the error is not yet measured.
        lone = other > 1 and reach > errors[cell] / 4 and stop - start > 8
        border = _along(points, furthest, means, cell, turned) / 2 if lone else 0.0
        middle = start
        for row in range(start, stop):
            below = _along(points, row, means, cell, turned) <= border
            # Swapping every row spares a branch that cannot be predicted.
            rows[row], rows[middle] = rows[middle], rows[row]
            for column in range(width):
                kept = points[row, column]
                points[row, column] = points[middle, column]
                points[middle, column] = kept
            middle += below
        spans[cell, 1], spans[other, 0], spans[other, 1] = middle, middle, stop
        for half in (cell, other):
            error = _measure(points, spans[half, 0], spans[half, 1], means, half)
            errors[half] = error if start < middle < stop else 0.0


@kernel(fastmath=True, inline=True)
def _along(points: Matrix, row: int, means: Matrix, cell: int, axis: Vector) -> float:
    total = 0.0
    for column in range(len(axis)):
        total += (points[row, column] - means[cell, column]) * axis[column]
    return total


@kernel()
def _measure(points: Matrix, start: int, stop: int, means: Matrix, cell: int) -> float:
    """Write the cell's mean, and give its sum of squares, which is exactly 0 for equal rows."""
    width, size = points.shape[1], stop - start
    if size == 0:
        return 0.0
    error = 0.0
    for column in range(width):
        means[cell, column] = 0.0
    for row in range(start, stop):
        square = 0.0
        for column in range(width):
            gap = points[row, column] - points[start, column]
            means[cell, column] += gap
            square += gap * gap
        error += square
    for column in range(width):
        shift = means[cell, column] / size
        error -= size * shift * shift
        means[cell, column] = points[start, column] + shift
    return max(error, 0.0)
