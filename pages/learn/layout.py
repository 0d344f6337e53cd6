"""Where things stand on the Learn page, and its links."""

from typing import Any
from urllib.parse import urlencode

from dash import html
from markupsafe import Markup

from clusterdeck.components import cards
from clusterdeck.components.figure import graph
from clusterdeck.pages.learn.contents import CHAPTERS, NAMES, find
from clusterdeck.pages.learn.lesson import OwnData
from clusterdeck.pages.view import View

PANELS = 3


def layout() -> list[Any]:
    def button(label: str, name: str, keys: str) -> html.Button:
        shortcut = cards.attributes(aria_keyshortcuts=keys)
        return cards.action(label, name, id=name, title=f"Key: {keys}", **shortcut)

    player = [
        button("Reset", "restart", "Home"),
        button("Back", "back", "ArrowLeft"),
        button("Step", "forward", "ArrowRight"),
        button("Play", "play", "P"),
        button("End", "end", "End"),
        html.Span(id="step-count"),
        html.Span(id="own-data"),
    ]
    caption = html.P(id="caption", **cards.attributes(aria_live="polite"))
    body = html.Div([graph("main-graph"), html.Div(id="main-text", tabIndex=0)], className="graph")
    beside = [
        cards.card(
            [html.H2(id=f"beside-title-{at}")],
            html.Div([graph(f"beside-graph-{at}"), html.Div(id=f"beside-text-{at}", tabIndex=0)]),
            "beside",
        )
        for at in range(PANELS)
    ]
    panel = [html.Div(id="controls"), html.Div(id="sheet-tools")]
    return [
        html.Div(
            [html.H1("Lessons"), html.Div(id="contents"), html.P(id="task")], className="lead"
        ),
        html.Aside(panel, className="panel"),
        cards.main_card(body=body),
        html.Section([caption, html.Div(player, id="player")], className="card telling"),
        html.Div(beside, id="beside"),
    ]


def contents(name: str) -> Markup:
    """The list of lessons by chapter, between buttons for the previous and the next."""
    at = NAMES.index(name)

    def option(each: str) -> Markup:
        return Markup('<option value="{}"{}>{}. {}</option>').format(
            each, " selected" * (each == name), NAMES.index(each) + 1, find(each).title
        )

    def neighbor(to: int, label: str, sign: str) -> Markup:
        there = NAMES[to] if 0 <= to < len(NAMES) else ""
        return Markup(
            '<button class="quiet" data-lesson="{0}" value="{1}" aria-label="{0} lesson"'
            ' title="{0} lesson"{2}>{3}</button>'
        ).format(label, there, " disabled" * (not there), sign)

    chapters = Markup().join(
        Markup('<optgroup label="{}">{}</optgroup>').format(
            chapter, Markup().join(option(each) for each in names if each in NAMES)
        )
        for chapter, names in CHAPTERS.items()
    )
    listed = Markup('<select data-lesson="list" aria-label="Lesson">{}</select>').format(chapters)
    return neighbor(at - 1, "Previous", "\u2039") + listed + neighbor(at + 1, "Next", "\u203a")


def own_data_link(view: View, own: OwnData) -> Markup:
    """To the same view of the data that is open, or else to where a file is loaded."""
    link = Markup('<a href="{}">Try it on your own data</a> <small>{}</small>')
    query = {name: value for name, value in own.query.items() if value is not None}
    return link.format(f"{own.page}?{urlencode(query)}", "")
