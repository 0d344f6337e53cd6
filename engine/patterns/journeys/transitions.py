"""What comes directly after what, at any step."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Vector, sorted_set
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys.labels import UNNAMED, Cohort, Label, labels
from clusterdeck.engine.patterns.journeys.waits import unsorted_medians
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Transitions:
    """An entry for each pair that occurs. Cases come from "not begun" and go to "ended"."""

    labels: tuple[Label, ...]
    # Places in `labels`.
    source: Indices
    target: Indices
    count: Indices
    wait: Vector

    @property
    def share(self) -> Vector:
        """Of all that leave the source."""
        return self.count / np.bincount(self.source, self.count)[self.source]


@stage
def transitions(job: Job, sequences: Sequences, cohort: Cohort, most: int) -> Transitions:
    """Between the `most` common labels of all the data, with the rest as "other"."""
    names = (*labels(job, sequences).first(sequences, most), *UNNAMED)
    pairs, waits, _ = _pairs(job, sequences, cohort, most)
    distinct, group, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    timed = np.flatnonzero(~np.isnan(waits))
    middle = unsorted_medians(group[timed], waits[timed], len(distinct))
    return Transitions(names, distinct // len(names), distinct % len(names), counts, middle)


@stage
def cases_making(
    job: Job, sequences: Sequences, cohort: Cohort, most: int, source: int, target: int
) -> Indices:
    """The cases that make one of the `transitions` at least once."""
    pairs, _, case = _pairs(job, sequences, cohort, most)
    size = min(most, len(labels(job, sequences))) + len(UNNAMED)
    return sorted_set(case[pairs == source * size + target])


def _pairs(
    job: Job, sequences: Sequences, cohort: Cohort, most: int
) -> tuple[Indices, Vector, Indices]:
    """For each step that is left, and each case that begins: the pair, its wait and its case."""
    named = labels(job, sequences)
    other, not_begun, ended, size = (min(most, len(named)) + extra for extra in range(4))
    kept = np.flatnonzero(cohort.mask(len(sequences))[named.case])
    source, case = np.minimum(named.number[kept], other), named.case[kept]
    last, first = np.diff(case, append=-1) != 0, np.diff(case, prepend=-1) != 0
    target = np.where(last, ended, np.roll(source, -1))
    pairs = np.append(source * size + target, not_begun * size + source[first])
    waits = np.full(len(pairs), np.nan)
    if sequences.times is not None:
        going = np.flatnonzero(~last)
        waits[going] = sequences.times[kept[going] + 1] - sequences.times[kept[going]]
    return pairs, waits, np.append(case, case[first])
