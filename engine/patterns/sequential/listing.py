"""From an index of the patterns visited to the list that was asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.descent import (
    affordable,
    attempt,
    covering_within,
    in_reach,
)
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.patterns.sequential.absorption import best_extensions
from clusterdeck.engine.patterns.sequential.anchors import Anchors, anchored, trimmed
from clusterdeck.engine.patterns.sequential.length_cap import length_cap, usual_cap
from clusterdeck.engine.patterns.sequential.prefixspan import Judging, sequence_miner
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

# A search for a few patterns looks at this many times as many, and then at that many times more.
_GROWTH = 4
_FEWEST_VISITED = 1000
# What a pass may spend for each pattern of the limit, and one that judges each pattern.
_STEPS_PER_PATTERN, _JUDGING_STEPS_PER_PATTERN = 12_000, 3000
_PROBE_STEPS = 2e7
_PROBE_LENGTH = 50

_Cover = Callable[[Job, Miner, int, int, float], Index]


@dataclass(frozen=True, slots=True)
class Query:
    """Which patterns are wanted, whatever their support."""

    timing: Timing
    anchors: Anchors
    keep: str
    min_length: int
    max_length: int | None

    @property
    def sifts(self) -> bool:
        return self.keep != "all" or bool(self.anchors) or self.min_length > 1

    @property
    def judging(self) -> Judging | None:
        """Under timing or a length limit, any branch may lead to a closed pattern."""
        if self.keep == "all" or self.timing != Timing() or self.max_length is not None:
            return None
        return Judging(self.keep == "maximal", self.anchors.opening, self.anchors.closing)


@dataclass(frozen=True, slots=True, eq=False)
class Listing:
    miner: Miner
    index: Index
    rows: Indices
    # How many of the index's patterns were considered, and the count of the next if it is frequent.
    looked_at: int
    first_lost: int
    # The length at which patterns were left off, although no max_length was given; or 0.
    capped_at: int


def usual_miner(job: Job, sequences: Sequences, query: Query) -> Miner:
    """The one whose index serves the slider."""
    sequences, judging = _start(job, sequences, query)
    longest = query.max_length or usual_cap(job, sequences, query.timing, judging)
    return sequence_miner(job, sequences, longest, query.timing, judging)


def listing(
    job: Job, sequences: Sequences, query: Query, least: int, wanted: int, topped: bool
) -> Listing:
    """All patterns from the count `least` up, or over `wanted` of them, or what was in reach.

    `topped` says that just so many are wanted, so that the search seldom gets down to `least`.
    """
    sequences, judging = _start(job, sequences, query)
    most = max(wanted, support.DEFAULT_LIMIT)

    def search(judging: Judging | None, cover: _Cover) -> Listing:
        longest = query.max_length or usual_cap(job, sequences, query.timing, judging)
        if not (query.max_length or topped):
            longest = length_cap(job, sequences, query.timing, judging, least)
        miner = sequence_miner(job, sequences, longest, query.timing, judging)
        # In long cases a pattern can cost any number of steps, so their number is no bound.
        steps = most * (_JUDGING_STEPS_PER_PATTERN if judging else _STEPS_PER_PATTERN)
        if most > support.DEFAULT_LIMIT:
            # What more steps have found must not answer for a search with fewer.
            miner = replace(miner, key=content_key(miner, steps))
        found = _sifted(
            job, miner, query, least, wanted, lambda size: cover(job, miner, least, size, steps)
        )
        reached = found.index.length[: found.looked_at].max(initial=0) == longest
        return replace(found, capped_at=longest) if reached and not query.max_length else found

    # Ties that fill up a list could not be told closed.
    found = search(judging, covering_within if query.keep == "all" else in_reach)
    ran_out = found.first_lost and (query.keep == "maximal" or len(found.rows) <= wanted)
    if (ran_out or found.capped_at) and judging != query.judging:
        pruned = search(query.judging, attempt)
        return min(found, pruned, key=lambda it: (it.first_lost, it.capped_at > 0))
    return found


def _start(job: Job, sequences: Sequences, query: Query) -> tuple[Sequences, Judging | None]:
    """What to search, and how at first. Judging each pattern takes several times as long as
    visiting all and comparing them afterwards, so it is for data with few closed ones."""
    if query.anchors:
        sequences = trimmed(job, sequences, query.timing, query.anchors)
    return sequences, query.judging if query.judging and _few_closed(job, sequences) else None


@stage
def _few_closed(job: Job, sequences: Sequences) -> bool:
    miner = sequence_miner(job, sequences, _PROBE_LENGTH, Timing())
    index = affordable(job, miner, _FEWEST_VISITED, _PROBE_STEPS + 20 * len(sequences.items))
    best = _best(job, miner, index, Timing(), Anchors())
    return bool(2 * np.count_nonzero(best < index.count) <= len(index))


def _sifted(
    job: Job, miner: Miner, query: Query, least: int, wanted: int, cover: Callable[[int], Index]
) -> Listing:
    """`cover` gives an index for looking at so many patterns."""
    if not query.sifts:
        index = cover(wanted)
        size = min(index.frequent(least), wanted + 1)
        first_lost = 0 if index.answers(least, wanted) else index.complete_from - 1
        return Listing(miner, index, np.arange(size), size, first_lost, 0)
    most = max(wanted, support.DEFAULT_LIMIT)
    # Whether a pattern is maximal depends on all the rarer ones.
    visited = most if query.keep == "maximal" else max(_GROWTH * wanted, _FEWEST_VISITED)
    while True:
        visited = min(visited, most)
        index = cover(visited)
        looked_at, first_lost = support.head(index, least, visited)
        floor = max(least, first_lost + 1)
        # Of the patterns that tie with the first one lost, the extensions are not all known.
        size = looked_at if query.keep == "all" else index.frequent(floor)
        rows = kept_rows(job, miner, index, query, size, floor)
        if not first_lost or len(rows) > wanted or visited == most:
            return Listing(miner, index, rows, looked_at, first_lost, 0)
        visited *= _GROWTH


def kept_rows(job: Job, miner: Miner, index: Index, query: Query, size: int, least: int) -> Indices:
    """Among the first `size`. A maximal pattern has no extension with the count `least`."""
    kept = _anchored(job, index, query.anchors, len(miner.root_counts))[:size]
    if query.keep != "all":
        best = index.best
        if best is None:
            best = _best(job, miner, index, query.timing, query.anchors)
        kept = kept & (best[:size] < (least if query.keep == "maximal" else index.count[:size]))
    return np.flatnonzero(kept & (index.length[:size] >= query.min_length))


@stage
def _anchored(job: Job, index: Index, anchors: Anchors, kinds: int) -> Mask:
    return anchored(index, anchors, kinds)


@stage
def _best(job: Job, miner: Miner, index: Index, timing: Timing, anchors: Anchors) -> Codes:
    eligible = _anchored(job, index, anchors, len(miner.root_counts))
    return best_extensions(job, index, eligible, timing.limits_gaps)
