"""The Data page: was my file read right, and what goes in?

A change of columns or scaling arrives as URL parameters. It is stored as a new recipe, whose id
then takes their place in the URL. A change that does not work leaves the data as it was.
"""

import contextlib
import json
from dataclasses import asdict, replace
from typing import Any

import pandas as pd
from dash import html
from markupsafe import Markup

from clusterdeck.components import cards, controls, readouts
from clusterdeck.components.controls import Control
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.kinds.roles import ROLES
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.pages.row_map import cell_text
from clusterdeck.pages.view import Page, View

BAD_LIST = Problem("The link's list of {name} is damaged. Tick the columns again.")

# For what a data set offers, the page that takes it and the button that leads there.
NEXT_STEPS = {
    "features": ("cluster", "Find clusters"),
    "baskets": ("rules", "Find rules"),
    "sequences": ("journeys", "See journeys"),
}

_FIELDS = declared(Recipe)
_LISTS = ("columns", "log", "labels")
_AUTOMATIC = "(automatic)"
_PREVIEW_COLUMNS = 200
_MEASURED_ROWS = 20


def layout() -> list[Any]:
    drop = html.Button(
        [html.B("Drop a file here, or browse"), "CSV, Parquet, baskets, SPMF or an event log"],
        className="drop",
        **cards.attributes(data_action="browse"),
    )
    sources = [
        html.H1("What goes in?"),
        drop,
        html.H2("Your files"),
        html.Div(id="recent", className="sources"),
        html.H2("Demos"),
        html.Div(id="demos", className="sources"),
        html.Div(id="about"),
    ]
    prepare = html.Div([html.Div(id="controls"), html.Ul(id="notices")], tabIndex=0)
    return [
        html.Aside(sources, className="panel"),
        cards.card([html.H2("Preparation")], prepare, "prepare"),
        cards.card([html.H2(id="side-title"), html.Span(id="next")], _column_grid(), "columns"),
        cards.main_card(body=cards.row_grid()),
    ]


def draw(view: View) -> None:
    view.write("demos", _demo_links(None))
    edits = {name: view.query[name] for name in _FIELDS if name in view.query}
    if edits:
        try:
            entry = replace(view.entry, recipe=_edited(view.data, edits))
            _notices(view.store.prepare(view.job, entry))
            data_id = view.store.save(view.job, entry)
        except InputError:
            with contextlib.suppress(InputError):
                _show(view, edits)
            view.remember(**dict.fromkeys(_LISTS))
            raise
        view = replace(view, data_id=data_id)
        view.remember(data=data_id, **dict.fromkeys(edits))
    _show(view, {})


def rows(view: View, start: int, stop: int) -> pd.DataFrame:
    return view.data.frame.iloc[start:stop, :_PREVIEW_COLUMNS].astype(object).map(cell_text)


def _edited(data: Dataset, edits: dict[str, str]) -> Recipe:
    changes: dict[str, Any] = {name: None if t == _AUTOMATIC else t for name, t in edits.items()}
    for name in edits.keys() & _LISTS:
        try:
            changes[name] = list(json.loads(edits[name]))
        except (ValueError, TypeError, RecursionError):
            raise BAD_LIST.error(name=name) from None
    if "columns" in edits:
        # Or an unticked column that is named like a class would be taken for one again.
        labels = [column.name for column in data.columns if column.role == "label"]
        ticked = [*changes["columns"], *changes.get("labels", labels)]
        changes["ignore"] = [name for name in (*data.recipe.ignore, *labels) if name not in ticked]
    # Column roles do not carry over to another kind of data.
    roles = ROLES.get(data.kind, ()) if edits.get("kind", data.kind) != data.kind else ()
    return Recipe.of(**asdict(data.recipe) | dict.fromkeys(roles) | changes)


def _show(view: View, pending: dict[str, str]) -> None:
    data, demo = view.data, view.entry.demo
    view.show_controls(_controls(data, asdict(data.recipe) | pending))
    view.write("demos", _demo_links(demo))
    about = [DEMOS[demo].about, DEMOS[demo].credit] if demo else []
    view.write("about", Markup().join(Markup("<p>{}</p>").format(text) for text in about))
    view.write("notices", readouts.notice_list(data.notices))
    link = Markup('<a class="quiet" href="{0}?data={2}" data-page="{0}">{1}</a>')
    steps = (link.format(*NEXT_STEPS[what], view.data_id) for what in data.offers)
    view.write("next", Markup().join(steps))
    _show_columns(view, data)
    _show_preview(view, data)
    # Last, because it may refuse, and the controls that settle the matter must be there by then.
    view.write("notices", readouts.notice_list(_notices(data)))
    view.painted({"data": view.data_id, "kind": data.kind, "scale": data.recipe.scale})


