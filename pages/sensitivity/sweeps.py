"""The sweep of one parameter, and the heat map of two."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.setting_grid import Side, setting_grid
from clusterdeck.components.strip import COUNTS, stretch_text, value_text
from clusterdeck.components.sweep_plot import Panel, sweep_plot
from clusterdeck.engine import registry
from clusterdeck.engine.export.tables import frame_csv
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.sensitivity.course import (
    Course,
    Stretch,
    is_indexed,
    sparing,
    stretch_table,
)
from clusterdeck.engine.sweep import AGREEMENT, Axes, Reading, Trial, readings, rows_of
from clusterdeck.pages.sensitivity import tables
from clusterdeck.pages.sensitivity.scene import Mode, Scene
from clusterdeck.pages.sensitivity.tables import Rows

_ALL_STOPS = 200
_COSTLY_STOPS = 12
# The columns and lines of a heat map, along a parameter that an index answers and along another.
_COLUMNS, _LINES = {True: 20, False: 8}, {True: 11, False: 8}
_REDRAW_SECONDS = 0.5
_FIRST_SCORES = {"clusters": "silhouette", "networks": "modularity", "maps": "trustworthiness"}
_COUNT_SCORES = {"clusters": "clusters", "networks": "communities", "maps": "neighbor_recall"}
_AGREEMENTS = {
    "clusters": "adjusted Rand index",
    "networks": "adjusted Rand index",
    "maps": "share of neighbours in common",
    "patterns": "share of patterns in common",
}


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
    found = _gather(scene, course.trial, axes, course.scores, plot)
    rows, stretches = list(rows_of(axes, found)), _stretches(scene, course, found)
    view.write("headline", _headline(scene, course, stretches))
    view.write("details", _findings(scene, course, stretches, rows))
    scored = _cached(scene, course.trial, axes, (score,))
    plot(rows, list(rows_of(axes, scored)), stretches)
    scene.painted(vary=side.name)

    def add_score(job: Job) -> None:
        def show(scored: Rows) -> None:
            plot(rows, scored, stretches)
            view.screen.ready()

        if len(scored) < len(rows):
            idle = replace(scene, view=replace(view, job=job))
            show(list(rows_of(axes, _gather(idle, course.trial, axes, (score,), show))))

    return add_score


def _sweep_csv(scene: Scene) -> Iterator[str]:
    course, side = _course(scene)
    axes = {side.name: side.values}
    found = _gather(scene, course.trial, axes, course.scores)
    if scene.view.query.get("table") == "stable":
        return frame_csv(stretch_table(course, _stretches(scene, course, found)))
    scored = _gather(scene, course.trial, axes, (_sweep_score(scene, course)[0],))
    pairs = zip(rows_of(axes, found), rows_of(axes, scored), strict=True)
    return frame_csv(pd.DataFrame({**row, **more} for row, more in pairs))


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
            hint = f"with the setting before: {_AGREEMENTS[scene.family]}"
        else:
            hint = (reading := scene.found.scores.declared[name].reading) and f"({reading})"
        values = [math.nan if at in gaps else v for at, v in enumerate(_column(source, name))]
        hint += " – computing…" * (len(values) < len(course.values))
        return Panel(scene.title(name), hint, values, name in COUNTS, behind)

    gaps = tables.gaps(rows)
    noise, strays = _column(rows, "noise_share"), registry.find(scene.found.method).strays
    behind = (strays.capitalize(), noise) if any(share > 0 for share in noise) else None
    count = panel(_COUNT_SCORES.get(scene.family, "count"), rows, behind)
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
    above = bisect_left(course.values, here)
    if here not in course.values and any(above in (s.first, s.last + 1) for s in stretches):
        return f"{name} {value_text(here)} lies at the edge of a stable stretch"
    return f"{name} {value_text(here)} lies in no stable stretch"


def _findings(scene: Scene, course: Course, stretches: Sequence[Stretch], rows: Rows) -> Markup:
    """The stable stretches. Where there can be none, every setting with its scores."""
    if not _is_ordered(scene) or course.name == "k":
        table = tables.settings(course, rows, scene.title)
    else:
        table = tables.stretches(course, stretches, scene.range.is_set)
    if stretches:
        scene.view.write("tables", readouts.table_menu(["stable"]))
    return tables.gap_list(rows, [course.name]) + table


def _draw_grid(scene: Scene) -> None:
    view = scene.view
    trial, across, up, axes = _grid(scene)
    score, score_list = scene.choose_score(_COUNT_SCORES.get(scene.family, "count"))
    lists = [scene.chooser("vary", "Vary", list(scene.variable), across.name)]
    lists += [scene.chooser("against", "Against", _partners(scene), up.name), score_list]
    view.write("toolbar", Markup().join(lists))
    view.write("headline", f"{scene.title(score)} by {across.name} and {up.name}")
    scores = _grid_scores(scene, score)

    def plot(rows: Rows) -> None:
        shape, total = (
            [len(values) for values in axes.values()],
            len(across.values) * len(up.values),
        )
        cells, notes = np.full(total, math.nan), np.full(total, "", object)
        cells[: len(rows)] = _column(rows, score)
        notes[: len(rows)] = [_note(scene, row, score) for row in rows]
        turned = [
            each.reshape(shape) if next(iter(axes)) == up.name else each.reshape(shape).T
            for each in (cells, notes)
        ]
        drawn = setting_grid(
            across, up, turned[0], scene.title(score), score in COUNTS, turned[1].tolist()
        )
        view.plot("main-graph", drawn)

    rows = list(rows_of(axes, _gather(scene, trial, axes, scores, plot)))
    plot(rows)
    about = "Click a cell to use its setting."
    if score == AGREEMENT:
        about += f" Each is compared with those to its left and below: {_AGREEMENTS[scene.family]}."
    gaps = tables.gap_list(rows, [across.name, up.name])
    view.write("details", Markup("<p>{}</p>{}").format(about, gaps))
    scene.painted(vary=across.name, against=up.name)


def _grid_csv(scene: Scene) -> Iterator[str]:
    trial, _, _, axes = _grid(scene)
    score = scene.choose_score(_COUNT_SCORES.get(scene.family, "count"))[0]
    found = _gather(scene, trial, axes, _grid_scores(scene, score))
    return frame_csv(pd.DataFrame(rows_of(axes, found)))


def _partners(scene: Scene) -> list[str]:
    """The parameters that can be given together with the one across."""
    own, variable = scene.across, scene.variable
    return [
        n
        for n, spec in variable.items()
        if own not in (n, spec.instead_of) and variable[own].instead_of != n
    ]


def _grid(scene: Scene) -> tuple[Trial, Side, Side, Axes]:
    names = scene.across, scene.view.option("against", _partners(scene))
    trial = scene.trial.varying(*names)
    quick = [is_indexed(trial.method, name) for name in names]
    across = scene.side(trial, names[0], _COLUMNS[quick[0]])
    up = scene.side(trial, names[1], _LINES[quick[1]], is_ranged=False)
    # The parameter that an index answers changes fastest, so that each index is built once.
    order = (across, up) if quick[1] and not quick[0] else (up, across)
    return trial, across, up, {side.name: side.values for side in order}


def _grid_scores(scene: Scene, score: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*Course(scene.trial, "", ()).scores, score]))


def _note(scene: Scene, row: Mapping[str, Any], shown: str) -> str:
    others = [name for name in _grid_scores(scene, shown) if name not in (shown, "complete")]
    return tables.gap(row) or "\n".join(
        f"{scene.title(n)}: {tables.score_text(row, n)}" for n in others
    )


def _gather(
    scene: Scene,
    trial: Trial,
    axes: Axes,
    scores: tuple[str, ...],
    show: Callable[[Rows], None] | None = None,
) -> list[Reading]:
    """Every setting's reading. While that takes time, `show` draws the rows so far."""
    job, found = sparing(scene.view.job, trial, list(axes)[-1]), []
    shown_at = time.monotonic()
    for reading in readings(job, trial, axes, scores, gaps=True):
        found.append(reading)
        if show and time.monotonic() - shown_at > _REDRAW_SECONDS:
            show(list(rows_of(axes, found)))
            scene.view.screen.ready()
            shown_at = time.monotonic()
    return found


def _cached(scene: Scene, trial: Trial, axes: Axes, scores: tuple[str, ...]) -> list[Reading]:
    """The leading readings that need no work."""
    ((name, values),) = axes.items()
    found = Course(trial, name, values).known(scene.view.job, scores)
    return [found[at] for at in takewhile(found.__contains__, range(len(values)))]


def _column(rows: Rows, score: str) -> list[float]:
    return [math.nan if tables.gap(row) else float(row.get(score, math.nan)) for row in rows]


SWEEP = Mode("sweep", "Sweep", _draw_sweep, _sweep_csv)
GRID = Mode("grid", "Heat map", _draw_grid, _grid_csv, suits=lambda scene: bool(_partners(scene)))
