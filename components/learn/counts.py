"""The number of clusters along a slider of lengths."""

from collections.abc import Mapping

import numpy as np

from clusterdeck.components.figure import Figure, axis, click_sets, figure, log_axis
from clusterdeck.components.learn.pen import dots
from clusterdeck.components.palette import ACCENT, MARK

_LENGTHS = 0.05, 0.1, 0.2, 0.5, 1, 2, 5
_COUNTS = np.array([0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500])


def count_curve(name: str, counts: Mapping[float, int], here: float, count: int) -> Figure:
    """The parameter `name` is `here` and gives that `count`. A click sets it."""
    lengths, found = np.array(sorted({**counts, here: count}.items())).T
    # Logarithmic, to tell 2 from 3 beside 50, but with a place for 0.
    curve = dots("counts", np.column_stack([lengths, np.log1p(found)]), ACCENT, 5)
    curve |= {"mode": "lines+markers", "line": {"color": ACCENT, "width": 2}}
    curve |= {"text": found.tolist(), "hovertemplate": "%{text} at %{x}<extra></extra>"}
    mark = dots("here", np.array([[here, np.log1p(count)]]), MARK, 12) | {"hoverinfo": "skip"}
    low, high = np.log10(lengths[[0, -1]])
    ticks = {"tickvals": np.log1p(_COUNTS).tolist(), "ticktext": _COUNTS.tolist()}
    return figure(
        [curve, mark],
        xaxis=log_axis(name.capitalize(), low - 0.05, high + 0.05, "~g", tickvals=_LENGTHS),
        yaxis=axis("Clusters", range=[-0.15, np.log1p(max(found.max(), 3)) + 0.2], **ticks),
        meta=click_sets(name, "x"),
    )
