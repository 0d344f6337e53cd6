"""One pass over the rows: each row's shares in the components, and the sums that they give.

A component's log density is a weighted sum of terms: 1, each number, products of two numbers,
and a 0 or 1 for each level. The sums of the same terms are all that is needed to estimate it.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Matrix, Vector
from clusterdeck.engine.clusters.packing.tiles import tiled, tiled_weights
from clusterdeck.engine.neighbors.lanes import aligned
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks, spread

# Terms are taken so many at a time.
GROUP = 4
_LANES = 256
# Multiplications in one task: about a millisecond.
_WORK_PER_TASK = 2 * 10**7
# From here on, a second thread saves more than it takes to wake.
_WORK_TO_HALVE = 5 * 10**6
_TILES_AT_ONCE = 64
_LEAST_EXPONENT = -50.0


@dataclass(frozen=True, slots=True, eq=False)
class Rows:
    """Weighted rows in tiles. The columns are 1, the numbers, and each variable's level."""

    tiles: Array
    weights: Matrix
    count: int
    total: float
    # The first `products` terms multiply two columns. The others compare a column with a level.
    terms: Indices
    products: int

    @classmethod
    def of(
        cls, points: Callable[[slice], Matrix], weights: Vector, terms: Indices, products: int
    ) -> "Rows":
        """`points` gives the rows a part at a time, so that only the tiles hold them all."""
        padded = tiled_weights(weights, _LANES)
        tiles = aligned((len(padded), points(slice(1)).shape[1], _LANES))

        def fill(span: tuple[int, int]) -> None:
            tiles[slice(*span)] = tiled(points(slice(span[0] * _LANES, span[1] * _LANES)), _LANES)

        spread(fill, blocks(len(tiles), _TILES_AT_ONCE))
        return cls(tiles, padded, len(weights), float(weights.sum()), terms, products)

    def points(self, chosen: Indices) -> Matrix:
        return self.tiles[chosen // _LANES, :, chosen % _LANES]

    def expect(self, coefficients: Matrix) -> tuple[float, Matrix]:
        """The log-likelihood, and each component's sums under it."""
        return self._run(coefficients, np.empty((0, 0, 0)), True, True)

    def shares(self, coefficients: Matrix) -> Matrix:
        """`shares[component, row]`, which add up to 1 for each row."""
        shares = np.empty((len(coefficients), *self.weights.shape))
        self._run(coefficients, shares, True, False)
        return shares.reshape(len(shares), -1)[:, : self.count]

    def likeliest(self, coefficients: Matrix) -> tuple[Codes, Vector]:
        """Each row's component with the largest share, the first of equals, and that share."""
        best, top = np.zeros(self.weights.shape, np.int32), np.zeros(self.weights.shape)

        def work(span: tuple[int, int]) -> None:
            part = slice(*span)
            shares = np.empty((len(coefficients), *top[part].shape))
            some = replace(self, tiles=self.tiles[part], weights=self.weights[part])
            some._run(coefficients, shares, True, False)
            shares.max(axis=0, out=top[part])
            for component in reversed(range(len(shares))):
                np.putmask(best[part], shares[component] == top[part], component)

        spread(work, blocks(len(self.tiles), _TILES_AT_ONCE))
        return best.ravel()[: self.count], top.ravel()[: self.count]

    def sums(self, shares: Array) -> Matrix:
        """Each component's sums under the given shares."""
        padded = np.zeros((len(shares), *self.weights.shape))
        padded.reshape(len(shares), -1)[:, : self.count] = shares
        return self._run(np.empty((len(shares), len(self.terms))), padded, False, True)[1]

    def _run(self, coefficients: Matrix, shares: Array, *steps: bool) -> tuple[float, Matrix]:
        def work(task: tuple[int, int]) -> tuple[float, Matrix]:
            sums = np.zeros(coefficients.shape)
            state = self.tiles, self.weights, self.terms, self.products, coefficients, shares
            return _pass(*state, sums, *task, *steps), sums

        of_tile = _LANES * len(coefficients) * (2 * len(self.terms) + 40)
        per_task = 1 + _WORK_PER_TASK // of_tile
        if of_tile * len(self.tiles) > _WORK_TO_HALVE:
            per_task = min(per_task, (len(self.tiles) + 1) // 2)
        if per_task >= len(self.tiles):
            return work((0, len(self.tiles)))
        likelihoods, sums = zip(*spread(work, blocks(len(self.tiles), per_task)), strict=True)
        return sum(likelihoods), functools.reduce(np.add, sums)


@kernel(fastmath=True)
def _pass(
    tiles: Array,
    weights: Matrix,
    terms: Indices,
    products: int,
    coefficients: Matrix,
    kept: Array,
    sums: Matrix,
    start: int,
    stop: int,
    expect: bool,
    add_up: bool,
) -> float:
    """Shares are worked out if `expect`, or read from `kept`. They are added up, or go there."""
    k = len(coefficients)
    shares, four = np.empty((k, _LANES)), np.empty((GROUP, _LANES))
    likelihood = 0.0
    for tile in range(start, stop):
        for c in range(k):
            for lane in range(_LANES):
                shares[c, lane] = 0.0 if expect else kept[c, tile, lane]
        if expect:
            for first in range(0, len(terms), GROUP):
                _expand(tiles, tile, terms, first, products, four)
                for c in range(k):
                    u, v = coefficients[c, first], coefficients[c, first + 1]
                    w, x = coefficients[c, first + 2], coefficients[c, first + 3]
                    for lane in range(_LANES):
                        shares[c, lane] += (u * four[0, lane] + v * four[1, lane]) + (
                            w * four[2, lane] + x * four[3, lane]
                        )
            likelihood += _normalise(shares, weights, tile, four)
        for c in range(k):
            for lane in range(_LANES):
                if add_up:
                    shares[c, lane] *= weights[tile, lane]
                else:
                    kept[c, tile, lane] = shares[c, lane]
        for first in range(0, len(terms) if add_up else 0, GROUP):
            _expand(tiles, tile, terms, first, products, four)
            for c in range(k):
                u = v = w = x = 0.0
                for lane in range(_LANES):
                    share = shares[c, lane]
                    u += share * four[0, lane]
                    v += share * four[1, lane]
                    w += share * four[2, lane]
                    x += share * four[3, lane]
                sums[c, first] += u
                sums[c, first + 1] += v
                sums[c, first + 2] += w
                sums[c, first + 3] += x
    return likelihood


@kernel(fastmath=True)
def _expand(
    tiles: Array, tile: int, terms: Indices, first: int, products: int, out: Matrix
) -> None:
    for at in range(GROUP):
        column, other = terms[first + at, 0], terms[first + at, 1]
        if first + at < products:
            for lane in range(_LANES):
                out[at, lane] = tiles[tile, column, lane] * tiles[tile, other, lane]
        else:
            for lane in range(_LANES):
                out[at, lane] = 1.0 if tiles[tile, column, lane] == other else 0.0


@kernel(fastmath=True)
def _normalise(shares: Matrix, weights: Matrix, tile: int, scratch: Matrix) -> float:
    """Turn log densities into shares, and give the tile's log-likelihood."""
    top, total = scratch[0], scratch[1]
    for lane in range(_LANES):
        top[lane], total[lane] = shares[0, lane], 0.0
    for c in range(1, len(shares)):
        for lane in range(_LANES):
            top[lane] = max(top[lane], shares[c, lane])
    for c in range(len(shares)):
        for lane in range(_LANES):
            share = _exp(shares[c, lane] - top[lane])
            shares[c, lane] = share
            total[lane] += share
    likelihood = 0.0
    for lane in range(_LANES):
        likelihood += weights[tile, lane] * (top[lane] + _log(total[lane]))
        total[lane] = 1 / total[lane]
    for c in range(len(shares)):
        for lane in range(_LANES):
            shares[c, lane] *= total[lane]
    return likelihood


# The library's exp and log take one value at a time. These series run on whole vectors.


@kernel(fastmath=True)
def _exp(x: float) -> float:
    """For x up to 0, to 12 digits."""
    y = max(x, _LEAST_EXPONENT) / 256
    power = 1 / 120 + y * (1 / 720 + y * (1 / 5040 + y * (1 / 40320 + y / 362880)))
    power = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * power))))
    for _ in range(8):
        power *= power
    return power if x > _LEAST_EXPONENT else 0.0


@kernel(fastmath=True)
def _log(x: float) -> float:
    """For x from 1 to about 100, to 10 digits."""
    root: float = np.sqrt(np.sqrt(np.sqrt(x)))
    z = (root - 1) / (root + 1)
    y = z * z
    tail = 1 / 9 + y * (1 / 11 + y * (1 / 13 + y * (1 / 15 + y / 17)))
    return 16 * z * (1 + y * (1 / 3 + y * (1 / 5 + y * (1 / 7 + y * tail))))
