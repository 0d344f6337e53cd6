"""What the pattern methods share: the meaning of minsup, its default and range, and the limit."""

import math
from collections.abc import Callable
from decimal import ROUND_FLOOR
from decimal import Context as Precision
from itertools import count as counting
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.patterns.mining.descent import affordable
from clusterdeck.engine.patterns.mining.index import Index, at_least
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.running.jobs import Job, stage

DEFAULT_LIMIT = 2_000_000
LARGEST_LIMIT = 10_000_000
# Thresholds are lowered by this factor, so that a value exactly on one passes.
INCLUSIVE = 1 - 1e-12
STOPPED = "The search stopped at the limit of"
TIES = "More {} are as frequent as the last. The shortest were kept."
NO_ITEMS = "The data holds no items. Check how the file was read."

# A page opens on about so many patterns, and its slider reaches down to about so many.
OPENING_PATTERNS = 2000
OPENING_STEPS = 4e8
# Where few of the patterns visited are listed, the opening search visits this many times more.
_WIDER = 16
_FLOOR_PATTERNS = 200_000
_FLOOR_STEPS = 1.1e9


def minsup_param(
    default: Callable[[Context[Any]], float], slider: Callable[[Context[Any]], Range], rows: str
) -> Any:
    return param(
        default,
        label="Min support",
        help=f"The share of {rows} that a pattern must occur in.",
        legal=(None, 1),
        positive=True,
        slider=slider,
        log=True,
    )


def unless_top(usual: Callable[[Context[Any]], float]) -> Callable[[Context[Any]], float]:
    """The default of minsup. `top` needs none, except to say what is maximal."""

    def default(context: Context[Any]) -> float:
        unbounded = context["top"] and context["keep"] != "maximal"
        return round_support(1, 1, len(context.data)) if unbounded else usual(context)

    return default


def top_param(patterns: str) -> Any:
    return param(
        None,
        label="Top",
        help=f"Give just so many of the most frequent {patterns}, without choosing a support.",
        legal=(1, LARGEST_LIMIT),
        folded=True,
    )


def min_length_param(default: int, help: str) -> Any:
    return param(default, label="Fewest items", help=help, legal=(1, None), folded=True)


def max_length_param(default: int | Callable[[Context[Any]], int] | None, shortest: int = 1) -> Any:
    return param(
        default,
        label="Most items",
        help="Leave out patterns with more items than this.",
        legal=(shortest, None),
        folded=True,
    )


def limit_param() -> Any:
    return param(
        DEFAULT_LIMIT,
        label="Most patterns",
        help="If there are more than this, only the most frequent are kept.",
        legal=(1, LARGEST_LIMIT),
        folded=True,
    )


def least_count(minsup: float, rows: int) -> int:
    return max(1, math.ceil(minsup * rows * INCLUSIVE))


def round_support(low: int, high: int, rows: int) -> float:
    """The minsup with the fewest digits that asks for a count from `low` to `high`."""
    if not rows or high < 1:
        return 1.0
    shares = (float(Precision(digits, ROUND_FLOOR).divide(high, rows)) for digits in counting(1))
    return next(share for share in shares if least_count(share, rows) >= min(low, high))


def support_for(counts: Codes, floor: int, wanted: int, rows: int, must_reach: int = 0) -> float:
    """A round minsup that keeps up to `wanted` of the falling `counts`, and `must_reach` too.

    Nothing is known below the count `floor`. What occurs only once is no pattern, so it is left
    out unless it must be reached.
    """
    low = max(2, floor, int(counts[wanted]) + 1 if len(counts) > wanted else 0)
    kept = at_least(counts, low)
    # Where some are left out anyway, a third more may go for the sake of a rounder number.
    needed = kept if low == 2 else kept * 2 // 3
    return round_support(low, int(counts[max(needed - 1, must_reach)]), rows)


@stage
def opening_support(job: Job, miner: Miner) -> float:
    """A minsup with a readable number of patterns, some of them longer than one item."""
    index = affordable(job, miner, 2 * OPENING_PATTERNS, OPENING_STEPS)
    return support_among(miner, index, np.arange(len(index)))


def opening_index(job: Job, miner: Miner, listed: Callable[[Index], Indices]) -> Index:
    """One to choose a default from, for a method that lists only some of its rows."""
    index = affordable(job, miner, 2 * OPENING_PATTERNS, OPENING_STEPS)
    if len(listed(index)) * _WIDER >= OPENING_PATTERNS:
        return index
    return affordable(job, miner, 2 * OPENING_PATTERNS * _WIDER, OPENING_STEPS)


def support_among(miner: Miner, index: Index, rows: Indices) -> float:
    """As `opening_support`, of these rows. With none, it is as low as the index reaches."""
    if not len(rows):
        floor = min(index.complete_from, miner.top_count)
        return round_support(floor, floor, miner.rows)
    counts, first_longer = index.count[rows], int(np.argmax(index.length[rows] > 1))
    return support_for(counts, index.complete_from, OPENING_PATTERNS, miner.rows, first_longer)


@stage
def support_range(
    job: Job, miner: Miner, default: float, shortest: int = 1, patterns: int = _FLOOR_PATTERNS
) -> Range:
    """From a floor that takes about a second to mine, to the top pattern of `shortest` items."""
    index = affordable(job, miner, patterns, _FLOOR_STEPS)
    floor = min(index.complete_from, miner.top_count)
    top = int(index.count[index.length >= shortest].max(initial=floor))
    low = min(default, round_support(floor, min(floor * 51 // 50, top), miner.rows))
    high = max(default, round_support(top - top // 50, top, miner.rows))
    return (low if low < high else high * 0.98), high


def head(index: Index, least: int, limit: int) -> tuple[int, int]:
    """How many patterns to keep, and the highest count from `least` up that may lack some, or 0."""
    if (frequent := index.frequent(least)) > limit:
        return limit, int(index.count[limit])
    return frequent, index.complete_from - 1 if least < index.complete_from else 0


def count_measures(counts: Codes, rows: int) -> dict[str, Array]:
    return {"count": counts.astype(np.int64), "support": counts / max(rows, 1)}


def complete_from(first_lost: int, top_count: int, rows: int) -> float | None:
    """The lowest minsup that loses nothing, unless even the most frequent patterns were cut."""
    return round_support(first_lost + 1, first_lost + 1, rows) if first_lost < top_count else None


def cut_notice(limit: str, first_lost: int, top_count: int, rows: int) -> str:
    start = f"{STOPPED} {limit}, and kept the most frequent."
    support = complete_from(first_lost, top_count, rows)
    if support is None:
        return (
            f"{start} Even the highest support has more than that, so the list is complete at no "
            "support, and holds the shortest. Lower max_length or raise limit."
        )
    return (
        f"{start} The list is complete from support {support} up. "
        "Raise minsup to that, lower max_length or raise limit."
    )


def empty_notice(miner: Miner) -> str:
    if not miner.top_count:
        return NO_ITEMS
    top = round_support(miner.top_count - miner.top_count // 50, miner.top_count, miner.rows)
    return f"Nothing is that frequent. Lower minsup to {top} or less."
