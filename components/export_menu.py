"""The ways into the Export menu, which the browser's script fills from the page on screen."""

import numpy as np
from dash import html
from markupsafe import Markup

from clusterdeck.components import cards, palette, readouts
from clusterdeck.components.forms import tag
from clusterdeck.engine.arrays import Array, Codes


def button() -> html.Button:
    return cards.action("Export", "export", id="export-button", **{"aria-haspopup": "dialog"})


def legend(labels: Codes, slots: Array) -> dict[str, object]:
    """Layout `meta` that gives the file of a map its legend, where the page shows none."""
    noise, *sizes = np.bincount(labels + 1)[: readouts.LEGEND_ROWS + 1].tolist()
    entries = [(palette.GROUPS[slots[n]], f"{n} ({size:,})") for n, size in enumerate(sizes)]
    return {"legend": entries + [(palette.GREY, f"noise ({noise:,})")] * bool(noise)}


def shortcuts() -> Markup:
    about = "Rows, figures, a script and a report."
    return tag("button", "Hand over…", class_="quiet", data_action="export", title=about)
