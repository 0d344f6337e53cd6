"""The best range of a number column for an outcome, among all that there are."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask, Vector
from clusterdeck.engine.patterns.mining.support import INCLUSIVE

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


@dataclass(frozen=True, slots=True, eq=False)
class Tally:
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
        return self._most_gain(self._latest_starts(least), hits, rows)

    def most_confident(self, least: int) -> Span | None:
        """Dinkelbach's method: each range's own rate is the next to beat, until none gains."""
        latest = self._latest_starts(least)
        # The shortest range that ends at each value makes a close first guess.
        ends = np.flatnonzero(latest >= 0)
        if not len(ends):
            return None
        starts = latest[ends]
        rates = (self.hits_through[ends] - self.hits_before[starts]) / (
            self.rows_through[ends] - self.rows_before[starts]
        )
        span = int(starts[rates.argmax()]), int(ends[rates.argmax()])
        while (better := self._most_gain(latest, *self.counts(span))) not in (None, span):
            assert better
            span = better
        return span

    def most_hits(self, minconf: float) -> int:
        """Of any range with that confidence."""
        rate = minconf * INCLUSIVE
        lowest = np.minimum.accumulate(self.hits_before - rate * self.rows_before)
        starts = np.searchsorted(-lowest, rate * self.rows_through - self.hits_through - _SLACK)
        before = np.append(self.hits_before, np.iinfo(np.int32).max)[starts]
        return int((self.hits_through - before).max(initial=0))

    def _latest_starts(self, least: int) -> Array:
        return np.searchsorted(self.hits_before, self.hits_through - least, "right") - 1

    def _most_gain(self, latest: Array, hits: int, rows: int) -> Span | None:
        """In whole numbers, so that it is exact."""
        if (first_end := int(np.searchsorted(latest, 0))) == len(latest):
            return None
        lowest = np.minimum.accumulate(self.hits_before * rows - self.rows_before * hits)
        bases = lowest[latest[first_end:]]
        gains = self.hits_through[first_end:] * rows - self.rows_through[first_end:] * hits - bases
        tied = np.flatnonzero(gains == gains.max())
        starts, ends = np.searchsorted(-lowest, -bases[tied]), tied + first_end
        best = np.argmax(self.hits_through[ends] - self.hits_before[starts])
        return int(starts[best]), int(ends[best])
