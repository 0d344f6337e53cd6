"""The analysis of a Segments view, and the panel that leads to saving it."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlencode

from markupsafe import Markup

from clusterdeck.components.forms import tag
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import Result
from clusterdeck.pages.carried import carried
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis

_OTHER_PAGES = "map", "rules", "journeys"
# The data has an id of its own in each store, a placed file is not taken along, and the browser
# carries the other pages' queries anew.
_NOT_KEPT = {"data", "place", "tool", "mapping", "mining", "following"}
_STORED_TEXTS = re.compile(r"\*([0-9a-f]{20})").findall


def panel(view: View) -> Markup:
    """Nothing is computed until the link is followed."""
    query = urlencode({"data": view.data_id, "saving": urlencode(view.query)})
    about = "Keeps the groups, names and views in one file, which labels new rows."
    link = {"href": f"analysis?{query}", "data_action": "saveAnalysis", "title": about}
    return tag("a", "Save analysis…", class_="quiet", **link)


def analysis_of(view: View) -> "Analysis":
    """The view's segments, with what the Map, Rules and Journeys pages last showed of its data."""
    from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.
    from clusterdeck.engine.analysis.record import Finding

    # A name that was typed just before the click is still on its way.
    view = _page("segments.names").after_edits(view)[0]
    segments = _page("segments").segments(view)
    views, more = {"segments": _kept(view.query)}, []
    for page, other, result in _other_results(view):
        views[page] = _kept(other.query)
        # A result of only some of the baskets comes back through its view alone.
        if Finding.of(result).comes_from(view.data):
            more.append(result)
    return Analysis(segments, *more, views=views, data_id=view.data_id, texts=_texts(view, views))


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


def _kept(query: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in query.items() if name not in _NOT_KEPT}


def _texts(view: View, views: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    values = (unquote(value) for query in views.values() for value in query.values())
    for text_id in dict.fromkeys(_STORED_TEXTS(" ".join(values))):
        with contextlib.suppress(InputError):
            yield view.store.text(text_id)
