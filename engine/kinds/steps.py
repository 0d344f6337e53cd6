"""Sequences with a column for each step, and baskets with a column for each item."""

from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.items import case_baskets
from clusterdeck.engine.features.prepared import Builders, Dataset, assemble
from clusterdeck.engine.features.rows import from_rows
from clusterdeck.engine.kinds.derived import with_edit_distance
from clusterdeck.engine.kinds.form import Fields, Form, columns_in_roles, fields_of, filled
from clusterdeck.engine.kinds.lists import BASKET_WAYS, NO_ITEMS
from clusterdeck.engine.kinds.role_names import says
from clusterdeck.engine.kinds.roles import could_name
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.groups import baskets_of, sequences_of
from clusterdeck.engine.reading.layout import share_items
from clusterdeck.engine.reading.levels import NO_CATEGORY, Levels, tidied
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe

_FEWEST_STEPS = 3
_JUDGED_ROWS = 200


def timed_steps(fields: Fields) -> tuple[str, ...]:
    """Columns of words that are headed by times, as Jul.93 or step 2, and draw on one stock."""
    timed = [field for field in fields.values() if says("moment", field.name)]
    if len(timed) < _FEWEST_STEPS or any(_has_numbers(field) for field in timed):
        return ()
    return tuple(f.name for f in timed) if 2 * len(_longest_run(timed)) > len(timed) else ()


def likely_steps(fields: Fields) -> tuple[str, ...]:
    """For a user who says that there are steps: numbers may be codes, and headings anything."""
    timed = [name for name, field in fields.items() if says("moment", name) and could_name(field)]
    if len(timed) > 1:
        return tuple(timed)
    run = _longest_run(list(fields.values()))
    return tuple(field.name for field in run) if len(run) >= _FEWEST_STEPS else ()


def item_columns(fields: Fields) -> tuple[str, ...]:
    """Item 1, Item 2 and so on, filled from the left with words that may stand in any."""
    slots = [field for field in fields.values() if says("slot", field.name)]
    if len(slots) < 2 or not all(f.levels or not _has_numbers(f) for f in slots):
        return ()
    first = slice(_JUDGED_ROWS)
    columns = (f.levels.spelled(first).fill_null("").to_pylist() for f in slots if f.levels)
    rows = list(zip(*columns, strict=True))
    lists = [list(filter(None, row)) for row in rows]
    # Answers that share their wording are all of one length, or have gaps anywhere.
    from_left = all(all(row[: len(items)]) for row, items in zip(rows, lists, strict=True))
    listing = from_left and len(set(map(len, lists))) > 1 and share_items(lists)
    return tuple(field.name for field in slots) if listing else ()


def _has_numbers(field: Field) -> bool:
    return field.numbers is not None and field.missing < len(field.numbers)


def _longest_run(fields: list[Field]) -> list[Field]:
    """Of neighbouring columns, each of which shares most of its values with the ones before."""
    seen: set[str] = set()
    run, runs = 0, []
    for field in fields:
        states = set(field.states().names.to_pylist()) if could_name(field) else {field.name}
        if states and 2 * len(states & seen) < max(min(len(states), len(seen)), 1):
            run, seen = run + 1, set()
        seen |= states
        runs.append(run)
    spans = (list(span) for _, span in groupby(zip(runs, fields, strict=True), lambda p: p[0]))
    return [field for _, field in max(spans, key=len, default=[])]


def _infer(table: Table, recipe: Recipe) -> Recipe:
    if recipe.steps is not None:
        return recipe
    fields = fields_of(table, recipe.ignore)
    return filled(recipe, steps=timed_steps(fields) or likely_steps(fields) or None)


def _items(steps: list[Field], count: int) -> tuple[Levels, str]:
    """The cells row by row, and a remark on their spellings."""
    cells = Levels.chained([field.states() for field in steps])
    return tidied(Levels(cells.codes.reshape(-1, count).T.ravel(), cells.names), NO_CATEGORY)


def _sequences(key: str, steps: list[Field], count: int) -> Sequences:
    items, remark = _items(steps, count)
    cells = np.arange(len(items.codes))
    sequences = sequences_of(key, cells // len(steps), count, cells, items)
    notices = [f"Steps: {remark}."] * bool(remark)
    if blank := len(cells) - len(sequences.items):
        notices.append(f"Skipped {counted(blank, 'empty step')}.")
    return replace(sequences, notices=tuple(notices))


def _build(key: str, source: Table, recipe: Recipe) -> Dataset:
    assert recipe.steps
    table = filtered(source, recipe)
    fields, count = fields_of(table), table.rows
    sequences = _sequences(f"{key}:sequences", [fields[name] for name in recipe.steps], count)
    if not sequences.names:
        raise NO_ITEMS.error(name=listed(recipe.steps))
    summary = (
        f"Read as a sequence in each row, of {counted(len(recipe.steps), 'step')} from "
        f"{recipe.steps[0]} to {recipe.steps[-1]}. Other columns are left out; set kind to table "
        "to use them all."
    )
    # As a table, the cases are compared step by step.
    chosen = replace(recipe, kind="table", columns=recipe.columns or recipe.steps)
    rows = from_rows(key, replace(source, notices=(*source.notices, summary)), chosen)
    builders: Builders = {
        "sequences": lambda: sequences,
        **({"features": partial(rows.take, "features")} if "features" in rows.offers else {}),
        "baskets": partial(case_baskets, f"{key}:baskets", sequences),
    }
    pinned = replace(rows.recipe, kind=recipe.kind, columns=recipe.columns)
    data = replace(
        rows, kind="sequences", recipe=pinned, notices=(*table.notices, summary), item_columns=()
    )
    data = data.offering(builders, {"features": rows.notices})
    return with_edit_distance(data) if len(rows) == count else data


def _infer_items(table: Table, recipe: Recipe) -> Recipe:
    return filled(recipe, steps=item_columns(fields_of(table, recipe.ignore)) or None)


def _build_items(key: str, source: Table, recipe: Recipe) -> Dataset:
    assert recipe.steps
    table = filtered(source, recipe)
    fields, count = fields_of(table), table.rows
    items, remark = _items([fields[name] for name in recipe.steps], count)
    if not len(items.names):
        raise NO_ITEMS.error(name=listed(recipe.steps))
    baskets = baskets_of(f"{key}:baskets", np.arange(count).repeat(len(recipe.steps)), count, items)
    summary = (
        f"Read as a basket in each row, of the items in {listed(recipe.steps)}. Set kind to table "
        "if the columns mean different things."
    )
    columns = tuple(
        replace(column, role="item", note="") if column.name in recipe.steps else column
        for column in columns_in_roles(table, recipe, ())
    )
    notices = [summary, *[f"Items: {remark}."] * bool(remark)]
    return assemble(key, table, recipe, columns, notices, count, {"baskets": lambda: baskets})


ITEM_COLUMNS = Form("basket", ("steps",), _build_items, _infer_items, 1, BASKET_WAYS)
STEPS = Form(
    "case",
    ("steps",),
    _build,
    _infer,
    needed=1,
    ways_out={"features": "Set view to cases for a count of each event."},
)
