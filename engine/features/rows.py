"""A table whose rows are the things to compare."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from clusterdeck.engine.features.columns import (
    CONSTANT,
    LIKE_A_LABEL,
    column_notices,
    table_columns,
)
from clusterdeck.engine.features.items import all_ticks, row_baskets
from clusterdeck.engine.features.matrix import build_features
from clusterdeck.engine.features.prepared import Dataset, Input, assemble
from clusterdeck.engine.method import Takes
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe


def from_rows(key: str, table: Table, recipe: Recipe) -> Dataset:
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
        return assemble(key, table, recipe, columns, no_items, rows, builders)
    data = assemble(key, table, recipe, columns, column_notices(table, columns), rows, builders)
    return replace(data, _notices_as={"baskets": (*table.notices, *no_items)})
