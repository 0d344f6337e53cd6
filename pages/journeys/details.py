"""The card beside the table: a pattern's funnel, and the cases that stand out."""

from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from dash import html
from markupsafe import Markup

from clusterdeck.components import cards, readouts
from clusterdeck.components.journeys.funnel import case_list, funnel_table
from clusterdeck.components.journeys.style import SPOT
from clusterdeck.engine.export.tables import pattern_text
from clusterdeck.engine.patterns.journeys import frames
from clusterdeck.engine.patterns.journeys.funnel import Stage, funnel
from clusterdeck.engine.patterns.journeys.labels import Cohort
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.journeys.scene import Scene
from clusterdeck.pages.shared import grouping, pattern_picks, pattern_tools, selection
from clusterdeck.pages.view import View

# The gesture that makes the listed cases the shared selection.
SELECT = "select"

_LISTED = 50


def card() -> Any:
    return cards.card([html.Div(id="detail-head")], html.Div(id="detail", tabIndex=0), "detail")


def after_select(scene: Scene) -> View:
    view, traits = scene.view.changed(**{SELECT: None}), scene.sequences.traits
    if scene.marked is None or not traits.has_rows:
        return view
    return selection.selecting(view, traits.rows_of(scene.marked.rows))


def show(scene: Scene) -> None:
    view, marked, sequences = scene.view, scene.marked, scene.sequences
    if marked is None:
        view.write("detail", "")
        return
    share = readouts.share_text(len(marked) / len(sequences))
    head = Markup("<h2>{}</h2>").format(readouts.title(counted(len(marked), "case"), share))
    address = "api/journeys/download?" + urlencode({**view.query, "table": "cases"})
    can_select = len(marked) and sequences.traits.has_rows
    head += readouts.button("Select them", SELECT, "1") * bool(can_select)
    head += Markup('<a class="quiet" href="{}" download>Download cases</a>').format(address)
    chips, body = [], Markup()
    if scene.spot:
        chips += [_chip(scene.spot.title, SPOT), _event_actions(scene)]
    if scene.pattern:
        chips.append(_chip(f"holding {pattern_text(scene.pattern)}", pattern_picks.PATTERN))
        found = [(group, _funnel(scene, group)) for group in _funnelled(scene)]
        body = funnel_table(found, scene.style, sequences.times is not None)
    if not scene.has_funnels and scene.picked is not None:
        text = pattern_text(scene.found.outcome.spell(np.array([scene.picked]))["items"][0])
        chips.append(_chip(f"holding {text}", pattern_picks.PATTERN))
        body = scene.own("detail")(scene, scene.picked) if scene.own("detail") else body
    if scene.has_funnels or not body:
        cases = frames.case_frame(sequences, marked.rows[:_LISTED])
        body += case_list(cases, len(marked), scene.style)
    view.write("detail-head", head)
    parts = Markup().join(chips), body
    view.write("detail", Markup('<p class="chips">{}</p>{}').format(*parts))


def show_selection(view: View) -> None:
    parts = Markup()
    if "selection" in view.query:
        size = counted(len(selection.selected(view)), view.data.unit)
        is_compared = view.query.get("by") == grouping.SELECTION
        compare = readouts.button("Compare with the rest", "by", grouping.SELECTION)
        parts = _chip(f"{size} selected", "selection") + compare * (not is_compared)
    view.write("selected", parts)


def tables(scene: Scene) -> list[str]:
    return ["funnel"] * bool(scene.pattern) + ["cases"]


def table(scene: Scene, name: str) -> pd.DataFrame:
    sequences = scene.sequences
    if name == "cases":
        rows = np.arange(len(sequences)) if scene.marked is None else scene.marked.rows
        return frames.case_frame(sequences, rows)
    return frames.by_group(
        _funnelled(scene), lambda g: frames.funnel_frame(sequences, _funnel(scene, g), len(g))
    )


def _funnelled(scene: Scene) -> list[Cohort]:
    if scene.spot:
        return [scene.spot.cases]
    own = scene.own("groups")
    return list(own(scene) if own and len(scene.groups) == 1 else scene.groups)


def _funnel(scene: Scene, group: Cohort) -> tuple[Stage, ...]:
    assert scene.pattern
    return funnel(scene.job, scene.searched, group, scene.pattern, scene.timing)


def _chip(text: str, clears: str) -> Markup:
    return pattern_tools.chip(text[:200], pattern_picks.pick("set", clears))


def _event_actions(scene: Scene) -> Markup:
    """A node of one event can become the anchor."""
    assert scene.spot
    events = [event for label in scene.spot.labels for event in label.events]
    if len(events) != 1 or events[0] == scene.shape.anchor.event:
        return Markup()
    changes = {"anchor": "around", "anchor_event": events[0], SPOT: None}
    picks = "\n".join(pattern_picks.pick("set", *change) for change in changes.items())
    return pattern_picks.button("Line up on it", picks)
