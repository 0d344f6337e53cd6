"""The pictures of a similarity graph: its eigenvalues, and its matrix sorted by cluster."""

from collections.abc import Sequence

import numpy as np

from clusterdeck.components.cells import cells, color_bar, segments, square_figure
from clusterdeck.components.figure import (
    Figure,
    axis,
    click_sets,
    counting_axis,
    figure,
    log_axis,
    upright_line,
)
from clusterdeck.components.palette import ACCENT, GREY, MARK, MUTED, translucent
from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.clusters.cuts.links import SortedSimilarity

_DECADES = 5
# A cluster's number is written where it has this share of the side.
_NUMBERED_SHARE = 0.07


def eigenvalue_plot(values: Vector, k: int, suggested: int) -> Figure:
    """On a log scale, since a gap is a ratio. A ring at the foot stands for 0 or nearly 0."""
    top = np.log10(values.max() or 1.0)
    foot = max(np.log10(values[values > 0].min(initial=10**top)) - 0.5, top - _DECADES)
    numbers, low = np.arange(1, len(values) + 1), values <= 10**foot
    colors = np.where(numbers <= k, ACCENT, GREY)
    hover = {"hovertemplate": "eigenvalue %{x}: %{text}<extra></extra>"}
    texts = np.array([f"{value:.3g}" for value in values])
    bars = {"type": "bar", "x": numbers.tolist(), "y": values.tolist(), "text": texts.tolist()}
    bars |= {"textposition": "none", "marker": {"color": colors.tolist(), "line": {"width": 0}}}
    rings = {"type": "scatter", "mode": "markers", "cliponaxis": False, "text": texts[low].tolist()}
    rings |= {"x": numbers[low].tolist(), "y": [10**foot] * int(low.sum())}
    rings |= {"marker": {"symbol": "circle-open", "size": 8, "color": colors[low].tolist()}}
    at, left = suggested + 0.5, suggested > 0.7 * len(values)
    label = {"x": at, "y": 1, "yref": "paper", "yanchor": "top", "showarrow": False}
    return figure(
        [bars | hover, rings | hover],
        xaxis=counting_axis("k", len(values)),
        yaxis=log_axis("Eigenvalue", foot, top + 0.12 * (top - foot), "~g", fixedrange=True)
        | {"dtick": 1 if top - foot > 2 else "D2", "tickformat": ".0e" if foot < -4 else "~g"},
        shapes=[upright_line(at, MARK)],
        annotations=[label | {"text": f"gap: {suggested}", "xanchor": "right" if left else "left"}],
        meta=click_sets("k", "x", whole=True),
    )


def similarity_plot(matrix: SortedSimilarity, colors: Sequence[str]) -> Figure:
    """Each cluster's block is framed in its colour."""
    side, linked = len(matrix.cells), matrix.cells[matrix.cells > 0]
    # A few strong links would otherwise leave all the rest unseen.
    full = float(np.quantile(linked, 0.8)) if len(linked) else 1.0
    title = "mean weight" if matrix.binned else "weight"
    bar = color_bar(title, tickformat=".2~g")
    traces = [cells(matrix.cells, title + " %{z:.3~g}", zmin=0, zmax=full, **bar)]
    edges = np.append(0, matrix.ends) - 0.5
    for low, high, color in zip(edges, edges[1:], colors, strict=False):
        ends = np.array([[low, high], [low, high], [low, low], [high, high]])
        traces.append(segments("block", ends, ends[::-1], color, 1.5))
    wide = np.flatnonzero(np.diff(edges) >= _NUMBERED_SHARE * side)
    ticks = {"tickvals": ((edges[wide] + edges[wide + 1]) / 2).tolist(), "ticktext": wide.tolist()}
    ticks |= {"showticklabels": True, "showline": True, "linecolor": translucent(MUTED, 0.3)}
    across = axis("Rows in bins, by cluster" if matrix.binned else "Rows by cluster")["title"]
    reach = -0.5 - side / 200, side - 0.5 + side / 200
    return square_figure(
        traces,
        reach,
        reach[::-1],
        xaxis=ticks | {"title": across},
        yaxis=ticks,
        margin={"l": 26, "r": 8, "t": 6, "b": 42},
    )
