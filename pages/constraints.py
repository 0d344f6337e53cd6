"""Steering a clustering from the map: lassoed rows are kept together, apart, or start a cluster.

A gesture arrives as the URL parameter `lasso` or `act`, and leaves again as changed groups.
"""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import Trace
from clusterdeck.components.lasso import rows_inside
from clusterdeck.components.scatter import Points
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.centers.constraints import groups_of, read_must_link, write_groups
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.cluster_map import ClusterMap
from clusterdeck.pages.diagnostics.scene import Paint
from clusterdeck.pages.view import View

# The parameters that are made here, and what each of their entries is called.
PARAMS = {"must_link": "Together", "cannot_link": "Apart", "start_rows": "Start"}

_MARKED = 20
_HALO = {"color": "#fff", "width": 1.5}


def after_gesture(view: View) -> View:
    """The view with any gesture carried out."""
    query = view.query
    changes: dict[str, str | None] = {}

    def added(name: str, entry: str) -> None:
        changes[name] = view.short(";".join([*_entries(view, name), entry]))

    if "lasso" in query:
        rows = rows_inside(ClusterMap(view).points(), query["lasso"])
        text = write_groups([rows]) if len(rows) else None
        if "apart" not in query:
            changes["selection"] = text and view.short(text)
        elif text:
            added("cannot_link", f"{view.long('apart')}/{text}")
            changes["apart"] = None
    elif "act" in query:
        name, _, position = query["act"].partition(":")
        changes = {"selection": None, "apart": None}
        if position and name in PARAMS:
            kept = [entry for at, entry in enumerate(_entries(view, name)) if str(at) != position]
            changes[name] = view.short(";".join(kept)) or None
        elif name == "cannot_link":
            changes["apart"] = query.get("selection")
        elif name in PARAMS and "selection" in query:
            added(name, view.long("selection"))
    else:
        return view
    changes |= {"lasso": None, "act": None}
    view.remember(**changes)
    merged = {name: value for name, value in {**query, **changes}.items() if value is not None}
    return replace(view, query=merged)


def panel(view: View) -> Markup:
    """The lasso's switch, what can be done with a selection, and the constraints so far."""
    if "apart" in view.query:
        lead = f"Now lasso the rows to keep apart from these {len(_selected(view)):,}."
        buttons = [("Cancel", "act", "clear")]
    elif "selection" in view.query:
        lead = f"{counted(len(_selected(view)), 'row')} selected."
        titles = "Keep together", "Keep apart from…", "Start a cluster", "Clear"
        buttons = [(t, "act", name) for t, name in zip(titles, [*PARAMS, "clear"], strict=True)]
    elif is_lassoing(view):
        lead, buttons = "Drag around some rows on the map.", [("Stop selecting", "tool", "")]
    else:
        lead, buttons = "", [("Steer with a lasso", "tool", "lasso")]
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
    tools = Markup(" ").join(readouts.button(*button) for button in buttons)
    return Markup("<p>{}</p>{}<ul>{}</ul>").format(lead, tools, Markup().join(listed))


def is_lassoing(view: View) -> bool:
    return view.query.get("tool") == "lasso"


def shown_on(paint: Paint, view: View, points: Points) -> Paint:
    """The selection stands out, and each constraint is named at the middle of its rows."""
    marks = [
        _mark(points, [_rows(side) for side in entry.split("/")], f"{title.lower()} {at + 1}")
        for name, title in PARAMS.items()
        for at, entry in enumerate(_entries(view, name)[:_MARKED])
    ]
    paint = replace(paint, marks=[*paint.marks, *marks])
    if not len(rows := _selected(view)):
        return paint
    return replace(paint, strength=np.isin(np.arange(len(points.x)), rows).astype(float), key="")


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
        "line": {"color": "#868e96", "width": 1.5, "dash": "dash"},
        "marker": {"symbol": "diamond", "size": 11, "color": "#212529", "line": _HALO},
    }


def _entries(view: View, name: str) -> list[str]:
    return [entry for entry in view.long(name).split(";") if entry.strip()]


def _selected(view: View) -> Indices:
    return _rows(view.long("apart") or view.long("selection"))


def _rows(text: str) -> Indices:
    return next(iter(groups_of(read_must_link(text))), np.empty(0, np.int64))
