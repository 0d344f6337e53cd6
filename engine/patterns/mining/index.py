"""The index behind the minsup slider: a tree of patterns, stored from most to least frequent."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.compiling import kernel

# Columns of the rows that miners emit. The last is only for those of closed patterns.
PARENT, LAST, COUNT, LENGTH, BEST = range(5)


@dataclass(frozen=True, slots=True, eq=False)
class Index:
    """The first so many of all patterns, in an order that no threshold changes.

    The order is by falling count, then rising length, then as the miner visits them. So a
    pattern comes after its parts, and the head of an index is an index too.
    """

    key: str
    # Pattern `p` is pattern `parent[p]`, or nothing for -1, followed by `last[p]`.
    parent: Codes
    last: Codes
    count: Codes
    length: Codes
    # Every pattern with at least this count is here.
    complete_from: int
    # The highest count of a pattern with one item more, or 0 if that is below what was mined.
    best: Codes | None = None

    def __len__(self) -> int:
        return len(self.count)

    def frequent(self, least: int) -> int:
        return at_least(self.count, least)

    def head(self, size: int) -> "Index":
        """The first so many."""
        tree = self.parent[:size], self.last[:size], self.count[:size], self.length[:size]
        best = None if self.best is None else self.best[:size]
        known = int(self.count[size]) + 1 if size < len(self) else self.complete_from
        return Index(content_key(*tree), *tree, known, best)

    def answers(self, least: int, limit: int) -> bool:
        return least >= self.complete_from or len(self) > limit


def at_least(counts: Codes, least: int) -> int:
    """How many of the falling `counts` reach `least`."""
    return bisect_right(counts, -least, key=lambda count: -int(count))


def build(source: str, trees: list[list[Codes]], top: int, complete_from: int) -> Index:
    """Sort what a miner emitted. Each tree is a list of chunks, and numbers its rows from 0."""
    chunks = [chunk for tree in trees for chunk in tree]
    # A counting sort, with a bin for each length up to the longest at each count.
    longest = np.zeros(top + 1, np.int64)
    for chunk in chunks:
        _note_longest(chunk, longest)
    first_bin = longest[::-1].cumsum()[::-1] - longest
    sizes = np.zeros(longest.sum(), np.int64)
    for chunk in chunks:
        _fill_bins(chunk, first_bin, sizes)
    free = sizes.cumsum() - sizes
    columns = np.empty((chunks[0].shape[1] if chunks else BEST, sum(map(len, chunks))), np.int32)
    places = np.empty(max((sum(map(len, tree)) for tree in trees), default=0), np.int32)
    for tree in trees:
        done = 0
        for chunk in tree:
            _place(chunk, first_bin, free, places, done, columns)
            done += len(chunk)
    parent, last, count, length, *best = columns
    key = content_key(source, len(count), complete_from)
    return Index(key, parent, last, count, length, complete_from, *best)


@kernel()
def _note_longest(chunk: Codes, longest: Indices) -> None:
    for row in range(len(chunk)):
        if chunk[row, LENGTH] > longest[chunk[row, COUNT]]:
            longest[chunk[row, COUNT]] = chunk[row, LENGTH]


@kernel()
def _fill_bins(chunk: Codes, first_bin: Indices, sizes: Indices) -> None:
    for row in range(len(chunk)):
        sizes[first_bin[chunk[row, COUNT]] + chunk[row, LENGTH] - 1] += 1


@kernel()
def _place(
    chunk: Codes, first_bin: Indices, free: Indices, places: Codes, done: int, columns: Codes
) -> None:
    for row in range(len(chunk)):
        its_bin = first_bin[chunk[row, COUNT]] + chunk[row, LENGTH] - 1
        place = free[its_bin]
        free[its_bin] += 1
        places[done + row] = place
        parent = chunk[row, PARENT]
        columns[PARENT, place] = places[parent] if parent >= 0 else -1
        for column in range(LAST, len(columns)):
            columns[column, place] = chunk[row, column]
