"""Steering a clustering from the map: selected rows are kept together, apart, or start a cluster.

A button's press arrives as the URL parameter `act`, and leaves again as changed groups.
"""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import Trace
from clusterdeck.components.palette import MUTED
from clusterdeck.components.scatter import Points
from clusterdeck.engine.arrays import Indices
from clusterdeck.pages.shared import selection
from clusterdeck.pages.shared.pictures import Paint
from clusterdeck.pages.view import View

# The parameters that are made here, and what each of their entries is called.
PARAMS = {"must_link": "Together", "cannot_link": "Apart", "start_rows": "Start"}

_ACTIONS = "Keep together", "Keep apart from…", "Start a cluster"
_MARKED = 20
_HALO = {"color": "#fff", "width": 1.5}


def after_action(view: View) -> View:
    """`apart` holds the first side of a pair until the second is selected."""
    name, _, position = view.query.get("act", "").partition(":")
    rows, view = view.long("selection"), view.changed(act=None)
    if name == "cannot_link" and not position:
        return view.changed(apart=view.query.get("selection"), selection=None, tool="lasso")
    if rows and "apart" in view.query:
        name, rows = "cannot_link", f"{view.long('apart')}/{rows}"
    if name not in PARAMS:
        return view
    entries = [entry for at, entry in enumerate(_entries(view, name)) if str(at) != position]
    if rows and not position:
        entries, view = [*entries, rows], view.changed(selection=None, apart=None)
    return view.changed(**{name: view.short(";".join(entries)) or None})


def panel(view: View) -> Markup:
    """What can be done with a selection, and the constraints so far."""
    actions = zip(_ACTIONS, PARAMS, strict=True)
    tools = selection.panel(view, (readouts.button(text, "act", name) for text, name in actions))
    if "apart" in view.query:
        lead = Markup("<p>Now lasso the rows to keep apart from these.</p>")
        tools = lead + readouts.button("Cancel", "apart", "")
    elif not view.query.keys() & {"selection", "tool"}:
        tools += Markup('<p class="help">To keep rows together or apart.</p>')
    line = Markup("<li><span>{} {}: {} {}</span>{}</li>")
    listed = (
        line.format(
            title,
            at + 1,
            " from ".join(f"{side.count(',') + 1:,}" for side in entry.split("/")),
            "rows" if "," in entry else "row",
            readouts.button("Remove", "act", f"{name}:{at}"),
        )
        for name, title in PARAMS.items()
        for at, entry in enumerate(_entries(view, name))
    )
    return Markup("{}<ul>{}</ul>").format(tools, Markup().join(listed))


def shown_on(paint: Paint, view: View, points: Points) -> Paint:
    """Each constraint is named at the middle of its rows."""

    def sides(entry: str) -> list[Indices]:
        return [selection.rows_of(view, side) for side in entry.split("/")]

    marks = [
        _mark(points, sides(entry), f"{title.lower()} {at + 1}")
        for name, title in PARAMS.items()
        for at, entry in enumerate(_entries(view, name)[:_MARKED])
    ]
    waiting = selection.rows_of(view, view.long("apart"))
    paint = replace(paint, marks=[*paint.marks, *marks])
    return selection.standing_out(paint, waiting, len(points.x))


def _mark(points: Points, groups: list[Indices], text: str) -> Trace:
    return {
        "type": "scatter",
        "name": "constraint",
        "mode": "lines+markers+text",
        "x": [float(np.median(points.x[rows])) for rows in groups],
        "y": [float(np.median(points.y[rows])) for rows in groups],
        "text": [text] * len(groups),
        "textposition": "top center",
        "textfont": {"size": 12, "color": "#212529", "weight": 600, "shadow": "auto"},
        "line": {"color": MUTED, "width": 1.5, "dash": "dash"},
        "marker": {"symbol": "diamond", "size": 11, "color": "#212529", "line": _HALO},
    }


def _entries(view: View, name: str) -> list[str]:
    return [entry for entry in view.long(name).split(";") if entry.strip()]
