"""Two groups about to merge, and the tree so far."""

import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from clusterdeck.components.dendrogram import name_axis, strokes
from clusterdeck.components.figure import Figure, Trace, axis, figure, level_line
from clusterdeck.components.learn.pen import circle, dots, paths
from clusterdeck.components.learn.sheet import color_of
from clusterdeck.components.palette import GREY, MARK, translucent
from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.lessons.merges import Merge, Merging

_PADDING = 0.2
_NOT_YET = "not yet"
# The axis reaches at most this many times the latest merge, or early ones would not show.
_HEADROOM = 3


def letters(points: Matrix) -> Sequence[str]:
    """A name for each point, from left to right, if the alphabet has enough."""
    if len(points) > len(string.ascii_uppercase):
        return ()
    ranks = np.argsort(np.argsort(points[:, 0], kind="stable"))
    return [string.ascii_uppercase[rank] for rank in ranks]


def name_tags(points: Matrix, names: Sequence[str]) -> Trace:
    text = {"mode": "markers+text", "text": list(names), "textposition": "top center"}
    font = {"textfont": {"size": 11, "color": "#868e96"}}
    return dots("names", points[: len(names)], GREY, 8, opacity=0) | text | font


def fence(points: Matrix, group: int) -> Trace:
    """A rounded line around the points."""
    from scipy.spatial import ConvexHull

    padded = (points[:, None] + _PADDING * circle(20)).reshape(-1, 2)
    corners, color = ConvexHull(padded).vertices, color_of(group)
    fill = {"fill": "toself", "fillcolor": translucent(color, 0.13)}
    return paths("fence", padded[np.append(corners, corners[0])][None], color, 1.2, **fill)


def measured(lines: Array, between_means: bool) -> list[Trace]:
    if len(lines) > 1:
        return [paths("measured", lines, translucent(MARK, max(0.18, len(lines) ** -0.3)), 1.2)]
    ends = dots("means", lines[0], MARK, 12, symbol="x")
    return [paths("measured", lines, MARK, 3), *[ends] * between_means]


def growing_tree(
    course: Merging, made: int, groups: Array, names: Sequence[str], newest: Merge | None
) -> Figure:
    """The first merges, so many as are `made`, in the colours of the points' `groups`."""
    tree, count = course.outline, course.outline.leaves
    reached = tree.heights[count + made - 1]
    colors = [color_of(group) for group in groups[course.tree.rows[tree.starts]].tolist()]
    colors[count + made :] = [_NOT_YET] * (count - 1 - made)
    if newest:
        colors[count + made - 1] = MARK
    traces = strokes(tree, np.arange(count, dtype=float), colors, reached)
    traces = [trace for trace in traces if trace["line"]["color"] != _NOT_YET]
    notes = []
    if newest:
        across = tree.across(np.arange(count, dtype=float))
        link = count + made - 1
        bar = np.column_stack([across[tree.children[made - 1]], [reached] * 2])
        traces.append(paths("newest", bar[None], MARK, 3.5))
        label = {"text": f"<b>{newest.height:.2f}</b>", "yanchor": "bottom", "showarrow": False}
        notes.append({"x": across[link], "y": reached, **label})
    drawn = _tree_figure(course, traces, colors, names, annotations=notes)
    if 0 < _HEADROOM * reached < tree.heights[-1]:
        drawn["layout"]["yaxis"] = _height_axis(_HEADROOM * reached)
    return drawn


def cut_tree(course: Merging, groups: Array, names: Sequence[str], height: float) -> Figure:
    tree = course.outline
    colors = [color_of(group) for group in tree.clusters(course.tree, groups).tolist()]
    traces = strokes(tree, np.arange(tree.leaves, dtype=float), colors, height)
    return _tree_figure(course, traces, colors, names, shapes=[level_line(height, MARK)])


def _height_axis(top: float) -> dict[str, Any]:
    return axis("Distance at the merge", range=[-0.02 * top, 1.08 * top], fixedrange=True)


def _tree_figure(
    course: Merging, traces: list[Trace], colors: list[str], names: Sequence[str], **layout: Any
) -> Figure:
    count, top = course.outline.leaves, course.outline.heights[-1]
    feet = np.column_stack([np.arange(count, dtype=float), np.zeros(count)])
    ticks = [names[row] for row in course.tree.rows] if names else []
    return figure(
        [*traces, dots("leaves", feet, colors[:count], 7 if count <= 40 else 3)],
        xaxis=name_axis(range(len(ticks)), ticks, range=[-1, count]),
        yaxis=_height_axis(top),
        margin={"l": 50, "r": 8, "t": 6, "b": 24},
        hovermode=False,
        **layout,
    )
