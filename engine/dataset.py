"""Loading: `read` a source once, then `prepare` it with any number of recipes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from clusterdeck.engine.cache import content_key
from clusterdeck.engine.features.columns import (
    Column,
    Role,
)
from clusterdeck.engine.features.items import case_baskets
from clusterdeck.engine.features.names import with_exact_names
from clusterdeck.engine.features.prepared import Dataset, Input, assemble
from clusterdeck.engine.features.rows import from_rows
from clusterdeck.engine.inputs import Baskets, Sequences
from clusterdeck.engine.kinds import long_form
from clusterdeck.engine.kinds.roles import with_roles
from clusterdeck.engine.method import Takes
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.sources import read
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe

__all__ = ["Column", "Dataset", "Table", "load", "prepare", "read"]

NO_COLUMNS = Problem(
    "{name} has one {unit} a line and no columns, so {setting} does not apply. Leave it out, or "
    "load the file with kind set to table."
)
NO_ITEMS = Problem("{name} has no items in it. Check that the export finished.")


def load(source: object, recipe: Recipe, name: str | None = None) -> Dataset:
    return prepare(read(source, reading_kind(recipe), name, recipe.reading), recipe)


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
    return from_rows(key, table, recipe)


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
    return assemble(key, table, recipe, columns, [summary, *lines.notices], lines.count, builders)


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
    return assemble(key, table, recipe, (column,), [], len(lists), builders)
