"""The neighbours of the distinct rows, and of new rows among them, under any distance."""

import math

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix
from clusterdeck.engine.distances import links
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.graphs.landmarks import Landmarks, nearest_around
from clusterdeck.engine.graphs.nodes import without_selves
from clusterdeck.engine.neighbors.nearest import Neighbors, nearest_rows, search_nearest
from clusterdeck.engine.neighbors.space import Space
from clusterdeck.engine.running.jobs import Job, stage

# Rows times neighbours. Beyond this, a map needs several gigabytes.
MOST_LINKS = 10**8

_FEWEST_CANDIDATES = 3000


@stage
def neighbors_of(job: Job, measure: Ruler, marks: Landmarks, count: int) -> Neighbors:
    """The neighbours are given as positions among `marks`."""
    rows = marks.rows
    if measure.euclidean:
        near = nearest_rows(job, measure.euclidean.values[rows], count)
        factor = near.unit if measure.is_squared else 1.0
        return Neighbors(near.rows, measure.from_euclidean(near.distances), near.unit * factor)
    region = _candidates(measure, len(rows))
    others = without_selves(*nearest_around(job, measure, rows, rows, count + 1, region))
    unit = math.ldexp(0.5, math.frexp(others.distances.max())[1])
    return Neighbors(others.nodes, (others.distances / unit).astype(np.float32), unit)


def search_notices(measure: Ruler, rows: int) -> tuple[str, ...]:
    if measure.euclidean or _candidates(measure, rows) >= rows:
        return measure.notices
    notice = (
        f"Above {max(measure.exact_rows, _FEWEST_CANDIDATES):,} rows, this distance looks for a "
        "row's neighbours only in the region around it, and may miss some."
    )
    return (*measure.notices, notice)


def nearest_known(
    job: Job, measure: Ruler, new: Indices, known: Indices, count: int
) -> tuple[Indices, Matrix]:
    """As `links.nearest`, for `new` rows that are not among the `known`, but by an index."""
    if not measure.euclidean:
        return links.nearest(job, measure, new, known, count)
    space = Space.of(measure.euclidean.values)
    positions, places = space.positions(), np.full(len(measure), -1)
    places[positions[known]] = np.arange(len(known))
    lines = np.argsort(positions[new])
    found, distances = np.empty((len(new), count), np.int64), np.empty((len(new), count))

    def keep(part: slice, squares: Matrix, near: Codes) -> None:
        found[lines[part]], distances[lines[part]] = places[near], np.sqrt(squares) * space.unit

    search_nearest(job, space, positions[new[lines]], count, keep, places >= 0)
    return found, measure.from_euclidean(distances)


def _candidates(measure: Ruler, rows: int) -> int:
    """With how many others each row can be compared in some seconds."""
    return max(measure.exact_rows**2 // rows, _FEWEST_CANDIDATES)
