"""A graph as a picture: its links, its nodes in their sizes, and the names of the most central."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from clusterdeck.components.figure import MARGIN, Figure, Trace, broken, plain
from clusterdeck.components.raster import FAINTEST, png_url
from clusterdeck.components.scatter import MARKERS_UP_TO, Points, Viewport, scatter
from clusterdeck.engine.arrays import Array, Indices, Mask, Vector
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.networks.drawing.ink import inked

_MARGIN, _ROOM = 6, 0.04
_LINES_UP_TO = 3000
_LINK_COLOR, _UNSTRESSED = (128, 138, 150), 0.3
# In a raster of nodes, only so many of the most central have a size.
_SIZED_IN_RASTER = 100
# The browser joins more markers than this into paths, each of one size and under all lines.
_SINGLE_UP_TO, _SIZE_STEP = 500, 1.4
_OPACITIES = 3
# The most central node has so many times more area than the least.
_AREA_RANGE = 7
_MOST_NAMES, _ALL_NAMES_UP_TO, _LONGEST_NAME = 12, 60, 20
_LETTER_PIXELS, _LINE_PIXELS = 6.4, 13


@dataclass(frozen=True, eq=False)
class Nodes:
    points: Points
    # Node `i` is drawn in `colors[slots[i]]`, from faint at `strength` 0 to solid at 1.
    slots: Array
    colors: Sequence[str]
    strength: Vector | None = None
    # From 0 for the least central to 1 for the most, and what to call a node.
    importance: Vector | None = None
    name: Callable[[int], str] = str


def network_viewport(points: Points, size: tuple[int, int], zoom: str) -> Viewport:
    """No axes take room, but names need some at the rim."""
    width = size[0] + MARGIN["l"] + MARGIN["r"] - 2 * _MARGIN
    height = size[1] + MARGIN["t"] + MARGIN["b"] - 2 * _MARGIN
    ends = (np.array([values.min(), values.max()]) for values in (points.x, points.y))
    x, y = (pair + _ROOM * (pair - pair[::-1]) for pair in ends)
    return Viewport.of(replace(points, x=x, y=y), (width, height), zoom)


def network(
    nodes: Nodes,
    links: Edges,
    viewport: Viewport,
    marks: Sequence[Trace] = (),
    stressed: Mask | None = None,
) -> Figure:
    """The weights of `links` say how plainly to draw them, from 0 to 1. Some are `stressed`."""
    points, strength = nodes.points, nodes.strength
    across, down = viewport.pixels(points.x, points.y)
    inside = viewport.holds(across, down)
    importance = np.zeros(len(inside)) if nodes.importance is None else nodes.importance
    ranked = np.flatnonzero(inside)
    standing = importance if strength is None else importance + 2 * strength
    ranked = ranked[np.argsort(-standing[ranked], kind="stable")]
    crowded = len(ranked) > MARKERS_UP_TO
    sized, dots = (ranked[:_SIZED_IN_RASTER], np.s_[:]) if crowded else (ranked, np.s_[:0])
    least = float(np.clip(0.15 * viewport.height / np.sqrt(len(ranked) + 1), 3.5, 9))
    sizes = (least + crowded) * np.sqrt(1 + _AREA_RANGE * importance[sized])

    overlay = [*_discs(nodes, sized, sizes), *marks]
    if nodes.importance is not None:
        named = np.s_[:] if strength is None else strength[sized] > 0
        tops = (down[sized] - sizes / 2)[named]
        overlay.append(_names(nodes, sized[named], across[sized[named]], tops, viewport))
    small = replace(points, x=points.x[dots], y=points.y[dots])
    faded = None if strength is None else strength[dots]
    drawn = scatter(small, nodes.slots[dots], nodes.colors, viewport, overlay, faded)
    layout = drawn["layout"]
    parts = [(np.s_[:], 1.0)] if stressed is None else [(stressed, 1), (~stressed, _UNSTRESSED)]
    for part, opacity in parts:
        some = Edges(links.sources[part], links.targets[part], links.weights[part])
        as_lines = part is stressed or len(ranked) <= _SINGLE_UP_TO
        if as_lines and len(some.weights) <= _LINES_UP_TO:
            drawn["data"][:0] = _lines(points, some, opacity)
        else:
            image = _link_image(across, down, some, viewport)
            # Of images with one and the same box, Plotly draws only the first.
            image["sizex"] *= 1 + 1e-9 * opacity
            layout["images"].insert(0, image | {"opacity": opacity})
    layout["margin"] = dict.fromkeys("lrtb", _MARGIN)
    layout["xaxis"]["visible"] = layout["yaxis"]["visible"] = False
    return drawn


def _discs(nodes: Nodes, shown: Indices, sizes: Vector) -> list[Trace]:
    # A trace for each look: Plotly is slow to style points one by one.
    solid = np.ones(len(shown)) if nodes.strength is None else nodes.strength[shown]
    opacities = FAINTEST + (1 - FAINTEST) * np.rint(solid * _OPACITIES) / _OPACITIES
    joined = len(shown) > _SINGLE_UP_TO
    steps = np.rint(np.log(sizes / sizes.min(initial=np.inf)) / np.log(_SIZE_STEP)) * joined
    looks, look_of = np.unique([opacities, steps, nodes.slots[shown]], axis=1, return_inverse=True)
    return [
        {
            "type": "scatter",
            "name": "points",
            "mode": "markers",
            "x": nodes.points.x[shown[alike]][::-1].tolist(),
            "y": nodes.points.y[shown[alike]][::-1].tolist(),
            "marker": {
                "color": nodes.colors[int(slot)],
                "size": (sizes[alike].mean() if joined else sizes[alike][::-1]).round(1).tolist(),
                "opacity": float(opacity),
                "line": {
                    "width": 0.7,
                    "color": "rgba(255,255,255,0.7)",
                },
            },
        }
        for look, (opacity, _, slot) in enumerate(looks.T)
        for alike in [look_of.ravel() == look]
    ]


def _names(nodes: Nodes, ranked: Indices, across: Vector, top: Vector, viewport: Viewport) -> Trace:
    """Above the most central nodes, except where one name would cover another."""
    most = len(ranked) if len(ranked) <= _ALL_NAMES_UP_TO else _MOST_NAMES
    placed: list[tuple[float, float, float, str]] = []
    for node, x, y in zip(ranked[: 3 * most].tolist(), across, top - 7, strict=False):
        name = nodes.name(node)
        half = min(len(name), _LONGEST_NAME) * _LETTER_PIXELS / 2 + 2
        x = min(max(x, half), viewport.width - half)
        if all(abs(x - u) > half + other or abs(y - v) > _LINE_PIXELS for u, v, other, _ in placed):
            placed.append((x, y, half, plain(name, _LONGEST_NAME)))
    left, right, low, high = viewport.window
    return {
        "type": "scatter",
        "name": "names",
        "mode": "text",
        "x": [left + float(x) * (right - left) / viewport.width for x, *_ in placed[:most]],
        "y": [high - float(y) * (high - low) / viewport.height for _, y, *_ in placed[:most]],
        "text": [name for *_, name in placed[:most]],
        "textfont": {"size": 11},
    }


def _lines(points: Points, links: Edges, opacity: float) -> list[Trace]:
    shades = np.ceil(np.sqrt(links.weights) * _OPACITIES)
    fullest = opacity * float(np.clip(14 / np.sqrt(len(shades) + 1), 0.3, 0.8))
    ends = np.column_stack([links.sources, links.targets])
    return [
        {
            "type": "scatter",
            "name": "links",
            "mode": "lines",
            "x": broken(points.x[ends[shades == shade]]),
            "y": broken(points.y[ends[shades == shade]]),
            "line": {"color": f"rgb{_LINK_COLOR}", "width": 0.9},
            "opacity": fullest * (shade / _OPACITIES) ** 2,
        }
        for shade in np.unique(shades).tolist()
    ]


def _link_image(across: Vector, down: Vector, links: Edges, viewport: Viewport) -> Trace:
    ink = inked(across, down, links, viewport.width, viewport.height)
    # A pixel with the usual amount of ink is faint, so that bundles stand out in any graph.
    usual = max(float(ink.sum() / (np.count_nonzero(ink) or 1)), 1)
    cover = np.sqrt(ink / (ink + 4 * usual))
    image = Image.fromarray((cover * 32).astype(np.uint8))
    image.putpalette([part for step in range(32) for part in (*_LINK_COLOR, 6 * step)], "RGBA")
    return viewport.backdrop(png_url(image))
