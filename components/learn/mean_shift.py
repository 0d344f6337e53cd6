"""Climbers on the density, what pulls them, and how many peaks each bandwidth leaves."""

import numpy as np

from clusterdeck.components.figure import Trace
from clusterdeck.components.learn.pen import discs, dots, paths
from clusterdeck.components.learn.sheet import color_of
from clusterdeck.components.palette import ACCENT, GREY, MARK, translucent
from clusterdeck.components.terrain import contours
from clusterdeck.engine.arrays import Array, Matrix, Vector
from clusterdeck.engine.clusters.modes.surface import Surface

_FAINTEST_PULL = 0.02


def hills(density: Surface) -> Trace:
    """Each contour lays another faint shade on the ground above it."""
    drawn, shade = contours(density), translucent(GREY, 0.035)
    return drawn | {
        "contours": drawn["contours"] | {"coloring": "fill"},
        "colorscale": [[0, translucent(GREY, 0)], [0.1, shade], [1, shade]],
        "showscale": False,
        "line": {"color": translucent(GREY, 0.5), "width": 1},
    }


def pulling(points: Matrix, pulls: Vector, place: Vector, bandwidth: float) -> list[Trace]:
    """A circle of one bandwidth around `place`, and the points as large as they count."""
    felt = pulls > _FAINTEST_PULL
    sizes = (20 * np.sqrt(pulls[felt])).round(1).tolist()
    return [
        discs(place[None], bandwidth, ACCENT),
        dots("pulling", points[felt], ACCENT, sizes, opacity=0.6),
    ]


def climb(stops: Matrix) -> list[Trace]:
    """One climber's way, with an arrow for each move that is long enough to carry one."""
    lengths = np.append(0, np.linalg.norm(np.diff(stops, axis=0), axis=1))
    sizes = np.where(lengths > 0.2, 15, 0).tolist()
    heads = dots("moves", stops, MARK, sizes, symbol="arrow", angleref="previous")
    ends = dots("climber", stops[[0, -1]], MARK, 10, line={"color": "#fff", "width": 1.5})
    return [paths("climb", stops[None], MARK, 2.5), heads, ends]


def climbers(stops: Array) -> list[Trace]:
    """`stops` is [point, stop, axis]."""
    return [
        paths("trails", stops, translucent(MARK, 0.45), 1),
        dots("climbers", stops[:, -1], MARK, 6),
    ]


def trails(stops: Array, groups: Array) -> list[Trace]:
    return [
        paths("trails", stops[groups == group], translucent(color_of(group), 0.7), 1.2)
        for group in np.unique(groups).tolist()
    ]


def peak_marks(peaks: Matrix) -> Trace:
    edge = {"color": [color_of(peak) for peak in range(len(peaks))], "width": 2.5}
    return dots(
        "peaks", peaks, "#fff", 18 if len(peaks) <= 12 else 11, symbol="triangle-up", line=edge
    )
