"""A map of the groups on which no single row can be found."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from clusterdeck.components.forms import tag
from clusterdeck.engine.arrays import Codes, Indices, Matrix

_WIDTH, _HEIGHT, _MARGIN = 760, 380, 26
# Cells across the middle of the rows, from fine to coarse, and the share that should be in sight.
_GRIDS, _ENOUGH = (72, 56, 44, 34, 26, 20, 15, 11, 8, 6, 4), 0.85
_SINGLE_ROWS, _MARKED_GROUPS = 4_000, 30


@dataclass(frozen=True, slots=True, eq=False)
class Dots:
    at: Matrix
    rows: Indices
    groups: Codes
    # The distance between neighbouring cells, or 0 where each dot is a row.
    pitch: float = 0


def single(points: Matrix, labels: Codes) -> Dots:
    shown = np.random.default_rng(0).permutation(len(points))[:_SINGLE_ROWS]
    return Dots(points[shown], np.ones(len(shown), int), labels[shown])


def pooled(points: Matrix, labels: Codes, least: int) -> Dots:
    """The cells of a honeycomb that hold `least` rows or more, each with its commonest group."""
    reach = float(np.ptp(np.quantile(points, [0.02, 0.98], axis=0), axis=0).max()) or 1.0
    middle = np.median(points, axis=0)
    for across in _GRIDS:
        pitch = reach / across
        step = pitch * np.array([1, np.sqrt(3) / 2])
        scaled = ((points - middle) / step).clip(-1e6, 1e6)
        line = np.rint(scaled[:, 1])
        column = np.rint(scaled[:, 0] - line % 2 / 2)
        _, first, cell, rows = np.unique(line * 2**22 + column, True, True, True)
        if rows[rows >= least].sum() >= _ENOUGH * len(points):
            break
    kinds = int(labels.max()) + 2
    pairs, counts = np.unique(cell * kinds + labels + 1, return_counts=True)
    groups, rising = np.empty(len(rows), np.int32), np.argsort(counts, kind="stable")
    groups[pairs[rising] // kinds] = pairs[rising] % kinds - 1
    at = np.column_stack([column + line % 2 / 2, line])[first] * step + middle
    kept = rows >= least
    return Dots(at[kept], rows[kept], groups[kept], pitch)


def dot_map(dots: Dots, colors: Mapping[int, str], axes: tuple[str, str]) -> Markup:
    """A dot's area follows its rows."""
    low, high = dots.at.min(axis=0) - dots.pitch, dots.at.max(axis=0) + dots.pitch
    room = np.array([_WIDTH - _MARGIN - 20, _HEIGHT - _MARGIN - 20])
    scale = 1 / (float(((high - low) / room).max()) or 1.0)
    middle = (_WIDTH + _MARGIN) / 2, (_HEIGHT - _MARGIN) / 2
    pixels = (dots.at - (low + high) / 2) * (scale, -scale) + middle
    fullness = np.sqrt((dots.rows / np.quantile(dots.rows, 0.9)).clip(0.12, 1))
    radii = (fullness * min(dots.pitch * scale / 2, 30)).clip(1.2) if dots.pitch else fullness * 2.4
    circle = Markup('<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}"/>')
    drawn = [
        circle.format(x, y, radius, colors[group])
        for (x, y), radius, group in zip(pixels, radii, dots.groups.tolist(), strict=True)
    ]
    marks = []
    for group in np.unique(dots.groups[dots.groups >= 0])[:_MARKED_GROUPS].tolist():
        own = pixels[dots.groups == group]
        center = np.average(own, axis=0, weights=dots.rows[dots.groups == group])
        x, y = own[np.square(own - center).sum(axis=1).argmin()].round(1).tolist()
        marks.append(tag("circle", cx=x, cy=y, r=10, class_="ring", stroke=colors[group]))
        marks.append(tag("text", str(group), x=x, y=y + 4, class_="mark"))
    frame = [
        tag("rect", x=_MARGIN, y=1, width=_WIDTH - _MARGIN - 1, height=_HEIGHT - _MARGIN),
        tag("text", axes[0], x=middle[0], y=_HEIGHT - 7, class_="axis"),
        tag("text", axes[1], transform=f"translate(15 {middle[1]}) rotate(-90)", class_="axis"),
    ]
    content = [*frame, tag("g", drawn, fill_opacity=0.8), *marks]
    box = f"0 0 {_WIDTH} {_HEIGHT}"
    return tag(
        "svg", content, viewBox=box, role="img", aria_label="Map of the groups", class_="map"
    )
