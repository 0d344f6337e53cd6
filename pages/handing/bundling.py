"""From the pages' URLs to what is handed over."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, cast
from urllib.parse import urlencode

from clusterdeck.engine.arrays import sorted_set
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.params import declared
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.export.bundle import Bundle, Listed
from clusterdeck.engine.patterns.journeys.labels import Cohort
from clusterdeck.engine.patterns.sifting.parting import Holding, level_called
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.results.shortlist import Look
from clusterdeck.pages import journeys, network, rules, segments
from clusterdeck.pages import map as map_page
from clusterdeck.pages.journeys import listing
from clusterdeck.pages.segments import names
from clusterdeck.pages.sensitivity import results as sensitivity
from clusterdeck.pages.shared import grouping, pattern_picks
from clusterdeck.pages.shared.carried import carried
from clusterdeck.pages.view import View

NO_RESULT = Problem("This page shows no result. Go to one that does, such as Cluster.")


def bundle_of(view: View, page: str) -> Bundle:
    """The page's result, with the clusters that it builds on or the views that build on it."""
    if page in ("cluster", "segments"):
        return _of_segments(names.after_edits(view)[0])
    if page in _LISTERS:
        shown = grouping.clustering_in(view)
        found = segments.segments(shown) if shown else None
        colors = shown.query.get("colors", "") if shown else ""
        return Bundle(view.data, found, patterns=(_LISTERS[page](view),), colors=colors)
    result = result_of(view, page)
    if isinstance(result, ClusterResult):
        return _of_segments(view)
    return Bundle.of(view.data, None, [result])


def result_of(view: View, page: str) -> Any:
    if page in _LISTERS:
        return _LISTERS[page](view).shortlist.result
    if page in ("cluster", "segments"):
        return segments.segments(view).result
    if page not in _RESULTS:
        raise NO_RESULT.error()
    return _RESULTS[page](view)


def listed_in(views: Mapping[str, View]) -> Iterator[Listed]:
    """The patterns of those pages. A page that could not take this data has shown none."""
    for page in (page for page in _LISTERS if page in views):
        with contextlib.suppress(InputError):
            renamed = _under_present_names(views[page], views.get("segments"))
            yield replace(_LISTERS[page](renamed or views[page]), is_outdated=not renamed)


def _of_segments(view: View) -> Bundle:
    views = {page: other for page in _LISTERS if (other := carried(view, page))}
    mapped = segments.shown_map(view)
    maps, patterns = (mapped,) if mapped else (), tuple(listed_in(views | {"segments": view}))
    return Bundle(view.data, segments.segments(view), maps, patterns, view.query.get("colors", ""))


def _under_present_names(view: View, present: View | None) -> View | None:
    """Groups may be renamed after they were compared. None if they are other groups by now."""
    if not (present and grouping.clustering_in(view)):
        return view
    if (changes := grouping.renamings(view, present)) is None:
        return None
    return replace(view, query={**view.query, **changes, "clustering": urlencode(present.query)})


def _rules(view: View) -> Listed:
    shortlist, query, looks = rules.result(view).sifted, view.query, []
    data = grouping.with_groups(view, *query.values()).data
    if shortlist.others:
        trait = shortlist.others.mined.traits[query["by"]]
        level = level_called(trait, None)
        looks.append(Look("compare", {"by": query["by"], "level": level}, data))
    if shortlist.held:
        holding = view.settings(declared(Holding), None, "check_").context
        later = query["check"].partition(":")[2]
        how = {"later": later} if later else {"seed": holding["seed"]}
        looks.append(Look("check", {"held_out": holding["held_out"], **how}, data))
    starred = pattern_picks.entries(view, pattern_picks.STARRED)
    return Listed(replace(shortlist, looks=tuple(looks)), tuple(starred))


def _journeys(view: View) -> Listed:
    scene = journeys.scene_of(view)
    # Diagrams side by side have a default depth of their own.
    chosen = [*scene.drawing.given, *["depth"] * (len(scene.groups) > 1)]
    drawing = {n: scene.drawing.context[n] for n in chosen if n != "axis"}
    starred = pattern_picks.entries(view, pattern_picks.STARRED)
    shortlist, split, looks = listing.shortlist(scene), None, []
    if "weight" in shortlist.extra:
        looks.append(Look("weighted", {}, scene.found.data))
    if len(scene.groups) > 1:
        by = scene.view.query["by"]
        split = Look("compare", {"by": by}, grouping.with_groups(scene.view, by).data)
        if "difference" in shortlist.extra:
            trait = cast("Sequences", split.data.take("sequences")).traits[by]
            left, right = (_level_of(trait, group) for group in scene.groups)
            looks.append(Look("between", {"by": by, "left": left, "right": right}, split.data))
    compared = tuple(scene.groups) if split else ()
    return Listed(replace(shortlist, looks=tuple(looks)), tuple(starred), drawing, compared, split)


def _level_of(trait: Trait, cases: Cohort) -> str | None:
    """The one that all these cases have."""
    codes = sorted_set(trait.codes[cases.rows])
    return trait.levels[codes[0]] if len(codes) == 1 and codes[0] >= 0 else None


_LISTERS = {"rules": _rules, "journeys": _journeys}
_RESULTS = {"map": map_page.result, "network": network.result, "sensitivity": sensitivity.result}
