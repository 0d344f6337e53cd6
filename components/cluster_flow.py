"""Groups at neighbouring settings as a Sankey diagram, with small ones pooled and noise below."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.figure import LIGHT_HOVER, Figure, figure, plain
from clusterdeck.components.readouts import share_text
from clusterdeck.components.strip import value_text
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.sensitivity.flow import Step

# A column and a group in it.
Node = tuple[int, int]
Bands = Mapping[tuple[Node, Node], int]

_SMALL = NOISE - 1
_SMALL_COLOR = "#6b7480"
_MOST_GROUPS = 30
_LEAST_SHARE = 0.005
_MARGIN = {"l": 30, "r": 30, "t": 42, "b": 10}
_THICKNESS = 14
_LABELLED_PIXELS = 9


def cluster_flow(
    name: str,
    steps: Sequence[Step],
    size: tuple[int, int],
    here: object = None,
    slots: Array | None = None,
) -> Figure:
    """The column at the value `here` has the colours `slots`. A click picks a column's value."""
    values = [steps[0].start, *(step.end for step in steps)]
    bands, counts = _pooled(steps)
    sizes = _sizes(bands)
    rows, columns = int(steps[0].rows.sum()), _ordered(bands, sizes, len(values))
    anchor = values.index(here) if here in values else None
    colors = _colors(bands, columns, anchor or 0, None if anchor is None else slots)
    nodes = [node for column in columns for node in column]
    number = {node: at for at, node in enumerate(nodes)}

    width = max(size[0] - _MARGIN["l"] - _MARGIN["r"], 100)
    height = max(size[1] - _MARGIN["t"] - _MARGIN["b"], 100)
    fullest = max(map(len, columns))
    gap = min(8, height / 4 / fullest)
    # Plotly sizes nodes so that the fullest column just fits, and places them by their centres.
    per_row, down = (height - (fullest - 1) * gap) / rows, []
    for column in columns:
        heights = np.array([sizes[node] * per_row + gap for node in column])
        top = (fullest - len(column)) * gap / 2
        down += ((top + np.cumsum(heights) - (heights + gap) / 2) / height).tolist()
    edge = _THICKNESS / 2 / width
    across = np.linspace(edge, 1 - edge, len(values)).tolist()

    def title(node: Node) -> str:
        if node[1] == _SMALL:
            return f"{counts[node[0]] - sum(each[1] >= 0 for each in columns[node[0]]):,} smaller"
        return "noise" if node[1] == NOISE else str(node[1])

    def about(node: Node) -> str:
        where = plain(f"{name} {value_text(values[node[0]])}")
        return f"{'cluster ' * (node[1] >= 0)}{title(node)} at {where}"

    hover: dict[str, Any] = {"hovertemplate": "%{customdata[1]}<extra></extra>"}
    hover["hoverlabel"] = LIGHT_HOVER
    boxes = {
        "label": [title(n) * (sizes[n] * per_row + gap >= _LABELLED_PIXELS + 3) for n in nodes],
        "color": [colors[node] for node in nodes],
        "customdata": [
            [values[n[0]], f"{about(n)}<br>{sizes[n]:,} rows, {share_text(sizes[n] / rows)}"]
            for n in nodes
        ],
        "x": [across[column] for column, _ in nodes],
        "y": down,
    }

    def band_color(ends: tuple[Node, Node]) -> str:
        """The smaller end's colour shows where a group comes from, or where it goes."""
        if ends[0][1] < 0 or ends[1][1] < 0:
            return palette.translucent(palette.GREY, 0.2)
        return palette.translucent(colors[min(ends, key=sizes.__getitem__)], 0.42)

    def band_text(source: Node, target: Node, count: int) -> str:
        share = share_text(count / sizes[source])
        return f"{count:,} rows<br>from {about(source)} ({share})<br>to {about(target)}"

    links = {
        "source": [number[source] for source, _ in bands],
        "target": [number[target] for _, target in bands],
        "value": list(bands.values()),
        "color": list(map(band_color, bands)),
        "customdata": [[values[b[0]], band_text(a, b, count)] for (a, b), count in bands.items()],
    }
    look = {"pad": gap, "thickness": _THICKNESS, "line": {"width": 0}, "align": "left"}
    trace = {"type": "sankey", "arrangement": "fixed", "textfont": {"size": 10}}
    heads = []
    for at, (value, x) in enumerate(zip(values, across, strict=True)):
        text = plain(f"{name} = " * (len(name) < 2) + value_text(value), 14)
        text = f"<b>▸ {text}</b>" if at == anchor else text
        text += f"<br>{counted(counts[at], 'group')}" * (name != "k")
        placed = {"xref": "paper", "yref": "paper", "x": x, "y": 1, "yanchor": "bottom"}
        heads.append(
            {
                "text": text,
                "xanchor": "center",
                "yshift": 4,
                "showarrow": False,
                "font": {"size": 11},
                **placed,
            }
        )
    drawn = trace | {"node": boxes | look | hover, "link": links | hover}
    return figure([drawn], margin=_MARGIN, annotations=heads, meta={"pick": name})


