"""A shallow decision tree that tells one group from all other rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask
from clusterdeck.engine.explanation.attributes import Attributes
from clusterdeck.engine.explanation.bins import BINS, MISSING, add_counts
from clusterdeck.engine.explanation.conditions import Choice, Clause, Condition, Range, cells_at
from clusterdeck.engine.explanation.splits import MOST_LEVELS, best_choice, best_range
from clusterdeck.engine.explanation.thresholds import Sizes, correlation
from clusterdeck.engine.running.lazy import cached_property

_DEPTH = 5
# A branch is left alone once its errors are below this share of the group.
_SETTLED = 0.015


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows to learn from: `members` rows of the group, and then others."""

    attributes: Attributes
    rows: Indices
    members: int
    # How many rows one of the others stands for, if a member stands for one.
    weight: float
    _cells: dict[int, Array] = field(default_factory=dict)

    @cached_property
    def columns(self) -> tuple[Indices, Indices]:
        """The usable attributes that are ordered, and those that are not."""
        usable, ordered = self.attributes.usable, self.attributes.ordered
        return np.flatnonzero(usable & ordered), np.flatnonzero(usable & ~ordered)

    def cells(self, at: int) -> Array:
        if at not in self._cells:
            self._cells[at] = cells_at(self.attributes, at)[self.rows]
        return self._cells[at]

    @cached_property
    def sizes(self) -> Sizes:
        return self.members, len(self.rows) - self.members, self.weight


@dataclass(frozen=True, slots=True)
class _Leaf:
    clause: Clause
    hits: int
    false_hits: int


def best_leaves(sample: Sample) -> list[Clause]:
    """The paths to the purest leaves, as many of them as score best together."""
    places = np.arange(len(sample.rows))
    leaves = list(_grown(sample, (), places, _counts(sample, places)))
    leaves = [leaf for leaf in leaves if leaf.hits and leaf.clause]
    if not leaves:
        return []
    leaves.sort(key=lambda leaf: leaf.false_hits / leaf.hits)
    totals = np.cumsum([(leaf.hits, leaf.false_hits) for leaf in leaves], axis=0)
    scores = [correlation(hits, false_hits, sample.sizes) for hits, false_hits in totals.tolist()]
    return [leaf.clause for leaf in leaves[: np.argmax(scores) + 1]]


def narrowing(sample: Sample, places: Indices) -> tuple[Condition, ...]:
    """The two sides of the best split of some of the sample's rows, if there is one."""
    return _split(sample, _counts(sample, places))


def _counts(sample: Sample, places: Indices) -> Array:
    codes, rows = sample.attributes.codes, sample.rows.take(places)
    counts, hits = (
        np.zeros((2, codes.shape[1], BINS), np.int32),
        places.searchsorted(sample.members),
    )
    add_counts(codes, rows[:hits], counts[0])
    add_counts(codes, rows[hits:], counts[1])
    return counts


def _grown(sample: Sample, path: Clause, places: Indices, counts: Array) -> Iterator[_Leaf]:
    hits = int(places.searchsorted(sample.members))
    errors = min(hits, (len(places) - hits) * sample.weight)
    open_ended = len(path) < _DEPTH and (errors > _SETTLED * sample.members or not path)
    sides = open_ended and _split(sample, counts)
    if not sides:
        yield _Leaf(path, hits, len(places) - hits)
        return
    first: Mask = sides[0].holds(sample.cells(sides[0].at).take(places))
    branches = [(sides[0], places.compress(first)), (sides[1], places.compress(~first))]
    smaller, larger = sorted(branches, key=lambda branch: len(branch[1]))
    counted = _counts(sample, smaller[1])
    for (condition, part), its in ((smaller, counted), (larger, counts - counted)):
        yield from _grown(sample, (*path, condition), part, its)


def _split(sample: Sample, counts: Array) -> tuple[Condition, ...]:
    """The two sides of the best split, if any is of use."""
    attributes, listed = sample.attributes, np.empty(MOST_LEVELS, np.int64)
    numbers, others = sample.columns
    gain, at, last, with_low = best_range(counts, sample.weight, numbers)
    other_gain, other, length = best_choice(counts, sample.weight, others, listed)
    if max(gain, other_gain) <= 1e-9:
        return ()
    if other_gain > gain:
        choice = Choice(other, frozenset(listed[:length].tolist()))
        return choice, choice._replace(negated=True)
    rows, edge = counts[0, at] + counts[1, at], inf
    if rows[last + 1 : MISSING].any():
        edge = float(attributes.each[at].edges[last]) if rows[: last + 1].any() else -inf
    with_high = bool(rows[MISSING]) and not with_low
    return Range(at, high=edge, missing=with_low), Range(at, low=edge, missing=with_high)
