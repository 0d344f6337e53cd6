"""Swap medoids for candidates while that lowers the cost, as Schubert and Rousseeuw's FasterPAM.

One pass over the points prices every swap of a whole block of candidates, on whole vectors.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Floats32, Indices, Matrix, Vector
from clusterdeck.engine.distances.links import line_tasks
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

LANES = 64
# Far above any distance in a table, and still finite when weighted and summed.
_NONE = np.float32(1e30)
_CELLS_PER_CALL = 2 * 10**8


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """The distances from weighted points to candidates, in multiples of `unit`."""

    # [block, point, lane] is the distance to the row `candidates[block * LANES + lane]`.
    cells: Floats32
    weights: Vector
    candidates: Indices
    unit: float

    @classmethod
    def of(
        cls, job: Job, ruler: Ruler, points: Indices, weights: Vector, candidates: Indices
    ) -> "Table":
        padded = np.pad(candidates, (0, -len(candidates) % LANES), mode="edge")
        cells = np.empty((len(padded) // LANES, len(points), LANES), np.float32)
        lines = ruler.against(padded)
        unit = float(ruler.between(points, candidates[:1]).max()) or 1.0

        def fill(span: tuple[int, int]) -> None:
            _store(lines(points[slice(*span)]), unit, cells, span[0])

        # Small tasks, so that their distances are still in the cache when they are stored.
        tasks = blocks(len(points), 1 + line_tasks(ruler, len(points), 8 * len(padded))[0][1])
        in_waves(job, "Measuring distances", fill, tasks)
        return cls(cells, weights, candidates, unit)

    def columns(self, chosen: Indices) -> Floats32:
        """[medoid, point], for positions in `candidates`."""
        return np.ascontiguousarray(self.cells[chosen // LANES, :, chosen % LANES])


@dataclass(frozen=True, slots=True, eq=False)
class Choice:
    # Positions in a table's candidates, and the weighted sum of distances to the nearest.
    medoids: Indices
    cost: float


def descend(job: Job, table: Table, start: Indices) -> Choice:
    """From `start` to medoids that no single swap improves."""
    medoids, held, total = start.copy(), table.columns(start), len(table.cells)
    per_call = 1 + _CELLS_PER_CALL // (table.cells[0].size + held.size)
    block, idle, cost = 0, 0, 0.0
    while idle < total:
        job.check()
        block, idle, cost = _swap(table.cells, table.weights, medoids, held, block, idle, per_call)
    return Choice(np.minimum(medoids, len(table.candidates) - 1), cost * table.unit)


@kernel()
def _store(lines: Matrix, unit: float, cells: Floats32, first: int) -> None:
    for block in range(len(cells)):
        for line in range(len(lines)):
            part = lines[line, block * LANES :]
            for lane in range(cells.shape[2]):
                cells[block, first + line, lane] = min(part[lane] / unit, _NONE)


@kernel()
def _rank(held: Floats32, owners: Codes, first: Floats32, second: Floats32) -> None:
    """Each point's nearest medoid, and its distances to that and to the next."""
    for point in range(len(first)):
        owners[point], first[point], second[point] = 0, _NONE, _NONE
    for medoid in range(len(held)):
        for point in range(len(first)):
            distance, near = held[medoid, point], first[point]
            owners[point] = np.int32(medoid) if distance < near else owners[point]
            first[point], second[point] = (
                min(near, distance),
                min(second[point], max(near, distance)),
            )


@kernel(fastmath=True)
def _price(
    block: Floats32,
    weights: Vector,
    owners: Codes,
    first: Floats32,
    second: Floats32,
    out: Floats32,
) -> None:
    """Swapping medoid `m` for a lane changes the cost by `out[m, lane] + out[-1, lane]`."""
    for medoid in range(len(out)):
        for lane in range(out.shape[1]):
            out[medoid, lane] = 0
    gains = np.zeros(block.shape[1], np.float32)
    for point in range(len(block)):
        weight, near, next_near = np.float32(weights[point]), first[point], second[point]
        owner = np.uint32(owners[point])
        for lane in range(len(gains)):
            gains[lane] += weight * (min(block[point, lane], near) - near)
        for lane in range(len(gains)):
            out[owner, lane] += weight * (max(min(block[point, lane], next_near), near) - near)
    for lane in range(len(gains)):
        out[-1, lane] = gains[lane]


@kernel()
def _swap(
    cells: Floats32,
    weights: Vector,
    medoids: Indices,
    held: Floats32,
    block: int,
    idle: int,
    most: int,
) -> tuple[int, int, float]:
    """Try at most so many blocks. Gives the next, how many in a row were no use, and the cost."""
    k, count = held.shape
    owners, prices = np.empty(count, np.int32), np.empty((k + 1, LANES), np.float32)
    first, second = np.empty(count, np.float32), np.empty(count, np.float32)
    _rank(held, owners, first, second)
    while most and idle < len(cells):
        _price(cells[block], weights, owners, first, second, prices)
        lowest, leaves, joins = 0.0, -1, 0
        for medoid in range(k):
            for lane in range(LANES):
                if prices[medoid, lane] + prices[k, lane] < lowest:
                    lowest, leaves, joins = prices[medoid, lane] + prices[k, lane], medoid, lane
        # Checked in full precision, or rounding could swap back and forth for ever.
        before = after = 0.0
        for point in range(count if leaves >= 0 else 0):
            other = second[point] if owners[point] == leaves else first[point]
            before += weights[point] * first[point]
            after += weights[point] * min(other, cells[block, point, joins])
        if after < before:
            medoids[leaves], idle = block * LANES + joins, 0
            for point in range(count):
                held[leaves, point] = cells[block, point, joins]
            _rank(held, owners, first, second)
        else:
            block, idle = (block + 1) % len(cells), idle + 1
        most -= 1
    cost = 0.0
    for point in range(count):
        cost += weights[point] * first[point]
    return block, idle, cost
