"""Views with a column for each item: cases with their counts of events, and baskets as ticks."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.features.filters import conditions_on, filtered
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.inputs import Baskets, Sequences
from clusterdeck.engine.kinds import events
from clusterdeck.engine.kinds.clock import measured
from clusterdeck.engine.kinds.derived import joined, prepared_view, view_table, with_skew_logged
from clusterdeck.engine.kinds.form import TO_JOURNEYS, Form, fields_of
from clusterdeck.engine.kinds.long_form import Groups, group_facts, group_names
from clusterdeck.engine.kinds.till import TILL, till_baskets
from clusterdeck.engine.reading.dates import DAY
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.setting import declared

_MOST_EVENTS = 50
_MOST_ITEMS = 500
# Fewer items get a column where there are so many baskets that they would pass this.
_MOST_CELLS = 20_000_000


@dataclass(frozen=True, slots=True, eq=False)
class _Owners:
    """The baskets or cases of a table, before their items are counted."""

    # A row for each, with the columns that name and describe it.
    about: pd.DataFrame
    marks: dict[str, str]
    # For each row of the filtered table, the one that it belongs to.
    places: Indices
    notices: tuple[str, ...]


def as_cases(base: Form) -> Form:
    def build(key: str, source: Table, recipe: Recipe) -> Dataset:
        table, spans = filtered(source, recipe), {}
        if base is events.EVENTS:
            log = events.read_log(fields_of(table), recipe)
            case, codes, names = log.case, log.events.codes, log.events.names.to_pylist()
            cases = _groups(table, recipe, str(recipe.case), log.cases, log.notices)
            spans = _durations(table, recipe, log.cases)
            # What is known of a whole case describes it as much as its events do.
            cases = replace(cases, marks={cases.about.columns[0]: "id"})
        else:
            cases, data = _rows(base, key, source, recipe)
            lists = data.take("sequences")
            assert isinstance(lists, Sequences)
            case, codes = owners(lists.element_starts[lists.case_starts]), lists.items
            names = list(lists.names)
        counts, rare = _tally(case, codes, names, len(cases.about), _MOST_EVENTS, "event")
        totals = {"events": np.bincount(case, minlength=len(counts)), **spans}
        measures = joined(pd.DataFrame(totals), counts)
        recipe, logged = with_skew_logged(recipe, measures)
        summary = (
            f"Read as a row for each {recipe.case or 'sequence'}, with its "
            f"{' and '.join(totals)}, and how often each {recipe.event or 'event'} occurs."
        )
        return _view(key, source, recipe, cases, measures, [summary, *rare, *logged])

    settings = tuple(name for name in base.settings if name not in ("per_step", "top_by"))
    return replace(base, unit="case", settings=settings, build=build, ways_out=TO_JOURNEYS)


def as_ticks(base: Form) -> Form:
    def build(key: str, source: Table, recipe: Recipe) -> Dataset:
        table = filtered(source, recipe)
        if base is TILL:
            groups, lists, notices = till_baskets(key, table, recipe)
            baskets = _groups(table, recipe, str(recipe.basket), groups, tuple(notices[1:]))
            basket, codes, names = owners(lists.starts), lists.items, list(lists.names)
        elif base is events.EVENTS:
            log = events.read_log(fields_of(table), recipe)
            baskets = _groups(table, recipe, str(recipe.case), log.cases, log.notices)
            basket, codes, names = log.case, log.events.codes, log.events.names.to_pylist()
        else:
            baskets, data = _rows(base, key, source, recipe)
            found = data.take("baskets")
            assert isinstance(found, Baskets)
            basket, codes, names = owners(found.starts), found.items, list(found.names)
        counts, rare = _tally(basket, codes, names, len(baskets.about), _MOST_ITEMS, "item")
        summary = (
            f"Read as a row for each {recipe.basket or recipe.case or 'basket'}, with a 1 for each "
            "item that it holds. The Jaccard distance suits such a table."
        )
        # Scaled, a rare item would count for far more than a common one.
        recipe = replace(recipe, scale=recipe.scale or "none")
        return _view(key, source, recipe, baskets, counts.clip(upper=1), [summary, *rare])

    return replace(base, unit="basket", build=build, ways_out=TO_JOURNEYS)


def _groups(
    table: Table, recipe: Recipe, name: str, groups: Groups, notices: tuple[str, ...]
) -> _Owners:
    names = group_names(table, fields_of(table)[name], groups).rename(name)
    used = {name, recipe.item, recipe.event, recipe.time}
    about = joined(names, group_facts(table, groups, used))
    if varying := [f.name for f in table.fields if f.name not in {*used, *about.columns}]:
        notices += (f"Not carried over, being empty or varying within one: {listed(varying)}.",)
    marks = dict.fromkeys(about.columns, "ignored") | {name: "id"}
    return _Owners(about, marks, groups.places(len(table.frame)), (*table.notices, *notices))


def _rows(base: Form, key: str, source: Table, recipe: Recipe) -> tuple[_Owners, Dataset]:
    """Each row is a basket or a case already. The choice of columns is about the view's."""
    own = {name: spec.default for name, spec in declared(Preparing).items()}
    own["ignore"] = tuple(name for name in recipe.ignore if name in source.frame)
    own["where"] = conditions_on(source, recipe)
    data = base.build(f"{key}:base", source, replace(recipe, **own))
    turned = recipe.steps or ()
    if recipe.items_from == "ticks":
        turned = tuple(column.name for column in data.columns if column.role in ("feature", "item"))
    about = data.frame.drop(columns=list(turned)).reset_index(drop=True)
    marks = {c.name: c.role if c.role in ("id", "label") else "ignored" for c in data.columns}
    notices = data.notices_on(data.offers[0]) if data.offers else ()
    return _Owners(about, marks, np.arange(len(about)), notices), data


