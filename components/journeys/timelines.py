"""Cases along steps or time: the shares of their states, and a line for each in the index plot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from clusterdeck.components.figure import Figure, axis, figure
from clusterdeck.components.journeys.panels import panel_titles, panels
from clusterdeck.components.journeys.style import Style, dot, named
from clusterdeck.components.palette import translucent
from clusterdeck.components.raster import png_url
from clusterdeck.engine.arrays import Indices, Mask, Vector
from clusterdeck.engine.patterns.journeys.labels import OTHER, Label
from clusterdeck.engine.patterns.journeys.states import States, Timeline

MARGIN = {"l": 52, "r": 212, "t": 24, "b": 42}
_LEGEND_LETTERS = 28
_TICKS = 9
_FADED = 40


@dataclass(frozen=True, slots=True, eq=False)
class Lines:
    """One group's part of the index plot."""

    title: str
    # By line and mark: the label's number, or -1 where the case is at no step.
    numbers: Indices
    strong: Mask


def mark_texts(timeline: Timeline, marks: Vector, style: Style) -> list[str]:
    if timeline.axis == "step":
        return [f"{timeline.anchor.step(int(mark)):,}" for mark in marks.tolist()]
    if timeline.axis == "calendar":
        return [style.moment(mark, marks[-1] - marks[0]) for mark in marks.tolist()]
    return [style.duration(mark) if mark else "0" for mark in marks.tolist()]


def state_plot(groups: Sequence[tuple[str, States]], timeline: Timeline, style: Style) -> Figure:
    """The share of each group's cases in each state, stacked to the whole."""
    labels, marks = groups[0][1].labels, groups[0][1].marks
    present = np.flatnonzero(sum(found.counts.sum(axis=0) for _, found in groups)).tolist()
    texts, traces = mark_texts(timeline, marks, style), []
    # Each mark's shares hold from half a place before it to half a place after.
    across = [-0.5, *range(len(marks)), len(marks) - 0.5]
    padded = [0, *range(len(marks)), len(marks) - 1]
    for shift, (_, found) in zip(_shifts(len(groups), len(marks)), groups, strict=True):
        shares = found.counts / max(found.counts[0].sum(), 1)
        for at in present:
            label = labels[at]
            idle = not label.events and label != OTHER
            color = translucent(style.color(label), 0.22 if idle else 0.9)
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "name": named(label, 26),
                    "stackgroup": f"from {shift}",
                    "x": [shift + place for place in across],
                    "y": shares[padded, at].round(6).tolist(),
                    "fillcolor": color,
                    "line": {"width": 0, "shape": "hvh", "color": style.color(label)},
                    "hoverinfo": "skip",
                }
            )
    shares_axis = axis("Share of cases", range=[0, 1], tickformat=".0%", fixedrange=True)
    titles, legend = (
        [title for title, _ in groups],
        _legend([labels[at] for at in present[::-1]], style),
    )
    return _framed(traces, titles, timeline, texts, legend, yaxis=shares_axis)


def index_plot(
    groups: Sequence[Lines],
    labels: Sequence[Label],
    timeline: Timeline,
    marks: Vector,
    style: Style,
) -> Figure:
    """An image for each group. Numbers beyond `labels` are drawn as "other"."""
    every = [*labels, OTHER]
    colors = [bytes.fromhex(style.color(label)[1:]) for label in every]
    shades = [bytes(4), *(color + bytes([alpha]) for alpha in (255, _FADED) for color in colors)]
    images, present = [], set()
    for shift, lines in zip(_shifts(len(groups), len(marks)), groups, strict=True):
        if not len(lines.numbers):
            continue
        entries = np.minimum(lines.numbers, len(labels)) + 1
        present |= set(np.unique(entries[entries > 0] - 1).tolist())
        entries += len(every) * ((entries > 0) & ~lines.strong[:, None])
        image = Image.fromarray(entries.astype(np.uint8))
        image.putpalette(b"".join(shades), rawmode="RGBA")
        where = {"x": shift - 0.5, "y": 0, "sizex": len(marks), "sizey": 1}
        images.append(
            {"source": png_url(image), "sizing": "stretch", "xref": "x", "yref": "y", **where}
        )
    legend = _legend((every[at] for at in sorted(present)), style)
    cases = axis("Cases", range=[1, 0], tickformat=".0%", fixedrange=True, showgrid=False)
    titles, texts = [lines.title for lines in groups], mark_texts(timeline, marks, style)
    return _framed([{"x": []}], titles, timeline, texts, legend, yaxis=cases, images=images)


def pointed(at: tuple[float, float], groups: int, marks: int) -> tuple[int, int]:
    """The group and the mark under a pointer, which is given as shares of the whole plot."""
    domains = [domain for _, domain in panels(groups)]
    group = sum(at[0] >= left for left, _ in domains[1:])
    left, right = domains[group]
    return group, min(max(int((at[0] - left) / (right - left) * marks), 0), marks - 1)


def _shifts(groups: int, marks: int) -> list[float]:
    """Where each group's first mark lies. They share one axis, which hover is measured on."""
    return [marks * left / (right - left) for _, (left, right) in panels(groups)]


def _legend(labels: Iterable[Label], style: Style) -> dict[str, Any]:
    """Plotly's own would not fit twenty entries beside the plot."""
    lines = (f"{dot(label, style)} {named(label, _LEGEND_LETTERS)}" for label in labels)
    beside = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "xanchor": "left", "yanchor": "top"}
    look = {"align": "left", "font": {"size": 11}, "showarrow": False, "xshift": 8, "yshift": 12}
    return beside | look | {"text": "<br>".join(lines)}


def _framed(
    traces: list[dict[str, Any]],
    titles: list[str],
    timeline: Timeline,
    texts: list[str],
    legend: dict[str, Any],
    **layout: Any,
) -> Figure:
    point = timeline.anchor.event or f"the {timeline.anchor.side}"
    title = {
        "step": "Step" if timeline.anchor.side == "start" else f"Steps from {point}",
        "elapsed": f"Time from {point}, stretched where steps are many",
        "calendar": "Time",
    }[timeline.axis]
    stride = -(-len(texts) * len(titles) // _TICKS)
    places = list(range(texts.index("0") % stride if "0" in texts else 0, len(texts), stride))
    shifts = _shifts(len(titles), len(texts))
    layout["xaxis"] = axis(
        title,
        tickvals=[shift + at for shift in shifts for at in places],
        ticktext=[texts[at] for at in places] * len(shifts),
        ticks="outside",
        range=[-0.5, shifts[-1] + len(texts) - 0.5],
        fixedrange=True,
        showgrid=False,
    )
    notes = [*panel_titles(titles), legend]
    return figure(traces, margin=MARGIN, annotations=notes, meta={"hover": True}, **layout)
