"""Level-wise mining, as in Apriori and GSP: join, prune, count, and again one item longer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, cast

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.dataset import load
from clusterdeck.engine.patterns.sequential import matching
from clusterdeck.engine.patterns.sequential.coded import Moves
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.patterns.sets import holders
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job, stage

# A set's items in alphabetical order, or a sequence's events in theirs.
Pattern = tuple[str, ...]
Rows = tuple[Pattern, ...]
State = Literal["open", "candidate", "frequent", "rare", "pruned"]


@dataclass(frozen=True, slots=True)
class Level:
    """The candidates of one length."""

    # Each candidate, with the two frequent patterns that were joined to make it.
    parents: Mapping[Pattern, Rows]
    # Those that were never counted, each with a part of it that is not frequent.
    pruned: Mapping[Pattern, Pattern]
    counts: Mapping[Pattern, int]
    frequent: Rows

    @property
    def rare(self) -> Rows:
        return tuple(pattern for pattern in self.counts if pattern not in self.frequent)


@dataclass(frozen=True, slots=True)
class Search:
    levels: tuple[Level, ...]

    @property
    def counts(self) -> dict[Pattern, int]:
        return {pattern: n for level in self.levels for pattern, n in level.counts.items()}

    @property
    def frequent(self) -> Rows:
        return tuple(pattern for level in self.levels for pattern in level.frequent)

    def ruled_out(self, sets: Rows, length: int) -> dict[Pattern, Pattern]:
        """Each of `sets` that holds a smaller, rare one of up to `length`, with the first such."""
        rare = [part for level in self.levels[:length] for part in level.rare]
        return {each: part for part in rare[::-1] for each in sets if set(part) < set(each)}


def lattice(items: Pattern) -> Rows:
    """Every set of the items, the smallest first."""
    return tuple(each for size in range(len(items)) for each in combinations(items, size + 1))


def parts(pattern: Pattern) -> Rows:
    """The patterns that are one item shorter."""
    return tuple(dict.fromkeys(pattern[:at] + pattern[at + 1 :] for at in range(len(pattern))))


@stage
def apriori(job: Job, rows: Rows, least: int) -> Search:
    """Two sets join if they differ only in their last item."""
    data = baskets(job, rows)

    def join(one: Pattern, other: Pattern) -> bool:
        return one[:-1] == other[:-1] and one < other

    def count(sets: list[Pattern]) -> Indices:
        coded = Coded.of([[data.names.index(item) for item in items] for items in sets])
        return holders.count_holders(job, data, coded)

    return _search(data.names, least, join, count)


@stage
def gsp(job: Job, rows: Rows, least: int) -> Search:
    """Two sequences join if they overlap in all but the first's start and the second's end."""
    data = _sequences(job, rows)

    def join(one: Pattern, other: Pattern) -> bool:
        return one[1:] == other[:-1]

    def count(patterns: list[Pattern]) -> Indices:
        return matching.count_holders(job, data, _moves(data, patterns), Timing())

    return _search(data.names, least, join, count)


def baskets_with(job: Job, rows: Rows, items: Pattern) -> Mask:
    data = baskets(job, rows)
    return holders.holding(data, map(data.names.index, items))


def places_of(job: Job, rows: Rows, pattern: Pattern) -> list[list[int]]:
    """For each case, where the pattern's events first occur in order; nowhere if not all do."""
    data = _sequences(job, rows)
    found = matching.match(job, data, _moves(data, [pattern])[0], Timing())
    places = found.firsts - data.case_starts[:-1, None]
    return [row if held else [] for row, held in zip(places.tolist(), found.holds, strict=True)]


@stage
def baskets(job: Job, rows: Rows) -> Baskets:
    return cast("Baskets", load(list(rows), Recipe(kind="baskets")).take("baskets"))


@stage
def _sequences(job: Job, rows: Rows) -> Sequences:
    return cast("Sequences", load(list(rows), Recipe(kind="sequences")).take("sequences"))


def _moves(data: Sequences, patterns: list[Pattern]) -> Moves:
    return Moves.of(data.names, ([[event] for event in pattern] for pattern in patterns))


def _search(
    names: Pattern,
    least: int,
    join: Callable[[Pattern, Pattern], bool],
    count: Callable[[list[Pattern]], Indices],
) -> Search:
    levels: list[Level] = []
    parents: dict[Pattern, Rows] = {(name,): () for name in names}
    known: Rows = ((),)
    while parents:
        pruned = {new: part for new in parents for part in parts(new) if part not in known}
        left = [new for new in parents if new not in pruned]
        counts = dict(zip(left, count(left).tolist(), strict=True))
        known = tuple(new for new in left if counts[new] >= least)
        levels.append(Level(parents, pruned, counts, known))
        parents = {(*a, b[-1]): (a, b) for a in known for b in known if join(a, b)}
    return Search(tuple(levels))
