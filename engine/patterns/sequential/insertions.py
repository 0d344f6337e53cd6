"""Items that fit inside a pattern in many of its cases, as in BIDE (Wang and Han, 2004).

Without timing constraints, an item fits before step `i` if it lies between the earliest match of
the steps before and the latest match of the rest. A slot is such a place, or a step to join.
"""

from clusterdeck.engine.arrays import Array, Codes
from clusterdeck.engine.patterns.sequential.layout import (
    BEGIN,
    CASE,
    END,
    MOVE,
    OPEN,
    REACH,
    WEIGHT,
    ZERO,
)
from clusterdeck.engine.running.compiling import kernel

# Columns of `tally`, by item: the visit of a case that last met it, and its cases in this slot.
# A spare last row numbers the visits.
_VISIT, _TOTAL = range(2)
_BARRED = -(2**40)


@kernel()
def best_insertion(
    events: Array,
    links: Array,
    extents: Array,
    ends: Array,
    pattern: Codes,
    count: int,
    need: int,
    tight: bool,
    opening: int,
    tally: Array,
    places: Array,
) -> tuple[int, int]:
    """The most cases, if `need` or more, that hold `pattern` with one more item; else 0.

    With `tight`, the item must fit before the earliest match ends, and then it also fits in all
    that grows from the pattern. Only `opening`, unless it is -1, may be a new first step.
    Also gives the steps taken. `places` is room for the earliest and latest match in each case.
    """
    steps = ZERO
    for move in pattern:
        steps += move & 1
    best = work = located = ZERO
    head = stop = len(pattern)
    # From the end, since the pattern's parent had no item that always fits.
    for slot in range(2 * steps - 1, -1, -1):
        step = slot >> 1
        if slot & 1:
            head, stop = head - 1, head
            while not pattern[head] & 1:
                head -= 1
            if tight and step == steps - 1:
                continue
        opened = tally[-1, _VISIT] = tally[-1, _VISIT] + 1
        for own in range(head, stop if slot & 1 else head):
            tally[pattern[own] >> 1, _VISIT], tally[pattern[own] >> 1, _TOTAL] = opened, _BARRED
        top, left, row, case = 0, count, 0, -1
        for end in ends:
            if top + left < need:
                break
            if links[end, CASE] == case:
                continue
            if row == located:
                work += _locate(events, links, extents, end, pattern, tight, places[row:], steps)
                located += 2 * steps
            case, weight = int(links[end, CASE]), int(links[end, WEIGHT])
            tally[-1, _VISIT] += 1
            earliest, latest = row + step, row + steps + step
            if slot & 1:
                low, high = int(places[earliest]), int(places[latest]) + 1
                for at in range(low, high):
                    if events[at, MOVE] == pattern[head] and _holds(
                        events, links, at, pattern, head
                    ):
                        near = int(extents[at, BEGIN]), int(links[at, END])
                        top = _count(events, near, -1, weight, opened, tally, top)
            else:
                low = int(links[places[earliest - 1], END] if step else extents[end, OPEN])
                high = int(extents[places[latest], BEGIN])
                top = _count(
                    events, (low, high), -1 if step else opening, weight, opened, tally, top
                )
            work += 8 + high - low
            left, row = left - weight, row + 2 * steps
        if top >= need:
            best, need = top, top + 1
            if best == count:
                break
    return best, 3 * work + 40 * steps


@kernel()
def always_beside(events: Array, extents: Array, ends: Array, pattern: Codes, tally: Array) -> bool:
    """Whether the last step lacks an earlier item that is in the element at all its `ends`."""
    opened = tally[-1, _VISIT] = tally[-1, _VISIT] + 1
    for own in range(len(pattern) - 1, -1, -1):
        tally[pattern[own] >> 1, _VISIT], tally[pattern[own] >> 1, _TOTAL] = opened, _BARRED
        if pattern[own] & 1:
            break
    top = 0
    for done in range(len(ends)):
        tally[-1, _VISIT] += 1
        near = int(extents[ends[done], BEGIN]), int(ends[done])
        top = _count(events, near, -1, 1, opened, tally, top)
        if top <= done:
            return False
    return True


@kernel(inline=True)
def _count(
    events: Array,
    span: tuple[int, int],
    only: int,
    weight: int,
    opened: int,
    tally: Array,
    top: int,
) -> int:
    """Add this visit's case to the items in `span`. Gives the highest total so far."""
    visit = tally[-1, _VISIT]
    for at in range(span[0], span[1]):
        item = events[at, MOVE] >> 1
        if tally[item, _VISIT] != visit and (only < 0 or item == only):
            total = weight + tally[item, _TOTAL] * (tally[item, _VISIT] >= opened)
            tally[item, _VISIT], tally[item, _TOTAL] = visit, total
            top = max(top, total)
    return top


@kernel()
def _locate(
    events: Array,
    links: Array,
    extents: Array,
    end: int,
    pattern: Codes,
    tight: bool,
    places: Array,
    steps: int,
) -> int:
    """Note where each step's first item is in the earliest match, then in the latest."""
    at = ZERO + extents[end, OPEN]
    step = 0
    for head in range(len(pattern)):
        if pattern[head] & 1:
            while events[at, MOVE] != pattern[head] or not _holds(events, links, at, pattern, head):
                at += 1
            places[step] = at
            at, step = int(links[at, END]), step + 1
    at = (at if tight else int(links[end, REACH])) - 1
    for head in range(len(pattern) - 1, -1, -1):
        if pattern[head] & 1:
            while events[at, MOVE] != pattern[head] or not _holds(events, links, at, pattern, head):
                at -= 1
            step -= 1
            places[steps + step] = at
            at = int(extents[at, BEGIN]) - 1
    return int(ZERO + (places[steps - 1] if tight else links[end, REACH]) - extents[end, OPEN])


@kernel()
def _holds(events: Array, links: Array, at: int, pattern: Codes, head: int) -> bool:
    """Whether the rest of the step that starts at `head` follows `at` in its element."""
    for later in range(at + 1, links[at, END]):
        if head + 1 < len(pattern) and events[later, MOVE] == pattern[head + 1] + 1:
            head += 1
    return head + 1 == len(pattern) or bool(pattern[head + 1] & 1)
