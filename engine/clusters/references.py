"""The rows as smooth points, and references: points of the same shape that hold no clusters.

A reference keeps each number column's skew and tails but not its gaps, and the rank correlations
between those columns (a Gaussian copula). Categories keep their shares, and are independent.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.centers.search import SEARCH_COLUMNS
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.neighbors.axes import main_axes
from clusterdeck.engine.running.jobs import Job

# More numbers than this are judged along their main axes, and so are more levels of categories.
_MOST_COLUMNS = 64
_AXES_ROWS = 2000
# Of its step. Spread fully, yes-or-no answers would drown the groups that they form together.
_FLAG_SPREAD = 0.6
_QUANTILES, _ROWS_PER_QUANTILE, _LEAST_QUANTILES = 64, 15, 4
# Normal scores at which a reference's quantiles are tabled.
_SCORES = np.linspace(-4, 4, 257)


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    # Tied values are spread over their step, so that steps leave no gaps.
    points: Matrix
    # The first columns are numbers of more than two values.
    numbers: Indices
    # Each category's own columns, and the axes along which the rest of `points` has them, if any.
    categories: tuple[Matrix, ...]
    axes: Matrix | None
    # [number, score]: its quantiles without gaps. `mixing` correlates normal scores as they are.
    quantiles: Matrix
    mixing: Matrix

    @classmethod
    def of(cls, job: Job, features: Features, rows: Indices) -> "Shape":
        random, values = np.random.default_rng(0), features.values[rows]
        values -= values[0].copy()
        values /= np.abs(values).max() or 1.0
        spans = [range(s.start, s.stop) for s in features.sources if s.type == "category"]
        categories = [
            np.column_stack([_spread(values[:, at], random)[0] for at in span])
            for span in spans
            if span
        ]
        values = np.delete(values, [at for span in spans for at in span], axis=1)
        if values.shape[1] > _MOST_COLUMNS:
            values = values @ _main_axes(job, values)
        spread = [_spread(column, random) for column in values.T]
        categories += [column[:, None] for column, levels in spread if levels <= 2]
        numbers = [column for column, levels in spread if levels > 2]
        rest, axes = np.hstack([values[:, :0], *categories]), None
        if rest.shape[1] > _MOST_COLUMNS:
            rest = rest @ (axes := _main_axes(job, rest))
        quantiles = np.array([*map(_single_peaked, numbers)])
        mixing = _mixing(values[:, [levels > 2 for _, levels in spread]])
        points = np.column_stack([*numbers, rest])
        return cls(points, np.arange(len(numbers)), tuple(categories), axes, quantiles, mixing)

    def reference(self, rows: int, seed: int) -> Matrix:
        random = np.random.default_rng(seed)
        drawn = np.zeros((rows, self.points.shape[1]))
        scores = self.mixing @ random.standard_normal((len(self.numbers), rows))
        for at, line, quantiles in zip(self.numbers, scores, self.quantiles, strict=True):
            drawn[:, at] = np.interp(line, _SCORES, quantiles)
        rest, end = drawn[:, len(self.numbers) :], 0
        # Drawn before they are put on axes, or the gaps between levels would be lost.
        for own in self.categories:
            span = slice(end, end := end + own.shape[1])
            shuffled = own[random.integers(len(own), size=rows)]
            if self.axes is None:
                rest[:, span] = shuffled
            else:
                rest += shuffled @ self.axes[span]
        return drawn


def _main_axes(job: Job, values: Matrix) -> Matrix:
    job.report("Finding the main axes")
    sample = values[:: 1 + len(values) // _AXES_ROWS]
    return main_axes(sample - sample.mean(axis=0), SEARCH_COLUMNS)


def _spread(column: Vector, random: np.random.Generator) -> tuple[Vector, int]:
    """Ties spread evenly halfway to the next values, but not far into a gap. Also their count."""
    levels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(levels) in (1, len(column)):
        return column, len(levels)
    steps = np.diff(levels)
    below, above = np.append(steps[0], steps), np.append(steps, steps[-1])
    most = np.minimum(below, above) * (counts > 1)
    below, above = np.minimum(below / 2, most), np.minimum(above / 2, most)
    if len(levels) == 2:
        below, above = below * _FLAG_SPREAD, above * _FLAG_SPREAD
    # At even spaces in a random order: random places would leave chance gaps of their own.
    order = np.lexsort((random.random(len(column)), codes))
    places = np.empty(len(column))
    places[order] = np.arange(len(column)) - np.repeat(np.cumsum(counts) - counts, counts) + 0.5
    return (levels - below)[codes] + ((below + above) / counts)[codes] * places, len(levels)


def _single_peaked(column: Vector) -> Vector:
    """Quantiles at `_SCORES`, once the steps between them are evened out to widen from the peak."""
    from scipy.optimize import isotonic_regression
    from scipy.special import ndtr

    count = int(np.clip(len(column) // _ROWS_PER_QUANTILE, _LEAST_QUANTILES, _QUANTILES))
    shares = np.linspace(0, 1, count + 1)
    quantiles = np.quantile(column, shares)
    steps, reach = np.diff(quantiles), max(count // 4, 1)
    peak = int(np.argmin(quantiles[reach:] - quantiles[:-reach])) + reach // 2
    sides = (steps[:peak], False), (steps[peak:], True)
    steps = np.concatenate([isotonic_regression(s, increasing=up).x for s, up in sides if len(s)])
    moved = quantiles[0] + np.append(0, np.cumsum(steps)) - quantiles
    wanted = ndtr(_SCORES)
    smooth: Vector = np.interp(wanted, shares, quantiles + moved)
    # The outermost steps hold the tails, which are kept as they are, stretched to fit.
    exact = np.quantile(column, wanted)
    for tail, ends in (wanted < shares[1], slice(2)), (wanted > shares[-2], slice(-2, None)):
        smooth[tail] = np.interp(exact[tail], quantiles[ends], (quantiles + moved)[ends])
    return smooth


def _mixing(numbers: Matrix) -> Matrix:
    from scipy.special import ndtri

    if not numbers.shape[1]:
        return np.empty((0, 0))
    scores = np.empty(numbers.shape[::-1])
    for line, column in zip(scores, numbers.T, strict=True):
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        line[:] = ndtri((np.cumsum(counts) - counts / 2) / len(column))[codes]
    variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(scores)))
    mixing: Matrix = (axes * np.sqrt(variances.clip(0))) @ axes.T
    return mixing