def _durations(table: Table, recipe: Recipe, cases: Groups) -> dict[str, Array]:
    if recipe.time is None:
        return {}
    times, dated = measured(fields_of(table), recipe)
    span = cases.extreme(np.fmax, times) - cases.extreme(np.fmin, times)
    if not dated:
        return {"duration": span}
    # In a unit that most cases last several of, so that log(1 + x) tells them apart.
    usual = np.median(span[span > 0]) if span.any() else DAY
    units = {"days": DAY, "hours": DAY / 24, "minutes": DAY / 1440, "seconds": DAY / 86400}
    unit = next((name for name, length in units.items() if usual >= length), "seconds")
    return {f"duration in {unit}": span / units[unit]}


def _tally(
    owner: Indices, codes: Codes, names: list[str], count: int, most: int, noun: str
) -> tuple[pd.DataFrame, list[str]]:
    """A column for each of the `most` commonest items."""
    totals = np.bincount(codes, minlength=len(names))
    occurring = int(np.count_nonzero(totals))
    width = min(most, occurring, max(_MOST_CELLS // count, 20))
    kept = np.sort(np.argsort(-totals, kind="stable")[:width])
    column = np.full(len(names), width)
    column[kept] = np.arange(width)
    cells = np.bincount(column[codes] * count + owner, minlength=(width + 1) * count)
    counts = cells.reshape(-1, count)[:width].astype(np.int32).T
    notice = (
        f"Only the {width:,} commonest of {counted(occurring, noun)} have a column. They make up "
        f"{totals[kept].sum() / len(codes):.0%} of all that occur."
    )
    frame = pd.DataFrame(counts, columns=[names[code] for code in kept], copy=False)
    return frame, [notice] * (width < occurring)


def _view(
    key: str, source: Table, recipe: Recipe, of: _Owners, own: pd.DataFrame, notices: list[str]
) -> Dataset:
    frame = joined(own, of.about)
    counts, about = np.split(frame.columns, [own.shape[1]])
    renamed = zip(about, of.about.columns, strict=True)
    marks = {new: of.marks[old] for new, old in renamed if old in of.marks}
    # An item is a feature whatever it is called, be it "class" or "Show ID".
    marks |= dict.fromkeys(counts, "feature")
    source_notes = replace(source, notices=())
    frame = frame[[*about[:1], *counts, *about[1:]]]
    view = view_table(key, source_notes, frame, marks, [notices[0], *of.notices, *notices[1:]])
    return prepared_view(view, source, recipe, of.places)
