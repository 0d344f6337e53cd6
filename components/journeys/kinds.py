"""Clusters of journeys side by side: a Sankey diagram for each, over its typical journey."""

from collections.abc import Sequence
from itertools import groupby

from clusterdeck.components.figure import Figure
from clusterdeck.components.journeys.flows import flow_plot
from clusterdeck.components.journeys.style import Style, dot, named
from clusterdeck.engine.patterns.journeys.flows import Flows
from clusterdeck.engine.patterns.journeys.labels import Label

_LINES, _LINE_PIXELS, _LETTER_PIXELS = 4, 16, 6.2
_HOVER_LINES, _HOVER_LETTERS = 15, 80


def cluster_plot(
    groups: Sequence[tuple[str, Flows]],
    typical: Sequence[tuple[str, Sequence[Label]]],
    style: Style,
    size: tuple[int, int],
    marking: bool,
) -> Figure:
    """`typical` has a heading and the steps for each group."""
    letters = max(int((size[0] / len(groups) - 30) / _LETTER_PIXELS), 16)
    texts = [
        [f"<b>{head}</b>", *_ends(_lines(steps, style, letters), _LINES)] for head, steps in typical
    ]
    below = _LINE_PIXELS * max(map(len, texts)) + 8
    drawn = flow_plot(groups, style, (size[0], size[1] - below), marking)
    layout = drawn["layout"]
    layout |= {"margin": layout["margin"] | {"b": layout["margin"]["b"] + below}, "meta": {}}
    titles = [note for note in layout["annotations"] if note["text"].startswith("<b>")]
    under = {"y": 0, "yanchor": "top", "yshift": -6, "align": "left"}
    for title, lines, (_, steps) in zip(titles, texts, typical, strict=True):
        whole = _ends(_lines(steps, style, _HOVER_LETTERS), _HOVER_LINES)
        words = {"text": "<br>".join(lines), "hovertext": "<br>".join(whole)}
        layout["annotations"].append(title | under | words | {"hoverlabel": {"bgcolor": "#343a40"}})
    return drawn


def _ends(lines: list[str], most: int) -> list[str]:
    """Journeys tend to begin alike, so most of the room goes to the end."""
    return lines if len(lines) <= most else [f"{lines[0]}…", *lines[1 - most :]]


def _lines(steps: Sequence[Label], style: Style, letters: int) -> list[str]:
    """A run of equal steps is written once, with its length."""
    runs = [(label, len(list(run))) for label, run in groupby(steps)]
    lines, used = [""], 0
    for at, (label, times) in enumerate(runs):
        suffix = f" ×{times}" * (times > 1) + " → " * (at + 1 < len(runs))
        width = 2 + min(len(label.text), letters - 8) + len(suffix)
        if used and used + width > letters:
            lines.append("")
            used = 0
        lines[-1] += f"{dot(label, style)} {named(label, letters - 8)}{suffix}"
        used += width
    return lines if runs else ["no events"]
