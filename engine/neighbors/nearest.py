"""Each row's nearest other rows, exactly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Floats32, Indices, Mask, Matrix, Vector
from clusterdeck.engine.neighbors.search_kernels import Search, ascending, empty_heaps
from clusterdeck.engine.neighbors.space import Space
from clusterdeck.engine.running.jobs import Job


@dataclass(frozen=True, slots=True, eq=False)
class Neighbors:
    """A line per asked row, the nearest first. Distances are in multiples of `unit`."""

    rows: Codes
    distances: Floats32
    unit: float


def nearest_rows(job: Job, values: Matrix, count: int, asked: Indices | None = None) -> Neighbors:
    """`count` must be below the number of rows. All rows are asked by default."""
    space = Space.of(values)
    positions = space.positions() if asked is None else space.positions()[asked]
    lines = np.argsort(positions)
    rows = np.empty((len(lines), count), np.int32)
    distances = np.empty(rows.shape, np.float32)

    def keep(part: slice, squares: Matrix, found: Codes) -> None:
        rows[lines[part]], distances[lines[part]] = space.order[found], np.sqrt(squares)

    search_nearest(job, space, positions[lines], count, keep)
    return Neighbors(rows, distances, space.unit)


def nearest_among(job: Job, space: Space, asked: Indices, allowed: Mask) -> tuple[Indices, Vector]:
    """For each asked row, the nearest other row that is `allowed`, and the distance to it."""
    positions = space.positions()[asked]
    lines, rows, distances = np.argsort(positions), np.empty_like(asked), np.empty(len(asked))

    def keep(part: slice, squares: Matrix, found: Codes) -> None:
        rows[lines[part]] = space.order[found[:, 0]]
        distances[lines[part]] = np.sqrt(squares[:, 0]) * space.unit

    search_nearest(job, space, positions[lines], 1, keep, allowed[space.order])
    return rows, distances


def search_nearest(
    job: Job,
    space: Space,
    queries: Indices,
    count: int,
    keep: Callable[[slice, Matrix, Codes], None],
    allowed: Mask | None = None,
) -> None:
    """Hand `keep` the squared distances and positions found for each part of `queries`.

    Long lists for all rows at once would not fit in memory.
    """
    groups, zeros, bounds = np.arange(len(space)), np.zeros(len(space)), np.full(len(space), np.inf)
    floors = zeros if allowed is None else np.where(allowed, 0, np.inf)
    run = space.searcher(groups, floors)

    def work(task: tuple[int, int]) -> None:
        part = slice(*task)
        heaps = empty_heaps(len(queries[part]), count)
        run(Search(queries[part], groups, floors, zeros, bounds, *heaps))
        keep(part, *ascending(*heaps, count))

    for wave in space.waves(len(queries), count) if count else ():
        job.report("Finding nearest neighbours", wave[0][0] / len(queries))
        space.spread(work, wave)
