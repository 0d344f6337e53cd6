"""Baskets under a recipe's ranges, groups and hierarchy, and the record that pins those."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.features.bins import learned_ranges
from clusterdeck.engine.features.fitted import DAMAGED_RECIPE
from clusterdeck.engine.features.hierarchy import Hierarchy, with_hierarchy
from clusterdeck.engine.features.items import ColumnItems, column_items, row_baskets
from clusterdeck.engine.features.lasting import lasting_key
from clusterdeck.engine.features.names import spelled_as, unknown_column
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.groups import baskets_of, owners
from clusterdeck.engine.reading.hierarchy import Lineage, read_lineage
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.itemizing import Itemizing
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.running.cache import content_key

NO_HIERARCHY = Problem("item_level needs a hierarchy. Give hierarchy or hierarchy_columns too.")
TWO_HIERARCHIES = Problem("Give hierarchy or hierarchy_columns, not both.")
NO_ITEM_COLUMN = Problem(
    "hierarchy_columns is for lines that have a column with the item. Give a hierarchy file."
)
NO_COLUMNS_TO_CUT = Problem(
    "cuts is for a table whose rows are the baskets, and these have no columns. Leave it out."
)

_AS_SAVED = "The items are those of a saved recipe. A number beyond its ranges joins the nearest."
_ANEW = "The settings differ from the saved recipe's, so the items come from this data."


@dataclass(frozen=True)
class Saved:
    """What `Recipe.saved_items` holds."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "ser_json_inf_nan": "constants"}

    columns: tuple[ColumnItems, ...]
    dropped: tuple[str, ...]
    # Tells whether the settings are still those that this was learned under.
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Origins:
    """Where a data set's items come from."""

    # The columns that give items, if the rows are the baskets.
    fields: list[Field]
    # Any column of the file, which is looked up by `cells`.
    columns: list[str]
    cells: Callable[[str], Field]


def itemized(as_read: Callable[[], Any], origins: Origins, recipe: Recipe) -> Baskets:
    """`as_read` gives the baskets under the default settings."""
    plain: Baskets = as_read()
    baskets, saved = _with_all_items(plain, origins, recipe), _saved(recipe)
    dropped = saved.dropped if saved else _too_common(baskets, recipe.drop_above)
    notices = [_AS_SAVED if saved else _ANEW] * bool(recipe.saved_items and origins.fields)
    if dropped:
        gone = set(dropped)
        items = Levels(baskets.items, pa.array(baskets.names, TEXT))
        items = items.renamed(pa.array([None if n in gone else n for n in baskets.names], TEXT))
        rest = baskets_of("", owners(baskets.starts), len(baskets), items)
        baskets = replace(baskets, starts=rest.starts, items=rest.items, names=rest.names)
        notices.append(
            f"Left out as in over {recipe.drop_above:.4g} of baskets: {listed(dropped)}."
        )
    key = content_key(plain, recipe.itemizing)
    return replace(baskets, key=key, notices=(*baskets.notices, *notices))


def saved_items(as_read: Callable[[], Any], origins: Origins, recipe: Recipe) -> str | None:
    """The text that gives other rows the items that these have."""
    if _saved(recipe):
        return recipe.saved_items
    dropped: tuple[str, ...] = ()
    if recipe.drop_above < 1:
        dropped = _too_common(_with_all_items(as_read(), origins, recipe), recipe.drop_above)
    elif not (origins.fields or recipe.hierarchy):
        return None
    saved = Saved(column_items(origins.fields, recipe), dropped, _fingerprint(recipe))
    return str(_adapter().dump_json(saved, exclude_defaults=True).decode())


def cut_by_rows(rows: Indices, origins: Origins, recipe: Recipe) -> Baskets | None:
    """Every row, with each learned range ending where just `rows` put it. None if none moves.

    The ranges keep their names, by which parameters and filters know them.
    """
    if _saved(recipe) or not origins.fields:
        return None
    own = spelled_as(dict(recipe.cuts), [field.name for field in origins.fields]).values()
    plans, moved, count = list(column_items(origins.fields, recipe)), False, 0
    for at, (plan, field) in enumerate(zip(plans, origins.fields, strict=True)):
        if plan.way != "ranges" or plan.name in own or field.numbers is None:
            continue
        some, count = field.numbers[rows], len(field.numbers)
        if len(np.unique(some := np.sort(some[np.isfinite(some)]))) > recipe.bins:
            highs, _ = learned_ranges(some, recipe.bins, recipe.bin_by)
            # Ties can give another number of ranges, which the names would not fit.
            if len(highs) == len(plan.highs):
                plans[at], moved = replace(plan, highs=highs), True
    if not moved:
        return None
    baskets = row_baskets("", origins.fields, count, recipe, tuple(plans))
    return _with_groups(baskets, origins, recipe)


def _with_all_items(plain: Baskets, origins: Origins, recipe: Recipe) -> Baskets:
    baskets, saved = plain, _saved(recipe)
    if origins.fields:
        plans = saved.columns if saved else None
        baskets = row_baskets("", origins.fields, len(plain), recipe, plans)
        baskets = replace(baskets, traits=plain.traits)
    elif recipe.cuts:
        raise NO_COLUMNS_TO_CUT.error()
    return _with_groups(baskets, origins, recipe)


def _with_groups(baskets: Baskets, origins: Origins, recipe: Recipe) -> Baskets:
    if lineage := _lineage(origins, recipe):
        # A few new baskets may have none of the listed items, and grouping may leave none.
        strict = not (_saved(recipe) or recipe.rare_below)
        hierarchy = Hierarchy.of(lineage, baskets.names, strict=strict)
        return with_hierarchy(baskets, hierarchy, recipe.item_level)
    if recipe.item_level:
        raise NO_HIERARCHY.error()
    return baskets


def _lineage(origins: Origins, recipe: Recipe) -> Lineage | None:
    if not recipe.hierarchy_columns:
        return read_lineage(recipe.hierarchy) if recipe.hierarchy else None
    if recipe.hierarchy:
        raise TWO_HIERARCHIES.error()
    if (item := recipe.item or recipe.event) not in origins.columns:
        raise NO_ITEM_COLUMN.error()
    exact = spelled_as(recipe.hierarchy_columns, origins.columns)
    for name in recipe.hierarchy_columns:
        if name not in exact:
            raise unknown_column(name, "hierarchy_columns", origins.columns)
    return Lineage.of(map(origins.cells, [str(item), *map(exact.__getitem__, sorted(exact))]))


def _too_common(baskets: Baskets, share: float) -> tuple[str, ...]:
    shares = np.bincount(baskets.items, minlength=len(baskets.names)) / max(len(baskets), 1)
    return tuple(baskets.names[code] for code in np.flatnonzero(shares > share))


def _fingerprint(recipe: Recipe) -> str:
    own = declared(Itemizing).keys() - {"saved_items"}
    return lasting_key({name: value for name, value in recipe.settings.items() if name in own})


def _saved(recipe: Recipe) -> Saved | None:
    saved = _read(recipe.saved_items) if recipe.saved_items else None
    return saved if saved and saved.fingerprint == _fingerprint(recipe) else None


@functools.lru_cache(maxsize=4)
def _read(text: str) -> Saved:
    try:
        saved: Saved = _adapter().validate_json(text)
    except ValueError as error:
        raise DAMAGED_RECIPE.error(reason="its saved_items cannot be read") from error
    return saved


@functools.cache
def _adapter() -> Any:
    from pydantic import TypeAdapter  # Deferred to keep start-up fast.

    return TypeAdapter(Saved)
