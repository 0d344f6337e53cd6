"""Sequential patterns: PrefixSpan on flat arrays, keeping every position where a pattern can end.

A position is a place in `Sequences.items`. A pattern grows by a move: twice an item's code, plus
1 if the item starts a new element and 0 if it joins the last one.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.inputs import Sequences
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.parallel import kernel
from clusterdeck.engine.patterns.bits import ones
from clusterdeck.engine.patterns.elements import case_weights, elements, link_repeats
from clusterdeck.engine.patterns.index import COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.search import SLICE_PATTERNS, SLICE_STEPS, Miner, Slices

# Columns of `links`, by position. Its case stands for WEIGHT equal ones, and the next element of
# a pattern may lie from AFTER up to REACH.
_CASE, _WEIGHT, _AFTER, _REACH = range(4)
# Columns of `events`, by position. REPEATS is 1 past the start of the last equal element in the
# case, or 0. SKIP is the next position whose REPEATS is lower.
_MOVE, _REPEATS, _SKIP = range(3)
# Columns by move, while one pattern is being extended.
_START, _FREE, _CASES, _LAST_CASE = range(4)


@dataclass(frozen=True, slots=True, eq=False)
class _Layout:
    events: Array
    links: Array
    # Item `i` is in `counts[i]` cases, and in the distinct ones at the `positions` from
    # `item_starts[i]` up to `item_starts[i + 1]`.
    item_starts: Indices
    positions: Array
    counts: Indices
    top_count: int
    fullest_case: int


def sequence_miner(job: Job, sequences: Sequences, max_length: int, max_gap: int | None) -> Miner:
    layout = _lay_out(job, sequences, max_gap)
    longest = min(max_length, max(layout.fullest_case, 1))
    return Miner(
        content_key("sequences", sequences, longest, max_gap),
        len(sequences),
        layout.counts,
        layout.top_count,
        longest,
        partial(
            _grow, layout.events, layout.links, layout.item_starts, layout.positions, layout.counts
        ),
    )


@stage
def _lay_out(job: Job, sequences: Sequences, max_gap: int | None) -> _Layout:
    starts, items = sequences.element_starts, sequences.items.astype(np.int64)
    found = elements(job, sequences)
    element = np.repeat(np.arange(len(found.case)), np.diff(starts))
    case = found.case[element]
    reach = sequences.case_starts[case + 1]
    events = np.zeros((len(items), 3), np.uint32)
    events[:, _MOVE] = 2 * items + 1
    if max_gap is None:
        # Of equal elements only the first can matter, so scans skip the others.
        events[:, _REPEATS] = np.where(found.previous < 0, 0, starts[found.previous] + 1)[element]
    else:
        reach = np.minimum(reach, element + 1 + max_gap)
    links = np.empty((len(items), 4), np.uint32)
    links[:, _CASE], links[:, _AFTER], links[:, _REACH] = case, starts[element + 1], starts[reach]
    links[:, _WEIGHT] = case_weights(sequences, found)[case]
    kinds = len(sequences.names)
    sizes = np.bincount(items[links[:, _WEIGHT] > 0], minlength=kinds)
    item_starts = np.concatenate([[0], np.cumsum(sizes)])
    positions = np.empty(item_starts[-1], np.uint32)
    _link(events, links, item_starts[1:].copy(), positions)
    previous = np.full(len(items), -1)
    link_repeats(items, case, np.full(kinds, -1), previous)
    counts = np.bincount(items[previous < 0], minlength=kinds)
    fullest = int(np.diff(starts[sequences.case_starts]).max(initial=0))
    return _Layout(
        events, links, item_starts, positions, counts, int(counts.max(initial=0)), fullest
    )


@kernel()
def _link(events: Array, links: Array, item_stops: Indices, positions: Array) -> None:
    for at in range(len(events) - 1, -1, -1):
        if links[at, _WEIGHT]:
            item = events[at, _MOVE] >> 1
            item_stops[item] -= 1
            positions[item_stops[item]] = at
        skip = at + 1
        while skip < len(events) and 0 < events[at, _REPEATS] <= events[skip, _REPEATS]:
            skip = events[skip, _SKIP]
        events[at, _SKIP] = skip


@kernel()
def _grow(
    events: Array,
    links: Array,
    item_starts: Indices,
    positions: Array,
    counts: Indices,
    first: int,
    stop: int,
    needed: Indices,
) -> Slices:
    moves = 2 * len(counts)
    out = np.empty((SLICE_PATTERNS + moves + 1, 4), np.int32)
    # Each move has a bucket with room for every position of its item.
    buckets = np.empty(2 * len(positions), np.uint32)
    state = np.empty((moves, 4), np.uint32)
    for move in range(moves):
        state[move, _START] = (move & 1) * len(positions) + item_starts[move >> 1]
        _clear(state, move)
    touched = np.empty(moves + 1, np.uint32)
    marks = np.zeros(moves // 64 + 1, np.uint64)
    # Patterns still to extend, each as its end positions, their number, its length, count and row.
    stack = np.empty(1, np.uint32)
    sent = used = steps = top = 0
    root = first
    while top or root < stop:
        if top:
            size, length = stack[top - 4], stack[top - 3]
            count, parent = stack[top - 2], stack[top - 1]
            top -= 4 + size
            ends = stack[top : top + size]
        else:
            root += 1
            if counts[root - 1] < needed[1]:
                continue
            length, count, parent = 1, counts[root - 1], sent + used
            out[used, PARENT], out[used, LAST] = -1, 2 * root - 1
            out[used, COUNT], out[used, LENGTH] = count, 1
            used += 1
            ends = positions[item_starts[root - 1] : item_starts[root]]
        if count >= needed[length + 1]:
            seen, skips = _deliver(events, links, ends, state, buckets, touched)
            found, delivered = _select(state, touched, seen, needed[length + 1], marks)
            steps += 2 * delivered + 8 * skips + 16 * len(ends) + 4 * seen
            if top + delivered + 4 * found > len(stack):
                larger = np.empty(2 * (top + delivered + 4 * found), np.uint32)
                for at in range(top):
                    larger[at] = stack[at]
                stack = larger
            for child in range(found - 1, -1, -1):
                move, row = touched[child], used + child
                out[row, PARENT], out[row, LAST] = parent, move
                out[row, COUNT], out[row, LENGTH] = state[move, _CASES], length + 1
                if state[move, _CASES] >= needed[length + 2]:
                    for at in range(state[move, _START], state[move, _FREE]):
                        stack[top] = buckets[at]
                        top += 1
                    stack[top] = state[move, _FREE] - state[move, _START]
                    stack[top + 1], stack[top + 2] = length + 1, state[move, _CASES]
                    stack[top + 3] = sent + row
                    top += 4
                _clear(state, move)
            used += found
        if used >= SLICE_PATTERNS or steps >= SLICE_STEPS:
            yield out[:used], steps
            sent += used
            used = steps = 0
    yield out[:used], steps


@kernel(inline=True)
def _clear(state: Array, move: int) -> None:
    state[move, _FREE] = state[move, _START]
    state[move, _CASES] = state[move, _LAST_CASE] = 0


@kernel()
def _deliver(
    events: Array, links: Array, ends: Array, state: Array, buckets: Array, touched: Array
) -> tuple[int, int]:
    """Put every position that extends the pattern in its move's bucket.

    Gives the number of moves listed in `touched`, and of skips made.
    """
    seen = skips = 0
    scanned = np.uint32(0)
    for end in ends:
        case = links[end, _CASE] + 1, links[end, _WEIGHT]
        after, reach = links[end, _AFTER], links[end, _REACH]
        for at in range(end + 1, after):
            seen += _drop(events[at, _MOVE] - 1, at, case, state, buckets, touched, seen)
        later: Any = max(after, scanned)
        while later < reach:
            if events[later, _REPEATS] > after:
                later = events[later, _SKIP]
                skips += 1
            else:
                seen += _drop(events[later, _MOVE], later, case, state, buckets, touched, seen)
                later = np.uint32(later + 1)
        scanned = reach
    return seen, skips


@kernel()
def _drop(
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
    last_case, free = state[row, _LAST_CASE], state[row, _FREE]
    buckets[free] = at
    touched[np.uint32(seen)] = move
    state[row, _FREE] = free + 1
    state[row, _CASES] += weight * (last_case != number)
    state[row, _LAST_CASE] = number
    return bool(last_case == 0)


@kernel()
def _select(state: Array, touched: Array, seen: int, least: int, marks: Array) -> tuple[int, int]:
    """Bring the frequent moves to the front of `touched`, ascending, and clear the others.

    Gives their number, and how many positions all moves had. `marks` is all 0 before and after.
    """
    delivered, low, high = 0, len(marks), 0
    for entry in range(seen):
        move = touched[entry]
        delivered += state[move, _FREE] - state[move, _START]
        if state[move, _CASES] >= least:
            marks[move >> 6] |= np.uint64(1) << np.uint64(move & 63)
            low, high = min(low, move >> 6), max(high, (move >> 6) + 1)
        else:
            _clear(state, move)
    found = 0
    for word in range(low, high):
        left, marks[word] = marks[word], 0
        while left:
            below = left - np.uint64(1)
            touched[found] = 64 * word + ones(below & ~left)
            found += 1
            left &= below
    return found, delivered
