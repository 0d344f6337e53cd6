"""Precursors on the Journeys page: the outcome is picked from lists, and set against the rest."""

from dataclasses import replace

import numpy as np

from clusterdeck.components import palette, readouts
from clusterdeck.components.controls import Control, choice
from clusterdeck.components.figure import blank, plain
from clusterdeck.components.journeys.bars import Bar, paired_bars
from clusterdeck.components.sankey import shortened
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.export.tables import pattern_text
from clusterdeck.engine.patterns.cohorts.histories import Histories
from clusterdeck.engine.patterns.journeys.anchors import common_events
from clusterdeck.engine.patterns.journeys.labels import Cohort
from clusterdeck.engine.patterns.precursors import histories_of
from clusterdeck.engine.patterns.sequential.anchors import one_event
from clusterdeck.engine.patterns.sifting.listing import SIGNIFICANCE
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results.case_columns import steps_in
from clusterdeck.pages.journeys import listing
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene
from clusterdeck.pages.shared import grouping, pattern_picks

EVENTS = ("giveaways",)
SORT = "-z_score"

_AN_EVENT, _NO_TIME = "(an event)", "(none)"
_OF_ONE_OUTCOME = ("minsup", "lengths", pattern_picks.PATTERN)
_OFFERED, _BAR_PIXELS = 1000, 28


def cases(scene: Scene) -> Sequences:
    """A funnel must not count what came after the outcome either."""
    return _past(scene).cases


def groups(scene: Scene) -> list[Cohort]:
    past = _past(scene)
    return [Cohort(past.title, np.sort(past.members)), Cohort("the rest", np.sort(past.others))]


def controls(scene: Scene) -> dict[str, Control | None]:
    context, specs = scene.mining.context, scene.method.params
    traits, column = context.data.traits, context["outcome"]
    dates = [c.name for c in scene.view.data.columns if c.type == "date" and c.name != traits.time]
    dates = [name for name in dates if name in traits.names]
    columns = grouping.offered(scene.view, "sequences") | {name: name for name in dates}

    def listed(name: str, options: dict[str, str], unset: str = "", *clears: str) -> Control:
        value, spec = context[name] or unset, specs[name]
        options = options | {value: options.get(value, value)}
        return choice(
            name, spec.label, options, value, "", (*_OF_ONE_OUTCOME, *clears), spec.folded
        )

    found: dict[str, Control | None] = dict.fromkeys(("target", "outcome_is", "outcome_time"))
    outcomes = {_AN_EVENT: "An event", **columns}
    found["outcome"] = listed("outcome", outcomes, _AN_EVENT, "target", "outcome_is")
    if not column:
        events = common_events(scene.job, scene.sequences)[:_OFFERED]
        found["target"] = listed("target", {one_event(event): event for event in events})
    elif context["outcome_is"]:
        found["outcome_is"] = listed("outcome_is", {v: v for v in traits[column].levels[:_OFFERED]})
    if dates or context["outcome_time"]:
        times = {_NO_TIME: "None", **{name: name for name in dates}}
        found["outcome_time"] = listed("outcome_time", times, _NO_TIME)
    return {"outcome": found.pop("outcome"), **found}


def _past(scene: Scene) -> Histories:
    return histories_of(scene.job, scene.mining.context.data, scene.mining.context.__getitem__)


def _draw(scene: Scene) -> Drawn:
    listed, past = listing.shortlist(scene), _past(scene)
    rows = listed.rows(max((scene.view.size[1] - 50) // _BAR_PIXELS, 3))
    if not len(rows):
        filtered = "No pattern is listed. Lift a filter."
        return Drawn(blank(filtered if len(scene.found) else scene.found.notices[0]))
    measured, texts, bars, others = listed.listing.measured(rows), [], [], []
    for at, spelling in enumerate(listed.listing.spellings(rows)):
        steps = steps_in(spelling)
        count, share, rest, growth, chance = (
            measured[name][at].item()
            for name in ("count", "support", "others_support", "growth", "p_adjusted")
        )
        texts.append(pattern_text(steps))
        shares = f"{readouts.share_text(share)} against {readouts.share_text(rest)}"
        hover = (
            f"<b>{plain(shortened(texts[-1], 120), 120)}</b><br>{counted(count, 'case')}: {shares}"
            f"<br>corrected p {chance:.2g}"
            + f"<br>{growth:,.2f} times as common"
            * bool(np.isfinite(growth))
        )
        color = palette.MARK if steps == scene.pattern else palette.ACCENT
        color = color if chance <= SIGNIFICANCE else palette.translucent(color, 0.35)
        bar = Bar(at, share, color, shares, hover, pattern_picks.identity(spelling))
        bars.append(bar)
        others.append(replace(bar, share=rest, color=palette.GREY, text=""))
    is_matched = scene.found.settings.lengths == "matched"
    entries = [
        (f"{counted(len(past.members), 'case')} with {shortened(past.title, 50)}", palette.ACCENT),
        (counted(len(past.others), "other") + " of equal lengths" * is_matched, palette.GREY),
    ]
    figure = paired_bars(texts, bars, others, pattern_picks.PATTERN)
    return Drawn(figure, readouts.key("", entries))


PICTURES = (Picture("precursors", "Precursors", _draw),)
