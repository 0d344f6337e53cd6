"""Sequential patterns: PrefixSpan on flat arrays, keeping every position where a pattern can end.

A position is a place in `Sequences.items`. A pattern grows by a move: twice an item's code, plus
1 if the item starts a new element and 0 if it joins the last one.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.inputs import Sequences
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.parallel import kernel
from clusterdeck.engine.patterns.bits import ones
from clusterdeck.engine.patterns.elements import elements, link_repeats
from clusterdeck.engine.patterns.index import COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.search import SLICE_PATTERNS, SLICE_STEPS, Miner, Slices

# Columns by position. The next element may start from AFTER up to REACH. REPEATS is 1 past the
# start of the last equal element, and SKIP the next position whose REPEATS is lower.
_CASE, _AFTER, _REACH, _SKIP = range(4)
_MOVE, _REPEATS = range(2)
# Columns by move, while one pattern is being extended.
_START, _FREE, _CASES, _LAST_CASE = range(4)

_LONGEST = 1000
# Under a gap, each item of a pattern can hold on to most positions. This bounds them all.
_HELD_POSITIONS = 2**27


@dataclass(frozen=True, slots=True, eq=False)
class _Layout:
    events: Array
    links: Array
    # Item `i` lies at `positions[item_starts[i]:item_starts[i + 1]]`, in `counts[i]` cases.
    item_starts: Indices
    positions: Array
    counts: Indices
    top_count: int
    fullest_case: int


def sequence_miner(
    job: Job, sequences: Sequences, max_length: int | None, max_gap: int | None
) -> Miner:
    layout = _lay_out(job, sequences, max_gap)
    longest = min(max_length or safe_length(sequences, max_gap), max(layout.fullest_case, 1))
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


def safe_length(sequences: Sequences, max_gap: int | None) -> int:
    """The most items that a pattern gets when no max_length is given, to bound memory."""
    if max_gap is None:
        return _LONGEST
    return min(_LONGEST, max(50, _HELD_POSITIONS // (len(sequences.items) + 1)))


@stage
def _lay_out(job: Job, sequences: Sequences, max_gap: int | None) -> _Layout:
    starts, items = sequences.element_starts, sequences.items.astype(np.int64)
    found = elements(job, sequences)
    element = np.repeat(np.arange(len(found.case)), np.diff(starts))
    case = found.case[element]
    reach = sequences.case_starts[case + 1]
    events = np.zeros((len(items), 2), np.uint32)
    events[:, _MOVE] = 2 * items + 1
    if max_gap is None:
        # Of equal elements only the first can matter, so scans skip the others.
        events[:, _REPEATS] = np.where(found.previous < 0, 0, starts[found.previous] + 1)[element]
    else:
        reach = np.minimum(reach, element + 1 + max_gap)
    links = np.empty((len(items), 4), np.uint32)
    links[:, _CASE], links[:, _AFTER], links[:, _REACH] = case, starts[element + 1], starts[reach]
    kinds = len(sequences.names)
    item_starts = np.concatenate([[0], np.cumsum(np.bincount(items, minlength=kinds))])
    positions = np.empty(len(items), np.uint32)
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
        item = events[at, _MOVE] >> 1
        item_stops[item] -= 1
        positions[item_stops[item]] = at
        skip = at + 1
        while skip < len(events) and 0 < events[at, _REPEATS] <= events[skip, _REPEATS]:
            skip = links[skip, _SKIP]
        links[at, _SKIP] = skip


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
    buckets = np.empty(2 * len(events), np.uint32)
    state = np.empty((moves, 4), np.uint32)
    for move in range(moves):
        state[move, _START] = (move & 1) * len(events) + item_starts[move >> 1]
        _clear(state, move)
    touched = np.empty(moves + 1, np.uint32)
    marks = np.empty(moves // 64 + 1, np.uint64)
    # Patterns still to extend, each as its end positions, their number, its length and its row.
    stack = np.empty(1, np.uint32)
    sent = used = steps = top = 0
    root = first
    while top or root < stop:
        if top:
            size, length, parent = (
                stack[top - 3],
                np.int64(stack[top - 2]),
                np.int64(stack[top - 1]),
            )
            top -= 3 + size
            ends = stack[top : top + size]
        else:
            root += 1
            if counts[root - 1] < needed[1]:
                continue
            length, parent = 1, sent + used
            out[used, PARENT], out[used, LAST] = -1, 2 * root - 1
            out[used, COUNT], out[used, LENGTH] = counts[root - 1], 1
            used += 1
            ends = positions[item_starts[root - 1] : item_starts[root]]
        if len(ends) >= needed[length + 1]:
            seen = _deliver(events, links, ends, state, buckets, touched)
            found, delivered = _select(state, touched, seen, needed[length + 1], marks)
            steps += delivered + 8 * len(ends) + 4 * seen
            if top + delivered + 3 * found > len(stack):
                larger = np.empty(2 * (top + delivered + 3 * found), np.uint32)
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
                    stack[top + 1], stack[top + 2] = length + 1, sent + row
                    top += 3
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
) -> int:
    """Put every position that extends the pattern in its move's bucket, and list those moves."""
    seen = 0
    scanned = np.uint32(0)
    for end in ends:
        case, after, reach = links[end, _CASE] + 1, links[end, _AFTER], links[end, _REACH]
        for at in range(end + 1, after):
            seen = _drop(np.uint32(events[at, _MOVE] - 1), at, case, state, buckets, touched, seen)
        later = max(after, scanned)
        while later < reach:
            if events[later, _REPEATS] > after:
                later = links[later, _SKIP]
            else:
                seen = _drop(events[later, _MOVE], later, case, state, buckets, touched, seen)
                later = np.uint32(later + 1)
        scanned = reach
    return seen


@kernel()
def _drop(
    move: Array, at: int, case: int, state: Array, buckets: Array, touched: Array, seen: int
) -> int:
    # Written without branches: none of them could be predicted.
    last_case, free = state[move, _LAST_CASE], state[move, _FREE]
    buckets[free] = at
    touched[np.uint64(seen)] = move
    state[move, _FREE] = free + 1
    state[move, _CASES] += last_case != case
    state[move, _LAST_CASE] = case
    return seen + int(last_case == 0)


@kernel()
def _select(state: Array, touched: Array, seen: int, least: int, marks: Array) -> tuple[int, int]:
    """Bring the frequent moves to the front of `touched`, ascending, and clear the others.

    Gives their number, and how many positions all moves had.
    """
    for word in range(len(marks)):
        marks[word] = 0
    delivered = 0
    for entry in range(seen):
        move = touched[entry]
        delivered += state[move, _FREE] - state[move, _START]
        if state[move, _CASES] >= least:
            marks[move >> 6] |= np.uint64(1) << np.uint64(move & 63)
        else:
            _clear(state, move)
    found = 0
    for word in range(len(marks)):
        left = marks[word]
        while left:
            below = left - np.uint64(1)
            touched[found] = 64 * word + ones(below & ~left)
            found += 1
            left &= below
    return found, delivered
