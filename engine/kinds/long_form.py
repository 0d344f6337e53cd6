"""Rows that come in groups: the lines of a basket, a customer, a case or a series."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Vector, sorted_set
from clusterdeck.engine.features.ranks import order_codes, ranks
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import (
    NO_VALUE,
    Levels,
    Text,
    matches,
    tidied,
    without,
)
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, skipped

NOTHING_USABLE = Problem("No row is left: {reasons} Choose other columns, or other settings.")

_PROBE = 5000
_MOST_MIXED = 0.01


@dataclass(frozen=True, slots=True, eq=False)
class Groups:
    """Row `rows[i]` is in group `group[i]`. The other rows are in none, as `notices` says."""

    rows: Indices
    group: Indices
    count: int
    notices: tuple[str, ...]

    def places(self, length: int) -> Indices:
        """For each of the table's `length` rows, its group or -1."""
        if length == len(self.rows):
            return self.group
        places = np.full(length, -1)
        places[self.rows] = self.group
        return places

    def members(self, values: Array) -> Array:
        """Of a value for each of the table's rows, those of `rows`."""
        return values if len(values) == len(self.rows) else values[self.rows]

    def firsts(self) -> Indices:
        """The first row of each group."""
        first = np.full(self.count, self.rows[-1])
        np.minimum.at(first, self.group, self.rows)
        return first

    def extreme(self, pick: np.ufunc, values: Vector) -> Vector:
        """With `np.fmin` or `np.fmax`: of each group's known values, or else NaN."""
        found = np.full(self.count, np.nan)
        pick.at(found, self.group, self.members(values))
        return found


def grouped(field: Field, gaps: Mapping[str, Mask]) -> Groups:
    """The rows that have an id in `field` and are in none of `gaps`, which are keyed by why."""
    return grouped_codes(field.name, *id_codes(field), gaps)


def grouped_codes(name: str, codes: Array, notices: list[str], gaps: Mapping[str, Mask]) -> Groups:
    usable, left_out = usable_rows({f"with no {name}": codes < 0, **gaps})
    rows = np.flatnonzero(usable)
    group, count = ranks(codes if len(rows) == len(codes) else codes[rows])
    return Groups(rows, group, count, (*notices, *left_out))


def id_codes(field: Field) -> tuple[Array, list[str]]:
    """Small numbers in the order of the ids, with -1 for none. Not all of them need occur."""
    if field.written is None and field.numbers is not None:
        return order_codes(field.numbers), []
    ids, notices = ids_of(field)
    return ids.codes, notices


def count_ids(field: Field) -> int:
    if field.levels is not None:
        return len(field.levels.names)
    return ranks(id_codes(field)[0])[1]


def count_pairs(one: Codes, other: Codes) -> int:
    return len(pd.unique((one.astype(np.int64) << 32) + other))


def varies_within(groups: Codes, field: Field) -> bool:
    return count_pairs(groups, field.as_written().codes) > len(pd.unique(groups))


def kept_of(kept: Mask) -> Indices | slice:
    """To index with, which copies nothing where all are kept."""
    return slice(None) if kept.all() else np.flatnonzero(kept)


def usable_rows(gaps: Mapping[str, Mask]) -> tuple[Mask, list[str]]:
    """Each row that is left out is counted once, under the first reason that it meets."""
    usable, notices = np.ones(len(next(iter(gaps.values()))), dtype=bool), []
    for why, gap in gaps.items():
        if count := int(np.count_nonzero(usable & gap)):
            notices += skipped(count, "row", why)
            usable &= ~gap
    if not usable.any():
        raise NOTHING_USABLE.error(reasons=" ".join(notices))
    return usable, notices


def ids_of(field: Field) -> tuple[Levels, list[str]]:
    """Ids are never merged or read as numbers: 007 is not 7."""
    levels = field.as_written()
    if field.written is None:
        return levels, []
    levels = levels.renamed(without(levels.names, tuple(set(NO_VALUE) - {"na"})))
    at = pc.index(levels.names, "NA").as_py()
    if at < 0:
        return levels, []
    # NA is a fair id, except among numbers where it is far more frequent than any of them.
    counts = levels.counts()
    if field.type == "numeric" and counts[at] > 2 * np.delete(counts, at).max(initial=0):
        return levels.renamed(without(levels.names, ("na",))), []
    return levels, [f"NA is read as an id in {field.name} ({counted(int(counts[at]), 'row')})."]


def names_merged(names: Levels) -> tuple[Levels, list[str]]:
    """Words that differ only in case or the like are one name. Codes with digits are left alone."""
    if matches(names.names, r"\d").sum() > len(names.names) / 2:
        return names, []
    merged, remark = tidied(names, ())
    return merged, [f"Names: {remark}."] * bool(remark)


def items_of(name: str, written: Levels) -> tuple[Levels, list[str]]:
    levels, remark = tidied(written, NO_VALUE)
    return levels, [f"{name}: {remark}."] * bool(remark)


def id_column(names: Text) -> "pd.Series[Any]":
    """Numbers stay numbers, unless that would change how one is written."""
    plain = matches(names, r"^(?:0|[1-9]\d{0,14})$").all()
    column: pd.Series[Any] = (names.cast(pa.int64()) if plain else names).to_pandas()
    return column


def group_names(table: Table, field: Field, groups: Groups) -> "pd.Series[str]":
    """The id of each group, as the user's own table shows it."""
    first = groups.firsts()
    if field.written is None:
        return table.frame[field.name].iloc[first].reset_index(drop=True)
    names: pd.Series[str] = pc.utf8_trim_whitespace(field.text_at(first)).to_pandas()
    return names


def group_facts(table: Table, groups: Groups, besides: Iterable[str | None]) -> pd.DataFrame:
    """A row per group, with the columns that have one value within each."""
    taken, facts = set(besides), {}
    for field in table.fields:
        if field.name in taken:
            continue
        if (rows := telling_rows(field, groups)) is not None and (rows >= 0).any():
            cells = table.frame[field.name].iloc[rows].reset_index(drop=True)
            facts[field.name] = cells.where(rows >= 0)
    return pd.DataFrame(facts, index=pd.RangeIndex(groups.count))


def telling_rows(field: Field, groups: Groups) -> Indices | None:
    """For each group a row with its one value, or -1. None if the column varies within groups.

    A category may vary in a very few, such as customers who moved, and those have no value.
    """
    numbers = field.numbers
    values: Array = field.states().codes if numbers is None else numbers
    # A column that varies tends to show it in the first rows.
    for stop in (_PROBE, len(groups.rows)):
        rows, group = groups.rows[:stop], groups.group[:stop]
        cells = values[rows]
        known = kept_of(cells >= 0 if numbers is None else ~np.isnan(cells))
        rows, group, cells = rows[known], group[known], cells[known]
        telling = np.full(groups.count, -1)
        telling[group] = rows
        mixed = sorted_set(group[values[telling][group] != cells])
        if len(mixed):
            # A group of one row cannot vary, so it is no evidence.
            tested = groups.count if stop < len(groups.rows) else (np.bincount(group) > 1).sum()
            if field.type != "category" or len(mixed) > _MOST_MIXED * tested:
                return None
        telling[mixed] = -1
    return telling
