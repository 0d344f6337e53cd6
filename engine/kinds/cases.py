"""An event log or sequences as a row per case, with its length and a count of each event."""

from dataclasses import replace
from functools import cache, partial
from typing import cast

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.fitted import saved_measures
from clusterdeck.engine.features.items import case_baskets
from clusterdeck.engine.features.prepared import Builders, Dataset
from clusterdeck.engine.features.reshaping import reshaped
from clusterdeck.engine.kinds.clock import measured
from clusterdeck.engine.kinds.derived import joined, with_edit_distance, with_skew_logged
from clusterdeck.engine.kinds.events import EVENTS, log_sequences, read_log
from clusterdeck.engine.kinds.form import TO_JOURNEYS, Form, fields_of
from clusterdeck.engine.kinds.long_form import Groups
from clusterdeck.engine.kinds.tallies import Holders
from clusterdeck.engine.reading.dates import DAY
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe

_MOST_EVENTS = 50
_DURATIONS = {
    "duration in days": DAY,
    "duration in hours": DAY / 24,
    "duration in minutes": DAY / 1440,
    "duration in seconds": DAY / 86_400,
}


def as_cases(base: Form) -> Form:
    settings = tuple(name for name in base.settings if name not in ("per_step", "top_by"))
    settings += ("case_columns",)
    return replace(base, settings=settings, build=partial(_build, base), ways_out=TO_JOURNEYS)


def _build(base: Form, key: str, source: Table, recipe: Recipe) -> Dataset:
    spans, saved = {}, saved_measures(recipe)
    if base is EVENTS:
        table = filtered(source, recipe)
        log = read_log(table, recipe)
        cases = Holders.of_log(table, recipe, log)
        spans = _durations(table, recipe, log.cases, saved)
        # What is known of a whole case describes it as much as its events do.
        if recipe.case_columns == "counts":
            cases = replace(cases, marks={cases.about.columns[0]: "id"})
        ordered = cache(partial(log_sequences, f"{key}:sequences", log, fields_of(table), recipe))
    else:
        cases = Holders.of_rows(key, source, recipe, base, "sequences")
        ordered = cache(lambda: cast("Sequences", cases.lists))
    if recipe.case_columns == "patterns":
        measures, rare = _patterns(ordered(), recipe, saved), list[str]()
        held = "a tick for each frequent pattern of up to three events that it holds"
    else:
        totals = {"events": np.bincount(cases.members.owner, minlength=len(cases.about)), **spans}
        counts, rare = cases.tally(_MOST_EVENTS, saved[len(totals) :])
        measures = joined(pd.DataFrame(totals), counts)
        held = f"its {' and '.join(totals)}, and how often each {recipe.event or 'event'} occurs"
    recipe, logged = with_skew_logged(recipe, measures, _possible(source, recipe))
    summary = f"Read as a row for each {recipe.case or 'sequence'}, with {held}."

    def journeys() -> Sequences:
        found = ordered()
        return replace(found, traits=replace(found.traits, rows=np.arange(len(found))))

    lists: Builders = {
        "sequences": journeys,
        "baskets": lambda: replace(
            case_baskets(f"{key}:events", ordered()), traits=journeys().traits
        ),
    }
    data = cases.view(key, source, recipe, measures, [summary, *rare, *logged], lists)
    return with_edit_distance(data) if recipe.case_columns == "counts" else data


def _patterns(sequences: Sequences, recipe: Recipe, saved: list[str]) -> pd.DataFrame:
    columns = registry.find("sequences").columns
    assert columns
    shaped = reshaped(sequences, replace(recipe.reshaping, visit_gap=None), strict=not saved)
    return columns(shaped, _MOST_EVENTS, saved)


def _possible(source: Table, recipe: Recipe) -> set[str]:
    """The columns that the view could have under other filters and roles."""
    names = {"duration", *_DURATIONS}
    for field in source.fields if recipe.log else ():
        if field.type == "category" and field.levels is not None:
            names.update(field.levels.names.to_pylist())
    return names


def _durations(table: Table, recipe: Recipe, cases: Groups, saved: list[str]) -> dict[str, Vector]:
    if recipe.time is None:
        return {}
    times, dated = measured(fields_of(table), recipe)
    span = cases.extreme(np.fmax, times) - cases.extreme(np.fmin, times)
    if not dated:
        return {"duration": span}
    # In a unit that most cases outlast, so that log(1 + x) tells them apart.
    usual = np.median(span[span > 0]) if span.any() else DAY
    fitting = [name for name, length in _DURATIONS.items() if usual >= length]
    name = next(each for each in (*saved, *fitting, "duration in seconds") if each in _DURATIONS)
    return {name: span / _DURATIONS[name]}
