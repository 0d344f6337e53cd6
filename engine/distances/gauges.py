"""The ways of computing a block of distances. Each keeps the rows in the form that suits it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.compiling import kernel
from clusterdeck.engine.parallel import blocks

Lines = Callable[[Indices], Matrix]

# How the gaps of the columns make a distance.
ROOT_OF_SQUARES, SQUARES, CAPPED_SUM, LARGEST = range(4)

_LANES = 64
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
        width = self.points.shape[1]
        padded = self.points.take(np.pad(others, (0, -len(others) % _LANES)), axis=0)
        tiles = padded.reshape(-1, _LANES, width).transpose(0, 2, 1).copy()
        caps = np.full(width, np.inf) if self.caps is None else self.caps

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
            return np.asarray(cdist(ours, theirs, scorer=distance), dtype=float)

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
    sums = np.empty(_LANES)
    for tile in range(len(tiles)):
        first = tile * _LANES
        for row in range(len(points)):
            for lane in range(_LANES):
                sums[lane] = 0.0
            for column in range(points.shape[1]):
                x, cap = points[row, column], caps[column]
                if rule == CAPPED_SUM:
                    for lane in range(len(sums)):
                        gap = abs(tiles[tile, column, lane] - x)
                        sums[lane] += gap if gap < cap else cap
                elif rule == LARGEST:
                    for lane in range(len(sums)):
                        gap = abs(tiles[tile, column, lane] - x)
                        sums[lane] = gap if gap > sums[lane] else sums[lane]
                else:
                    for lane in range(len(sums)):
                        gap = tiles[tile, column, lane] - x
                        sums[lane] += gap * gap
            line = out[row, first : first + _LANES]
            for lane in range(len(line)):
                line[lane] = unit * (np.sqrt(sums[lane]) if rule == ROOT_OF_SQUARES else sums[lane])