def _notices(data: Dataset) -> tuple[str, ...]:
    """Builds what the data is mainly for, and so refuses data that is of no use as prepared."""
    return data.notices_on(data.offers[0] if data.offers else "features")


def _controls(data: Dataset, chosen: dict[str, Any]) -> list[Control]:
    # A file with columns gives its sequences as an event log.
    kind = "events" if chosen["kind"] == "sequences" and len(data.columns) > 1 else chosen["kind"]
    names = ["kind", *ROLES.get(kind, ())] + (["scale"] if kind == "table" else [])
    if kind == "events":
        names += ["per_step", "top_by"] if chosen["per_step"] == "top" else ["per_step"]
        names += ["date_order"]
    columns = {column.name: column.name for column in data.columns}

    def options(name: str) -> dict[str, str]:
        choices = dict(_FIELDS[name].choices)
        inferred = name != "kind" and getattr(Recipe(), name) is None
        return ({_AUTOMATIC: _AUTOMATIC} if inferred else {}) | (choices or columns)

    return [
        controls.choice(
            name,
            _FIELDS[name].label,
            options(name),
            chosen[name] or _AUTOMATIC,
            clears=tuple(_FIELDS) if name == "kind" else (),
        )
        for name in names
    ]


def _column_grid() -> Any:
    tick = {"editable": True, "cellDataType": "boolean", "width": 76}
    columns = [
        {
            "field": "name",
            "headerName": "Column",
            "flex": 2,
            "minWidth": 140,
            "tooltipField": "name",
        },
        {"field": "columns", "headerName": "Feature", "headerTooltip": "Cluster on it", **tick},
        {
            "field": "log",
            "headerName": "Log",
            "headerTooltip": "Take its logarithm first",
            **tick,
            "width": 50,
        },
        {
            "field": "labels",
            "headerName": "Label",
            "headerTooltip": "Known classes, for comparison only",
            **tick,
            "width": 60,
        },
        {"field": "type", "width": 84},
        {"field": "missing", "width": 72, "type": "numericColumn"},
        {"field": "note", "headerName": "How it is used", "flex": 3, "tooltipField": "note"},
    ]
    fixed = {"sortable": False, "suppressMovable": True}
    return cards.grid("column-list", columnDefs=columns, defaultColDef=fixed)


def _show_columns(view: View, data: Dataset) -> None:
    listed = [
        {
            **asdict(column),
            "note": column.note or column.role,
            "columns": column.role == "feature",
            "labels": column.role == "label",
            "log": column.name in data.recipe.log,
        }
        for column in data.columns
    ]
    editable = data.kind == "table"
    view.screen.put("columns", "column-list", {"rows": listed, "editable": editable})
    used = sum(column.role == "feature" for column in data.columns)
    hint = f"{used:,} of {len(listed):,} are features" if editable else ""
    view.write("side-title", readouts.title("Columns", hint))


def _show_preview(view: View, data: Dataset) -> None:
    rows, width = data.frame.shape
    first = data.frame.iloc[:_MEASURED_ROWS, :_PREVIEW_COLUMNS]
    columns = [
        {
            "title": name,
            "name": str(position),
            "number": cells.dtype.kind in "iuf",
            "sorts": False,
            "letters": max(len(cell_text(cell)) for cell in cells),
            "flex": int(width == 1),
        }
        for position, (name, cells) in enumerate(first.items())
    ]
    view.screen.put("table", "rows", {"columns": columns, "count": rows, "of": data.key})
    part = f"the first {_PREVIEW_COLUMNS} of " if width > _PREVIEW_COLUMNS else ""
    size = f"{counted(rows, 'row')}, {part}{counted(width, 'column')}"
    view.write("headline", readouts.title("Preview", size))


def _demo_links(current: str | None) -> Markup:
    link = Markup('<a href="data?data={0}" data-page="data" data-data="{0}"{1}>{2}</a>')
    mark = Markup(' aria-current="true"')
    return Markup().join(
        link.format(name, mark if name == current else "", demo.title)
        for name, demo in DEMOS.items()
    )


PAGE = Page("data", "Data", "penguins", layout, draw, rows=rows)
