"""Sankey diagrams in fixed columns. Several stand side by side, on one scale."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from clusterdeck.components import palette
from clusterdeck.components.figure import LIGHT_HOVER, Figure, Trace, figure, plain

# The name of the annotation that spells out cut names.
KEY = "key"

_MARGIN = {"l": 12, "r": 12, "t": 26, "b": 10}
_TITLE_PIXELS, _BETWEEN_PIXELS = 18, 28
_THICKNESS, _LARGEST_GAP = 12, 12
_LINE_PIXELS, _LETTER_PIXELS, _CAPITAL_PIXELS = 14, 6.2, 7.4
_MOST_LINES = 3
# Where names are long, the gap that two columns of them share is this many times the others.
_LAST_GAP = 1.7
_LONG_NAME, _SHORTEST_STEM = 12, 6
_KEY_LINES, _KEY_SHARE, _KEY_LETTERS = 4, 0.15, 70
_KEY_GAP, _KEY_MARK_PIXELS = "\N{EM SPACE}", 26


@dataclass(frozen=True, slots=True)
class Box:
    """`hover` is Plotly's markup. A click hands `pick` to the page."""

    column: int
    name: str
    color: str
    hover: str
    pick: str = ""
    # Under the name, where there is room.
    note: str = ""
    is_picked: bool = False


@dataclass(frozen=True, slots=True)
class Band:
    source: int
    target: int
    value: float
    color: str
    hover: str
    pick: str = ""
    # Bands of one strand light up together under the pointer.
    strand: str = ""


@dataclass(frozen=True, slots=True)
class Diagram:
    """Boxes go down their column in this order. A value of `whole` is as wide in any diagram."""

    title: str
    columns: Sequence[str]
    boxes: Sequence[Box]
    bands: Sequence[Band]
    whole: float
    # The width of a grey line around each band. With 0, Plotly draws a pixel of the band's colour.
    edge: float


def sankeys(diagrams: Sequence[Diagram], size: tuple[int, int], **layout: Any) -> Figure:
    """A trace's `meta` has the whole name of each node whose label is cut, and else nothing."""
    kept = 0
    drawn = _drawn(diagrams, size, kept, layout)
    # The key takes room from the boxes, which may cut further names.
    while len(key := _key(diagrams, drawn["data"], size)) > kept:
        drawn = _drawn(diagrams, size, kept := len(key), layout)
    below = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top"}
    look = {"yshift": -6, "align": "left", "showarrow": False, "font": {"size": 11}}
    note = {"name": KEY, "text": "<br>".join(key), **below, **look}
    drawn["layout"]["annotations"] += [note] * bool(key)
    return drawn


def _key(diagrams: Sequence[Diagram], traces: list[Trace], size: tuple[int, int]) -> list[str]:
    """Lines that spell out the names that are cut, the largest first."""
    weights = Counter[tuple[str, str]]()
    for diagram, trace in zip((d for d in diagrams if d.bands), traces, strict=True):
        for box, name, share in zip(diagram.boxes, trace["meta"], _shares(diagram), strict=True):
            weights.update({(name, box.color): share} if name else {})
    lines, room = list[list[str]](), 0.0
    for (name, color), _ in weights.most_common():
        text = shortened(name, _KEY_LETTERS)
        if (width := len(text) * _letter(text) + _KEY_MARK_PIXELS) > room:
            lines.append([])
            room = size[0] - _MARGIN["l"] - _MARGIN["r"]
        room -= width
        lines[-1].append(f'<span style="color:{color}">■</span> {plain(text, _KEY_LETTERS)}')
    most = min(_KEY_LINES, int(_KEY_SHARE * size[1] / _LINE_PIXELS))
    return [_KEY_GAP.join(line) for line in lines[:most]]


