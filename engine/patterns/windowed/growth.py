"""A depth-first search for episodes that never looks at a single window.

An episode keeps stretches of the windows that hold it, so its cost follows the number of its
occurrences and not the number of windows. A stretch is (start, stop): it ends before the window
`stop`. A parallel episode's begins at the window `start`. A serial episode has one for each
minimal occurrence, and `start` is the first event that could continue it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.parallel import kernel
from clusterdeck.engine.patterns.effort import enlarged
from clusterdeck.engine.patterns.index import BEST, COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.search import SLICE_PATTERNS, SLICE_STEPS, Miner, Slices
from clusterdeck.engine.patterns.windowed.windows import Windows

# A waiting episode has the columns of an emitted row, then its stretches, then the first free one.
_FROM, _TO, _FREE = range(BEST, BEST + 3)
# Columns by event, while one episode is extended.
_WINDOWS, _STRETCHES, _LAST_STOP, _PLACE = range(4)
_STEPS_AN_EVENT = 6
# Each event of an episode can hold on to a stretch for every event of the stream.
_HELD_STRETCHES = 2**25
_LONGEST = 1000


class _Stream(NamedTuple):
    items: Codes
    enter: Codes
    leave: Codes
    after: Codes
    first: Codes
    serial: bool


def _longest_possible(found: Windows, serial: bool) -> int:
    """No episode has more events than a window has elements, or kinds of event."""
    if not len(found.items):
        return 1
    places = found.element if serial else np.arange(len(found.items))
    fullest = int((places - places[found.first[found.enter]]).max()) + 1
    return fullest if serial else min(fullest, found.kinds)


@stage
def episode_miner(job: Job, found: Windows, serial: bool) -> tuple[Miner, int]:
    """The miner, and the longest episode that there could be."""
    stream = _Stream(found.items, found.enter, found.leave, found.after, found.first, serial)
    tally, seen = np.zeros((found.kinds, 4), np.int64), np.empty(found.kinds + 1, np.int32)
    stretches = np.empty((len(found.items) + 1, 2), np.int32)
    stretches[0] = 0, len(found.first)
    if len(found.items):
        _count(stream, stretches, 0, 1, -1, tally, seen)
    counts, starts = tally[:, _WINDOWS].copy(), np.append(0, np.cumsum(tally[:, _STRETCHES])) + 1
    tally[:, _PLACE], tally[:, _LAST_STOP] = starts[:-1], 0
    if len(found.items):
        _deliver(stream, stretches, 0, 1, tally)
    possible = _longest_possible(found, serial)
    longest = min(possible, _LONGEST, max(_HELD_STRETCHES // len(stretches), 8))
    grow = partial(_grow, stream, stretches, starts, counts)
    key, top = content_key(found, serial), int(counts.max(initial=0))
    return Miner(key, found.count, counts, top, longest, grow), possible


def _grow(
    stream: _Stream,
    of_roots: Codes,
    starts: Indices,
    counts: Indices,
    first: int,
    stop: int,
    needed: Indices,
) -> Slices:
    kinds, roots = len(counts), np.arange(first, stop)[::-1]
    stretches, shift = of_roots[starts[first] : starts[stop]].copy(), starts[first]
    columns = -1, 2 * roots + 1, counts[roots], 1, starts[roots] - shift, starts[roots + 1] - shift
    waiting = np.column_stack(np.broadcast_arrays(*columns, len(stretches)))
    tally, seen = np.zeros((kinds, 4), np.int64), np.empty(kinds + 1, np.int32)
    rows, depth, emitted = np.empty((SLICE_PATTERNS, BEST), np.int32), len(waiting), 0
    while depth:
        depth, made, steps, room = _advance(
            stream, needed, waiting, depth, stretches, tally, seen, rows, emitted
        )
        emitted += made
        if room:
            stretches, waiting = enlarged(stretches, room), enlarged(waiting, depth + kinds)
        yield rows[:made], steps


@kernel()
def _advance(
    stream: _Stream,
    needed: Indices,
    waiting: Indices,
    depth: int,
    stretches: Codes,
    tally: Indices,
    seen: Codes,
    rows: Codes,
    emitted: int,
) -> tuple[int, int, int, int]:
    """How many still wait, the rows made, their steps, and the room to go on with if it lacks."""
    made = steps = 0
    while depth and made < len(rows) and steps < SLICE_STEPS:
        at = depth - 1
        move, count, length = waiting[at, LAST], waiting[at, COUNT], waiting[at, LENGTH]
        start, stop, free = waiting[at, _FROM], waiting[at, _TO], waiting[at, _FREE]
        if count < needed[length]:
            depth -= 1
            continue
        least, touched, visited = needed[length + 1], 0, 0
        if count >= least:
            above = -1 if stream.serial else move >> 1
            touched, visited = _count(stream, stretches, start, stop, above, tally, seen)
        room, children = free, 0
        for place in range(touched):
            if tally[seen[place], _WINDOWS] >= least:
                room += tally[seen[place], _STRETCHES]
                children += 1
        fits = room <= len(stretches) and at + children <= len(waiting)
        if fits:
            for column in range(BEST):
                rows[made, column] = waiting[at, column]
            depth = at + children
            for place in range(touched):
                item = seen[place]
                if tally[item, _WINDOWS] >= least:
                    children -= 1
                    child = at + children
                    waiting[child, PARENT] = emitted + made
                    waiting[child, LAST] = 2 * item + stream.serial
                    waiting[child, COUNT], waiting[child, LENGTH] = (
                        tally[item, _WINDOWS],
                        length + 1,
                    )
                    tally[item, _PLACE], tally[item, _LAST_STOP] = free, 0
                    waiting[child, _FROM] = free
                    free += tally[item, _STRETCHES]
                    waiting[child, _TO], waiting[child, _FREE] = free, room
            if depth > at:
                _deliver(stream, stretches, start, stop, tally)
                visited *= 2
            made += 1
            steps += _STEPS_AN_EVENT * (visited + 1)
        for place in range(touched):
            for column in range(4):
                tally[seen[place], column] = 0
        if not fits:
            return depth, made, steps, room
    return depth, made, steps, 0


@kernel(inline=True)
def _reach(stream: _Stream, stretches: Codes, at: int, stop: int) -> tuple[int, int, int]:
    """A stretch's first window, and the events that it can be extended with, at most."""
    if not stream.serial:
        return stretches[at, 0], stream.first[stretches[at, 0]], len(stream.items)
    # From where the next occurrence ends, that one serves every window that this one does.
    return 0, stretches[at, 0], stretches[at + 1, 0] if at + 1 < stop else len(stream.items)


