"""Sequences as the miner's kernels read them: a row for each position in `Sequences.items`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.sequential import timing as by_element
from clusterdeck.engine.patterns.sequential.elements import case_weights, cases_with, elements
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

# Columns of `events`. REPEATS is 1 past the start of the last equal element in the case, or 0.
# SKIP is the next position whose REPEATS is lower.
MOVE, REPEATS, SKIP = range(3)
# Columns of `links`. The case stands for WEIGHT equal ones, the element stops at END, and the
# next step of a pattern may lie from AFTER up to REACH.
CASE, WEIGHT, END, AFTER, REACH = range(5)
# Columns of `extents`. The case starts at OPEN and the element at BEGIN. A step that begins in
# this element lies before WIDE, and a pattern that does before SPAN.
OPEN, BEGIN, WIDE, SPAN = range(4)
# For a variable that is passed on: from a plain 0, numba would compile the callee once more.
ZERO: Any = np.int64(0)


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    # By content, so that another view of the same log shares its index.
    key: str
    events: Array
    links: Array
    # Item `i` starts a pattern in `counts[i]` cases, and in the distinct ones at the `positions`
    # from `item_starts[i]` up to `item_starts[i + 1]`.
    item_starts: Indices
    positions: Array
    counts: Indices
    # In bags, the items that only count the one before them once more. Otherwise empty.
    further: Mask
    fullest_case: int


@stage
def lay_out(job: Job, sequences: Sequences, timing: Timing) -> Layout:
    starts, items = sequences.element_starts, sequences.items.astype(np.int64)
    found, element = elements(job, sequences), owners(starts)
    limits = by_element.bounds(job, sequences, timing)
    events = np.zeros((len(items), 3), np.uint32)
    events[:, MOVE] = 2 * items + 1
    if not timing.limits_gaps:
        # Of equal elements only the first can matter, so scans skip the others.
        events[:, REPEATS] = np.where(found.previous < 0, 0, starts[found.previous] + 1)[element]
    links = np.empty((len(found.case), 5), np.uint32)
    links[:, CASE], links[:, END] = found.case, starts[1:]
    links[:, AFTER] = starts[limits[:, by_element.AFTER]]
    links[:, REACH] = starts[limits[:, by_element.REACH]]
    weights = case_weights(sequences, found, limits if timing.in_time else None)
    links[:, WEIGHT] = weights[found.case]
    links = links.take(element, axis=0)
    kinds = len(sequences.names)
    sizes = np.bincount(items[links[:, WEIGHT] > 0], minlength=kinds)
    item_starts = np.concatenate([[0], np.cumsum(sizes)])
    positions = np.empty(item_starts[-1], np.uint32)
    _link(events, links, item_starts[1:].copy(), positions)
    counts = cases_with(items, found.case[element], kinds)
    further = np.zeros(0, bool) if sequences.tallies is None else sequences.tallies > 1
    counts[np.flatnonzero(further)] = 0
    fullest = int(np.diff(starts[sequences.case_starts]).max(initial=0))
    key = content_key(
        sequences.case_starts, starts, sequences.items, limits, further, kinds, timing
    )
    return Layout(key, events, links, item_starts, positions, counts, further, fullest)


@stage
def extents_of(job: Job, sequences: Sequences, timing: Timing) -> Array:
    starts, limits = sequences.element_starts, by_element.bounds(job, sequences, timing)
    extents = np.empty((len(limits), 4), np.uint32)
    extents[:, OPEN] = starts[sequences.case_starts][owners(sequences.case_starts)]
    extents[:, BEGIN] = starts[:-1]
    extents[:, WIDE] = starts[limits[:, by_element.WIDE]]
    extents[:, SPAN] = starts[limits[:, by_element.SPAN]]
    return extents.take(owners(starts), axis=0)


@kernel()
def _link(events: Array, links: Array, item_stops: Indices, positions: Array) -> None:
    for at in range(len(events) - 1, -1, -1):
        if links[at, WEIGHT]:
            item = events[at, MOVE] >> 1
            item_stops[item] -= 1
            positions[item_stops[item]] = at
        skip = at + 1
        while skip < len(events) and 0 < events[at, REPEATS] <= events[skip, REPEATS]:
            skip = events[skip, SKIP]
        events[at, SKIP] = skip
