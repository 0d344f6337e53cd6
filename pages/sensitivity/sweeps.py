"""The sweep of one parameter."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.setting_grid import Side
from clusterdeck.components.strip import COUNTS, stretch_text, value_text
from clusterdeck.components.sweep_plot import Panel, sweep_plot
from clusterdeck.engine import registry
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.sensitivity.course import (
    Course,
    Stretch,
    is_indexed,
    stretch_table,
)
from clusterdeck.engine.sweep import AGREEMENT, Reading, rows_of
from clusterdeck.pages.sensitivity import passes, tables
from clusterdeck.pages.sensitivity.scene import Mode, Scene
from clusterdeck.pages.sensitivity.tables import Rows

_ALL_STOPS = 200
_COSTLY_STOPS = 12
_FIRST_SCORES = {"clusters": "silhouette", "networks": "modularity", "maps": "trustworthiness"}


def _draw_sweep(scene: Scene) -> Callable[[Job], None]:
    view, (course, side) = scene.view, _course(scene)
    score, score_list = _sweep_score(scene, course)
    view.write(
        "toolbar", scene.chooser("vary", "Vary", list(scene.variable), side.name) + score_list
    )
    axes = {side.name: side.values}

    def plot(rows: Rows, scored: Rows = (), stretches: Sequence[Stretch] = ()) -> None:
        panels = _panels(scene, course, score, rows, scored)
        view.plot(
            "main-graph", sweep_plot(side, panels, stretches, tables.gaps(rows), _is_ordered(scene))
        )

    view.write("headline", f"Varying {side.name}")
    found = passes.gather(scene, course.trial, axes, course.scores, plot)
    rows, stretches = (
        passes.tabulated(scene, course.trial, axes, found),
        _stretches(scene, course, found),
    )
    view.write("headline", _headline(scene, course, stretches))
    view.write("details", _findings(scene, course, stretches, rows))
    scored = found if score in course.scores else passes.cached(scene, course.trial, axes, (score,))
    plot(rows, passes.tabulated(scene, course.trial, axes, scored), stretches)
    scene.painted(vary=side.name)

    def add_score(job: Job) -> None:
        def show(scored: Rows) -> None:
            plot(rows, scored, stretches)
            view.screen.ready()

        if len(scored) < len(rows):
            idle = replace(scene, view=replace(view, job=job))
            show(list(rows_of(axes, passes.gather(idle, course.trial, axes, (score,), show))))

    return add_score


def _sweep_download(scene: Scene) -> Table:
    course, side = _course(scene)
    axes = {side.name: side.values}
    found = passes.gather(scene, course.trial, axes, course.scores)
    if scene.view.query.get("table") == "stable":
        return stretch_table(course, _stretches(scene, course, found))
    score = _sweep_score(scene, course)[0]
    scored = found if score in course.scores else passes.gather(scene, course.trial, axes, (score,))
    pairs = zip(rows_of(axes, found), rows_of(axes, scored), strict=True)
    return pd.DataFrame({**row, **more} for row, more in pairs)


def _course(scene: Scene) -> tuple[Course, Side]:
    name = scene.across
    trial = scene.trial.varying(name)
    most = _ALL_STOPS if is_indexed(trial.method, name) else _COSTLY_STOPS
    side = scene.side(trial, name, most)
    return Course(trial, name, side.values), side


def _sweep_score(scene: Scene, course: Course) -> tuple[str, Markup]:
    always = ("clusters", "noise_share", "communities", "count", "neighbor_recall")
    shown = always + (AGREEMENT,) * (AGREEMENT in course.scores)
    return scene.choose_score(_FIRST_SCORES.get(scene.family, AGREEMENT), shown)


def _is_ordered(scene: Scene) -> bool:
    spec = scene.variable[scene.across]
    return not (spec.choices or spec.read or spec.name == "seed")


def _stretches(scene: Scene, course: Course, found: Sequence[Reading]) -> list[Stretch]:
    return course.stretches(scene.view.job, dict(enumerate(found))) if _is_ordered(scene) else []


def _panels(scene: Scene, course: Course, score: str, rows: Rows, scored: Rows) -> list[Panel]:
    def panel(name: str, source: Rows, behind: Any = None) -> Panel:
        if name == AGREEMENT:
            hint = f"with the setting before: {passes.AGREEMENTS[scene.family]}"
        else:
            hint = (reading := scene.found.scores.declared[name].reading) and f"({reading})"
        values = [math.nan if at in gaps else v for at, v in enumerate(passes.column(source, name))]
        hint += " – computing…" * (len(values) < len(course.values))
        return Panel(scene.title(name), hint, values, name in COUNTS, behind)

    gaps = tables.gaps(rows)
    noise, strays = passes.column(rows, "noise_share"), registry.find(scene.found.method).strays
    behind = (strays.capitalize(), noise) if any(share > 0 for share in noise) else None
    count = panel(passes.COUNT_SCORES.get(scene.family, "count"), rows, behind)
    panels = [count] * (course.name != "k" or behind is not None)
    panels.append(panel(score, rows if score in course.scores else scored))
    return panels + ([panel(AGREEMENT, rows)] if AGREEMENT in course.scores else [])


def _headline(scene: Scene, course: Course, stretches: Sequence[Stretch]) -> str:
    name = course.name
    here: Any = scene.found.params[name]
    if not _is_ordered(scene) or name == "k" or here is None:
        return f"Varying {name}"
    for stretch in stretches:
        if course.values[stretch.first] <= here <= course.values[stretch.last]:
            return f"Stable for {name} {stretch_text(course, stretch)}"
    if not course.values[0] <= here <= course.values[-1]:
        return f"{name} {value_text(here)} lies outside this range"
    above = bisect_left(course.values, here)
    beside = [s for s in stretches if here not in course.values and above in (s.first, s.last + 1)]
    if beside:
        nearest = min(beside, key=lambda s: abs(course.values[min(above, s.last)] - here))
        return f"Next to the stable {stretch_text(course, nearest)}"
    return f"{name} {value_text(here)} lies in no stable stretch"


def _findings(scene: Scene, course: Course, stretches: Sequence[Stretch], rows: Rows) -> Markup:
    """The stable stretches. Where there can be none, every setting with its scores."""
    here = scene.found.params[course.name]
    if not _is_ordered(scene) or course.name == "k":
        table = tables.settings(course, rows, scene.title, here)
    else:
        table = tables.stretches(course, stretches, scene.range.is_set, here)
    if stretches:
        scene.view.write("tables", readouts.table_menu(["stable"]))
    return tables.gap_list(rows, [course.name]) + table


SWEEP = Mode("sweep", "Sweep", _draw_sweep, _sweep_download)
