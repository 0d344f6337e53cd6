"""Marks that single out points on the sheet, or the space around them."""

from typing import Any

import numpy as np

from clusterdeck.components.figure import Trace
from clusterdeck.components.palette import MARK, translucent
from clusterdeck.engine.arrays import Array, Matrix, Vector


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
