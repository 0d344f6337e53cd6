"""The picture of what comes next after a prefix, which is built up by clicking its bars."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import blank
from clusterdeck.components.journeys.bars import Bar, panel_bars
from clusterdeck.components.journeys.style import group_title, named
from clusterdeck.components.sankey import shortened
from clusterdeck.engine.export.tables import pattern_text
from clusterdeck.engine.patterns.journeys import following as engine
from clusterdeck.engine.patterns.journeys.anchors import common_events
from clusterdeck.engine.patterns.journeys.following import ENDS, PLACES, Following, Prefix
from clusterdeck.engine.patterns.journeys.funnel import Steps, read_pattern
from clusterdeck.engine.patterns.journeys.labels import ENDED, OTHER, Label, labels
from clusterdeck.engine.patterns.journeys.tables import journey_frame
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene

_PREFIX, _PLACE = "prefix", "place"
_BARS, _OFFERED = 12, 300


def _steps(scene: Scene) -> Steps:
    text = scene.view.query.get(_PREFIX, "").strip()
    return read_pattern(scene.sequences.names, text, strict=False) if text else ()


def _place(scene: Scene) -> str:
    return scene.view.option(_PLACE, list(PLACES))


def _draw(scene: Scene) -> Drawn:
    job, sequences, steps = scene.job, scene.sequences, _steps(scene)
    asked, every = engine.prefix_of(steps, _place(scene)), labels(job, sequences)
    found = [
        engine.following(job, sequences, group, engine.seen_part(job, sequences, group, asked))
        for group in scene.groups
    ]
    weights = np.zeros(len(every) + 1)
    for each in found:
        weights[each.numbers] += each.counts / each.counts.sum()
    # The spare last entry stands for `ENDS`, which always has a bar.
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
    order = [ENDS if number == len(every) else number for number in order]
    shown = [number for at, number in enumerate(order) if at < _BARS or number == ENDS]
    if not shown:
        return Drawn(blank("These cases have no events."))
    named_steps = {n: ENDED if n == ENDS else every.label(sequences, n) for n in shown}
    rows = ["(ends here)" if n == ENDS else label.text for n, label in named_steps.items()]
    rows += [f"({counted(len(order) - len(shown), 'rarer step')})"] * (len(order) > len(shown))
    panels = [
        (group_title(group.name, len(group)), _bars(scene, steps, named_steps, each))
        for group, each in zip(scene.groups, found, strict=True)
    ]
    figure = panel_bars(rows, panels, "Share of what comes next", _PREFIX)
    return Drawn(figure, _key(scene, asked, found), _tools(scene, steps))


def _bars(scene: Scene, steps: Steps, shown: dict[int, Label], found: Following) -> list[Bar]:
    total, style = int(found.counts.sum()), scene.style
    places = {number: at for at, number in enumerate(found.numbers.tolist())}
    parts = [
        (row, label, int(found.counts[places[number]]), float(found.waits[places[number]]))
        for row, (number, label) in enumerate(shown.items())
        if number in places
    ]
    if rest := total - sum(count for _, _, count, _ in parts):
        parts.append((len(shown), OTHER, rest, np.nan))
    bars = []
    for row, label, count, wait in parts:
        text = f"{readouts.share_text(count / total)} · {count:,}"
        hover = f"<b>{named(label)}</b><br>{count:,} of {counted(total, 'time')}"
        hover += style.wait_line("median wait", wait)
        text += f" · after {style.duration(wait)}" if wait == wait else ""
        pick = pattern_text((*steps, label.events)) if label.events else None
        bars.append(Bar(row, count / total, style.color(label), text, hover, pick))
    return bars


def _key(scene: Scene, asked: Prefix, found: list[Following]) -> Markup:
    said = Markup("<b>After {}</b>").format(shortened(asked.text, 80))
    for group, each in zip(scene.groups, found, strict=True):
        if each.prefix != asked:
            among = f" in the group {group.name}" * bool(group.name)
            said += Markup("<mark>Never seen{}, so after {}</mark>").format(
                among, shortened(each.prefix.text, 50)
            )
    times = " and ".join(f"{each.counts.sum():,}" for each in found)
    more = f"Times seen: {times}. Waits are medians. Click a bar to go on from it."
    return said + Markup("<span>{}</span>").format(more)


def _tools(scene: Scene, steps: Steps) -> Markup:
    events = common_events(scene.job, scene.sequences)[:_OFFERED]
    longer = {pattern_text((*steps, (event,))): shortened(event, 40) for event in events}
    now = pattern_text(steps)
    tools = readouts.chooser(_PREFIX, "Add an event", {now: "Add an event", **longer}, now)
    if steps:
        tools += readouts.chooser(_PLACE, "Where the prefix is", PLACES, _place(scene))
        tools += readouts.button("Back", _PREFIX, pattern_text(steps[:-1]))
    if scene.pattern and scene.pattern != steps:
        tools += readouts.button("After the pattern", _PREFIX, pattern_text(scene.pattern))
    return tools


def _table(scene: Scene) -> pd.DataFrame:
    given = {_PREFIX: _steps(scene), _PLACE: _place(scene)}
    return journey_frame(scene.job, scene.sequences, "next", given, scene.groups)


NEXT = Picture(
    "next",
    "Next event",
    _draw,
    suits=lambda scene: scene.is_ordered,
    needs_patterns=False,
    table=_table,
)
