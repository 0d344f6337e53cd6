"""A shallow decision tree that tells one group from all other rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask, Matrix
from clusterdeck.engine.explanation.attributes import Attributes
from clusterdeck.engine.explanation.bins import MISSING, OTHER, tally
from clusterdeck.engine.explanation.conditions import Choice, Clause, Condition, Range, cells_at

_DEPTH = 5
_MOST_LEVELS = 4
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

    def cells(self, at: int) -> Array:
        if at not in self._cells:
            self._cells[at] = cells_at(self.attributes, at)[self.rows]
        return self._cells[at]

    def score(self, hits: Any, false_hits: Any) -> Any:
        """Matthews' correlation, by which a rule for everyone is worth nothing to any group."""
        inside, outside = self.members, (len(self.rows) - self.members) * self.weight
        wrong = false_hits * self.weight
        spread = (hits + wrong) * (inside + outside - hits - wrong) * inside * outside
        return (hits * outside - wrong * inside) / (abs(spread) + 1e-9) ** 0.5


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
    return [leaf.clause for leaf in leaves[: sample.score(*totals.T).argmax() + 1]]


def narrowing(sample: Sample, places: Indices) -> tuple[Condition, ...]:
    """The two sides of the best split of some of the sample's rows, if there is one."""
    inside, outside = _counts(sample, places)
    return (len(places) and _split(sample.attributes, inside, outside * sample.weight)) or ()


def _counts(sample: Sample, places: Indices) -> Array:
    sides = np.split(sample.rows[places], [np.searchsorted(places, sample.members)])
    return np.array([tally(sample.attributes.codes, rows) for rows in sides])


def _grown(sample: Sample, path: Clause, places: Indices, counts: Array) -> Iterator[_Leaf]:
    hits = int(np.searchsorted(places, sample.members))
    errors = min(hits, (len(places) - hits) * sample.weight)
    open_ended = len(path) < _DEPTH and (errors > _SETTLED * sample.members or not path)
    sides = open_ended and _split(sample.attributes, counts[0], counts[1] * sample.weight)
    if not sides:
        yield _Leaf(path, hits, len(places) - hits)
        return
    first: Mask = sides[0].holds(sample.cells(sides[0].at)[places])
    branches = [(sides[0], places[first]), (sides[1], places[~first])]
    smaller, larger = sorted(branches, key=lambda branch: len(branch[1]))
    counted = _counts(sample, smaller[1])
    for (condition, part), its in ((smaller, counted), (larger, counts - counted)):
        yield from _grown(sample, (*path, condition), part, its)


def _split(
    attributes: Attributes, inside: Matrix, outside: Matrix
) -> tuple[Condition, Condition] | None:
    """The two sides of the split that lowers Gini's impurity most, if any does."""
    best, sides = 1e-9, None
    for ordered, search in ((True, _best_range), (False, _best_choice)):
        columns = np.flatnonzero(attributes.usable & (attributes.ordered == ordered))
        if len(columns):
            gain, found = search(attributes, columns, inside[columns], outside[columns])
            if gain > best:
                best, sides = gain, found
    return sides


def _gains(hits: Array, rows: Array, all_hits: float, all_rows: float) -> Array:
    """Of putting `rows` rows, with `hits` of the group among them, on one side."""
    room = rows * (all_rows - rows)
    return np.asarray((hits - rows * (all_hits / all_rows)) ** 2 / np.where(room > 1e-4, room, inf))


def _best_range(
    attributes: Attributes, columns: Indices, inside: Matrix, outside: Matrix
) -> tuple[float, tuple[Condition, Condition]]:
    every = inside + outside
    hits, rows = inside[:, :MISSING].cumsum(axis=1), every[:, :MISSING].cumsum(axis=1)
    totals = inside[0].sum(), every[0].sum()
    # The missing rows go with the high values, or with the low ones.
    gains = np.zeros((2, *hits.shape))
    gains[0] = _gains(hits, rows, *totals)
    gaps = every[:, MISSING] > 0
    gains[1, gaps] = _gains(
        hits[gaps] + inside[gaps, MISSING:], rows[gaps] + every[gaps, MISSING:], *totals
    )
    with_low, column, last = map(int, np.unravel_index(gains.argmax(), gains.shape))
    at, has_gaps = int(columns[column]), bool(gaps[column])
    edge = float(np.append(attributes.each[at].edges, inf)[last])
    if rows[column, last] == rows[column, -1]:
        edge = inf
    elif not rows[column, last]:
        edge = -inf
    low = Range(at, high=edge, missing=bool(with_low))
    return float(gains.max()), (low, Range(at, low=edge, missing=has_gaps and not with_low))


def _best_choice(
    attributes: Attributes, columns: Indices, inside: Matrix, outside: Matrix
) -> tuple[float, tuple[Condition, Condition]]:
    every = inside + outside
    totals = inside[0].sum(), every[0].sum()
    every[:, OTHER] = 0
    bins = np.flatnonzero(every.any(axis=0))
    if not len(bins):
        return 0, (Range(0), Range(0))
    inside, every = inside[:, bins], every[:, bins]
    # The levels in which the group is most above its share, and those in which it is most below.
    # Dividing by the root keeps a level with a row or two from coming first.
    with np.errstate(invalid="ignore"):
        lead = (inside - every * (totals[0] / totals[1])) / np.sqrt(every)
    order = np.argsort([-lead, lead], axis=2, kind="stable")[:, :, :_MOST_LEVELS]
    hits, rows = (np.take_along_axis(part[None], order, 2).cumsum(2) for part in (inside, every))
    gains = _gains(hits, rows, *totals)
    end, column, last = np.unravel_index(gains.argmax(), gains.shape)
    listed = Choice(int(columns[column]), frozenset(bins[order[end, column, : last + 1]].tolist()))
    return float(gains.max()), (listed, listed._replace(negated=True))
