"""How alike two results of one family are, judged from footprints that are cheap to keep."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash

from clusterdeck.engine.arrays import Array, Indices, Matrix, sorted_set
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.results.maps import MapResult
from clusterdeck.engine.results.patterns import PatternResult
from clusterdeck.engine.results.result import Result
from clusterdeck.engine.running.parallel import blocks
from clusterdeck.engine.validation.agreement import Agreement

COMPARED_ROWS = 100_000
MAPPED_ROWS = 1_000
NEIGHBORS = 10

_SPELLED_AT_ONCE = 50_000


@dataclass(frozen=True, slots=True, eq=False)
class Partition:
    """The labels of the rows, or of a fixed sample of them."""

    labels: Array

    def agreement(self, other: "Partition", with_noise: bool = True) -> float:
        """The adjusted Rand index, with noise as one more group or else left out."""
        ours, theirs = (each.labels.astype(np.int32) for each in (self, other))
        classes = ours - NOISE if with_noise else np.where(theirs == NOISE, NOISE, ours)
        value = Agreement.of(classes, theirs).adjusted_rand()
        return 1.0 if value is None else value


@dataclass(frozen=True, slots=True, eq=False)
class Neighborhoods:
    """For each row of a fixed sample, the nearest others of that sample on the map."""

    nearest: Array

    def agreement(self, other: "Neighborhoods") -> float:
        """The share of neighbours that both maps give a row."""
        return float((self.nearest[:, :, None] == other.nearest[:, None, :]).any(axis=2).mean())


@dataclass(frozen=True, slots=True, eq=False)
class PatternSet:
    hashes: Array

    def agreement(self, other: "PatternSet") -> float:
        """The Jaccard index: of the patterns in either, the share that is in both."""
        both = len(np.intersect1d(self.hashes, other.hashes, assume_unique=True))
        either = len(self.hashes) + len(other.hashes) - both
        return both / either if either else 1.0


def footprint(result: Result[Any]) -> Any:
    if isinstance(result, MapResult):
        return _neighborhoods(result.outcome.coordinates)
    if isinstance(result, PatternResult):
        return _pattern_set(result)
    labels: Array = result.labels  # type: ignore[attr-defined]
    if len(labels) > COMPARED_ROWS:
        labels = labels[sampled_rows(len(labels), COMPARED_ROWS)]
    return Partition(labels.astype(np.min_scalar_type(-result.count - 1)))


def sampled_rows(rows: int, most: int) -> Indices:
    """A row from each of `most` equal runs, at a random place in case the file has a period."""
    if rows <= most:
        return np.arange(rows)
    bounds = np.arange(most + 1) * rows // most
    return np.random.default_rng(0).integers(bounds[:-1], bounds[1:])


def _neighborhoods(coordinates: Matrix) -> Neighborhoods:
    from scipy.spatial import KDTree

    points = coordinates[sampled_rows(len(coordinates), MAPPED_ROWS)]
    # Among a few rows, all would be neighbours on any map.
    count = max(min(NEIGHBORS, len(points) // 4), 1)
    nearest = KDTree(points).query(points, count + 1)[1][:, 1:]
    return Neighborhoods(nearest.astype(np.int16))


def _pattern_set(result: PatternResult) -> PatternSet:
    spell, hashes = result.outcome.spell, np.zeros(len(result), np.uint64)
    items = _hashed(spell.names)
    for start, stop in blocks(len(result), _SPELLED_AT_ONCE):
        result.job.check()
        rows = np.arange(start, stop)
        if not isinstance(result.input, Baskets):
            hashes[rows] = _hashed(zip(*spell(rows).values(), strict=True))
            continue
        # A set's hash is the sum of its items', which spares the spelling of millions.
        for side, coded in spell.codes(rows).items():
            sums = np.append(np.uint64(0), np.cumsum(items[coded.items]))
            hashes[rows] += np.diff(sums[coded.starts]) * (_hashed([side]) | 1)
    return PatternSet(sorted_set(hashes))


def _hashed(values: Iterable[object]) -> Array:
    return np.fromiter((xxhash.xxh3_64_intdigest(ascii(v).encode()) for v in values), np.uint64)
