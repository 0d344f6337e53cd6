"""Beside the groups: what the analysis holds, its downloads, and the links to its views."""

from typing import TYPE_CHECKING
from urllib.parse import urlencode

from markupsafe import Markup

from clusterdeck.components.forms import joined, tag
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.analysis.reopening import Views, title
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis

HOLDS_ROWS = Problem(
    "Its file holds some of the rows, so only whoever saved it can download it. Ask them for it."
)

_LINKED = "segments", "cluster", "map", "rules", "journeys", "network"


def holdings(view: View, analysis: "Analysis", views: Views, problem: str) -> Markup:
    record, source = analysis.record, analysis.record.source
    results = (
        tag("li", [tag("b", title(each)), f": {each.outcome}", tag("small", each.setting.text)])
        for each in record.findings
    )
    size, is_own = counted(source.count, source.unit), view.store.owns(view.query["analysis"])
    whose = "The Data page lists it." if is_own else "Somebody else keeps it."
    delete = tag("button", "Delete this analysis", class_="quiet", data_action="forgetAnalysis")
    return joined(
        [
            tag("p", ["Saved from ", tag("b", source.name), f", {size}. {whose}"]),
            tag("ul", results),
            tag("h2", "Its views"),
            _links(views) if views else _search(source.name, problem),
            tag("h2", "As a file"),
            _downloads(view, analysis, bool(views)),
            delete * is_own,
        ]
    )


def is_withheld(view: View, analysis: "Analysis") -> bool:
    """Some methods keep rows to label by, which a link to the analysis must not give away."""
    is_open = analysis.included is not None or analysis.record.source.demo
    is_foreign = not view.store.owns(view.query["analysis"])
    return is_foreign and not is_open and analysis.contents.includes_rows


def download_link(view: View, label: str, **more: str) -> Markup:
    query = urlencode({"analysis": view.query["analysis"], **more})
    return tag("a", label, href=f"api/analysis/download?{query}", class_="quiet", download=True)


def _links(views: Views) -> Markup:
    links = (
        tag(
            "a",
            page.capitalize(),
            href=f"{page}?{urlencode(query)}",
            class_="quiet",
            data_page=page,
        )
        for page in _LINKED
        if (query := views.get(page))
    )
    return tag("p", links, class_="row")


def _search(name: str, problem: str) -> Markup:
    about = f"They need {name}, which is not stored here for you. Labelling works without it."
    button = tag("button", "Choose that file…", class_="quiet", data_action="findData")
    refusal = [tag("p", tag("mark", problem), role="alert")] if problem else []
    return joined([tag("p", about, class_="help"), tag("p", button), *refusal])


def _downloads(view: View, analysis: "Analysis", has_data: bool) -> Markup:
    from clusterdeck.engine.analysis.contents import contents  # Deferred, as the class is.

    def offer(label: str, rows: bool) -> Markup:
        said = contents(analysis.record, rows)
        about = tag("p", said.text, class_="help" + " rows" * said.includes_rows)
        return tag("div", [download_link(view, label, **{"rows": "all"} if rows else {}), about])

    if is_withheld(view, analysis):
        return tag("p", HOLDS_ROWS.template, class_="help")
    whole = has_data and not analysis.record.source.demo
    return joined(
        [offer("Download analysis", False), offer("Download with all rows", True) * whole]
    )
