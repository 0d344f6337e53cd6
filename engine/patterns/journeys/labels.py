"""What each step of a journey is called, and the groups of cases that are looked at."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.patterns.sequential.elements import cases_with, elements
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.lazy import cached_property

# Up to so many different sets of simultaneous events are all named in full. Beyond that, a set
# must make up this share of the steps with its most common event.
_FEW_SETS = 50
_OWN_NAME_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Label:
    """A step's events, or else where a case is when it is at no named step."""

    kind: Literal["event", "other", "not begun", "ended", "without"]
    events: tuple[str, ...] = ()
    # The step has further events than these.
    more: bool = False

    @property
    def text(self) -> str:
        return " + ".join(self.events) + " + …" * self.more if self.events else self.kind


OTHER, NOT_BEGUN, ENDED = Label("other"), Label("not begun"), Label("ended")
UNNAMED = OTHER, NOT_BEGUN, ENDED


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    """Labels are numbered by falling number of steps, whatever the order of the cases."""

    # By element.
    number: Indices
    case: Indices
    # By label: the cases that have it, and an element that does.
    cases: Indices
    example: Indices
    # By label: the one event that stands for the element, or -1 if all are named.
    lead: Indices

    def __len__(self) -> int:
        return len(self.cases)

    def label(self, sequences: Sequences, number: int) -> Label:
        if self.lead[number] >= 0:
            return Label("event", (sequences.names[self.lead[number]],), more=True)
        return Label("event", events_at(sequences, self.example[number]))

    def first(self, sequences: Sequences, most: int) -> tuple[Label, ...]:
        return tuple(self.label(sequences, number) for number in range(min(most, len(self))))


@dataclass(frozen=True, eq=False)
class Cohort:
    """Some of the cases, by their ascending numbers."""

    name: str
    rows: Indices

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def key(self) -> str:
        return content_key(self.rows)

    def mask(self, cases: int) -> Mask:
        chosen = np.zeros(cases, bool)
        chosen[self.rows] = True
        return chosen


def everyone(sequences: Sequences) -> Cohort:
    return Cohort("", np.arange(len(sequences)))


def cohort_of(trait: Trait, level: int, others: bool = False) -> Cohort:
    """The cases at one level of `trait`, or with `others` those at any other."""
    name, rows = trait.levels[level], np.flatnonzero((trait.codes == level) != others)
    return Cohort(f"{trait.name} {'≠' if others else '='} {name}", rows)


def events_at(sequences: Sequences, element: int) -> tuple[str, ...]:
    start, stop = sequences.element_starts[element : element + 2]
    return tuple(sequences.names[code] for code in sequences.items[start:stop])


@stage
def labels(job: Job, sequences: Sequences) -> Labels:
    found = elements(job, sequences)
    kinds, names = len(found.example), len(sequences.names)
    lead = _leads(sequences, found.example, np.bincount(found.kind, minlength=kinds))
    merged = np.where(lead < 0, np.arange(kinds), kinds + lead)[found.kind]
    counts = np.bincount(merged, minlength=kinds + names)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    rank = np.empty(len(counts), np.int64)
    rank[order] = np.arange(len(order))
    number, example = rank[merged], found.example[np.minimum(order, kinds - 1)]
    cases = cases_with(number, found.case, len(order))
    return Labels(number, found.case, cases, example, np.maximum(order - kinds, -1))


@stage
def repeated_share(job: Job, sequences: Sequences) -> float:
    """Of all steps, those that equal the one before."""
    previous = elements(job, sequences).previous
    return np.count_nonzero(previous[1:] == np.arange(len(previous))[:-1]) / max(len(previous), 1)


def _leads(sequences: Sequences, example: Indices, counts: Indices) -> Indices:
    """Where hardly two steps are alike, as with orders, each goes by its most common event."""
    several = np.diff(sequences.element_starts)[example] > 1
    if several.sum() <= _FEW_SETS:
        return np.full(len(example), -1)
    steps_with = np.bincount(sequences.items)
    by_rank = np.argsort(-steps_with, kind="stable")
    ranks = np.argsort(by_rank)[sequences.items]
    lead = by_rank[np.minimum.reduceat(ranks, sequences.element_starts[:-1])[example]]
    rare = counts < np.maximum(_OWN_NAME_SHARE * steps_with[lead], 2)
    return np.where(several & rare, lead, -1)
