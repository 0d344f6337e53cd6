"""Bounds for searches in which one pattern can cost a pass over all the data, or far more."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.contract.outcomes import Patterns, Speller
from clusterdeck.engine.contract.params import Context, Range
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.descent import affordable, attempt
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.mining.search import Budget, Miner, Search
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

# What one pass at the asked support may take, and the descent that stands in where that fails.
_PASS_STEPS = 1.2e10
_DESCENT_STEPS = 3e9
# What the patterns of the very highest count may take.
_AT_THE_TOP = Budget(patterns=1e5, steps=5e8)
_SLIDER_PATTERNS = 50_000


@dataclass(frozen=True, slots=True, eq=False)
class Mined:
    """The first `size` patterns of `index`."""

    miner: Miner
    index: Index
    size: int
    # The highest count at which patterns are missing, or 0.
    first_lost: int
    notices: tuple[str, ...]
    is_capped: bool

    def patterns(self, spell: Speller, *notices: str) -> Patterns:
        counts, lost, miner = self.index.count[: self.size], self.first_lost, self.miner
        return Patterns(
            {
                **support.count_measures(counts, miner.rows),
                "length": self.index.length[: self.size],
            },
            spell,
            not (lost or self.is_capped),
            (*self.notices, *notices),
            support.complete_from(lost, miner.top_count, miner.rows) if lost else None,
        )


def minsup_param(miner_for: Callable[[Context[Any]], Miner], rows: str) -> Any:
    def capped(context: Context[Any]) -> Miner:
        return _capped(context.job, miner_for(context), context["max_length"])

    def opening(context: Context[Any]) -> float:
        return support.opening_support(context.job, capped(context))

    def reach(context: Context[Any]) -> Range:
        miner, default = capped(context), opening(context)
        return support.support_range(context.job, miner, default, patterns=_SLIDER_PATTERNS)

    return support.minsup_param(opening, reach, rows)


def mine(
    job: Job, whole: Miner, possible: int, minsup: float, max_length: int | None, limit: int
) -> Mined:
    """`possible` is the longest pattern that the data could hold, which `whole` may not reach."""
    miner = _capped(job, whole, max_length)
    least = support.least_count(minsup, miner.rows)
    index = attempt(job, miner, least, limit, _PASS_STEPS)
    if not index.answers(least, limit):
        index = affordable(job, miner, limit, _DESCENT_STEPS)
    size, first_lost = support.head(index, least, limit)
    notices = []
    if index.frequent(least) > limit:
        notices.append(
            support.cut_notice(f"{limit:,} patterns", first_lost, miner.top_count, miner.rows)
        )
    elif first_lost:
        notices.append(_gave_up(miner, first_lost))
    elif not size:
        notices.append(support.empty_notice(miner))
    reached = int(index.length[:size].max(initial=0))
    is_capped = reached == miner.longest < min(possible, max_length or possible)
    if is_capped:
        further = " Set max_length to go further." * (miner.longest < whole.longest)
        notices.append(f"Patterns were followed only up to a length of {miner.longest:,}.{further}")
    return Mined(miner, index, size, first_lost, tuple(notices), is_capped)


def enlarged(table: Array, rows: int) -> Array:
    """A kernel's working table with room for so many rows, and to spare if it has to be copied."""
    if rows <= len(table):
        return table
    larger = np.empty((rows + rows // 2, *table.shape[1:]), table.dtype)
    larger[: len(table)] = table
    return larger


def _gave_up(miner: Miner, first_lost: int) -> str:
    start = "That support has too many patterns, or ones that take too long to count."
    floor = support.complete_from(first_lost, miner.top_count, miner.rows)
    if floor is None:
        return f"{start} So has the highest. Lower max_length."
    return (
        f"{start} The list is complete from support {floor} up. Raise minsup to that, or lower "
        "max_length."
    )


def _capped(job: Job, miner: Miner, max_length: int | None) -> Miner:
    return _up_to(miner, max_length or _usual_length(job, miner))


def _up_to(miner: Miner, length: int) -> Miner:
    longest = min(length, miner.longest)
    return replace(miner, key=content_key(miner, longest), longest=longest)


@stage
def _usual_length(job: Job, miner: Miner) -> int:
    """All lengths, unless even the highest support explodes, as in equal graphs."""

    def fits(length: int) -> bool:
        search = Search(_up_to(miner, length), max(miner.top_count, 1))
        return search.run(job, _AT_THE_TOP) is not None

    if fits(miner.longest):
        return miner.longest
    return next(length for length in range(1, miner.longest + 1) if not fits(length + 1))
