"""A row joins the cheapest component: a prototype, a mode, a latent class or a Gaussian."""

from typing import Literal

import numpy as np

from clusterdeck.engine.analysis.models.centers import held_out
from clusterdeck.engine.analysis.parts import Grid, Grids, Numbers, Part, Wholes, require
from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

_ROWS_PER_TASK = 4096


class Levels(Part):
    """A variable in the features from `start`, and what each of its levels costs a component.

    As ranges, it is one feature, whose level is the number of `cuts` below it. Otherwise it is a
    feature for each cut, and its level is the last that is above its cut, from 1, or else 0.
    """

    start: int
    as_ranges: bool
    cuts: Numbers
    costs: Grid

    @property
    def stop(self) -> int:
        return self.start + (1 if self.as_ranges else len(self.cuts))

    def codes(self, block: Matrix) -> Indices:
        """`block` holds this variable's features alone."""
        if self.as_ranges:
            return self.cuts.searchsorted(block[:, 0])
        rows, levels = np.nonzero(block > self.cuts)
        codes = np.zeros(len(block), np.int64)
        codes[rows] = levels + 1
        return codes


class Components(Part):
    """A component costs its constant, its levels' costs, and the squared length of the whitened
    gap between the row's numbers and its mean."""

    kind: Literal["components"] = "components"
    # The features that are numbers, and how they become the coordinates that `means` are in.
    numbers: Wholes
    origin: Numbers
    axes: Grid | None = None
    means: Grid
    # Per component, a matrix to multiply the gap by; or one column, with a factor for each number.
    whitening: Grids
    variables: tuple[Levels, ...]
    constants: Numbers
    # A row that costs more in every component is noise.
    noise_cost: float | None = None
    clusters: Wholes

    def check(self, width: int) -> None:
        count, columns = len(self.clusters), len(self.numbers)
        size = columns if self.axes is None else len(self.axes)
        require(((self.numbers >= 0) & (self.numbers < width)).all(), "the numbers' places")
        require(self.axes is None or self.axes.shape[1] == columns, "the axes")
        require((len(self.origin), len(self.constants)) == (columns, count), "the constants")
        require(self.means.shape == (count, size), "the means")
        require(self.whitening.shape in ((count, size, 1), (count, size, size)), "the covariances")
        for each in self.variables:
            require(0 <= each.start < each.stop <= width, "the variables' places")
            require(each.costs.shape == (count, len(each.cuts) + 1), "the levels and their costs")

    def locate(self, job: Job, features: Features) -> tuple[Indices, Vector]:
        """The distance is the root of the cost above the least that the component can ask."""
        found, least = np.empty(len(features), np.int64), np.empty(len(features))

        def work(span: tuple[int, int]) -> None:
            with np.errstate(all="ignore"):
                costs = self._costs(features.values[slice(*span)])
            found[slice(*span)], least[slice(*span)] = costs.argmin(axis=0), costs.min(axis=0)

        with one_blas_thread():
            in_waves(job, "Assigning the rows", work, blocks(len(features), _ROWS_PER_TASK))
        floors = self.constants + sum(each.costs.min(axis=1) for each in self.variables)
        distances = np.sqrt(np.maximum(np.nan_to_num(least, nan=np.inf) - floors[found], 0))
        if self.noise_cost is not None:
            found[least > self.noise_cost] = -1
        return found, distances

    def as_if_new(self, found: Indices, distances: Vector) -> Vector:
        """The distances of the fitted rows from components that were estimated without them.

        A covariance stretches towards each of its rows, the more so the fewer they are.
        """
        _, width, block = self.whitening.shape
        is_tied = (self.whitening == self.whitening[0]).all()
        shared = len(found) if is_tied else np.bincount(found + 1)[found + 1]
        pull = np.minimum(distances**2, 4 * width) * block / max(width, 1)
        stretch = np.sqrt(shared / np.maximum(shared - pull, 1))
        return held_out(found, distances * stretch)

    def _costs(self, values: Matrix) -> Matrix:
        costs = np.repeat(self.constants[:, None], len(values), axis=1)
        for each in self.variables:
            costs += each.costs.take(each.codes(values[:, each.start : each.stop]), axis=1)
        points = (values.take(self.numbers, axis=1) - self.origin).T.copy()
        points = points if self.axes is None else self.axes @ points
        for cost, mean, whitening in zip(costs, self.means, self.whitening, strict=True):
            gaps = points - mean[:, None]
            gaps = gaps * whitening if whitening.shape[1] == 1 else whitening @ gaps
            cost += np.einsum("ij,ij->j", gaps, gaps)
        return costs
