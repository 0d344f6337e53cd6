"""Candidate patterns as buttons with lines between them, and the rows that they are counted in.

This is HTML, so that every candidate can be reached from the keyboard.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.palette import GREY, GROUPS
from clusterdeck.engine.lessons.levels import Pattern, Rows, State

# In hundredths of the chart's width and height.
Place = tuple[float, float]

_WORDS: Mapping[State, str] = {
    "open": "not reached",
    "candidate": "candidate",
    "frequent": "frequent",
    "rare": "too rare",
    "pruned": "pruned",
}
KEY = readouts.key(
    "",
    [
        ("candidate", GROUPS[1]),
        ("frequent", GROUPS[0]),
        ("too rare", GROUPS[5]),
        ("pruned", GREY),
    ],
)


@dataclass(frozen=True, slots=True)
class Node:
    # It goes into the URL.
    name: str
    text: str
    state: State
    count: int | None
    place: Place
    width: float


# From one place to another, on the way to this node.
Line = tuple[Place, Place, Node]


def chain(events: Pattern) -> Markup:
    """Where room is short, the style sheet leaves only the initials."""
    word = Markup("{}<span>{}</span>")
    arrow = Markup("<span> </span>→<span> </span>")
    return arrow.join(word.format(event[0], event[1:]) for event in events)


def chart(
    kind: str,
    nodes: Iterable[Node],
    lines: Iterable[Line],
    picked: str,
    headings: Iterable[tuple[str, Place]],
) -> Markup:
    def look(node: Node) -> str:
        return "picked" if node.name == picked else node.state

    line = Markup('<line x1="{:.1f}%" y1="{:.1f}%" x2="{:.1f}%" y2="{:.1f}%" class="{}"/>')
    button = Markup(
        '<button class="{0.state}" data-sets="pick" value="{0.name}" aria-pressed="{1}" '
        'title="{2}" style="left:{0.place[0]:.1f}%;top:{0.place[1]:.1f}%;width:{0.width:.1f}%">'
        "<span>{0.text}</span> <b>{3}</b></button>"
    )
    buttons = (
        button.format(
            node,
            str(node.name == picked).lower(),
            _WORDS[node.state],
            "" if node.count is None else node.count,
        )
        for node in nodes
    )
    heading = Markup('<small style="left:{1[0]:.1f}%;top:{1[1]:.1f}%">{0}</small>')
    return Markup('<div class="candidates {}"><svg aria-hidden="true">{}</svg>{}{}</div>').format(
        kind,
        Markup().join(line.format(*start, *end, look(node)) for start, end, node in lines),
        Markup().join(heading.format(*each) for each in headings),
        Markup().join(buttons),
    )


def basket_rows(rows: Rows, names: Pattern, picked: Pattern, held: Sequence[bool]) -> Markup:
    """A line for each basket, with every item in its own column."""
    return _listing(
        _line([name * (name in row) for name in names], [names.index(n) for n in picked * holds])
        for row, holds in zip(rows, held, strict=True)
    )


def case_rows(rows: Rows, places: Sequence[Sequence[int]]) -> Markup:
    """A line for each case, with the events at its `places` marked."""
    return _listing(_line(row, marked) for row, marked in zip(rows, places, strict=True))


def _line(cells: Sequence[str], marked: Container[int]) -> Markup:
    shown = (
        Markup("<b>{}</b>" if at in marked else "<span>{}</span>").format(cell)
        for at, cell in enumerate(cells)
    )
    return Markup("<li>{}</li>").format(Markup().join(shown))


def _listing(lines: Iterable[Markup]) -> Markup:
    return Markup('<ol class="counted-rows">{}</ol>').format(Markup().join(lines))
