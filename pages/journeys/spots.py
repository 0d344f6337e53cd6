"""A click on a node, a link or a transition, and the cases that pass there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from clusterdeck.components.journeys.flows import WITHOUT, spot_id, step_title
from clusterdeck.components.journeys.style import NAMED, SPOT, slug
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys import flows
from clusterdeck.engine.patterns.journeys.labels import Cohort, Label
from clusterdeck.engine.patterns.journeys.transitions import cases_making, transitions
from clusterdeck.engine.running.jobs import Job
from clusterdeck.pages.view import View

# A spot's title, labels and cases.
_Found = tuple[str, tuple[Label, ...], Cohort] | None


@dataclass(frozen=True, slots=True)
class Spot:
    id: str
    title: str
    # One for a node, and two for a link or a transition.
    labels: tuple[Label, ...]
    cases: Cohort


def chosen(
    view: View, sequences: Sequences, groups: Sequence[Cohort], shape: Callable[[], flows.Shape]
) -> Spot | None:
    """None also where the URL names a spot that these settings no longer draw."""
    name = view.query.get(SPOT, "")
    place, *parts = name.split("_")
    group = next((group for at, group in enumerate(groups) if str(at) == place), None)
    if group is None or not 1 <= len(parts) <= 2:
        return None
    found: _Found
    if parts == [WITHOUT]:
        anchor = shape().anchor
        rows = flows.cases_without(view.job, sequences, group, anchor)
        found = (f"without {anchor.event}", (), Cohort("", rows)) if len(rows) else None
    elif "." in name:
        found = _in_flows(view.job, sequences, group, shape(), parts)
    else:
        found = _in_transitions(view.job, sequences, group, parts)
    return found and Spot(name, found[0] + f", {group.name}" * bool(group.name), *found[1:])


def choices(
    job: Job, sequences: Sequences, groups: Sequence[Cohort], shape: flows.Shape
) -> dict[str, str]:
    """Every node by its id, for the keyboard."""
    return {
        spot_id(place, node): f"{group.name}, " * bool(group.name)
        + f"{step_title(shape.anchor, node.offset)}: {node.label.text[:60]}"
        for place, group in enumerate(groups)
        for node in flows.step_flows(job, sequences, group, shape).nodes
    }


def _in_flows(
    job: Job, sequences: Sequences, group: Cohort, shape: flows.Shape, parts: list[str]
) -> _Found:
    drawn = flows.step_flows(job, sequences, group, shape).nodes
    nodes = tuple(node for node in drawn if spot_id(0, node).removeprefix("0_") in parts)
    if len(nodes) != len(parts):
        return None
    rows = flows.cases_through(job, sequences, group, shape.anchor, nodes)
    way, step = " → ".join(n.label.text for n in nodes), step_title(shape.anchor, nodes[0].offset)
    return f"at {way} ({step.lower()})", tuple(node.label for node in nodes), Cohort("", rows)


def _in_transitions(job: Job, sequences: Sequences, group: Cohort, parts: list[str]) -> _Found:
    known = transitions(job, sequences, group, NAMED).labels
    places = {slug(label): at for at, label in enumerate(known)}
    if len(parts) != 2 or not set(parts) <= set(places):
        return None
    source, target = (places[part] for part in parts)
    rows = cases_making(job, sequences, group, NAMED, source, target)
    ends = known[source], known[target]
    return f"with {ends[0].text} → {ends[1].text} at any step", ends, Cohort("", rows)
