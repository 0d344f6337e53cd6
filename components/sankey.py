"""Step flows as a Sankey diagram: a column per step, with "other" and drop-off at the bottom."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, figure, plain
from clusterdeck.components.readouts import share_text
from clusterdeck.engine.patterns.flows import Flows, Node
from clusterdeck.engine.reading.wording import counted

Colors = Mapping[tuple[str, ...], str]

_MARGIN = {"l": 14, "r": 14, "t": 26, "b": 12}
_THICKNESS = 12
_LARGEST_GAP = 11
_LETTER_PIXELS, _CAPITAL_PIXELS = 6.2, 7.4
_END_COLOR = "#5f6871"
_NAMES = {"other": "other", "end": "drop-off"}


def event_colors(flows: Flows) -> Colors:
    """A colour for each element, the most distinct ones for the most common."""
    totals: Counter[tuple[str, ...]] = Counter()
    for node in flows.nodes:
        if node.kind == "event":
            totals[node.items] += node.count
    ranked = enumerate(totals.most_common())
    return {items: palette.GROUPS[rank % len(palette.GROUPS)] for rank, (items, _) in ranked}


def sankey_plot(flows: Flows, colors: Colors, size: tuple[int, int]) -> Figure:
    nodes, steps = flows.nodes, flows.nodes[-1].step
    cases = sum(node.count for node in nodes if node.step == 1)
    width = max(size[0] - _MARGIN["l"] - _MARGIN["r"], 100)
    height = max(size[1] - _MARGIN["t"] - _MARGIN["b"], 100)
    # Plotly ignores a position of exactly 0, and a node's position is its centre.
    edge = _THICKNESS / 2 / width
    across = [edge + (1 - 2 * edge) * step / max(steps - 1, 1) for step in range(steps)]
    gap, down = _stacked(nodes, height)

    def color(node: Node) -> str:
        if node.kind == "event":
            return colors.get(node.items, palette.ACCENT)
        return palette.GREY if node.kind == "other" else _END_COLOR

    def label(node: Node) -> str:
        # The last column's labels stand to its left, in the room of the one before.
        room = width / max(steps - 1, 1) / (2 if node.step >= steps - 1 else 1) - _THICKNESS - 6
        letter = _CAPITAL_PIXELS if _name(node).isupper() else _LETTER_PIXELS
        return plain(_name(node), max(int(room / letter), 4))

    def about(node: Node) -> str:
        size = f"{counted(node.count, 'case')}, {share_text(node.count / cases)}"
        return f"<b>{plain(_name(node), 120)}</b><br>step {node.step}: {size}"

    ends = [(nodes[link.source], nodes[link.target], link.count) for link in flows.links]
    hover: dict[str, Any] = {
        "hovertemplate": "%{customdata}<extra></extra>",
        "hoverlabel": {
            "bgcolor": "#fff",
            "bordercolor": palette.GREY,
            "font": {"color": "#212529"},
        },
    }
    trace = {
        "type": "sankey",
        "arrangement": "fixed",
        "textfont": {"size": 11},
        "node": {
            "label": list(map(label, nodes)),
            "color": list(map(color, nodes)),
            "customdata": list(map(about, nodes)),
            "x": [across[node.step - 1] for node in nodes],
            "y": down,
            "align": "left",
            "pad": gap,
            "thickness": _THICKNESS,
            "line": {"width": 0},
            **hover,
        },
        "link": {
            "source": [link.source for link in flows.links],
            "target": [link.target for link in flows.links],
            "value": [link.count for link in flows.links],
            "color": [
                palette.translucent(color(source), 0.3 if source.kind == "event" else 0.16)
                for source, _, _ in ends
            ],
            "customdata": [
                f"{plain(_name(source))} → {plain(_name(target))}<br>{counted(count, 'case')}, "
                f"{share_text(count / source.count)} of those before"
                for source, target, count in ends
            ],
            **hover,
        },
    }
    placed = {"xref": "paper", "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    prefix = "Step " if steps <= 12 else ""
    titles = [{"text": f"{prefix}{n}", "x": x, **placed} for n, x in enumerate(across, start=1)]
    return figure([trace], margin=_MARGIN, annotations=titles)


def _name(node: Node) -> str:
    return _NAMES.get(node.kind) or " + ".join(node.items)


def _stacked(nodes: tuple[Node, ...], height: int) -> tuple[float, list[float]]:
    """The gap between nodes, and each node's centre as a share of the height, top down."""
    members, totals = Counter(node.step for node in nodes), Counter[int]()
    for node in nodes:
        totals[node.step] += node.count
    gap = min(_LARGEST_GAP, height / 2 / max(members.values()))
    # Plotly sizes nodes so that the fullest column just fits.
    per_case = min((height - (members[step] - 1) * gap) / totals[step] for step in totals)
    tops, centers = dict.fromkeys(totals, 0.0), []
    for node in nodes:
        centers.append((tops[node.step] + node.count * per_case / 2) / height)
        tops[node.step] += node.count * per_case + gap
    return gap, centers