def _pooled(steps: Sequence[Step]) -> tuple[Bands, list[int]]:
    """The bands, with each column's small groups as one; and how many groups each column has."""
    ends = [(steps[0].sources, steps[0].rows), *((step.targets, step.rows) for step in steps)]
    shown, counts = [], []
    for groups, rows in ends:
        sizes = np.bincount(groups - NOISE, rows, minlength=1)[1:]
        large = np.flatnonzero(sizes >= _LEAST_SHARE * rows.sum())
        kept = large[np.argsort(-sizes[large], kind="stable")[:_MOST_GROUPS]]
        # The last place is the one that noise, as -1, looks up.
        stands_for = np.append(np.full(len(sizes), _SMALL), NOISE)
        stands_for[kept] = kept
        shown.append(stands_for)
        counts.append(len(sizes))
    bands: Counter[tuple[Node, Node]] = Counter()
    for at, step in enumerate(steps):
        listed = (
            shown[at][step.sources].tolist(),
            shown[at + 1][step.targets].tolist(),
            step.rows.tolist(),
        )
        for source, target, count in zip(*listed, strict=True):
            bands[(at, source), (at + 1, target)] += count
    return bands, counts


def _sizes(bands: Bands) -> dict[Node, int]:
    sizes: Counter[Node] = Counter()
    for (source, target), count in bands.items():
        sizes[target] += count
        sizes[source] += count * (source[0] == 0)
    return sizes


def _ordered(bands: Bands, sizes: Mapping[Node, int], count: int) -> list[list[Node]]:
    """Each column from the top. A group lies level with its kin, so that few bands cross."""
    columns = [sorted(node for node in sizes if node[0] == at) for at in range(count)]
    # From the coarse end, where every finer group has a parent to follow.
    order = range(count) if len(columns[0]) <= len(columns[-1]) else range(count - 1, -1, -1)
    middles: dict[Node, float] = {}
    for at in order:
        pull, weight = Counter[Node](), Counter[Node]()
        for ends, rows in bands.items():
            for own, kin in ends, ends[::-1]:
                if own[0] == at and kin in middles and kin[1] >= 0:
                    pull[own] += rows * middles[kin]  # type: ignore[assignment]
                    weight[own] += rows
        levels = {node: pull[node] / weight[node] for node in weight}
        columns[at].sort(
            key=lambda n: (n[1] == NOISE, n[1] == _SMALL, round(levels.get(n, 2.0**60)))
        )
        bottoms = np.cumsum([sizes[node] for node in columns[at]])
        middles |= {n: end - sizes[n] / 2 for n, end in zip(columns[at], bottoms, strict=True)}
    return columns


def _colors(
    bands: Bands, columns: list[list[Node]], anchor: int, slots: Array | None
) -> dict[Node, str]:
    """Outward from one column, a group hands its colour to the heir that has most of its rows."""
    every = len(palette.GROUPS)
    given = {
        n: n[1] % every if slots is None else int(slots[n[1]]) for n in columns[anchor] if n[1] >= 0
    }
    by_size = sorted(bands, key=lambda ends: -bands[ends])
    for at in [*range(anchor + 1, len(columns)), *range(anchor - 1, -1, -1)]:
        used, handed_on = set(), set()
        for ends in by_size:
            ancestor, heir = ends if at > anchor else ends[::-1]
            is_open = heir[0] == at and heir[1] >= 0 and heir not in given
            if is_open and ancestor in given and ancestor not in handed_on:
                given[heir] = given[ancestor]
                used.add(given[heir])
                handed_on.add(ancestor)
        # A new group takes a colour that is not yet on the picture, while there are any.
        free = sorted(range(every), key=lambda slot: (slot in used, [*given.values()].count(slot)))
        given |= zip([n for n in columns[at] if n[1] >= 0 and n not in given], cycle(free))
    plain_colors = {NOISE: palette.GREY, _SMALL: _SMALL_COLOR}
    nodes = (node for column in columns for node in column)
    return {node: plain_colors.get(node[1]) or palette.GROUPS[given[node]] for node in nodes}
