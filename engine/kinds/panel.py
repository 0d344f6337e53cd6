"""Time series on one time axis, however the table lays them out.

Long: a row per measurement. Wide: a column per series. Across: a column per time.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.features.columns import counts_rows
from clusterdeck.engine.features.names import says_id, says_label
from clusterdeck.engine.features.ranks import order_codes, ranks
from clusterdeck.engine.kinds.clock import DAY_OR_MONTH, times_of
from clusterdeck.engine.kinds.form import NOT_NUMBERS, Fields, fields_of, filled, numbers_in
from clusterdeck.engine.kinds.long_form import (
    Groups,
    count_ids,
    group_facts,
    grouped_codes,
    id_codes,
    id_column,
    ids_of,
    kept_of,
    names_merged,
    usable_rows,
)
from clusterdeck.engine.kinds.role_names import named_like, says
from clusterdeck.engine.kinds.roles import clocks, could_name, is_aside, repeats
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe

NO_SERIES = Problem("{name} has no number column to take as a series. Set kind to table.")

# So many series and times must there be before a table is taken for series unasked.
_FEWEST_SERIES, _FEWEST_TIMES = 5, 8
_TICKER = re.compile(r"\^?[A-Z]{1,5}(?:[.\-=][A-Z]{1,3})?").fullmatch
_MANY = 20
_SAMPLE = 200


@dataclass(frozen=True, slots=True, eq=False)
class Panel:
    # A row for each series and a column for each time, in order. NaN where there is no value.
    values: Matrix
    # A row for each series: its name, and what else the table says of it.
    series: pd.DataFrame
    times: pd.Series
    # For each row of the table, its series and its time. None where a row spans them all.
    series_of: Indices | None
    time_of: Indices | None
    notices: list[str]


def looks_like_series(fields: Fields, rows: int) -> bool:
    """A date column proves nothing. Nothing but a date, a name and a value does; so do prices."""
    if (time := _time_column(fields)) is None:
        return False
    others = [field for name, field in fields.items() if name != time]
    others = [f for f in others if not (could_name(f) and is_aside(f)) or _could_name_series(f)]
    numbers = [field for field in others if field.type == "numeric"]
    if len(others) == 2 and len(numbers) == 1:
        name = next(field for field in others if field.type != "numeric")
        if name.levels is None:
            return False
        series, count = name.levels.codes + np.int64(1), len(name.levels.names)
        times, span = ranks(id_codes(fields[time])[0] + 1)
        full = rows >= max(_FEWEST_TIMES * count, count * span / 3)
        once = full and np.bincount(series * span + times).max() == 1
        return bool(once and count >= _FEWEST_SERIES and not says_label(name.name))
    if len(numbers) < max(len(others), _FEWEST_SERIES) or rows < 4 * _FEWEST_TIMES:
        return False
    if not _are_tickers([field.name for field in numbers]) or repeats(fields[time]):
        return False
    prices = _stacked(numbers[:_SAMPLE])
    with np.errstate(all="ignore"):
        moves = np.abs(np.diff(prices) / prices[:, 1:])
    known = moves[np.isfinite(moves)]
    # The steps of a random walk are about 2 / √rows of its deviation.
    walks = _roughness(prices) < min(0.6, 4 / rows**0.5) and (prices < 0).mean() < 0.001
    return bool(walks and len(known) and 0 < np.quantile(known, 0.75) < 0.1)


def runs_in_time(table: Table, recipe: Recipe) -> bool:
    """Whether the rows are one after another in time: by a date of their own, or by their looks."""
    fields, numbers = fields_of(table), series_columns(table, recipe)[:_SAMPLE]
    if not numbers or table.rows < 4 * _FEWEST_TIMES:
        return False
    if recipe.time and not repeats(fields[recipe.time]):
        return True
    return bool(_smooth(numbers))


def are_curves(table: Table, recipe: Recipe) -> bool:
    """Numbers alone, which drift further in more rows. Rows that are sorted by group do not."""
    fields, numbers = fields_of(table, recipe.ignore), series_columns(table, recipe)[:_SAMPLE]
    if not numbers or table.rows < 4 * _FEWEST_TIMES:
        return False
    drifts = (
        series.diff(4).abs().median() > 1.5 * series.diff().abs().median()
        for series in map(pd.Series, _smooth(numbers))
    )
    return all(field.type in ("numeric", "date") for field in fields.values()) and any(drifts)


def _smooth(numbers: list[Field]) -> list[Vector]:
    """A table that is sorted by a column is smooth in that one too, but never turns."""
    values = _stacked(numbers)[:, : 10 * _SAMPLE]
    moves = np.diff(values)
    turning = values[np.minimum((moves > 0).mean(axis=1), (moves < 0).mean(axis=1)) > 0.1]
    return [series for series in turning[:_MANY] if _roughness(series[None]) < 0.5]


def _are_tickers(names: list[str]) -> bool:
    """Short words in lower case are ordinary headings, unless there are very many."""
    capitals = [name.upper() for name in names]
    share = np.mean([bool(_TICKER(n)) for n in (capitals if len(names) >= _MANY else names)])
    return bool(share >= 0.9) and not {"HIGH", "LOW"} <= set(capitals)


def _could_name_series(field: Field) -> bool:
    return field.type == "category" and count_ids(field) >= _FEWEST_SERIES


def with_layout(table: Table, recipe: Recipe) -> Recipe:
    fields = fields_of(table, (*recipe.ignore, *recipe.labels, *recipe.ids))
    if recipe.steps:
        return replace(recipe, time=None, series=None, value=None)
    free = {n: f for n, f in fields.items() if n not in (recipe.series, recipe.value)}
    time = _time_column(free)
    # "Year" may stand over the rows' names, as the heading of the years beside it.
    if time and free[time].levels is not None and sum(says("moment", name) for name in free) > 2:
        time = None
    recipe = filled(recipe, time=time)
    free.pop(recipe.time or "", None)
    numbers = [field for field in free.values() if field.type == "numeric" and not _names(field)]
    if recipe.time is None and not (recipe.series or recipe.value):
        across = recipe.steps is None and _across(numbers)
        return replace(recipe, steps=across) if across else recipe
    if not (recipe.series or recipe.value or _shares_times(table, recipe)):
        return recipe
    names = [name for name, field in free.items() if could_name(field) and repeats(field)]
    words = [name for name in names if free[name].type != "numeric" or says_id(name)]
    recipe = filled(recipe, series=next(iter([*named_like("series", names), *words]), None))
    values = [field.name for field in numbers if field.name != recipe.series]
    if recipe.series is None:
        return recipe
    return filled(recipe, value=next(iter([*named_like("value", values), *values[::-1]]), None))


def read_panel(table: Table, recipe: Recipe) -> Panel:
    fields, length = fields_of(table), table.rows
    if recipe.steps:
        if wrong := [name for name in recipe.steps if fields[name].type != "numeric"]:
            raise NOT_NUMBERS.error(setting="steps", name=wrong[0])
        values = np.ascontiguousarray(_stacked([fields[name] for name in recipe.steps]).T)
        about = table.frame.drop(columns=list(recipe.steps)).reset_index(drop=True)
        summary = f"Read as a series in each row, from {recipe.steps[0]} to {recipe.steps[-1]}."
        return Panel(
            values, about, pd.Series(recipe.steps, name="time"), np.arange(length), None, [summary]
        )
    if recipe.series and recipe.value:
        return _long(table, recipe)
    chosen = series_columns(table, recipe)
    if not chosen:
        raise NO_SERIES.error(name=table.name)
    clock = _clock(table, recipe)
    usable, notices = usable_rows({f"with no readable {recipe.time}": np.isnan(clock)})
    time_of, times = _axis(table, recipe, clock, np.flatnonzero(usable))
    cells = (np.arange(len(chosen))[:, None] * len(times) + time_of[usable]).ravel()
    values, merged = _gridded(
        cells, _stacked(chosen)[:, kept_of(usable)].ravel(), len(chosen), len(times)
    )
    taken = {recipe.time, *recipe.ignore, *(field.name for field in chosen)}
    if others := [name for name in fields if name not in taken]:
        notices.append(f"Not taken as series: {listed(others)}.")
    order = f"by {recipe.time}" if recipe.time else "as the rows are"
    summary = f"Read as a series in each number column, ordered {order}."
    names = pd.DataFrame({"series": [field.name for field in chosen]})
    return Panel(values, names, times, None, time_of, [summary, *notices, *merged])


def series_columns(table: Table, recipe: Recipe) -> list[Field]:
    fields = fields_of(table, (*recipe.ignore, *recipe.labels, *recipe.ids, recipe.time or ""))
    named = [name for name in recipe.columns or () if name in fields]
    return [
        field
        for field in (map(fields.__getitem__, named) if named else fields.values())
        if field.type == "numeric" and field.missing < table.rows and not _names(field)
    ]


def _long(table: Table, recipe: Recipe) -> Panel:
    fields, length = fields_of(table), table.rows
    numbers, name = numbers_in(fields, recipe, "value"), fields[str(recipe.series)]
    clock = _clock(table, recipe)
    gaps = {f"with no readable {recipe.time}": np.isnan(clock)}
    gaps[f"with no {recipe.value}"] = ~np.isfinite(numbers)
    ids, remarks = ids_of(name)
    ids, spellings = names_merged(ids)
    groups = grouped_codes(name.name, ids.codes, [*remarks, *spellings], gaps)
    if recipe.time is None:
        clock[groups.rows] = pd.Series(groups.group).groupby(groups.group).cumcount()
    time_of, times = _axis(table, recipe, clock, groups.rows)
    limits.check_shape(groups.count * len(times))
    cells = groups.group * len(times) + groups.members(time_of)
    values, merged = _gridded(cells, groups.members(numbers), groups.count, len(times))
    series = group_facts(table, groups, (recipe.series, recipe.time, recipe.value))
    series.insert(0, name.name, id_column(ids.names.take(ids.codes[groups.firsts()])))
    order = f"by {recipe.time}" if recipe.time else "as the rows are"
    summary = f"Read as a series of {recipe.value} for each {name.name}, ordered {order}."
    notices = [summary, *groups.notices, *merged]
    return Panel(values, series, times, groups.places(length), time_of, notices)


def _clock(table: Table, recipe: Recipe) -> Vector:
    """Numbers that put the rows in order."""
    if recipe.time is None:
        return np.arange(table.rows, dtype=float)
    fields = fields_of(table)
    if (levels := fields[recipe.time].levels) is not None:
        # Periods in words, such as "Q1 2020", keep the order in which they first come.
        return np.where(levels.codes < 0, np.nan, pd.factorize(levels.codes)[0])
    times = times_of(fields, recipe.time, recipe.date_order)[0]
    if times.swapped is not None:
        one, other = (ranks(order_codes(each))[0] for each in (times.values, times.swapped))
        if not np.array_equal(one, other):
            raise DAY_OR_MONTH.error(example=times.example, name=recipe.time)
    return times.values


def _axis(table: Table, recipe: Recipe, clock: Vector, rows: Indices) -> tuple[Indices, pd.Series]:
    """For each row its time, or -1 if it is not among `rows`; and each time as it is written."""
    times = Groups(rows, *ranks(order_codes(clock[rows])), ())
    if recipe.time is None:
        return times.places(len(clock)), pd.Series(np.arange(1, times.count + 1), name="time")
    firsts = times.firsts()
    written = table.frame[recipe.time].iloc[firsts].reset_index(drop=True)
    # The date and the time of day may be two columns.
    if fields_of(table)[recipe.time].type == "date" and written.duplicated().any():
        written = pd.Series(pd.to_datetime(clock[firsts], unit="us"), name=recipe.time)
    return times.places(len(clock)), written


def _gridded(cells: Indices, numbers: Vector, series: int, times: int) -> tuple[Matrix, list[str]]:
    if not (known := np.isfinite(numbers)).all():
        cells, numbers = cells[known], numbers[known]
    values = np.full(series * times, np.nan)
    values[cells] = numbers
    if twice := len(cells) - int(np.count_nonzero(~np.isnan(values))):
        with np.errstate(invalid="ignore"):
            values = np.bincount(cells, numbers, len(values)) / np.bincount(
                cells, None, len(values)
            )
    notice = f"Averaged {counted(twice, 'value')} with another of the same series and time."
    return values.reshape(series, times), [notice] * bool(twice)


def _time_column(fields: Fields) -> str | None:
    usable = [n for n in clocks(fields) if fields[n].type in ("date", "numeric")]
    return next(iter([*usable, *named_like("period", fields), *clocks(fields)]), None)


def _shares_times(table: Table, recipe: Recipe) -> bool:
    field = fields_of(table)[str(recipe.time)]
    return count_ids(field) < 0.6 * (table.rows - field.missing)


def _names(field: Field) -> bool:
    """An id, a class or a row number is no measurement. A ticker such as ID may be."""
    assert field.numbers is not None
    named = (says_id(field.name) or says_label(field.name)) and could_name(field)
    return named or counts_rows(field.numbers)


def _across(numbers: list[Field]) -> tuple[str, ...]:
    """The columns, if time runs along the rows: by their headings, or as values change less so."""
    timed = tuple(field.name for field in numbers if says("moment", field.name))
    if len(timed) > max(2, len(numbers) / 2):
        return timed
    stems = {re.sub(r"[\d.:]+", "", field.name) for field in numbers}
    if len(stems) > 1 or len(numbers) < _FEWEST_SERIES:
        return ()
    values = _stacked(numbers[:_SAMPLE])[:, : 10 * _SAMPLE]
    # Returns are as rough one way as the other, and chance must not turn them on their side.
    smoother = _roughness(values.T) < 0.75 * _roughness(values)
    return tuple(f.name for f in numbers) if smoother else ()


def _roughness(series: Matrix) -> float:
    """The usual step from one value to the next, in deviations. It is 1.13 for noise."""
    frame = pd.DataFrame(series.T)
    return float((frame.diff().abs().mean() / frame.std()).median())


def _stacked(fields: list[Field]) -> Matrix:
    values = np.array([field.numbers for field in fields])
    values[np.isinf(values)] = np.nan
    return values
