"""What the k-means lessons draw: centres with their regions and trails, and curves of a score."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from clusterdeck.components.curves import restarts_plot
from clusterdeck.components.figure import Figure, Trace, axis, figure, level_line
from clusterdeck.components.learn.pen import segments
from clusterdeck.components.learn.sheet import color_of
from clusterdeck.components.palette import ACCENT, GREY, MARK, translucent
from clusterdeck.components.scatter import center_marks
from clusterdeck.engine.arrays import Codes, Matrix, Vector
from clusterdeck.engine.lessons.kmeans import regions
from clusterdeck.engine.lessons.shapes import SHEET

# Regions reach past the edges of the widest window.
_REACH = 10 * max(SHEET)
_LARGEST_HALO = 34


def centers_mark(centers: Matrix, numbers: Sequence[int] | None = None) -> Trace:
    numbers = range(len(centers)) if numbers is None else numbers
    mark = center_marks(centers[:, 0], centers[:, 1], [color_of(number) for number in numbers])
    return mark | {"text": [str(number) for number in numbers]}


def region_fills(
    centers: Matrix, numbers: Sequence[int] | None = None, stretch: Vector | None = None
) -> list[Trace]:
    shapes = regions(centers, np.ones(2) if stretch is None else stretch, _REACH)
    colors = map(color_of, range(len(centers)) if numbers is None else numbers)
    return [
        _trace(np.vstack([corners, corners[:1]]), "lines", name="region", fill="toself")
        | {"fillcolor": translucent(color, 0.11), "line": {"color": GREY, "width": 0.7}}
        for corners, color in zip(shapes, colors, strict=True)
        if len(corners)
    ]


def spokes(points: Matrix, labels: Codes, centers: Matrix) -> list[Trace]:
    """From each point to its centre: the SSE is the sum of their squared lengths."""
    return [
        segments(points[own], centers[labels[own]], translucent(color_of(number), 0.28))
        for number in range(len(centers))
        if (own := labels == number).any()
    ]


def trails(path: Sequence[Matrix]) -> list[Trace]:
    """Where each centre has been."""
    return [
        _trace(places, "lines+markers", name="trail")
        | {"line": {"color": color_of(number), "width": 2.5}}
        | {"marker": {"size": 8, "color": "#fff", "line": {"color": color_of(number), "width": 2}}}
        for number, places in enumerate(np.stack(path, axis=1))
    ]


def halos(points: Matrix, chances: Vector) -> Trace:
    """A disc around each point, with an area in proportion to its chance."""
    sizes = (_LARGEST_HALO * np.sqrt(chances / chances.max())).round(1).tolist()
    marker = {"size": sizes, "color": MARK, "opacity": 0.13, "line": {"width": 0}}
    return _trace(points, "markers", name="halos", marker=marker)


def score_curve(
    x: Sequence[int], y: Sequence[float], here: int | None, titles: tuple[str, str], **y_axis: Any
) -> Figure:
    """The curve up to x = `here`, which is marked, on axes that hold all of it."""
    places = np.column_stack([x, y])
    shown = places if here is None else places[places[:, 0] <= here]
    hover = f"{titles[0]} %{{x}}: %{{y:,.3~r}}<extra></extra>"
    curve = _trace(shown, "lines+markers", line={"color": ACCENT, "width": 2}, hovertemplate=hover)
    mark = _trace(places[places[:, 0] == here], "markers", marker={"size": 12, "color": MARK})
    return figure(
        [curve, mark | {"hoverinfo": "skip"}],
        xaxis=axis(titles[0], range=[x[0] - 0.5, x[-1] + 0.5], dtick=1 + len(x) // 11),
        yaxis=axis(titles[1], **{"range": [0, 1.08 * max(y) or 1], **y_axis}),
    )


def with_note(drawn: Figure, x: float, y: float, text: str) -> Figure:
    look = {"ax": 30, "ay": -26, "standoff": 5, "arrowwidth": 1, "arrowcolor": GREY}
    note = {"x": x, "y": y, "text": text, **look}
    return drawn | {"layout": drawn["layout"] | {"annotations": [note]}}


def endings(reached: Mapping[str, Vector], best: float, here: float | None) -> Figure:
    """A dot for the SSE of each start, and a line at that of the one on the sheet."""
    drawn = restarts_plot(reached, best)
    for trace in drawn["data"]:
        trace["hovertemplate"] = "SSE %{y:,.1f}: %{text} on the best<extra></extra>"
    layout = drawn["layout"]
    label = layout["annotations"][0] | {"y": here, "text": "the run that is drawn"}
    layout["annotations"] = [] if here is None else [label]
    layout["xaxis"]["ticktext"] = list(reached)
    layout["shapes"] = [] if here is None else [level_line(here, MARK)]
    return drawn


def share_bars(shares: Mapping[str, float], title: str) -> Figure:
    bars = {"type": "bar", "orientation": "h", "x": list(shares.values()), "y": list(shares)}
    look = {"marker": {"color": ACCENT}, "hovertemplate": "%{y}: %{x:.2%}<extra></extra>"}
    return figure(
        [bars | look],
        xaxis=axis(title, range=[0, 1.05], tickformat=".0%"),
        yaxis=axis("Column", autorange="reversed", showgrid=False, ticksuffix=" "),
        bargap=0.45,
    )


def _trace(points: Matrix, mode: str, **look: Any) -> Trace:
    x, y = points.T.tolist()
    return {"type": "scatter", "mode": mode, "x": x, "y": y, **look}
