"""What stands still on the Learn page. Drawing fills its parts by id."""

from typing import Any

from dash import html

from clusterdeck.components import cards
from clusterdeck.components.figure import graph

PANELS = 3


def layout() -> list[Any]:
    pictures = [graph("main-graph"), html.Div(id="main-text", tabIndex=0)]
    ink = html.Canvas(id="ink", **cards.attributes(aria_hidden="true"))
    how = "Arrow keys move this mark on the picture, and Enter clicks there"
    aim = html.Button(html.Span(how), id="aim")
    return [
        _lead(),
        cards.main_card(body=html.Div([*pictures, ink, aim], className="graph")),
        _telling(),
        html.Aside([html.Div(id="controls"), html.Div(id="sheet-tools")], className="panel"),
        html.Div([_beside(at) for at in range(PANELS)], id="beside"),
    ]


def _lead() -> html.Div:
    def turn(sign: str, name: str) -> html.Button:
        label = f"{name.capitalize()} lesson"
        return cards.action(sign, name, id=name, title=label, **cards.attributes(aria_label=label))

    course = [turn("\u2039", "previous"), html.Div(id="contents"), turn("\u203a", "next")]
    parts = [html.H1(id="chapter"), html.Div(course, id="course"), html.P(id="task")]
    return html.Div(parts, className="lead")


def _telling() -> html.Section:
    def button(label: str, name: str, key: str) -> html.Button:
        shortcut = cards.attributes(aria_keyshortcuts=key)
        return cards.action(label, name, id=name, title=f"Key: {key}", **shortcut)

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
    return html.Section([html.Div(player, id="player"), caption], className="card telling")


def _beside(at: int) -> html.Section:
    body = [graph(f"beside-graph-{at}"), html.Div(id=f"beside-text-{at}", tabIndex=0)]
    return cards.card([html.H2(id=f"beside-title-{at}")], html.Div(body), "")
