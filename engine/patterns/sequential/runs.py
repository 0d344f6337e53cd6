"""Projection under a window or a longest span, where a match is more than its last position.

A run is a place at which a pattern's last step may begin. Of all matches that lead there, the
latest leaves the most room for what follows, so one row for each place is enough. Every column
rises from row to row.
"""

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.patterns.sequential.delivery import drop
from clusterdeck.engine.patterns.sequential.layout import (
    AFTER,
    BEGIN,
    CASE,
    END,
    MOVE,
    REACH,
    SPAN,
    WEIGHT,
    WIDE,
    ZERO,
)
from clusterdeck.engine.running.compiling import kernel

# The last step lies from FIRST up to CAP, the next may lie from NEXT up to LIMIT, and the whole
# pattern lies before FINISH.
_FIRST, _CAP, _NEXT, _LIMIT, _FINISH = range(5)
RUN_COLUMNS = 5


@kernel()
def runs_of_step(links: Array, extents: Array, ends: Array, before: Array, runs: Array) -> int:
    """The runs of a pattern whose last step is one item, at `ends`. Gives their number.

    `before` has those of the pattern without that step, and is empty for a first step.
    """
    used = latest = lowest = ZERO
    for end in ends:
        if len(before):
            latest = _first_above(before, latest, _LIMIT, end)
            lowest = max(lowest, int(before[latest, _NEXT]))
        first = int(extents[end, BEGIN])
        while first > lowest and extents[first - 1, WIDE] > end:
            first = int(extents[first - 1, BEGIN])
        while first <= end:
            cap, finish = extents[first, WIDE], extents[first, SPAN]
            if len(before):
                while latest + 1 < len(before) and before[latest + 1, _NEXT] <= first:
                    latest += 1
                cap, finish = min(cap, before[latest, _LIMIT]), before[latest, _FINISH]
            runs[used, _FIRST], runs[used, _CAP], runs[used, _NEXT] = first, cap, links[end, AFTER]
            runs[used, _LIMIT], runs[used, _FINISH] = min(links[first, REACH], finish), finish
            used += 1
            first = int(links[first, END])
        lowest = first
    return int(used)


@kernel()
def runs_of_join(links: Array, ends: Array, before: Array, runs: Array) -> int:
    """Likewise, where the item at `ends` joins the last step of the pattern of `before`."""
    used = row = ZERO
    for end in ends:
        row = _first_above(before, row, _CAP, end)
        while row < len(before) and before[row, _FIRST] <= end:
            for column in range(RUN_COLUMNS):
                runs[used, column] = before[row, column]
            runs[used, _NEXT] = max(before[row, _NEXT], links[end, AFTER])
            used += 1
            row += 1
    return int(used)


@kernel()
def _first_above(runs: Array, row: int, column: int, position: int) -> int:
    """By galloping, since a rare item passes over most of the runs before it."""
    stride = 1
    while row < len(runs) and runs[row, column] <= position:
        if row + stride < len(runs) and runs[row + stride, column] <= position:
            row, stride = row + stride, 2 * stride
        else:
            row, stride = row + 1, 1
    return row


@kernel()
def deliver_runs(
    events: Array,
    links: Array,
    runs: Array,
    last: int,
    state: Array,
    buckets: Array,
    touched: Array,
) -> tuple[int, int]:
    """As `deliver`, for a pattern with these runs and this `last` move."""
    seen = passed = ZERO
    joined = followed = ZERO
    for row in range(len(runs)):
        first = runs[row, _FIRST]
        case = links[first, CASE] + 1, links[first, WEIGHT]
        for at in range(max(joined, first), runs[row, _CAP]):
            passed += 1
            if events[at, MOVE] > last | 1:
                seen += drop(events[at, MOVE] - 1, at, case, state, buckets, touched, seen)
        for at in range(max(followed, runs[row, _NEXT]), runs[row, _LIMIT]):
            seen += drop(events[at, MOVE], at, case, state, buckets, touched, seen)
        joined, followed = runs[row, _CAP], runs[row, _LIMIT]
    return seen, passed // 4 + len(runs)
