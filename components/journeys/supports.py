"""Patterns that have no order, as a bar for each."""

from collections.abc import Sequence

from clusterdeck.components import palette
from clusterdeck.components.figure import MARGIN, Figure, axis, figure, pick_sets
from clusterdeck.components.journeys.flows import Strand
from clusterdeck.components.journeys.panels import panel_titles, panels
from clusterdeck.components.journeys.style import group_title, named, portion

_LETTERS = 60


def support_plot(strands: Sequence[Strand], groups: Sequence[tuple[str, int]], sets: str) -> Figure:
    """The support of each pattern of one step in each (name, cases) group."""
    names, places = [named(s.steps[0], _LETTERS) for s in strands], list(range(len(strands)))
    shares = [[s.counts[at] / max(n, 1) for s in strands] for at, (_, n) in enumerate(groups)]
    scale = {"range": [0, 1.04 * max(map(max, shares))], "tickformat": ".3~%", "fixedrange": True}
    traces, layout = [], {}
    for at, (suffix, domain) in enumerate(panels(len(groups))):
        layout[f"xaxis{suffix}"] = axis("Support", domain=domain, **scale)
        trace = {"type": "bar", "orientation": "h", "xaxis": f"x{suffix}", "hoverinfo": "text"}
        colors = [palette.MARK if s.is_picked else palette.ACCENT for s in strands]
        hovers = [f"{named(s.steps[0])}<br>{portion(s.counts[at], groups[at][1])}" for s in strands]
        bars = {"x": shares[at], "y": places, "marker": {"color": colors}, "hovertext": hovers}
        traces.append(trace | bars | {"customdata": [strand.pick for strand in strands]})
    rows = {"tickvals": places, "ticktext": names, "range": [len(strands) - 0.5, -0.5]}
    return figure(
        traces,
        yaxis=axis("", showgrid=False, fixedrange=True, automargin=True, **rows),
        margin=MARGIN | {"t": 24},
        annotations=panel_titles([group_title(*group) for group in groups]),
        meta=pick_sets(sets),
        **layout,
    )
