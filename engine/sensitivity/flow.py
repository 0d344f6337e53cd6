"""How the rows pass from group to group as one parameter changes: who splits, and who merges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.contract.params import Value
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.batches import Batch, each
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.sensitivity.comparison import NO_GROUPS, grouped
from clusterdeck.engine.sensitivity.course import Course, along, main_groups
from clusterdeck.engine.sensitivity.ranges import spaced
from clusterdeck.engine.sweep import Trial, axes_of
from clusterdeck.engine.validation.agreement import Agreement

ONE_VALUE = Problem("A flow needs at least two values of {name}. Give a range, such as 2:8.")

STEPS = 8
# A part of a group counts towards a split or a merger from this share of it.
_TELLING_SHARE = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """The rows that each group at one setting shares with each group at the next."""

    start: Value
    end: Value
    sources: Indices
    targets: Indices
    rows: Indices

    def events(self) -> Array:
        """What each of these bands is part of."""
        inner = (self.sources != NOISE) & (self.targets != NOISE)
        sources, targets = self.sources - NOISE, self.targets - NOISE
        of_source = self.rows / np.bincount(sources, self.rows)[sources]
        of_target = self.rows / np.bincount(targets, self.rows)[targets]
        telling = inner & (np.maximum(of_source, of_target) >= _TELLING_SHARE)
        splits, merges = (np.bincount(ends, telling)[ends] > 1 for ends in (sources, targets))
        named = {
            "noise": (self.sources == NOISE) & (self.targets == NOISE),
            "from noise": self.sources == NOISE,
            "to noise": self.targets == NOISE,
            "strays": ~telling,
            "regroups": splits & merges,
            "splits": splits,
            "merges": merges,
        }
        return np.select(list(named.values()), list(named), "stays")


def steps_along(job: Job, course: Course) -> list[Step]:
    if registry.FAMILIES[course.trial.method] not in ("clusters", "networks"):
        raise NO_GROUPS.error(what=course.trial.method)
    if len(course.values) < 2:
        raise ONE_VALUE.error(name=course.name)
    trials = [course.trial.at(**{course.name: value}) for value in course.values]
    pairs = [_Pair(*pair) for pair in pairwise(trials)]
    return list(each(job, Batch("Step {number:,} of {total:,}", _step, pairs, (course.name,))))


def telling_values(job: Job, course: Course, here: Any, count: int = STEPS) -> list[Any]:
    """A few of a slider's stops: consecutive values of k, or those across which groups form."""
    values = list(course.values)
    if course.name == "k":
        # In pages rather than centred, so that the picture holds still while k is dragged.
        reached = int(np.searchsorted(values, here or values[0], "right")) - 1
        start = min(max(reached - 1, 0) // (count - 1) * (count - 1), max(len(values) - count, 0))
        return values[start : start + count]
    if course.is_indexed:
        found = course.known(job)
        for _ in course.fill(job, found, course.missing(found)):
            job.report("Finding where groups form", len(found) / len(values))
        formed = [at for at, r in found.items() if r.footprint and main_groups(r.footprint)]
        if formed:
            values = values[max(min(formed) - 1, 0) : max(formed) + 2]
    values = spaced(values, count)
    if here is not None and len(values) > 2 and values[0] < here < values[-1]:
        values[min(range(1, len(values) - 1), key=lambda at: abs(values[at] - here))] = here
    return values


def flow(job: Job, data: Dataset, method: str, given: Mapping[str, object]) -> pd.DataFrame:
    """A row for each pair of groups at neighbouring settings that shares any rows."""
    axes = axes_of(method, given)
    course = along(job, data, method, {**given, **axes})
    if not axes and course.family in ("clusters", "networks"):
        here = Trial(data, method, given).context(job)[course.name]
        course = replace(course, values=telling_values(job, course, here))
    return flow_table(course.name, steps_along(job, course))


def flow_table(name: str, steps: Sequence[Step]) -> pd.DataFrame:
    frames = []
    for step in steps:
        settings = {f"from_{name}": step.start, f"to_{name}": step.end}
        bands = {"source": step.sources, "target": step.targets, "rows": step.rows}
        frames.append(pd.DataFrame({**settings, **bands, "event": step.events()}))
    return pd.concat(frames, ignore_index=True)


@dataclass(frozen=True, slots=True)
class _Pair:
    one: Trial
    other: Trial

    @property
    def key(self) -> str:
        return self.one.key + self.other.key


@stage
def _step(job: Job, pair: _Pair, name: str) -> Step:
    before, after = grouped(pair.one.run(job)), grouped(pair.other.run(job))
    cells = Agreement.of(before.labels - NOISE, after.labels)
    ends = before.params[name], after.params[name]
    return Step(*ends, cells.classes + NOISE, cells.labels, cells.counts)
