"""The lassoed rows, which every page of a data set shares through the URL parameter `selection`."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import Figure
from clusterdeck.components.lasso import rows_inside, with_lasso
from clusterdeck.components.scatter import Points
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.centers.constraints import groups_of, read_must_link, write_groups
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.pictures import Paint
from clusterdeck.pages.view import View


def after_lasso(view: View, points: Callable[[], Points]) -> View:
    """The view with a freshly drawn outline, if there is one, turned into rows."""
    if "lasso" not in view.query:
        return view
    return selecting(view.changed(lasso=None), rows_inside(points(), view.query["lasso"]))


def selecting(view: View, rows: Indices) -> View:
    text = write_groups([rows]) if len(rows) else None
    return view.changed(**{_option(view): text and view.short(text)}, data=view.data_id)


def selected(view: View) -> Indices:
    return rows_of(view, view.long(_option(view)))


def rows_of(view: View, text: str) -> Indices:
    rows = next(iter(groups_of(read_must_link(text))), np.empty(0, np.int64))
    return rows[rows < len(view.data)]


def panel(view: View, actions: Iterable[Markup] = ()) -> Markup:
    """The lasso's switch, or the size of the selection and the page's `actions` on it."""
    lead, buttons = "", [readouts.button("Select with a lasso", "tool", "lasso")]
    if _is_lassoing(view):
        lead = "Drag around some rows on the map."
        buttons = [readouts.button("Stop selecting", "tool", "")]
    if _option(view) in view.query:
        lead = f"{counted(len(selected(view)), view.data.unit)} selected."
        buttons = [*actions, readouts.button("Clear", _option(view), "")]
    return Markup("<p>{}</p>{}").format(lead, Markup(" ").join(buttons))


def standing_out(paint: Paint, rows: Indices, count: int) -> Paint:
    """With `rows` solid and all others faint, unless there are none."""
    if not len(rows):
        return paint
    strength = np.zeros(count)
    strength[rows] = 1
    return replace(paint, strength=strength, key=paint.key if paint.strength is None else "")


def lassoable(view: View, figure: Figure) -> Figure:
    return with_lasso(figure) if _is_lassoing(view) else figure


def _option(view: View) -> str:
    """A table's series are not its rows, so a selection of them is not shared with other pages."""
    if not view.by_series:
        return "selection"
    own = view.store.prepare(view.job, view.entry)
    return "selection" if (own.unit, len(own)) == (view.data.unit, len(view.data)) else "picked"


def _is_lassoing(view: View) -> bool:
    return view.query.get("tool") == "lasso"
