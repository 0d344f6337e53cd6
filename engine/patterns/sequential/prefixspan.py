"""Sequential patterns: PrefixSpan on flat arrays, keeping every position where a pattern can end.

A position is a place in `Sequences.items`, and a pattern grows by a move: see `coded`.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.mining.index import BEST, COUNT, LAST, LENGTH, PARENT
from clusterdeck.engine.patterns.mining.search import SLICE_PATTERNS, SLICE_STEPS, Miner, Slices
from clusterdeck.engine.patterns.sequential.delivery import (
    CASES,
    FREE,
    START,
    clear,
    deliver,
    select,
)
from clusterdeck.engine.patterns.sequential.insertions import always_beside, best_insertion
from clusterdeck.engine.patterns.sequential.layout import extents_of, lay_out
from clusterdeck.engine.patterns.sequential.runs import (
    RUN_COLUMNS,
    deliver_runs,
    runs_of_join,
    runs_of_step,
)
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job

_HEADER = 5


@dataclass(frozen=True, slots=True)
class Judging:
    """Give each pattern the count of its best extension, and skip branches with nothing closed.

    Only without timing constraints. An extension counts if it keeps the `opening` item in the
    first step and the `closing` one in the last; -1 is none. Unless `exact`, the count is right
    only where it equals the pattern's own.
    """

    exact: bool
    opening: int = -1
    closing: int = -1


def sequence_miner(
    job: Job, sequences: Sequences, max_length: int, timing: Timing, judging: Judging | None = None
) -> Miner:
    layout = lay_out(job, sequences, timing)
    longest = min(max_length, max(layout.fullest_case, 1))
    extended = timing.needs_runs or judging
    extents = extents_of(job, sequences, timing) if extended else np.empty((0, 4), np.uint32)
    rule = judging or Judging(exact=False)
    mode = timing.needs_runs, judging is not None, rule.exact, rule.opening, rule.closing
    arrays = layout.events, layout.links, extents, layout.item_starts, layout.positions
    return Miner(
        content_key("sequences", layout, longest, judging),
        len(sequences),
        layout.counts,
        int(layout.counts.max(initial=0)),
        longest,
        partial(_grow, *arrays, layout.counts, layout.further, mode),
    )


@kernel()
def _grow(
    events: Array,
    links: Array,
    extents: Array,
    item_starts: Indices,
    positions: Array,
    counts: Indices,
    further: Mask,
    mode: tuple[bool, bool, bool, int, int],
    first: int,
    stop: int,
    needed: Indices,
) -> Slices:
    by_runs, judged, exact, opening, closing = mode
    # As variables, so that numba compiles one insertion search for both.
    tight, loose = judged, not judged
    moves = 2 * len(counts)
    out = np.empty((SLICE_PATTERNS, BEST + judged), np.int32)
    # Each move has a bucket with room for every position of its item.
    buckets = np.empty(2 * len(positions), np.uint32)
    state = np.empty((moves, 4), np.uint32)
    for move in range(moves):
        state[move, START] = (move & 1) * len(positions) + item_starts[move >> 1]
        clear(state, move)
    touched = np.empty(moves + 1, np.uint32)
    marks = np.zeros(moves // 64 + 1, np.uint64)
    # By length, along the pattern in hand: its moves, and where the runs of each beginning stop.
    path = np.empty(len(needed), np.int32)
    run_stops = np.zeros(len(needed), np.int64)
    runs = np.empty((0, RUN_COLUMNS), np.uint32)
    tally = np.zeros((judged * len(counts) + 1, 2), np.int64)
    places = np.empty(judged * 2 * len(positions), np.uint32)
    # Patterns still to visit: the end positions of each, then their number, its length, count,
    # last move and parent's row.
    stack = np.empty(1, np.uint32)
    sent = used = steps = top = 0
    root = first
    while top or root < stop:
        if used == SLICE_PATTERNS or steps >= SLICE_STEPS:
            yield out[:used], steps
            sent += used
            used = steps = 0
        if top:
            size, length, count = int(stack[top - 5]), int(stack[top - 4]), int(stack[top - 3])
            last, parent = int(stack[top - 2]), int(stack[top - 1])
            top -= _HEADER + size
            ends = stack[top : top + size]
        else:
            length, count, last, parent = 1, counts[root], 2 * root + 1, -1
            ends = positions[item_starts[root] : item_starts[root + 1]]
            root += 1
        if count < needed[length]:
            continue
        path[length - 1] = last
        pattern = path[:length]
        if judged:
            inner, work = best_insertion(
                events, links, extents, ends, pattern, count, count, tight, opening, tally, places
            )
            steps += work
            if inner or always_beside(events, extents, ends, pattern, tally):
                continue
        found = delivered = 0
        if count >= needed[length + 1]:
            if by_runs:
                runs = _with_runs(links, extents, ends, last, length, runs, run_stops)
                own = runs[run_stops[length - 1] : run_stops[length]]
                seen, skips = deliver_runs(events, links, own, last, state, buckets, touched)
            else:
                seen, skips = deliver(events, links, ends, state, buckets, touched)
            for entry in range(seen if len(further) else 0):
                if further[touched[entry] >> 1] and touched[entry] >> 1 != (last >> 1) + 1:
                    state[touched[entry], CASES] = 0
            found, delivered = select(state, touched, seen, needed[length + 1], marks)
            steps += 2 * delivered + 8 * skips + 16 * len(ends) + 4 * seen
        if judged:
            best = 0
            for move in touched[:found]:
                if closing < 0 or not move & 1 or move >> 1 == closing:
                    best = max(best, int(state[move, CASES]))
            need = max(best + 1, needed[length] if exact else count)
            inner, work = best_insertion(
                events, links, extents, ends, pattern, count, need, loose, opening, tally, places
            )
            out[used, BEST], steps = max(best, inner), steps + work
        out[used, PARENT], out[used, LAST] = parent, last
        out[used, COUNT], out[used, LENGTH] = count, length
        if top + delivered + _HEADER * found > len(stack):
            larger = np.empty(2 * (top + delivered + _HEADER * found), np.uint32)
            for at in range(top):
                larger[at] = stack[at]
            stack = larger
        for child in range(found - 1, -1, -1):
            move, bottom = touched[child], top
            if judged or state[move, CASES] >= needed[length + 2]:
                for at in range(state[move, START], state[move, FREE]):
                    stack[top] = buckets[at]
                    top += 1
            stack[top], stack[top + 1], stack[top + 2] = (
                top - bottom,
                length + 1,
                state[move, CASES],
            )
            stack[top + 3], stack[top + 4] = move, sent + used
            top += _HEADER
            clear(state, move)
        used += 1
    yield out[:used], steps


@kernel()
def _with_runs(
    links: Array, extents: Array, ends: Array, last: int, length: int, runs: Array, stops: Indices
) -> Array:
    """`runs` or a larger copy, with those of the pattern in hand after those of its parent."""
    used = stops[length - 1]
    if used + len(links) > len(runs):
        larger = np.empty((2 * used + len(links), RUN_COLUMNS), np.uint32)
        for row in range(used):
            for column in range(RUN_COLUMNS):
                larger[row, column] = runs[row, column]
        runs = larger
    before = runs[stops[max(length - 2, 0)] : used]
    if last & 1:
        stops[length] = used + runs_of_step(links, extents, ends, before, runs[used:])
    else:
        stops[length] = used + runs_of_join(links, ends, before, runs[used:])
    return runs
