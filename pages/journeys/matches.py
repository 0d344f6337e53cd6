"""What the pictures of a pattern's matches share: the time axis, its zoom, and the key."""

import contextlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.journeys import streams
from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.export.tables import pattern_text
from clusterdeck.engine.patterns import episodes
from clusterdeck.engine.patterns.journeys.funnel import Steps
from clusterdeck.engine.patterns.sequential.coded import Moves
from clusterdeck.engine.patterns.sequential.matching import match
from clusterdeck.engine.patterns.sifting.listing import items_of
from clusterdeck.engine.patterns.windowed.matches import match_frame
from clusterdeck.engine.results.case_columns import steps_in
from clusterdeck.pages.journeys import listing
from clusterdeck.pages.journeys.scene import Scene
from clusterdeck.pages.shared import pattern_picks

# A zoom to a match shows so many times its length, or the usual step, on either side.
_AROUND = 4


@dataclass(frozen=True, slots=True, eq=False)
class Shown:
    """The clicked pattern, or else the first of the table."""

    steps: Steps
    # A row for each match, with the element of each event.
    matches: Indices

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(items_of(self.steps))


_NOTHING = Shown((), np.empty((0, 1), np.int64))


def shown_in(scene: Scene) -> Shown:
    if scene.picked is not None:
        return of_row(scene, scene.picked)
    rows = listing.shortlist(scene).rows(1)
    return of_row(scene, int(rows[0])) if len(rows) else _NOTHING


def of_row(scene: Scene, row: int) -> Shown:
    """Every minimal occurrence of an episode, or else each case's earliest match."""
    job, sequences, found = scene.job, scene.searched, scene.found
    spelling = listing.shortlist(scene).listing.spellings(np.array([row]))[0]
    if not (steps := steps_in(spelling)):
        return _NOTHING
    names = tuple(items_of(steps))
    if isinstance(found.settings, episodes.Params):
        steps = steps if found.settings.episode == "serial" else (names,)
        return Shown(steps, episodes.matches(job, sequences, found.settings, names))
    first = match(job, sequences, Moves.of(sequences.names, [steps])[0], scene.timing)
    return Shown(steps, np.repeat(first.firsts[first.holds], list(map(len, steps)), axis=1))


def is_timed(scene: Scene) -> bool:
    """Several cases of a log lie end to end, by step."""
    sequences = scene.sequences
    return sequences.binned is not None or (sequences.times is not None and len(sequences) == 1)


def clock_of(scene: Scene) -> Vector:
    times = scene.sequences.times
    if times is not None and is_timed(scene):
        return times
    return np.arange(1.0, len(scene.sequences.element_starts))


def span_of(scene: Scene, times: Vector, title: str) -> streams.Span:
    pad = (times[-1] - times[0]) / 200 or 1
    low, high = times[0] - pad, times[-1] + pad
    with contextlib.suppress(ValueError):
        left, right = map(float, scene.view.query.get("zoom", "").split("_")[:2])
        if max(left, low) < min(right, high):
            low, high = max(left, low), min(right, high)
    pixels = max(scene.view.size[0] - streams.MARGIN["l"], 100)
    return streams.Span(
        float(low), float(high), pixels, title, scene.sequences.dated and is_timed(scene)
    )


def setting(name: str, value: str | None) -> str:
    return pattern_picks.pick("set", name, value) + "\n"


def zoom_to(scene: Scene, times: Vector) -> str:
    clock = clock_of(scene)
    usual = np.ptp(clock) / max(len(clock) / len(scene.sequences), 1)
    reach = _AROUND * max(np.ptp(times), usual if is_timed(scene) else 1)
    return setting("zoom", f"{times.min() - reach:.15g}_{times.max() + reach:.15g}")


def key_of(scene: Scene, shown: Shown, times: Matrix, span: streams.Span) -> Markup:
    """The key: buttons that walk from match to match, and what the numbers on the marks mean."""
    if not len(times):
        return Markup("No match here." if shown.events else "No pattern is listed. Lower minsup.")
    is_zoomed, middles = "zoom" in scene.view.query, (times.min(axis=1) + times.max(axis=1)) / 2
    centre, slack = (span.low + span.high) / 2, (span.high - span.low) / 1000
    moves = {"Zoom to a match": len(times) // 2}
    if is_zoomed:
        moves = {"Previous": int(np.searchsorted(middles, centre - slack)) - 1}
        moves["Next"] = int(np.searchsorted(middles, centre + slack))
    buttons = [
        pattern_picks.button(text, zoom_to(scene, times[at % len(times)]).strip(), f"match-{place}")
        for place, (text, at) in enumerate(reversed(moves.items()))
    ][::-1]
    buttons += [readouts.button("Reset zoom", "zoom", "")] * is_zoomed
    numbers = iter(range(1, len(shown.events) + 1))
    steps = pattern_text(tuple(tuple(f"({next(numbers)}) {e}" for e in s) for s in shown.steps))
    count = "1 match" if len(times) == 1 else f"{len(times):,} matches"
    words = Markup('<span title="{1}"><b>{0}</b> of {1}</span>').format(count, steps)
    return Markup().join([*buttons, words])


def nearest(times: Vector, span: streams.Span, share: float) -> int:
    return int(np.abs(times - (span.low + share * (span.high - span.low))).argmin())


def moment(time: float, dated: bool) -> str:
    return str(pd.Timestamp(round(time * 1e6), unit="us")) if dated else f"{time:,.12g}"


def match_table(scene: Scene) -> pd.DataFrame:
    return match_frame(scene.sequences, shown_in(scene).matches)
