"""What stands still on the Data page. Drawing fills its parts by id."""

from typing import Any

from dash import html

from clusterdeck.components import cards

_FORMATS = "CSV, Excel, Parquet, JSON, ARFF, baskets, sequences, an image …"


def layout() -> list[Any]:
    sheets = [html.Div(id="offers", className="form"), _columns(), _preview()]
    main = cards.main_card(html.Span(id="next"), body=html.Div(sheets, className="sheets"))
    return [_sources(), _recipe(), main, _level_order(), _my_data()]


def _sources() -> html.Aside:
    drop = html.Button(
        [html.B("Drop a file here, or browse"), _FORMATS],
        className="drop",
        **cards.attributes(data_action="browse"),
    )
    others = [
        html.Summary("Other files and demos"),
        html.H2("Your files"),
        html.Div(id="recent", className="sources"),
        html.H2("Demos"),
        html.Div(id="demos", className="sources"),
    ]
    saved = [html.H2("Saved analyses"), html.Div(id="analyses", className="sources")]
    parts = [
        html.Div([html.H1("What goes in?"), cards.action("My data", "myData")], id="data-head"),
        drop,
        html.Div(id="paste-box"),
        html.Div(saved, id="saved-analyses"),
        html.Details(others, id="other-data"),
        html.Div(id="about"),
        html.H2("Worth a look"),
        html.Ul(id="fixes", className="form"),
        html.H2("What was done"),
        html.Ul(id="notices"),
    ]
    return html.Aside(parts, className="panel", tabIndex=-1)


def _recipe() -> html.Section:
    tools = [
        html.H3("Use it again"),
        html.A("Download", id="download", className="quiet", download=""),
        cards.action("Apply to a file…", "reuse-recipe", title="Load new rows with this recipe"),
        cards.action("Open…", "open-recipe", title="Apply a saved recipe to this data"),
    ]
    body = [html.Div(id="settings", className="form"), html.Div(tools, id="recipe-tools")]
    head = [html.H2("Recipe"), cards.action("Undo", "undo", id="undo")]
    return cards.card(head, html.Div(body, id="recipe-body", tabIndex=-1), "settings")


def _columns() -> html.Section:
    head = [
        html.H2(id="side-title"),
        html.Span(id="bulk-bar", className="form"),
        html.Span(id="find-box", className="form"),
        html.Span(id="pager", className="form"),
    ]
    body = html.Div(id="column-list", className="form")
    return html.Section([html.Header(head), body], id="column-part", tabIndex=-1)


def _preview() -> html.Section:
    head = [html.H2(id="preview-title"), html.Span(id="preview-choice", className="form")]
    body = html.Div([cards.row_grid(), html.Div(id="picture")], id="preview")
    return html.Section([html.Header(head), body], id="preview-part")


def _my_data() -> html.Dialog:
    head = [html.H2("My data"), html.P(id="room-used"), cards.action("Close", "closeMyData")]
    foot = [
        html.P(id="my-data-note", role="status"),
        cards.action("Delete everything…", "deleteEverything", id="delete-everything"),
    ]
    parts = [html.Header(head), html.Div(id="my-items"), html.Footer(foot)]
    return html.Dialog(parts, id="my-data", **cards.attributes(aria_label="My data"))


def _level_order() -> html.Dialog:
    buttons = [
        cards.action("Move up", "level-up", title="Alt+↑"),
        cards.action("Move down", "level-down", title="Alt+↓"),
        cards.action("Cancel", "level-cancel"),
        cards.action("Apply", "level-keep"),
    ]
    parts = [
        html.P(["Put the levels of ", html.B(), " in order, lowest first."], id="level-task"),
        html.Select(**cards.attributes(aria_labelledby="level-task")),
        html.Div(buttons),
    ]
    return html.Dialog(parts, id="level-order", **cards.attributes(aria_label="Order of levels"))
