"""The small plots that explain a slider: the elbow, and sorted distances."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from clusterdeck.components.figure import (
    Figure,
    Trace,
    axis,
    click_sets,
    counting_axis,
    figure,
    here_mark,
    level_line,
    log_axis,
)
from clusterdeck.components.palette import ACCENT, GREY, MARK, MUTED
from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.clusters.centers.gap import Gap
from clusterdeck.engine.clusters.centers.knee import Elbow

_CURVE_POINTS = 300
_LEAST_GAP_AXIS = 0.3
_HIGH = 0.25


def elbow_plot(elbow: Elbow, k: int, measure: str = "SSE", reached: float | None = None) -> Figure:
    """The result at `k` is marked on the curve, or at the value that it `reached` instead."""
    sse = dict(zip(elbow.ks.tolist(), elbow.sse.tolist(), strict=True))
    hover = {"hovertemplate": f"k = %{{x}}: {measure} %{{y:,.4~r}}<extra></extra>"}
    traces = [_line(elbow.ks, elbow.sse) | {"mode": "lines+markers", **hover}]
    if k in sse:
        traces.append(here_mark(k, sse[k] if reached is None else reached))
    return figure(
        traces,
        xaxis=counting_axis("k", len(sse)),
        yaxis=axis(measure, rangemode="tozero", fixedrange=True),
        annotations=[_suggestion(elbow.suggested, sse[elbow.suggested], len(sse))],
        meta=click_sets("k", "x", whole=True),
    )


def with_gap_suggestion(drawn: Figure, elbow: Elbow, k: int) -> Figure:
    """An elbow plot that also says what the gap statistic suggests."""
    # A curve that stays high has its own suggestion at the top, and room below.
    is_steep = elbow.sse[-1] < _HIGH * elbow.sse[0]
    corner = {"xref": "paper", "yref": "paper", "x": 1, "y": int(is_steep), "showarrow": False}
    said = "agrees" if k == elbow.suggested else f"suggests {k}"
    notes = [*drawn["layout"]["annotations"], corner | {"text": f"the gap statistic {said}"}]
    return drawn | {"layout": drawn["layout"] | {"annotations": notes}}


def gap_plot(gap: Gap, k: int) -> Figure:
    errors = {"array": gap.errors.tolist(), "color": ACCENT, "thickness": 1, "width": 2}
    hover = {"hovertemplate": "k = %{x}: gap %{y:.2f}<extra></extra>", "error_y": errors}
    traces = [_line(gap.ks, gap.gaps) | {"mode": "lines+markers", **hover}]
    if k <= len(gap.ks):
        traces.append(here_mark(k, gap.gaps[k - 1]))
    # A fixed least height, or the wiggles of data without clusters would look like peaks.
    low, high = (gap.gaps - gap.errors).min(), max((gap.gaps + gap.errors).max(), _LEAST_GAP_AXIS)
    suggestion = _suggestion(gap.suggested, gap.gaps[gap.suggested - 1], len(gap.ks))
    return figure(
        traces,
        xaxis=counting_axis("k", len(gap.ks)),
        yaxis=axis("Gap", range=[low - 0.05 * high, 1.25 * high], fixedrange=True),
        shapes=[level_line(0, GREY)],
        annotations=[suggestion | {"ay": 44 if gap.suggested > 1 else -36}],
        meta=click_sets("k", "x", whole=True),
    )


def _suggestion(k: int, height: float, largest: int) -> dict[str, Any]:
    return {
        "x": k,
        "y": height,
        "text": f"suggested: {k}",
        "ax": 34 if k < 0.7 * largest else -20,
        "ay": -36 if k > 1 else 0,
        "xanchor": "left" if k == 1 else "center",
        "standoff": 8,
        "arrowwidth": 1,
        "arrowcolor": MUTED,
    }


def restarts_plot(reached: Mapping[str, Vector], kept: float) -> Figure:
    """A dot for the SSE of each single start, by its kind, and a line at that of the result."""
    traces = []
    for place, (name, sse) in enumerate(reached.items()):
        excess = sse / kept - 1 if kept else np.zeros(len(sse))
        traces.append(
            {
                "type": "scatter",
                "name": name,
                "mode": "markers",
                "x": (place + np.linspace(-0.28, 0.28, len(sse) + 2)[1:-1]).tolist(),
                "y": np.sort(sse).tolist(),
                "text": [f"{share:+.1%}" for share in np.sort(excess)],
                "marker": {"size": 8 if len(sse) <= 30 else 5, "color": ACCENT},
                "hovertemplate": "SSE %{y:,.5~r}: %{text} on this result<extra></extra>",
            }
        )
    every = np.concatenate([[kept], *reached.values()])
    # At least a hundredth of the SSE, or rounding would look like a spread.
    margin = max(0.14 * np.ptp(every), 0.01 * kept) or 1
    ticks = [
        f"{name}<br>median {np.median(sse) / kept - 1:+.1%}" if kept else name
        for name, sse in reached.items()
    ]
    label = {
        "xref": "paper",
        "x": 0.5,
        "y": kept,
        "xanchor": "center",
        "yanchor": "top",
        "yshift": -3,
    }
    places = {"tickvals": list(range(len(ticks))), "range": [-0.5, len(ticks) - 0.5]}
    return figure(
        traces,
        xaxis=axis("", ticktext=ticks, showgrid=False, fixedrange=True, **places),
        yaxis=axis("SSE", range=[every.min() - margin, every.max() + margin], fixedrange=True),
        shapes=[level_line(kept, MARK)],
        annotations=[label | {"text": "this result", "showarrow": False}],
    )


def distance_plot(
    distances: Vector, titles: tuple[str, str], name: str, value: float, stops: Sequence[float]
) -> Figure:
    """Ascending `distances`, with a line across them at the `value` of the parameter `name`."""
    ranks = np.unique(np.linspace(0, len(distances) - 1, _CURVE_POINTS).astype(int))
    shares, heights = (ranks + 1) / len(distances), distances[ranks]
    reach = np.log10([stops[0], stops[-1], value, *heights[np.isfinite(heights)][-1:].clip(value)])
    hover = {"hovertemplate": "%{x:.0%} are within %{y:.3~r}<extra></extra>"}
    return figure(
        [_line(shares, heights) | hover],
        xaxis=axis(titles[0], tickformat=".0%", range=[0, 1.02], fixedrange=True),
        yaxis=log_axis(titles[1], reach.min() - 0.05, reach.max() + 0.05, ".3~g", fixedrange=True),
        shapes=[level_line(value, MARK)],
        meta=click_sets(name, "y"),
    )


def _line(x: Array, y: Array) -> Trace:
    style = {"line": {"color": ACCENT, "width": 2}, "marker": {"size": 5}}
    return {"type": "scatter", "mode": "lines", "x": x.tolist(), "y": y.tolist(), **style}
