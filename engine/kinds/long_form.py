"""Till lines and event logs: one row for each item of a basket, or each event of a case."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Indices, Vector
from clusterdeck.engine.inputs import Baskets, Sequences
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.dates import DAY, Instants, instants
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.groups import baskets_of, owners, sequences_of
from clusterdeck.engine.reading.levels import (
    NO_NUMBER,
    NO_VALUE,
    TEXT,
    Levels,
    matches,
    tidied,
    without,
)
from clusterdeck.engine.reading.wording import counted, quoted, skipped
from clusterdeck.engine.recipe import Recipe

NOTHING_USABLE = Problem("No row has a value in each of {names}. Choose other columns.")
NOT_A_TIME = Problem(
    "{name} holds neither dates nor numbers, but values like {example}. Choose another time "
    "column, or write its dates like 2024-01-31 09:30."
)
DAY_OR_MONTH = Problem(
    "Dates like {example} in {name} could have the day or the month first, and the order of "
    "events depends on it. Set date_order to dmy or mdy."
)
NOT_A_RANK = Problem("top_by needs a number column, and {name} is not one. Choose another.")


@dataclass(frozen=True, slots=True, eq=False)
class Lines:
    """The usable rows. Groups are baskets or cases, numbered in the order of their ids."""

    group: Indices
    count: int
    items: Levels
    notices: tuple[str, ...]
    times: Instants | None = None
    ranks: Vector | None = None


def till_lines(fields: dict[str, Field], basket: str, item: str) -> Lines:
    ids, notices = _ids(fields[basket])
    items, remarks = _items(fields[item])
    placed = ids.codes >= 0
    notices += [
        *skipped(int((~placed).sum()), "row", f"with no {basket}"),
        *skipped(int((placed & (items.codes < 0)).sum()), "row", f"with no {item}"),
    ]
    if not (placed & (items.codes >= 0)).any():
        raise NOTHING_USABLE.error(names=f"{basket} and {item}")
    group = ids.codes[placed].astype(np.int64)
    return Lines(
        group, len(ids.names), Levels(items.codes[placed], items.names), (*notices, *remarks)
    )


def event_lines(fields: dict[str, Field], case: str, event: str, recipe: Recipe) -> Lines:
    ids, notices = _ids(fields[case])
    items, remarks = _items(fields[event])
    gaps = {case: ids.codes < 0, event: items.codes < 0}
    if recipe.time is None:
        times = Instants(np.arange(len(ids.codes), dtype=float))
        remarks.append("There is no time column, so events are in the order of the rows.")
    else:
        times, partner = _times(fields, recipe.time, recipe.date_order)
        gaps[f"readable {recipe.time}"] = np.isnan(times.values)
        remarks += [f"The time of an event is {recipe.time} with {partner}."] * bool(partner)
    if times.swapped is not None:
        remarks.append(f"Dates like {times.example} could have the day or the month first.")
    usable = np.ones(len(ids.codes), dtype=bool)
    for name, gap in gaps.items():
        notices += skipped(int((usable & gap).sum()), "row", f"with no {name}")
        usable &= ~gap
    if not usable.any():
        raise NOTHING_USABLE.error(names=", ".join(gaps))
    ranks = None
    if recipe.top_by is not None and recipe.per_step == "top":
        if (numbers := fields[recipe.top_by].numbers) is None:
            raise NOT_A_RANK.error(name=recipe.top_by)
        ranks = numbers[usable]
    present = np.cumsum(np.bincount(ids.codes[usable]) > 0)
    swapped = None if times.swapped is None else times.swapped[usable]
    return Lines(
        present[ids.codes[usable]] - 1,
        int(present[-1]),
        Levels(items.codes[usable], items.names),
        (*notices, *remarks),
        Instants(times.values[usable], swapped, times.example),
        ranks,
    )


def line_baskets(key: str, lines: Lines) -> Baskets:
    return baskets_of(key, lines.group, lines.count, lines.items)


def line_sequences(key: str, lines: Lines, recipe: Recipe) -> Sequences:
    """Events of a case at one time form one element."""
    assert lines.times is not None
    element, case_of = _elements(lines.group, lines.times.values)
    swapped = lines.times.swapped
    if swapped is not None and not np.array_equal(element, _elements(lines.group, swapped)[0]):
        raise DAY_OR_MONTH.error(example=lines.times.example, name=recipe.time)
    if recipe.per_step == "all":
        return sequences_of(key, case_of, lines.count, element, lines.items)
    element, items = _tops(element, lines.items, lines.ranks)
    sequences = sequences_of(key, case_of, lines.count, element, items)
    return replace(sequences, notices=(_top_notice(recipe.top_by),))


def top_events(key: str, sequences: Sequences) -> Sequences:
    items = Levels(sequences.items, pa.array(sequences.names, TEXT))
    tops = _tops(owners(sequences.element_starts), items, None)
    reduced = sequences_of(key, owners(sequences.case_starts), len(sequences), *tops)
    return replace(reduced, notices=(_top_notice(None),))


def _top_notice(top_by: str | None) -> str:
    which = f"with the largest {top_by}" if top_by else "that is most frequent overall"
    return f"Of the events at one step, only the one {which} is kept."


def _ids(field: Field) -> tuple[Levels, list[str]]:
    """Ids are never merged or read as numbers: 007 is not 7."""
    levels = field.as_written()
    if field.text is None:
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


def _items(field: Field) -> tuple[Levels, list[str]]:
    levels, remark = tidied(field.as_written(), NO_VALUE)
    return levels, [f"{field.name}: {remark}."] * bool(remark)


def _times(fields: dict[str, Field], name: str, date_order: str | None) -> tuple[Instants, str]:
    """The times, and the name of a second column if the date and the time of day are apart."""
    times = _own_times(fields[name], date_order)
    others = [field for field in fields.values() if field.type == "date" and field.name != name]
    if fields[name].type == "date":
        own_clock = _is_clock(fields[name])
        # Of "date" and "signup date", the plainer name goes with the time of day.
        others = sorted((f for f in others if _is_clock(f) != own_clock), key=lambda f: len(f.name))
        if others:
            other = _own_times(others[0], date_order)
            days, clock = (other, times) if own_clock else (times, other)
            if not np.nansum(days.values % DAY):
                swapped = None if days.swapped is None else days.swapped + clock.values
                return Instants(days.values + clock.values, swapped, days.example), others[0].name
    return times, ""


def _is_clock(field: Field) -> bool:
    return field.text is not None and bool(matches(field.text.drop_null()[:9], r"^\s*\d\d?:").any())


def _own_times(field: Field, date_order: str | None) -> Instants:
    if field.numbers is not None and (field.text is None or field.strays):
        return Instants(field.numbers)
    cells = without(field.text, NO_NUMBER)
    if field.type == "date":
        return instants(cells, field.name, date_order)
    if not matches(cells.drop_null(), r"^\d+$").all():
        if field.numbers is not None:
            return Instants(field.numbers)
        raise NOT_A_TIME.error(name=field.name, example=quoted(cells.drop_null()[0].as_py()))
    # Digits sort as text once padded, which keeps nanoseconds apart where floats would not.
    levels = Levels.of(pc.utf8_lpad(cells, 32, "0"))
    codes = levels.renamed(levels.names).codes
    return Instants(np.where(codes < 0, np.nan, codes))


def _firsts(*columns: Array) -> Array:
    """True where a row of sorted columns differs from the one before."""
    return np.append(True, np.logical_or.reduce([column[1:] != column[:-1] for column in columns]))


def _elements(case: Indices, times: Vector) -> tuple[Indices, Indices]:
    """The element of each row, and the case of each element."""
    distinct, rank = np.unique(times, return_inverse=True)
    pairs, element = np.unique(case * len(distinct) + rank, return_inverse=True)
    return element, pairs // len(distinct)


def _tops(element: Indices, items: Levels, ranks: Vector | None) -> tuple[Indices, Levels]:
    """The top item of each element: by summed rank, then overall frequency, then name."""
    if not len(element):
        return element, items
    ranks = np.zeros(len(element)) if ranks is None else np.nan_to_num(ranks).clip(-1e290, 1e290)
    # Sorted by rank too, so that a sum does not depend on the order of the rows.
    order = np.lexsort((ranks, element * len(items.names) + items.codes))
    starts = np.flatnonzero(_firsts(element[order], items.codes[order]))
    totals = np.add.reduceat(ranks[order], starts)
    element, codes = element[order[starts]], items.codes[order[starts]]
    order = np.lexsort((-np.bincount(codes)[codes], -totals, element))
    best = order[_firsts(element[order])]
    return element[best], Levels(codes[best], items.names)
