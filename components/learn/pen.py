"""The plain marks that all lessons are drawn with: dots, rings, lines, discs and notes."""

from typing import Any

import numpy as np

from clusterdeck.components.figure import Trace
from clusterdeck.components.palette import MARK, translucent
from clusterdeck.engine.arrays import Array, Mask, Matrix, Vector

# Many patches in one path of the layout, which Plotly draws at once.
Shape = dict[str, Any]


def circle(corners: int) -> Matrix:
    turns = np.linspace(0, 2 * np.pi, corners + 1)
    return np.column_stack([np.cos(turns), np.sin(turns)])


def dots(name: str, points: Matrix, color: Any, size: Any = 9, **marker: Any) -> Trace:
    x, y = points.round(3).T.tolist()
    look = {"color": color, "size": size, "opacity": 1, "line": {"width": 0}, **marker}
    return {"type": "scatter", "name": name, "mode": "markers", "x": x, "y": y, "marker": look}


def ringed(point: Vector) -> Trace:
    """The point that the caption speaks of."""
    return dots("ringed", point[None], MARK, 24, symbol="circle-open", line={"width": 3})


def rings(points: Matrix, which: Mask) -> Trace:
    """The points that the caption counts."""
    return dots("rings", points[which], MARK, 13, symbol="circle-open", line={"width": 1.3})


def paths(name: str, lines: Array, color: str, width: float, **look: Any) -> Trace:
    """`lines` is [line, corner, axis]."""
    gaps = np.full((len(lines), 1, 2), None)
    x, y = np.concatenate([lines.round(3), gaps], axis=1).reshape(-1, 2).T.tolist()
    style = {"color": color, "width": width, "simplify": False}
    return {"type": "scatter", "name": name, "mode": "lines", "x": x, "y": y, "line": style, **look}


def discs(middles: Matrix, radius: float, color: str, strong: bool = True) -> Trace:
    # Many discs are small or overlap, and need fewer corners.
    rims = middles[:, None] + radius * circle(48 if len(middles) <= 12 else 16)
    fill = {"fill": "toself", "fillcolor": translucent(color, 0.1 if strong else 0.05)}
    edge = translucent(color, 0.9 if strong else 0.35)
    return paths("discs", rims, edge, 1.5 if strong else 1, **fill)


def segments(starts: Matrix, ends: Matrix, color: str, width: float = 1) -> Trace:
    """A straight line from each start to its end."""
    return paths("segments", np.stack([starts, ends], axis=1), color, width, hoverinfo="skip")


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
