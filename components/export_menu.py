"""The ways into the Export menu, which the browser's script fills from the page on screen."""

from dash import html
from markupsafe import Markup

from clusterdeck.components import cards
from clusterdeck.components.forms import tag


def button() -> html.Button:
    return cards.action("Export", "export", id="export-button", **{"aria-haspopup": "dialog"})


def shortcuts() -> Markup:
    about = "Rows, figures, a script and a report."
    return tag("button", "Hand over…", class_="quiet", data_action="export", title=about)
