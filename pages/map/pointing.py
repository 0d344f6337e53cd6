"""What the user points out on a map: a clicked row, the rows of a search, and the selection."""

from dataclasses import replace
from urllib.parse import urlencode

import dash_mantine_components as dmc
import numpy as np
from markupsafe import Markup

from clusterdeck.components import map_marks, readouts
from clusterdeck.components.controls import Control
from clusterdeck.components.scatter import Points
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.features.search import matching_rows
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import MapResult
from clusterdeck.engine.validation.map_quality import nearest_to
from clusterdeck.pages.shared import selection
from clusterdeck.pages.shared.pictures import Paint
from clusterdeck.pages.shared.row_map import viewport_of
from clusterdeck.pages.view import View

# The URL parameter for a fresh click, as shares of the plot's width and height.
CLICK = "at"
_MOST_RINGS = 100


def search_box(view: View) -> Control:
    box = dmc.TextInput(
        id={"control": "box", "name": "find"},
        debounce=True,
        placeholder="Find rows by id or any cell",
        size="xs",
        className="control search",
        **{"aria-label": "Find rows"},
    )
    return Control("find", box, {"box": view.query.get("find", ""), "stops": []})


def after_gestures(view: View, points: Points, rows: int) -> View:
    """The view with a lasso or a click turned into rows. Points past `rows` are placed ones."""
    view = selection.after_lasso(
        view, lambda: replace(points, x=points.x[:rows], y=points.y[:rows])
    )
    if view.query.get("action") == "select":
        view = selection.selecting(view.changed(action=None, find=None), _matches(view))
        view.screen.put("state", "find", search_box(view).state)
    if CLICK not in view.query:
        return view
    try:
        across, down = map(float, view.query[CLICK].split("_"))
        row = viewport_of(view, points).nearest(points, (across, down))
    except ValueError:
        row = None
    return view.changed(**{CLICK: None}, row=None if row is None or row >= rows else str(row + 1))


def pointed_out(paint: Paint, view: View, found: MapResult, points: Points) -> Paint:
    """A search comes before the selection, and a clicked row is drawn over either."""
    matches = _matches(view)
    paint = selection.standing_out(
        paint, matches if len(matches) else selection.selected(view), found.count
    )
    if 0 < len(matches) <= _MOST_RINGS:
        paint = replace(paint, marks=[*paint.marks, map_marks.rings(points, matches, "found", 17)])
    if (row := _clicked(view)) is None:
        return paint
    true, distances = nearest_to(found.measure, row)
    shown = nearest_to(ruler(view.job, found.features, "euclidean"), row)[0]
    kept = np.sum(found.measure.between(np.array([row]), shown) <= distances[-1])
    marks = [
        map_marks.spokes(points, row, true),
        map_marks.rings(points, true, "neighbors", 10),
        map_marks.rings(points, np.array([row]), "clicked", 20),
    ]
    key = f"Lines lead to the {len(true)} rows nearest to row {row + 1:,}. The map keeps {kept}."
    return replace(paint, marks=[*paint.marks, *marks], key=key)


def panel(view: View) -> Markup:
    parts = []
    if view.query.get("find"):
        count = len(_matches(view))
        parts.append(Markup("<p>{} found.</p>").format(counted(count, view.data.unit)))
        parts += [readouts.button("Select them", "action", "select")] * bool(count)
    parts.append(selection.panel(view, [download_link(view, "selected", "Download them")]))
    if _clicked(view) is not None:
        parts.append(readouts.button("Hide neighbours", "row", ""))
    return Markup(" ").join(parts)


def download_link(view: View, table: str, label: str) -> Markup:
    link = Markup('<a class="quiet" download href="api/map/download?{}">{}</a>')
    return link.format(urlencode({**view.query, "table": table}), label)


def _matches(view: View) -> Indices:
    text = view.query.get("find", "").strip()
    return matching_rows(view.job, view.data, text) if text else np.empty(0, np.int64)


def _clicked(view: View) -> int | None:
    text = view.query.get("row", "")[:12]
    return int(text) - 1 if text.isdecimal() and 0 < int(text) <= len(view.data) else None
