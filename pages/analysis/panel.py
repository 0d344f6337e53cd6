"""Beside the groups: what the analysis holds, its downloads, and the links to its views."""

from typing import TYPE_CHECKING
from urllib.parse import urlencode

from markupsafe import Markup

from clusterdeck.components.forms import joined, tag
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.analysis.reopening import Views
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis

_LINKED = "segments", "cluster", "map", "rules", "journeys", "network"


def summary(analysis: "Analysis") -> str:
    """Tells it from others of the same data."""
    record = analysis.record
    groups = sum(group.number >= 0 for group in record.groups)
    held = ", ".join(finding.title for finding in record.findings)
    return f"{counted(groups, 'group')}, {held}" if record.clustering else held


def holdings(view: View, analysis: "Analysis", views: Views, problem: str) -> Markup:
    record, source = analysis.record, analysis.record.source
    results = (
        tag("li", [tag("b", each.title), f": {each.outcome}", tag("small", each.setting.text)])
        for each in record.findings
    )
    size = counted(source.count, source.unit)
    return joined(
        [
            tag("p", ["Saved from ", tag("b", source.name), f", {size}. The Data page lists it."]),
            tag("ul", results),
            tag("h2", "Its views"),
            _links(views) if views else _search(source.name, problem),
            tag("h2", "As a file"),
            _downloads(view, analysis, bool(views)),
            tag(
                "button", "Remove from this computer", class_="quiet", data_action="forgetAnalysis"
            ),
        ]
    )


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
    about = f"They need {name}, which is not stored here. Labelling works without it."
    button = tag("button", "Choose that file…", class_="quiet", data_action="findData")
    refusal = [tag("p", tag("mark", problem), role="alert")] if problem else []
    return joined([tag("p", about, class_="help"), tag("p", button), *refusal])


def _downloads(view: View, analysis: "Analysis", has_data: bool) -> Markup:
    from clusterdeck.engine.analysis.contents import contents  # Deferred, as the class is.

    def offer(label: str, rows: bool) -> Markup:
        said = contents(analysis.record, rows)
        about = tag("p", said.text, class_="help" + " rows" * said.includes_rows)
        return tag("div", [download_link(view, label, **{"rows": "all"} if rows else {}), about])

    whole = has_data and not analysis.record.source.demo
    return joined(
        [offer("Download analysis", False), offer("Download with all rows", True) * whole]
    )
