"""Loading: `read` a source once, then `prepare` it with any number of recipes."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from clusterdeck.engine.cache import content_key
from clusterdeck.engine.features import long_form
from clusterdeck.engine.features.columns import (
    CONSTANT,
    LIKE_A_LABEL,
    Column,
    Role,
    column_notices,
    table_columns,
)
from clusterdeck.engine.features.items import all_ticks, case_baskets, row_baskets
from clusterdeck.engine.features.matrix import build_features
from clusterdeck.engine.features.names import with_exact_names
from clusterdeck.engine.features.roles import with_roles
from clusterdeck.engine.inputs import Baskets, Features, Sequences
from clusterdeck.engine.method import Takes
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.delimited import as_column
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.sources import read
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe

__all__ = ["Column", "Dataset", "Table", "load", "prepare", "read"]

NOT_OFFERED = Problem("{name} is read as {kind}, which gives no {what}. {way_out}")
ONE_ROW = Problem("{name} has only one row, so there is nothing to compare. Load more rows.")
NO_FEATURES = Problem("No column of {name} is in use: {reasons}. Choose some with columns.")
NO_COLUMNS = Problem(
    "{name} has one {unit} a line and no columns, so {setting} does not apply. Leave it out, or "
    "load the file with kind set to table."
)
NO_ITEMS = Problem("{name} has no items in it. Check that the export finished.")

Input = Features | Baskets | Sequences
Builders = Mapping[Takes, Callable[[], Input]]

_WAYS_OUT = {
    "features": "Use a table with a row for each thing to cluster, or set kind to table.",
    "baskets": "Use a basket file, till lines or a table.",
    "sequences": "Use an SPMF file, or set kind to events and name the case, event and time "
    "columns; if each line lists events in order, set kind to sequences.",
}


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    key: str
    name: str
    kind: str
    # As resolved: the kind and the column roles are filled in.
    recipe: Recipe
    # The user's own rows.
    frame: pd.DataFrame = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)
    notices: tuple[str, ...]
    _count: int = field(repr=False)
    # A look-up, so that the cache does not count the table's arrays a second time.
    _field: Callable[[str], Field] = field(repr=False)
    _builders: Builders = field(repr=False)
    # What is said about clustering a table does not hold for its rows as baskets.
    _notices_as: Mapping[Takes, tuple[str, ...]] = field(default_factory=dict, repr=False)
    _taken: dict[Takes, Input] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        """Rows, baskets or cases."""
        return self._count

    @property
    def offers(self) -> tuple[Takes, ...]:
        """What `take` can give, the most natural first."""
        return tuple(self._builders)

    def take(self, what: Takes) -> Input:
        if what not in self._builders:
            raise self._refusal(what)
        if what not in self._taken:
            self._taken.setdefault(what, self._builders[what]())
        return self._taken[what]

    def notices_on(self, what: Takes) -> tuple[str, ...]:
        """All that was done to the data on the way to `take(what)`."""
        return (*self._notices_as.get(what, self.notices), *self.take(what).notices)

    def cleaned(self, column: str) -> "pd.Series[Any]":
        """A column as the methods see it: markers are missing, and spellings are merged."""
        cells = self._field(column)
        if cells.numbers is not None:
            return pd.Series(cells.numbers)
        levels = cells.levels or cells.as_written()
        return pd.Series(pd.Categorical.from_codes(levels.codes, levels.names.to_pandas()))

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            "rows": len(self),
            "columns": [asdict(column) for column in self.columns],
            "notices": list(self.notices),
        }

    def _refusal(self, what: Takes) -> InputError:
        row_by_row = self.kind == "table" or (self.kind == "baskets" and not self.offers)
        if what == "sequences" or not row_by_row:
            kind = "a table" if self.kind == "table" else self.kind
            return NOT_OFFERED.error(name=self.name, kind=kind, what=what, way_out=_WAYS_OUT[what])
        if len(self) == 1:
            return ONE_ROW.error(name=self.name)
        reasons = listed(f"{column.name} ({column.note})" for column in self.columns)
        return NO_FEATURES.error(name=self.name, reasons=reasons)


def load(source: object, recipe: Recipe, name: str | None = None) -> Dataset:
    return prepare(read(source, reading_kind(recipe), name), recipe)


def reading_kind(recipe: Recipe) -> str | None:
    """The `kind` to `read` with: a recipe that names columns is about a file that has them."""
    named = recipe.columns, recipe.basket, recipe.item, recipe.case, recipe.event, recipe.time
    return "table" if any(named) else recipe.kind


def prepare(table: Table, recipe: Recipe) -> Dataset:
    if table.lists is not None:
        return _from_lists(table, table.lists, recipe)
    recipe = with_roles(table, with_exact_names(recipe, [each.name for each in table.fields]))
    key = content_key(table, recipe)
    if recipe.basket or recipe.case:
        return _from_long_form(key, table, recipe)
    return _from_rows(key, table, recipe)


def _from_rows(key: str, table: Table, recipe: Recipe) -> Dataset:
    columns, rows = table_columns(table, recipe), len(table.frame)
    pairs = list(zip(table.fields, columns, strict=True))
    features = [each for each, column in pairs if column.role == "feature"]
    # A class makes a fine item, and so does a product that is in every basket.
    constant_too = recipe.kind == "baskets" or all_ticks(features)
    spare = (LIKE_A_LABEL, CONSTANT) if constant_too else (LIKE_A_LABEL,)
    items = [each for each, column in pairs if column.role == "feature" or column.note in spare]
    used = {each.name for each in items}
    unused = listed(f"{c.name} ({c.note})" for c in columns if c.name not in used)
    no_items = [f"No items come from {unused}."] * (len(used) < len(columns))
    builders: dict[Takes, Callable[[], Input]] = {}
    if features and rows > 1 and recipe.kind == "table":
        builders["features"] = partial(build_features, f"{key}:features", features, rows, recipe)
    if items:
        builders["baskets"] = partial(row_baskets, f"{key}:baskets", items, rows)
    if recipe.kind == "baskets":
        columns = tuple(replace(c, role="item", note="") if c.name in used else c for c in columns)
        return _dataset(key, table, recipe, columns, no_items, rows, builders)
    data = _dataset(key, table, recipe, columns, column_notices(table, columns), rows, builders)
    return replace(data, _notices_as={"baskets": (*table.notices, *no_items)})


def _from_long_form(key: str, table: Table, recipe: Recipe) -> Dataset:
    fields = {each.name: each for each in table.fields}
    builders: dict[Takes, Callable[[], Input]] = {}
    if recipe.basket and recipe.item:
        lines = long_form.till_lines(fields, recipe.basket, recipe.item)
        summary = f"Read as till lines: a basket for each {recipe.basket}, of {recipe.item}."
    else:
        assert recipe.case
        assert recipe.event
        lines = long_form.event_lines(fields, recipe.case, recipe.event, recipe)
        order = f", ordered by {recipe.time}" if recipe.time else ""
        summary = f"Read as an event log: a case for each {recipe.case}, of {recipe.event}{order}."
        builders["sequences"] = partial(long_form.line_sequences, f"{key}:sequences", lines, recipe)
    builders["baskets"] = partial(long_form.line_baskets, f"{key}:baskets", lines)
    parts: tuple[Role, ...] = ("basket", "item", "case", "event", "time")
    roles = {getattr(recipe, role): role for role in parts}
    notes = dict.fromkeys(roles, "")
    if lines.ranks is not None:
        notes[recipe.top_by] = "picks the top event of each step"

    def column(each: Field) -> Column:
        role, note = roles.get(each.name, "ignored"), notes.get(each.name, "not needed")
        # Among ids, "C536379" is one more id and not a missing number.
        if each.strays and role != "time" and each.name != recipe.top_by:
            return Column(each.name, "text", role, each.missing - each.strays, note)
        return Column(each.name, each.type, role, each.missing, note)

    columns = tuple(map(column, table.fields))
    return _dataset(key, table, recipe, columns, [summary, *lines.notices], lines.count, builders)


def _from_lists(table: Table, lists: Baskets | Sequences, recipe: Recipe) -> Dataset:
    ordered = isinstance(lists, Sequences)
    kind = "sequences" if ordered and recipe.kind != "baskets" else "baskets"
    unit = "sequence" if ordered else "basket"
    if recipe.kind not in (None, kind) and not (ordered and recipe.kind == "events"):
        raise NO_COLUMNS.error(name=table.name, unit=unit, setting=f"kind {recipe.kind}")
    if reading_kind(recipe) == "table" or recipe.ignore or recipe.labels or recipe.log:
        raise NO_COLUMNS.error(name=table.name, unit=unit, setting="a choice of columns")
    if not lists.names:
        raise NO_ITEMS.error(name=table.name)
    recipe = replace(recipe, kind=kind, top_by=None)
    key = content_key(table, recipe)
    builders: dict[Takes, Callable[[], Input]] = {}
    if isinstance(lists, Baskets):
        builders["baskets"] = partial(replace, lists)
    else:
        if kind == "sequences":
            top = partial(long_form.top_events, f"{key}:sequences", lists)
            builders["sequences"] = top if recipe.per_step == "top" else partial(replace, lists)
        builders["baskets"] = partial(case_baskets, f"{key}:baskets", lists)
    column = Column(table.frame.columns[0], "text", "event" if ordered else "item", 0, "")
    return _dataset(key, table, recipe, (column,), [], len(lists), builders)


def _dataset(
    key: str,
    table: Table,
    recipe: Recipe,
    columns: tuple[Column, ...],
    notices: list[str],
    count: int,
    builders: Builders,
) -> Dataset:
    assert recipe.kind
    frame = table.frame.copy(deep=False)
    for each, column in zip(table.fields, columns, strict=False):
        # As a number, the id NA would show as missing.
        if column.role in ("id", "basket", "case") and each.text is not None and each.missing:
            frame[each.name] = as_column(each.text)
    notices = [*table.notices, *notices]
    by_name = {each.name: each for each in table.fields}.__getitem__
    return Dataset(
        key,
        table.name,
        recipe.kind,
        recipe,
        frame,
        columns,
        tuple(notices),
        count,
        by_name,
        builders,
    )
