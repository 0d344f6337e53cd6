"""A pattern of levels, drawn on the series that it was found in."""

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import blank
from clusterdeck.components.journeys import streams
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.underlying import Binned
from clusterdeck.engine.patterns.windowed.matches import cases_of
from clusterdeck.pages.journeys import events
from clusterdeck.pages.journeys.matches import (
    Shown,
    clock_of,
    key_of,
    match_table,
    moment,
    nearest,
    shown_in,
    span_of,
)
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene
from clusterdeck.pages.view import Facts

# The URL parameter that names the series to draw, where each is a case.
SERIES = "curve"
_MOST_CURVES, _OFFERED = 4, 500


def _series(scene: Scene, binned: Binned, shown: Shown) -> tuple[list[int], Indices, Markup]:
    """The series to draw, the matches in them, and a list to choose another from."""
    if binned.series is None:
        every = range(len(binned.curves.names))
        own = [at for at in every if set(binned.level_names[at]) & set(shown.events)]
        return (own or list(every))[:_MOST_CURVES], shown.matches, Markup()
    cases = cases_of(scene.sequences, shown.matches)
    counts = np.bincount(cases, minlength=len(binned.series))
    asked = scene.view.query.get(SERIES, "")
    offered = np.argsort(-counts, kind="stable")[:_OFFERED].tolist()
    case = int(asked) if asked.isdecimal() and float(asked) < len(counts) else offered[0]
    names = {
        str(c): f"{binned.curves.names[binned.series[c]]} ({counts[c]:,})" for c in (*offered, case)
    }
    chooser = readouts.chooser(SERIES, "Series to draw", names, str(case))
    return [int(binned.series[case])], shown.matches[cases == case], chooser


def _curve(binned: Binned, series: int, names: tuple[str, ...]) -> streams.Curve:
    curves, own = binned.curves, binned.level_names[series]
    known, name = ~np.isnan(curves.values[series]), curves.names[series]
    return streams.Curve(
        name,
        curves.times[known],
        curves.values[series, known],
        binned.resumes[series, known],
        [level.removeprefix(f"{name}=") for level in own],
        binned.floors[series],
        [at for at, event in enumerate(names) if event in own],
    )


def _curves(scene: Scene) -> Drawn:
    binned, shown = scene.sequences.binned, shown_in(scene)
    assert binned is not None
    chosen, matches, chooser = _series(scene, binned, shown)
    curves = [c for c in (_curve(binned, at, shown.events) for at in chosen) if len(c.times)]
    span, times = (
        span_of(scene, binned.curves.times, binned.curves.time_name),
        clock_of(scene)[matches],
    )
    figure = streams.curve_plot(curves, times, span) if curves else blank("It has no values.")
    tools = chooser + events.level_choosers(scene.view)
    return Drawn(figure, key_of(scene, shown, times, span), tools)


def _curve_facts(scene: Scene, at: tuple[float, float]) -> Facts:
    binned = scene.sequences.binned
    assert binned is not None
    curves = binned.curves
    point = nearest(curves.times, span_of(scene, curves.times, ""), at[0])
    facts = [(curves.time_name, moment(curves.times[point], curves.dated))]
    for series in _series(scene, binned, shown_in(scene))[0]:
        value, level = float(curves.values[series, point]), binned.levels[series, point]
        name = curves.names[series]
        word = binned.level_names[series][level].removeprefix(f"{name}=") if level >= 0 else ""
        facts.append((name, f"{value:,.6g} {word}" if value == value else "no value"))
    return facts


CURVE = Picture(
    "curve",
    "Curve",
    _curves,
    suits=lambda scene: scene.sequences.binned is not None and scene.is_ordered,
    table=match_table,
    hover=_curve_facts,
)
