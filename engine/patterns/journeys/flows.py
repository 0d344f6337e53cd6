"""How cases flow from step to step: the numbers behind the Sankey diagram."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys.anchors import ABSENT, Anchor, origins
from clusterdeck.engine.patterns.journeys.labels import UNNAMED, Cohort, Label, labels
from clusterdeck.engine.patterns.journeys.waits import medians
from clusterdeck.engine.patterns.mining.support import least_count
from clusterdeck.engine.running.jobs import Job, stage

WIDEST = 30
# At each step the most common labels have the lanes below WIDEST, and the unnamed ones follow.
_OTHER, _NOT_BEGUN, _ENDED, _LANES = range(WIDEST, WIDEST + 4)
# More than this share of the cases in one place is never hidden, however high minsup is.
_PROMINENT = 0.05


@dataclass(frozen=True, slots=True)
class Shape:
    anchor: Anchor
    depth: int
    width: int
    minsup: float = 0


@dataclass(frozen=True, slots=True)
class Node:
    # Steps from the anchor.
    offset: int
    label: Label
    count: int
    # The median time from the anchor, or to it. NaN where there is none.
    wait: float
    lanes: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Link:
    # Places in `Flows.nodes`.
    source: int
    target: int
    count: int
    # The median time from one step to the other. NaN where there is none.
    wait: float
    marked: int


@dataclass(frozen=True, slots=True)
class Flows:
    """Each column holds all `cases`: events by falling count, then the unnamed nodes."""

    anchor: Anchor
    nodes: tuple[Node, ...]
    links: tuple[Link, ...]
    cases: int
    # The cases that never reach the anchor, and so have no place in any column.
    without: int


@dataclass(frozen=True, slots=True, eq=False)
class _Column:
    # By case that has the anchor.
    lanes: Array
    # By lane. `cases` have the lane's label at any step, and are counted in all the data.
    counts: Indices
    labels: tuple[Label, ...]
    cases: Indices


def step_flows(
    job: Job, sequences: Sequences, cohort: Cohort, shape: Shape, marked: Cohort | None = None
) -> Flows:
    """A label has its own node if it is among the `width` most common at its step, unless less
    than `minsup` of all cases have it anywhere. Links count their `marked` cases too.
    """
    anchor, least = shape.anchor, least_count(shape.minsup, len(sequences))
    cases = len(_placed(job, sequences, cohort, anchor))
    nodes: list[Node] = []
    firsts, owns = [], []
    for offset in anchor.offsets(shape.depth):
        job.report("Following the cases")
        column = _column(job, sequences, cohort, anchor, offset)
        kept = (column.cases >= least) | (column.counts[: len(column.cases)] > _PROMINENT * cases)
        own = tuple(np.flatnonzero(kept[: shape.width]).tolist())
        firsts.append(len(nodes))
        owns.append((offset, own))
        nodes += _nodes(job, sequences, cohort, anchor, offset, own)
    links = [
        Link(first + source, second + target, count, wait, among)
        for (first, second), (before, after) in zip(pairwise(firsts), pairwise(owns), strict=True)
        for source, target, count, wait, among in _links(
            job, sequences, cohort, anchor, before, after, marked
        )
    ]
    return Flows(anchor, tuple(nodes), tuple(links), cases, len(cohort) - cases)


def cases_through(
    job: Job, sequences: Sequences, cohort: Cohort, anchor: Anchor, nodes: tuple[Node, ...]
) -> Indices:
    """The cases that pass all of `nodes`."""
    rows = _placed(job, sequences, cohort, anchor)
    passing = np.ones(len(rows), bool)
    for node in nodes:
        passing &= np.isin(_column(job, sequences, cohort, anchor, node.offset).lanes, node.lanes)
    return rows[passing]


def cases_without(job: Job, sequences: Sequences, cohort: Cohort, anchor: Anchor) -> Indices:
    return cohort.rows.compress(origins(job, sequences, anchor)[cohort.rows] == ABSENT)


@stage
def _placed(job: Job, sequences: Sequences, cohort: Cohort, anchor: Anchor) -> Indices:
    return cohort.rows.compress(origins(job, sequences, anchor)[cohort.rows] != ABSENT)


@stage
def _column(job: Job, sequences: Sequences, cohort: Cohort, anchor: Anchor, offset: int) -> _Column:
    rows, named = _placed(job, sequences, cohort, anchor), labels(job, sequences)
    if anchor.event is not None and not offset:
        lanes, everyone = np.zeros(len(rows), np.uint8), np.array([len(sequences)])
        own = Label("event", (anchor.event,))
        return _Column(lanes, np.bincount(lanes, minlength=_LANES), (own,), everyone)
    at = origins(job, sequences, anchor)[rows] + offset
    lanes = np.where(at < sequences.case_starts[rows], _NOT_BEGUN, _ENDED).astype(np.uint8)
    going = np.flatnonzero((lanes == _ENDED) & (at < sequences.case_starts[rows + 1]))
    numbers = named.number[at[going]]
    counts = np.bincount(numbers)
    present = np.flatnonzero(counts)
    common = present[np.argsort(-counts[present], kind="stable")[:WIDEST]]
    lane_of = np.full(len(counts), _OTHER)
    lane_of[common] = np.arange(len(common))
    lanes[going] = lane_of[numbers]
    names = tuple(named.label(sequences, number) for number in common)
    return _Column(lanes, np.bincount(lanes, minlength=_LANES), names, named.cases[common])


def _places(column: _Column, own: tuple[int, ...]) -> tuple[Indices, Indices]:
    """The lane that each of a column's nodes is named after, and the node of each lane."""
    drawn_as = np.maximum(np.arange(_LANES), _OTHER)
    drawn_as[list(own)] = own
    heads = np.unique(drawn_as[column.counts > 0])
    return heads, np.where(column.counts > 0, np.searchsorted(heads, drawn_as), -1)


