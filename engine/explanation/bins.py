"""Numbers as bins of one byte, and the count of some rows in each bin of each column."""

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks, spread

BINS = 128
OTHER, MISSING = BINS - 2, BINS - 1

_ROWS_AT_ONCE = 2**15
# Finer towards the ends, where small groups lie.
_TAIL = 2.0 ** -np.arange(7, 14)
_SHARES = np.concatenate([_TAIL, np.arange(1, 64) / 64, 1 - _TAIL])


def edges_of(numbers: Vector) -> Vector:
    """Values that start a bin: all of a few, or else some by rank and some by distance."""
    known = np.sort(numbers)[: len(numbers) - np.count_nonzero(np.isnan(numbers))]
    rises = known[1:] > known[:-1]
    if np.count_nonzero(rises) < OTHER:
        return np.asarray(known[1:][rises])
    # Even steps fall into the gaps between groups, which ranks pass over.
    steps = np.linspace(0, 1, OTHER - len(_SHARES), endpoint=False)
    even = np.searchsorted(known, known[0] * (1 - steps) + known[-1] * steps)
    places = np.append(np.minimum(even, len(known) - 1), (_SHARES * len(known)).astype(int))
    edges = np.unique(known[places])
    return np.asarray(edges[edges > known[0]])


def binned(numbers: Vector, edges: Vector) -> Array:
    padded, bins = np.full(BINS, np.inf), np.empty(len(numbers), np.uint8)
    padded[: len(edges)] = edges
    _search(np.require(numbers, requirements="W"), padded, bins)
    return bins


def tally(codes: Array, rows: Indices) -> Matrix:
    """A row per column of `codes`, with the number of `rows` in each bin."""

    def count(span: tuple[int, int]) -> Array:
        counts = np.zeros((codes.shape[1], BINS), np.int32)
        add_counts(codes, rows[slice(*span)], counts)
        return counts

    parts = spread(count, blocks(len(rows), _ROWS_AT_ONCE))
    return sum(parts, np.zeros((codes.shape[1], BINS)))


@kernel()
def _search(numbers: Vector, edges: Vector, bins: Array) -> None:
    """Without branches, which makes it several times as fast as `np.searchsorted`."""
    for row in range(len(numbers)):
        number, at = numbers[row], np.uint64(0)
        for power in range(6, -1, -1):
            step = np.uint64(1 << power)
            at += step * np.uint64(edges[at + step - np.uint64(1)] <= number)
        bins[row] = at if number == number else np.uint64(MISSING)


@kernel()
def add_counts(codes: Array, rows: Indices, counts: Array) -> None:
    for row in rows:
        for column in range(codes.shape[1]):
            counts[column, codes[np.uint64(row), column]] += 1
