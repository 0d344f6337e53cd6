"""HDBSCAN's condensed tree: each branch hangs from its split and narrows as rows fall out."""

from collections.abc import Callable, Sequence

import numpy as np

from clusterdeck.components.figure import Figure, Trace, axis, figure, log_axis
from clusterdeck.components.palette import GREY, translucent
from clusterdeck.engine.clusters.density.outline import Icicle

# The room beside the branches, all together, as a share of the rows.
_GAPS = 0.4
_MOST_NUMBERED = 16


def icicle_plot(icicles: Sequence[Icicle], color: Callable[[int], str], note: str) -> Figure:
    middles, room = _middles(icicles)
    shapes: dict[str, tuple[list[float | None], list[float | None]]] = {}
    links: tuple[list[float | None], list[float | None]] = [], []
    for icicle, middle in zip(icicles, middles, strict=True):
        x, y = shapes.setdefault(color(icicle.label), ([], []))
        half, distances = icicle.widths / 2, icicle.distances.tolist()
        x += [*(middle - half).tolist(), *(middle + half[::-1]).tolist(), middle - half[0], None]
        y += [*distances, *distances[::-1], distances[0], None]
        links[0].extend([middles[icicle.parent], middle, None])
        links[1].extend([distances[0], distances[0], None])

    def lines(points: tuple[list[float | None], list[float | None]], shade: str) -> Trace:
        look = {"mode": "lines", "line": {"color": shade, "width": 1}, "hoverinfo": "skip"}
        return {"type": "scatter", "x": points[0], "y": points[1], **look}

    def fill(shade: str) -> str:
        return translucent(shade, 0.3) if shade == GREY else shade

    filled = [
        lines(points, shade) | {"name": "branches", "fill": "toself", "fillcolor": fill(shade)}
        for shade, points in shapes.items()
    ]
    low, high = min(icicle.distances[-1] for icicle in icicles), icicles[0].distances[0]
    return figure(
        [lines(links, GREY), *filled, _tags(icicles, middles, color)],
        xaxis=axis(note, range=[0, room], showticklabels=False, showgrid=False, fixedrange=True),
        yaxis=log_axis("Distance", np.log10(low), np.log10(high), ".3~g", fixedrange=True),
        hoverdistance=60,
    )


def _middles(icicles: Sequence[Icicle]) -> tuple[list[float], float]:
    """Where each icicle hangs, and the width of all."""
    children: list[list[int]] = [[] for _ in icicles]
    for at, icicle in enumerate(icicles[1:], start=1):
        children[icicle.parent].append(at)
    gap = _GAPS * icicles[0].rows / sum(not below for below in children)
    rooms = [icicle.rows + gap for icicle in icicles]
    for at in reversed(range(len(icicles))):
        rooms[at] = max(rooms[at], sum(rooms[child] for child in children[at]))
    middles = [rooms[0] / 2] * len(icicles)
    for at, below in enumerate(children):
        left = middles[at] - sum(rooms[child] for child in below) / 2
        for child in below:
            middles[child], left = left + rooms[child] / 2, left + rooms[child]
    return middles, rooms[0]


def _tags(icicles: Sequence[Icicle], middles: list[float], color: Callable[[int], str]) -> Trace:
    """Hover text for every icicle, and a numbered ring on those that were selected."""
    selected = [icicle.label != icicles[icicle.parent].label for icicle in icicles]
    numbered = [chosen and sum(selected) <= _MOST_NUMBERED for chosen in selected]

    def about(icicle: Icicle, chosen: bool) -> str:
        part = "Cluster" if chosen else "Part of cluster"
        name = "Not selected" if icicle.label < 0 else f"{part} {icicle.label}"
        return f"{name}<br>{icicle.rows:,} rows<br>stability {icicle.stability:,.4g}"

    ring = {"color": [color(icicle.label) for icicle in icicles], "width": 2}
    return {
        "type": "scatter",
        "name": "tags",
        "mode": "markers+text",
        "x": middles,
        "y": [np.sqrt(icicle.distances[0]) * np.sqrt(icicle.distances[-1]) for icicle in icicles],
        "text": [str(i.label) * shown for i, shown in zip(icicles, numbered, strict=True)],
        "textfont": {"size": 10, "color": "#212529", "weight": 600},
        "marker": {"size": 16, "color": "#fff", "opacity": list(map(int, numbered)), "line": ring},
        "hovertext": list(map(about, icicles, selected)),
        "hoverinfo": "text",
    }
