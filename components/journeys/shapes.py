"""Small graphs side by side. Everything is placed in pixels, so that arrows keep their shape."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace, figure, pick_sets, plain
from clusterdeck.components.journeys.style import Style
from clusterdeck.components.sankey import shortened
from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.patterns.journeys.labels import Label
from clusterdeck.engine.patterns.linked.spelled import Subgraph

# Left, bottom, width and height.
Box = tuple[float, float, float, float]

_CELL = 215, 165
_LARGE_SHARE = 0.4
_INK = palette.MUTED
_CAPTION, _GAP = 22, 4
_LONGEST_LINK = 150
_LETTERS = 11
# A label of so few letters stands inside its node.
_INSIDE = 2
_SIDES = np.array([(0, 1), (0, -1), (0.5, 1), (-0.5, 1), (0.5, -1), (-0.5, -1)])


@dataclass(frozen=True, slots=True, eq=False)
class Exhibit:
    subgraph: Subgraph
    positions: Matrix
    caption: str
    # What a click on it sets, and what the pointer is told.
    pick: str
    about: Sequence[str]


@dataclass
class _Sheet:
    lines: list[Any] = field(default_factory=list)
    tips: list[Any] = field(default_factory=list)
    # Each a dict of one point's values.
    nodes: list[dict[str, Any]] = field(default_factory=list)
    texts: list[dict[str, Any]] = field(default_factory=list)
    targets: list[dict[str, Any]] = field(default_factory=list)


def gallery_grid(size: tuple[int, int], has_large: bool) -> tuple[int, int]:
    """How many columns and rows there is room for."""
    width = size[0] * (1 - _LARGE_SHARE * has_large)
    return max(int(width // _CELL[0]), 1), max(int(size[1] // _CELL[1]), 1)


def gallery_plot(
    shown: Sequence[Exhibit], large: Exhibit | None, style: Style, size: tuple[int, int], sets: str
) -> Figure:
    (columns, rows), left = gallery_grid(size, bool(large)), size[0] * _LARGE_SHARE * bool(large)
    width, height = (size[0] - left) / columns, size[1] / rows
    placed = [
        (each, (left + at % columns * width, size[1] - (at // columns + 1) * height, width, height))
        for at, each in enumerate(shown)
    ]
    placed += [(large, (0.0, 0.0, left, size[1]))] if large else []
    sheet, frames = _Sheet(), []
    for each, box in placed:
        _draw(sheet, each, box, style, 13 if each is large else 9)
        frames.append(_frame(box, bool(large and each.pick == large.pick)))
    fixed = {"visible": False, "fixedrange": True}
    return figure(
        _traces(sheet),
        xaxis=fixed | {"range": [0, size[0]]},
        yaxis=fixed | {"range": [0, size[1]]},
        margin=dict.fromkeys("lrtb", 0),
        shapes=frames,
        hoverdistance=_CELL[0],
        meta=pick_sets(sets),
    )


def _frame(box: Box, is_chosen: bool) -> dict[str, Any]:
    x, y, width, height = box
    corners = {"x0": x + _GAP, "x1": x + width - _GAP, "y0": y + _GAP, "y1": y + height - _GAP}
    color = palette.ACCENT if is_chosen else palette.translucent(_INK, 0.3)
    return {"type": "rect", "layer": "below", **corners, "line": {"color": color, "width": 1.2}}


def _draw(sheet: _Sheet, exhibit: Exhibit, box: Box, style: Style, radius: int) -> None:
    (x, y, width, height), graph = box, exhibit.subgraph
    letters = _LETTERS * radius // 9
    names = [_lines(n, letters) for n in graph.labels]
    widest = max(len(line) for lines in names for line in lines)
    is_brief = widest <= _INSIDE
    side = 2.5 * radius + 6 if is_brief else max(2.8 * widest + 6, 3 * radius)
    room = np.array([width - 2 * side, height - _CAPTION - (5 if is_brief else 7) * radius])
    centre = np.array([x + width / 2, y + (height - _CAPTION) / 2])
    low, high = exhibit.positions.min(axis=0), exhibit.positions.max(axis=0)
    scale = np.minimum(room / np.maximum(high - low, 1e-6), _LONGEST_LINK * radius / 9)
    points = centre + (exhibit.positions - (low + high) / 2) * np.minimum(scale, 2 * scale.min())

    pairs = [tuple(sorted(link[:2])) for link in graph.links]
    is_above = points[:, 1] >= centre[1] - 1
    for at, (source, target, name) in enumerate(graph.links):
        turn, count = pairs[:at].count(pairs[at]), pairs.count(pairs[at])
        if source == target:
            path = _loop(points[source], radius, turn, is_above[source] == is_brief)
        else:
            bend = (turn - (count - 1) / 2) * 2.2 * radius * (1 if source < target else -1)
            path = _bow(points[source], points[target], bend, radius)
        sheet.lines += [*path.tolist(), (None, None)]
        if graph.directed:
            sheet.tips += [*_tip(path, 0.75 * radius).tolist(), (None, None)]
        if name:
            sheet.texts.append(_text(path[len(path) // 2], shortened(name, letters), 10))
    taken = [(point, np.full(2, radius)) for point in points]
    taken += [((points[a] + points[b]) / 2, np.full(2, 3)) for a, b, _ in graph.links]
    for point, label, lines, above in zip(points, graph.labels, names, is_above, strict=True):
        color = style.color(Label("event", (label,)))
        inside = plain(label) * is_brief
        sheet.nodes.append({"at": point, "color": color, "size": 2 * radius, "text": inside})
        if not is_brief:
            size = 12 if radius > 9 else 10
            half = np.array([0.28 * max(map(len, lines)), 0.6 * len(lines)]) * size
            place = _beside(point, half + radius, half, above, taken)
            place[0] = np.clip(place[0], x + half[0] + 2 * _GAP, x + width - half[0] - 2 * _GAP)
            taken.append((place, half))
            sheet.texts.append(_text(place, "\n".join(lines), size))
    sheet.texts.append(_text(np.array([centre[0], y + height - 16]), exhibit.caption, 12))
    about = "<br>".join(plain(line, 100) for line in exhibit.about)
    sheet.targets.append({"at": centre, "pick": exhibit.pick, "text": about})


def _lines(label: str, letters: int) -> list[str]:
    short = shortened(label, 2 * letters - 2)
    return textwrap.wrap(short, letters, break_long_words=False) or [label]


def _beside(
    node: Vector, reach: Vector, half: Vector, above: bool, taken: list[tuple[Vector, Vector]]
) -> Vector:
    """The place for a label where it covers least of the boxes, each a centre and a half size."""
    places = node + _SIDES * [1, 1 if above else -1] * reach
    centres, halves = (np.array(each) for each in zip(*taken, strict=True))
    overlaps = np.clip(half + halves - np.abs(places[:, None] - centres), 0, 2 * half)
    place: Vector = places[overlaps.prod(axis=2).sum(axis=1).argmin()]
    return place


def _text(at: Vector, text: str, size: int) -> dict[str, Any]:
    return {"at": at, "text": "<br>".join(map(plain, text.split("\n"))), "size": size}


def _bow(start: Vector, end: Vector, bend: float, radius: int) -> Matrix:
    """From rim to rim, and off the straight line so that links between two nodes stay apart."""
    length = max(float(np.linalg.norm(end - start)), 1)
    rim = min((radius + 1.5) / length, 0.4)
    along = np.linspace(rim, 1 - rim, 9)[:, None]
    across = (end - start)[::-1] * [-1, 1] / length
    path: Matrix = start + along * (end - start) + 4 * along * (1 - along) * across * bend / 1.5
    return path


def _loop(node: Vector, radius: int, turn: int, upwards: bool) -> Matrix:
    angles, size = np.linspace(-0.75, np.pi + 0.75, 13), radius * (0.85 + 0.4 * turn)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * size + [0, radius + 0.45 * size]
    path: Matrix = node + ring * [1, 1 if upwards else -1]
    return path


def _tip(path: Matrix, size: float) -> Matrix:
    back = path[-3] - path[-1]
    back *= size / max(float(np.linalg.norm(back)), 1e-9)
    wing = back[::-1] * [-0.45, 0.45]
    return np.array([path[-1], path[-1] + back + wing, path[-1] + back - wing, path[-1]])


def _traces(sheet: _Sheet) -> list[Trace]:
    def through(points: Sequence[Any], **look: Any) -> Trace:
        x, y = ([p[n] and round(float(p[n]), 1) for p in points] for n in (0, 1))
        return {"type": "scatter", "x": x, "y": y, "hoverinfo": "skip", **look}

    def at_each(entries: list[dict[str, Any]], **look: Any) -> Trace:
        return through([e["at"] for e in entries], text=[e["text"] for e in entries], **look)

    marker: dict[str, Any] = {name: [n[name] for n in sheet.nodes] for name in ("color", "size")}
    marker |= {"opacity": 1, "line": {"width": 0}}
    line = {"color": _INK, "width": 1.4}
    return [
        through(sheet.lines, name="links", mode="lines", line=line),
        through(sheet.tips, name="tips", mode="lines", line=line, fill="toself", fillcolor=_INK),
        at_each(
            sheet.nodes,
            name="nodes",
            mode="markers+text",
            marker=marker,
            textfont={"color": "#fff", "weight": 700, "size": 11},
        ),
        at_each(
            sheet.texts,
            name="texts",
            uid="texts",
            mode="text",
            textfont={"size": [each["size"] for each in sheet.texts]},
        ),
        at_each(
            sheet.targets,
            name="targets",
            mode="markers",
            marker={"opacity": 0},
            hoverinfo="text",
            hoverlabel={"bgcolor": "#343a40", "align": "left"},
            customdata=[each["pick"] for each in sheet.targets],
        ),
    ]
