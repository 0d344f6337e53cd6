"""Baskets arranged for mining: items by rank, and for each item the baskets that hold it."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.patterns.mining.bits import ones
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

# Columns of `holders`: where a basket starts in `ranks`, where the item lies, and where it ends.
START, OWN, END = range(3)


@dataclass(frozen=True, slots=True, eq=False)
class Ranked:
    codes: Codes
    counts: Indices
    # The baskets' items as ascending ranks. Unsigned numbers spare numba its wrap-around checks.
    ranks: Array
    # For each rank in turn, the baskets that hold it.
    holder_starts: Indices
    holders: Array


@stage
def item_counts(job: Job, baskets: Baskets) -> Indices:
    return np.bincount(baskets.items, minlength=len(baskets.names))


@stage
def rank(job: Job, baskets: Baskets, tiers: Array) -> Ranked:
    """Items go by rising tier, and within one by falling count."""
    starts, items = baskets.starts.astype(np.int64), baskets.items.astype(np.uint32)
    counts = item_counts(job, baskets)
    codes = np.lexsort((-counts, tiers)).astype(np.int32)
    holder_starts = np.concatenate([[0], counts[codes].cumsum()])
    free = np.empty_like(counts)
    free[codes] = holder_starts[:-1]
    ranks, holders = np.empty_like(items), np.empty((len(items), 3), np.uint32)
    _transpose(starts, items, free, starts.copy(), holder_starts, ranks, holders)
    return Ranked(codes, counts[codes], ranks, holder_starts, holders)


@kernel()
def _transpose(
    starts: Indices,
    items: Array,
    free_holder: Indices,
    free_rank: Indices,
    holder_starts: Indices,
    ranks: Array,
    holders: Array,
) -> None:
    for basket in range(len(starts) - 1):
        for at in range(starts[basket], starts[basket + 1]):
            holders[free_holder[items[at]], START] = basket
            free_holder[items[at]] += 1
    for its_rank in range(len(holder_starts) - 1):
        for holder in range(holder_starts[its_rank], holder_starts[its_rank + 1]):
            basket = holders[holder, START]
            holders[holder, START], holders[holder, END] = starts[basket], starts[basket + 1]
            holders[holder, OWN] = free_rank[basket]
            ranks[free_rank[basket]] = its_rank
            free_rank[basket] += 1


@kernel()
def tally_items(ranks: Array, own: Array, until: int, bound: int, tally: Codes) -> int:
    """Count the ranks below `bound` in some baskets, each up to its column `until`.

    Gives the steps taken.
    """
    for its_rank in range(bound + 1):
        tally[its_rank] = 0
    steps = bound
    for holder in range(len(own)):
        for at in range(own[holder, START], own[holder, until]):
            tally[min(ranks[np.uint64(at)], np.uint32(bound))] += 1
        steps += own[holder, until] - own[holder, START] + 8
    tally[bound] = 0
    return steps


@kernel()
def mark_items(
    ranks: Array, own: Array, until: int, bound: int, slot_of: Codes, found: int, bits: Array
) -> int:
    """Fill a bitset over these baskets for each slot. `slot_of` counts from 1, with 0 for none."""
    column = np.empty(found + 1, np.uint64)
    steps, words = 0, (len(own) + 63) // 64
    for word in range(words):
        for slot in range(found + 1):
            column[slot] = 0
        for holder in range(64 * word, min(64 * word + 64, len(own))):
            bit = np.uint64(1) << np.uint64(holder & 63)
            for at in range(own[holder, START], own[holder, until]):
                column[np.uint32(slot_of[min(ranks[np.uint64(at)], np.uint32(bound))])] |= bit
            steps += own[holder, until] - own[holder, START] + 8
        for slot in range(found):
            bits[slot * words + word] = column[slot + 1]
    return steps


@kernel()
def intersect(bits: Array, left: int, right: int, target: int, words: int) -> int:
    count = 0
    for word in range(words):
        both = bits[np.uint64(left + word)] & bits[np.uint64(right + word)]
        bits[np.uint64(target + word)] = both
        count += ones(both)
    return count
