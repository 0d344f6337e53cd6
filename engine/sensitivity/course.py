"""The course of a result along one parameter, and the stretches in which it holds still."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.patterns.mining.support import least_count
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.results.likeness import Partition, sampled_rows
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.sweep import (
    AGREEMENT,
    Passing,
    Reading,
    Trial,
    attempt,
    axes_of,
    read_each,
    readings,
)

ONE_AXIS = Problem("Give several values for one parameter only, not for {names}.")
NO_SLIDER = Problem("{method} has no slider here. Give several values for one of {known}.")
NOT_ORDERED = Problem("The values of {name} have no order, so no stretches. Sweep it instead.")

# The least agreement of any two settings of a stretch.
ALIKE = {"clusters": 0.9, "networks": 0.9, "maps": 0.7, "patterns": 0.98}
FEWEST_SETTINGS = {"clusters": 3, "networks": 3, "maps": 3, "patterns": 5}

# Neighbouring values of minsup often ask for the same number of baskets, which says nothing.
_FEWEST_COUNTS = 3
_THRESHOLDS = ("minsup", "minconf")
_SCORES = {
    "clusters": ("clusters", "noise_share", AGREEMENT),
    "networks": ("communities", "modularity", AGREEMENT),
    "maps": ("neighbor_recall", AGREEMENT),
    "patterns": ("count", "complete"),
}
# On more rows than this, not even the answers of a costly slider are worth their room.
_KEPT_ROWS = 200_000
# A stretch compares every pair of its settings, so it looks at fewer rows than a sweep does.
_JUDGED_ROWS = 10_000


@dataclass(frozen=True, slots=True)
class Stretch:
    # Positions among the course's values, both included.
    first: int
    last: int
    # Main clusters or communities, or patterns in the middle. None for a map.
    count: int | None
    # The lowest between any two of its settings.
    agreement: float

    @property
    def settings(self) -> int:
        return self.last - self.first + 1

    @property
    def middle(self) -> int:
        return (self.first + self.last) // 2


@dataclass(frozen=True)
class Course:
    """`trial` at each of the ascending `values` of the parameter `name`."""

    trial: Trial
    name: str
    values: Sequence[Any]

    @property
    def family(self) -> str:
        return registry.FAMILIES[self.trial.method]

    @property
    def is_indexed(self) -> bool:
        return is_indexed(self.trial.method, self.name)

    @property
    def scores(self) -> tuple[str, ...]:
        """The count along k is k itself, so there a score stands in for it."""
        by_score = self.family == "clusters" and self.name == "k"
        return ("silhouette",) * by_score + _SCORES[self.family]

    def known(self, job: Job, scores: tuple[str, ...] | None = None) -> dict[int, Reading]:
        """By position, the readings that are in the cache."""
        found, idle = {}, _idle(job)
        for position in range(len(self.values)):
            with contextlib.suppress(CancelledError):
                found[position] = attempt(idle, self._at(position), scores or self.scores)
        return found

    def is_at_hand(self, job: Job, position: int) -> bool:
        """Whether the result there is in the cache, as after the slider has been there."""
        try:
            self._at(position).run(_idle(job))
        except (CancelledError, InputError):
            return False
        return True

    def missing(self, found: Mapping[int, Reading]) -> list[int]:
        """The positions still to be read, in the order that makes a strip useful soonest."""
        left = [at for at in range(self.limit(found) or 0, len(self.values)) if at not in found]
        if self.family == "patterns" and self.name in _THRESHOLDS:
            return left[::-1]
        # Every 64th, then every 32nd, and so on.
        return left if self.name == "k" else sorted(left, key=lambda at: -(at & -at or 2**30))

    def limit(self, found: Mapping[int, Reading]) -> int | None:
        """The position of the highest threshold at which the pattern limit is reached."""
        cut = [at for at, reading in found.items() if not reading.scores.get("complete", True)]
        return max(cut) if cut and self.name in _THRESHOLDS else None

    def fill(self, job: Job, found: dict[int, Reading], positions: Sequence[int]) -> Iterator[int]:
        """Add these positions to `found`, one at each step, as far as the pattern limit."""
        job = sparing(job, self.trial, self.name)
        # Answers that are quick, or that the slider will want next, are best worked out here.
        is_near = self.is_indexed or registry.find(self.trial.method).prefetch == self.name
        if is_near or all(self.is_at_hand(job, position) for position in positions):
            job = replace(job, executor=None)
        silent, trials = replace(job, on_progress=lambda _: None), [*map(self._at, positions)]
        coming = read_each(silent, trials, self.scores, gaps=True)
        for position in positions:
            if position < (self.limit(found) or 0):
                return
            found[position] = next(coming)
            yield position

    def stretches(self, job: Job, found: Mapping[int, Reading]) -> list[Stretch]:
        """The longest runs of settings with the same main groups, any two of which agree."""
        key = content_key("stretches", self.trial, self.name, list(self.values), sorted(found))
        return job.cached(key, lambda: self._stretches(job, found))

    def _stretches(self, job: Job, found: Mapping[int, Reading]) -> list[Stretch]:
        usable = {at: reading for at, reading in found.items() if not reading.failure}
        sought = registry.find(self.trial.method).strays != "noise"
        counts: dict[int, int | None]
        if self.family == "patterns":
            sizes = {at: r.scores["count"] for at, r in usable.items() if r.scores["complete"]}
            counts = {at: size for at, size in sizes.items() if size}
        else:
            prints = {at: _thinned(reading.footprint) for at, reading in usable.items()}
            counts = dict.fromkeys(prints)
            if self.family != "maps":
                mains = {at: main_groups(each, sought) for at, each in prints.items()}
                counts = {at: count for at, count in mains.items() if count}

        @functools.cache
        def agreement(one: int, other: int) -> float:
            job.check()
            if self.family == "patterns":
                return float(min(sizes[one], sizes[other]) / max(sizes[one], sizes[other]))
            if self.family == "maps":
                return float(prints[one].agreement(prints[other]))
            # Groups that only take in more of the noise around them are the same groups.
            alike = counts[one] == counts[other]
            return float(prints[one].agreement(prints[other], with_noise=sought)) if alike else 0.0

        return [
            Stretch(first, last, counts[(first + last) // 2], _lowest(first, last, agreement))
            for first, last in _runs(sorted(counts), agreement, self.family)
            if self._asks_for_other_counts(job, first, last)
        ]

    def _asks_for_other_counts(self, job: Job, first: int, last: int) -> bool:
        if self.name != "minsup" or registry.find(self.trial.method).takes != "baskets":
            return True
        rows = len(self.trial.context(job).data)
        least, most = (least_count(self.values[at], rows) for at in (first, last))
        return most - least + 1 >= _FEWEST_COUNTS

    def _at(self, position: int) -> Trial:
        return self.trial.at(**{self.name: self.values[position]})


def is_indexed(method: str, name: str) -> bool:
    """What the method declares, and any k or miner's threshold."""
    is_threshold = registry.FAMILIES[method] == "patterns" and name in _THRESHOLDS
    return is_threshold or name == "k" or name in registry.find(method).indexed


