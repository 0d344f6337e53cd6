"""Conditions on rows, such as "price > 0". They are parsed, and never run as code."""

import csv
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Indices, Mask, Vector
from clusterdeck.engine.features.cells import at_rows, is_missing, levels_of, numbers_of, positions
from clusterdeck.engine.features.names import spelled_as, unknown_column
from clusterdeck.engine.features.numbers import raw_numbers
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.dates import DAY, instants, is_date
from clusterdeck.engine.reading.fields import EXACT_BELOW, Field
from clusterdeck.engine.reading.levels import TEXT, Levels, mask
from clusterdeck.engine.reading.numbers import is_number, written_numbers
from clusterdeck.engine.reading.table import LazyFrame, Table
from clusterdeck.engine.reading.wording import counted, quoted
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.row_numbers import row_runs
from clusterdeck.engine.running.cache import content_key

BAD_CONDITION = Problem(
    "Cannot read the condition {text}. Write a column, a comparison and a value, as in "
    "price > 0, Country != France, name contains tea, size in (S, M) or age is missing."
)
BAD_VALUE = Problem("{name} cannot be compared with {value}: {reason}.")
NO_ROWS_LEFT = Problem("No row is left by {cause}. Change it, or take it away.")
NO_SUCH_ROW = Problem("only_rows names row {row:,}, but the rows run from 0 to {last:,}.")

