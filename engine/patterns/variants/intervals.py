"""The best range of a number column for an outcome, among all that there are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask, Vector
from clusterdeck.engine.patterns.mining.support import INCLUSIVE
from clusterdeck.engine.running.compiling import kernel

# The first and the last of a tally's values.
Span = tuple[int, int]

# More than the rounding of a running sum, and less than any true shortfall.
_SLACK = 1e-8


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    # Rising and distinct, the rows with a lower value than each and in all, and each row's place.
    values: Vector
    below: Indices
    places: Indices

    @classmethod
    def of(cls, numbers: Vector) -> "Column":
        known = ~np.isnan(numbers)
        values, inverse, sizes = np.unique(numbers[known], return_inverse=True, return_counts=True)
        places = np.full(len(numbers), len(values))
        places[known] = inverse
        return cls(values, np.append(0, np.cumsum(sizes)), places)


class Tally(NamedTuple):
    """The values at which the outcome occurs. A range gains nothing by ending anywhere else."""

    places: Indices
    # Running counts up to just before each value, and through it: of hits, and of all rows.
    hits_before: Indices
    hits_through: Indices
    rows_before: Indices
    rows_through: Indices

    @classmethod
    def of(cls, column: Column, inside: Mask) -> "Tally":
        hits = np.bincount(column.places[inside], minlength=len(column.values) + 1)[:-1]
        places = np.flatnonzero(hits)
        sums = np.append(0, np.cumsum(hits[places]))
        return cls(places, sums[:-1], sums[1:], column.below[places], column.below[places + 1])

    def counts(self, span: Span) -> tuple[int, int]:
        """Its hits and its rows."""
        first, last = span
        hits = self.hits_through[last] - self.hits_before[first]
        return int(hits), int(self.rows_through[last] - self.rows_before[first])

    def most_gain(self, least: int, hits: int, rows: int) -> Span | None:
        """With `least` hits or more, the most beyond a rate of `hits` in `rows`."""
        span = _most_gain(self, least, hits, rows)
        return span if span[0] >= 0 else None

    def most_confident(self, least: int) -> Span | None:
        """Dinkelbach's method: each range's own rate is the next to beat, until none gains."""
        span = _surest_short(self, least)
        if span[0] < 0:
            return None
        while (better := _most_gain(self, least, *self.counts(span))) != span:
            span = better
        return span

    def most_hits(self, minconf: float) -> int:
        """Of any range with that confidence."""
        rate = minconf * INCLUSIVE
        lowest = np.minimum.accumulate(self.hits_before - rate * self.rows_before)
        starts = np.searchsorted(-lowest, rate * self.rows_through - self.hits_through - _SLACK)
        before = np.append(self.hits_before, np.iinfo(np.int32).max)[starts]
        return int((self.hits_through - before).max(initial=0))


@kernel()
def _most_gain(tally: Tally, least: int, hits: int, rows: int) -> Span:
    """Of equal gains the one with most hits, or (-1, -1). In whole numbers, so that it is exact."""
    span, best = (-1, -1), (0, 0)
    start, lowest, lowest_at = 0, 0, -1
    for end in range(len(tally.places)):
        while start <= end and tally.hits_through[end] - tally.hits_before[start] >= least:
            base = tally.hits_before[start] * rows - tally.rows_before[start] * hits
            if lowest_at < 0 or base < lowest:
                lowest, lowest_at = base, start
            start += 1
        gain = tally.hits_through[end] * rows - tally.rows_through[end] * hits - lowest
        merit = gain, tally.hits_through[end] - tally.hits_before[lowest_at]
        if lowest_at >= 0 and (span[0] < 0 or merit > best):
            span, best = (lowest_at, end), merit
    return span


@kernel()
def _surest_short(tally: Tally, least: int) -> Span:
    """Of the shortest ranges that end at each value, or (-1, -1). It is a close first guess."""
    span, best, start = (-1, -1), 0.0, -1
    for end in range(len(tally.places)):
        while start < end and tally.hits_through[end] - tally.hits_before[start + 1] >= least:
            start += 1
        if start >= 0:
            hits = tally.hits_through[end] - tally.hits_before[start]
            rate = hits / (tally.rows_through[end] - tally.rows_before[start])
            if rate > best:
                span, best = (start, end), rate
    return span