def _drawn(
    diagrams: Sequence[Diagram], size: tuple[int, int], key_lines: int, layout: dict[str, Any]
) -> Figure:
    margin = _MARGIN | {"t": _MARGIN["t"] + _TITLE_PIXELS * any(d.title for d in diagrams)}
    margin["b"] += _LINE_PIXELS * key_lines + 4 * bool(key_lines)
    width = max(size[0] - margin["l"] - margin["r"], 100 * len(diagrams))
    height = max(size[1] - margin["t"] - margin["b"], 100)
    each = (width - _BETWEEN_PIXELS * (len(diagrams) - 1)) / len(diagrams)
    shares = [_shares(diagram) for diagram in diagrams]
    stacks = [
        stack for pair in zip(diagrams, shares, strict=True) for stack in _stacks(*pair).values()
    ]
    gap = min(_LARGEST_GAP, height / 2 / max(map(len, stacks), default=1))
    scale = min(((height - (len(stack) - 1) * gap) / sum(stack) for stack in stacks), default=1)

    traces, notes = [], []
    above = {"xref": "paper", "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    above["yshift"] = 4
    for place, (diagram, its_shares) in enumerate(zip(diagrams, shares, strict=True)):
        left, columns = place * (each + _BETWEEN_PIXELS), len(diagram.columns)
        if diagram.title:
            title = f"<b>{plain(diagram.title, int(each / _CAPITAL_PIXELS))}</b>"
            notes.append(above | {"text": title, "x": left / width, "xanchor": "left"})
            notes[-1]["yshift"] = _TITLE_PIXELS + 4
        if not diagram.bands:
            continue
        lefts = _lefts(diagrams, columns, each - _THICKNESS)
        pitch = lefts[1]
        trace, tall = _trace(diagram, [share * scale for share in its_shares], each, lefts, gap)
        # Plotly stretches the fullest column to its domain, so the domain sets the scale.
        across = [left / width, min((left + each) / width, 1)]
        traces.append(trace | {"domain": {"x": across, "y": [max(1 - tall / height, 0), 1]}})
        for column, text in list(enumerate(diagram.columns))[:: 1 + int(24 / pitch)]:
            side = {0: "left", columns - 1: "right"}.get(column, "center")
            x = left + lefts[column] + _THICKNESS * {"left": 0, "center": 0.5, "right": 1}[side]
            short = text if pitch > 70 else text.split()[-1]
            notes.append(above | {"text": plain(short), "x": x / width, "xanchor": side})
    hidden = {"visible": False}
    return figure(traces, margin=margin, annotations=notes, xaxis=hidden, yaxis=hidden, **layout)


def shortened(text: str, letters: int) -> str:
    """Without its middle, since long names tend to share their beginning."""
    if text.startswith("…") and len(text) > letters:
        return f"…{text[len(text) - letters + 1 :]}"
    tail = (letters - 1) // 2 if letters > 9 else 0
    return (
        text if len(text) <= letters else f"{text[: letters - 1 - tail]}…{text[len(text) - tail :]}"
    )


def _lefts(diagrams: Sequence[Diagram], columns: int, width: float) -> list[float]:
    """Where each column begins. The last one's names stand to its left, facing those before."""
    gaps = max(columns - 1, 1)
    longest = max(len(box.name) * _letter(box.name) for each in diagrams for box in each.boxes)
    extra = (_LAST_GAP - 1) * (2 * longest > width / gaps)
    return [*(column * width / (gaps + extra) for column in range(gaps)), width]


def _shares(diagram: Diagram) -> list[float]:
    entering, leaving = [0.0] * len(diagram.boxes), [0.0] * len(diagram.boxes)
    for band in diagram.bands:
        leaving[band.source] += band.value
        entering[band.target] += band.value
    return [max(both) / diagram.whole for both in zip(entering, leaving, strict=True)]


def _stacks(diagram: Diagram, sizes: Sequence[float]) -> dict[int, list[float]]:
    stacks: dict[int, list[float]] = {}
    for box, size in zip(diagram.boxes, sizes, strict=True):
        stacks.setdefault(box.column, []).append(size)
    return stacks


def _trace(
    diagram: Diagram, heights: list[float], width: float, lefts: list[float], gap: float
) -> tuple[Trace, float]:
    """The diagram with boxes of these heights in pixels, and the height of it all."""
    bands, last = diagram.bands, len(diagram.columns) - 1
    boxes = _without_stem(diagram.boxes, (lefts[1] - _THICKNESS) / 2)
    tall = max(sum(stack) + (len(stack) - 1) * gap for stack in _stacks(diagram, heights).values())
    tops: Counter[Any] = Counter()
    middles, names, wholes, every = [], [], [], {box.name for box in boxes}
    for box, height in zip(boxes, heights, strict=True):
        middles.append(tops[box.column] + height / 2)
        tops.update({box.column: height + gap})
    lines = [min(max(int((size + gap) / _LINE_PIXELS), 1), _MOST_LINES) for size in heights]
    for at, box in enumerate(boxes):
        facing = [
            len(other.name) * _letter(other.name)
            for there, other in enumerate(boxes if box.column >= last - 1 else ())
            if {box.column, other.column} == {last - 1, last}
            and abs(middles[at] - middles[there]) < (lines[at] + lines[there]) * _LINE_PIXELS / 2
        ]
        before = min(box.column, len(lefts) - 2)
        room = lefts[before + 1] - lefts[before] - _THICKNESS - 8
        room -= min(max(facing) + 8, room / 2 + 3) if facing else 0
        label, is_cut = _fitted(box, int(room / _letter(box.name)), lines[at], every)
        names.append(label)
        wholes.append(box.name * is_cut)
    hover = {
        "hovertemplate": "%{customdata[1]}<extra></extra>",
        "hoverlabel": {**LIGHT_HOVER, "bordercolor": palette.GREY, "align": "left"},
    }
    trace = {
        "type": "sankey",
        "name": plain(diagram.title),
        "meta": wholes,
        "arrangement": "fixed",
        "textfont": {"size": 11},
        "node": {
            "label": names,
            "color": [box.color for box in boxes],
            "customdata": [[box.pick, box.hover] for box in boxes],
            # A node's position is its centre.
            "x": [(lefts[box.column] + _THICKNESS / 2) / width for box in boxes],
            "y": [middle / tall for middle in middles],
            "align": "left",
            "pad": gap,
            "thickness": _THICKNESS,
            "line": {"width": 0},
            **hover,
        },
        "link": {
            "source": [band.source for band in bands],
            "target": [band.target for band in bands],
            "value": [band.value for band in bands],
            "color": [band.color for band in bands],
            "line": {"width": diagram.edge, "color": palette.translucent(palette.GREY, 0.5)},
            "label": [band.strand for band in bands],
            "customdata": [[band.pick, band.hover] for band in bands],
            **hover,
        },
    }
    return trace, tall


def _without_stem(boxes: Sequence[Box], room: float) -> Sequence[Box]:
    """Where room is short, long names lose the beginning that they all share, as paths do."""
    long = {box.name for box in boxes if len(box.name) > _LONG_NAME}
    parts = zip(*(re.findall(r"[^/:=._ ]*[/:=._ ](?=.)", name) for name in long), strict=False)
    stem = "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, parts))
    if len(long) < 2 or len(stem) < _SHORTEST_STEM or max(map(len, long)) * _LETTER_PIXELS < room:
        return boxes
    return [replace(b, name=f"…{b.name[len(stem) :]}") if b.name in long else b for b in boxes]


def _letter(name: str) -> float:
    return _CAPITAL_PIXELS if name.isupper() else _LETTER_PIXELS


def _fitted(box: Box, letters: int, lines: int, every: set[str]) -> tuple[str, bool]:
    """The label, and whether it is cut: at the end, unless it then reads like another name."""
    if letters < 3:
        return "", True
    wrapped = [box.name] if len(box.name) <= letters else textwrap.wrap(box.name, letters)
    # A short word is better cut off than broken in two.
    may_wrap = letters >= max(min(max(map(len, box.name.split()), default=0), 14), 8)
    if is_cut := len(box.name) > letters and (len(wrapped) > lines or not may_wrap):
        kept, rest = wrapped[: lines - 1] if may_wrap else [], box.name
        for line in kept:
            rest = rest.lstrip()[len(line.lstrip()) :].lstrip()
        seen = box.name[: len(box.name) - len(rest) + letters - 1]
        is_clear = len(rest) > letters and sum(name.startswith(seen) for name in every) == 1
        wrapped = [
            *kept,
            f"{rest[: letters - 1].rstrip()}…" if is_clear else shortened(rest, letters),
        ]
    if box.note and len(wrapped) < lines and len(box.note) <= letters:
        wrapped.append(box.note)
    text = "<br>".join(plain(line, len(line)) for line in wrapped)
    return f"<b>{text}</b>" if box.is_picked else text, is_cut
