"""From the pages' URLs to what is handed over."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from clusterdeck.engine.export.bundle import Bundle, Listed
from clusterdeck.engine.params import declared
from clusterdeck.engine.patterns.sifting.parting import Holding, level_called
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.results.shortlist import Look
from clusterdeck.pages import grouping, journeys, network, pattern_picks, rules, segments
from clusterdeck.pages import map as map_page
from clusterdeck.pages.carried import carried
from clusterdeck.pages.journeys import listing
from clusterdeck.pages.segments import names
from clusterdeck.pages.sensitivity import results as sensitivity
from clusterdeck.pages.view import View

NO_RESULT = Problem("This page shows no result. Go to one that does, such as Cluster.")


def bundle_of(view: View, page: str) -> Bundle:
    """The page's result, with the clusters that it builds on or the views that build on it."""
    if page in ("cluster", "segments"):
        return _of_segments(names.after_edits(view)[0])
    if page in _LISTERS:
        uses_clusters = grouping.CLUSTER in view.query.values()
        shown = carried(view, "cluster") if uses_clusters else None
        found = segments.segments(shown) if shown else None
        return Bundle(view.data, found, patterns=(_LISTERS[page](view),))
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
    for page, view in views.items():
        with contextlib.suppress(InputError):
            yield from [_LISTERS[page](view)] if page in _LISTERS else []


def _of_segments(view: View) -> Bundle:
    views = {page: other for page in _LISTERS if (other := carried(view, page))}
    mapped = segments.shown_map(view)
    maps, patterns = (mapped,) if mapped else (), tuple(listed_in(views))
    return Bundle(view.data, segments.segments(view), maps, patterns, view.query.get("colors", ""))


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
    drawing = {n: scene.drawing.context[n] for n in scene.drawing.given if n != "axis"}
    starred = pattern_picks.entries(view, pattern_picks.STARRED)
    return Listed(listing.shortlist(scene), tuple(starred), drawing)


_LISTERS = {"rules": _rules, "journeys": _journeys}
_RESULTS = {"map": map_page.result, "network": network.result, "sensitivity": sensitivity.result}
