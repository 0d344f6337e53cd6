"""The truth and its map, side by side in one figure."""

from typing import Any

import numpy as np

from clusterdeck.components.figure import Figure, figure
from clusterdeck.components.learn.pen import note
from clusterdeck.components.learn.sheet import cloud
from clusterdeck.components.palette import GREY, translucent
from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.lessons.illusions import Picture

_MARGIN = {"l": 14, "r": 14, "t": 30, "b": 14}
_DOMAINS = (0, 0.49), (0.51, 1)
_LARGE = {"font": {"size": 14}}


def half(points: Matrix, groups: Codes, labels: list[dict[str, Any]]) -> Figure:
    """Each half has its own scale, the same along both axes."""
    middle, reach = (points.max(axis=0) + points.min(axis=0)) / 2, 0.6 * np.ptp(points, axis=0)
    drawn = cloud(points, groups, (500, 500), annotations=labels)
    for name, center, far in zip(("xaxis", "yaxis"), middle, reach, strict=True):
        drawn["layout"][name] = {"range": [center - far, center + far], "visible": False}
    for trace in drawn["data"]:
        trace["marker"]["size"] = 6
    return drawn


def width_labels(picture: Picture) -> list[dict[str, Any]]:
    """Below each group, its width in multiples of the first's."""
    widths = picture.widths()
    lowest = (picture.points[picture.groups == group, 1].min() for group in range(len(widths)))
    return [
        note(x, y, f"width {width / widths[0]:.1f}", yshift=-16, **_LARGE)
        for x, y, width in zip(picture.centers()[:, 0], lowest, widths, strict=True)
    ]


def gap_labels(picture: Picture) -> list[dict[str, Any]]:
    """An arrow from each group's centre to the next, and its length in multiples of the first's."""
    centers, gaps = picture.centers().tolist(), picture.gaps()
    arrow = {"showarrow": True, "arrowside": "end+start", "arrowwidth": 1.2, "arrowcolor": GREY}
    labels = []
    for (x, y), (to_x, to_y), gap in zip(centers, centers[1:], gaps, strict=False):
        labels.append(note(x, y, "", ax=to_x, ay=to_y, axref="x", ayref="y") | arrow)
        text = f"gap {gap / gaps[0]:.1f}"
        labels.append(note((x + to_x) / 2, (y + to_y) / 2, text, yshift=28, **_LARGE))
    return labels


def side_by_side(truth: Figure, mapped: Figure | None, titles: tuple[str, str]) -> Figure:
    """Two of `half`. Without a map, its place holds a question."""
    traces, notes, shapes, axes = [], [], [], {}
    on_paper = {"xref": "paper", "yref": "paper", "xanchor": "center", **_LARGE}
    for number, drawn, (left, right), title in zip(
        ("", "2"), (truth, mapped), _DOMAINS, titles, strict=True
    ):
        x, y, middle = f"x{number}", f"y{number}", (left + right) / 2
        box = {"type": "rect", "xref": "paper", "yref": "paper", "x0": left, "x1": right}
        shapes.append(
            box | {"y0": 0, "y1": 1, "line": {"color": translucent(GREY, 0.5), "width": 1}}
        )
        notes.append(note(middle, 1, f"<b>{title}</b>", yanchor="bottom", yshift=3, **on_paper))
        if drawn is None:
            notes.append(note(middle, 0.5, "What will the map<br>look like?", **on_paper))
            continue
        layout = drawn["layout"]
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in drawn["data"]]
        notes += [
            each | {"xref": x, "yref": y, "axref": x, "ayref": y} for each in layout["annotations"]
        ]
        axes[f"xaxis{number}"] = layout["xaxis"] | {"domain": [left, right], "anchor": y}
        axes[f"yaxis{number}"] = layout["yaxis"] | {"anchor": x, "scaleanchor": x}
    return figure(traces, annotations=notes, shapes=shapes, margin=_MARGIN, hovermode=False, **axes)
