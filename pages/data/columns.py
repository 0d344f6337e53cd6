"""The list of columns: a page of it at a time, with a search and controls for many at once."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from clusterdeck.components import forms, readouts
from clusterdeck.components.forms import tag
from clusterdeck.engine.dataset import Column, Dataset, Table
from clusterdeck.engine.features.handling import Handling
from clusterdeck.engine.features.overview import spread_text
from clusterdeck.engine.features.summaries import column_summaries
from clusterdeck.engine.recipe.preparing import ROLE_SETTINGS
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages.data import column_use
from clusterdeck.pages.data.column_use import SETTINGS, TYPES
from clusterdeck.pages.view import View

_PAGE = 50
_MOST_ORDERED = 100
_PARTS = ("column-list", "bulk-bar", "find-box", "pager")


def hide_columns(view: View) -> None:
    for part in _PARTS:
        view.write(part, "", kind="form")


def show_columns(view: View, data: Dataset, table: Table) -> None:
    if not table.fields:
        return hide_columns(view)
    found = column_use.chosen(data.columns, view.query.get("find", ""))
    asked = view.query.get("from", "")
    start = int(asked) if asked.isdecimal() and len(asked) < 9 and int(asked) < len(found) else 0
    page = found[start : start + _PAGE]
    rows = _Rows(
        data,
        Handling(data.recipe),
        _summaries(view.job, data, tuple(each.name for each in page)),
        typed=dict(data.recipe.types),
        of_file={field.name for field in table.fields},
        roles=column_use.roles(data),
    )
    places = {each.name: at for at, each in enumerate(data.columns)}
    body = tag("tbody", (rows.row(each, places[each.name]) for each in page))
    listed = tag("table", [_head(data, len(found)), body])
    search = {"placeholder": "Find name, type or role", "aria_label": "Find columns"}
    forms_ = (
        listed if page else tag("p", "No column has such a name, type or role."),
        _bulk(data),
        tag("input", type="search", id="find", autocomplete="off", **search),
        _pager(start, len(found)),
    )
    for part, markup in zip(_PARTS, forms_, strict=True):
        view.write(part, markup, kind="form")
    used = sum(each.role == "feature" for each in data.columns)
    count = f"{len(data.columns):,}"
    hint = f"{used:,} of {count} are features" if column_use.has_features(data) else count
    view.write("side-title", readouts.title("Columns", hint))
    return None


@stage
def _summaries(job: Job, data: Dataset, names: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    return column_summaries(data, names)


def _head(data: Dataset, count: int) -> Markup:
    def cell(title: str, look: str, *settings: str) -> Markup:
        about = "\n".join(f"{name}: {SETTINGS[name].help}" for name in settings)
        return tag("th", title, scope="col", class_=look, title=about or None)

    every = tag(
        "input", type="checkbox", id="tick-all", data_count=count, aria_label="All listed columns"
    )
    cells = [
        tag("th", every, class_="tick"),
        cell("Name, and how it is used", "name"),
        cell("Values", "spread"),
        cell("Missing", "missing-count"),
        cell("Type", "type", "types"),
        cell("Role", "role", "columns", *ROLE_SETTINGS.values()),
    ]
    if column_use.has_features(data):
        cells += [
            cell("Transform", "transform", "log", "quantile", "clip", "ordered", "text"),
            cell("Weight", "weight", "weights"),
        ]
    return tag("thead", tag("tr", cells))


@dataclass(frozen=True)
class _Rows:
    data: Dataset
    handling: Handling
    summaries: Mapping[str, Mapping[str, Any]]
    typed: Mapping[str, str]
    # A view's own columns, such as a customer's spend, have no type to choose.
    of_file: set[str]
    roles: Mapping[str, str]

    def row(self, column: Column, at: int) -> Markup:
        def control(what: str) -> dict[str, str]:
            label = f"{what.capitalize()} of {column.name}"
            return {"id": f"{what}-{at}", "data_use": what, "aria_label": label}

        name = tag("label", column.name, for_=f"tick-{at}", title=column.name)
        note = tag("small", column.note, title=column.note) if column.note else ""
        share = readouts.share_text(column.missing / self.data.shown.rows)
        role = tag("span", column_use.role_title(column.role))
        if column.role in self.roles:
            role = forms.select(self.roles, column.role, **control("role"))
        cells = [
            tag("td", tag("input", type="checkbox", id=f"tick-{at}"), class_="tick"),
            tag("th", [name, note], scope="row"),
            self._spread(column),
            tag(
                "td",
                f"{column.missing:,}" * bool(column.missing),
                class_="missing-count",
                title=share,
            ),
            tag("td", self._type(column, control("type"))),
            tag("td", role),
        ]
        if column_use.has_features(self.data):
            weight = self.handling.weights.get(column.name)
            look = "given" if weight else None
            box = forms.box(f"{weight or 1:.12g}", class_=look, **control("weight"))
            cells += [
                tag("td", self._transform(column, control("transform"))),
                tag("td", box if column.role == "feature" else "", class_="weight"),
            ]
        unused = column.role in ("ignored", "id", "label")
        return tag("tr", cells, data_column=at, class_="unused" if unused else None)

    def _spread(self, column: Column) -> Markup:
        if not (summary := self.summaries.get(column.name)):
            return tag("td")
        text = about = spread_text(summary)
        if "levels" in summary:
            pairs = zip(summary["levels"], summary["counts"], strict=True)
            about = "\n".join(f"{level}: {count:,}" for level, count in pairs)
            about += f"\nothers: {summary['other']:,}" * bool(summary["other"])
        plot = forms.bars(summary["counts"], f"Distribution of {column.name}", "levels" in summary)
        return tag("td", [plot, tag("small", text)], class_="spread", title=about)

    def _type(self, column: Column, control: Mapping[str, str]) -> str:
        if column.name not in self.of_file:
            return tag("span", TYPES[column.type])
        if given := self.typed.get(column.name):
            return forms.select({**TYPES, "": "Automatic"}, given, class_="given", **control)
        return forms.select(TYPES, column.type, **control)

    def _transform(self, column: Column, control: Mapping[str, str]) -> str:
        offered, field = column_use.transforms(column.type), self.data.cells(column.name)
        if column.role != "feature":
            words = column.type == "text" and column.role == "ignored"
            return forms.select({"none": "Not used"} | offered, "none", **control) if words else ""
        order = self.handling.orders.get(column.name)
        now = " ".join(self.handling.transforms(column.name)) or "none"
        now = "text" if self.handling.way(field) == "text" else now
        if order:
            # A value of its own, so that the order can be chosen again.
            now, offered = "in order", {"in order": " < ".join(order)} | offered
        offered.setdefault(now, column_use.transform_title(now) if not order else "")
        levels = None
        if "ordered" in offered and field.levels and 1 < len(field.levels.names) <= _MOST_ORDERED:
            levels = json.dumps(order or field.levels.names.to_pylist())
        else:
            offered.pop("ordered", None)
        look = None if now == "none" else "given"
        return forms.select(offered, now, class_=look, data_levels=levels, **control)


def _bulk(data: Dataset) -> Markup:
    def control(what: str) -> dict[str, str]:
        label = f"{what.capitalize()} of the ticked columns"
        return {"id": f"bulk-{what}", "data_use": what, "aria_label": label}

    def choice(what: str, options: Mapping[str, str]) -> Markup:
        return forms.select({"": f"{what.capitalize()}…", **options}, "", **control(what))

    parts, roles = [tag("output"), choice("type", TYPES)], column_use.roles(data)
    if column_use.has_features(data):
        parts += [
            choice("role", roles | {column_use.ONLY: "The only features"}),
            choice("transform", column_use.transforms(None)),
            forms.box(placeholder="Weight", **control("weight")),
        ]
    return tag("span", parts, id="bulk", hidden=True)


def _pager(start: int, count: int) -> Markup:
    if count <= _PAGE:
        return Markup()

    def turn(sign: str, name: str, to: int) -> Markup:
        where = {"id": f"page-{name}", "value": max(to, 0), "disabled": not -_PAGE < to < count}
        label = f"{name.capitalize()} columns"
        return tag("button", sign, class_="quiet", data_sets="from", aria_label=label, **where)

    span = f"{start + 1:,}–{min(start + _PAGE, count):,} of {count:,}"
    return forms.joined(
        [tag("span", span), turn("←", "previous", start - _PAGE), turn("→", "next", start + _PAGE)]
    )
