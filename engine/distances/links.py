"""Nearest rows and spanning trees under any distance: exact, in linear memory, from all pairs.

Where a ruler has `euclidean` coordinates, the indexes in `neighbors` are quicker.
"""

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Distances held by one task, and the most work in it, in units of `Gauge.cost`.
_PAIRS_PER_TASK = 2**19
_WORK_PER_TASK = 10**8
# The rows outside the tree are packed afresh when this share of them is left.
_REPACK_AT = 0.9
_STRETCH = 256


def line_tasks(ruler: Ruler, rows: int, others: int) -> list[tuple[int, int]]:
    """Spans of `rows` whose distances to so many `others` are small and quick to compute."""
    pairs = min(_PAIRS_PER_TASK, int(_WORK_PER_TASK / ruler.gauge.cost))
    return blocks(rows, 1 + pairs // max(others, 1))


def nearest(
    job: Job, ruler: Ruler, rows: Indices, others: Indices, count: int
) -> tuple[Indices, Matrix]:
    """For each of `rows`, the `count` nearest as positions in `others`, and their distances.

    The nearest comes first, and of equals the earlier. A row that is among `others` finds itself.
    """
    found, distances = np.empty((len(rows), count), np.int64), np.empty((len(rows), count))
    lines = ruler.against(others)

    def work(span: tuple[int, int]) -> None:
        part = slice(*span)
        _list_least(lines(rows[part]), found[part], distances[part])

    in_waves(job, "Finding the nearest rows", work, line_tasks(ruler, len(rows), len(others)))
    return found, distances


def spanning_edges(
    job: Job, ruler: Ruler, rows: Indices, cores: Vector | None = None
) -> tuple[Indices, Indices, Vector]:
    """The minimum spanning tree by Prim's method: two ends as positions in `rows`, and a weight.

    Edges ascend. With `cores`, one per position, no edge weighs less than those of its two ends.
    """
    total = len(rows)
    floors = np.zeros(total) if cores is None else np.ascontiguousarray(cores, dtype=float)
    sources, targets = np.empty((2, total - 1), np.int64)
    weights = np.empty(total - 1)
    outside, costs, ends = np.arange(1, total), np.full(total - 1, np.inf), np.zeros_like(sources)
    newest, done = 0, 0
    while len(outside):
        lines, their_floors = ruler.against(rows[outside]), floors[outside]
        between_reports = 1 + int(10 * _WORK_PER_TASK / ruler.gauge.cost / len(outside))
        for step in range(len(outside) - int(len(outside) * _REPACK_AT)):
            if step % between_reports == 0:
                job.report("Linking the rows", 1 - (1 - done / total) ** 2)
            line = lines(rows[newest : newest + 1])[0]
            slot = _relax(line, newest, floors[newest], their_floors, costs, ends)
            newest = int(outside[slot])
            sources[done], targets[done], weights[done] = ends[slot], newest, costs[slot]
            costs[slot] = their_floors[slot] = np.inf
            done += 1
        left = np.isfinite(their_floors)
        outside, costs, ends = outside[left], costs[left], ends[left]
    ascending = np.argsort(weights, kind="stable")
    return sources[ascending], targets[ascending], weights[ascending]


@kernel()
def _list_least(lines: Matrix, found: Indices, least: Matrix) -> None:
    last = found.shape[1] - 1
    for row in range(len(lines)):
        for rank in range(last + 1):
            least[row, rank] = np.inf
        bound = np.inf
        for other in range(lines.shape[1]):
            distance = lines[row, other]
            if distance < bound:
                rank = min(last, other)
                while rank and distance < least[row, rank - 1]:
                    found[row, rank], least[row, rank] = found[row, rank - 1], least[row, rank - 1]
                    rank -= 1
                found[row, rank], least[row, rank] = other, distance
                bound = least[row, last]


@kernel()
def _relax(
    line: Vector, newest: int, floor: float, floors: Vector, costs: Vector, ends: Indices
) -> int:
    """Offer each slot its edge to the newest row of the tree, and give the cheapest slot."""
    for slot in range(len(line)):
        cost = max(line[slot], floors[slot], floor)
        lower = cost < costs[slot]
        ends[slot] = newest if lower else ends[slot]
        costs[slot] = cost if lower else costs[slot]
    return first_least(costs)


@kernel()
def first_least(distances: Vector) -> int:
    """Where the least of some distances is. None may be negative, and there must be one."""
    # Such floats are ordered as their bits are, and a minimum of integers runs on whole vectors.
    bits = distances.view(np.int64)
    least, best = bits[0], 0
    for first in range(0, len(bits), _STRETCH):
        stretch, low = bits[first : first + _STRETCH], least
        for place in range(len(stretch)):
            low = min(low, stretch[place])
        if low < least:
            least, best = low, first
    while bits[best] != least:
        best += 1
    return best