@kernel()
def _count(
    stream: _Stream,
    stretches: Codes,
    start: int,
    stop: int,
    above: int,
    tally: Indices,
    seen: Codes,
) -> tuple[int, int]:
    """Tally what each item `above` that code would leave. Gives the items seen, and events read."""
    items, enter, leave, serial = stream.items, stream.enter, stream.leave, stream.serial
    touched = visited = 0
    for at in range(start, stop):
        low, event, end = _reach(stream, stretches, at, stop)
        high = stretches[at, 1]
        visited += 1 - event
        while event < end and enter[event] < high:
            item = items[event]
            if item > above:
                last = tally[item, _LAST_STOP]
                opens, closes = max(low, enter[event], last), min(high, leave[event])
                seen[touched] = item
                touched += last == 0
                tally[item, _WINDOWS] += closes - opens
                tally[item, _STRETCHES] += closes > last if serial else opens > last or last == 0
                tally[item, _LAST_STOP] = closes
            event += 1
        visited += event
    return touched, visited


@kernel()
def _deliver(stream: _Stream, stretches: Codes, start: int, stop: int, tally: Indices) -> None:
    """Write the stretches of each item that has been given a place."""
    items, enter, leave, serial = stream.items, stream.enter, stream.leave, stream.serial
    for at in range(start, stop):
        low, event, end = _reach(stream, stretches, at, stop)
        high = stretches[at, 1]
        while event < end and enter[event] < high:
            item = items[event]
            place, last = tally[item, _PLACE], tally[item, _LAST_STOP]
            if place:
                opens, closes = max(low, enter[event], last), min(high, leave[event])
                if closes > last if serial else opens > last or last == 0:
                    stretches[place, 0] = stream.after[event] if serial else opens
                    place += 1
                stretches[place - 1, 1] = closes
                tally[item, _PLACE], tally[item, _LAST_STOP] = place, closes
            event += 1
