"""A lasso on a map. Over a raster the browser knows only its outline, so rows are tested here."""

import numpy as np

from clusterdeck.components.figure import Figure, Trace
from clusterdeck.components.scatter import Points
from clusterdeck.engine.arrays import Indices

_MOST_CORNERS = 500
# Plotly starts a lasso only on a plot that has a point to select.
_ANCHOR: Trace = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}


def with_lasso(figure: Figure) -> Figure:
    """A drag now sets the URL parameter `lasso`, instead of zooming."""
    layout = figure["layout"] | {"dragmode": "lasso", "selections": []}
    return {"data": [*figure["data"], _ANCHOR], "layout": layout}


def rows_inside(points: Points, outline: str) -> Indices:
    """`outline` is x_y_x_y and so on. A damaged one holds no rows."""
    try:
        corners = np.array(outline.split("_"), float).reshape(-1, 2)[:_MOST_CORNERS]
    except ValueError:
        return np.empty(0, np.int64)
    (left, bottom), (right, top) = corners.min(axis=0), corners.max(axis=0)
    across = (points.x >= left) & (points.x <= right)
    near = np.flatnonzero(across & (points.y >= bottom) & (points.y <= top))
    near = near[np.argsort(points.y[near])]
    x, y, inside = points.x[near], points.y[near], np.zeros(len(near), bool)
    # A point is inside if a ray to its right crosses an odd number of edges.
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        level = slice(*np.searchsorted(y, sorted([y0, y1])))
        inside[level] ^= x[level] < x0 + (y[level] - y0) / (y1 - y0) * (x1 - x0)
    return np.sort(near[inside])
