"""Bars of shares: what comes next after a prefix, and precursors beside the other cases."""

from collections.abc import Sequence
from dataclasses import dataclass

from clusterdeck.components import palette
from clusterdeck.components.figure import MARGIN, Figure, Trace, axis, figure, pick_sets, plain
from clusterdeck.components.journeys.panels import panel_titles, panels
from clusterdeck.components.sankey import shortened

_LETTERS = 70
# A few bars do not grow to fill the plot.
_FEWEST_ROWS = 6


@dataclass(frozen=True, slots=True)
class Bar:
    row: int
    share: float
    color: str
    # Plotly's markup, beside the bar and on hover.
    text: str
    hover: str
    # What a click sets, if anything.
    pick: str | None


def panel_bars(
    rows: Sequence[str], groups: Sequence[tuple[str, Sequence[Bar]]], title: str, sets: str
) -> Figure:
    """A panel for each titled group, with room for the text beside the bars."""
    scale = _scale([bar for _, bars in groups for bar in bars], 1.2 + 0.35 * len(groups))
    traces, layout = [], {}
    for (_, bars), (suffix, domain) in zip(groups, panels(len(groups)), strict=True):
        layout[f"xaxis{suffix}"] = axis(title, domain=domain, **scale)
        traces.append(_trace(bars) | {"xaxis": f"x{suffix}"})
    titles = panel_titles([name for name, _ in groups])
    margin = MARGIN | {"t": 24 if titles else 6}
    return _figure(traces, rows, sets, margin=margin, annotations=titles, **layout)


def paired_bars(
    rows: Sequence[str], bars: Sequence[Bar], others: Sequence[Bar], sets: str
) -> Figure:
    """Each of `bars` with a thin one of the `others` beneath it."""
    traces = [
        _trace(bars) | {"width": 0.5, "offset": -0.4},
        _trace(others) | {"width": 0.25, "offset": 0.12},
    ]
    across = axis("Share of cases that hold the pattern", **_scale([*bars, *others], 1.25))
    return _figure(traces, rows, sets, xaxis=across, barmode="overlay")


def _scale(bars: Sequence[Bar], room: float) -> dict[str, object]:
    top = room * max((bar.share for bar in bars), default=1)
    step = next(step for step in (0.002, 0.01, 0.02, 0.05, 0.1, 0.25) if top < 8 * step)
    ticks = [at * step for at in range(8) if at * step <= 1]
    return {"range": [0, top], "tickvals": ticks, "tickformat": ".3~%", "fixedrange": True}


def _trace(bars: Sequence[Bar]) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "x": [bar.share for bar in bars],
        "y": [bar.row for bar in bars],
        "marker": {"color": [bar.color for bar in bars]},
        "text": [bar.text for bar in bars],
        "textposition": "outside",
        "textfont": {"color": palette.GREY, "size": 11},
        "constraintext": "none",
        "hovertext": [bar.hover for bar in bars],
        "hoverinfo": "text",
        "customdata": [bar.pick for bar in bars],
    }


def _figure(traces: list[Trace], rows: Sequence[str], sets: str, **layout: object) -> Figure:
    names = [plain(shortened(row, _LETTERS), _LETTERS) + " " for row in rows]
    span = [max(len(rows), _FEWEST_ROWS) - 0.5, -0.5]
    ticks = {"tickvals": list(range(len(rows))), "ticktext": names, "range": span}
    down = axis("", showgrid=False, fixedrange=True, automargin=True, **ticks)
    return figure(traces, yaxis=down, meta=pick_sets(sets), **layout)
