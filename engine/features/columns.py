"""Which columns of a table are features, and why the others are not."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from clusterdeck.engine.features.matrix import MAX_LEVELS
from clusterdeck.engine.features.names import says_id, says_label
from clusterdeck.engine.reading.fields import Field, Type
from clusterdeck.engine.reading.numbers import is_whole
from clusterdeck.engine.reading.table import Table, unique_names
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe

Role = Literal["feature", "label", "id", "ignored", "basket", "item", "case", "event", "time"]

CONSTANT = "the same in every row"
LIKE_A_LABEL = "named like a class, so kept for comparison only"
_NO_VALUES = "no values"
_ROW_NUMBER = "counts the rows"
_NOT_CHOSEN = "not chosen"
_COMPARISON = "kept for comparison only"
_MOST_REMARKS = 3


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: Type
    role: Role
    missing: int
    # Why it is left out, or how it is handled.
    note: str


def table_columns(table: Table, recipe: Recipe) -> tuple[Column, ...]:
    roles = [_role(field, table, recipe) for field in table.fields]
    # With nothing else to go on, a column that looks uninformative is still what was meant.
    for spare in (_ROW_NUMBER, CONSTANT):
        if not any(role == "feature" for role, _ in roles):
            roles = [
                ("feature", "") if note == spare and field.type == "numeric" else (role, note)
                for field, (role, note) in zip(table.fields, roles, strict=True)
            ]
    return tuple(
        Column(field.name, field.type, role, field.missing, note or _handling(field, recipe))
        for field, (role, note) in zip(table.fields, roles, strict=True)
    )


def _role(field: Field, table: Table, recipe: Recipe) -> tuple[Role, str]:
    if field.name in recipe.labels:
        return "label", _COMPARISON
    if field.name in recipe.ignore:
        return "ignored", _NOT_CHOSEN
    if field.missing == len(table.frame):
        return "ignored", _NO_VALUES
    if field.name in (recipe.columns or ()) or (table.bare and recipe.columns is None):
        return "feature", ""
    if says_label(field.name):
        return "label", LIKE_A_LABEL if recipe.columns is None else _COMPARISON
    role, note = _inferred_role(field, len(table.frame))
    if role == "feature" and _is_saved_index(field, table):
        role, note = "id", "row names, under an empty header"
    if recipe.columns is not None:
        return "id" if role == "id" else "ignored", _NOT_CHOSEN
    return role, note


def _is_saved_index(field: Field, table: Table) -> bool:
    """pandas and R write the row names first, and keep them when rows are sorted or filtered."""
    first, second = unique_names(["", ""])
    if field.name != first or any(other.name == second for other in table.fields):
        return False
    whole = field.numbers is not None and is_whole(field.numbers)
    return whole and len(table.fields) > 1 and len(field.as_written().names) == len(table.frame)


def _inferred_role(field: Field, rows: int) -> tuple[Role, str]:
    if says_id(field.name):
        return "id", "named like an id"
    if field.type == "date":
        return "ignored", "a date or time"
    if field.levels is not None:
        distinct = len(field.levels.names)
        if field.type == "text":
            return ("id", "differs in every row") if distinct == rows else ("ignored", "free text")
        return ("ignored", CONSTANT) if distinct == 1 and not field.missing else ("feature", "")
    assert field.numbers is not None
    numbers = field.numbers
    if np.fmin.reduce(numbers) == np.fmax.reduce(numbers):
        return "ignored", CONSTANT
    counts = rows > 2 and numbers[0] in (0, 1) and numbers[-1] == numbers[0] + rows - 1
    if counts and np.array_equal(numbers, numbers[0] + np.arange(rows)):
        return "id", _ROW_NUMBER
    return "feature", ""


def _handling(field: Field, recipe: Recipe) -> str:
    if field.levels is not None:
        count = len(field.levels.names)
        grouped = f", all but the {MAX_LEVELS} most frequent grouped" if count > MAX_LEVELS else ""
        return "; ".join(
            filter(None, [f"one-hot, {counted(count, 'level')}{grouped}", field.remark])
        )
    steps = {
        field.remark: field.remark,
        "as days": field.type == "date",
        "logged": field.name in recipe.log,
        f"{field.missing:,} missing filled with the median": field.missing,
    }
    return "; ".join(step for step, applies in steps.items() if applies)


def column_notices(table: Table, columns: tuple[Column, ...]) -> list[str]:
    """What was left out unasked, and what is done to the features."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    remarks = []
    for field, column in zip(table.fields, columns, strict=True):
        if column.role != "feature":
            if column.note not in (_NOT_CHOSEN, _COMPARISON):
                found[f"Not clustered ({column.note})"].append(column.name)
            continue
        if field.remark:
            remarks.append(f"{column.name}: {field.remark}.")
        counts = {}
        if field.levels is None:
            counts["Missing numbers are filled with the column's median"] = field.missing
            if field.numbers is not None:
                infinite = int(np.isinf(field.numbers).sum())
                counts["Infinite values are set to the column's finite extremes"] = infinite
        else:
            found["Categories are clustered as one-hot columns"].append(column.name)
            counts["Missing categories are clustered as a level of their own"] = field.missing
            counts["Rare levels are clustered as one"] = len(field.levels.names) - MAX_LEVELS
        for heading, count in counts.items():
            if count > 0:
                found[heading].append(f"{column.name} ({count:,})")
    if len(remarks) > _MOST_REMARKS:
        rest = counted(len(remarks) - _MOST_REMARKS, "more column")
        remarks[_MOST_REMARKS:] = [
            f"See the notes on the columns for remarks like these on {rest}."
        ]
    return [*(f"{heading}: {listed(entries)}." for heading, entries in found.items()), *remarks]
