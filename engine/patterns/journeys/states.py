"""Where each case is at a series of steps or times: state counts, and the index plot's rows.

At a mark, a case is in its latest step up to there. Its last step holds for one mark, and from
the next it has ended.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys.anchors import ABSENT, Anchor, origins
from clusterdeck.engine.patterns.journeys.labels import UNNAMED, Cohort, Label, labels
from clusterdeck.engine.running.jobs import Job, stage

AXES = {"step": "By step", "elapsed": "By time elapsed", "calendar": "By date"}
ORDERS = {
    "first": "By first steps",
    "last": "By last steps",
    "length": "By number of steps",
    "duration": "By duration",
    "began": "By when they began",
}
_COMPARED_STEPS = 200


@dataclass(frozen=True, slots=True)
class Timeline:
    anchor: Anchor
    axis: str
    # At most so many marks, which reach far enough to see this share of the cases whole.
    most_marks: int
    reach: float


@dataclass(frozen=True, slots=True, eq=False)
class States:
    labels: tuple[Label, ...]
    marks: Vector
    # By mark and label. Every mark holds all the cases that have the anchor.
    counts: Indices


@stage
def marks(job: Job, sequences: Sequences, timeline: Timeline) -> Vector:
    """Offsets from the anchor in steps or time, or dates. They are the same for every cohort."""
    anchor, places = timeline.anchor, _places(job, sequences, timeline)
    placed = np.flatnonzero(_has_steps(job, sequences, anchor))
    if not len(placed):
        return np.zeros(1)
    begins, ends = (places[sequences.case_starts[placed + end] - end] for end in (0, 1))
    if timeline.axis == "calendar":
        even = np.linspace(begins.min(), ends.max(), timeline.most_marks)
        if even[1] - even[0] >= 1:
            even[1:-1] = even[1:-1].round()
        return np.unique(even)
    low = np.quantile(begins, 1 - timeline.reach, method="lower") * anchor.looks_back
    high = np.quantile(ends, timeline.reach, method="higher") * anchor.looks_ahead
    if timeline.axis == "step":
        stride = np.ceil((high - low + 1) / timeline.most_marks)
        return np.arange(np.floor(low / stride) * stride, high + stride, stride)
    # Waits run from seconds to years, so marks lie densest where most steps do.
    seen = np.sort(places[(places >= low) & (places <= high)])
    return np.unique([0, *seen[np.linspace(0, len(seen) - 1, timeline.most_marks).astype(int)]])


@stage
def states(job: Job, sequences: Sequences, cohort: Cohort, timeline: Timeline, most: int) -> States:
    """With the `most` common labels of all the data, and the rest as "other"."""
    named, points = labels(job, sequences), marks(job, sequences, timeline)
    names = (*named.first(sequences, most), *UNNAMED)
    other, not_begun, ended = range(len(names) - len(UNNAMED), len(names))
    placed = cohort.mask(len(sequences)) & (origins(job, sequences, timeline.anchor) != ABSENT)
    kept = np.flatnonzero(placed[named.case])
    enters, leaves = (spans[kept] for spans in _spans(job, sequences, timeline))
    state, size = np.minimum(named.number[kept], other), (len(points) + 1) * len(names)
    gained, lost = (np.bincount(at * len(names) + state, minlength=size) for at in (enters, leaves))
    counts = (gained - lost).reshape(-1, len(names)).cumsum(axis=0)[:-1]
    last = np.diff(named.case[kept], append=-1) != 0
    counts[:, ended] = np.bincount(leaves[last], minlength=len(points) + 1).cumsum()[:-1]
    # As in the flows, a case with no steps has ended at the start, and not begun at the end.
    counts[:, ended] += (placed.sum() - last.sum()) * (timeline.anchor.side == "start")
    counts[:, not_begun] = placed.sum() - counts.sum(axis=1)
    return States(names, points, counts)


def elements_at(job: Job, sequences: Sequences, timeline: Timeline, rows: Indices) -> Indices:
    """By case of `rows` and mark: the element that it is in, or -1."""
    enters, leaves = _spans(job, sequences, timeline)
    every = np.arange(len(marks(job, sequences, timeline)))
    found = np.empty((len(rows), len(every)), np.int64)
    for line, case in zip(found, rows.tolist(), strict=True):
        start, stop = sequences.case_starts[case : case + 2]
        latest = start + np.searchsorted(enters[start:stop], every, side="right") - 1
        line[:] = np.where((latest >= start) & (every < leaves[latest]), latest, -1)
    return found


@stage
def sorted_cases(
    job: Job, sequences: Sequences, cohort: Cohort, anchor: Anchor, order: str
) -> Indices:
    """The cohort's cases that have steps and the anchor, in one of `ORDERS`."""
    rows = cohort.rows[_has_steps(job, sequences, anchor)[cohort.rows]]
    starts, stops = sequences.case_starts[rows], sequences.case_starts[rows + 1]
    if not len(rows):
        return rows
    keys: Array
    if order in ("first", "last"):
        origin = origins(job, sequences, anchor)[rows]
        if order == "first":
            begin, end, way = (origin if anchor.side == "after" else starts), stops, 1
        else:
            begin, end, way = (origin if anchor.side == "before" else stops - 1), starts - 1, -1
        keys = _spelled(labels(job, sequences).number, begin, np.abs(end - begin), way)
    elif order == "length" or sequences.times is None:
        keys = starts - stops
    else:
        began = sequences.times[starts]
        keys = began if order == "began" else began - sequences.times[stops - 1]
    return rows[np.argsort(keys, kind="stable")]


def _spelled(numbers: Indices, begin: Indices, lengths: Indices, way: int) -> Array:
    """Each case's labels as a string of bytes, which sorts as the labels do."""
    steps = min(int(np.quantile(lengths, 0.95, method="higher")), _COMPARED_STEPS)
    letters = np.zeros((len(begin), steps), np.uint8)
    going = np.arange(len(begin))
    for step in range(steps):
        going = going[lengths[going] > step]
        letters[going, step] = np.minimum(numbers[begin[going] + way * step], 254) + 1
    return letters.view(f"S{steps}").ravel()


def _has_steps(job: Job, sequences: Sequences, anchor: Anchor) -> Mask:
    placed: Mask = origins(job, sequences, anchor) != ABSENT
    return placed & (np.diff(sequences.case_starts) > 0)


def _places(job: Job, sequences: Sequences, timeline: Timeline) -> Vector:
    """Where each element lies on the axis. NaN in a case without the anchor."""
    case = labels(job, sequences).case
    origin = origins(job, sequences, timeline.anchor)[case]
    by_step = timeline.axis == "step" or sequences.times is None
    places = np.arange(len(case), dtype=float) if by_step else np.asarray(sequences.times)
    zero = 0 if timeline.axis == "calendar" else places[origin.clip(0)]
    return np.where(origin == ABSENT, np.nan, places - zero)


@stage
def _spans(job: Job, sequences: Sequences, timeline: Timeline) -> tuple[Indices, Indices]:
    """By element, the first mark at which its case is in it, and the first at which no longer."""
    points, places = marks(job, sequences, timeline), _places(job, sequences, timeline)
    enters = np.searchsorted(points, places)
    last = np.diff(labels(job, sequences).case, append=-1) != 0
    held = np.minimum(enters + (places >= points[0]), len(points))
    return enters, np.where(last, held, np.roll(enters, -1))
