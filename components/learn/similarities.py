"""The pictures of t-SNE at work: a point's bell, p beside q, the two tails and the descent."""

import numpy as np

from clusterdeck.components.descent import descent_plot
from clusterdeck.components.figure import Figure, Trace, axis, figure, level_line
from clusterdeck.components.learn.pen import Shape, curve, dots, note, rounds, segments
from clusterdeck.components.palette import GREY, GROUPS, MARK, translucent
from clusterdeck.engine.arrays import Codes, Matrix, Vector
from clusterdeck.engine.lessons import similarities
from clusterdeck.engine.lessons.similarities import Bells, Descent
from clusterdeck.engine.maps.stochastic.layout import EXAGGERATED_STEPS

P_COLOR, Q_COLOR = MARK, GROUPS[6]
BARS = 24
# Rings at so many standard deviations, which shade into a bell.
_RINGS = 0.5, 1, 1.5, 2


def bell_rings(center: Vector, sigma: float) -> list[Shape]:
    return [
        rounds(center[None], np.array([at * sigma]), MARK, 0.08, float(at == 1)) for at in _RINGS
    ]


def ties(points: Matrix, point: int, others: Codes) -> Trace:
    starts = np.broadcast_to(points[point], (len(others), 2))
    return segments(starts, points[others], translucent(P_COLOR, 0.55))


def bell_plot(shown: list[Bells], point: int, reach: float) -> Figure:
    """The last of the bells with the neighbours on it, over the earlier ones."""
    distances = np.linspace(0, reach, 100)
    *earlier, last = (similarities.bell(distances, each.sigmas[point]) for each in shown)
    near = shown[-1].distances[point]
    neighbors = np.column_stack([near, similarities.bell(near, shown[-1].sigmas[point])])
    traces = [curve(distances, heights, GREY, 1) for heights in earlier]
    return figure(
        [*traces, curve(distances, last, P_COLOR), dots("neighbors", neighbors, P_COLOR, 7)],
        xaxis=axis("Distance from the picked point", range=[0, reach]),
        yaxis=axis("Height of the bell", range=[-0.04, 1.05]),
        hovermode=False,
    )


def weight_bars(weights: dict[str, Vector], highest: float, title: str) -> Figure:
    """Bars of each colour for the nearest neighbours."""
    bar = {"type": "bar", "x0": 1, "dx": 1, "hovertemplate": "%{y:.2~p}<extra></extra>"}
    return figure(
        [
            bar | {"y": y[:BARS].tolist(), "marker": {"color": color}}
            for color, y in weights.items()
        ],
        xaxis=axis(
            "Neighbours in the data, nearest first", range=[0.4, BARS + 0.6], showgrid=False
        ),
        yaxis=axis(title, range=[0, 1.05 * highest], tickformat=".2~p", nticks=5),
        bargap=0.2,
    )


def tails_plot(closeness: float) -> Figure:
    """The Gaussian beside the heavy tail, and where each has fallen to `closeness`."""
    distances, (near, far) = np.linspace(0, 6, 121), similarities.distances_at(closeness)
    traces = [
        curve(distances, similarities.gaussian(distances), P_COLOR, 3),
        curve(distances, similarities.heavy_tail(distances), Q_COLOR, 3),
        dots("gaussian", np.array([[near, closeness]]), P_COLOR, 13),
        dots("heavy tail", np.array([[far, closeness]]), Q_COLOR, 13),
    ]
    above = {"yshift": 18, "xanchor": "left", "font": {"size": 14}}
    return figure(
        traces,
        xaxis=axis("Distance between two points", range=[0, 6]),
        yaxis=axis("Closeness", range=[0, 1.03]),
        hovermode=False,
        shapes=[level_line(closeness, GREY)],
        annotations=[note(at, closeness, f"{at:.1f}", **above) for at in (near, far)],
    )


def divergence_plot(descent: Descent, step: int) -> Figure:
    """The curve up to `step`, on the axes of the whole descent."""
    table = descent.curve
    drawn = descent_plot(table[table["step"] <= step])
    layout = drawn["layout"]
    layout["xaxis"]["title"]["text"] = "Move"
    layout["xaxis"]["range"] = [-12, 1.03 * table["step"].max()]
    layout["yaxis"]["range"] = [0, 1.2 * table["kl"].max() or 1]
    layout["annotations"][0]["xanchor"] = "right" if step > table["step"].median() else "left"
    # The label of the exaggerated steps needs their whole width.
    del layout["annotations"][1 + (step >= EXAGGERATED_STEPS) :]
    return drawn
