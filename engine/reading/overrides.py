"""The user's codes for missing and column types, applied to a table from any source."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.reading.fields import Field, Type, shown, text_field
from clusterdeck.engine.reading.groups import baskets_of, owners, sequences_of
from clusterdeck.engine.reading.levels import TEXT, Levels, Text, as_column, mask
from clusterdeck.engine.reading.numbers import Mark, written_numbers
from clusterdeck.engine.reading.retyping import retyped, written
from clusterdeck.engine.reading.table import LazyFrame, Table
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe.reading import DECIMAL_MARKS, Reading
from clusterdeck.engine.running.cache import content_key


def with_overrides(table: Table, how: Reading) -> Table:
    if not (how.missing or how.types):
        return table
    key = content_key(table.key, how.missing, how.types)
    if table.lists is not None:
        lists, count = _without_items(key, table.lists, how.missing)
        notices = [f"Left out {counted(count, 'item')} declared as missing."] * bool(how.missing)
        return replace(table, key=key, lists=lists, notices=(*table.notices, *notices))

    decimal = table.guess("decimal")
    mark = Mark(DECIMAL_MARKS[(decimal and decimal.value) or "point"], given=bool(how.decimal))
    names = [field.name for field in table.fields]
    types = {_column(name, names) or name: cast("Type", type) for name, type in how.types}
    codes = [_scoped(code, names) for code in how.missing]
    frame, fields, blanked = table.frame.copy(deep=False), [], []
    for field in table.fields:
        before, own = field, [code for scope, code in codes if scope in (None, field.name)]
        if own and (gaps := _gaps(field, own, mark)).any():
            field = _blanked(field, gaps, mark)
            blanked.append(f"{field.name} ({int(gaps.sum()):,})")
            changed = field.type != before.type or before.strays
            column = shown(field, field.text) if changed else frame[field.name].mask(gaps)
            frame[field.name] = column
        if field.name in types:
            field = retyped(field, types[field.name], mark=mark)
            if field.levels is not None and before.type == "numeric" and before.text is not None:
                frame[field.name] = as_column(field.text)
        if field is not before:
            spelled = written(before) if before.spelled is None else before.spelled
            field = replace(field, heading=before.heading, spelled=spelled)
        fields.append(field)
    notices = []
    if how.missing:
        found = listed(blanked) or "no cell has it"
        notices.append(f"Read {listed(how.missing)} as missing: {found}.")
    if unknown := listed(name for name in types if name not in names):
        notices.append(f"types names columns that the data does not have: {unknown}.")
    said = (*table.notices, *notices)
    return replace(table, key=key, shown=LazyFrame.of(frame), fields=tuple(fields), notices=said)


def _column(name: str, names: Sequence[str]) -> str | None:
    alike = (each for each in names if each.strip().casefold() == name.strip().casefold())
    return name if name in names else next(alike, None)


def _scoped(code: str, names: Sequence[str]) -> tuple[str | None, str]:
    """As "age=-1", a code holds for one column alone."""
    name, sign, value = code.rpartition("=")
    column = _column(name, names) if sign else None
    return column, code if column is None else value


def _coded(text: Text, codes: Sequence[str]) -> Mask:
    def plain(cells: Text) -> Text:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
        return pc.replace_substring_regex(cells, r"^(-?\d+)[.,]00?$", r"\1")

    levels = Levels.of(text)
    found = mask(pc.is_in(plain(levels.names), plain(pa.array(codes, TEXT))))
    return np.append(found, False).take(levels.codes)


def _gaps(field: Field, codes: Sequence[str], mark: Mark) -> Mask:
    if field.type != "numeric":
        return _coded(written(field), codes)
    assert field.numbers is not None
    values = np.array([_number(code, mark) for code in codes])
    # -999.9 is another number once it has been stored in 32 bits.
    with np.errstate(over="ignore"):
        values = np.append(values, values[values != np.floor(values)].astype(np.float32))
    gaps = np.isin(field.numbers, values)
    return gaps if field.text is None else gaps | _coded(field.text, codes)


def _number(code: str, mark: Mark) -> float:
    with suppress(ValueError):
        return float(code)
    return float(written_numbers(pa.array([code], TEXT), Mark(mark.sign)).values[0])


def _blanked(field: Field, gaps: Mask, mark: Mark) -> Field:
    text = None if field.written is None else pc.if_else(gaps, None, field.text)
    if field.numbers is not None and not field.strays:
        numbers = np.where(gaps, np.nan, field.numbers)
        return replace(field, numbers=numbers, written=text, missing=int(np.isnan(numbers).sum()))
    if field.levels is not None and (field.declared or field.lists):
        codes = np.where(gaps, np.int32(-1), field.levels.codes)
        levels = Levels(codes, field.levels.names).used()
        return replace(field, written=text, levels=levels, missing=int((codes < 0).sum()))
    # Without the codes, the other cells may turn out to be numbers or dates.
    fresh = text_field(field.name, text, mark)
    return retyped(fresh, field.type, text, mark) if field.declared else fresh


def _without_items(
    key: str, lists: Baskets | Sequences, codes: Sequence[str]
) -> tuple[Baskets | Sequences, int]:
    names = pa.array(lists.names, TEXT)
    items = Levels(lists.items, names).renamed(pc.if_else(_coded(names, codes), None, names))
    count = int((items.codes < 0).sum())
    if isinstance(lists, Baskets):
        return baskets_of(key, owners(lists.starts), len(lists), items), count
    cases, elements = owners(lists.case_starts), owners(lists.element_starts)
    return sequences_of(key, cases, len(lists), elements, items), count
