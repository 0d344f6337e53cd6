"""How often each frequent itemset meets each frequent item."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.mining.spelling import paths
from clusterdeck.engine.patterns.sets.family import deepening
from clusterdeck.engine.patterns.sets.hashing import item_keys
from clusterdeck.engine.patterns.sets.ranking import END, OWN, START, item_counts, rank
from clusterdeck.engine.patterns.sets.scope import scope_of
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, in_waves

_MOST_SETS = 300_000
_MOST_CELLS = 2 * 10**7
# Steps of about a nanosecond: so many, and more for each item in a basket.
_STEPS, _STEPS_AN_ENTRY = 4e9, 500
_BLOCK = 64


@dataclass(frozen=True, slots=True, eq=False)
class Meetings:
    # Both by falling count, and all there are from the count `complete_from` up.
    sets: Coded
    set_counts: Indices
    items: Codes
    item_counts: Indices
    complete_from: int
    # A row for each set and a column for each item.
    together: Codes
    # For each item of each set, the row of that set without it, or -1 if nothing is left.
    rest: Indices


def meetings(job: Job, baskets: Baskets, longest: int, least: int) -> Meetings:
    """Counted down to a power of two, so that one table serves many steps of the slider."""
    return _meetings(job, baskets, longest, 1 << least.bit_length() - 1)


@stage
def _meetings(job: Job, baskets: Baskets, longest: int, least: int) -> Meetings:
    scope = scope_of(job, baskets, lengths=(1, longest))
    chosen = next(deepening(job, baskets, scope, least, _MOST_SETS, _MOST_SETS))
    family, singles = chosen.family, item_counts(job, baskets)
    ranked = rank(job, baskets, np.ones(len(singles), np.int8))
    items, rank_of = ranked.codes, np.argsort(ranked.codes).astype(np.int32)
    held = rank_of, ranked.ranks, ranked.holder_starts, ranked.holders
    sets, counts = paths(family.parent, family.last, chosen.nodes), family.count[chosen.nodes]
    # A set is counted in the baskets of its rarest item.
    rarest = np.maximum.reduceat(rank_of[sets.items], sets.starts[:-1]).astype(np.int32)
    cells = np.arange(1, len(sets) + 1) * np.searchsorted(-singles[items], -counts, "right")
    reads = np.zeros(rarest.max(initial=-1) + 1, np.int64)
    _add_sizes(ranked.holder_starts, ranked.holders, reads)
    steps = np.cumsum(2 * reads[rarest])
    beyond = (cells > _MOST_CELLS) | (steps > _STEPS + _STEPS_AN_ENTRY * len(baskets.items))
    least = max(least, chosen.first_lost + 1, int(counts[beyond].max(initial=0)) + 1)
    sets = sets.take(np.flatnonzero(counts >= least))
    items = items[singles[items] >= least]
    together = np.zeros((len(sets), len(items)), np.int32)

    def count(block: tuple[int, int]) -> None:
        _tally(held, sets.starts, sets.items, rarest, *block, together)

    in_waves(job, "Counting which items meet", count, blocks(len(sets), _BLOCK))
    counted = counts[: len(sets)].astype(np.int64)
    return Meetings(sets, counted, items, singles[items], least, together, _rests(sets))


def _rests(sets: Coded) -> Indices:
    if len(sets.items) == len(sets):
        return np.full(len(sets), -1)
    keys = item_keys(int(sets.items.max(initial=0)) + 1)[sets.items, 0]
    sums = np.add.reduceat(keys, sets.starts[:-1])
    return pd.Index(sums).get_indexer(pd.Index(np.repeat(sums, sets.lengths) - keys))


@kernel()
def _add_sizes(holder_starts: Indices, holders: Array, sizes: Indices) -> None:
    """For each of the first ranks, the items in all baskets that hold it."""
    for its_rank in range(len(sizes)):
        for holder in range(holder_starts[its_rank], holder_starts[its_rank + 1]):
            sizes[its_rank] += holders[holder, END] - holders[holder, START]


@kernel()
def _tally(
    held: tuple[Codes, Array, Indices, Array],
    starts: Indices,
    items: Codes,
    rarest: Codes,
    first: int,
    stop: int,
    together: Array,
) -> None:
    rank_of, ranks, holder_starts, holders = held
    wanted, width = np.zeros(len(rank_of), np.int32), together.shape[1]
    for row in range(first, stop):
        for at in range(starts[row], starts[row + 1]):
            wanted[rank_of[items[at]]] = 1
        size = starts[row + 1] - starts[row]
        for holder in range(holder_starts[rarest[row]], holder_starts[rarest[row] + 1]):
            # The others lie before the rarest.
            found = 1
            for at in range(holders[holder, START], holders[holder, OWN] if size > 1 else 0):
                found += wanted[ranks[at]]
            if found == size:
                for at in range(holders[holder, START], holders[holder, END]):
                    if ranks[at] >= width:
                        break
                    together[row, ranks[at]] += 1
        for at in range(starts[row], starts[row + 1]):
            wanted[rank_of[items[at]]] = 0
