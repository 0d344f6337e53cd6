"""Sorting the positions that extend a pattern into a bucket for each move."""

from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.patterns.mining.bits import ones
from clusterdeck.engine.patterns.mining.prefetch import prefetch
from clusterdeck.engine.patterns.sequential.layout import (
    AFTER,
    CASE,
    END,
    MOVE,
    REACH,
    REPEATS,
    SKIP,
    WEIGHT,
    ZERO,
)
from clusterdeck.engine.running.compiling import kernel

# Columns of `state`, by move: its bucket is filled from START up to FREE, by so many CASES.
START, FREE, CASES, _LAST_CASE = range(4)
# Ends lie far apart in tables that outgrow the cache, so their rows are asked for in advance.
_AHEAD, _EVENTS_A_LINE = 8, 6


@kernel(inline=True)
def clear(state: Array, move: int) -> None:
    state[move, FREE] = state[move, START]
    state[move, CASES] = state[move, _LAST_CASE] = 0


@kernel()
def deliver(
    events: Array, links: Array, ends: Array, state: Array, buckets: Array, touched: Array
) -> tuple[int, int]:
    """Put every position that extends the pattern in its move's bucket.

    Gives the number of moves listed in `touched`, and of skips made.
    """
    seen = skips = ZERO
    scanned = np.uint32(0)
    for place, end in enumerate(ends):
        ahead = ends[min(place + _AHEAD, len(ends) - 1)]
        prefetch(links, ahead)
        prefetch(events, ahead + 1)
        prefetch(events, ahead + _EVENTS_A_LINE)
        case = links[end, CASE] + 1, links[end, WEIGHT]
        after, reach = links[end, AFTER], links[end, REACH]
        for at in range(end + 1, links[end, END]):
            seen += drop(events[at, MOVE] - 1, at, case, state, buckets, touched, seen)
        later: Any = max(after, scanned)
        while later < reach:
            if events[later, REPEATS] > after:
                later = events[later, SKIP]
                skips += 1
            else:
                seen += drop(events[later, MOVE], later, case, state, buckets, touched, seen)
                later = np.uint32(later + 1)
        scanned = reach
    return seen, skips


@kernel()
def drop(
    move: int,
    at: int,
    case: tuple[int, int],
    state: Array,
    buckets: Array,
    touched: Array,
    seen: int,
) -> bool:
    """Says if the move is new. Written without branches: none of them could be predicted."""
    row = np.uint32(move)
    number, weight = case
    last_case, free = state[row, _LAST_CASE], state[row, FREE]
    buckets[free] = at
    touched[np.uint32(seen)] = move
    state[row, FREE] = free + 1
    state[row, CASES] += weight * (last_case != number)
    state[row, _LAST_CASE] = number
    return bool(last_case == 0)


@kernel()
def select(state: Array, touched: Array, seen: int, least: int, marks: Array) -> tuple[int, int]:
    """Bring the frequent moves to the front of `touched`, ascending, and clear the others.

    Gives their number, and how many positions all moves had. `marks` is all 0 before and after.
    """
    delivered, low, high = 0, len(marks), 0
    for entry in range(seen):
        move = touched[entry]
        delivered += state[move, FREE] - state[move, START]
        if state[move, CASES] >= least:
            marks[move >> 6] |= np.uint64(1) << np.uint64(move & 63)
            low, high = min(low, move >> 6), max(high, (move >> 6) + 1)
        else:
            clear(state, move)
    found = 0
    for word in range(low, high):
        left, marks[word] = marks[word], 0
        while left:
            below = left - np.uint64(1)
            touched[found] = 64 * word + ones(below & ~left)
            found += 1
            left &= below
    return found, delivered
