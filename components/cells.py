"""Parts of pictures made of square cells, and of lines between pairs of points."""

from collections.abc import Sequence
from typing import Any

from clusterdeck.components.figure import Figure, Trace, axis, broken, figure, plain
from clusterdeck.components.palette import ACCENT, MUTED, translucent
from clusterdeck.engine.arrays import Array

# From clear to solid, which reads as little to much on a light or a dark card.
AMOUNTS = [[0, translucent(ACCENT, 0.04)], [1, translucent(ACCENT, 1)]]


def cells(values: Array, hover: str, **settings: Any) -> Trace:
    """Cell (line, column) is centred on y = line and x = column."""
    look = {"colorscale": AMOUNTS, "showscale": False, "hovertemplate": hover + "<extra></extra>"}
    return {"type": "heatmap", "z": values.tolist(), **look, **settings}


def color_bar(title: str, **settings: Any) -> dict[str, Any]:
    """Settings for `cells`."""
    font = {"size": 11, "color": MUTED}
    heading = {"text": plain(title), "side": "right", "font": font}
    bar = {"thickness": 10, "outlinewidth": 0, "tickfont": font, "title": heading, **settings}
    return {"showscale": True, "colorbar": bar}


def square_figure(
    traces: list[Trace], across: Sequence[float], up: Sequence[float], **layout: Any
) -> Figure:
    """Both axes have one unit. `xaxis` and `yaxis` add to bare ones."""
    bare = axis("", showgrid=False, showticklabels=False, ticks="", fixedrange=True)
    bare["constrain"] = "domain"
    axes = {
        "xaxis": bare | {"range": list(across)} | layout.pop("xaxis", {}),
        "yaxis": bare | {"range": list(up), "scaleanchor": "x"} | layout.pop("yaxis", {}),
    }
    return figure(traces, **{"margin": {"l": 8, "r": 8, "t": 6, "b": 8}, **axes, **layout})


def segments(name: str, x: Array, y: Array, color: str, width: float) -> Trace:
    """A line for each row of `x` and `y`, which hold its two ends."""
    look = {"mode": "lines", "line": {"color": color, "width": width}, "hoverinfo": "skip"}
    return {"type": "scatter", "name": name, "x": broken(x), "y": broken(y), **look}
