"""The heat map of two parameters."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components.setting_grid import Side, setting_grid
from clusterdeck.components.strip import COUNTS
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.sensitivity.course import (
    Course,
    is_indexed,
)
from clusterdeck.engine.sweep import AGREEMENT, Axes, Trial, rows_of
from clusterdeck.pages.sensitivity import passes, tables
from clusterdeck.pages.sensitivity.scene import Mode, Scene
from clusterdeck.pages.sensitivity.tables import Rows

# The columns and lines of a heat map, along a parameter that an index answers and along another.
_COLUMNS, _LINES = {True: 20, False: 8}, {True: 11, False: 8}


def _draw_grid(scene: Scene) -> None:
    view = scene.view
    trial, across, up, axes = _grid(scene)
    score, score_list = _score(scene, axes)
    lists = [scene.chooser("vary", "Vary", list(scene.variable), across.name)]
    lists += [scene.chooser("against", "Against", _partners(scene), up.name), score_list]
    view.write("toolbar", Markup().join(lists))
    view.write("headline", f"{scene.title(score)} by {across.name} and {up.name}")
    scores = _grid_scores(scene, score)

    def plot(rows: Rows) -> None:
        shape = [len(values) for values in axes.values()]
        cells, notes = np.full(shape, math.nan), np.full(shape, "", object)
        if len(rows) < cells.size:
            # While a moved slider's line is computed, the cells after it stay on screen.
            for place, row in _known(scene, trial, axes, scores):
                cells[place] = passes.column([row], score)[0]
        cells.flat[: len(rows)] = passes.column(rows, score)
        notes.flat[: len(rows)] = [_note(scene, row, score) for row in rows]
        if next(iter(axes)) == across.name:
            cells, notes = cells.T, notes.T
        drawn = setting_grid(across, up, cells, scene.title(score), score in COUNTS, notes.tolist())
        view.plot("main-graph", drawn)

    rows = passes.tabulated(scene, trial, axes, passes.gather(scene, trial, axes, scores, plot))
    plot(rows)
    about = "Click a cell to use its setting."
    if score == AGREEMENT:
        measure = passes.AGREEMENTS[scene.family]
        about += f" Each is compared with those to its left and below: {measure}."
    gaps = tables.gap_list(rows, [across.name, up.name])
    view.write("details", Markup('<p class="hint">{}</p>{}').format(about, gaps))
    scene.painted(vary=across.name, against=up.name)


def _known(
    scene: Scene, trial: Trial, axes: Axes, scores: tuple[str, ...]
) -> Iterator[tuple[tuple[int, int], dict[str, Any]]]:
    """The place and scores of each cell that is in the cache."""
    (outer, lines), (inner, values) = axes.items()
    for line, value in enumerate(lines):
        course = Course(trial.at(**{outer: value}), inner, values)
        for at, reading in course.known(scene.view.job, scores).items():
            yield (line, at), dict(reading.scores)


def _grid_download(scene: Scene) -> Table:
    trial, _, _, axes = _grid(scene)
    score = _score(scene, axes)[0]
    found = passes.gather(scene, trial, axes, _grid_scores(scene, score))
    return pd.DataFrame(rows_of(axes, found))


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
    # A range that was asked for is not stretched to reach the slider.
    if not scene.range.is_set or across.place is not None:
        across = _through_here(across)
    up = _through_here(scene.side(trial, names[1], _LINES[quick[1]], is_ranged=False))
    # The parameter that an index answers changes fastest, so that each index is built once.
    order = (across, up) if quick[1] and not quick[0] else (up, across)
    return trial, across, up, {side.name: side.values for side in order}


def _through_here(side: Side) -> Side:
    """With the slider's value in place of the nearest. The others stay, and so stay cached."""
    if not all(isinstance(value, int | float) for value in (side.here, *side.values)):
        return side
    nearest = min(side.values, key=lambda value: abs(value - side.here))
    return replace(side, values=[side.here if each == nearest else each for each in side.values])


def _score(scene: Scene, axes: Axes) -> tuple[str, Markup]:
    """The count, unless an axis dictates it."""
    dictated = scene.family == "clusters" and "k" in axes
    count = passes.COUNT_SCORES.get(scene.family, "count")
    return scene.choose_score("silhouette" if dictated else count)


def _grid_scores(scene: Scene, score: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*Course(scene.trial, "", ()).scores, score]))


def _note(scene: Scene, row: Mapping[str, Any], shown: str) -> str:
    others = [name for name in _grid_scores(scene, shown) if name not in (shown, "complete")]
    return tables.gap(row) or "\n".join(
        f"{scene.title(n)}: {tables.score_text(row, n)}" for n in others
    )


GRID = Mode(
    "grid", "Heat map", _draw_grid, _grid_download, suits=lambda scene: bool(_partners(scene))
)
