"""Mined patterns as a table whose columns, items and orders are worked out once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.contract.measures import TITLES, RuleMeasures
from clusterdeck.engine.contract.outcomes import Coded, Patterns
from clusterdeck.engine.patterns.sifting.chance import beating_chance
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

NO_SUCH_MEASURE = Problem("There is no measure called {name!r} here. Use {known}.")

# A pattern as its spelled sides, such as (("tea",), ("milk",)). No slider changes that.
Spelling = tuple[tuple[Any, ...], ...]

SIGNIFICANCE = 0.05
# Up to so many leading rows are selected instead of sorting them all.
_SHORT_HEAD = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    """A further measure, with a value for each pattern."""

    title: str
    values: Array
    reading: str = ""
    is_share: bool = False
    # What the values 0, 1 and so on stand for, from worst to best.
    words: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Listing:
    job: Job
    # Of the patterns alone.
    key: str
    patterns: Patterns
    extra: Mapping[str, Column] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.patterns)

    @property
    def names(self) -> tuple[str, ...]:
        return self.patterns.spell.names

    @property
    def measures(self) -> list[str]:
        return [*self.patterns.measures, *self.extra]

    @property
    def parts(self) -> list[str]:
        """`items`, or `antecedent` and `consequent`."""
        return list(self.patterns.spell(np.arange(0)))

    def title(self, name: str) -> str:
        return self._about(name)[0]

    def reading(self, name: str) -> str:
        return self._about(name)[1]

    def words(self, name: str) -> tuple[str, ...]:
        return self.extra[name].words if name in self.extra else ()

    def measure_called(self, text: str) -> str:
        """By its name or its title, in any letter case."""
        known = {_loose(self.title(name)): name for name in self.measures}
        known |= {_loose(name): name for name in self.measures}
        if _loose(text) not in known:
            raise NO_SUCH_MEASURE.error(name=text, known=", ".join(self.measures))
        return known[_loose(text)]

    def column(self, name: str) -> Array:
        return self.extra[name].values if name in self.extra else _column(self.job, self, name)

    def measured(self, rows: Indices) -> dict[str, Array]:
        own = self.patterns.measured(rows)
        return {**own, **{name: column.values[rows] for name, column in self.extra.items()}}

    def sure(self) -> Mask | None:
        """Which patterns beat chance after the correction, if they are tested at all."""
        if isinstance(self.patterns.measures, RuleMeasures):
            return _sure(self.job, self)
        return self.column("p_adjusted") <= SIGNIFICANCE if "p_adjusted" in self.measures else None

    def sides(self) -> Mapping[str, Coded]:
        return _sides(self.job, self)

    def spellings(self, rows: Indices) -> list[Spelling]:
        return list(zip(*self.patterns.spell(rows).values(), strict=True))

    def holding(self, codes: Sequence[int], sides: Iterable[str]) -> Mask:
        """Which patterns have one of these items on one of these sides."""
        return _holding(self.job, self, np.array(codes, np.int64), tuple(sides))

    def find(self, spellings: Iterable[Spelling]) -> dict[Spelling, int]:
        """The row of each of these patterns that is here."""
        return _found(self.job, self, wanted) if (wanted := tuple(spellings)) else {}

    def ordered(self, sort: str, kept: Mask, first: int | None = None) -> Indices:
        """The kept rows by a measure, or the `first` so many. Ties stay in the miner's order."""
        if not sort:
            return np.flatnonzero(kept)[:first]
        values, falling = self.column(sort.removeprefix("-")), sort.startswith("-")
        if first is None or not 0 < first <= _SHORT_HEAD:
            order = _order(self.job, values, falling)
            return order.compress(kept[order])[:first]
        rows = np.flatnonzero(kept)
        ranks = _ranks(values[rows], falling)
        if len(rows) > first:
            last = np.partition(ranks, first - 1)[first - 1]
            near = np.append(np.flatnonzero(ranks < last), np.flatnonzero(ranks == last)[:first])
            rows, ranks = rows[near], ranks[near]
        return rows.take(np.argsort(ranks, kind="stable")[:first])

    def _about(self, name: str) -> tuple[str, str]:
        if name in self.extra:
            return self.extra[name].title, self.extra[name].reading
        return TITLES.get(name, (name.replace("_", " ").capitalize(), ""))


def items_of(side: tuple[Any, ...]) -> list[str]:
    """The items of a set, or the events of a sequence."""
    return [item for part in side for item in (part if isinstance(part, tuple) else (part,))]


def _loose(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _ranks(values: Array, falling: bool) -> Array:
    """Rising in the wanted order. What is not defined comes last."""
    signed = np.negative(values, dtype=float) if falling else values.astype(float)
    ranks: Array = np.fmin(signed, np.inf)
    return ranks


@stage
def _column(job: Job, listing: Listing, name: str) -> Array:
    return listing.patterns.measures[name]


@stage
def _sure(job: Job, listing: Listing) -> Mask:
    return beating_chance(cast("RuleMeasures", listing.patterns.measures), SIGNIFICANCE)


@stage
def _sides(job: Job, listing: Listing) -> Mapping[str, Coded]:
    return listing.patterns.spell.codes(np.arange(len(listing)))


@stage
def _order(job: Job, values: Array, falling: bool) -> Indices:
    return np.argsort(_ranks(values, falling), kind="stable")


@stage
def _holding(job: Job, listing: Listing, codes: Indices, sides: tuple[str, ...]) -> Mask:
    weights, hits = np.zeros(len(listing.names), np.int64), np.zeros(len(listing), np.int64)
    weights[codes] = 1
    for side in sides:
        coded = listing.sides()[side]
        _add_weights(coded.starts, coded.items, weights, hits)
    return hits > 0


@stage
def _found(job: Job, listing: Listing, wanted: tuple[Spelling, ...]) -> dict[Spelling, int]:
    """Rows with the right sum of random weights are candidates, and only those are spelled."""
    code_of = {name: code for code, name in enumerate(listing.names)}
    weights = np.random.default_rng(0).integers(2**48, size=(len(listing.parts), len(code_of)))
    sums = job.cached(content_key("sums of items", listing), lambda: _sums(listing, weights))
    targets = [
        sum(
            int(of_side[code_of[item]])
            for of_side, side in zip(weights, spelling, strict=False)
            for item in items_of(side)
            if item in code_of
        )
        for spelling in wanted
    ]
    rows, known = np.flatnonzero(np.isin(sums, targets)), set(wanted)
    candidates = zip(listing.spellings(rows), rows.tolist(), strict=True)
    return {spelling: row for spelling, row in candidates if spelling in known}


def _sums(listing: Listing, weights: Indices) -> Indices:
    sums = np.zeros(len(listing), np.int64)
    for of_side, coded in zip(weights, listing.sides().values(), strict=False):
        _add_weights(coded.starts, coded.items, of_side, sums)
    return sums


@kernel()
def _add_weights(starts: Indices, items: Codes, weights: Indices, sums: Indices) -> None:
    for row in range(len(sums)):
        total = 0
        for at in range(starts[row], starts[row + 1]):
            total += weights[items[at]]
        sums[row] += total
