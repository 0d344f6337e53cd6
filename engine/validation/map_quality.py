"""How faithful a map is to the rows that it shows, in any of the distances."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.neighbors.nearest import nearest_rows
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, in_waves, spread

NEIGHBORS = 10
SAMPLE = 2000
PAIRED_ROWS = 500
# Asked rows times rows: the sample shrinks on long tables, where each row costs more.
_MOST_PAIRS = 5 * 10**7
_LEAST_SAMPLE = 500
# To rank the neighbours of every row: the most pairs, and the most work in `Gauge.cost`.
_MOST_RANKED_PAIRS, _MOST_WORK = 2 * 10**8, 10**10
_LEAST_RIVALS = 200
# Asked rows by rivals, whose distances stay in the processor's cache.
_TILE = 32, 4096
# Distances that differ by less than this share are equal but for rounding.
_TIE = 1e-9


@dataclass(frozen=True, slots=True, eq=False)
class Ranks:
    """A line per asked row: where its nearest on the map come among its nearest in the data.

    The nearest has rank 1, and equals share the best rank.
    """

    ranks: Matrix
    rows: int

    def kept(self) -> Vector:
        """Per row, the share of those that are among as many nearest in the data."""
        count = self.ranks.shape[1]
        return np.mean(self.ranks <= count, axis=1) if count else np.ones(len(self.ranks))

    def distortions(self) -> Vector:
        """Per row, from 0 to 1: its part in what Venna and Kaski's trustworthiness lacks."""
        count = self.ranks.shape[1]
        excess: Vector = np.maximum(self.ranks - count, 0).sum(axis=1)
        return np.minimum(excess / (count * (2 * self.rows - 3 * count - 1) / 2 or 1), 1)


@dataclass(frozen=True, slots=True, eq=False)
class Shepard:
    """All pairs among `rows`, in the order of `np.triu_indices`."""

    rows: Indices
    in_data: Vector
    on_map: Vector

    def rank_correlation(self) -> float | None:
        if not (len(self.in_data) and np.ptp(self.in_data) and np.ptp(self.on_map)):
            return None
        ranks = pd.DataFrame({"data": self.in_data, "map": self.on_map}).rank()
        return float(ranks["data"].corr(ranks["map"]))


def judged_neighbors(rows: int) -> int:
    """Fewer than half of the rows: with more, any map would keep most of them."""
    return min(NEIGHBORS, (rows - 1) // 2)


@stage
def sampled_ranks(job: Job, measure: Ruler, mapped: Features) -> Ranks:
    """Exact ranks, for all rows up to `SAMPLE` and then for a seeded sample."""
    rows = len(mapped)
    asked = _sample(rows, min(SAMPLE, max(_MOST_PAIRS // rows, _LEAST_SAMPLE)))
    return _ranks(job, measure, mapped.values, asked, np.arange(rows))


@stage
def every_distortion(job: Job, measure: Ruler, mapped: Features) -> Vector:
    """On long tables, ranks are estimated from the distances to `rival_count` sampled rows."""
    rows = len(mapped)
    if rows <= SAMPLE:
        return sampled_ranks(job, measure, mapped).distortions()
    rivals = _sample(rows, rival_count(measure))
    return _ranks(job, measure, mapped.values, np.arange(rows), rivals).distortions()


def rival_count(measure: Ruler) -> int:
    rows, pairs = len(measure), min(_MOST_RANKED_PAIRS, int(_MOST_WORK / measure.gauge.cost))
    return rows if rows <= SAMPLE else min(rows, max(pairs // rows, _LEAST_RIVALS))


@stage
def shepard(job: Job, measure: Ruler, mapped: Features) -> Shepard:
    rows = _sample(len(mapped), PAIRED_ROWS)
    pairs, on_map = np.triu_indices(len(rows), 1), ruler(job, mapped, "euclidean")
    return Shepard(rows, measure.between(rows, rows)[pairs], on_map.between(rows, rows)[pairs])


def neighbor_recall(features_values: Matrix, coordinates: Matrix) -> float:
    """The score of that name for any coordinates, in Euclidean distance."""
    job = Job()
    rows = Features.of("rows", np.ascontiguousarray(features_values, dtype=float))
    mapped = Features.of("map", np.ascontiguousarray(coordinates, dtype=float))
    return float(sampled_ranks(job, ruler(job, rows, "euclidean"), mapped).kept().mean())


def nearest_to(measure: Ruler, row: int) -> tuple[Indices, Vector]:
    """The nearest other rows, the nearest first, and their distances."""
    others = np.delete(np.arange(len(measure)), row)
    distances = measure.between(np.array([row]), others)[0]
    nearest = np.argsort(distances, kind="stable")[:NEIGHBORS]
    return others[nearest], distances[nearest]


def aligned(coordinates: Matrix, target: Matrix) -> Matrix:
    """`coordinates` moved, turned and mirrored to lie closest to `target`, at its size."""
    own, other = (each - each.mean(axis=0) for each in (coordinates, target))
    if not (own.any() and other.any()):
        return np.asarray(own + target.mean(axis=0))
    reach = np.abs(other).max()
    own, other = own / np.abs(own).max(), other / reach
    left, _, right = np.linalg.svd(own.T @ other)
    size = reach * np.linalg.norm(other) / np.linalg.norm(own)
    return np.asarray(own @ left @ right * size + target.mean(axis=0))


def _sample(rows: int, size: int) -> Indices:
    return np.sort(np.random.default_rng(0).choice(rows, min(size, rows), replace=False))


def _ranks(job: Job, measure: Ruler, coordinates: Matrix, asked: Indices, rivals: Indices) -> Ranks:
    rows = len(coordinates)
    count = judged_neighbors(rows)
    ranks = np.ones((len(asked), count))
    if not count:
        return Ranks(ranks, rows)
    shown = nearest_rows(job, coordinates, count, asked).rows.astype(np.int64)
    is_rival = np.isin(asked, rivals)[:, None]
    tiles = spread(measure.against, [rivals[a:b] for a, b in blocks(len(rivals), _TILE[1])])

    def work(span: tuple[int, int]) -> None:
        part, own = slice(*span), np.arange(span[1] - span[0])
        block = measure.between(asked[part], shown[part].ravel())
        bounds = block.reshape(len(own), len(own), count)[own, own] * (1 - _TIE)
        nearer = np.zeros(bounds.shape, np.int64)
        for lines in tiles:
            job.check()  # On a long table, the next step of a slider would wait for all tiles.
            _count_below(lines(asked[part]), bounds, nearer)
        # A row is not its own neighbour.
        nearer -= is_rival[part] & (bounds > 0)
        ranks[part] += nearer * ((rows - 1) / (len(rivals) - is_rival[part]))

    in_waves(job, "Judging the map", work, blocks(len(asked), _TILE[0]))
    return Ranks(ranks, rows)


@kernel()
def _count_below(lines: Matrix, bounds: Matrix, counts: Array) -> None:
    for row in range(len(lines)):
        for slot in range(bounds.shape[1]):
            bound, below = bounds[row, slot], 0
            for other in range(lines.shape[1]):
                below += lines[row, other] < bound
            counts[row, slot] += below
