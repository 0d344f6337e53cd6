"""The pictures of a self-organising map: a value for each unit, or a plane for each column."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.components.cells import cells, color_bar, segments, square_figure
from clusterdeck.components.figure import Figure, Trace, pick_sets, plain
from clusterdeck.components.palette import BANDS, MARK, MUTED
from clusterdeck.components.readouts import number_text
from clusterdeck.components.scatter import center_marks
from clusterdeck.engine.arrays import Array

_LOW_TO_HIGH = [[0, "#2166ac"], [0.5, "#e9ecef"], [1, BANDS[-1]]]
# Room around a plane, as shares of its side: beside it, and above it for two lines of text.
_BESIDE, _ABOVE = 0.25, 0.42


def unit_plot(values: Array, title: str, clusters: Array, colors: Sequence[str]) -> Figure:
    """`values` and `clusters` are laid out like the grid. Clusters with a colour are numbered."""
    side = len(values)
    units = np.arange(values.size).reshape(values.shape)
    hover = "unit %{text}, cluster %{customdata}<br>" + title + ": %{z:,.3~r}"
    facts = {"text": units.tolist(), "customdata": clusters.tolist()}
    middles = np.array([_middle(clusters == label) for label in range(len(colors))])
    traces = [
        cells(values, hover, **facts, **color_bar(title)),
        _borders(clusters, 0, 0, MARK, 2),
        center_marks(middles[:, 1], middles[:, 0], colors) | {"hoverinfo": "skip"},
    ]
    return square_figure(traces, (-0.5, side - 0.5), (-0.5, side - 0.5))


def planes_plot(table: pd.DataFrame, clusters: Array, page: int, pages: int, across: int) -> Figure:
    """A plane for each column of `table`, which has a row per unit. Arrows turn the `page`."""
    side = len(clusters)
    width, height = side * (1 + _BESIDE), side * (1 + _ABOVE)
    traces, titles = [], []
    for place, (name, column) in enumerate(table.items()):
        x, y = place % across * width, -(place // across) * height
        values, texts, reach = _shown(column)
        hover = plain(str(name)) + ": %{text}"
        look = {"x0": x, "y0": y, "colorscale": _LOW_TO_HIGH, "name": plain(str(name))}
        traces.append(
            cells(
                values.reshape(side, side), hover, text=texts.reshape(side, side).tolist(), **look
            )
        )
        traces.append(_borders(clusters, x, y, "#212529", 1))
        spot = {"x": x + (side - 1) / 2, "y": y + side - 0.5, "yanchor": "bottom", "borderpad": 2}
        text = f"<b>{plain(str(name), 18)}</b><br>{reach}"
        titles.append(spot | {"text": text, "showarrow": False, "font": {"size": 10}})
    left, right = (
        -0.5 - side * _BESIDE / 2,
        min(across, table.shape[1]) * width - side * _BESIDE / 2 - 0.5,
    )
    bottom = -0.5 - (math.ceil(table.shape[1] / across) - 1) * height
    if pages > 1:
        traces.append(_pager(page, pages, (left + right) / 2, bottom - 0.14 * side, 0.6 * side))
        bottom -= 0.28 * side
    up = bottom, height - 0.5
    return square_figure(traces, (left, right), up, annotations=titles, meta=pick_sets("planes"))


def _shown(column: "pd.Series[Any]") -> tuple[Array, Array, str]:
    """What to colour by, each unit's value in words, and the range from blue to red."""
    if pd.api.types.is_float_dtype(column):
        values: Array = column.to_numpy(dtype=float)
        # A trace of a far unit's pull, such as 1e-15 beside 1, would only read as noise.
        cleaned = np.where(np.abs(values) < 1e-6 * np.ptp(values), 0.0, values)
        texts = np.array([number_text(value) for value in cleaned.tolist()])
    else:
        values, levels = pd.factorize(column, sort=True)
        texts = np.array([str(level) for level in levels])[values]
    low, high = texts[values.argmin()], texts[values.argmax()]
    return values, np.array(list(map(plain, texts))), f"{plain(low, 11)} to {plain(high, 11)}"


def _pager(page: int, pages: int, x: float, y: float, reach: float) -> Trace:
    return {
        "type": "scatter",
        "name": "pager",
        "mode": "markers+text",
        "x": [x - reach, x, x + reach],
        "y": [y] * 3,
        "text": ["", f"{page + 1} of {pages}", ""],
        "textfont": {"color": MUTED},
        "customdata": [(page - 1) % pages + 1, page + 1, (page + 1) % pages + 1],
        "marker": {
            "symbol": ["triangle-left", "circle", "triangle-right"],
            "size": [13, 0, 13],
            "color": MUTED,
        },
        "hoverinfo": "none",
    }


def _borders(clusters: Array, x: float, y: float, color: str, width: float) -> Trace:
    beside, above = np.argwhere(np.diff(clusters, axis=1)), np.argwhere(np.diff(clusters, axis=0))
    along, between = np.array([-0.5, 0.5]), np.array([0.5, 0.5])
    across = np.vstack([beside[:, 1:] + between, above[:, 1:] + along])
    up = np.vstack([beside[:, :1] + along, above[:, :1] + between])
    return segments("borders", x + across, y + up, color, width)


def _middle(inside: Array) -> Array:
    """The unit of a region that is nearest to its mean, which itself may lie outside."""
    units = np.argwhere(inside)
    middle: Array = units[np.square(units - units.mean(axis=0)).sum(axis=1).argmin()]
    return middle
