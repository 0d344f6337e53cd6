"""The look that all figures share.

Figures are plain dicts, because validating a `go.Figure` costs more than a slider step may.
Backgrounds are clear, and the style sheet recolours text and grid for the dark theme.
"""

import html
import textwrap
from typing import Any

from dash import dcc

from clusterdeck.components.palette import MARK
from clusterdeck.engine.arrays import Array

Figure = dict[str, Any]
Trace = dict[str, Any]

MARGIN = {"l": 56, "r": 14, "t": 10, "b": 42}
GRID_COLOR = "rgba(134,142,150,0.16)"
LIGHT_HOVER = {"bgcolor": "#fff", "font": {"color": "#212529"}}
_CLEAR = "rgba(0,0,0,0)"
_DASHED = {"width": 1.5, "dash": "dash"}
_LONGEST_LABEL = 60


def figure(traces: list[Trace], **layout: Any) -> Figure:
    shared = {
        "margin": MARGIN,
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#495057"},
        "showlegend": False,
        "dragmode": False,
        "hovermode": "closest",
    }
    return {"data": traces, "layout": shared | layout}


def blank(message: str = "") -> Figure:
    """No plot, and the reason why."""
    lines = "<br>".join(plain(line, len(line)) for line in textwrap.wrap(message, 80))
    note = {"text": lines, "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "showarrow": False}
    hidden = {"visible": False}
    return figure([], xaxis=hidden, yaxis=hidden, annotations=[note | {"font": {"size": 14}}])


def axis(title: str, **settings: Any) -> dict[str, Any]:
    return {
        "title": {"text": plain(title), "standoff": 6, "font": {"size": 12}},
        "zeroline": False,
        # Either of these left to Plotly makes it measure every label on every step.
        "tickangle": 0,
        "ticklabeloverflow": "allow",
        "gridcolor": GRID_COLOR,
        **settings,
    }


def log_axis(
    title: str, low: float, high: float, tickformat: str, **settings: Any
) -> dict[str, Any]:
    """From 10 ** `low` to 10 ** `high`. Plotly's own ticks crowd at one to three decades."""
    ticks = {"dtick": "D2"} if 0.8 < high - low < 4 else {}
    return axis(title, type="log", range=[low, high], tickformat=tickformat, **ticks, **settings)


def level_line(height: float, color: str) -> dict[str, Any]:
    """A dashed line across the plot."""
    across = {"xref": "paper", "x0": 0, "x1": 1, "y0": height, "y1": height}
    return {"type": "line", **across, "line": {"color": color, **_DASHED}}


def upright_line(x: float, color: str) -> dict[str, Any]:
    """A dashed line up the plot."""
    up = {"yref": "paper", "x0": x, "x1": x, "y0": 0, "y1": 1}
    return {"type": "line", **up, "line": {"color": color, **_DASHED}}


def counting_axis(title: str, largest: int, **settings: Any) -> dict[str, Any]:
    """For the whole numbers from 1, such as k."""
    steps = {"range": [0.51, largest + 0.49], "dtick": 1 + largest // 11}
    return axis(title, fixedrange=True, **steps, **settings)


def here_mark(x: float, y: float) -> Trace:
    """Where the sliders stand, on a curve."""
    look = {"marker": {"size": 12, "color": MARK}, "hoverinfo": "skip"}
    return {"type": "scatter", "name": "here", "x": [x], "y": [y], **look}


def broken(lines: Array) -> list[float | None]:
    """One coordinate of a trace that draws each row of `lines` as a line of its own."""
    return [value for stops in lines.tolist() for value in (*stops, None)]


def click_sets(name: str, along: str, whole: bool = False) -> dict[str, Any]:
    """Layout `meta` that makes a click set a parameter to its position on an axis."""
    return {"click": {"name": name, "axis": along, "whole": whole}}


def pick_sets(name: str) -> dict[str, Any]:
    """Layout `meta` that makes a click on a point set a URL parameter to its `customdata`."""
    return {"pick": name}


def cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def plain(text: str, longest: int = _LONGEST_LABEL) -> str:
    """User text for Plotly, which would otherwise read it as markup or as a template."""
    return html.escape(cut(text, longest), quote=False).replace("%{", "%&#123;")


def graph(name: str, zoomable: bool = False) -> dcc.Graph:
    config: Any = {
        "displayModeBar": False,
        "showSendToCloud": False,
        "showTips": False,
        "doubleClick": False,
        "scrollZoom": zoomable,
        "showAxisRangeEntryBoxes": False,
    }
    return dcc.Graph(id=name, figure=blank(), config=config, responsive=True, className="graph")
