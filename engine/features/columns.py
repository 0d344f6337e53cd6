"""Which columns of a table are features, and why the others are not."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.features.names import may_say_id, says_id, says_label
from clusterdeck.engine.reading.fields import Field, Type
from clusterdeck.engine.reading.numbers import is_whole
from clusterdeck.engine.reading.table import Table, unique_names
from clusterdeck.engine.recipe import Recipe

Role = Literal[
    "feature", "label", "id", "ignored", "basket", "item", "case", "event", "time", "customer",
    "quantity", "price", "amount", "step", "series", "value", "source_node", "target_node",
    "link_weight", "graph_id", "source_label", "target_label", "link_label",
]  # fmt: skip
# A role, and the reason for it unless it is a feature.
Part = tuple[Role, str]

CONSTANT = "the same in every row"
LIKE_A_LABEL = "named like a class, so kept for comparison only"
NO_VALUES = "no values"
_ROW_NUMBER = "counts the rows"
_FREE_TEXT = "free text"
_ALL_DIFFERENT = "differs in every row"
_FEATURE: Part = "feature", ""
_CHOSEN: dict[str, Part] = {
    "labels": ("label", "kept for comparison only"),
    "ids": ("id", "chosen as an id"),
    "ignore": ("ignored", "not chosen"),
}
# The reasons that the user gave, and need not be told.
ASKED_FOR = frozenset(note for _, note in _CHOSEN.values())
_MARKED = {
    "feature": "",
    "label": "marked as the class, so kept for comparison only",
    "id": "names the rows",
    "ignored": "marked as an aside",
}
_UNNAMED = re.compile(r"column \d+|Unnamed: \d+").fullmatch
# Among fewer rows, counts differ by chance.
_FEWEST_IDS = 20
_LONG_NUMBER = 10_000
_PROBE = 60
_WORDS_OF_PROSE = 4


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: Type
    role: Role
    missing: int
    # Why it is left out, or how it is handled.
    note: str


def parts(whole: Table, kept: Table, recipe: Recipe, pinned: Mapping[str, Part]) -> list[Part]:
    """Each column's role: as the user chose, else as a saved recipe has it, else as inferred."""
    inferred = _inferred(whole, kept)
    chosen = dict.fromkeys((*(recipe.columns or ()), *recipe.include, *recipe.text), _FEATURE)
    for setting, part in reversed(_CHOSEN.items()):
        chosen |= dict.fromkeys(getattr(recipe, setting), part)
    found: list[Part] = []
    for field, part in zip(kept.fields, inferred, strict=True):
        if pinned:
            unknown: Part = ("ignored", "not in the saved recipe") if part == _FEATURE else part
            part = pinned.get(field.name, unknown)
        if recipe.columns is not None and part == _FEATURE:
            part = _CHOSEN["ignore"]
        part = chosen.get(field.name, part)
        empty = field.missing == kept.rows and pinned.get(field.name) != _FEATURE
        found.append(("ignored", NO_VALUES) if empty and part == _FEATURE else part)
    return found


def _inferred(whole: Table, kept: Table) -> list[Part]:
    """Whatever the settings, so that a choice about one column moves no other."""
    marked, found = dict(whole.marked), list[Part]()
    for field, part in zip(whole.fields, kept.fields, strict=True):
        if role := marked.get(field.name):
            found.append((cast("Role", role), _MARKED[role]))
        elif part.missing == kept.rows:
            found.append(("ignored", NO_VALUES))
        elif whole.bare:
            found.append(_FEATURE)
        else:
            # A row number is one still when a filter has left gaps in it.
            constant: Part | None = ("ignored", CONSTANT) if _is_constant(part) else None
            found.append(_left_out(field, whole) or constant or _FEATURE)
    if _FEATURE not in found:
        for at in _last_resort(whole.fields, found):
            found[at] = _FEATURE
    return found


def _last_resort(fields: tuple[Field, ...], found: list[Part]) -> list[int]:
    """With nothing else to go on, a column that looks uninformative is still what was meant."""

    def having(*notes: str) -> list[int]:
        return [at for at, (_, note) in enumerate(found) if note in notes]

    texts = having(_FREE_TEXT, _ALL_DIFFERENT)
    alone = len(texts) == 1 and all(role != "ignored" or n == _FREE_TEXT for role, n in found)
    return (
        [at for at in texts if alone or _is_prose(fields[at])]
        or having(_ROW_NUMBER)
        or [at for at in having(CONSTANT) if fields[at].type == "numeric"]
    )


def _left_out(field: Field, table: Table) -> Part | None:
    rows = table.rows
    if says_label(field.name):
        return "label", LIKE_A_LABEL
    if says_id(field.name):
        return "id", "named like an id"
    if _is_margin_note(field, table):
        return "ignored", "a few cells without a heading"
    if field.type == "date":
        return "ignored", "a date or time"
    if field.type == "text":
        assert field.levels is not None
        distinct = len(field.levels.names) == rows and not _is_prose(field)
        return ("id", _ALL_DIFFERENT) if distinct else ("ignored", _FREE_TEXT)
    if (numbers := field.numbers) is None:
        return None
    if counts_rows(numbers):
        return "id", _ROW_NUMBER
    if may_say_id(field.name) and _are_serial_numbers(numbers):
        return "id", "named like an id"
    return ("id", "row names, under an empty header") if _is_saved_index(field, table) else None


def counts_rows(numbers: Vector) -> bool:
    first = float(numbers[0])
    spans = len(numbers) > 2 and first in (0, 1) and numbers[-1] == first + len(numbers) - 1
    return bool(spans and (np.diff(numbers) == 1).all())


def _are_serial_numbers(numbers: Vector) -> bool:
    """Long ones that hardly repeat, or short ones that never do though they lie close together."""
    known = numbers[np.isfinite(numbers)]
    if len(known) < _FEWEST_IDS or not is_whole(known):
        return False
    distinct = len(pd.unique(known))
    if known.min() >= _LONG_NUMBER:
        return distinct > 0.9 * len(known)
    return distinct == len(known) and bool(known.min() >= 0 and known.max() < 5 * len(known))


def _is_margin_note(field: Field, table: Table) -> bool:
    """As people write beside a table in a spreadsheet."""
    unnamed = _UNNAMED(field.name) and 2 * field.missing > table.rows
    return bool(unnamed) and not all(_UNNAMED(each.name) for each in table.fields[:2])


def _is_constant(field: Field) -> bool:
    if field.levels is not None:
        return len(field.levels.names) == 1 and not field.missing
    if field.numbers is None:
        return False
    low, high = field.extent
    return not low < high


def _is_prose(field: Field) -> bool:
    assert field.levels is not None
    names = field.levels.names
    probe = names[:: max(1, len(names) // _PROBE)].to_pylist()
    return sum(len(cell.split()) for cell in probe) >= _WORDS_OF_PROSE * len(probe)


def _is_saved_index(field: Field, table: Table) -> bool:
    """pandas and R write the row names first, and keep them when rows are sorted or filtered."""
    if field is not table.fields[0]:
        return False
    first, second = unique_names(["", ""])
    if field.name != first or any(other.name == second for other in table.fields):
        return False
    named = field.is_integral and len(table.fields) > 1
    return named and len(field.as_written().names) == table.rows
