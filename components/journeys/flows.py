"""The two Sankey diagrams: of the cases step by step, and of the patterns themselves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from clusterdeck.components.figure import Figure, pick_sets, plain
from clusterdeck.components.journeys.style import SPOT, Style, group_title, named, portion, slug
from clusterdeck.components.palette import translucent
from clusterdeck.components.readouts import share_text
from clusterdeck.components.sankey import Band, Box, Diagram, sankeys, shortened
from clusterdeck.engine.patterns.journeys.anchors import Anchor
from clusterdeck.engine.patterns.journeys.flows import Flows, Link, Node
from clusterdeck.engine.patterns.journeys.labels import Label

# In place of a node's id, for the cases that lack the anchor.
WITHOUT = "without"

_PLAIN, _UNNAMED, _IDLE, _MARKED, _FADED = 0.32, 0.18, 0.07, 0.72, 0.07


@dataclass(frozen=True, slots=True)
class Strand:
    """A pattern, with its cases in each group."""

    steps: tuple[Label, ...]
    counts: Sequence[int]
    pick: str
    is_picked: bool


def spot_id(group: int, *nodes: Node) -> str:
    return "_".join([str(group), *(f"{node.offset}.{slug(node.label)}" for node in nodes)])


def step_title(anchor: Anchor, offset: int) -> str:
    if anchor.side == "start":
        return f"Step {offset + 1}"
    if offset:
        return f"Step {offset:+}".replace("-", "\N{MINUS SIGN}")
    return "Anchor" if anchor.event else "Last"


def _unbroken(label: Label) -> str:
    """The sign for further events stays with the last word."""
    return label.text.replace(" + …", "\N{NO-BREAK SPACE}+\N{NO-BREAK SPACE}…")


def flow_plot(
    groups: Sequence[tuple[str, Flows]],
    style: Style,
    size: tuple[int, int],
    marking: bool = False,
    spot: str = "",
) -> Figure:
    """A diagram for each named group. With `marking`, the links' marked cases stand out."""
    diagrams = [
        _flow_diagram(place, name, flows, style, marking, spot)
        for place, (name, flows) in enumerate(groups)
    ]
    return sankeys(diagrams, size, meta=pick_sets(SPOT))


def _flow_diagram(
    group: int, name: str, flows: Flows, style: Style, marking: bool, spot: str
) -> Diagram:
    nodes, anchor = flows.nodes, flows.anchor
    offsets = sorted({node.offset for node in nodes})
    ids = [spot_id(group, node) for node in nodes]
    leaving, entering = Counter[int](), Counter[int]()
    for link in flows.links:
        leaving[link.source] += link.marked
        entering[link.target] += link.marked

    def marked_line(count: int) -> str:
        return f"<br>{count:,} of them highlighted" * marking

    def box(at: int, node: Node) -> Box:
        point = plain(anchor.event or f"the {anchor.side}", 40)
        way = "since" if node.offset > 0 else "until"
        hover = (
            f"<b>{named(node.label)}</b><br>{step_title(anchor, node.offset)}: "
            f"{portion(node.count, flows.cases)}{marked_line(max(leaving[at], entering[at]))}"
            + style.wait_line(f"median time {way} {point}", node.wait)
        )
        color, share = style.color(node.label), share_text(node.count / flows.cases)
        column = node.offset - offsets[0]
        return Box(column, _unbroken(node.label), color, hover, ids[at], share, ids[at] == spot)

    def bands(link: Link) -> list[Band]:
        source, target = nodes[link.source], nodes[link.target]
        hover = (
            f"<b>{named(source.label, 50)} → {named(target.label, 50)}</b><br>"
            f"{portion(link.count, flows.cases)}{marked_line(link.marked)}<br>"
            f"{share_text(link.count / source.count)} of those at {named(source.label, 40)}<br>"
            f"{share_text(link.count / target.count)} of those reaching {named(target.label, 40)}"
            + style.wait_line("median wait", link.wait)
        )
        lead = target if source.label.kind == "not begun" else source
        opacity = _PLAIN if source.label.events and target.label.events else _UNNAMED
        if source.label.kind == "ended" or target.label.kind == "not begun":
            opacity = _IDLE
        strong = _UNNAMED if opacity == _IDLE else _MARKED
        parts = (link.marked, strong), (link.count - link.marked, _FADED if marking else opacity)
        pick, color = (
            ids[link.source] + ids[link.target].removeprefix(str(group)),
            style.color(lead.label),
        )
        return [
            Band(link.source, link.target, count, translucent(color, shade), hover, pick, pick)
            for count, shade in parts
            if count
        ]

    return Diagram(
        group_title(name, flows.cases),
        [step_title(anchor, offset) for offset in offsets],
        [box(at, node) for at, node in enumerate(nodes)],
        [band for link in flows.links for band in bands(link)],
        flows.cases,
        # A pixel of colour makes rare links look common, but a few highlighted cases need it.
        edge=0 if marking else 0.2,
    )


def pattern_plot(
    strands: Sequence[Strand],
    most_parts: int,
    groups: Sequence[tuple[str, int]],
    style: Style,
    size: tuple[int, int],
    sets: str,
) -> Figure:
    """A ribbon for each pattern, as wide as its support in each (name, cases) group."""
    weight = Counter[tuple[int, Label]]()
    for strand in strands:
        weight.update(dict.fromkeys(enumerate(strand.steps[:most_parts]), sum(strand.counts)))
    order = [place for place, _ in weight.most_common()]
    picking = any(strand.is_picked for strand in strands)

    def diagram(group: int, name: str, cases: int) -> Diagram:
        present = [strand for strand in strands if strand.counts[group]]
        through = Counter(
            place for strand in present for place in enumerate(strand.steps[:most_parts])
        )
        places = {place: at for at, place in enumerate(p for p in order if p in through)}
        boxes = [
            Box(
                column,
                _unbroken(label),
                style.color(label),
                f"<b>{named(label)}</b><br>part {column + 1} of {through[column, label]} patterns",
            )
            for column, label in places
        ]
        bands = []
        for number, strand in enumerate(present):
            count, text = strand.counts[group], " → ".join(step.text for step in strand.steps)
            hover = f"<b>{plain(shortened(text, 120), 120)}</b><br>{portion(count, cases)}"
            shade = _MARKED if strand.is_picked else _FADED * 2 if picking else _PLAIN
            for source, target in pairwise(enumerate(strand.steps[:most_parts])):
                color = translucent(style.color(source[1]), shade)
                ends = places[source], places[target]
                bands.append(Band(*ends, count, color, hover, strand.pick, f"{number}"))
        parts = 1 + max((column for column, _ in places), default=0)
        columns = [f"Part {number + 1}" for number in range(parts)]
        return Diagram(group_title(name, cases), columns, boxes, bands, cases, edge=1)

    diagrams = [diagram(group, *named_size) for group, named_size in enumerate(groups)]
    return sankeys(diagrams, size, meta=pick_sets(sets))
