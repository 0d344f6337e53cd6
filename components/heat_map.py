"""Rows in the order of a merge tree, under that tree and the colours of their clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.dendrogram import NAME_FONT, name_axis, room_for, strokes
from clusterdeck.components.figure import Figure, Trace, figure, plain
from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.clusters.trees.heat_map import FAR, HeatMap
from clusterdeck.engine.clusters.trees.outline import Outline

# Translucent in the middle, so that an ordinary value is quiet on light and on dark.
_LOW_TO_HIGH = [[0, "#1668b8"], [0.5, "rgba(150,150,150,0.1)"], [1, "#d9480f"]]
_NEAR_TO_FAR = [[0, "#1668b8"], [1, "rgba(22,104,184,0.04)"]]
_ROW_LETTERS = 14
# Shares of the height: the cells, the strip of clusters, and the tree.
_CELLS, _STRIP, _TREE = [0, 0.8], [0.81, 0.845], [0.855, 1]
_HIDDEN = {"visible": False, "fixedrange": True}


@dataclass(frozen=True, slots=True, eq=False)
class Header:
    """What stands above and below the cells."""

    tree: Outline
    node_colors: Sequence[str]
    cut: float
    # Stretches of rows, as the places between them, with each one's colour and name.
    bounds: Indices
    colors: Sequence[str]
    clusters: Sequence[str]
    # Names for single rows, if there is room for them all, and a remark for the corner.
    rows: Sequence[str] = ()
    remark: str = ""


def heat_map_plot(
    header: Header,
    heat: HeatMap,
    bins: Sequence[str],
    columns: Sequence[str],
    cells: Sequence[Sequence[str]],
    longest: int,
) -> Figure:
    """`bins` and `columns` are plain text, and `cells[column][bin]` formatted numbers."""
    about = [plain(name) for name in bins]
    text = [
        [f"{plain(column)}: {cell}<br>{rows}" for cell, rows in zip(line, about, strict=True)]
        for column, line in zip(columns, cells, strict=True)
    ]
    scale = {"colorscale": _LOW_TO_HIGH, "zmin": -FAR, "zmax": FAR}
    key = _color_key("standard deviations", tickvals=[-2, 0, 2], ticktext=["−2", "mean", "+2"])
    grid = {"z": heat.scores.round(2).tolist(), "y": list(range(len(columns) + 1)), "text": text}
    greys = [palette.GREY] * len(heat.column_tree.nodes)
    beside = [
        trace | {"x": trace["y"], "y": trace["x"], "xaxis": "x2"}
        for trace in strokes(heat.column_tree, heat.column_tree.middles, greys, np.inf)
    ]
    names = [plain(name, longest) for name in columns]
    return _under(
        header,
        [_cells(heat.edges, hoverinfo="text", **grid, **scale, **key), *beside],
        name_axis((np.arange(len(names)) + 0.5).tolist(), names, range=[len(names), 0]),
        left=room_for(columns, longest),
        width=0.9,
        xaxis2=_HIDDEN | {"domain": [0.905, 1], "rangemode": "tozero"},
    )


def distance_map_plot(
    header: Header, edges: Indices, distances: Matrix, names: Sequence[str], longest: int
) -> Figure:
    """The names stand beside the lines unless `longest` is 0."""
    about = [plain(name) for name in names]
    text = [[f"{one}<br>{other}" for other in about] for one in about]
    grid = {"z": distances.tolist(), "y": edges.tolist(), "text": text, "zmin": 0}
    hover = "%{text}<br>distance %{z:,.4~g}<extra></extra>"
    look = {"colorscale": _NEAR_TO_FAR, "hovertemplate": hover, **_color_key("distance", nticks=4)}
    at = ((edges[:-1] + edges[1:]) / 2).tolist() if longest else []
    ticks = [plain(name, longest) for name in names[: len(at)]]
    side = name_axis(at, ticks, range=edges[[-1, 0]].tolist())
    return _under(header, [_cells(edges, **grid, **look)], side, room_for(names, longest), 1)


def _under(
    header: Header,
    traces: list[Trace],
    side: dict[str, Any],
    left: int,
    width: float,
    **layout: Any,
) -> Figure:
    count, tree = len(header.colors), header.tree
    steps = [
        [(at + end) / count, color] for at, color in enumerate(header.colors) for end in (0, 1)
    ]
    strip = _cells(header.bounds, z=[list(range(count))], y=[0, 1], text=[list(header.clusters)])
    strip |= {"colorscale": steps, "zmin": -0.5, "zmax": count - 0.5, "showscale": False}
    above = strokes(tree, tree.middles, header.node_colors, header.cut)
    across = {"range": header.bounds[[0, -1]].tolist(), "domain": [0, width]}
    middles = (header.bounds[0] + 0.5 + np.arange(len(header.rows))).tolist()
    names = [plain(name, _ROW_LETTERS) for name in header.rows]
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xanchor": "left"}
    corner |= {"xshift": 6 - left, "showarrow": False}
    return figure(
        [
            *traces,
            strip | {"name": "clusters", "yaxis": "y2", "hoverinfo": "text"},
            *(trace | {"yaxis": "y3"} for trace in above),
        ],
        xaxis=name_axis(middles, names, tickangle=-90, **across),
        annotations=[corner | {"text": plain(header.remark), "font": {"size": NAME_FONT}}],
        yaxis=side | {"domain": _CELLS},
        yaxis2=_HIDDEN | {"domain": _STRIP},
        yaxis3=_HIDDEN | {"domain": _TREE, "range": [0, 1.05 * tree.heights[-1] or 1]},
        margin={"l": left, "r": 10, "t": 4, "b": 32 + room_for(["", *header.rows], _ROW_LETTERS)},
        **layout,
    )


def _cells(edges: Indices, **settings: Any) -> Trace:
    return {"type": "heatmap", "name": "cells", "x": edges.tolist(), **settings}


def _color_key(title: str, **ticks: Any) -> dict[str, Any]:
    font = {"size": 10, "color": palette.GREY}
    place = {
        "orientation": "h",
        "yref": "container",
        "y": 0,
        "yanchor": "bottom",
        "x": 0,
        "xanchor": "left",
    }
    size = {"thickness": 8, "len": 0.9, "xpad": 0, "ypad": 6, "outlinewidth": 0, "tickfont": font}
    heading = {"text": title, "side": "right", "font": font}
    return {"colorbar": {"title": heading, **place, **size, **ticks}}
