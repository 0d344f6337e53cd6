"""A map of some rows with a rule for the others, which serves landmarks and new rows alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.graphs.landmarks import Landmarks
from clusterdeck.engine.maps.axes import axis_names, signs
from clusterdeck.engine.maps.manifold.blending import blended, mixes_of, mixes_of_all
from clusterdeck.engine.maps.nearby.anchors import landmarks_notice, with_new_rows
from clusterdeck.engine.running.jobs import Job

MOST_DIMENSIONS = 50

# Where some rows lie, by a ruler that has the mapped table's rows first.
Extension = Callable[[Ruler, Indices], Matrix]


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    ruler: Ruler
    # The rows that were laid out together, and where.
    marks: Landmarks
    points: Matrix
    notices: tuple[str, ...] = ()
    # The method's own rule for other rows. Without one, they are blended from their nearest.
    extend: Extension | None = None
    # Per point, where the map is in pieces that no row may fall between.
    pieces: Array | None = None

    def embedding(self, job: Job, features: Features, title: str, dimensions: int) -> Embedding:
        notices = landmarks_notice(self.marks, self.ruler) + self.notices + self.ruler.notices
        if 0 < (used := int(np.count_nonzero(np.ptp(self.points, axis=0)))) < dimensions:
            notices += (f"The rows fill only {used} of the {dimensions} dimensions.",)
        points = self._finished(features, self.points, dimensions)
        if not self.marks.is_sample:
            points = points[self.marks.of_drawn]
        elif self.extend:
            distinct = distinct_under(job, self.ruler)
            placed = self.extend(self.ruler, distinct.firsts)
            points = self._finished(features, placed, dimensions)[distinct.groups]
        else:
            points = blended(points, mixes_of_all(job, self.ruler, self.marks), self.pieces)
        return Embedding(points, axis_names(title, dimensions), notices=notices)

    def place(self, job: Job, features: Features, new: Matrix, dimensions: int) -> Matrix:
        together, rows = with_new_rows(features, self.ruler.metric, new)
        if self.extend:
            points = self.extend(together, rows)
        else:
            points = blended(self.points, mixes_of(job, together, rows, self.marks), self.pieces)
        return self._finished(features, points, dimensions)

    def _finished(self, features: Features, points: Matrix, dimensions: int) -> Matrix:
        facing = signs(features.values[self.marks.rows], self.points)
        return np.pad(points * facing, ((0, 0), (0, dimensions - len(facing))))
