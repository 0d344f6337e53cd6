"""The cluster flow: which groups split and merge along a parameter."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.cluster_flow import cluster_flow
from clusterdeck.components.small_table import small_table
from clusterdeck.components.strip import value_text
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.sensitivity.course import Course
from clusterdeck.engine.sensitivity.flow import STEPS, Step, flow_table, steps_along, telling_values
from clusterdeck.engine.sensitivity.ranges import sweep_values
from clusterdeck.pages.sensitivity.scene import Mode, Scene

_ALL_STOPS = 200
_MOST_STEPS = 30
_TOLD_EVENTS = 3


def _draw(scene: Scene) -> None:
    view, name = scene.view, scene.across
    view.write("toolbar", scene.chooser("vary", "Vary", list(scene.variable), name))
    view.write("headline", f"Splits and mergers along {name}")
    steps = _steps(scene)
    view.plot(
        "main-graph", cluster_flow(name, steps, view.size, scene.found.params[name], scene.slots)
    )
    lines = [
        [
            readouts.button(
                f"{value_text(s.start)} → {value_text(s.end)}", name, value_text(s.end)
            ),
            _story(s),
        ]
        for s in steps
    ]
    view.write(
        "details",
        Markup('<div class="words">{}</div>').format(small_table([name, "What happens"], lines)),
    )
    scene.painted(vary=name)


def _download(scene: Scene) -> Table:
    return flow_table(scene.across, _steps(scene))


def _steps(scene: Scene) -> list[Step]:
    job, name, span = scene.view.job, scene.across, scene.range
    trial, count = scene.trial.varying(name), min(span.steps or STEPS, _MOST_STEPS)
    if not span.is_set and scene.variable[name].slider:
        course = Course(trial, name, sweep_values(job, trial, name, _ALL_STOPS))
        values = telling_values(job, course, scene.found.params[name], count)
        return steps_along(job, replace(course, values=values))
    values = sweep_values(job, trial, name, count, span.start, span.end)
    return steps_along(job, Course(trial, name, values))


def _all_of(groups: Sequence[int]) -> str:
    """With a comma alone, "0, 1; 1,717 of the rows" reads as a row of numbers."""
    return listed(map(str, groups), " and ")


def _story(step: Step) -> str:
    """The step's largest events, in words."""
    events, told = step.events(), []

    def kin(event: str, ends: Indices, others: Indices) -> Iterator[tuple[int, int, Sequence[int]]]:
        part = (events == event) | (events == "regroups")
        rows = np.bincount(ends[events == event], step.rows[events == event])
        for group in np.argsort(-rows, kind="stable")[: min(np.count_nonzero(rows), _TOLD_EVENTS)]:
            yield int(rows[group]), int(group), others[part & (ends == group)].tolist()

    for rows, group, parts in kin("splits", step.sources, step.targets):
        told.append((rows, f"{group} splits into {_all_of(parts)}"))
    for rows, group, parts in kin("merges", step.targets, step.sources):
        told.append((rows, f"{_all_of(parts)} merge into {group}"))
    said = [text for _, text in sorted(told, reverse=True)[:_TOLD_EVENTS]]
    endings = {"regroups": "regroup", "from noise": "leave the noise", "to noise": "become noise"}
    for event, ending in endings.items():
        if rows := int(step.rows[events == event].sum()):
            said.append(f"{rows:,} of the rows {ending}")
    return "; ".join(said) or "The groups stay."


FLOW = Mode("flow", "Flow", _draw, _download, suits=Scene.has_groups)
