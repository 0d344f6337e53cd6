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
from clusterdeck.pages import saving
from clusterdeck.pages.analysis import labelling, panel, reopening
from clusterdeck.pages.view import Page, Screen, View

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
    listing = view.store.listing(view.query["analysis"])
    view.screen.put("analysis", "", {"listing": listing, "data": data_id, "views": views})
    view.remember(data=data_id, selection=views.get("segments", {}).get("selection"))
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
    rows = "rows" in view.query
    data = _data(view, analysis) if rows else None
    analysis.write(out := io.BytesIO(), rows, data)
    return analysis.record.source.name, "analysis" + "-with-rows" * rows + SUFFIX, out.getvalue()


def bundle(view: View) -> Bundle:
    from clusterdeck.pages.analysis.replaying import (
        replayed_bundle,  # Deferred: it imports every page.
    )

    analysis = _opened(view)
    return replayed_bundle(view.job, analysis, _data(view, analysis))


def _data(view: View, analysis: "Analysis") -> Dataset:
    data_id = reopening.with_data(view, analysis)[1]
    return view.store.open(view.job, data_id) if data_id else reopening.refuse(analysis)


def _opened(view: View) -> "Analysis":
    from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.

    if "analysis" not in view.query:
        raise NONE_NAMED.error()
    return Analysis.open(view.store.analysis_path(view.query["analysis"]), "The stored analysis")


def _stored(view: View) -> View:
    """The view after a Segments view or an uploaded file has become a stored analysis."""
    from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.

    if "saving" in view.query:
        view.job.report("Saving the analysis")
        query = dict(parse_qsl(view.query["saving"]))
        analysis = saving.analysis_of(replace(view, query=query, screen=Screen(), _remembered={}))
        analysis.write(out := io.BytesIO())
        content = out.getvalue()
    elif file := view.query.get("received"):
        view.remember(received=None, name=None)
        try:
            path = view.store.received_path(file)
            analysis = Analysis.open(path, PurePath(view.query.get("name", "The file")).name)
            content = path.read_bytes()
        finally:
            view.store.discard(file)
    else:
        return view
    stored = view.store.save_analysis(content, analysis.record.source.name, panel.summary(analysis))
    return view.changed(saving=None, received=None, name=None, analysis=stored)


PAGE = Page("analysis", "Analysis", "penguins", layout, draw)
