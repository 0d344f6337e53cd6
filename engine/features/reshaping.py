"""The same events seen another way: split into visits, grouped, hidden, collapsed or unordered."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.contract.durations import Duration
from clusterdeck.engine.contract.inputs import Features, Sequences
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.contract.traits import Trait, Traits
from clusterdeck.engine.features.binning import binned
from clusterdeck.engine.features.items import case_baskets
from clusterdeck.engine.features.journeys import with_journeys
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.groups import owners, sequences_of
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.reshaping import Binning, Reshaping
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.running.cache import content_key

NO_SUCH_EVENT = Problem("{setting} names {name!r}, but there is no such event. Try {near}.")
ALL_HIDDEN = Problem("hide leaves no event. Hide fewer.")
NO_PAUSES = Problem("visit_gap cannot be {value} here: {reason}")
NO_SERIES = Problem("{settings} are for numeric series. Leave them out, or set kind to series.")
NOT_FOR_GRAPHS = Problem("Graphs that are given as such cannot be reshaped. Use where instead.")
NO_CASES = Problem(
    "{setting} is about the events of cases, and {name} is read as {kind}. Leave it out, or set "
    "kind to events and name the case, event and time columns."
)

Inputs = Mapping[Takes, Callable[[], Any]]

_ONLY_JOURNEYS = "Hidden and grouped events and visits apply to the journeys, and not here."
_NO_VISITS = "Whole cases are compared here, and not their visits."
_NOT_COLUMNS = "Reshaped events count for the edit distance. The columns are of the events as read."


def reshaped_inputs(inputs: Inputs, recipe: Recipe, name: str) -> Inputs:
    """The ways to a data set's inputs under this recipe, from those to the events as read."""
    how, strict = recipe.reshaping, not recipe.fitted
    if "sequences" not in inputs:
        setting = next(each for each in recipe.settings if each in declared(Reshaping))
        raise NO_CASES.error(setting=setting, name=name, kind=recipe.kind)

    def build(what: Takes) -> Any:
        if what == "sequences":
            return reshaped(inputs[what](), how, strict)
        if what == "features" and (inputs[what]().by_events or recipe.case_columns == "patterns"):
            return _of_whole_cases(inputs[what](), inputs["sequences"](), how, strict)
        # The baskets of till lines are orders, and not the customers whose journeys these are.
        if what == "features" or recipe.kind in ("baskets", "series"):
            found = inputs[what]()
            return replace(found, notices=(*found.notices, _ONLY_JOURNEYS))
        in_order = replace(how, seen_as="sequences", repeats="keep")
        cases = reshaped(inputs["sequences"](), in_order, strict)
        found = case_baskets(content_key(cases, "baskets"), cases)
        return replace(found, notices=cases.notices, traits=cases.traits)

    return {what: partial(build, what) for what in inputs}


def _of_whole_cases(features: Features, cases: Sequences, how: Reshaping, strict: bool) -> Features:
    """The journeys to compare follow. Pattern columns were made from reshaped events already."""
    notices = [_NO_VISITS] * bool(how.visit_gap) + [_NOT_COLUMNS] * features.by_events
    if features.by_events:
        features = with_journeys(features, reshaped(cases, replace(how, visit_gap=None), strict))
    return replace(features, notices=(*features.notices, *notices))


def reshaped(sequences: Sequences, how: Reshaping, strict: bool = True) -> Sequences:
    """Without `strict`, `how` may name events that these cases happen to lack."""
    if how == Reshaping():
        return sequences
    if sequences.graphs is not None:
        raise NOT_FOR_GRAPHS.error()
    key, sequences = content_key(sequences, how), _binned_anew(sequences, how)
    # Visits come first: somebody whose events are hidden has still not paused.
    found = _visits(sequences, Duration.parse(how.visit_gap)) if how.visit_gap else sequences
    if how.merge or how.hide:
        found = _renamed(found, how, strict)
    if how.repeats == "collapse":
        found = _collapsed(found)
    if how.seen_as != "sequences":
        found = _unordered(found, how.seen_as == "bags")
    return replace(found, key=key)


