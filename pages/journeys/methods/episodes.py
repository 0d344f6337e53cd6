"""Episodes on the Journeys page: their matches on the curve, or among the stream's events."""

import contextlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import blank
from clusterdeck.components.journeys import streams
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.durations import Duration
from clusterdeck.engine.patterns import episodes
from clusterdeck.engine.patterns.journeys.anchors import common_events
from clusterdeck.engine.patterns.journeys.frames import case_ids
from clusterdeck.engine.patterns.journeys.labels import Label, events_at
from clusterdeck.engine.patterns.sifting.listing import items_of
from clusterdeck.engine.patterns.windowed.matches import cases_of, elements_with, match_frame
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.underlying import Binned
from clusterdeck.pages import pattern_picks
from clusterdeck.pages.journeys import events, listing
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene
from clusterdeck.pages.view import Facts, View

# The URL parameter that names the series to draw, where each is a case.
_SERIES = "curve"
_MOST_CURVES, _LANES, _LISTED, _OFFERED = 4, 8, 50, 500
# A zoom to a match shows so many times its length, or the usual one, on either side.
_AROUND = 6


@dataclass(frozen=True, slots=True, eq=False)
class _Shown:
    """The clicked episode, or else the first of the table."""

    events: tuple[str, ...]
    # A row for each match, with the element of each event.
    matches: Indices


def adjusted(view: View) -> View:
    """A window such as 2h becomes a number and its unit, which the slider can stand at."""
    with contextlib.suppress(InputError):
        width = Duration.parse(view.query.get("window"))
        for name, unit in reversed(episodes.UNITS.items()):
            if unit.unit == width.unit != "steps" and not width.amount % unit.amount:
                return view.changed(window=f"{width.amount / unit.amount:.0f}", window_in=name)
    return view


def holders(scene: Scene, row: int) -> Indices:
    return np.unique(cases_of(scene.sequences, _of_row(scene, row).matches))


def detail(scene: Scene, row: int) -> Markup:
    """The first matches, each with a button that zooms to it."""
    matches, sequences = _of_row(scene, row).matches, scene.sequences
    frame, clock = match_frame(sequences, matches[:_LISTED]), _clock(scene)
    cases, lines = cases_of(sequences, matches[:_LISTED]).tolist(), []
    for (name, begins, _), match, case in zip(frame.to_numpy(), matches, cases, strict=False):
        picks = _zoom_to(scene, clock[match]) + _pick("plot", None)
        picks += _pick(_SERIES, str(case)) * (sequences.binned is not None and len(sequences) > 1)
        began = f"{begins:,.12g}" if isinstance(begins, int | float) else str(begins)
        lasts = np.ptp(clock[match] if sequences.times is None else sequences.times[match])
        whose = [name] * (len(sequences) > 1)
        lines.append([pattern_picks.button(began, picks.strip()), scene.style.duration(lasts), *whose])
    caption = f"The first {_LISTED} matches. Tables has all." * (len(matches) > _LISTED)
    return small_table(["Match begins", "Lasts", *["Case"] * (len(sequences) > 1)], lines, (), caption)


def _of_row(scene: Scene, row: int) -> _Shown:
    names = tuple(items_of(scene.found.outcome.spell(np.array([row]))["items"][0]))
    return _Shown(names, episodes.matches(scene.job, scene.sequences, scene.found.settings, names))


def _shown(scene: Scene) -> _Shown:
    rows = listing.shortlist(scene).rows(1) if scene.picked is None else [scene.picked]
    return _of_row(scene, int(rows[0])) if len(rows) else _Shown((), np.empty((0, 1), np.int64))


def _is_timed(scene: Scene) -> bool:
    """Several cases of a log lie end to end, by step."""
    sequences = scene.sequences
    return sequences.binned is not None or (sequences.times is not None and len(sequences) == 1)


def _clock(scene: Scene) -> Vector:
    times = scene.sequences.times
    if times is not None and _is_timed(scene):
        return times
    return np.arange(1.0, len(scene.sequences.element_starts))


def _span(scene: Scene, times: Vector, title: str) -> streams.Span:
    pad = (times[-1] - times[0]) / 200 or 1
    low, high = times[0] - pad, times[-1] + pad
    with contextlib.suppress(ValueError):
        left, right = map(float, scene.view.query.get("zoom", "").split("_")[:2])
        if max(left, low) < min(right, high):
            low, high = max(left, low), min(right, high)
    pixels = max(scene.view.size[0] - streams.MARGIN["l"], 100)
    return streams.Span(float(low), float(high), pixels, title, scene.sequences.dated and _is_timed(scene))


def _pick(name: str, value: str | None) -> str:
    return pattern_picks.pick("set", name, value) + "\n"


def _zoom_to(scene: Scene, match: Vector) -> str:
    clock = _clock(scene)
    usual = np.ptp(clock) / max(len(clock) / len(scene.sequences), 1)
    reach = _AROUND * max(np.ptp(match), usual if _is_timed(scene) else 1)
    return _pick("zoom", f"{match.min() - reach:.15g}_{match.max() + reach:.15g}")