def sparing(job: Job, trial: Trial, *names: str) -> Job:
    """The job for a pass along `names`, of which the last changes fastest.

    Answers that are quick to give again are not kept, nor those that would push its readings out.
    """
    is_quick = names[-1] != "k" and is_indexed(trial.method, names[-1])
    # Each k is a fit of its own, which the slider will want again.
    if names != ("k",) and (is_quick or len(trial.data) > _KEPT_ROWS):
        return replace(job, cache=Passing(job.cache))
    return job


def main_groups(partition: Partition, strays_are_sought: bool = False) -> int:
    """How many groups there are beside crumbs, or 0 where the partition is no finding.

    A crumb has under a hundredth of the rows and under a tenth of those of the largest group.
    """
    sizes = np.bincount(partition.labels.astype(np.int32) - NOISE, minlength=2)
    strays, sizes, rows = sizes[0], sizes[1:], sizes.sum()
    if 2 * strays > rows or sizes.max() == 1:
        return 0
    count = int(np.count_nonzero(sizes >= min(rows / 100, sizes.max() / 10)))
    return count if count > 1 or (strays_are_sought and strays) else 0


def main_slider(job: Job, trial: Trial) -> str | None:
    """The first parameter that has a slider, or the one that was given in its place."""
    declared, context = registry.find(trial.method).params, trial.context(job)
    names = [name for name, spec in declared.items() if spec.slider and context.applies(name)]
    rivals = [name for name in names if declared[name].instead_of and context.is_given(name)]
    return next(iter(rivals + names), None)


