"""The lassoed rows, which every page of a data set shares through the URL parameter `selection`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import Figure
from clusterdeck.components.forms import tag
from clusterdeck.components.lasso import rows_inside, with_lasso
from clusterdeck.components.scatter import Points
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.centers.constraints import groups_of, read_must_link, write_groups
from clusterdeck.engine.kinds.chosen import row_numbers
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.shared.pictures import Paint
from clusterdeck.pages.view import View

_COMPARING = {"baskets": "rules", "sequences": "journeys"}


def after_lasso(view: View, points: Callable[[], Points]) -> View:
    """The view with a freshly drawn outline, if there is one, turned into rows."""
    view = after_narrowing(view)
    if "lasso" not in view.query:
        return view
    return selecting(view.changed(lasso=None), rows_inside(points(), view.query["lasso"]))


def after_narrowing(view: View) -> View:
    """Carry out `only`: move to a data set of the selected rows alone, or back to all rows."""
    if (asked := view.query.get("only")) is None:
        return view
    entry, rows = view.entry, selected(view)
    if asked == "all":
        whole = replace(entry, recipe=entry.recipe.changed(only_rows=None))
        is_demo = entry.demo and whole.recipe == view.store.entry(entry.demo).recipe
        data = entry.demo if is_demo else view.store.save(view.job, whole)
        view.screen.put("open", "", data)
    elif len(rows) > 1 and _can_narrow(view):
        rows = row_numbers(view.store.table(view.job, entry), view.data)[rows]
        part = replace(entry, recipe=entry.recipe.changed(only_rows=rows))
        view.screen.put("open", "cluster", view.store.save(view.job, part))
    return view.changed(only=None)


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
        explain = link(view, "What sets them apart?", "segments", group="selection")
        shared = [explain, *uses(view)] if _is_shared(view) else []
        buttons = [*shared, *actions, readouts.button("Clear", _option(view), "")]
    return way_back(view) + Markup("<p>{}</p>{}").format(lead, Markup(" ").join(buttons))


def uses(view: View) -> list[Markup]:
    """What other pages can do with the selection."""
    alone = readouts.button("Cluster just them", "only", "selection")
    narrows = _can_narrow(view) and len(selected(view)) > 1
    return [alone] * narrows + comparisons(view, by="selection")


def comparisons(view: View, **query: str) -> list[Markup]:
    """Links to the pages that can show some rows' patterns beside everyone else's."""
    pages = (page for takes, page in _COMPARING.items() if takes in view.data.offers)
    return [link(view, f"Compare in {page.capitalize()}", page, **query) for page in pages]


def link(view: View, text: str, page: str, **query: str) -> Markup:
    shared = {"data": view.data_id, "selection": view.query.get("selection", "")}
    href = f"{page}?{urlencode({name: value for name, value in (shared | query).items() if value})}"
    marks = {"data_page": page, "data_data": view.data_id, "data_with": urlencode(query)}
    return tag("a", text, href=href, class_="quiet", **marks)


def way_back(view: View) -> Markup:
    if not view.entry.recipe.only_rows:
        return Markup()
    back = readouts.button("Back to all", "only", "all")
    return tag("p", [f"Only {counted(len(view.data), view.data.unit)}. ", back], class_="narrowed")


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


def _is_shared(view: View) -> bool:
    return _option(view) == "selection" and 0 < len(selected(view)) < len(view.data)


def _can_narrow(view: View) -> bool:
    """Part of a distance matrix, a graph or an image is no data set of that kind."""
    return view.data.preparer is not None and not view.by_series and view.data.kind != "image"


def _is_lassoing(view: View) -> bool:
    return view.query.get("tool") == "lasso"
