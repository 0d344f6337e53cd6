"""The neighbours of the distinct rows, and of new rows among them, under any distance."""

import math

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix
from clusterdeck.engine.distances import links
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.neighbors.nearest import Neighbors, nearest_rows, search_nearest
from clusterdeck.engine.neighbors.space import Space
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

# Rows times neighbours. Beyond this, a map needs several gigabytes.
MOST_LINKS = 10**8

_FEWEST_CANDIDATES = 3000
_ROWS_PER_PIVOT = 128
_ROWS_AT_ONCE = 1024


@stage
def distinct_neighbors(job: Job, measure: Ruler, count: int) -> Neighbors:
    """The neighbours are given as positions among the distinct rows."""
    rows = distinct_under(job, measure).firsts
    if measure.euclidean:
        near = nearest_rows(job, measure.euclidean.values[rows], count)
        factor = near.unit if measure.is_squared else 1.0
        return Neighbors(near.rows, measure.from_euclidean(near.distances), near.unit * factor)
    if _candidates(measure, len(rows)) < len(rows):
        found, distances = _around_pivots(job, measure, rows, count + 1)
    else:
        found, distances = links.nearest(job, measure, rows, rows, count + 1)
    # In a given matrix other rows can be 0 away too, so a row need not come first in its own list.
    own = found == np.arange(len(rows))[:, None]
    own[:, -1] |= ~own.any(axis=1)
    found, distances = (part[~own].reshape(len(rows), count) for part in (found, distances))
    unit = math.ldexp(0.5, math.frexp(distances.max())[1])
    return Neighbors(found.astype(np.int32), (distances / unit).astype(np.float32), unit)


def search_notices(job: Job, measure: Ruler) -> tuple[str, ...]:
    rows = len(distinct_under(job, measure))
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


def _around_pivots(job: Job, measure: Ruler, rows: Indices, count: int) -> tuple[Indices, Matrix]:
    """Each row joins the nearest of some random pivots, and searches the rows around that pivot."""
    reach = min(max(_candidates(measure, len(rows)), 4 * count), len(rows))
    pivots = np.random.default_rng(0).choice(rows, min(len(rows) // _ROWS_PER_PIVOT, reach), False)
    homes = links.nearest(job, measure, rows, pivots, 1)[0].ravel()
    to_all = measure.against(rows)
    found, distances = np.empty((len(rows), count), np.int64), np.empty((len(rows), count))
    for home in range(len(pivots)):
        region = np.argpartition(to_all(pivots[home : home + 1])[0], reach - 1)[:reach]
        members = np.flatnonzero(homes == home)
        for span in blocks(len(members), _ROWS_AT_ONCE):
            job.report("Finding nearest neighbours", home / len(pivots))
            asked = members[slice(*span)]
            others = np.union1d(region, asked)
            places, distances[asked] = links.nearest(
                Job(), measure, rows[asked], rows[others], count
            )
            found[asked] = others[places]
    return found, distances
