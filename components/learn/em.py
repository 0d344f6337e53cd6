"""A mixture's clouds, the points' shares in them, and the likelihood round by round."""

import numpy as np

from clusterdeck.components.figure import Figure, Trace, level_line
from clusterdeck.components.learn.centers import score_curve
from clusterdeck.components.learn.pen import dots, paths
from clusterdeck.components.learn.sheet import color_of
from clusterdeck.components.mixtures import outline
from clusterdeck.components.palette import GREY, translucent
from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.lessons.expectation import Round

# In the order of the palette.
CLOUD_NAMES = "blue", "orange", "green", "pink", "light blue", "red", "violet", "olive"
# A point with less than this share in any one cloud is drawn as a pie.
SURE = 0.9
_PIE_RADIUS, _PIE_CORNERS = 0.14, 9


def clouds(now: Round, before: Round | None = None) -> list[Trace]:
    """With faint lines where they were `before`."""
    traces = []
    for cloud, ring in enumerate(now.rings):
        color = color_of(cloud)
        if before:
            old = paths("before", before.rings[cloud].T[None], translucent(color, 0.6), 1.2)
            traces.append(old | {"line": old["line"] | {"dash": "dot"}})
        traces.append(outline(ring.round(3), color, dashed=False)[-1])
    return traces


def middles(now: Round) -> Trace:
    colors = [color_of(cloud) for cloud in range(len(now.means))]
    return dots(
        "middles", now.means, colors, 15, symbol="cross", line={"color": "#fff", "width": 1.5}
    )


def pies(points: Matrix, shares: Matrix) -> list[Trace]:
    """A slice for each cloud's share, on the points that are in doubt."""
    unsure = shares.max(axis=0) < SURE
    ends, traces = np.cumsum(shares, axis=0), []
    for cloud, share in enumerate(shares):
        own, color = unsure & (share > 0.01), color_of(cloud)
        turns = 2 * np.pi * np.linspace(ends[cloud] - share, ends[cloud], _PIE_CORNERS).T[own]
        arcs = _PIE_RADIUS * np.stack([np.sin(turns), np.cos(turns)], axis=2)
        slices = points[own, None] + np.pad(arcs, ((0, 0), (1, 1), (0, 0)))
        traces.append(paths("pies", slices, color, 0, fill="toself", fillcolor=color))
    return traces


def likelihood_plot(likelihoods: Vector, reached: int, best: float | None) -> Figure:
    """Up to the round `reached`, with a line at the `best` that is known."""
    every = np.append(likelihoods, [] if best is None else best)
    margin, rounds = 0.1 * np.ptp(every) or 1, range(len(likelihoods))
    reach = [every.min() - margin, every.max() + margin]
    drawn = score_curve(rounds, likelihoods.tolist(), reached, ("Round", ""), range=reach)
    if best is None:
        return drawn
    label = {"xref": "paper", "x": 0, "xanchor": "left", "y": best, "yanchor": "bottom"}
    label |= {"text": "the best of many starts", "showarrow": False}
    drawn["layout"] |= {"shapes": [level_line(best, GREY)], "annotations": [label]}
    return drawn
