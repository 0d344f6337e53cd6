"""The top of a merge tree, in the colours of the map."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.figure import (
    MARGIN,
    Figure,
    Trace,
    axis,
    click_sets,
    figure,
    level_line,
    pick_sets,
    plain,
)
from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.clusters.trees.outline import Outline

NAME_FONT = 10
# Further from a node than so many pixels, a click cuts the tree.
_PICK_PIXELS = 3


@dataclass(frozen=True, slots=True)
class Node:
    color: str
    # Lines of plain text for the pointer.
    facts: Sequence[str]
    # The value of `branch` that opens it, if it can be opened.
    opens: str | None = None
    name: str = ""
    has_outliers: bool = False


def dendrogram_plot(
    tree: Outline, nodes: Sequence[Node], cut: float, way_up: str | None, longest: int
) -> Figure:
    """`way_up` is the `branch` above this one, and names are cut to `longest` characters."""
    count, leaves = tree.leaves, nodes[: tree.leaves]
    across = tree.across(np.arange(count, dtype=float))
    top = tree.heights[-1] if way_up is not None else max(tree.heights[-1], cut)
    top = top or 1.0
    sizes = (4 + 6 * np.sqrt(tree.sizes[:count] / tree.sizes[:count].max())).round(1)
    late = [leaf for leaf in range(count) if leaves[leaf].has_outliers]
    traces = [
        *strokes(tree, np.arange(count, dtype=float), [node.color for node in nodes], cut),
        _points("links", across[count:], tree.heights[count:], nodes[count:], size=5),
        outlier_marks(across[late], np.zeros(len(late))),
    ]
    if way_up is not None:
        up = Node(palette.ACCENT, ["Up to the branch above"], way_up)
        place = across[-1:], np.array([1.1 * top])
        traces.append(_points("up", *place, [up], size=13, symbol="triangle-up"))
    traces.append(_points("leaves", across[:count], np.zeros(count), leaves, size=sizes.tolist()))
    names = [plain(leaf.name, longest) for leaf in leaves]
    return figure(
        traces,
        xaxis=name_axis(range(count), names, range=[-0.8, count - 0.2], tickangle=-90),
        yaxis=axis(
            "Height", range=[-0.05 * top, top * (1.05 if way_up is None else 1.17)], fixedrange=True
        ),
        margin=MARGIN | {"b": room_for([leaf.name for leaf in leaves], longest)},
        shapes=[level_line(cut, palette.MARK)],
        hoverdistance=_PICK_PIXELS,
        meta=click_sets("height", "y") | pick_sets("branch"),
    )


def strokes(tree: Outline, leaves: Vector, colors: Sequence[str], cut: float) -> list[Trace]:
    """A trace for each colour. A stem has its node's colour up to the cut, and is grey above."""
    paths: dict[str, list[tuple[float | None, float | None]]] = {}

    def stroke(color: str, *corners: tuple[float, float]) -> None:
        paths.setdefault(color, []).extend([*corners, (None, None)])

    across, heights = tree.across(leaves).tolist(), tree.heights.tolist()
    for link, (left, right) in enumerate(tree.children.tolist(), tree.leaves):
        height = heights[link]
        stroke(colors[link], (across[left], height), (across[right], height))
        for child in left, right:
            x, foot = across[child], heights[child]
            turn = min(max(cut, foot), height)
            if turn > foot:
                stroke(colors[child], (x, foot), (x, turn))
            if turn < height:
                stroke(colors[link], (x, turn), (x, height))
    return [lines(color, *zip(*corners, strict=True)) for color, corners in paths.items()]


def lines(color: str, x: Sequence[float | None], y: Sequence[float | None]) -> Trace:
    line = {"color": color, "width": 1.6}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def outlier_marks(x: Array, y: Array) -> Trace:
    # A light face with a dark edge shows on any cluster's colour, in either theme.
    look = {"color": "rgba(255,255,255,0.6)", "line": {"color": "#212529", "width": 1.2}}
    marker = {"symbol": "diamond", "size": 11, **look}
    place = {"x": x.tolist(), "y": y.tolist(), "hoverinfo": "skip"}
    return {"type": "scatter", "name": "outliers", "mode": "markers", "marker": marker, **place}


def name_axis(at: Sequence[float], names: Sequence[str], **settings: Any) -> dict[str, Any]:
    ticks = {"tickvals": list(at), "ticktext": list(names), "tickfont": {"size": NAME_FONT}}
    return axis("", showgrid=False, fixedrange=True, ticks="", **ticks, **settings)


def room_for(names: Sequence[str], longest: int) -> int:
    """The margin, in pixels, that names of up to `longest` characters need."""
    return 10 + round(0.6 * NAME_FONT * min(longest, max(map(len, names))))


def _points(name: str, x: Array, y: Array, nodes: Sequence[Node], **look: Any) -> Trace:
    colors = [node.color for node in nodes]
    return {
        "type": "scatter",
        "name": name,
        "mode": "markers",
        "x": x.tolist(),
        "y": y.tolist(),
        "text": ["<br>".join(map(plain, node.facts)) for node in nodes],
        "customdata": [node.opens for node in nodes],
        "hoverinfo": "text",
        "marker": {"color": colors, "opacity": 1, "line": {"width": 0}, **look},
    }