def _binned_anew(sequences: Sequences, how: Reshaping) -> Sequences:
    binning = Binning(**{name: getattr(how, name) for name in declared(Binning)})
    if sequences.binned is not None and how.visit_gap:
        raise NO_PAUSES.error(value=how.visit_gap, reason="a series has no visits. Leave it out.")
    if binning == Binning():
        return sequences
    if sequences.binned is None:
        raise NO_SERIES.error(settings=", ".join(declared(Binning)))
    curves = sequences.binned.curves
    if sequences.binned.series is not None:
        curves = replace(curves, traits=sequences.traits)
    return binned(sequences.key, curves, binning)


def events_named(names: tuple[str, ...], text: str) -> list[int]:
    """The event of that name; or else those that it fits in any case, with * for any text."""
    if text in names:
        return [names.index(text)]
    pattern = text.strip().casefold().replace("[", "[[]").replace("?", "[?]")
    return [code for code, name in enumerate(names) if fnmatchcase(name.casefold(), pattern)]


def near_names(names: tuple[str, ...], text: str) -> str:
    return listed(get_close_matches(text[:100], names[:5000]) or names)


def _noted(sequences: Sequences, notice: str) -> Sequences:
    return replace(sequences, notices=(*sequences.notices, notice))


def _visits(sequences: Sequences, gap: Duration) -> Sequences:
    times, starts = sequences.times, sequences.case_starts
    if reason := gap.objection(times is not None, sequences.dated):
        raise NO_PAUSES.error(value=gap, reason=reason.replace("count steps", "leave it out"))
    assert times is not None
    paused = np.zeros(len(times) + 1, bool)
    paused[1:-1] = np.diff(times) > gap.amount + 2 * np.spacing(np.abs(times).max(initial=0))
    paused[starts] = False
    visit_starts = np.sort(np.append(starts, np.flatnonzero(paused)))
    visits = np.diff(np.cumsum(paused)[starts]) + 1
    origins = np.repeat(np.arange(len(sequences)), visits)
    number = np.arange(len(origins)) - (np.cumsum(visits) - visits)[origins]
    began = np.where(np.diff(visit_starts) > 0, np.append(times, np.nan)[visit_starts[:-1]], np.nan)
    traits = _visit_traits(sequences, origins, number, began)
    return _noted(
        replace(sequences, case_starts=visit_starts, traits=traits),
        f"{counted(len(sequences), 'case')} split into {counted(len(origins), 'visit')} at pauses "
        f"longer than {gap.in_words}. Counts and supports are of visits.",
    )


def _visit_traits(cases: Sequences, origins: Indices, number: Indices, began: Array) -> Traits:
    """Those of its case, but with an id, a number and a time of its own."""
    known = cases.traits

    def unused(name: str) -> str:
        return unused(f"{name}_") if name in known.names else name

    id_name, number_name, time_name = unused("visit"), unused("visit number"), known.time

    def ids() -> Trait:
        own = known[known.id] if known.id else None
        names = [own.levels[code] for code in own.codes] if own else range(1, len(cases) + 1)
        pairs = zip(origins.tolist(), number.tolist(), strict=True)
        levels = tuple(f"{names[case]} #{visit + 1}" for case, visit in pairs)
        return Trait(id_name, np.arange(len(levels), dtype=np.int32), levels)

    def numbers() -> Trait:
        levels = tuple(map(str, range(1, number.max() + 2)))
        return Trait(number_name, number.astype(np.int32), levels, number.astype(float) + 1)

    def starts() -> Trait:
        codes, times = pd.factorize(began, sort=True)
        shown = pd.to_datetime(times, unit="s").round("us") if cases.dated else pd.Index(times)
        levels = tuple(shown.astype(str).str.removesuffix(".0"))
        return Trait(str(time_name), codes.astype(np.int32), levels, began, cases.dated)

    own = {id_name: ids, number_name: numbers, **({time_name: starts} if time_name else {})}
    inherited = known.subset(origins)
    return Traits({**inherited.builders, **own}, id_name, time_name, inherited.rows)


