"""How far cases get through one pattern, and how long they take from step to step."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.reshaping import near_names
from clusterdeck.engine.patterns.journeys.labels import Cohort, Label
from clusterdeck.engine.patterns.sequential.coded import Moves
from clusterdeck.engine.patterns.sequential.matching import Match, match
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job, stage

UNKNOWN_STEP = Problem(
    "The pattern names {name!r}, but there is no such event. Try {near}. Write a pattern as "
    '"a -> b + c", or in Python as a list of steps.'
)

Steps = tuple[tuple[str, ...], ...]

_SEPARATOR = re.compile(r"(→|->|\+)")
# A name may hold so many separators of its own.
_MOST_WITHIN = 20


@dataclass(frozen=True, slots=True)
class Stage:
    label: Label
    count: int
    # Of the time since the step before, or of the steps if there are no times. NaN for the first.
    quartiles: tuple[float, float, float]


def read_pattern(
    names: tuple[str, ...], pattern: str | Iterable[Any], strict: bool = True
) -> Steps:
    """From a list of steps, or from text such as `a -> b + c`. If `strict`, of known events."""
    known = {name.strip(): name for name in names} | {name: name for name in names}
    listed = _split(known, pattern) if isinstance(pattern, str) else list(pattern) or [""]
    several = list, tuple, set, frozenset
    steps = [[str(n) for n in (step if isinstance(step, several) else [step])] for step in listed]
    for name in (name for step in steps for name in step or [""] if strict and name not in known):
        raise UNKNOWN_STEP.error(name=name, near=near_names(names, name))
    return tuple(tuple(sorted({known.get(name, name) for name in step})) for step in steps)


def _split(known: dict[str, str], text: str) -> list[list[str]]:
    """The longest known name wins, so that "C++" or "a->b" can be an event."""
    pieces, at = ["→", *_SEPARATOR.split(text)], 1
    steps: list[list[str]] = []
    while at < len(pieces):
        stops = range(min(len(pieces), at + 1 + 2 * _MOST_WITHIN), at, -2)
        stop = next((s for s in stops if "".join(pieces[at:s]).strip() in known), at + 1)
        steps += [[]] if pieces[at - 1] != "+" else []
        steps[-1].append("".join(pieces[at:stop]).strip())
        at = stop + 1
    return steps


@stage
def matched(job: Job, sequences: Sequences, steps: Steps, timing: Timing) -> Match:
    return match(job, sequences, Moves.of(sequences.names, [steps])[0], timing)


def cases_holding(
    job: Job, sequences: Sequences, cohort: Cohort, steps: Steps, timing: Timing
) -> Indices:
    return cohort.rows[matched(job, sequences, steps, timing).holds[cohort.rows]]


@stage
def funnel(
    job: Job, sequences: Sequences, cohort: Cohort, steps: Steps, timing: Timing
) -> tuple[Stage, ...]:
    """A stage counts the cases that hold the pattern up to there, each by its earliest match."""
    found, stages = matched(job, sequences, steps, timing), []
    for step, events in enumerate(steps):
        rows = cohort.rows[found.reached[cohort.rows] > step]
        low = middle = high = np.nan
        if step and len(rows):
            ends = np.array([found.lasts[rows, step - 1], found.firsts[rows, step]])
            early, late = ends if sequences.times is None else sequences.times[ends]
            low, middle, high = np.quantile(late - early, (0.25, 0.5, 0.75)).tolist()
        stages.append(Stage(Label("event", events), len(rows), (low, middle, high)))
    return tuple(stages)
