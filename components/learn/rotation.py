"""A turning pair of axes, and the variance along each."""

import numpy as np

from clusterdeck.components.figure import MARGIN, Figure, Trace, axis, click_sets, figure
from clusterdeck.components.learn.pen import curve, dots, segments
from clusterdeck.components.palette import GREY, GROUPS, MARK, translucent
from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.lessons.rotation import Cloud, axes_at

FIRST, SECOND = MARK, GROUPS[2]
_PAST_THE_EDGE = 30


def axes_and_shadows(points: Matrix, angle: float) -> list[Trace]:
    """The axes through the points' mean, and where each point falls on the first."""
    mean, (first, second) = points.mean(axis=0), axes_at(angle).T
    feet = mean + np.outer((points - mean) @ first, first)

    def through(direction: Vector, color: str) -> Trace:
        x, y = (mean + np.outer((-_PAST_THE_EDGE, _PAST_THE_EDGE), direction)).T
        return curve(x, y, color, 1.5)

    drops = segments(points, feet, translucent(GREY, 0.35))
    return [
        drops,
        through(second, SECOND),
        through(first, FIRST),
        dots("shadows", feet, FIRST, 5.5),
    ]


def variance_bars(variances: Vector, names: tuple[str, str]) -> Figure:
    total = variances.sum()
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [*variances.tolist(), total],
        "y": [0, 1, 2],
        "marker": {"color": [FIRST, SECOND, GREY]},
        "hoverinfo": "skip",
    }
    labels = [
        f"{name}<br><b>{value:.2f}</b> ({value / total:.0%})"
        for name, value in zip((*names, "Together"), (*variances, total), strict=True)
    ]
    ticks = {"tickvals": [0, 1, 2], "ticktext": labels, "range": [2.5, -0.5]}
    return figure(
        [bars],
        xaxis=axis("Variance", range=[0, 1.03 * total], fixedrange=True),
        yaxis=axis("", showgrid=False, fixedrange=True, ticklabelstandoff=6, **ticks),
        margin=MARGIN | {"l": 104},
        bargap=0.4,
    )


def variance_by_angle(cloud: Cloud, angle: float, revealed: bool) -> Figure:
    """The variances at `angle`, and if `revealed` at every other."""
    angles, here = np.linspace(0, 180, 91), cloud.variances(angle)
    traces = []
    for color, every, now in zip((FIRST, SECOND), cloud.variances(angles), here, strict=True):
        traces += [curve(angles, every, color)] * revealed
        traces.append(
            dots("here", np.array([[angle % 180, now]]), color, 11) | {"cliponaxis": False}
        )
    return figure(
        traces,
        xaxis=axis(
            "Angle of the first axis", range=[0, 180], dtick=45, ticksuffix="°", ticklabelstandoff=6
        ),
        yaxis=axis("Variance", range=[0, 1.05 * here.sum()]),
        hovermode=False,
        margin=MARGIN | {"r": 24},
        meta=click_sets("angle", "x", whole=True),
    )
