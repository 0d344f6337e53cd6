"""The analysis of a Segments view, and the panel that leads to saving it."""

import contextlib
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from markupsafe import Markup

from clusterdeck.components.forms import tag
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import Result
from clusterdeck.engine.store import ids, links
from clusterdeck.pages.carried import carried
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis
    from clusterdeck.engine.analysis.record import Record

_OTHER_PAGES = "map", "rules", "journeys"
# An id would lead to rows, and the browser carries the other pages' queries anew.
_NOT_KEPT = {*links.NAMING, "tool", "mapping", "mining", "following"}


def panel(view: View) -> Markup:
    """Nothing is computed until the link is followed."""
    query = urlencode({"data": view.data_id, "saving": urlencode(view.query)})
    about = tag("p", "A saved analysis labels other files with these groups.", class_="help")
    link = {"href": f"analysis?{query}", "data_action": "saveAnalysis"}
    return tag("a", "Save analysis…", class_="quiet", **link) + about


def analysis_of(view: View) -> "Analysis":
    """The view's segments, with what the Map, Rules and Journeys pages last showed of its data."""
    from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.
    from clusterdeck.engine.analysis.record import Finding

    # A name that was typed just before the click is still on its way.
    view = _page("segments.names").after_edits(view)[0]
    segments = _page("segments").segments(view)
    texts: dict[str, str] = {}
    views, more = {"segments": _kept(view, texts)}, []
    for page, other, result in _other_results(view):
        views[page] = _kept(other, texts)
        # A result of only some of the baskets comes back through its view alone.
        if Finding.of(result).comes_from(view.data):
            more.append(result)
    analysis = Analysis(segments, *more, views=views, texts=texts.values())
    analysis.record = _discreet(view, analysis.record)
    return analysis


def _discreet(view: View, record: "Record") -> "Record":
    """Without the cells that notices quote, and without a way to the stored data."""
    discretion = _page("report.discretion")
    notice = discretion.Discretion(view.data, discretion.FEWEST_ROWS).notice
    findings = tuple(
        each.model_copy(update={"notices": tuple(map(notice, each.notices))})
        for each in record.findings
    )
    # A file without an id is one that a notebook holds.
    file = view.entry.file or ""
    place = (
        {"path": None, "data_id": ids.mark(file)} if ids.is_id(file) else {"data_id": file or None}
    )
    source = record.source.model_copy(update=place)
    return record.model_copy(update={"findings": findings, "source": source})


def _other_results(view: View) -> Iterator[tuple[str, View, Result[Any]]]:
    for page in _OTHER_PAGES:
        if other := carried(view, page):
            # A page that could not take this data has shown nothing of it.
            with contextlib.suppress(InputError):
                shown = _page(page).result(other)
                yield page, other, shown.sifted.result if page == "rules" else shown


def _page(name: str) -> Any:
    """By name, since the Segments page imports this module."""
    return import_module(f"{__package__}.{name}")


def _kept(view: View, texts: dict[str, str]) -> dict[str, str]:
    """Its query. Long values join `texts` and are named by their content, as in any store."""

    def taken_along(text_id: str) -> str:
        with contextlib.suppress(InputError):
            text = view.store.text(text_id)
            texts[text_id := ids.old(text.encode())] = text
        return text_id

    query = {name: value for name, value in view.query.items() if name not in _NOT_KEPT}
    return links.with_texts_renamed(query, taken_along)
