"""A map of some rows with a rule for the others, which serves landmarks and new rows alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.maps.axes import axis_names, signs
from clusterdeck.engine.maps.nearby.placing import with_new_rows
from clusterdeck.engine.running.jobs import Job

MOST_DIMENSIONS = 50
_FEWEST_LANDMARKS = 300


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    ruler: Ruler
    # The rows that were laid out together, and where.
    rows: Indices
    points: Matrix
    # Where other rows lie, by a ruler that has the rows of `ruler` first.
    extend: Callable[[Ruler, Indices], Matrix]
    notices: tuple[str, ...] = ()

    def embedding(self, job: Job, features: Features, title: str, dimensions: int) -> Embedding:
        distinct, notices = distinct_under(job, self.ruler), self.notices + self.ruler.notices
        points = np.empty((len(distinct), self.points.shape[1]))
        points[distinct.groups[self.rows]] = self.points
        others = np.ones(len(distinct), bool)
        others[distinct.groups[self.rows]] = False
        if others.any():
            points[others] = self.extend(self.ruler, distinct.firsts[others])
            notice = (
                f"Approximate: {len(self.rows):,} landmarks, drawn from the {len(features):,} "
                "rows, were laid out. The other rows were placed among them."
            )
            notices = (notice, *notices)
        if 0 < (used := int(np.count_nonzero(np.ptp(points, axis=0)))) < dimensions:
            notices += (f"The rows fill only {used} of the {dimensions} dimensions.",)
        coordinates = self._finished(features, points, dimensions)[distinct.groups]
        return Embedding(coordinates, axis_names(title, dimensions), notices=notices)

    def place(self, features: Features, new: Matrix, dimensions: int) -> Matrix:
        together = with_new_rows(features, self.ruler.metric, new)
        points = self.extend(together, np.arange(len(features), len(together)))
        return self._finished(features, points, dimensions)

    def _finished(self, features: Features, points: Matrix, dimensions: int) -> Matrix:
        facing = signs(features.values[self.rows], self.points)
        return np.pad(points * facing, ((0, 0), (0, dimensions - len(facing))))


def landmarks(ruler: Ruler, rows: Indices, most: int) -> Indices:
    """All of `rows`, or a fixed sample that all can be measured against in some seconds."""
    if len(rows) <= min(most, ruler.exact_rows):
        return rows
    count = min(most, max(ruler.exact_rows**2 // (2 * len(rows)), _FEWEST_LANDMARKS))
    return np.sort(np.random.default_rng(0).permutation(rows)[:count])
