"""A row joins the nearest centre: a mean, a peak of the density, or a unit of a map."""

from functools import partial
from typing import Literal

import numpy as np

from clusterdeck.engine.analysis.parts import Grid, Part, Wholes, require
from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters.modes.assign import nearest_peaks
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, spread

_CELLS_AT_ONCE = 2**18


class Centers(Part):
    kind: Literal["centers"] = "centers"
    points: Grid
    clusters: Wholes

    def check(self, width: int) -> None:
        require(self.points.shape == (len(self.clusters), width), "the centres and the features")

    def locate(self, job: Job, features: Features) -> tuple[Indices, Vector]:
        found = nearest_peaks(job, self.points, features.values)
        return found, lengths(features.values, self.points, found)

    def as_if_new(self, found: Indices, distances: Vector) -> Vector:
        return held_out(found, distances)


def held_out(found: Array, distances: Vector) -> Vector:
    """The fitted rows' distances from means that they had not drawn towards them; or else NaN."""
    sizes = np.bincount(found + 1)[found + 1]
    return np.where(sizes > 1, distances * sizes / np.maximum(sizes - 1, 1), np.nan)


def lengths(values: Matrix, points: Matrix, found: Array) -> Vector:
    """From each row to the point that was found for it."""
    squares = np.empty(len(values))
    values, points = (np.require(each, requirements=["C", "W"]) for each in (values, points))
    measure = partial(_squares, values, points, found.astype(np.int64, copy=False), squares)
    spread(measure, blocks(len(values), 1 + _CELLS_AT_ONCE // values.shape[1]))
    return np.sqrt(squares, out=squares)


@kernel()
def _squares(
    values: Matrix, points: Matrix, found: Indices, squares: Vector, span: tuple[int, int]
) -> None:
    for row in range(span[0], span[1]):
        total = 0.0
        for column in range(values.shape[1]):
            total += (values[row, column] - points[found[row], column]) ** 2
        squares[row] = total