_LONGEST = 10_000
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SPELLINGS = {
    "==": "=",
    "is": "=",
    "≤": "<=",
    "≥": ">=",
    "!=": "not =",
    "<>": "not =",
    "≠": "not =",
}
_SEARCHES = {"contain": pc.match_substring, "start": pc.starts_with, "end": pc.ends_with}
_COMPARISONS = re.compile(
    r"[<>=!]=|<>|[<>=≤≥≠]|(?<=\s)(?:is\s+)?(?P<no>(?:does\s+)?not\s+)?"
    r"(?:(?P<word>missing$|in(?=[\s(\[])|contain(?=s?\s))s?|(?P<end>start|end)s?\s+with\b)"
    r"|(?<=\s)is(?P<isnt>\s+not)?(?=\s)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Condition:
    column: str
    comparison: str
    negated: bool
    value: str


@dataclass(frozen=True, slots=True, eq=False)
class Verdicts:
    """A condition on one column, and the rows that meet it."""

    text: str
    field: Field
    met: Mask
    # Where it compares numbers, or dates in days, by <, <=, > or >=.
    bound: float | None


def verdicts(fields: Sequence[Field], recipe: Recipe) -> Iterator[Verdicts]:
    """For each of `recipe.where` that names one of these columns."""
    for text in recipe.where:
        if condition := _parsed(text, fields):
            field = next(field for field in fields if field.name == condition.column)
            met = _met(field, condition, recipe) != condition.negated
            bounded = condition.comparison in _ORDERINGS and field.levels is None and met.any()
            bound = _measured(field, _unquoted(condition.value), recipe)[1] if bounded else None
            yield Verdicts(text, field, met, bound)


def conditions_on(table: Table, recipe: Recipe) -> tuple[str, ...]:
    """Those of `recipe.where` that name a column of this table."""
    return tuple(text for text in recipe.where if _parsed(text, table.fields))


def check_columns(recipe: Recipe, table: Table) -> None:
    """Refuse a condition on a column that the table lacks."""
    for text in recipe.where:
        if not _parsed(text, table.fields):
            names = [field.name for field in table.fields]
            raise unknown_column(next(_readings(text)).column, "where", names)


def filtered(table: Table, recipe: Recipe) -> Table:
    """The rows that meet the conditions on this table's columns, under their old index."""
    if not recipe.where:
        return table
    kept, notices = selection(table, recipe)
    return part_of(table, kept, notices, recipe)


def places(table: Table, recipe: Recipe) -> Indices:
    """For each row, its row in `filtered(table, recipe)`, or -1."""
    return places_of(selection(table, recipe)[0])


def places_of(kept: Mask) -> Indices:
    return np.where(kept, np.cumsum(kept) - 1, -1)


def selection(table: Table, recipe: Recipe) -> tuple[Mask, list[str]]:
    """The rows to keep, and a count of the others for each condition in turn."""
    kept, notices = np.ones(table.rows, dtype=bool), []
    for each in verdicts(table.fields, recipe):
        gone = counted(int((kept & ~each.met).sum()), "row")
        notices.append(f"Left out {gone} by the condition {quoted(each.text)}.")
        kept &= each.met
        if not kept.any():
            raise NO_ROWS_LEFT.error(cause=f"the condition {quoted(each.text)}")
    return kept, notices


def among_chosen(kept: Mask, recipe: Recipe) -> tuple[Mask, list[str]]:
    """Those of the kept rows that `recipe.only_rows` names, and the notice that counts the rest."""
    if not recipe.only_rows:
        return kept, []
    chosen = np.zeros_like(kept)
    for first, last in row_runs(recipe.only_rows):
        if last >= len(kept):
            raise NO_SUCH_ROW.error(row=last, last=len(kept) - 1)
        chosen[first : last + 1] = kept[first : last + 1]
    if not chosen.any():
        raise NO_ROWS_LEFT.error(cause="only_rows")
    gone = counted(int(kept.sum() - chosen.sum()), "row")
    return chosen, [f"Left out {gone} that only_rows does not name."]


def part_of(table: Table, kept: Mask, notices: list[str], recipe: Recipe) -> Table:
    if notices:
        table = replace(table, notices=(*table.notices, *notices))
    if kept.all():
        return table
    rows = np.flatnonzero(kept)
    fields = tuple(at_rows(field, rows, recipe.date_order) for field in table.fields)
    key = content_key(table, kept)
    return replace(
        table, key=key, shown=LazyFrame.of(table.frame.iloc[rows]), fields=fields, image=None
    )


def _readings(text: str) -> Iterator[_Condition]:
    """Every way to split it, since a column's name may hold a sign or a word such as "in"."""
    text = text.strip()
    for found in _COMPARISONS.finditer(text if len(text) <= _LONGEST else ""):
        name, value = _unquoted(text[: found.start()]), text[found.end() :].strip()
        sign = "!=" if found["isnt"] else found[0].lower()
        negated, _, comparison = _SPELLINGS.get(sign, sign).rpartition(" ")
        if word := found["word"] or found["end"]:
            negated, comparison = found["no"], word.lower()
        if name and (value or comparison == "missing"):
            yield _Condition(name, comparison, bool(negated), value)


def _parsed(text: str, fields: Sequence[Field]) -> _Condition | None:
    readings = list(_readings(text))
    if not readings:
        raise BAD_CONDITION.error(text=quoted(text))
    names = spelled_as([each.column for each in readings], [field.name for field in fields])
    known = [each for each in readings if each.column in names]
    # "size in cm > 3" is about the column "size in cm", even where there is one called "size".
    exact = [each for each in known if each.column == names[each.column]]
    chosen = exact[-1] if exact else next(iter(known), None)
    return chosen and replace(chosen, column=names[chosen.column])


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in ("''", '""', "``", "“”") else text


def _met(field: Field, condition: _Condition, recipe: Recipe) -> Mask:
    comparison, value = condition.comparison, _unquoted(condition.value)
    missing = is_missing(field)
    if comparison == "missing":
        return missing
    # An empty column shows no type, so no value can be wrong for it.
    if missing.all():
        return ~missing
    if comparison in _SEARCHES:
        written = field.as_written()
        return _rows(written, mask(_SEARCHES[comparison](written.names, value, ignore_case=True)))
    if comparison in _ORDERINGS:
        cells, bound = _measured(field, value, recipe)
        return np.asarray(_ORDERINGS[comparison](cells, bound))
    values = [value]
    if comparison == "in":
        inside = re.sub(r"^\((.*)\)$|^\[(.*)\]$", r"\1\2", " ".join(condition.value.split()))
        values = [_unquoted(each) for each in next(csv.reader([inside], skipinitialspace=True), [])]
    met = np.zeros_like(missing)
    named = [each for each in values if _is_name(field, each)]
    if named:
        met |= _rows(levels_of(field), positions(levels_of(field), named) >= 0)
        met |= _rows(written := field.as_written(), positions(written, named) >= 0)
    for each in set(values) - set(named):
        met |= np.equal(*_measured(field, each, recipe))
    return met


def _rows(levels: Levels, chosen: Mask) -> Mask:
    return np.append(chosen, False).take(levels.codes)


def _is_name(field: Field, value: str) -> bool:
    """Among numbers that are ids there may be words, and more digits than a float holds."""
    if field.type == "numeric" and field.written is not None:
        return not is_number(value) or (value.isdigit() and float(value) >= EXACT_BELOW)
    return field.levels is not None


def _measured(field: Field, value: str, recipe: Recipe) -> tuple[Vector, float]:
    """The cells and the value on one axis."""

    def refused(reason: str) -> Exception:
        return BAD_VALUE.error(name=field.name, value=quoted(value), reason=reason)

    cell = pa.array([value], TEXT)
    if field.levels is not None:
        order = dict(recipe.ordered).get(field.name, field.order)
        if (place := positions(Levels.of(cell), order)[0]) < 0:
            raise refused("it has no order that holds this level. Use = or in, or set ordered")
        return raw_numbers(field, order, None), place
    cells = numbers_of(field, recipe.date_order)
    if field.type == "numeric":
        if not is_number(value):
            raise refused("it holds numbers. Give one number, and each condition on its own")
        return cells, written_numbers(cell, ".").values[0]
    moment = instants(cell, field.name, recipe.date_order) if is_date(value) else None
    whole = ":" in value or len(re.findall(r"\d+|[^\W\d]{3,}", value)) > 2
    if moment is None or not whole or np.isnan(moment.values[0]) or moment.swapped is not None:
        raise refused("it holds dates. Write the date as 2024-01-31, or a time as 09:30")
    if ":" not in value:  # A day takes in all its hours.
        return np.floor(cells), moment.values[0] / DAY
    cells = np.rint(cells * (DAY / 1000)) * 1000
    return cells % DAY if re.match(r"\d\d?:", value) else cells, moment.values[0]
