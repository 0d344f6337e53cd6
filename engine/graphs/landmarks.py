"""The rows that stand for a long table, and a rough search for the nearest of them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import at_most, blocks, in_waves

# A slider's step on a graph of so many nodes is over in a moment.
BRISK_NODES = 15_000

_REGION = 800
_ROWS_PER_PIVOT = 128
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, slots=True, eq=False)
class Landmarks:
    """The distinct ones among the `drawn` rows."""

    key: str
    rows: Indices
    # For each drawn row, the position of its equal in `rows`.
    of_drawn: Indices
    is_sample: bool

    def __len__(self) -> int:
        return len(self.rows)


def landmarks_param(default: int | Callable[[Context[Any]], int], **more: Any) -> Any:
    help = "Of a longer table only so many rows are linked. The others go with their nearest."
    return param(default, legal=(100, None), folded=True, label="Landmarks", help=help, **more)


@functools.lru_cache(maxsize=8)
def drawn(rows: int, count: int) -> Indices:
    """A fixed sample of so many of the rows, or else all of them."""
    if count >= rows:
        return np.arange(rows)
    return np.random.default_rng(0).choice(rows, count, replace=False)


@functools.lru_cache(maxsize=4)
def shuffled_rows(rows: int) -> Indices:
    """All rows in a fixed order, in which a file that is sorted by group shows no groups."""
    return np.random.default_rng(0).permutation(rows)


def landmarks_of(job: Job, ruler: Ruler, most: int) -> Landmarks:
    """The distinct rows, or if there are over `most`, those in a sample of so many rows."""
    return sample_of(job, ruler, most if len(distinct_under(job, ruler)) > most else len(ruler))


@stage
def sample_of(job: Job, ruler: Ruler, count: int) -> Landmarks:
    distinct, key = distinct_under(job, ruler), f"{ruler.key}:{count}"
    if count >= len(ruler):
        return Landmarks(key, distinct.firsts, distinct.groups, False)
    groups, of_drawn = np.unique(distinct.groups[drawn(len(ruler), count)], return_inverse=True)
    return Landmarks(key, distinct.firsts[groups], of_drawn, True)


def nearest_around(
    job: Job, ruler: Ruler, rows: Indices, others: Indices, count: int, region: int = _REGION
) -> tuple[Codes, Matrix]:
    """As `links.nearest`, but a row is compared only with the `others` in its part of the space.

    Each row joins the nearest of some random pivots. It meets the others that joined that pivot,
    and the `region` others nearest to the pivot. So no row's answer depends on the rest of `rows`.
    """
    region = max(region, 4 * count)
    if len(others) <= region:
        scanned, lengths = nearest(job, ruler, rows, others, count)
        return scanned.astype(np.int32), lengths
    pivots = others[drawn(len(others), min(len(others) // _ROWS_PER_PIVOT, region // 2))]
    homes, their_homes = (nearest(job, ruler, each, pivots, 1)[0][:, 0] for each in (rows, others))
    by_home = np.split(np.argsort(homes, kind="stable"), np.cumsum(np.bincount(homes)))
    found, distances = np.empty((len(rows), count), np.int32), np.empty((len(rows), count))
    to_others = ruler.against(others)

    def search(task: tuple[int, Indices]) -> None:
        home, asked = task
        is_met = their_homes == home
        is_met[np.argpartition(to_others(pivots[home : home + 1])[0], region)[:region]] = True
        met = np.flatnonzero(is_met)
        with at_most(1):
            places, distances[asked] = nearest(Job(), ruler, rows[asked], others[met], count)
        found[asked] = met[places]

    # Where all distances tie, one pivot gathers nearly every row.
    tasks = [
        (home, asked[slice(*span)])
        for home, asked in enumerate(by_home)
        for span in blocks(len(asked), _ROWS_AT_ONCE)
    ]
    in_waves(job, "Finding nearest neighbours", search, tasks)
    return found, distances
