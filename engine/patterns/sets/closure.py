"""Closed and maximal itemsets, without visiting all the others.

The search is that of `eclat`, but a set also watches the items that it has passed over. If one of
those is in all its baskets, nothing below it is closed. If an item that it may still take is, it
takes that at once, which leaves a row for a set that is not closed. An item of a blocked set
allows neither short cut, as a later item may rule it out.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.patterns.mining.bits import ones
from clusterdeck.engine.patterns.mining.index import BEST, COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.mining.search import NEVER, SLICE_PATTERNS, SLICE_STEPS, Slices
from clusterdeck.engine.patterns.sets.containment import completes, is_listed
from clusterdeck.engine.patterns.sets.ranking import END, intersect, mark_items, tally_items
from clusterdeck.engine.running.compiling import kernel

# Columns of a frame: its first extension, the next to try, the first that is only watched, and
# the length of its set.
_BEGIN, _NEXT, _WATCHED, _LENGTH = range(4)


@kernel()
def grow_closed(
    codes: Codes,
    ranks: Array,
    holder_starts: Indices,
    holders: Array,
    blocked: Codes,
    usable: int,
    only_maximal: bool,
    first: int,
    stop: int,
    needed: Indices,
) -> Slices:
    """Only ranks below `usable` count. `only_maximal` leaves out what leads to no maximal set."""
    floor, bound = needed[0], usable
    while bound > stop and holder_starts[bound] - holder_starts[bound - 1] < floor:
        bound -= 1
    out = np.empty((SLICE_PATTERNS + len(needed), 5), np.int32)
    tally, items = np.empty(bound + 1, np.int32), np.empty(bound, np.int32)
    # The current set: its items, and the count and row of each of its beginnings.
    path, trail = np.empty(len(needed) + 1, np.int32), np.empty((len(needed), 2), np.int32)
    # The frequent extensions of each set on the way, as a slot and a count.
    lists, bits = np.empty((2 * bound, 2), np.int32), np.empty(1, np.uint64)
    frames = np.zeros((len(needed) + 2, 4), np.int64)
    own, guarded = holders[:0], len(blocked) > 0
    sent = used = steps = words = found = depth = written = 0
    root = first
    while (depth or root < stop) and needed[0] != NEVER:
        if used >= SLICE_PATTERNS or steps >= SLICE_STEPS:
            yield out[:used], steps
            sent += used
            used = steps = 0
        if not depth:
            own = holders[holder_starts[root] : holder_starts[root + 1]]
            if len(own) < floor:
                break
            steps += tally_items(ranks, own, END, bound, tally)
            found = _fill_slots(codes, tally, bound, floor, items, lists)
            words, deepest = (len(own) + 63) // 64, min(found, len(needed)) + 2
            if (found + deepest) * words > len(bits):
                bits = np.empty((found + deepest) * words, np.uint64)
            frames[0, _NEXT], frames[1, _BEGIN] = tally[root] - 1, found
            root += 1
        elif frames[depth, _NEXT] == frames[depth, _WATCHED]:
            depth -= 1
            continue
        begin, end, taken = frames[depth, _BEGIN], frames[depth + 1, _BEGIN], frames[depth, _NEXT]
        frames[depth, _NEXT] += 1
        count, length = lists[taken, 1], frames[depth, _LENGTH] + 1
        if count < needed[length]:
            continue
        if 2 * end - begin > len(lists):
            lists = _doubled(lists)
        path[length - 1], trail[length - 1, 0] = items[lists[taken, 0]], count
        written = min(written, length - 1)
        baskets = (found + depth) * words
        if depth > 1:
            intersect(bits, baskets - words, lists[taken, 0] * words, baskets, words)
        elif depth:
            baskets = lists[taken, 0] * words
            intersect(bits, baskets, baskets, (found + 1) * words, words)

        # Count the passed items first, as any of them may end this branch. Until the list is
        # packed, an extension's count lies as far beyond `end` as the extension beyond `begin`.
        hopeless, other = False, taken
        for _ in range(end - begin - 1):
            other = other + 1 if other + 1 < end else begin
            slot, together = lists[other, 0], lists[other, 1]
            if depth:
                together = _overlap(bits, baskets, slot * words, words)
            steps += words // 4 + 4
            if guarded and completes(blocked, path, length, items[slot]):
                together = 0
            hopeless = together == count and other > taken and not is_listed(blocked, items[slot])
            if hopeless:
                break
            lists[end + other - begin, 1] = together
        if hopeless:
            continue
        free, best, whole = end, 0, True
        for other in range(begin, end):
            slot, together = lists[other, 0], lists[end + other - begin, 1]
            if other == taken:
                frames[depth + 1, _WATCHED] = free
            elif together == count and not is_listed(blocked, items[slot]):
                whole = whole and count >= needed[length + 1]
                if whole:
                    path[length], trail[length, 0] = items[slot], count
                    length += 1
            elif together >= floor:
                lists[free, 0], lists[free, 1] = slot, together
                best = max(best, together)
                free += 1

        if not only_maximal or (whole and not best):
            for at in range(written, length):
                out[used, PARENT] = trail[at - 1, 1] if at else -1
                out[used, LAST], out[used, COUNT], out[used, LENGTH] = (
                    path[at],
                    trail[at, 0],
                    at + 1,
                )
                out[used, BEST] = best if whole and at == length - 1 else trail[at, 0]
                trail[at, 1] = sent + used
                used += 1
            written = length
        if whole and frames[depth + 1, _WATCHED] > end and needed[length + 1] != NEVER:
            if not depth:
                steps += mark_items(ranks, own, END, bound, tally, found, bits)
                baskets = lists[taken, 0] * words
            depth += 1
            frames[depth, _NEXT], frames[depth, _LENGTH] = end, length
            frames[depth + 1, _BEGIN] = free
            if only_maximal and not guarded:
                spare, stop_at = (found + depth) * words, frames[depth, _WATCHED]
                frames[depth, _NEXT] = _reach(
                    bits, baskets, spare, words, lists, end, stop_at, floor
                )
    yield out[:used], steps


@kernel()
def _doubled(lists: Codes) -> Codes:
    larger = np.empty((2 * len(lists), 2), np.int32)
    for row in range(len(lists)):
        larger[row, 0], larger[row, 1] = lists[row, 0], lists[row, 1]
    return larger


@kernel()
def _fill_slots(
    codes: Codes, tally: Codes, bound: int, floor: int, items: Codes, lists: Codes
) -> int:
    """Give each frequent rank a slot, and turn its tally into that slot's number from 1."""
    found = 0
    for rank in range(bound):
        count, tally[rank] = tally[rank], 0
        if count >= floor:
            items[found], lists[found, 0], lists[found, 1] = codes[rank], found, count
            found += 1
            tally[rank] = found
    return found


@kernel()
def _reach(
    bits: Array,
    baskets: int,
    spare: int,
    words: int,
    lists: Codes,
    first: int,
    stop: int,
    floor: int,
) -> int:
    """The last extension that is frequent with all before it, so that none of those is maximal."""
    for other in range(first, stop):
        if intersect(bits, baskets, lists[other, 0] * words, spare, words) < floor:
            return other - 1
        baskets = spare
    return stop - 1


@kernel()
def _overlap(bits: Array, left: int, right: int, words: int) -> int:
    count = 0
    for word in range(words):
        count += ones(bits[np.uint64(left + word)] & bits[np.uint64(right + word)])
    return count
