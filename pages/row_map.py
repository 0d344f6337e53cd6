"""The map of a table's rows, as the Cluster and Map pages share it."""

import numpy as np
import pandas as pd

from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.dataset import Dataset
from clusterdeck.pages.view import Facts, View

_HOVER_COLUMNS = 10
_HOVER_ROLES = ("id", "label", "feature", "ignored")


def points_of(coordinates: Matrix, axes: tuple[str, ...], same_unit: bool = True) -> Points:
    """The first two axes. A single axis is drawn against the row number."""
    if coordinates.shape[1] == 1:
        return Points(coordinates[:, 0], np.arange(1.0, len(coordinates) + 1), (axes[0], "Row"))
    return Points(coordinates[:, 0], coordinates[:, 1], (axes[0], axes[1]), same_unit)


def frame_points(frame: Matrix, title: str) -> Points:
    return points_of(frame, (f"{title} 1", f"{title} 2"))


def viewport_of(view: View, points: Points) -> Viewport:
    return Viewport.of(points, view.size, view.query.get("zoom", ""))


def row_facts(data: Dataset, row: int) -> Facts:
    """The row's own cells, with those that say who it is first."""
    names = [c.name for role in _HOVER_ROLES for c in data.columns if c.role == role]
    cells = [(name, data.frame[name].iloc[row]) for name in names[:_HOVER_COLUMNS]]
    return [(name, cell_text(cell)) for name, cell in cells]


def cell_text(cell: object) -> str:
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
