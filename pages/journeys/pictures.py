"""The pictures that every method has: flows, transitions, the index plot and states."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.journeys import timelines
from clusterdeck.components.journeys.flows import WITHOUT, flow_plot
from clusterdeck.components.journeys.style import NAMED, SPOT, group_title
from clusterdeck.components.journeys.transitions import transition_plot
from clusterdeck.components.sankey import shortened
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.patterns.journeys import frames, states
from clusterdeck.engine.patterns.journeys.drawing import anchor_of
from clusterdeck.engine.patterns.journeys.flows import cases_without, step_flows
from clusterdeck.engine.patterns.journeys.labels import Cohort, events_at, labels
from clusterdeck.engine.patterns.journeys.tables import journey_frame
from clusterdeck.engine.patterns.journeys.transitions import transitions
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.journeys import spots
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene
from clusterdeck.pages.view import Facts

_ANCHOR = "anchor", "anchor_event"
_FLOWING = *_ANCHOR, "depth", "width"
_MOST_MARKS = 100
# The axis is long enough for this share of the cases, or a few long ones would squeeze the rest.
_REACH = 0.95


def _flows(scene: Scene) -> Drawn:
    job, sequences, shape, marked = scene.job, scene.sequences, scene.shape, scene.marked
    found = [(g.name, step_flows(job, sequences, g, shape, marked)) for g in scene.groups]
    spot = scene.spot.id if scene.spot else ""
    key = "Less common steps, and those rarer than minsup, go under “other”."
    if any(node.label.more for _, flows in found for node in flows.nodes):
        key += " “+ …” stands for further events."
    if marked is not None:
        key = f"The {counted(len(marked), 'case')} listed below stand out."
    nodes = {"": "Choose a node", **spots.choices(job, sequences, scene.groups, shape)}
    return Drawn(
        flow_plot(found, scene.style, scene.view.size, marked is not None, spot),
        _accounted(scene, key),
        readouts.chooser(SPOT, "Node whose cases to list", nodes, spot),
    )


def _accounted(scene: Scene, more: str) -> Markup:
    """Which cases are in the picture, with a button for those that are not."""
    anchor, cases = anchor_of(scene.drawing.context), sum(map(len, scene.groups))
    absent = [len(cases_without(scene.job, scene.sequences, g, anchor)) for g in scene.groups]
    buttons = [
        readouts.button(f"{count:,} without it{f' on the {side}' * (len(absent) > 1)}", SPOT, name)
        for at, (count, side) in enumerate(zip(absent, ("left", "right"), strict=False))
        if count and (name := f"{at}_{WITHOUT}")
    ]
    lead = "All " * (cases - sum(absent) == len(scene.sequences)) + counted(
        cases - sum(absent), "case"
    )
    lead += f" with “{shortened(anchor.event or '', 50)}”" * (anchor.event is not None)
    lead += ", each group in shares of its own" * (len(scene.groups) > 1)
    return Markup("<span>{}.</span>{}<span>{}</span>").format(lead, Markup().join(buttons), more)


def _transitions(scene: Scene) -> Drawn:
    found = [
        (group_title(g.name, len(g)), transitions(scene.job, scene.sequences, g, NAMED))
        for g in scene.groups
    ]
    spot = scene.spot.id if scene.spot else ""
    key = "Each row shares out what directly follows that step. Click a cell for its cases."
    return Drawn(transition_plot(found, scene.style, scene.view.size, spot), key + _rest(scene))


def _rest(scene: Scene) -> str:
    rare = len(labels(scene.job, scene.sequences)) - NAMED
    return f" “other” joins {counted(rare, 'rarer kind')} of step." * (rare > 0)


def _timeline(scene: Scene) -> states.Timeline:
    context = scene.drawing.context
    return states.Timeline(anchor_of(context), context["axis"], _MOST_MARKS, _REACH)


def _axis_list(scene: Scene) -> Markup:
    offered = scene.drawing.context.offered("axis")
    return readouts.chooser("axis", "Across", offered, _timeline(scene).axis) * (len(offered) > 1)


def _cut(scene: Scene) -> str:
    drawn, whole = (
        states.marks(scene.job, scene.sequences, replace(_timeline(scene), reach=reach))
        for reach in (_REACH, 1)
    )
    return f"The axis ends where {_REACH:.0%} of them do." * (not np.array_equal(drawn, whole))


def _states_of(scene: Scene, group: Cohort) -> states.States:
    return states.states(scene.job, scene.sequences, group, _timeline(scene), NAMED)


def _states(scene: Scene) -> Drawn:
    found = [_states_of(scene, group) for group in scene.groups]
    titled = [
        (group_title(group.name, int(each.counts[0].sum())), each)
        for group, each in zip(scene.groups, found, strict=True)
    ]
    key = _accounted(scene, f"A case is in its latest step. {_cut(scene)}{_rest(scene)}")
    return Drawn(
        timelines.state_plot(titled, _timeline(scene), scene.style), key, _axis_list(scene)
    )


def _under(scene: Scene, at: tuple[float, float]) -> tuple[Cohort, int, str]:
    """The group and the mark under the pointer, and how that mark reads."""
    timeline = _timeline(scene)
    marks = states.marks(scene.job, scene.sequences, timeline)
    group, mark = timelines.pointed(at, len(scene.groups), len(marks))
    text = timelines.mark_texts(timeline, marks, scene.style)[mark]
    return scene.groups[group], mark, f"{'Step' if timeline.axis == 'step' else 'At'} {text}"


def _state_facts(scene: Scene, at: tuple[float, float]) -> Facts:
    group, mark, when = _under(scene, at)
    found = _states_of(scene, group)
    counts = found.counts[mark]
    return [(when, group.name)] + [
        (found.labels[state].text, f"{counts[state]:,} · {readouts.share_text(share)}")
        for state in np.argsort(-counts, kind="stable")[:12]
        if (share := counts[state] / max(counts.sum(), 1))
    ]


def _orders(scene: Scene) -> dict[str, str]:
    untimed = ("duration", "began") if scene.sequences.times is None else ()
    names = [name for name in states.ORDERS if name not in untimed]
    names.sort(key=lambda name: name != "last" or _timeline(scene).anchor.looks_ahead)
    return {name: states.ORDERS[name] for name in names}


def _sorted(scene: Scene, group: Cohort) -> Indices:
    order = scene.view.option("order", list(_orders(scene)))
    return states.sorted_cases(scene.job, scene.sequences, group, _timeline(scene).anchor, order)


def _lines(scene: Scene, group: Cohort) -> Indices:
    """As many of the sorted cases as there are pixels for, at even intervals."""
    rows = _sorted(scene, group)
    pixels = scene.view.size[1] - timelines.MARGIN["t"] - timelines.MARGIN["b"]
    count = min(len(rows), max(2 * pixels, 100))
    return rows[((np.arange(count) + 0.5) * len(rows) / max(count, 1)).astype(np.int64)]


def _index(scene: Scene) -> Drawn:
    job, sequences, timeline = scene.job, scene.sequences, _timeline(scene)
    named, marked, groups = labels(job, sequences), scene.marked, []
    for group in scene.groups:
        rows = _lines(scene, group)
        at = states.elements_at(job, sequences, timeline, rows)
        strong = np.ones(len(rows), bool) if marked is None else marked.mask(len(sequences))[rows]
        title = group_title(group.name, len(_sorted(scene, group)))
        groups.append(timelines.Lines(title, np.where(at < 0, -1, named.number[at]), strong))
    drawn = sum(len(lines.numbers) for lines in groups)
    is_whole = drawn == sum(len(_sorted(scene, group)) for group in scene.groups)
    key = "A line for each." if is_whole else f"A line for {drawn:,} of them, at even intervals."
    marks, orders = states.marks(job, sequences, timeline), _orders(scene)
    order = readouts.chooser("order", "Sort", orders, scene.view.option("order", list(orders)))
    return Drawn(
        timelines.index_plot(groups, named.first(sequences, NAMED), timeline, marks, scene.style),
        _accounted(scene, f"{key} {_cut(scene)}{_rest(scene)}"),
        _axis_list(scene) + order,
    )


def _index_facts(scene: Scene, at: tuple[float, float]) -> Facts:
    group, mark, when = _under(scene, at)
    rows, sequences = _lines(scene, group), scene.sequences
    if not len(rows):
        return []
    row = rows[[min(max(int(at[1] * len(rows)), 0), len(rows) - 1)]]
    element = states.elements_at(scene.job, sequences, _timeline(scene), row)[0, mark]
    case = frames.case_frame(sequences, row).iloc[0]
    events = " + ".join(events_at(sequences, element)) if element >= 0 else "no step"
    return [("Case", case["case"]), (when, events[:300]), ("Journey", case["journey"][:300])]


def _table(name: str, uses: Sequence[str], scene: Scene) -> pd.DataFrame:
    given = {each: scene.drawing.context[each] for each in uses}
    given |= {"minsup": scene.shape.minsup} if name == "flows" else {}
    return journey_frame(scene.job, scene.sequences, name, given, scene.groups)


def _index_table(scene: Scene) -> pd.DataFrame:
    return frames.by_group(
        scene.groups, lambda g: frames.case_frame(scene.sequences, _sorted(scene, g))
    )


_of_steps = partial(Picture, suits=lambda scene: scene.is_ordered, needs_patterns=False)

FLOWS = _of_steps("flows", "Flows", _flows, _FLOWING, table=partial(_table, "flows", _FLOWING))
TRANSITIONS = _of_steps(
    "transitions", "Transitions", _transitions, table=partial(_table, "transitions", ())
)
INDEX = _of_steps("index", "Index plot", _index, _ANCHOR, table=_index_table, hover=_index_facts)
STATES = _of_steps(
    "states",
    "States over time",
    _states,
    _ANCHOR,
    table=partial(_table, "states", (*_ANCHOR, "axis")),
    hover=_state_facts,
)
