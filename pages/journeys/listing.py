"""The patterns as the table lists them, and as the ribbons of a Sankey diagram of their own."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.components.figure import blank
from clusterdeck.components.journeys.flows import Strand, pattern_plot
from clusterdeck.components.journeys.supports import support_plot
from clusterdeck.components.sankey import shortened
from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.params import param
from clusterdeck.engine.patterns.journeys.labels import Cohort, Label
from clusterdeck.engine.patterns.journeys.supports import containing, counts_among, some_of
from clusterdeck.engine.patterns.sifting.listing import Column
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.pages import pattern_picks, pattern_table
from clusterdeck.pages.journeys import picking
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene

_NOTHING_FLOWS = "No listed pattern has two steps. Lower minsup, or lift a filter."
_NOTHING = "No pattern is listed. Lower minsup, or lift a filter."
_TITLE_LETTERS = 22


@dataclass(frozen=True, slots=True)
class _Ribbons:
    ribbons: int = param(
        12,
        label="Patterns drawn",
        help="From the top of the table, as it is sorted and filtered.",
        legal=(1, 200),
        slider=(1, 60),
    )


def shortlist(scene: Scene) -> Shortlist:
    """Narrowed to the clicked spot, and with a column for each group that is compared."""
    within: Mask | None = None
    extra: dict[str, Column] = {}
    is_parted = scene.spot is not None or len(scene.groups) > 1
    if is_parted and len(picking.coded(scene.job, scene.found).moves):
        every = np.arange(len(scene.found))
        if scene.spot is not None:
            within, extra["support_here"] = _at_spot(scene, scene.spot.labels, scene.spot.cases)
        elif len(scene.groups) > 1:
            left, right = (_counts(scene, g, every) / max(len(g), 1) for g in scene.groups)
            for side, group, shares in zip(
                ("left", "right"), scene.groups, (left, right), strict=True
            ):
                reading = f"Support among the {counted(len(group), 'case')} with {group.name}"
                title = shortened(group.name, _TITLE_LETTERS)
                extra[f"support_{side}"] = Column(title, shares, reading, is_share=True)
            reading = "Support on the left minus support on the right"
            extra["difference"] = Column("Difference", left - right, reading, is_share=True)
    return pattern_table.listed(scene.view, scene.found, within, extra)


def _at_spot(scene: Scene, labels: tuple[Label, ...], cases: Cohort) -> tuple[Mask, Column]:
    """The patterns that have the spot's events and occur in its cases, and their support there."""
    steps = tuple(label.events for label in labels if label.events)
    patterns, counts = picking.coded(scene.job, scene.found), np.zeros(len(scene.found))
    rows = np.flatnonzero(containing(scene.job, scene.sequences.names, patterns, steps))
    counts[rows] = _counts(scene, cases, rows)
    reading = f"Support among the {counted(len(cases), 'case')} at the clicked place"
    return counts > 0, Column("Support here", counts / max(len(cases), 1), reading, is_share=True)


def _counts(scene: Scene, cases: Cohort, rows: Indices) -> Indices:
    patterns = some_of(picking.coded(scene.job, scene.found), rows)
    return counts_among(scene.job, scene.sequences, cases, patterns, scene.timing)


def _ribbons(scene: Scene) -> Drawn:
    listed, patterns = shortlist(scene), picking.coded(scene.job, scene.found)
    steps = np.diff(np.append(0, np.cumsum(patterns.moves & 1))[patterns.starts])
    most = scene.settings(_Ribbons).context["ribbons"]
    rows = listed.listing.ordered(listed.sort, listed.kept & (steps > scene.is_ordered), most)
    if not len(rows):
        return Drawn(blank(_NOTHING_FLOWS if scene.is_ordered else _NOTHING))
    counts = np.transpose([_counts(scene, group, rows) for group in scene.groups]).tolist()
    strands = []
    for spelling, its_counts in zip(listed.listing.spellings(rows), counts, strict=True):
        its_steps = picking.steps_of(scene.method.name, spelling) or ()
        labels = tuple(Label("event", events) for events in its_steps)
        pick = pattern_picks.identity(spelling)
        strands.append(Strand(labels, its_counts, pick, its_steps == scene.pattern))
    groups = [(group.name, len(group)) for group in scene.groups]
    if not scene.is_ordered:
        key = "Sets and bags have no order, so nothing flows. Supports overlap."
        return Drawn(support_plot(strands, groups, pattern_picks.PATTERN), key)
    return Drawn(
        pattern_plot(strands, groups, scene.style, scene.view.size, pattern_picks.PATTERN),
        f"A ribbon for each of {counted(len(rows), 'pattern')}, as wide as its support. Supports "
        "overlap: one case can hold many patterns, so widths do not add up to cases.",
    )


PATTERNS = Picture(
    "patterns", "Patterns", _ribbons, settings=lambda scene: [scene.settings(_Ribbons)]
)
