"""Patterns that have no order, as a bar for each."""

from collections.abc import Sequence

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure
from clusterdeck.components.journeys.bars import Bar, panel_bars
from clusterdeck.components.journeys.flows import Strand
from clusterdeck.components.journeys.style import group_title, named, portion
from clusterdeck.components.readouts import share_text


def support_plot(strands: Sequence[Strand], groups: Sequence[tuple[str, int]], sets: str) -> Figure:
    """The support of each pattern of one step in each (name, cases) group."""

    def bar(row: int, strand: Strand, group: int) -> Bar:
        count, cases = strand.counts[group], groups[group][1]
        share, color = count / max(cases, 1), palette.MARK if strand.is_picked else palette.ACCENT
        hover = f"{named(strand.steps[0])}<br>{portion(count, cases)}"
        return Bar(row, share, color, share_text(share), hover, strand.pick)

    panels = [
        (group_title(*each), [bar(row, strand, group) for row, strand in enumerate(strands)])
        for group, each in enumerate(groups)
    ]
    return panel_bars([strand.steps[0].text for strand in strands], panels, "Support", sets)
