"""Episodes on the Journeys page: their matches in a list, and among the stream's events."""

import contextlib

import numpy as np
from markupsafe import Markup

from clusterdeck.components.figure import blank
from clusterdeck.components.journeys import streams
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.arrays import Indices, sorted_set
from clusterdeck.engine.contract.durations import Duration
from clusterdeck.engine.patterns import episodes
from clusterdeck.engine.patterns.journeys.anchors import common_events
from clusterdeck.engine.patterns.journeys.frames import case_ids
from clusterdeck.engine.patterns.journeys.labels import Label, events_at
from clusterdeck.engine.patterns.windowed.matches import cases_of, elements_with, match_frame
from clusterdeck.engine.problems import InputError
from clusterdeck.pages.journeys.curve import SERIES
from clusterdeck.pages.journeys.matches import (
    clock_of,
    is_timed,
    key_of,
    match_table,
    moment,
    nearest,
    of_row,
    setting,
    shown_in,
    span_of,
    zoom_to,
)
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene
from clusterdeck.pages.shared import pattern_picks
from clusterdeck.pages.view import Facts, View

LACKS = ("patterns",)
_LANES, _LISTED = 8, 50


def adjusted(view: View) -> View:
    """A window such as 2h becomes a number and its unit, which the slider can stand at."""
    with contextlib.suppress(InputError):
        width = Duration.parse(view.query.get("window"))
        for name, unit in reversed(episodes.UNITS.items()):
            if unit.unit == width.unit != "steps" and not width.amount % unit.amount:
                return view.changed(window=f"{width.amount / unit.amount:.0f}", window_in=name)
    return view


def holders(scene: Scene, row: int) -> Indices:
    return sorted_set(cases_of(scene.sequences, of_row(scene, row).matches))


def detail(scene: Scene, row: int) -> Markup:
    """The first matches, each with a button that zooms to it."""
    matches, sequences = of_row(scene, row).matches, scene.sequences
    frame, clock = match_frame(sequences, matches[:_LISTED]), clock_of(scene)
    cases, lines = cases_of(sequences, matches[:_LISTED]).tolist(), []
    for (name, begins, _), match, case in zip(frame.to_numpy(), matches, cases, strict=False):
        picks = zoom_to(scene, clock[match]) + setting("plot", None)
        picks += setting(SERIES, str(case)) * (sequences.binned is not None and len(sequences) > 1)
        began = f"{begins:,.12g}" if isinstance(begins, int | float) else str(begins)
        lasts = np.ptp(clock[match] if sequences.times is None else sequences.times[match])
        whose = [name] * (len(sequences) > 1)
        lines.append(
            [pattern_picks.button(began, picks.strip()), scene.style.duration(lasts), *whose]
        )
    caption = f"The first {_LISTED} matches. Tables has all." * (len(matches) > _LISTED)
    return small_table(
        ["Match begins", "Lasts", *["Case"] * (len(sequences) > 1)], lines, (), caption
    )


def _timeline(scene: Scene) -> Drawn:
    sequences, shown, clock = scene.sequences, shown_in(scene), clock_of(scene)
    if not len(clock):
        return Drawn(blank("There are no events."))
    names = list(dict.fromkeys([*shown.events, *common_events(scene.job, sequences)[:_LANES]]))
    lanes = [
        (n, scene.style.color(Label("event", (n,))), clock[elements_with(scene.job, sequences, n)])
        for n in names[: max(_LANES, len(set(shown.events)))]
    ]
    title = (
        "Time" if is_timed(scene) else "Step" + ", with the cases end to end" * (len(sequences) > 1)
    )
    span, times = span_of(scene, clock, title), clock[shown.matches]
    figure = streams.event_plot(lanes, list(map(names.index, shown.events)), times, span)
    return Drawn(figure, key_of(scene, shown, times, span))


def _event_facts(scene: Scene, at: tuple[float, float]) -> Facts:
    sequences, clock = scene.sequences, clock_of(scene)
    element = nearest(clock, span_of(scene, clock, ""), at[0])
    facts = [("Events", " + ".join(events_at(sequences, element))[:300])]
    if sequences.times is not None:
        facts.append(("Time", moment(sequences.times[element], sequences.dated)))
    case = case_ids(sequences, cases_of(sequences, np.array([[element]])))
    return facts + [("Case", case[0])] * (len(sequences) > 1)


PICTURES = (
    Picture(
        "timeline",
        "Timeline",
        _timeline,
        suits=lambda scene: scene.sequences.binned is None,
        table=match_table,
        hover=_event_facts,
    ),
)