def along(job: Job, data: Dataset, method: str, given: Mapping[str, object]) -> Course:
    """The parameter that was given several values, or else the stops of the main slider."""
    axes, declared = axes_of(method, given), registry.find(method).params
    if len(axes) > 1:
        raise ONE_AXIS.error(names=" and ".join(axes))
    trial = Trial(data, method, {name: v for name, v in given.items() if name not in axes})
    if axes:
        ((name, values),) = axes.items()
        trial.at(**{name: values[0]}).context(job)  # Refuses an unknown name.
        return Course(trial, name, values)
    if (slider := main_slider(job, trial)) is None:
        raise NO_SLIDER.error(method=method, known=", ".join(declared))
    return Course(trial.varying(slider), slider, trial.context(job).stops(slider))


def stable(job: Job, data: Dataset, method: str, given: Mapping[str, object]) -> pd.DataFrame:
    """A row for each stable stretch of one parameter, the one with the most settings first."""
    course = along(job, data, method, given)
    spec = registry.find(method).params[course.name]
    values: list[Any] = [spec.parse(value) for value in course.values]
    if spec.choices or spec.read or None in values:
        raise NOT_ORDERED.error(name=course.name)
    course = replace(course, values=sorted(set(values)))
    falling = {course.name: course.values[::-1]}
    passing, found = sparing(job, course.trial, course.name), {}
    for done, reading in enumerate(readings(passing, course.trial, falling, course.scores), 1):
        found[len(course.values) - done] = reading
        if course.limit(found) is not None:
            break
    return stretch_table(course, course.stretches(job, found))


def stretch_table(course: Course, stretches: Sequence[Stretch]) -> pd.DataFrame:
    values = course.values
    rows = [
        (
            course.name,
            values[s.first],
            values[s.last],
            values[s.middle],
            s.settings,
            s.count,
            s.agreement,
        )
        for s in sorted(stretches, key=lambda stretch: -stretch.settings)
    ]
    names = ["parameter", "low", "high", "middle", "settings", "count", AGREEMENT]
    return pd.DataFrame(rows, columns=names).drop(columns=["count"] * (course.family == "maps"))


def _idle(job: Job) -> Job:
    """A job that raises `CancelledError` rather than compute a stage."""
    return Job(job.cache, is_cancelled=lambda: True)


def _thinned(footprint: Any) -> Any:
    if not isinstance(footprint, Partition):
        return footprint
    return Partition(footprint.labels[sampled_rows(len(footprint.labels), _JUDGED_ROWS)])


def _runs(
    positions: Sequence[int], agreement: Callable[[int, int], float], family: str
) -> list[tuple[int, int]]:
    """Runs of consecutive positions in which all pairs agree. The longest take their pick."""
    # For each position, where the longest run that ends there starts.
    starts: dict[int, int] = {}
    for last in positions:
        first, bound = last, starts.get(last - 1, last)
        while first > bound and agreement(first - 1, last) >= ALIKE[family]:
            first -= 1
        starts[last] = first
    runs = []
    while starts:
        last = max(starts, key=lambda end: end - starts[end])
        first = starts[last]
        if last - first + 1 < FEWEST_SETTINGS[family]:
            break
        runs.append((first, last))
        before = {end: start for end, start in starts.items() if end < first}
        starts = before | {end: max(start, last + 1) for end, start in starts.items() if end > last}
    return sorted(runs)


def _lowest(first: int, last: int, agreement: Callable[[int, int], float]) -> float:
    return min(
        agreement(one, other) for other in range(first, last + 1) for one in range(first, other)
    )