def _key(scene: Scene, shown: _Shown, times: Matrix, span: streams.Span) -> Markup:
    """The key: buttons that walk from match to match, and what the numbers on the marks mean."""
    if not len(times):
        return Markup("No match here." if shown.events else "No episode is listed. Lower minsup.")
    is_zoomed, middles = "zoom" in scene.view.query, (times.min(axis=1) + times.max(axis=1)) / 2
    centre, slack = (span.low + span.high) / 2, (span.high - span.low) / 1000
    moves = {"Zoom to a match": len(times) // 2}
    if is_zoomed:
        moves = {"Previous": int(np.searchsorted(middles, centre - slack)) - 1}
        moves["Next"] = int(np.searchsorted(middles, centre + slack))
    buttons = [
        pattern_picks.button(text, _zoom_to(scene, times[at % len(times)]).strip(), f"match-{place}")
        for place, (text, at) in enumerate(reversed(moves.items()))
    ][::-1]
    buttons += [readouts.button("Reset zoom", "zoom", "")] * is_zoomed
    joint = " → " if scene.found.settings.episode == "serial" else " + "
    steps = joint.join(f"({at + 1}) {name}" for at, name in enumerate(shown.events))
    count = "1 match" if len(times) == 1 else f"{len(times):,} matches"
    words = Markup('<span title="{1}"><b>{0}</b> of {1}</span>').format(count, steps)
    return Markup().join([*buttons, words])


def _series(scene: Scene, binned: Binned, shown: _Shown) -> tuple[list[int], Indices, Markup]:
    """The series to draw, the matches in them, and a list to choose another from."""
    if binned.series is None:
        every = range(len(binned.curves.names))
        own = [at for at in every if set(binned.level_names[at]) & set(shown.events)]
        return (own or list(every))[:_MOST_CURVES], shown.matches, Markup()
    cases = cases_of(scene.sequences, shown.matches)
    counts = np.bincount(cases, minlength=len(binned.series))
    asked = scene.view.query.get(_SERIES, "")
    offered = np.argsort(-counts, kind="stable")[:_OFFERED].tolist()
    case = int(asked) if asked.isdecimal() and int(asked[:12]) < len(counts) else offered[0]
    names = {str(c): f"{binned.curves.names[binned.series[c]]} ({counts[c]:,})" for c in (*offered, case)}
    chooser = readouts.chooser(_SERIES, "Series to draw", names, str(case))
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
    binned, shown = scene.sequences.binned, _shown(scene)
    assert binned is not None
    chosen, matches, chooser = _series(scene, binned, shown)
    curves = [c for c in (_curve(binned, at, shown.events) for at in chosen) if len(c.times)]
    span, times = _span(scene, binned.curves.times, binned.curves.time_name), _clock(scene)[matches]
    figure = streams.curve_plot(curves, times, span) if curves else blank("It has no values.")
    tools = chooser + events.level_choosers(scene.view)
    return Drawn(figure, _key(scene, shown, times, span), tools)


def _curve_facts(scene: Scene, at: tuple[float, float]) -> Facts:
    binned = scene.sequences.binned
    assert binned is not None
    curves = binned.curves
    point = _nearest(curves.times, _span(scene, curves.times, ""), at[0])
    facts = [(curves.time_name, _moment(curves.times[point], curves.dated))]
    for series in _series(scene, binned, _shown(scene))[0]:
        value, level = float(curves.values[series, point]), binned.levels[series, point]
        name = curves.names[series]
        word = binned.level_names[series][level].removeprefix(f"{name}=") if level >= 0 else ""
        facts.append((name, f"{value:,.6g} {word}" if value == value else "no value"))
    return facts


def _nearest(times: Vector, span: streams.Span, share: float) -> int:
    return int(np.abs(times - (span.low + share * (span.high - span.low))).argmin())


def _moment(time: float, dated: bool) -> str:
    return str(pd.Timestamp(round(time * 1e6), unit="us")) if dated else f"{time:,.12g}"


def _timeline(scene: Scene) -> Drawn:
    sequences, shown, clock = scene.sequences, _shown(scene), _clock(scene)
    if not len(clock):
        return Drawn(blank("There are no events."))
    names = list(dict.fromkeys([*shown.events, *common_events(scene.job, sequences)[:_LANES]]))
    lanes = [
        (n, scene.style.color(Label("event", (n,))), clock[elements_with(scene.job, sequences, n)])
        for n in names[: max(_LANES, len(set(shown.events)))]
    ]
    title = "Time" if _is_timed(scene) else "Step" + ", with the cases end to end" * (len(sequences) > 1)
    span, times = _span(scene, clock, title), clock[shown.matches]
    figure = streams.event_plot(lanes, list(map(names.index, shown.events)), times, span)
    return Drawn(figure, _key(scene, shown, times, span))


def _event_facts(scene: Scene, at: tuple[float, float]) -> Facts:
    sequences, clock = scene.sequences, _clock(scene)
    element = _nearest(clock, _span(scene, clock, ""), at[0])
    facts = [("Events", " + ".join(events_at(sequences, element))[:300])]
    if sequences.times is not None:
        facts.append(("Time", _moment(sequences.times[element], sequences.dated)))
    case = case_ids(sequences, cases_of(sequences, np.array([[element]])))
    return facts + [("Case", *case)] * (len(sequences) > 1)


def _table(scene: Scene) -> pd.DataFrame:
    return match_frame(scene.sequences, _shown(scene).matches)


PICTURES = (
    Picture(
        "curve",
        "Curve",
        _curves,
        suits=lambda scene: scene.sequences.binned is not None,
        table=_table,
        hover=_curve_facts,
    ),
    Picture(
        "timeline",
        "Timeline",
        _timeline,
        suits=lambda scene: scene.sequences.binned is None,
        table=_table,
        hover=_event_facts,
    ),
)
