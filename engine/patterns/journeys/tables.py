"""Flows, transitions, states, a funnel, its cases, the next step and typical journeys, by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.params import Context, Param, declared, param
from clusterdeck.engine.patterns.journeys import frames
from clusterdeck.engine.patterns.journeys.drawing import Drawing, anchor_of, shape_of
from clusterdeck.engine.patterns.journeys.flows import step_flows
from clusterdeck.engine.patterns.journeys.following import PLACES, following, prefix_of, seen_part
from clusterdeck.engine.patterns.journeys.funnel import Steps, cases_holding, funnel, read_pattern
from clusterdeck.engine.patterns.journeys.labels import Cohort, everyone, labels
from clusterdeck.engine.patterns.journeys.states import Timeline, states
from clusterdeck.engine.patterns.journeys.transitions import transitions
from clusterdeck.engine.patterns.journeys.typical import typical
from clusterdeck.engine.patterns.sequential.timing import Timing, contiguous_param, timing_param
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe.setting import is_several
from clusterdeck.engine.running.jobs import Job

UNKNOWN_JOURNEY_TABLE = Problem("There is no table of journeys called {name!r}. Use {known}.")
NO_PATTERN = Problem('A funnel needs a pattern, such as "search -> cart -> buy".')
TOO_MANY_GROUPS = Problem(
    "by needs a column with at most {most} values, and {name} has {count:,}. Choose another."
)

_MOST_GROUPS = 100
_MOST_STATES, _MOST_STEPS, _TIMES = 1000, 1000, 100


@dataclass(frozen=True, slots=True)
class _Asking:
    minsup: float = param(
        0.0,
        label="Min support",
        help="Events in a smaller share of the cases go under other.",
        legal=(0, 1),
    )
    by: str = param(None, label="Compare by", help="A column that splits the cases.", read=str)
    pattern: str = param(
        None, label="Pattern", help="Steps such as a -> b + c.", read=lambda steps: steps
    )
    prefix: str = param(
        None, label="Prefix", help="The steps so far, such as a -> b + c.", read=lambda steps: steps
    )
    place: str = param("anywhere", label="Place", help="Where the prefix is.", choices=PLACES)
    contiguous: str = contiguous_param()
    min_gap: str | None = timing_param("min_gap")
    max_gap: str | None = timing_param("max_gap")
    window: str | None = timing_param("window")
    max_span: str | None = timing_param("max_span")


def _flows(context: Context[Sequences], cohort: Cohort) -> pd.DataFrame:
    shape = shape_of(context, context["minsup"])
    return frames.flow_frame(context.data, step_flows(context.job, context.data, cohort, shape))


def _transitions(context: Context[Sequences], cohort: Cohort) -> pd.DataFrame:
    job, sequences = context.job, context.data
    found = transitions(job, sequences, cohort, len(labels(job, sequences)))
    return frames.transition_frame(sequences, found)


def _states(context: Context[Sequences], cohort: Cohort) -> pd.DataFrame:
    axis = context["axis"]
    timeline = Timeline(anchor_of(context), axis, _MOST_STEPS if axis == "step" else _TIMES, 1)
    found = states(context.job, context.data, cohort, timeline, _MOST_STATES)
    return frames.state_frame(context.data, found, timeline)


def _funnel(context: Context[Sequences], cohort: Cohort) -> pd.DataFrame:
    if context["pattern"] is None:
        raise NO_PATTERN.error()
    stages = funnel(context.job, context.data, cohort, *_sought(context))
    return frames.funnel_frame(context.data, stages, len(cohort))


def _cases(context: Context[Sequences], cohort: Cohort) -> pd.DataFrame:
    rows = cohort.rows
    if context["pattern"] is not None:
        rows = cases_holding(context.job, context.data, cohort, *_sought(context))
    return frames.case_frame(context.data, rows)


def _next(context: Context[Sequences], cohort: Cohort) -> pd.DataFrame:
    job, sequences, given = context.job, context.data, context["prefix"]
    given = list(given) if is_several(given) else "" if given is None else str(given).strip()
    steps = read_pattern(sequences.names, given, strict=False) if given else ()
    prefix = seen_part(job, sequences, cohort, prefix_of(steps, context["place"]))
    found = following(job, sequences, cohort, prefix)
    return frames.next_frame(sequences, labels(job, sequences), found)


def _typical(context: Context[Sequences], cohort: Cohort) -> pd.DataFrame:
    found = typical(context.job, context.data, cohort)
    return frames.typical_frame(context.data, found, len(cohort))


def _sought(context: Context[Sequences]) -> tuple[Steps, Timing]:
    return read_pattern(context.data.names, context["pattern"]), Timing.of(context)


_MATCHING = "pattern", "contiguous", "min_gap", "max_gap", "window", "max_span"
_TABLES = {
    "flows": (_flows, ("anchor", "anchor_event", "depth", "width", "minsup")),
    "transitions": (_transitions, ()),
    "states": (_states, ("anchor", "anchor_event", "axis")),
    "funnel": (_funnel, _MATCHING),
    "cases": (_cases, _MATCHING),
    "next": (_next, ("prefix", "place")),
    "typical": (_typical, ()),
}
NAMES = tuple(_TABLES)


def params_of(name: str) -> dict[str, Param]:
    if name not in _TABLES:
        raise UNKNOWN_JOURNEY_TABLE.error(name=name, known=", ".join(NAMES))
    every = declared(Drawing) | declared(_Asking)
    every["anchor"] = replace(every["anchor"], help="Where the cases are lined up.")
    every["axis"] = replace(every["axis"], help="What the states are counted along.")
    return {each: every[each] for each in (*_TABLES[name][1], "by")}


def journey_frame(
    job: Job,
    sequences: Sequences,
    name: str,
    given: Mapping[str, object],
    cohorts: Sequence[Cohort] = (),
) -> pd.DataFrame:
    """For each of `cohorts`; without them for each value of `by`, or else for all cases."""
    context = Context(job, sequences, params_of(name), given)
    if misfit := context.misfit():
        raise misfit[1]
    cohorts = cohorts or _split(sequences, context["by"])
    return frames.by_group(cohorts, partial(_TABLES[name][0], context))


def _split(sequences: Sequences, by: str | None) -> list[Cohort]:
    if by is None:
        return [everyone(sequences)]
    trait = sequences.traits[by]
    if len(trait.levels) > _MOST_GROUPS:
        raise TOO_MANY_GROUPS.error(most=_MOST_GROUPS, name=trait.name, count=len(trait.levels))
    names = *trait.levels, "(unknown)"
    members = (np.flatnonzero(trait.codes == code) for code in (*range(len(trait.levels)), -1))
    return [Cohort(name, rows) for name, rows in zip(names, members, strict=True) if len(rows)]


def _of_result(name: str, job: Job, sequences: Sequences, params: object) -> pd.DataFrame:
    return journey_frame(job, sequences, name, {})


# For `Method.tables`: those that need no pattern, at their defaults.
TABLES: dict[str, Callable[[Job, Sequences, Any], pd.DataFrame]] = {
    name: partial(_of_result, name) for name in ("flows", "transitions", "states")
}