def _renamed(sequences: Sequences, how: Reshaping, strict: bool) -> Sequences:
    names = sequences.names

    def named(setting: str, text: str, groups: tuple[str, ...] = ()) -> list[int]:
        found = events_named(names, text) or [at for at, to in enumerate(groups) if to == text]
        if strict and not found:
            raise NO_SUCH_EVENT.error(setting=setting, name=text, near=near_names(names, text))
        return found

    # An event's own name goes before any * that fits it, and an earlier * before a later.
    entries = sorted(how.merge, key=lambda entry: entry[0] not in names)
    moved = {code: to for text, to in entries[::-1] for code in named("merge", text)}
    groups = tuple(moved.get(code, "").strip() or name for code, name in enumerate(names))
    hidden = {code for text in how.hide for code in named("hide", text, groups)}
    if len(hidden) == len(names):
        raise ALL_HIDDEN.error()
    shown = pa.array([None if code in hidden else to for code, to in enumerate(groups)], TEXT)
    items = Levels(sequences.items, pa.array(names, TEXT)).renamed(shown)
    found = _repacked(sequences, owners(sequences.element_starts), items)
    if moved:
        into = listed(sorted({groups[code] for code in moved}))
        found = _noted(found, f"{counted(len(moved), 'event')} grouped into {into}.")
    if hidden:
        found = _noted(found, f"Hidden: {listed(names[code] for code in sorted(hidden))}.")
    if emptied := np.count_nonzero(np.diff(sequences.case_starts)) - np.count_nonzero(
        np.diff(found.case_starts)
    ):
        found = _noted(
            found, f"Now empty, but counted towards support: {counted(int(emptied), 'case')}."
        )
    return found


def _repacked(sequences: Sequences, element: Indices, items: Levels) -> Sequences:
    """With these items in those elements. The other elements vanish."""
    case_of = owners(sequences.case_starts)
    new = sequences_of("", case_of, len(sequences), element, items, sequences.times)
    parts = ("case_starts", "element_starts", "items", "names", "times")
    return replace(sequences, **{part: getattr(new, part) for part in parts})


def _collapsed(sequences: Sequences) -> Sequences:
    """A run of equal elements keeps its first, with that one's time."""
    items, sizes = sequences.items, np.diff(sequences.element_starts)
    element = owners(sequences.element_starts)
    differs = items != items[np.arange(len(items)) - sizes[element]]
    kept: Mask = np.append(np.diff(sizes, prepend=0) != 0, True)
    kept[element[differs]] = kept[sequences.case_starts] = True
    codes = Levels(items[kept[element]], pa.array(sequences.names, TEXT))
    notice = f"Collapsed {counted(int(np.count_nonzero(~kept)), 'repeated step')}."
    return _noted(_repacked(sequences, element[kept[element]], codes), notice)


def _unordered(sequences: Sequences, counting: bool) -> Sequences:
    """Each case as one element. In a bag, the second a is the item "a ×2", and so on."""
    starts, kinds = sequences.element_starts[sequences.case_starts], len(sequences.names)
    case = owners(starts)
    codes: Codes = sequences.items
    names, tallies = list(sequences.names), None
    if counting:
        pairs = np.sort(case * kinds + codes)
        again = np.arange(len(pairs)) - np.searchsorted(pairs, pairs)
        most = np.zeros(kinds, np.int64)
        np.maximum.at(most, pairs % kinds, again + 1)
        firsts = np.append(0, np.cumsum(most))
        codes = (firsts[pairs % kinds] + again).astype(np.int32)
        event = owners(firsts)
        tallies = (np.arange(len(event)) - firsts[event] + 1).astype(np.int32)
        tallied = zip(event.tolist(), tallies.tolist(), strict=True)
        names = [names[code] + f" ×{times}" * (times > 1) for code, times in tallied]
    whole = sequences.case_starts[case]
    found = _repacked(sequences, whole, Levels(codes, pa.array(names, TEXT)))
    what = "a bag: order is ignored, and ×2 means twice or more" if counting else "a set of events"
    return _noted(replace(found, tallies=tallies), f"Each case is seen as {what}.")
