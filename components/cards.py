"""The frames that pages are built from."""

from typing import Any

import dash_ag_grid as dag
from dash import html

from clusterdeck.components.figure import graph


def attributes(**values: str) -> dict[str, Any]:
    """`data_action="x"` as the `data-action` attribute."""
    return {name.replace("_", "-"): value for name, value in values.items()}


def action(label: str, name: str, **props: Any) -> html.Button:
    """A button that the browser's own script answers."""
    return html.Button(label, className="quiet", **attributes(data_action=name), **props)


def download(label: str) -> html.A:
    return html.A(label, id="download", className="quiet", download="")


def card(head: list[Any], body: Any, area: str) -> html.Section:
    return html.Section([html.Header(head), body], className=f"card {area}")


def side_panel(question: str, *more: Any, below: Any = None) -> html.Aside:
    """The page's question, its controls, and the notices on what is shown."""
    title = html.Summary(["How the data was prepared", html.Small(id="left-out")])
    notices = html.Ul(id="notices"), html.Details([title, html.Ul(id="prepared")])
    parts = [html.H1(question), html.Div(id="controls"), *more, *notices, below]
    return html.Aside(parts, className="panel")


def main_card(*tools: Any, body: Any = None) -> html.Section:
    """The main picture, under a headline, with room for progress and errors on top of it."""
    status = html.Div(id="status", role="status")
    alert = html.Div([html.Span(id="alert", role="alert"), html.Span(id="way-out")], id="problem")
    content = graph("main-graph", zoomable=True) if body is None else body
    notes = [alert, status, html.Div(id="far-note", role="status")]
    view = html.Div([content, html.Div(notes, className="overlay")], id="main-view")
    return card([html.H2(id="headline"), html.Span(id="key"), *tools], view, "main")


def reset_zoom() -> html.Button:
    return action("Reset zoom", "unzoom", id="unzoom")


def grid(name: str, **props: Any) -> Any:
    options = {"rowHeight": 28, "headerHeight": 30, "enableCellTextSelection": True}
    return dag.AgGrid(
        id=name,
        className="grid",
        style={"height": None},
        dashGridOptions=options | props.pop("options", {}),
        **props,
    )


def row_grid(**options: Any) -> Any:
    """A table that fetches only the rows in sight."""
    return grid("rows", rowModelType="infinite", options={"maxBlocksInCache": 20, **options})
