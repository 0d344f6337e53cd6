"""Balls around points, with the edges and triangles that they make."""

import numpy as np

from clusterdeck.components.figure import Figure, Trace, axis, figure, log_axis
from clusterdeck.components.learn.patches import Shape, curve, picked, polygons
from clusterdeck.components.learn.sheet import segments
from clusterdeck.components.learn.spotlight import dots
from clusterdeck.components.palette import ACCENT, GREY, GROUPS, MARK, translucent
from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.lessons.balls import Course, Cover

BALL, EDGE, TRIANGLE, SHORTCUT = GREY, ACCENT, GROUPS[1], GROUPS[14]
_SHADES = 5


def triangles(points: Matrix, cover: Cover) -> Shape:
    corners = points[cover.triangles]
    # Wound in opposite ways, two triangles would cancel where they overlap.
    clockwise = np.linalg.det(corners[:, 1:] - corners[:, :1]) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    return polygons(corners, TRIANGLE, 0.5)


def edges(points: Matrix, cover: Cover) -> list[Trace]:
    jumping, along = cover.edges[cover.shortcuts], cover.edges[~cover.shortcuts]
    return [
        _lines(points, jumping, translucent(SHORTCUT, 0.7), 1),
        _lines(points, along, EDGE, 1.3),
    ]


def weighted_edges(points: Matrix, pairs: Indices, strengths: Vector) -> list[Trace]:
    """The stronger, the thicker and darker."""
    shades = np.ceil(strengths * _SHADES).clip(1, _SHADES) / _SHADES
    return [
        _lines(points, pairs[shades == shade], translucent(EDGE, 0.2 + 0.8 * shade), 4 * shade)
        for shade in np.unique(shades).tolist()
    ]


def radius_plot(course: Course, cover: Cover | None, point: int) -> Figure:
    """Along the spiral, the distance to the nearest neighbour and the radius of the ball."""
    places, gaps = np.arange(len(course.points)), course.nearest.radii
    traces = [dots("gaps", np.column_stack([places, gaps]), GREY, 5)]
    if cover:
        traces += [curve(places, cover.radii, MARK), picked(np.array([point, cover.radii[point]]))]
    highest = max(course.local.radii.max(), course.fixed[-1].radii[0])
    low, high = np.log10([0.7 * gaps.min(), 1.3 * highest])
    ends = {"tickvals": [4, len(places) - 5], "ticktext": ["middle", "outside"], "showgrid": False}
    return figure(
        traces,
        xaxis=axis("Along the spiral", range=[-2, len(places) + 1], **ends),
        yaxis=log_axis("Distance", low, high, ".2~g"),
        hovermode=False,
    )


def fading_plot(course: Course, point: int) -> Figure:
    """How strongly one point holds each of its neighbours."""
    near = course.neighbors[point]
    distances, strengths = course.distances[point, near], course.one_way[point, near]
    reach = np.linspace(0, 1.15 * distances[-1], 100)
    return figure(
        [
            curve(reach, course.fading(point, reach), MARK),
            dots("neighbors", np.column_stack([distances, strengths]), EDGE, 10),
        ],
        xaxis=axis("Distance from the picked point", range=[0, reach[-1]]),
        yaxis=axis("Strength", range=[-0.04, 1.08]),
        hovermode=False,
    )


def _lines(points: Matrix, pairs: Indices, color: str, width: float) -> Trace:
    return segments(points[pairs[:, 0]], points[pairs[:, 1]], color, width)
