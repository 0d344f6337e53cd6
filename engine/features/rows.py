"""A table whose rows are the things to compare."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.features import filters
from clusterdeck.engine.features.cells import as_type, is_missing
from clusterdeck.engine.features.columns import (
    CONSTANT,
    LIKE_A_LABEL,
    NO_VALUES,
    Column,
    Part,
    parts,
)
from clusterdeck.engine.features.fitted import Fitted, fingerprint, read_fitted
from clusterdeck.engine.features.handling import Handling
from clusterdeck.engine.features.items import all_ticks, row_baskets
from clusterdeck.engine.features.matrix import Preparer, matched
from clusterdeck.engine.features.names import spelled_as, with_exact_names
from clusterdeck.engine.features.prepared import Dataset, Input, assemble, own_rows
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing

_AS_SAVED = "Prepared by a saved recipe, with the scales and levels of its first data."
_REFITTED = (
    "The settings differ from those of the saved recipe, so scales and levels come from this "
    "data, and its features cannot be compared with those of the first."
)


def from_rows(key: str, table: Table, recipe: Recipe, source: Table | None = None) -> Dataset:
    """Where `table` is a view of `source`, the conditions on the source's columns are met."""
    recipe = with_exact_names(recipe, [field.name for field in table.fields], Preparing)
    fitted = read_fitted(recipe.fitted) if recipe.fitted else None
    pinned = _pinned_parts(table, fitted) if fitted else {}
    saved = fitted if fitted and _still_holds(fitted, recipe, pinned) else None
    if saved:
        table, needed = _typed_as(table, saved)
    else:
        recipe = _with_own_orders(recipe, table)

    done = filters.conditions_on(source, recipe) if source else ()
    undone = recipe.having(where=tuple(text for text in recipe.where if text not in done))
    filters.check_columns(undone, table)
    kept, notices = filters.selection(table, undone)
    kept, unchosen = filters.among_chosen(kept, recipe)
    notices += unchosen
    part = filters.part_of(table, kept, notices, recipe)
    roles = parts(table, part, recipe, pinned)
    used = [at for at, (role, _) in enumerate(roles) if role == "feature"]
    if recipe.impute == "drop" and recipe.kind != "baskets":
        kept, dropped = _complete(kept, [table.fields[at] for at in used])
        part = filters.part_of(table, kept, notices + dropped, recipe)

    handling = Handling(recipe)
    columns = tuple(
        Column(field.name, field.type, role, field.missing, note or handling.note(field))
        for field, (role, note) in zip(part.fields, roles, strict=True)
    )
    features = [part.fields[at] for at in used]
    items, no_items = _items(part, columns, features, recipe)
    rows, preparer = part.rows, None
    builders: dict[Takes, Callable[[], Input]] = {}
    if features and recipe.kind != "baskets":
        if saved:
            features = [part.fields[at] for at in needed]
        else:
            for field in features:
                handling.check(field)
        preparation = saved.preparation if saved else None
        preparer = Preparer(f"{key}:features", part, columns, features, recipe, preparation)
        if rows > 1:
            builders["features"] = preparer.features
    if items:
        builders["baskets"] = partial(row_baskets, f"{key}:baskets", items, rows, recipe)
    if recipe.kind == "baskets":
        names = {field.name for field in items}
        columns = tuple(replace(c, role="item", note="") if c.name in names else c for c in columns)
        data = assemble(key, part, recipe, columns, no_items, rows, builders)
    else:
        said = [_AS_SAVED if saved else _REFITTED] if fitted else []
        said += handling.notices(part.fields, columns)
        data = assemble(key, part, recipe, columns, said, rows, builders)
        data = data.offering(builders, {"baskets": (*part.notices, *no_items)})
    data = replace(data, preparer=preparer, item_columns=tuple(field.name for field in items))
    return data if kept.all() else data.traced(own_rows(table, columns), filters.places_of(kept))


def _with_own_orders(recipe: Recipe, table: Table) -> Recipe:
    """An ordered Categorical is ordered unless the user says otherwise."""
    given = {
        f.name: tuple(dict.fromkeys(filter(None, map(str.strip, f.order))))
        for f in table.fields
        if f.order
    }
    orders = {name: order for name, order in given.items() if len(order) > 1}
    return recipe.having(ordered=tuple((orders | dict(recipe.ordered)).items()))


def _pinned_parts(table: Table, fitted: Fitted) -> dict[str, Part]:
    names = spelled_as([c.name for c in fitted.columns], [field.name for field in table.fields])
    return {names.get(c.name, c.name): (c.role, c.reason) for c in fitted.columns}


def _still_holds(fitted: Fitted, recipe: Recipe, pinned: dict[str, Part]) -> bool:
    """Whether the settings ask for the features that were saved."""
    saved = {name for name, (role, _) in pinned.items() if role == "feature"}
    asked = {*(saved if recipe.columns is None else recipe.columns), *recipe.include, *recipe.text}
    asked -= {*recipe.ignore, *recipe.labels, *recipe.ids}
    # A column that was chosen but empty is no feature.
    asked -= {name for name, (_, reason) in pinned.items() if reason == NO_VALUES}
    return asked == saved and fitted.fingerprint == fingerprint(recipe, list(saved))


def _typed_as(table: Table, saved: Fitted) -> tuple[Table, list[int]]:
    """The table with the saved types, and the places of its features in the saved order."""
    types = [column.type for column in saved.features]
    typed = {f.name: f for f in matched(table.fields, saved.preparation, types)}
    places = {field.name: at for at, field in enumerate(table.fields)}
    fields = [typed.get(field.name, field) for field in table.fields]
    for column in saved.columns:
        if column.role != "feature" and (at := places.get(column.name)) is not None:
            with suppress(InputError):  # It is not used, so it may hold anything.
                fields[at] = as_type(fields[at], column.type, ())
    return replace(table, fields=tuple(fields)), [places[name] for name in typed]


def _complete(kept: Mask, features: list[Field]) -> tuple[Mask, list[str]]:
    """Those of the kept rows that have no gap in a feature, and the notice that counts the rest."""
    complete, gaps = kept.copy(), []
    for field in features:
        if field.missing and (count := int(((missing := is_missing(field)) & kept).sum())):
            complete &= ~missing
            gaps.append(f"{field.name} ({count:,})")
    if not complete.any():
        cause = f"leaving out those with missing values in {listed(gaps)}"
        raise filters.NO_ROWS_LEFT.error(cause=cause)
    gone = counted(int(kept.sum() - complete.sum()), "row")
    return complete, [f"Left out {gone} with missing values: {listed(gaps)}."] if gaps else []


def _items(
    table: Table, columns: tuple[Column, ...], features: list[Field], recipe: Recipe
) -> tuple[list[Field], list[str]]:
    """The columns that give items when rows are baskets, and the notice about the others."""
    spare = []
    if recipe.columns is None:
        # A class makes a fine item, and so does a product that is in every basket.
        constant = any(column.note == CONSTANT for column in columns)
        constant_too = constant and (recipe.kind == "baskets" or all_ticks(features))
        spare = [LIKE_A_LABEL, CONSTANT] if constant_too else [LIKE_A_LABEL]
    gives = [column.role == "feature" or column.note in spare for column in columns]
    unused = [f"{c.name} ({c.note})" for c, so in zip(columns, gives, strict=True) if not so]
    items = [field for field, so in zip(table.fields, gives, strict=True) if so]
    return items, [f"No items come from {listed(unused)}."] if unused else []
