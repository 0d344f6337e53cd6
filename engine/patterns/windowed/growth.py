"""A depth-first search for episodes.

An episode keeps stretches of the windows that hold it, so its cost follows the number of its
occurrences and not the number of windows. A stretch is (start, stop): it ends before the window
`stop`. A parallel episode's begins at the window `start`. A serial episode has one for each
minimal occurrence, and `start` is the first event that could continue it.

Parallel episodes are the itemsets of the windows, and where those are few enough to write out,
the itemset miner is faster.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.patterns.mining.effort import enlarged
from clusterdeck.engine.patterns.mining.index import BEST, COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.mining.prefetch import prefetch
from clusterdeck.engine.patterns.mining.search import SLICE_PATTERNS, SLICE_STEPS, Miner, Slices
from clusterdeck.engine.patterns.sets.scope import miner_of, scope_of
from clusterdeck.engine.patterns.windowed.windows import Windows, as_baskets
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

# A waiting episode has the columns of an emitted row, then its stretches, then the first free one.
_FROM, _TO, _FREE = range(BEST, BEST + 3)
# Columns by event, while one episode is extended.
_WINDOWS, _STRETCHES, _LAST_STOP, _PLACE = range(4)
_ITEM, _ENTER, _LEAVE, _AFTER = range(4)
# Unsigned positions spare numba's check for negative ones.
_ONE = np.uint64(1)
_STEPS_AN_EVENT = 6
_AHEAD = 12
# Each event of an episode can hold on to a stretch for every event of the stream.
_HELD_STRETCHES = 2**25
_LONGEST = 1000


class _Stream(NamedTuple):
    # One row for each event, so that it takes one fetch from memory.
    events: Codes
    first: Codes
    serial: bool


class Prepared(NamedTuple):
    miner: Miner
    # The item that each value of an index's `last` stands for.
    items: Codes
    # The longest episode that there could be.
    possible: int
    # What the miner holds on to, where the cache can weigh it.
    held: object


def _longest_possible(found: Windows, serial: bool) -> int:
    """No episode has more events than a window has elements, or kinds of event."""
    if not len(found.items):
        return 1
    places = found.element if serial else np.arange(len(found.items))
    fullest = int((places - places[found.first[found.enter]]).max()) + 1
    return fullest if serial else min(fullest, found.kinds)


@stage
def episode_miner(job: Job, found: Windows, serial: bool) -> Prepared:
    possible = _longest_possible(found, serial)
    if not serial and (baskets := as_baskets(found)):
        sets = miner_of(job, baskets, scope_of(job, baskets))
        items = np.arange(found.kinds, dtype=np.int32)
        return Prepared(replace(sets, rows=found.count), items, possible, ())
    # A parallel episode grows from its rarest event, which has the fewest stretches.
    by_rank = np.argsort(np.bincount(found.items, minlength=found.kinds), kind="stable")
    ranks = np.argsort(by_rank).astype(np.int32)[found.items]
    events = np.column_stack([ranks, found.enter, found.leave, found.after])
    stream = _Stream(events, found.first, serial)
    tally, seen = np.zeros((found.kinds, 4), np.int64), np.empty(found.kinds + 1, np.int32)
    stretches = np.empty((len(found.items) + 2, 2), np.int32)
    stretches[1] = 0, len(found.first)
    if len(found.items):
        _extend(stream, stretches, 1, 2, -1, tally, seen, False)
    counts, starts = tally[:, _WINDOWS].copy(), np.append(0, np.cumsum(tally[:, _STRETCHES])) + 2
    tally[:, _PLACE], tally[:, _LAST_STOP] = starts[:-1], 0
    if len(found.items):
        _extend(stream, stretches, 1, 2, -1, tally, seen, True)
    longest = min(possible, _LONGEST, max(_HELD_STRETCHES // len(stretches), 8))
    grow = partial(_grow, stream, stretches, starts, counts)
    key, top = content_key(found, serial), int(counts.max(initial=0))
    miner = Miner(key, found.count, counts, top, longest, grow)
    return Prepared(miner, by_rank.astype(np.int32), possible, (events, stretches))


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
    stretches, shift = of_roots[starts[first] - 1 : starts[stop]].copy(), starts[first] - 1
    columns = -1, roots, counts[roots], 1, starts[roots] - shift, starts[roots + 1] - shift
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
        last, count, length = waiting[at, LAST], waiting[at, COUNT], waiting[at, LENGTH]
        start, stop, free = waiting[at, _FROM], waiting[at, _TO], waiting[at, _FREE]
        if count < needed[length]:
            depth -= 1
            continue
        least, touched, visited = needed[length + 1], 0, 0
        if count >= least:
            above = -1 if stream.serial else last
            touched, visited = _extend(stream, stretches, start, stop, above, tally, seen, False)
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
                    waiting[child, LAST] = item
                    waiting[child, COUNT], waiting[child, LENGTH] = (
                        tally[item, _WINDOWS],
                        length + 1,
                    )
                    tally[item, _PLACE], tally[item, _LAST_STOP] = free, 0
                    waiting[child, _FROM] = free
                    free += tally[item, _STRETCHES]
                    waiting[child, _TO], waiting[child, _FREE] = free, room
            if depth > at:
                _extend(stream, stretches, start, stop, -1, tally, seen, True)
                visited *= 2
            made += 1
            steps += _STEPS_AN_EVENT * (visited + 1)
        for place in range(touched):
            for column in range(4):
                tally[seen[place], column] = 0
        if not fits:
            return depth, made, steps, room
    return depth, made, steps, 0


@kernel()
def _extend(
    stream: _Stream,
    stretches: Codes,
    start: int,
    stop: int,
    above: int,
    tally: Indices,
    seen: Codes,
    writing: bool,
) -> tuple[int, int]:
    """Tally what each item `above` that code would leave. Gives the items seen, and events read.

    Or write the stretches of each item that has been given a place. The others' go to row 0.
    """
    events, first, serial = stream
    touched = visited = 0
    for at in range(start, stop):
        if serial:
            prefetch(events, stretches[min(at + _AHEAD, stop - 1), 0])
        low, high, end = stretches[at, 0], stretches[at, 1], np.uint64(len(events))
        event = np.uint64(low if serial else first[low])
        if serial:
            # From where the next occurrence ends, that one serves every window that this one does.
            low, end = 0, np.uint64(stretches[at + 1, 0]) if at + 1 < stop else end
        while event < end and events[event, _ENTER] < high:
            item = np.uint32(events[event, _ITEM])
            last = tally[item, _LAST_STOP]
            opens = max(low, events[event, _ENTER], last)
            closes = min(high, events[event, _LEAVE])
            is_new = closes > last if serial else (opens > last) | (last == 0)
            if writing:
                # Without a branch, which could not be predicted.
                place = tally[item, _PLACE]
                is_new &= place > 0
                stretches[np.uint64(place * is_new), 0] = events[event, _AFTER] if serial else opens
                place += is_new
                stretches[np.uint64(max(place - 1, 0)), 1] = closes
                tally[item, _PLACE], tally[item, _LAST_STOP] = place, closes * (place > 0)
            elif item > above:
                if last == 0:
                    seen[touched] = item
                    touched += 1
                tally[item, _WINDOWS] += closes - opens
                tally[item, _STRETCHES] += is_new
                tally[item, _LAST_STOP] = closes
            event += _ONE
            visited += 1
    return touched, visited + stop - start
