"""DBSCAN's three kinds of point, and the counts that tell them apart."""

import numpy as np
from markupsafe import Markup

from clusterdeck.components.figure import MARGIN, Figure, Trace, axis, figure, upright_line
from clusterdeck.components.learn.pen import dots
from clusterdeck.components.learn.sheet import color_of
from clusterdeck.components.palette import ACCENT, GREY, MARK
from clusterdeck.engine.arrays import Array, Indices, Mask, Matrix

_KEY = Markup("<span>{}</span>")


def kind_marks(points: Matrix, groups: Array, core: Mask, noise: Mask) -> list[Trace]:
    """Core points are solid, noise is crossed, and the others are hollow."""
    hollow, traces = ~core & ~noise, []
    for group in np.unique(groups).tolist():
        own, color = groups == group, color_of(group)
        traces.append(dots("core", points[own & core], color))
        rim = {"symbol": "circle-open", "line": {"width": 2}}
        traces.append(dots("not core", points[own & hollow], color, **rim))
    cross = {"symbol": "x-thin-open", "line": {"width": 2}}
    traces.append(dots("noise", points[noise], "#868e96", **cross))
    return [trace for trace in traces if trace["x"]]


def pixels_per_unit(drawn: Figure, size: tuple[int, int]) -> float:
    left, right = drawn["layout"]["xaxis"]["range"]
    return float(max(size[0] - MARGIN["l"] - MARGIN["r"], 1) / (right - left))


def covered(cores: Matrix, groups: Array, diameter: float) -> list[Trace]:
    """The ground under each cluster's balls. As markers they are cheap, and shade it evenly."""
    return [
        dots("covered", cores[groups == group], color_of(group), diameter) | {"opacity": 0.14}
        for group in np.unique(groups).tolist()
    ]


def kind_key(finished: bool) -> Markup:
    kinds = ("● core", "○ border", "✕ noise") if finished else ("● core", "○ not core")
    return Markup().join(_KEY.format(kind) for kind in kinds)


def count_plot(counts: Indices, min_samples: int, marked: int | None) -> Figure:
    """How many balls hold each number of points. The bar of the count `marked` stands out."""
    held, balls = np.unique(counts, return_counts=True)
    colors = np.where(held == marked, MARK, np.where(held >= min_samples, ACCENT, GREY))
    bars = {"type": "bar", "x": held.tolist(), "y": balls.tolist(), "width": 0.85}
    bars |= {"marker": {"color": colors.tolist(), "line": {"width": 0}}}
    bars |= {"hovertemplate": "%{y} balls hold %{x}<extra></extra>"}
    at, most = min_samples - 0.5, max(int(held[-1]), min_samples)
    label = {"x": at, "y": 1, "yref": "paper", "yanchor": "top", "showarrow": False}
    side = "left" if at < 0.6 * most else "right"
    return figure(
        [bars],
        xaxis=axis("Points in the ball", range=[0.4, most + 0.6], dtick=1 + most // 12),
        yaxis=axis("Balls", range=[0, 1.25 * balls.max()], dtick=1 + int(balls.max()) // 4),
        shapes=[upright_line(at, GREY)],
        annotations=[label | {"text": f"core from {min_samples} up", "xanchor": side}],
    )
