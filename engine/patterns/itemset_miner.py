"""Frequent itemsets: Eclat on bitsets, restarted for each item on just the baskets that hold it.

Items are ranked by falling count, and a set grows only by more common items. Its bitsets are
thus as short as its rarest item allows, which suits sparse and dense data alike.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.inputs import Baskets
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.parallel import kernel
from clusterdeck.engine.patterns.bits import ones
from clusterdeck.engine.patterns.index import COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.search import NEVER, SLICE_PATTERNS, SLICE_STEPS, Miner, Slices

# A set of this many items comes after billions of its subsets, beyond any limit.
_LONGEST = 31


@dataclass(frozen=True, slots=True, eq=False)
class _Ranked:
    codes: Codes
    counts: Indices
    # The baskets' items as ascending ranks. Unsigned numbers spare numba its wrap-around checks.
    ranks: Array
    # For each rank in turn, where the baskets that hold it start and where it lies in them.
    holder_starts: Indices
    holders: Array


def itemset_miner(job: Job, baskets: Baskets, max_length: int | None) -> Miner:
    ranked = _rank(job, baskets)
    longest = min(max_length or _LONGEST, _LONGEST)
    return Miner(
        content_key("itemsets", baskets, longest),
        len(baskets),
        ranked.counts,
        int(ranked.counts[:1].sum()),
        longest,
        partial(_grow, ranked.codes, ranked.ranks, ranked.holder_starts, ranked.holders),
    )


@stage
def _rank(job: Job, baskets: Baskets) -> _Ranked:
    starts, items = baskets.starts.astype(np.int64), baskets.items.astype(np.uint32)
    counts = np.bincount(baskets.items, minlength=len(baskets.names))
    codes = np.argsort(-counts, kind="stable").astype(np.int32)
    holder_starts = np.concatenate([[0], np.cumsum(counts[codes])])
    free = np.empty_like(counts)
    free[codes] = holder_starts[:-1]
    ranks, holders = np.empty_like(items), np.empty((len(items), 2), np.uint32)
    _transpose(starts, items, free, starts.copy(), holder_starts, ranks, holders)
    return _Ranked(codes, counts[codes], ranks, holder_starts, holders)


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
            holders[free_holder[items[at]], 0] = basket
            free_holder[items[at]] += 1
    for rank in range(len(holder_starts) - 1):
        for holder in range(holder_starts[rank], holder_starts[rank + 1]):
            basket = holders[holder, 0]
            holders[holder, 0] = starts[basket]
            holders[holder, 1] = free_rank[basket]
            ranks[free_rank[basket]] = rank
            free_rank[basket] += 1


@kernel()
def _grow(
    codes: Codes,
    ranks: Array,
    holder_starts: Indices,
    holders: Array,
    first: int,
    stop: int,
    needed: Indices,
) -> Slices:
    out = np.empty((SLICE_PATTERNS + stop + 1, 4), np.int32)
    tally = np.empty(stop, np.int32)
    # A slot is a frequent extension of a set on the current path: its item, row and bitset.
    slots = np.empty((stop * len(needed) + 1, 2), np.int32)
    bits = np.empty(1, np.uint64)
    # Sets of each length have the slots from `begin[length]`, and `cursor[length]` is next.
    begin = np.empty(len(needed) + 1, np.int64)
    cursor = np.empty(len(needed) + 1, np.int64)
    sent = used = steps = words = 0
    root, length = first, 1
    while length > 1 or root < stop:
        if length == 1:
            own = holders[holder_starts[root] : holder_starts[root + 1]]
            if len(own) < needed[1]:
                break
            parent = sent + used
            _emit(out, used, -1, codes[root], len(own), 1)
            used += 1
            if len(own) >= needed[2]:
                steps += _tally(ranks, own, root, tally)
                found = 0
                for rank in range(root):
                    count = tally[rank]
                    tally[rank] = 0
                    if count >= needed[2]:
                        slots[found, 0], slots[found, 1] = codes[rank], sent + used
                        _emit(out, used, parent, codes[rank], count, 2)
                        used += 1
                        found += 1
                        tally[rank] = found
                if found > 1 and len(own) >= needed[3]:
                    words = (len(own) + 63) // 64
                    room = (found * min(found, len(needed)) + 1) * words
                    if room > len(bits):
                        bits = np.empty(room, np.uint64)
                    steps += _mark(ranks, own, tally, found, words, bits)
                    length, begin[2], cursor[2], begin[3] = 2, 0, 1, found
            root += 1
        elif cursor[length] >= begin[length + 1] or needed[length + 1] == NEVER:
            length -= 1
        else:
            slot, free = cursor[length], begin[length + 1]
            cursor[length] += 1
            for other in range(begin[length], slot):
                count = _intersect(bits, slot * words, other * words, free * words, words)
                if count >= needed[length + 1]:
                    slots[free, 0], slots[free, 1] = slots[other, 0], sent + used
                    _emit(out, used, slots[slot, 1], slots[other, 0], count, length + 1)
                    used += 1
                    free += 1
            steps += (slot - begin[length]) * (words // 4 + 4)
            length += 1
            cursor[length], begin[length + 1] = begin[length] + 1, free
        if used >= SLICE_PATTERNS or steps >= SLICE_STEPS:
            yield out[:used], steps
            sent += used
            used = steps = 0
    yield out[:used], steps


@kernel(inline=True)
def _emit(out: Codes, row: int, parent: int, last: int, count: int, length: int) -> None:
    out[row, PARENT], out[row, LAST] = parent, last
    out[row, COUNT], out[row, LENGTH] = count, length


@kernel()
def _tally(ranks: Array, own: Array, root: int, tally: Codes) -> int:
    """Count the more common items in the root's baskets, and return the steps taken."""
    for rank in range(root):
        tally[rank] = 0
    steps = root
    for holder in range(len(own)):
        for at in range(own[holder, 0], own[holder, 1]):
            tally[ranks[at]] += 1
        steps += own[holder, 1] - own[holder, 0] + 8
    return steps


@kernel()
def _mark(ranks: Array, own: Array, slot_of: Codes, found: int, words: int, bits: Array) -> int:
    """Fill the first bitsets. `slot_of` counts from 1, and has 0 for infrequent items."""
    column = np.empty(found + 1, np.uint64)
    steps = 0
    for word in range(words):
        for slot in range(found + 1):
            column[slot] = 0
        for holder in range(64 * word, min(64 * word + 64, len(own))):
            bit = np.uint64(1) << np.uint64(holder & 63)
            for at in range(own[holder, 0], own[holder, 1]):
                column[np.uint32(slot_of[ranks[at]])] |= bit
            steps += own[holder, 1] - own[holder, 0] + 8
        for slot in range(found):
            bits[slot * words + word] = column[slot + 1]
    return steps


@kernel()
def _intersect(bits: Array, left: int, right: int, target: int, words: int) -> int:
    count = 0
    for word in range(words):
        both = bits[np.uint64(left + word)] & bits[np.uint64(right + word)]
        bits[np.uint64(target + word)] = both
        count += ones(both)
    return count
