"""How portfolios fared: over time, and by risk and return."""

import pandas as pd

from clusterdeck.components.figure import MARGIN, Figure, axis, figure, plain
from clusterdeck.components.palette import ACCENT, GREY, MARK

_COLORS = {"peripheral": ACCENT, "central": MARK, "random": "#2aa58a", "market": GREY}
_LEGEND = {
    "showlegend": True,
    "legend": {
        "orientation": "h",
        "x": 1,
        "xanchor": "right",
        "y": 1,
        "yanchor": "bottom",
        "font": {"size": 11},
    },
    "margin": MARGIN | {"t": 28},
}
_TICKS = 3


def growth_plot(periods: pd.DataFrame) -> Figure:
    """The cumulative return of each portfolio, at the end of each period."""
    traces = []
    for name, color in _COLORS.items():
        rows = periods[periods["portfolio"] == name]
        times = [_time_text(time) for time in (rows["bought"].iloc[0], *rows["sold"])]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": name,
                "x": list(range(len(times))),
                "y": [0, *rows["cumulative"]],
                "text": times,
                "line": {"color": color, "width": 2, "dash": "dot" if color == GREY else "solid"},
                "hovertemplate": f"{name} at %{{text}}: %{{y:+.1%}}<extra></extra>",
            }
        )
    places = sorted({len(times) * (2 * tick + 1) // (2 * _TICKS) for tick in range(_TICKS)})
    ticks = {"tickvals": places, "ticktext": [times[place] for place in places]}
    return figure(
        traces,
        xaxis=axis("Time", fixedrange=True, **ticks),
        yaxis=axis("Cumulative return", tickformat=".3~%", fixedrange=True),
        **_LEGEND,
    )


def risk_plot(summary: pd.DataFrame) -> Figure:
    """Each portfolio's mean risk and return, with their intervals."""
    traces = []
    for name, color in _COLORS.items():
        row = summary[summary["portfolio"] == name].iloc[0]
        bar = {"color": color, "thickness": 1, "width": 3}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": [row["risk"]],
                "y": [row["return"]],
                "error_x": bar | {"array": [row["risk_high"] - row["risk"]]},
                "error_y": bar | {"array": [row["return_high"] - row["return"]]},
                "marker": {"color": color, "size": 11},
                "hovertemplate": f"{name}: risk %{{x:.2%}}, return %{{y:+.2%}}<extra></extra>",
            }
        )
    return figure(
        traces,
        xaxis=axis("Risk: deviation of one step", tickformat=".3~%", nticks=5, fixedrange=True),
        yaxis=axis("Return per period", tickformat=".3~%", fixedrange=True),
        **_LEGEND,
    )


def _time_text(time: object) -> str:
    return plain(str(time).removesuffix(" 00:00:00"))
