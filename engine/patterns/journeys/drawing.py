"""The parameters that say how journeys are laid out."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.patterns.journeys.anchors import AT_AN_EVENT, SIDES, Anchor, common_events
from clusterdeck.engine.patterns.journeys.flows import WIDEST, Shape
from clusterdeck.engine.patterns.journeys.states import AXES
from clusterdeck.engine.running.jobs import Job, stage

_DEEPEST = 100


@stage
def _depths(job: Job, sequences: Sequences) -> tuple[int, int]:
    """Columns that show three cases in four to their end, and columns that show all."""
    lengths = np.diff(sequences.case_starts) if len(sequences) else np.zeros(1)
    return int(np.quantile(lengths, 0.75, method="higher")) + 1, int(lengths.max()) + 1


def _default_depth(context: Context[Sequences]) -> int:
    most = 4 if context["anchor"] == "around" else 6
    return min(max(_depths(context.job, context.data)[0], 2), most)


def side_by_side_depth(context: Context[Sequences]) -> int:
    """The default for several diagrams, where more steps leave no room for their names."""
    return min(_default_depth(context), 2 if context["anchor"] == "around" else 4)


def _depth_range(context: Context[Sequences]) -> Range:
    most = 10 if context["anchor"] == "around" else 20
    return 2, min(max(_depths(context.job, context.data)[1], 3), most)


def _needs_times(context: Context[Sequences], axis: str) -> str | None:
    timeless = axis != "step" and context.data.times is None
    return "the events have no times. Name a time column, or use step." if timeless else None


@dataclass(frozen=True, slots=True)
class Drawing:
    anchor: str = param(
        lambda context: "around" if context.is_given("anchor_event") else "start",
        label="Line cases up",
        help="",
        choices=SIDES,
    )
    anchor_event: str = param(
        lambda context: next(iter(common_events(context.job, context.data)), ""),
        label="Event",
        help="Cases are lined up on its first occurrence.",
        only_if=("anchor", AT_AN_EVENT),
        read=str,
    )
    depth: int = param(
        _default_depth,
        label="Steps",
        help="How many steps to follow from there.",
        legal=(2, _DEEPEST),
        slider=_depth_range,
    )
    width: int = param(
        6,
        label="Events per step",
        help="The most common at each step are drawn, and the rest go under “other”.",
        legal=(1, WIDEST),
        slider=(1, 15),
    )
    axis: str = param("step", label="Across", help="", choices=AXES, objection=_needs_times)


def anchor_of(context: Context[Sequences]) -> Anchor:
    return Anchor(context["anchor"], context["anchor_event"])


def shape_of(context: Context[Sequences], minsup: float = 0) -> Shape:
    return Shape(anchor_of(context), context["depth"], context["width"], minsup)
