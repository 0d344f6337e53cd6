"""The likely next step after a prefix."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys.funnel import Steps
from clusterdeck.engine.patterns.journeys.labels import Cohort, labels
from clusterdeck.engine.patterns.journeys.waits import unsorted_medians
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.jobs import Job, stage

PLACES = {"anywhere": "Anywhere in a case", "start": "At the start of a case"}
# In place of a label's number.
ENDS = -1


@dataclass(frozen=True, slots=True)
class Prefix:
    """Steps that directly follow each other. Each fits an element that has all its events."""

    steps: Steps
    at_start: bool

    @property
    def text(self) -> str:
        parts = ["(start)"] * self.at_start + [" + ".join(step) for step in self.steps]
        return " → ".join(parts) or "(any step)"

    def shorter(self) -> Iterator["Prefix"]:
        """Itself, then the same anywhere, then without one more of its earliest steps each."""
        yield from [self] * self.at_start
        yield from (Prefix(self.steps[at:], False) for at in range(len(self.steps) + 1))


@dataclass(frozen=True, slots=True, eq=False)
class Following:
    """What comes directly after each occurrence of `prefix`, the most common first."""

    prefix: Prefix
    # Numbers of `labels`, or `ENDS`.
    numbers: Indices
    counts: Indices
    waits: Vector


def prefix_of(steps: Steps, place: str) -> Prefix:
    """Before any step, a case is at its start."""
    return Prefix(steps, place == "start" or not steps)


def seen_part(job: Job, sequences: Sequences, cohort: Cohort, prefix: Prefix) -> Prefix:
    """The most of `prefix` that occurs in these cases."""
    occurring = (part for part in prefix.shorter() if len(_places(job, sequences, cohort, part)[0]))
    return next(occurring, prefix)


@stage
def following(job: Job, sequences: Sequences, cohort: Cohort, prefix: Prefix) -> Following:
    named, (cases, nexts) = labels(job, sequences), _places(job, sequences, cohort, prefix)
    goes_on = nexts < sequences.case_starts[cases + 1]
    nexts, ends = nexts[goes_on], np.count_nonzero(~goes_on)
    waits = np.full(len(named), np.nan)
    if sequences.times is not None and (prefix.steps or not prefix.at_start):
        gaps = sequences.times[nexts] - sequences.times[nexts - 1]
        waits = unsorted_medians(named.number[nexts], gaps, len(named))
    counts = np.append(np.bincount(named.number[nexts], minlength=len(named)), ends)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    numbers = np.where(order == len(named), ENDS, order)
    return Following(prefix, numbers, counts[order], np.append(waits, np.nan)[order])


def _places(
    job: Job, sequences: Sequences, cohort: Cohort, prefix: Prefix
) -> tuple[Indices, Indices]:
    """For each occurrence, its case and the element after it, which may be past the case's end."""
    cases, firsts = cohort.rows, sequences.case_starts[cohort.rows]
    if not prefix.at_start:
        case = labels(job, sequences).case
        firsts = np.flatnonzero(cohort.mask(len(sequences))[case])
        cases = case[firsts]
    length = len(prefix.steps) or int(not prefix.at_start)
    fits = firsts + length <= sequences.case_starts[cases + 1]
    cases, firsts = cases[fits], firsts[fits]
    for at, step in enumerate(prefix.steps):
        for event in step if len(firsts) else ():
            fits = _with_event(job, sequences, event)[firsts + at]
            cases, firsts = cases[fits], firsts[fits]
    return cases, firsts + length


@stage
def _with_event(job: Job, sequences: Sequences, event: str) -> Mask:
    holding = np.zeros(len(sequences.element_starts) - 1, bool)
    if event in sequences.names:
        is_it = sequences.items == sequences.names.index(event)
        holding[owners(sequences.element_starts)[is_it]] = True
    return holding
