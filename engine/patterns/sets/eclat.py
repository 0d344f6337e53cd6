"""Frequent itemsets: Eclat on bitsets, restarted for each item on just the baskets that hold it.

Items are ranked by falling count, and a set grows only by more common items. Its bitsets are
thus as short as its rarest item allows, which suits sparse and dense data alike.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.patterns.mining.index import COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.mining.search import NEVER, SLICE_PATTERNS, SLICE_STEPS, Slices
from clusterdeck.engine.patterns.sets.containment import completes
from clusterdeck.engine.patterns.sets.ranking import OWN, intersect, mark_items, tally_items
from clusterdeck.engine.running.compiling import kernel


@kernel()
def grow_all(
    codes: Codes,
    ranks: Array,
    holder_starts: Indices,
    holders: Array,
    blocked: Codes,
    first: int,
    stop: int,
    needed: Indices,
) -> Slices:
    out = np.empty((SLICE_PATTERNS + stop + 1, 4), np.int32)
    tally, path = np.empty(stop + 1, np.int32), np.empty(len(needed) + 1, np.int32)
    # A slot is a frequent extension of a set on the current path: its item, row and bitset.
    slots = np.empty((stop * len(needed) + 1, 2), np.int32)
    bits = np.empty(1, np.uint64)
    # Sets of each length have the slots from `begin[length]`, and `cursor[length]` is next.
    begin = np.empty(len(needed) + 1, np.int64)
    cursor = np.empty(len(needed) + 1, np.int64)
    sent = used = steps = words = 0
    root, length, guarded = first, 1, len(blocked) > 0
    while length > 1 or root < stop:
        if length == 1:
            own = holders[holder_starts[root] : holder_starts[root + 1]]
            if len(own) < needed[1]:
                break
            parent = sent + used
            _emit(out, used, -1, codes[root], len(own), 1)
            used += 1
            if len(own) >= needed[2]:
                steps += tally_items(ranks, own, OWN, root, tally)
                found, path[0] = 0, codes[root]
                for rank in range(root):
                    count = tally[rank]
                    tally[rank] = 0
                    if count >= needed[2] and not (
                        guarded and completes(blocked, path, 1, codes[rank])
                    ):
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
                    steps += mark_items(ranks, own, OWN, root, tally, found, bits)
                    length, begin[2], cursor[2], begin[3] = 2, 0, 1, found
            root += 1
        elif cursor[length] >= begin[length + 1] or needed[length + 1] == NEVER:
            length -= 1
        else:
            slot, free = cursor[length], begin[length + 1]
            cursor[length] += 1
            path[length - 1] = slots[slot, 0]
            for other in range(begin[length], slot):
                if guarded and completes(blocked, path, length, slots[other, 0]):
                    continue
                count = intersect(bits, slot * words, other * words, free * words, words)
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
