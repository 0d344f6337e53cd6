"""The number columns as a Gaussian mixture sees them: their units, and their precision."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.clusters.categories.starts import on_main_axes
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job

# More columns are correlated only along their main axes.
MOST_CORRELATED = 64

_JUDGED_ROWS = 10_000
# As a share of a column's squared spread.
_LEAST_VARIANCE = 1e-8
# As a share of the widest column's reach, so that no product of two numbers overflows.
_LEAST_SPREAD = 1e-60
# As a share of the squared step between a column's values. From this variance up, a bell's
# heights at those values add up as its area does, so nothing is gained by sitting on one.
_GRAIN = 1 / 3
# In columns with so few values, many rows also lie on a diagonal by chance.
_COARSE_VALUES = 20
_SPIKES = 3
# A spike has so many rows, and this multiple of those at the values next to it.
_SPIKE_ROWS, _SPIKE_HEIGHT = 5, 8


@dataclass(frozen=True, slots=True, eq=False)
class Numbers:
    """The model's point `x` lies at `origin + x * units`, or `origin + (x * units) @ axes`."""

    columns: Indices
    origin: Vector
    units: Vector
    # Each number's least variance: by itself, and given the others.
    grains: Vector
    floors: Vector
    # For each number, the values that many rows share.
    spikes: Array
    # The logarithm of how many rows could be made from the values that the columns hold.
    variety: float
    axes: Matrix | None = None
    # Off the axes, all components have this deviation in every direction.
    residual: float = 0.0
    # What the units and the directions off the axes add to a row's log density.
    log_density: float = 0.0

    def __len__(self) -> int:
        return len(self.units)

    def leave(self, points: Matrix) -> Matrix:
        return self.origin + self.stretch(points)

    def stretch(self, steps: Array) -> Array:
        return steps * self.units if self.axes is None else (steps * self.units) @ self.axes


def numbers_of(
    job: Job, features: Features, columns: Indices, covariance: str
) -> tuple[Numbers, Callable[[Indices], Matrix]]:
    """With a function that gives some rows in the model's coordinates."""
    frame, every = frame_of(job, features), slice(None)

    def framed(rows: Indices | slice, among: slice) -> Matrix:
        cells = features.values[rows].take(columns[among], axis=1)
        cells -= frame.origin[columns[among]]
        cells /= frame.unit
        return cells

    def along_axes(rows: Indices | slice, among: slice) -> Matrix:
        return points[rows, among]

    placed, origin = framed, frame.origin[columns]
    axes, residual, log_density = None, 0.0, -len(columns) * math.log(frame.unit)
    if covariance in ("full", "tied") and len(columns) > MOST_CORRELATED:
        job.report("Finding the main axes")
        placed, points = along_axes, framed(every, every)
        middle = points.mean(axis=0)
        origin = origin + middle * frame.unit
        points -= middle
        whole = np.einsum("ij,ij", points, points)
        points, axes = on_main_axes(points)
        left = max(float(whole - np.einsum("ij,ij", points, points)), 0.0) / len(points)
        others = len(columns) - len(axes)
        variance = max(left / others, _LEAST_VARIANCE * points.var(), _LEAST_SPREAD**2)
        residual = math.sqrt(variance) * frame.unit
        log_density -= (others * math.log(2 * math.pi * variance) + left / variance) / 2

    rows = len(features)
    some = np.random.default_rng(0).choice(rows, min(rows, _JUDGED_ROWS), replace=False)
    judged = placed(some, every)
    width = judged.shape[1]
    (spreads, steps, distinct), spikes = np.empty((3, width)), np.zeros((width, _SPIKES, 2))
    for at in range(width):
        job.check()
        values, counts = np.unique(judged[:, at], return_counts=True)
        if len(values) < 3:
            values, counts = np.unique(placed(every, slice(at, at + 1)), return_counts=True)
        spreads[at], steps[at], distinct[at] = *_spread_and_step(values), len(values)
        if counts.max() >= _SPIKE_ROWS:
            _find_spikes(values, counts, spikes[at])
    if covariance == "spherical" and width:
        spreads[:], steps[:], distinct[:] = spreads.max(), np.median(steps), np.median(distinct)
    spikes /= spreads[:, None, None]
    spikes[:, :, 1] **= 2
    grains = np.maximum(_GRAIN * (steps / spreads) ** 2, _LEAST_VARIANCE)
    floors = np.maximum(grains * np.minimum(_COARSE_VALUES / distinct, 1), _LEAST_VARIANCE)
    log_density -= float(np.log(spreads).sum())
    units = spreads * frame.unit
    known = grains, floors, spikes, float(np.log(distinct).sum())
    numbers = Numbers(columns, origin, units, *known, axes, residual, log_density)
    return numbers, lambda rows: placed(rows, every) / spreads


def _spread_and_step(values: Vector) -> tuple[float, float]:
    """Of ascending, distinct values: a spread that outliers leave alone, and the usual step."""
    if len(values) == 1:
        return _LEAST_SPREAD, 0.0
    tenth = len(values) // 10
    spread, steps = (values[-1 - tenth] - values[tenth]) / 2, np.sort(np.diff(values))
    return max(spread, _LEAST_SPREAD), steps[(len(steps) - 1) // 2]


def _find_spikes(values: Vector, counts: Indices, spikes: Matrix) -> None:
    """Write the values that far more rows share than their neighbours, such as a filled-in one.

    Each gets the distance within which as many other rows lie, so that it is no denser than those.
    A value with nothing around it gets none: those rows are a cluster.
    """
    for at, top in enumerate(np.argsort(-counts, kind="stable")[:_SPIKES]):
        around = counts[max(top - 2, 0) : top + 3]
        beside = (around.sum() - counts[top]) / max(len(around) - 1, 1)
        if beside and counts[top] >= max(_SPIKE_ROWS, _SPIKE_HEIGHT * beside):
            gaps = np.sort(np.repeat(np.abs(values - values[top]), counts))[counts[top] :]
            reach = min(counts[top], len(gaps) // 4)
            radius = min(gaps[reach], 4 * gaps[reach // 4])
            if gaps[reach // 8] < radius / 2:
                spikes[at] = values[top], radius
