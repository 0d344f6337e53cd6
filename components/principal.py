"""The pictures of linear and learned axes: scree plot, loadings, biplot and loss curve."""

from collections.abc import Sequence

import numpy as np

from clusterdeck.components.figure import (
    MARGIN,
    Figure,
    Trace,
    axis,
    broken,
    click_sets,
    counting_axis,
    figure,
    level_line,
    plain,
)
from clusterdeck.components.palette import ACCENT, GREY, GROUPS, MARK
from clusterdeck.components.scatter import Viewport
from clusterdeck.engine.arrays import Indices, Matrix, Vector

_MOST_COMPONENTS = 30
_ARROWS, _LABEL_LETTERS = 10, 24
# In pixels.
_LETTER, _LINE, _SHORTEST_ARROW = 8, 18, 12


def scree_plot(shares: Vector, kept: int) -> Figure:
    shares = shares[:_MOST_COMPONENTS]
    numbers = list(range(1, len(shares) + 1))
    bars = {
        "type": "bar",
        "name": "share",
        "y": shares.tolist(),
        "marker": {"color": [ACCENT if number <= kept else GREY for number in numbers]},
        "hovertemplate": "PC%{x}: %{y:.1%}<extra></extra>",
    }
    total = {
        "type": "scatter",
        "name": "cumulative",
        "mode": "lines+markers",
        "y": shares.cumsum().tolist(),
        "line": {"color": MARK, "width": 2},
        "hovertemplate": "up to PC%{x}: %{y:.1%}<extra></extra>",
    }
    return figure(
        [bars | {"x": numbers}, total | {"x": numbers}],
        xaxis=counting_axis("Component", len(shares), showgrid=False),
        yaxis=axis("Share of the variance", tickformat=".0%", range=[0, 1.04], fixedrange=True),
        meta=click_sets("dimensions", "x", whole=True),
    )


def loadings_plot(
    names: Sequence[str], loadings: Matrix, components: Sequence[str], most: int
) -> Figure:
    """Bars for the `most` features that weigh most in these `components`, a column each."""
    shown = _longest(loadings, most)
    labels, places = [plain(names[at], _LABEL_LETTERS) for at in shown], list(range(len(shown)))
    traces = [
        {
            "type": "bar",
            "name": component,
            "orientation": "h",
            "x": weights.tolist(),
            "y": places,
            "hovertext": [plain(names[at]) for at in shown],
            "marker": {"color": color},
            "hovertemplate": "%{hovertext}: %{x:.3f}",
        }
        for component, weights, color in zip(components, loadings[shown].T, GROUPS, strict=False)
    ]
    title = "Loading" + f", the {most} largest of {len(names):,}" * (len(names) > most)
    ticks = {"tickvals": places, "ticktext": labels, "range": [len(shown) - 0.5, -0.5]}
    return figure(
        traces,
        xaxis=axis(title, zeroline=True, zerolinecolor=GREY, fixedrange=True),
        yaxis=axis("", showgrid=False, fixedrange=True, **ticks),
        margin=MARGIN | {"t": 24, "l": 14 + _LETTER * min(max(map(len, labels)), _LABEL_LETTERS)},
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    )


def biplot(names: Sequence[str], directions: Matrix, viewport: Viewport) -> list[Trace]:
    """Arrows from the origin for the longest `directions`, in one scale, with labels kept apart."""
    left, right, bottom, top = viewport.window
    pixel = np.array([(right - left) / viewport.width, (top - bottom) / viewport.height])
    low, high = np.array([left, bottom]) / pixel, np.array([right, top]) / pixel
    shown = _longest(directions, _ARROWS)
    tips = directions[shown] / pixel
    room = np.maximum(np.where(tips < 0, -low, high), 4 * _SHORTEST_ARROW)
    tips *= 0.75 / ((np.abs(tips) / room).max() or 1)
    visible = np.linalg.norm(tips, axis=1) >= _SHORTEST_ARROW
    tips, texts = tips[visible], [names[at] for at in shown[visible]]
    widths = np.array([_LETTER * min(len(text), _LABEL_LETTERS) for text in texts])
    middles, ends = _label_places(tips, widths, low, high)

    def strokes(name: str, starts: Matrix, stops: Matrix, **style: object) -> Trace:
        x, y = map(broken, np.array([starts * pixel, stops * pixel]).T)
        return {"type": "scatter", "name": name, "mode": "lines", "x": x, "y": y, **style}

    heads: Trace = {"symbol": "arrow", "angleref": "previous", "size": [0, 11, 0] * len(tips)}
    heads |= {"color": MARK, "opacity": 1, "line": {"width": 0}}
    arrows = strokes("arrows", 0 * tips, tips, line={"color": MARK, "width": 2}, marker=heads)
    labels = {
        "type": "scatter",
        "name": "labels",
        "mode": "text",
        "x": (middles[:, 0] * pixel[0]).tolist(),
        "y": (middles[:, 1] * pixel[1]).tolist(),
        "text": [plain(text, _LABEL_LETTERS) for text in texts],
        "textfont": {"weight": 600},
    }
    leaders = strokes("leaders", tips, ends, line={"color": MARK, "width": 1, "dash": "dot"})
    return [leaders, arrows | {"mode": "lines+markers"}, labels]


def loss_plot(steps: Indices, losses: Vector, of_pca: float) -> Figure:
    curve = {
        "type": "scatter",
        "name": "loss",
        "mode": "lines" if len(steps) > 1 else "markers",
        "x": steps.tolist(),
        "y": losses.tolist(),
        "line": {"color": ACCENT, "width": 2},
        "hovertemplate": "step %{x:,}: %{y:.1%}<extra></extra>",
    }
    label = {"xref": "paper", "x": 1, "xanchor": "right", "y": of_pca, "yanchor": "bottom"}
    highest = 1.1 * max(losses.max(), of_pca) or 1
    return figure(
        [curve],
        xaxis=axis("Step", rangemode="tozero", fixedrange=True),
        yaxis=axis("Variance lost", tickformat=".0%", range=[0, highest], fixedrange=True),
        shapes=[level_line(of_pca, MARK)],
        annotations=[label | {"text": "PCA", "showarrow": False}],
    )


def _longest(loadings: Matrix, count: int) -> Indices:
    return np.argsort(-np.linalg.norm(loadings, axis=1), kind="stable")[:count]


def _label_places(tips: Matrix, widths: Vector, low: Vector, high: Vector) -> tuple[Matrix, Matrix]:
    """The middle of each label and its end towards the tip, moved up or down until it is free."""
    middles, outward = tips.copy(), np.where(tips[:, 0] < 0, -1, 1)
    middles[:, 0] += outward * (widths / 2 + 6)
    for at, (middle, width) in enumerate(zip(middles, widths, strict=True)):
        if (low < tips[at]).all() and (tips[at] < high).all():
            middle[0] = np.clip(middle[0], low[0] + width / 2, high[0] - width / 2)
        beside = np.abs(middles[:at, 0] - middle[0]) < (widths[:at] + width) / 2 + 4
        shifts = sorted(range(-_ARROWS * _LINE, _ARROWS * _LINE + 1), key=abs)
        heights = middle[1] + np.array(shifts)
        free = (np.abs(heights[:, None] - middles[:at, 1][beside]) >= _LINE).all(axis=1)
        middle[1] = heights[free.argmax()]
    ends = middles.copy()
    ends[:, 0] -= outward * (widths / 2 + 2)
    return middles, ends
