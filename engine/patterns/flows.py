"""How cases flow from step to step: the numbers behind the Sankey diagram."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.inputs import Sequences
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.params import Context, Range, param
from clusterdeck.engine.patterns.elements import elements
from clusterdeck.engine.patterns.support import least_count

_DEEPEST = 100
_WIDEST = 30
# At each step the most common elements have the lanes below _WIDEST, and these two follow.
_OTHER, _END = _WIDEST, _WIDEST + 1
_LANES = _WIDEST + 2


@dataclass(frozen=True, slots=True)
class Node:
    # Steps count from 1. Only an event has items: several if they happened at once.
    step: int
    kind: Literal["event", "other", "end"]
    items: tuple[str, ...]
    count: int


@dataclass(frozen=True, slots=True)
class Link:
    # Places in `Flows.nodes`.
    source: int
    target: int
    count: int


@dataclass(frozen=True, slots=True)
class Flows:
    """Nodes come by step: events by falling count, then "other", then "end"."""

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]


@dataclass(frozen=True, slots=True, eq=False)
class _Step:
    # By event lane: the element's items, and the cases that have this element at any step.
    items: tuple[tuple[str, ...], ...]
    cases: Indices
    # Cases by their lane at the step before, and their lane at this one.
    arrivals: Indices


@stage
def _depths(job: Job, sequences: Sequences) -> tuple[int, int]:
    """Columns that show three cases in four to their end, and columns that show all."""
    lengths = np.diff(sequences.case_starts) if len(sequences) else np.zeros(1)
    return int(np.quantile(lengths, 0.75, method="higher")) + 1, int(lengths.max()) + 1


def _default_depth(context: Context[Sequences]) -> int:
    return min(max(_depths(context.job, context.data)[0], 2), 6)


def _depth_range(context: Context[Sequences]) -> Range:
    return 2, min(max(_depths(context.job, context.data)[1], 3), 20)


@dataclass(frozen=True, slots=True)
class Params:
    depth: int = param(
        _default_depth,
        label="Steps",
        help="How many steps to draw, from the start of each case.",
        legal=(1, _DEEPEST),
        slider=_depth_range,
    )
    width: int = param(
        6,
        label="Events per step",
        help="The most common events at each step are drawn, and the rest go under “other”.",
        legal=(1, _WIDEST),
        slider=(1, 15),
    )


def step_flows(job: Job, sequences: Sequences, minsup: float, depth: int, width: int) -> Flows:
    """The first `depth` columns. A case that has ended goes to an "end" node in the next one.

    An element has its own node if it is among the `width` most common at its step, and a share
    `minsup` of the cases has exactly this element at some step.
    """
    least = least_count(minsup, len(sequences))
    nodes: list[Node] = []
    links: list[Link] = []
    # `merge[lane, node]` is 1 where the lane is drawn as that node of its column.
    before = np.zeros((_LANES, 0), np.int64)
    for number, step in enumerate(_steps(job, sequences)[:depth], start=1):
        own = np.flatnonzero(step.cases[:width] >= least)
        drawn_as = np.full(_LANES, _OTHER)
        drawn_as[own], drawn_as[_END] = own, _END
        counts = np.bincount(drawn_as, step.arrivals.sum(axis=0)).astype(np.int64)
        lanes = np.flatnonzero(counts)
        merge = (drawn_as[:, None] == lanes).astype(np.int64)
        between = before.T @ step.arrivals @ merge
        first_source, first_target = len(nodes) - len(between), len(nodes)
        links += [
            Link(first_source + source, first_target + target, int(between[source, target]))
            for source, target in np.argwhere(between).tolist()
        ]
        nodes += [_node(number, step, lane, int(counts[lane])) for lane in lanes.tolist()]
        before = merge
    return Flows(tuple(nodes), tuple(links))


def _node(number: int, step: _Step, lane: int, count: int) -> Node:
    if lane < _WIDEST:
        return Node(number, "event", step.items[lane], count)
    return Node(number, "other" if lane == _OTHER else "end", (), count)


@stage
def _steps(job: Job, sequences: Sequences) -> tuple[_Step, ...]:
    found = elements(job, sequences)
    cases_with = np.bincount(found.kind[found.previous < 0])
    at, stop = sequences.case_starts[:-1], sequences.case_starts[1:]
    before = np.zeros(len(at), np.int64)
    steps: list[_Step] = []
    while len(at) and len(steps) < _DEEPEST:
        job.report("Following the cases", len(steps) / _DEEPEST)
        going = at < stop
        at, stop = at[going], stop[going]
        kinds, kind_of, counts = np.unique(found.kind[at], return_inverse=True, return_counts=True)
        common = np.argsort(-counts, kind="stable")[:_WIDEST]
        lane_of = np.full(len(kinds), _OTHER)
        lane_of[common] = np.arange(len(common))
        lanes = np.full(len(going), _END)
        lanes[going] = lane_of[kind_of]
        arrivals = np.bincount(before * _LANES + lanes, minlength=_LANES**2)
        items = tuple(_names(sequences, element) for element in found.example[kinds[common]])
        steps.append(_Step(items, cases_with[kinds[common]], arrivals.reshape(_LANES, _LANES)))
        at, before = at + 1, lanes[going]
    return tuple(steps)


def _names(sequences: Sequences, element: int) -> tuple[str, ...]:
    start, stop = sequences.element_starts[element : element + 2]
    return tuple(sequences.names[code] for code in sequences.items[start:stop])
