"""The silhouette plot: each cluster's rows as a wedge, the best placed at its top."""

from collections.abc import Sequence

import numpy as np

from clusterdeck.components.figure import Figure, Trace, axis, figure, upright_line
from clusterdeck.components.palette import MARK
from clusterdeck.engine.arrays import Vector

_WEDGE_POINTS = 60
_GAP = 0.025


def silhouette_plot(
    widths: Sequence[Vector], sizes: Sequence[int], colors: Sequence[str], mean: float
) -> Figure:
    """A wedge for each cluster's `widths`, as tall as its share of `sizes`."""
    traces: list[Trace] = []
    middles, top = [], 0.0
    for number, (scored, size, color) in enumerate(zip(widths, sizes, colors, strict=True)):
        height = size / sum(sizes)
        middles.append(top + height / 2)
        if len(scored):
            falling = np.quantile(scored, np.linspace(1, 0, _WEDGE_POINTS), method="nearest")
            down = np.linspace(top, top + height, _WEDGE_POINTS)
            about = f"Cluster {number}: mean {scored.mean():.2f}, {(scored < 0).mean():.0%} below 0"
            outline = {"x": [0, *falling.tolist(), 0], "y": [top, *down.tolist(), top + height]}
            look = {"fill": "toself", "fillcolor": color, "line": {"width": 0.5, "color": color}}
            hover = {"hoveron": "fills", "hoverinfo": "text", "text": about}
            traces.append({"type": "scatter", "mode": "lines", **outline, **look, **hover})
        top += height + _GAP
    least = min((scored.min() for scored in widths if len(scored)), default=0)
    ticks = {"tickvals": middles, "ticktext": list(map(str, range(len(middles))))}
    return figure(
        traces,
        xaxis=axis(
            f"Silhouette (mean {mean:.2f})", range=[min(least, 0) - 0.03, 1], fixedrange=True
        ),
        yaxis=axis("Cluster", range=[top, -_GAP], showgrid=False, fixedrange=True, **ticks),
        shapes=[upright_line(mean, MARK)],
    )
