"""The sheet that a lesson's points lie on, and the marks that lessons put on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clusterdeck.components.figure import Figure, Trace
from clusterdeck.components.palette import GREY, GROUPS
from clusterdeck.components.scatter import Points, Viewport, scatter
from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.lessons.shapes import SHEET

_CORNERS = np.array([(0, 0), SHEET])


def color_of(group: int) -> str:
    return GREY if group < 0 else GROUPS[group % len(GROUPS)]


def cloud(
    points: Matrix,
    groups: Array | None,
    size: tuple[int, int],
    over: Sequence[Trace] = (),
    under: Sequence[Trace] = (),
    *,
    around: Matrix | None = None,
    titles: tuple[str, str] = ("x", "y"),
    same_unit: bool = True,
    **layout: Any,
) -> Figure:
    """Points in their groups' colours, grey for -1, in a window that holds those of `around`."""
    groups = np.full(len(points), -1) if groups is None else groups
    slots = np.where(groups < 0, len(GROUPS), groups % len(GROUPS))
    held = points if around is None else around
    viewport = Viewport.of(Points(held[:, 0], held[:, 1], titles, same_unit), size, "")
    shown = Points(points[:, 0], points[:, 1], titles)
    drawn = scatter(shown, slots, (*GROUPS, GREY), viewport, over)
    still = {"dragmode": False, "meta": {}}
    return {"data": [*under, *drawn["data"]], "layout": drawn["layout"] | still | layout}


def sheet(
    points: Matrix,
    groups: Array | None,
    size: tuple[int, int],
    over: Sequence[Trace] = (),
    under: Sequence[Trace] = (),
    **layout: Any,
) -> Figure:
    """A `cloud` that shows the whole sheet, so that the learner can draw on it."""
    around = np.vstack([_CORNERS, points])
    return cloud(points, groups, size, over, under, around=around, meta={"sheet": SHEET}, **layout)


def thumbnail(points: Matrix, groups: Array) -> Figure:
    """A `cloud` without axes, for a card of any size."""
    across, up = {"visible": False}, {"visible": False, "scaleanchor": "x"}
    drawn = cloud(points, groups, (0, 0), margin=dict.fromkeys("lrtb", 4), xaxis=across, yaxis=up)
    for trace in drawn["data"]:
        trace["marker"]["size"] = 4
    return drawn


def outlined(drawn: Figure) -> Figure:
    """With the edge of the sheet, beyond which nothing can be drawn."""
    edge = {"type": "rect", "x0": 0, "y0": 0, "x1": SHEET[0], "y1": SHEET[1]}
    shapes = [*drawn["layout"].get("shapes", ()), edge | {"line": {"color": GREY, "dash": "dot"}}]
    return drawn | {"layout": drawn["layout"] | {"shapes": shapes}}
