"""The page of a saved analysis: what it holds, the way back to its views, and labelling a file.

It is reached with `saving`, the query of a Segments view; with `received`, an uploaded analysis;
or with `analysis`, the id that either of those is stored under.
"""

import io
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from dash import html
from markupsafe import Markup

from clusterdeck.components import cards, readouts
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.export.bundle import Bundle
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.pages.analysis import labelling, panel, reopening, saving
from clusterdeck.pages.analysis.replaying import replayed_bundle
from clusterdeck.pages.view import Page, View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis

NONE_NAMED = Problem(
    "No analysis is open. Save one on the Segments page, or drop an analysis file here."
)
SUFFIX = ".cdeck"


def layout() -> list[Any]:
    sheet = html.Div(id="labelled", tabIndex=0)
    return [
        cards.side_panel("What do I hand over?", html.Div(id="holdings")),
        cards.main_card(html.Span(id="labelling"), body=sheet),
    ]


def draw(view: View) -> None:
    view = _stored(view)
    analysis = _opened(view)
    view, data_id, problem = reopening.with_data(view, analysis)
    views = reopening.views(view, analysis, data_id) if data_id else {}
    view.screen.put("analysis", "", {"data": data_id, "views": views})
    # Or the page's address would lead to the rows.
    view.remember(data=None, selection=None)
    view.write("data-name", "")
    if data_id:
        replace(view, data_id=data_id).data  # noqa: B018 (Names the data in the header.)
    view.write("holdings", panel.holdings(view, analysis, views, problem))
    view.write("notices", "")
    try:
        found = labelling.labelled(view, analysis)
    except InputError:
        labelling.show(view.changed(new_file=None, new_name=None), analysis, None)
        view.write("way-out", Markup('<button class="quiet" data-action="redraw">Dismiss</button>'))
        raise
    labelling.show(view, analysis, found)
    view.write("notices", readouts.notice_list(found.notices if found else ()))
    view.painted({"analysis": view.query["analysis"], "labelled": view.query.get("new_name")})


def download(view: View) -> tuple[str, str, bytes | Table]:
    """What it is named after, the end of its name, and the labelled rows or else the analysis."""
    analysis = _opened(view)
    if found := labelling.labelled(view, analysis):
        return found.name, "labelled", found.rows
    if panel.is_withheld(view, analysis):
        raise panel.HOLDS_ROWS.error()
    rows = "rows" in view.query
    data = _data(view, analysis) if rows else None
    if view.store.visitor and analysis.record.source.path:
        # It is a path on the server, or on somebody else's computer.
        nowhere = analysis.record.source.model_copy(update={"path": None, "data_id": None})
        analysis.record = analysis.record.model_copy(update={"source": nowhere})
    analysis.write(out := io.BytesIO(), rows, data)
    return analysis.record.source.name, "analysis" + "-with-rows" * rows + SUFFIX, out.getvalue()


def bundle(view: View) -> Bundle:
    analysis = _opened(view)
    return replayed_bundle(view.job, analysis, _data(view, analysis))


def _data(view: View, analysis: "Analysis") -> Dataset:
    data_id = reopening.with_data(view, analysis)[1]
    return view.store.open(view.job, data_id) if data_id else reopening.refuse(analysis)


def _opened(view: View) -> "Analysis":
    from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.

    if "analysis" not in view.query:
        raise NONE_NAMED.error()
    return Analysis.read(view.store.get("analyses", view.query["analysis"]), "The stored analysis")


def _stored(view: View) -> View:
    """The view after a Segments view or an uploaded file has become a stored analysis."""
    from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.

    if "saving" in view.query:
        view.job.report("Saving the analysis")
        query = dict(parse_qsl(view.query["saving"]))
        analysis = saving.analysis_of(view.aside(query))
        analysis.write(out := io.BytesIO())
        view = reopening.kept(view, out.getvalue(), analysis).changed(saving=None)
        view.store.link_analysis(view.query["analysis"], view.data_id)
    elif file := view.query.get("received"):
        name = PurePath(view.query.get("name", "The file")).name
        view = view.changed(received=None, name=None)
        try:
            content = view.store.received(file).content()
        finally:
            view.store.discard(file)
        view = reopening.kept(view, content, Analysis.read(content, name))
    return view


PAGE = Page("analysis", "Analysis", "penguins", layout, draw)
