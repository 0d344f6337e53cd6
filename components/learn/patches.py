"""Patches that share one path, which Plotly draws at once, and the lessons' curves and notes."""

from typing import Any

from clusterdeck.components.figure import Trace
from clusterdeck.components.learn.spotlight import circle, dots
from clusterdeck.components.palette import MARK, translucent
from clusterdeck.engine.arrays import Array, Matrix, Vector

Shape = dict[str, Any]


def polygons(corners: Array, color: str, fill: float, outline: float = 0) -> Shape:
    """`corners` is by polygon, corner and axis. `fill` and `outline` are opacities."""
    path = "".join(
        "M" + "L".join(f"{x},{y}" for x, y in polygon) + "Z"
        for polygon in corners.round(3).tolist()
    )
    look = {"fillcolor": translucent(color, fill), "fillrule": "nonzero", "layer": "below"}
    line = {"color": translucent(color, outline), "width": 1}
    return {"type": "path", "path": path, "visible": bool(path), "line": line, **look}


def rounds(centers: Matrix, radii: Vector, color: str, fill: float, outline: float) -> Shape:
    return polygons(centers[:, None] + radii[:, None, None] * circle(48), color, fill, outline)


def picked(point: Vector) -> Trace:
    return dots(
        "picked", point[None], MARK, 13, symbol="diamond", line={"color": "#fff", "width": 1.5}
    )


def curve(x: Array, y: Array, color: str, width: float = 2, **line: Any) -> Trace:
    style = {"line": {"color": color, "width": width, **line}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "x": x.tolist(), "y": y.tolist(), **style}


def note(x: float, y: float, text: str, **placing: Any) -> dict[str, Any]:
    return {"x": float(x), "y": float(y), "text": text, "showarrow": False, **placing}
