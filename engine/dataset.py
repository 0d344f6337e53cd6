"""Loading: `read` a source once, then `prepare` it with any number of recipes."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.columns import Column
from clusterdeck.engine.features.names import check_types
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.kinds.checks import NO_COLUMNS, check_lists, check_settings
from clusterdeck.engine.kinds.chosen import build_chosen
from clusterdeck.engine.kinds.compared import compared_series
from clusterdeck.engine.kinds.facts import with_row_traits
from clusterdeck.engine.kinds.lists import NO_ITEMS
from clusterdeck.engine.kinds.panel import are_curves
from clusterdeck.engine.kinds.resolve import resolved
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.origin import Origin
from clusterdeck.engine.reading.sources import read
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import RESHAPED_BY, Recipe
from clusterdeck.engine.recipe.setting import column, declared
from clusterdeck.engine.recipe.shaping import Shaping

__all__ = ["NO_COLUMNS", "NO_ITEMS", "Column", "Dataset", "Table", "load", "prepare", "read"]

NO_ROWS_TO_CHOOSE = Problem(
    "{name} is read as {kind}, so only_rows has no table to choose from. Leave it out, use where, "
    "or choose a view."
)

_UNSHAPED = {name: spec.default for name, spec in RESHAPED_BY.items()}


def load(source: object, recipe: Recipe, name: str | None = None) -> Dataset:
    table = read(source, reading_kind(recipe), name, recipe.reading)
    return prepare(table, recipe, Origin.of(source))


def prepare(table: Table, recipe: Recipe, origin: Origin | None = None) -> Dataset:
    reshaping = {name: getattr(recipe, name) for name in RESHAPED_BY}
    recipe = recipe.having(**_UNSHAPED)
    check_lists(table, recipe)
    check_types(recipe, [field.name for field in table.fields])
    form, pinned = resolved(table, recipe)
    pinned = check_settings(table, form, pinned)
    # Patterns that become columns are mined from the reshaped events.
    built = pinned.changed(**reshaping) if pinned.case_columns == "patterns" else pinned
    data = build_chosen(form, table, built)
    if pinned.only_rows and data.preparer is None and data.kind not in ("table", "series"):
        raise NO_ROWS_TO_CHOOSE.error(name=table.name, kind=data.kind)
    other_ways: dict[str, Any] = {}
    if pinned.kind in ("table", "series"):
        other_ways["by_series"] = cache(partial(compared_series, table, recipe))
    if pinned.kind == "table" and not (recipe.kind or recipe.only_rows):
        other_ways["as_levels"] = cache(partial(_as_levels, table, recipe))
    data = replace(
        with_row_traits(data),
        recipe=data.recipe.having(**_UNSHAPED),
        unit="time" if pinned.row_per == "time" else form.unit,
        ways_out=form.ways_out or {},
        from_index=table.from_index,
        origin=origin or Origin(),
        **other_ways,
    )
    return data if reshaping == _UNSHAPED else data.reshaped(**reshaping)


def _as_levels(table: Table, recipe: Recipe) -> Dataset | None:
    return prepare(table, replace(recipe, kind="series")) if are_curves(table, recipe) else None


def reading_kind(recipe: Recipe) -> str | None:
    """The `kind` to `read` with: a recipe that names columns is about a file that has them."""
    roles = (getattr(recipe, name) for name, it in declared(Shaping).items() if it.read is column)
    if any(roles) or recipe.items_from or (recipe.columns and not recipe.view):
        return "table"
    if recipe.kind in ("series", "distances", "graph", "graphs") or recipe.view in (
        "customers",
        "returns",
    ):
        return "table"
    by_view = {
        "baskets": "baskets",
        "ticks": "baskets",
        "journeys": "sequences",
        "cases": "sequences",
    }
    return recipe.kind or by_view.get(str(recipe.view))


def reads_alike(table: Table, recipe: Recipe) -> bool:
    """Whether a table that was read without a kind is also what this recipe would read."""
    if table.lists is None:
        alike = ["table", "events", *["image"] * bool(table.image)]
    else:
        alike = ["sequences", "events"] if isinstance(table.lists, Sequences) else ["baskets"]
    return reading_kind(recipe) in (None, *alike)