@stage
def _nodes(
    job: Job,
    sequences: Sequences,
    cohort: Cohort,
    anchor: Anchor,
    offset: int,
    own: tuple[int, ...],
) -> tuple[Node, ...]:
    column = _column(job, sequences, cohort, anchor, offset)
    heads, place = _places(column, own)
    order, waits = _waits(job, sequences, cohort, anchor, min(offset, 0), max(offset, 0))
    middle = medians(place[column.lanes[order]], waits, len(heads))
    return tuple(
        Node(
            offset,
            column.labels[head] if head < WIDEST else UNNAMED[head - WIDEST],
            int(column.counts[place == at].sum()),
            float(middle[at]),
            tuple(np.flatnonzero(place == at).tolist()),
        )
        for at, head in enumerate(heads.tolist())
    )


@stage
def _links(
    job: Job,
    sequences: Sequences,
    cohort: Cohort,
    anchor: Anchor,
    before: tuple[int, tuple[int, ...]],
    after: tuple[int, tuple[int, ...]],
    marked: Cohort | None,
) -> tuple[tuple[int, int, int, float, int], ...]:
    """Source, target, count, wait and marked count, between two (offset, own lanes)."""
    pairs = np.zeros(1, np.int64)
    for offset, own in before, after:
        column = _column(job, sequences, cohort, anchor, offset)
        pairs = pairs * _LANES + _places(column, own)[1][column.lanes]
    counts = np.bincount(pairs, minlength=_LANES**2)
    among = np.zeros_like(counts)
    if marked is not None:
        chosen = marked.mask(len(sequences))[_placed(job, sequences, cohort, anchor)]
        among = np.bincount(pairs[chosen], minlength=_LANES**2)
    order, waits = _waits(job, sequences, cohort, anchor, before[0], after[0])
    middle = medians(pairs[order], waits, _LANES**2)
    return tuple(
        (*divmod(pair, _LANES), int(counts[pair]), float(middle[pair]), int(among[pair]))
        for pair in np.flatnonzero(counts).tolist()
    )


@stage
def _waits(
    job: Job, sequences: Sequences, cohort: Cohort, anchor: Anchor, early: int, late: int
) -> tuple[Indices, Vector]:
    """The placed cases that have a step at both offsets, and the time between, by rising time."""
    if sequences.times is None or early == late:
        return np.empty(0, np.int64), np.empty(0)
    rows = _placed(job, sequences, cohort, anchor)
    origin, starts = origins(job, sequences, anchor)[rows], sequences.case_starts
    both = np.flatnonzero((origin + early >= starts[rows]) & (origin + late < starts[rows + 1]))
    waits = sequences.times[origin[both] + late] - sequences.times[origin[both] + early]
    order = np.argsort(waits)
    return both[order], waits[order]
