"""Discs, polygons and single marks. Many patches share one path, which Plotly draws at once."""

from typing import Any

import numpy as np

from clusterdeck.components.figure import Trace
from clusterdeck.components.palette import MARK, translucent
from clusterdeck.engine.arrays import Array, Matrix, Vector

Shape = dict[str, Any]

_AROUND = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])


def polygons(corners: Array, color: str, fill: float, outline: float = 0) -> Shape:
    """`corners` is by polygon, corner and axis. `fill` and `outline` are opacities."""
    path = "".join(
        "M" + "L".join(f"{x},{y}" for x, y in polygon) + "Z"
        for polygon in corners.round(3).tolist()
    )
    look = {"fillcolor": translucent(color, fill), "fillrule": "nonzero", "layer": "below"}
    line = {"color": translucent(color, outline), "width": 1}
    return {"type": "path", "path": path, "visible": bool(path), "line": line, **look}


def discs(centers: Matrix, radii: Vector, color: str, fill: float, outline: float) -> Shape:
    return polygons(centers[:, None] + radii[:, None, None] * _CIRCLE, color, fill, outline)


def dots(points: Matrix, color: str, size: float | list[float], **marker: Any) -> Trace:
    x, y = points.T.tolist()
    look = {"color": color, "size": size, "line": {"width": 0}, **marker}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": look,
        "hoverinfo": "skip",
    }


def picked(point: Vector) -> Trace:
    return dots(point[None], MARK, 13, symbol="diamond", line={"color": "#fff", "width": 1.5})


def curve(x: Array, y: Array, color: str, width: float = 2, **line: Any) -> Trace:
    style = {"line": {"color": color, "width": width, **line}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "x": x.tolist(), "y": y.tolist(), **style}


def note(x: float, y: float, text: str, **placing: Any) -> dict[str, Any]:
    return {"x": float(x), "y": float(y), "text": text, "showarrow": False, **placing}
