"""The map of a table's rows, as the Cluster and Map pages share it."""

from collections.abc import Container

import numpy as np
import pandas as pd
from PIL import Image

from clusterdeck.components.raster import png_url
from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features.pixels import pixels_of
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


def pictured_facts(view: View, row: int) -> Facts:
    """`row_facts`, with a picture in place of the pixels where rows are images."""
    pixels = pixels_of(view.job, view.data)
    facts = row_facts(view.data, row, set(pixels.columns))
    if not pixels.columns:
        return facts
    # No column is without a name, so the browser cannot mistake a cell for the picture.
    return [*facts, ("", png_url(Image.fromarray(255 - pixels.image(view.data, row))))]


def row_facts(data: Dataset, row: int, without: Container[str] = ()) -> Facts:
    """The row's own cells, with those that say who it is first."""
    columns = [column for column in data.columns if column.name not in without]
    names = [c.name for role in _HOVER_ROLES for c in columns if c.role == role]
    cells = [(name, data.frame[name].iloc[row]) for name in names[:_HOVER_COLUMNS]]
    return [(name, cell_text(cell)) for name, cell in cells]


def cell_texts(cells: pd.DataFrame) -> pd.DataFrame:
    # Widened as it is, 0.1 in single precision would read 0.100000001490116.
    single = [name for name, dtype in cells.dtypes.items() if dtype == np.float32]
    cells = cells.astype(dict.fromkeys(single, str)).astype(dict.fromkeys(single, float))
    return cells.astype(object).map(cell_text)


def cell_text(cell: object) -> str:
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
