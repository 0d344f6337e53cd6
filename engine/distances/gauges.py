"""The ways of computing a block of distances. Each keeps the rows in the form that suits it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.neighbors.kdtree import leaves_of
from clusterdeck.engine.neighbors.lanes import (
    LANES,
    filled,
    gap,
    higher,
    load,
    lower,
    plus,
    root,
    squared_gap,
    store,
    times,
)
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks

Lines = Callable[[Indices], Matrix]

# How the gaps of the columns make a distance.
ROOT_OF_SQUARES, SQUARES, CAPPED_SUM, LARGEST = range(4)

_WORDS_AT_ONCE = 2**17


class Gauge(Protocol):
    @property
    def cost(self) -> float:
        """The work for one pair of rows, where one column of numbers counts 1."""

    @property
    def identity(self) -> Matrix:
        """Rows that are equal here are at distance 0."""

    def against(self, others: Indices) -> Lines: ...


@dataclass(frozen=True, slots=True, eq=False)
class Coordinates:
    points: Matrix
    rule: int
    # What the result is multiplied by.
    unit: float = 1.0
    # The most that each column adds to a `CAPPED_SUM`.
    caps: Vector | None = None

    @property
    def cost(self) -> float:
        return float(6 + self.points.shape[1])

    @property
    def identity(self) -> Matrix:
        return self.points

    def against(self, others: Indices) -> Lines:
        tiles = leaves_of(self.points, others)
        caps = np.full(self.points.shape[1], np.inf) if self.caps is None else self.caps

        def lines(rows: Indices) -> Matrix:
            out = np.empty((len(rows), len(others)))
            _measure(self.points.take(rows, axis=0), tiles, self.rule, caps, self.unit, out)
            return out

        return lines


@dataclass(frozen=True, slots=True, eq=False)
class Sets:
    """Jaccard's distance. A row's members are the set bits of its `words`."""

    words: Array

    @property
    def cost(self) -> float:
        return float(20 + 10 * self.words.shape[1])

    @property
    def identity(self) -> Matrix:
        return self.words.view(np.uint32).astype(float)

    def against(self, others: Indices) -> Lines:
        theirs = self.words[others].T.copy()
        their_sizes = np.bitwise_count(theirs).sum(axis=0, dtype=np.int32)

        def lines(rows: Indices) -> Matrix:
            out = np.empty((len(rows), len(others)))
            for start, stop in blocks(len(rows), 1 + _WORDS_AT_ONCE // max(theirs.size, 1)):
                ours = self.words[rows[start:stop], :, None]
                shared = np.bitwise_count(ours & theirs).sum(axis=1, dtype=np.int32)
                either = their_sizes + np.bitwise_count(ours).sum(axis=1, dtype=np.int32) - shared
                np.divide(either - shared, np.maximum(either, 1), out=out[start:stop])
            return out

        return lines


@dataclass(frozen=True, slots=True, eq=False)
class Texts:
    """Levenshtein's distance. Row `r` reads `texts[codes[r]]`."""

    texts: Array
    codes: Indices
    cost: float

    @property
    def identity(self) -> Matrix:
        return self.codes[:, None].astype(float)

    def against(self, others: Indices) -> Lines:
        from rapidfuzz.distance.Levenshtein import distance
        from rapidfuzz.process import cdist

        theirs = self.texts[self.codes[others]].tolist()

        def lines(rows: Indices) -> Matrix:
            ours = self.texts[self.codes[rows]].tolist()
            return np.asarray(cdist(ours, theirs, scorer=distance, dtype=np.float64))

        return lines


@dataclass(frozen=True, slots=True, eq=False)
class Given:
    distances: Matrix
    cost: float = 30.0

    @property
    def identity(self) -> Matrix:
        return self.distances

    def against(self, others: Indices) -> Lines:
        return lambda rows: np.asarray(self.distances[np.ix_(rows, others)], dtype=float)


@kernel()
def _measure(
    points: Matrix, tiles: Array, rule: int, caps: Vector, unit: float, out: Matrix
) -> None:
    """No fast math: a pair gives the same bits in either order and in any block."""
    last = np.empty(LANES)
    for tile in range(len(tiles)):
        first = tile * LANES
        for row in range(len(points)):
            total = filled(0.0)
            for column in range(points.shape[1]):
                theirs, own = load(tiles, (tile, column, 0)), filled(points[row, column])
                if rule == CAPPED_SUM:
                    total = plus(total, lower(gap(theirs, own), filled(caps[column])))
                elif rule == LARGEST:
                    total = higher(gap(theirs, own), total)
                else:
                    total = plus(total, squared_gap(theirs, own))
            total = times(filled(unit), root(total) if rule == ROOT_OF_SQUARES else total)
            if first + LANES <= out.shape[1]:
                store(out, (row, first), total)
            else:
                store(last, (0,), total)
                for lane in range(out.shape[1] - first):
                    out[row, first + lane] = last[lane]
