"""Where given patterns occur in the cases, under timing constraints.

Every step has a cursor that only moves forward. A step that comes too late sends the one before
it further on, as in GSP, so the match found is the earliest there is.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.sequential.bitmaps import bitmaps, find
from clusterdeck.engine.patterns.sequential.coded import Moves
from clusterdeck.engine.patterns.sequential.timing import AFTER, REACH, SPAN, WIDE, Timing, bounds
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, in_waves

# Ends each item's list of elements.
_NOWHERE = 2**31 - 1
_ITEMS_PER_TASK = 2**24
_BITS_A_STEP = 64
_UNRECORDED = np.empty((0, 0), bool)


@dataclass(frozen=True, slots=True, eq=False)
class Match:
    """One pattern in every case. Where a case falls short, its longest matched beginning."""

    # By case: how many steps it got through.
    reached: Codes
    # By case and step: the element at which the step begins and ends, or -1 if not reached.
    # The two differ only under a window.
    firsts: Codes
    lasts: Codes

    @property
    def holds(self) -> Mask:
        whole: Mask = self.reached == self.firsts.shape[1]
        return whole


class _Postings(NamedTuple):
    """Item `i` is in the `elements` from `starts[i]` on. A spare last item is in none."""

    starts: Indices
    elements: Codes
    case: Codes


def match(job: Job, sequences: Sequences, moves: Codes, timing: Timing) -> Match:
    moves = np.array(moves, np.int32)
    reached = np.zeros(len(sequences), np.int32)
    places = np.full((2, len(sequences), np.count_nonzero(moves & 1)), -1, np.int32)
    _follow(*_postings(job, sequences), bounds(job, sequences, timing), moves, reached, places)
    return Match(reached, places[0], places[1])


def holders(job: Job, sequences: Sequences, patterns: Moves, timing: Timing) -> Mask:
    """A row for each pattern, and a column for each case."""
    held = np.empty((len(patterns), len(sequences)), bool)
    count_holders(job, sequences, patterns, timing, held)
    return held


def count_holders(
    job: Job, sequences: Sequences, patterns: Moves, timing: Timing, held: Mask = _UNRECORDED
) -> Indices:
    """For each pattern, how many cases hold it. Fills `held` too, if it has rows."""
    counts = np.empty(len(patterns), np.int64)
    size = 1 + _ITEMS_PER_TASK // max(len(sequences.items), 2**12)
    if timing == Timing():
        maps = bitmaps(job, sequences)

        def work(part: slice) -> None:
            find(maps, patterns.starts[part.start :], patterns.moves, counts[part], held[part])

    else:
        given = *_postings(job, sequences), bounds(job, sequences, timing)
        no_places = np.empty((2, 0, 0), np.int32)

        def work(part: slice) -> None:
            for pattern in range(part.start, part.stop):
                reached = np.zeros(len(sequences), np.int32)
                steps, counts[pattern] = _follow(*given, patterns[pattern], reached, no_places)
                held[pattern : pattern + 1] = reached == steps if len(held) else False

    in_waves(job, "Matching patterns", work, [slice(*each) for each in blocks(len(patterns), size)])
    return counts


def matching_steps(sequences: Sequences, timing: Timing) -> Indices:
    """By item, about how many steps it adds to `count_holders` for a pattern that has it."""
    sizes = np.bincount(sequences.items, minlength=len(sequences.names) + 1)
    bits = len(sequences.element_starts) + len(sequences)
    return np.full_like(sizes, bits // _BITS_A_STEP) if timing == Timing() else sizes


@stage
def _postings(job: Job, sequences: Sequences) -> _Postings:
    sizes = np.bincount(sequences.items, minlength=len(sequences.names) + 1) + 1
    starts = np.cumsum(sizes) - sizes
    elements = np.full(sizes.sum(), _NOWHERE, np.int32)
    _post(
        sequences.items.astype(np.int32), owners(sequences.element_starts), starts.copy(), elements
    )
    return _Postings(starts, elements, owners(sequences.case_starts).astype(np.int32))


@kernel()
def _post(items: Codes, element_of: Indices, free: Indices, elements: Codes) -> None:
    for at in range(len(items)):
        elements[free[items[at]]] = element_of[at]
        free[items[at]] += 1


@kernel()
def _follow(
    starts: Indices,
    elements: Codes,
    case_of: Codes,
    limits: Array,
    moves: Codes,
    reached: Codes,
    places: Codes,
) -> tuple[int, int]:
    """Fills `reached`, and `places` if it has room. Gives the number of steps and of holders."""
    cursors = np.empty(len(moves), np.int64)
    # By step: its first move, and the elements at which it now begins and ends.
    state = np.zeros((len(moves) + 1, 3), np.int64)
    steps = 0
    for at in range(len(moves)):
        cursors[at] = starts[min(moves[at] >> 1, len(starts) - 1)]
        steps += moves[at] & 1
        state[steps, 0] = at + 1
    count = step = case = 0
    earliest: Any = 0
    while steps:
        first, last = _next_run(
            elements, limits, cursors, state[step, 0], state[step + 1, 0], earliest
        )
        if step == 0:
            if first == _NOWHERE:
                break
            case = case_of[first]
        if first != _NOWHERE and case_of[first] == case:
            if step and last >= limits[state[0, 1], SPAN]:
                step, earliest = 0, state[0, 1] + 1
                continue
            if step and last >= limits[state[step - 1, 1], REACH]:
                step, earliest = step - 1, state[step - 1, 1] + 1
                continue
            state[step, 1], state[step, 2] = first, last
            step, earliest = step + 1, np.int64(limits[last, AFTER])
            if step > reached[case]:
                reached[case] = step
                for done in range(step if places.shape[1] else 0):
                    places[0, case, done], places[1, case, done] = state[done, 1], state[done, 2]
            if step < steps:
                continue
            count += 1
        # On to the next case.
        step, earliest = 0, state[0, 1] + 1
        while earliest < len(case_of) and case_of[earliest] == case:
            earliest = np.int64(max(earliest + 1, limits[earliest, SPAN]))
    return steps, count


@kernel(inline=True)
def _next_run(
    elements: Codes, limits: Array, cursors: Indices, start: int, stop: int, earliest: int
) -> tuple[int, int]:
    """The first and last element of the earliest run that holds the items of one step."""
    while True:
        first, last = _NOWHERE, 0
        for move in range(start, stop):
            at = cursors[move]
            while elements[at] < earliest:
                at += 1
            cursors[move] = at
            first, last = min(first, elements[at]), max(last, elements[at])
        if last == _NOWHERE:
            return last, last
        if first == last or last < limits[first, WIDE]:
            return first, last
        earliest = first + 1
