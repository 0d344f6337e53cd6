"""Balls around points, with the edges and triangles that they make."""

import numpy as np

from clusterdeck.components.figure import Figure, Trace, axis, figure, log_axis
from clusterdeck.components.learn.pen import Shape, curve, dots, picked, polygons, segments
from clusterdeck.components.palette import ACCENT, GREY, GROUPS, MARK, translucent
from clusterdeck.engine.arrays import Indices, Mask, Matrix, Vector
from clusterdeck.engine.lessons.balls import Course, Cover

BALL, EDGE, TRIANGLE, SHORTCUT = GREY, ACCENT, GROUPS[1], GROUPS[14]
_SHADES = 5
# More would only lie on top of these.
_MOST_TRIANGLES = 1500


def triangles(points: Matrix, cover: Cover) -> Shape:
    corners = points[cover.triangles[:: 1 + len(cover.triangles) // _MOST_TRIANGLES]]
    # Wound in opposite ways, two triangles would cancel where they overlap.
    clockwise = np.linalg.det(corners[:, 1:] - corners[:, :1]) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    return polygons(corners, TRIANGLE, 0.5)


def edges(points: Matrix, cover: Cover, shortcuts: Mask) -> list[Trace]:
    jumping, along = cover.edges[shortcuts], cover.edges[~shortcuts]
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
    """From crowded to sparse, the distance to the nearest neighbour and the ball's radius."""
    order = np.lexsort((course.nearest.radii, course.local.radii))
    places, gaps = np.arange(len(order)), course.nearest.radii[order]
    traces = [dots("gaps", np.column_stack([places, gaps]), GREY, 5)]
    if cover:
        here = np.array([order.tolist().index(point), cover.radii[point]])
        traces += [curve(places, cover.radii[order], MARK), picked(here)]
    highest = max(course.local.radii.max(), course.fixed[-1].radii[0])
    low, high = np.log10([0.7 * gaps.min(), 1.3 * highest])
    ends = {
        "tickvals": [len(order) * 0.15, len(order) * 0.85],
        "ticktext": ["crowded", "sparse"],
        "showgrid": False,
    }
    return figure(
        traces,
        xaxis=axis("Points (grey: to the nearest)", range=[-2, len(places) + 1], **ends),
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
