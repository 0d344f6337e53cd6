"""The analysis of a Segments view, ready to save."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import Result
from clusterdeck.engine.store import ids, links
from clusterdeck.pages import journeys, rules, segments
from clusterdeck.pages import map as map_page
from clusterdeck.pages.handing.discretion import FEWEST_ROWS, Discretion
from clusterdeck.pages.segments import names
from clusterdeck.pages.shared.carried import carried
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis
    from clusterdeck.engine.analysis.record import Record

_OTHER_PAGES: dict[str, Callable[[View], Result[Any]]] = {
    "map": map_page.result,
    "rules": lambda view: rules.result(view).sifted.result,
    "journeys": journeys.result,
}
# An id would lead to rows, and the browser carries the other pages' queries anew.
_NOT_KEPT = {*links.NAMING, "tool", "mapping", "mining", "following"}


def analysis_of(view: View) -> "Analysis":
    """The view's segments, with what the Map, Rules and Journeys pages last showed of its data."""
    from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.
    from clusterdeck.engine.analysis.record import Finding

    # A name that was typed just before the click is still on its way.
    view = names.after_edits(view)[0]
    texts: dict[str, str] = {}
    views, more = {"segments": _kept(view, texts)}, []
    for page, other, result in _other_results(view):
        views[page] = _kept(other, texts)
        # A result of only some of the baskets comes back through its view alone.
        if Finding.of(result).comes_from(view.data):
            more.append(result)
    analysis = Analysis(segments.segments(view), *more, views=views, texts=texts.values())
    analysis.record = _discreet(view, analysis.record)
    return analysis


def _discreet(view: View, record: "Record") -> "Record":
    """Without the cells that notices quote, and without a way to the stored data."""
    notice = Discretion(view.data, FEWEST_ROWS).notice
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
    for page, result in _OTHER_PAGES.items():
        if other := carried(view, page):
            # A page that could not take this data has shown nothing of it.
            with contextlib.suppress(InputError):
                yield page, other, result(other)


def _kept(view: View, texts: dict[str, str]) -> dict[str, str]:
    """Its query. Long values join `texts` and are named by their content, as in any store."""

    def taken_along(text_id: str) -> str:
        with contextlib.suppress(InputError):
            text = view.store.text(text_id)
            texts[text_id := ids.old(text.encode())] = text
        return text_id

    query = {name: value for name, value in view.query.items() if name not in _NOT_KEPT}
    return links.with_texts_renamed(query, taken_along)
