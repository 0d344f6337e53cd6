"""Marks on a map of rows, the Shepard plot, small maps, and two maps' scores side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import MARGIN, Figure, Trace, broken, plain
from clusterdeck.components.palette import ACCENT, GREY, MARK, MUTED
from clusterdeck.components.scatter import Points, Viewport, dots_image, scatter
from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.results.scores import Scores

_SHEPARD_PAIRS = 20_000


@dataclass(frozen=True)
class SmallMap:
    value: str
    caption: str = "waiting"
    # A data URL, once it is drawn.
    image: str = ""


def rings(points: Points, rows: Indices, name: str, size: int = 13) -> Trace:
    marker = {"symbol": "circle-open", "size": size, "color": MARK, "line": {"width": 2}}
    place = {"x": points.x[rows].tolist(), "y": points.y[rows].tolist()}
    return {"type": "scatter", "name": name, "mode": "markers", "marker": marker, **place}


def spokes(points: Points, row: int, others: Indices) -> Trace:
    ends = np.column_stack([np.full(len(others), row), others])
    x, y = broken(points.x[ends]), broken(points.y[ends])
    line = {"color": MARK, "width": 1}
    return {"type": "scatter", "name": "spokes", "mode": "lines", "x": x, "y": y, "line": line}


def tripod(directions: Matrix, names: Sequence[str], viewport: Viewport) -> Trace:
    """In a corner of a turned map, where each of its axes points."""
    left, right, bottom, top = viewport.window
    pixel = np.array([(right - left) / viewport.width, (top - bottom) / viewport.height])
    origin = np.array([left, bottom]) + 60 * pixel
    x, y = np.array([end for to in directions for end in (origin, origin + 38 * pixel * to)]).T
    return {
        "type": "scatter",
        "name": "axes",
        "mode": "lines+text",
        "x": x.tolist(),
        "y": y.tolist(),
        "text": [text for name in names for text in ("", plain(name.partition(" (")[0]))],
        "textposition": "top center",
        "textfont": {"size": 11, "color": MUTED},
        "line": {"color": GREY, "width": 1.5},
    }


def shepard_plot(in_data: Vector, on_map: Vector, size: tuple[int, int]) -> Figure:
    """A dot for each pair of rows. `size` is about that of the card, in pixels."""
    shown = np.random.default_rng(0).permutation(len(in_data))[:_SHEPARD_PAIRS]
    points = Points(in_data[shown], on_map[shown], ("Distance in the data", "Distance on the map"))
    slots, faint = np.zeros(len(shown), np.uint8), np.full(len(shown), 0.5)
    strength = faint if len(shown) < _SHEPARD_PAIRS else None
    drawn = scatter(points, slots, [ACCENT], Viewport.of(points, size, ""), strength=strength)
    return drawn | {"layout": drawn["layout"] | {"dragmode": False, "meta": {}}}


def small_image(points: Points, slots: Array, colors: Sequence[str], side: int) -> str:
    size = side + MARGIN["l"] + MARGIN["r"], side + MARGIN["t"] + MARGIN["b"]
    return dots_image(points, slots, colors, Viewport.of(points, size, ""))


def small_maps(name: str, maps: Iterable[SmallMap], current: str) -> Markup:
    """Each is a button that gives the parameter `name` its value."""
    button = Markup(
        '<button data-sets="{0}" value="{1}" aria-current="{2}">{3}<b>{0} {1}</b>{4}</button>'
    )
    buttons = (
        button.format(
            name,
            each.value,
            str(each.value == current).lower(),
            each.image and Markup('<img alt="" src="{}">').format(each.image),
            each.caption,
        )
        for each in maps
    )
    return Markup('<div class="multiples">{}</div>').format(Markup().join(buttons))


def scores_beside(real: Scores, shuffled: Scores) -> Markup:
    row = Markup(
        '<tr data-score="{}"><th scope="row">{} <small>{}</small></th><td>{}</td><td>{}</td></tr>'
    )
    text = readouts.number_text
    rows = (
        row.format(name, score.label, real.note(name), text(real[name]), text(shuffled.get(name)))
        for name, score in real.declared.items()
        if score.label
    )
    head = Markup("<thead><tr><td></td><td>Your data</td><td>Shuffled</td></tr></thead>")
    return Markup('<table class="scores">{}{}</table>').format(head, Markup().join(rows))
