"""Where one episode occurs: its minimal occurrences, of which none lies within another."""

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, sorted_set
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys.frames import as_dates, case_ids
from clusterdeck.engine.patterns.windowed.windows import Windows
from clusterdeck.engine.running.jobs import Job, stage


@stage
def occurrences(job: Job, found: Windows, serial: bool, items: tuple[int, ...]) -> Indices:
    """A row for each that fits a window, in order of time, with the element of each item."""
    places = [np.flatnonzero(found.items == item) for item in items]
    if not all(map(len, places)):
        return np.empty((0, len(items)), np.int64)
    if serial:
        events = places[-1][:, None]
        for own in places[-2::-1]:
            latest = np.searchsorted(found.element[own], found.element[events[:, 0]]) - 1
            events = np.column_stack([own[latest], events])[latest >= 0]
    else:
        ends = sorted_set(found.after[np.concatenate(places)])
        latest_of = [np.searchsorted(own, ends) - 1 for own in places]
        events = np.column_stack([own[at] for own, at in zip(places, latest_of, strict=True)])
        events = events[np.min(latest_of, axis=0) >= 0]
    first, last = events.min(axis=1), events.max(axis=1)
    is_earliest = np.diff(found.element[first], prepend=-1) != 0
    elements: Indices = found.element[
        events[is_earliest & (found.enter[last] < found.leave[first])]
    ]
    return elements


@stage
def elements_with(job: Job, sequences: Sequences, event: str) -> Indices:
    places = np.flatnonzero(sequences.items == sequences.names.index(event))
    return np.searchsorted(sequences.element_starts, places, "right") - 1


def cases_of(sequences: Sequences, matches: Indices) -> Indices:
    return np.searchsorted(sequences.case_starts, matches[:, 0], "right") - 1


def match_frame(sequences: Sequences, matches: Indices) -> pd.DataFrame:
    """Each match's case, and when it begins and ends: by the clock, or else by step from 1."""
    cases = cases_of(sequences, matches)
    frame = pd.DataFrame({"case": case_ids(sequences, cases)})
    for name, elements in (("begins", matches.min(axis=1)), ("ends", matches.max(axis=1))):
        if sequences.times is None:
            frame[name] = elements - sequences.case_starts[cases] + 1
        elif sequences.dated:
            frame[name] = as_dates(sequences.times[elements])
        else:
            frame[name] = sequences.times[elements]
    return frame
