"""The patterns as the table lists them, and as the ribbons of a Sankey diagram of their own."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components.figure import blank
from clusterdeck.components.journeys.flows import Strand, pattern_plot
from clusterdeck.components.journeys.supports import support_plot
from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.patterns.journeys.labels import Cohort, Label, repeated_share
from clusterdeck.engine.patterns.journeys.supports import (
    containing,
    countable,
)
from clusterdeck.engine.patterns.sifting.listing import Column
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import case_columns
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene
from clusterdeck.pages.shared import pattern_picks, pattern_table
from clusterdeck.pages.view import View

_NOTHING_FLOWS = "No listed pattern has two steps. Lower minsup, or lift a filter."
_NOTHING = "No pattern is listed. Lower minsup, or lift a filter."
_HINT = Markup('<span class="hint">Click a pattern or a node to follow its cases.</span>')
_UNCOUNTED = Markup(
    "<mark>Counted here: the {:,} most frequent. {:,} rarer ones are left out. Raise minsup, or "
    "ask for patterns by event.</mark>"
)
_REPEATS = "Collapse repeats: most steps repeat the one before, so most patterns do too"
_COLLAPSE = pattern_picks.pick("set", "repeats", "collapse")
_MOSTLY = 0.5
_SPARE = "count", "length"
_MOST_PARTS = 12


@dataclass(frozen=True, slots=True)
class _Ribbons:
    ribbons: int = param(
        12,
        label="Patterns drawn",
        help="From the top of the table, as it is sorted and filtered.",
        legal=(1, 200),
        slider=(1, 60),
    )


def shortlist(scene: Scene) -> Shortlist:
    """Narrowed to the clicked spot, or with a column for each group that is compared."""
    found, spot = scene.found, scene.spot
    is_plain = scene.method.name == "sequences" or not scene.has_funnels
    usual = scene.own("SORT")
    extra: dict[str, Column] = {}
    within, sort = None, usual or ""
    if recounted := _recounted(scene):
        rows = recounted[0]
        if spot is None:
            within = np.isin(np.arange(len(found)), rows)
            extra, sort = case_columns.side_by_side(found, scene.searched, scene.groups, rows)
        else:
            within, extra["support_here"] = _at_spot(scene, spot.cases, rows)
            sort = "-support_here"
    elif is_plain:
        extra, sort = case_columns.weights(found), "-weight"
    listed = pattern_table.listed(scene.view, found, within, extra)
    is_sorted = scene.view.query.get("sort") == listed.sort
    return replace(listed, sort=sort) if (is_plain or usual) and sort and not is_sorted else listed


def show(scene: Scene) -> None:
    listed, more = shortlist(scene), []
    if scene.is_ordered and repeated_share(scene.job, scene.sequences) > _MOSTLY:
        more.append(pattern_picks.button("Collapse repeats", _COLLAPSE, label=_REPEATS))
    if (recounted := _recounted(scene)) and recounted[1]:
        more.append(_UNCOUNTED.format(len(recounted[0]), recounted[1]))
    else:
        more += [_HINT] * (scene.marked is None)
    show_headline(scene, listed)
    pattern_table.show_table(_fitting(scene, listed), listed, more)


def show_headline(scene: Scene, listed: Shortlist) -> None:
    noun = "rule" if len(listed.listing.parts) == 2 else "pattern"
    scene.view.write("headline", pattern_table.headline(listed, noun))


def rows(scene: Scene, start: int, stop: int) -> pd.DataFrame:
    listed = shortlist(scene)
    return pattern_table.table_rows(_fitting(scene, listed), listed, start, stop)


def _fitting(scene: Scene, listed: Shortlist) -> View:
    """Beside the funnel the table is narrow, so the columns that nobody asked for are fewer."""
    asked = scene.view.query.get("columns", "").split(",")
    kept = (*asked, listed.sort.removeprefix("-"))
    names = *_SPARE, *["support"] * ("difference" in listed.extra)
    spare = [f"-{name}" for name in names if scene.marked is not None and name not in kept]
    return replace(scene.view, query={**scene.view.query, "columns": ",".join([*asked, *spare])})


def _recounted(scene: Scene) -> tuple[Indices, int] | None:
    """The patterns to count at the spot or in each group, and how many more would take too long."""
    job, spot = scene.job, scene.spot
    if not scene.has_funnels or (spot is None and len(scene.groups) == 1):
        return None
    patterns = case_columns.coded(job, scene.found)
    if not len(patterns.moves):
        return None
    steps = tuple(label.events for label in spot.labels if label.events) if spot else ()
    rows = np.flatnonzero(containing(job, scene.sequences.names, patterns, steps))
    cohorts = [spot.cases] if spot else scene.groups
    size = countable(job, scene.searched, cohorts, patterns.take(rows), scene.timing)
    return rows[:size], len(rows) - size


def _at_spot(scene: Scene, cases: Cohort, rows: Indices) -> tuple[Mask, Column]:
    """Those of the patterns that occur in the spot's cases, and their support there."""
    shares = case_columns.supports(scene.found, scene.searched, cases, rows)
    reading = f"Support among the {counted(len(cases), 'case')} at the clicked place"
    return shares > 0, Column("Support here", shares, reading, is_share=True)


def _ribbons(scene: Scene) -> Drawn:
    listed, patterns = shortlist(scene), case_columns.coded(scene.job, scene.found)
    steps = np.diff(np.append(0, np.cumsum(patterns.moves & 1))[patterns.starts])
    most = scene.settings(_Ribbons).context["ribbons"]
    rows = listed.listing.ordered(listed.sort, listed.kept & (steps > scene.is_ordered), most)
    if not len(rows):
        return Drawn(blank(_NOTHING_FLOWS if scene.is_ordered else _NOTHING))
    each = [case_columns.counts(scene.found, scene.searched, it, rows) for it in scene.groups]
    counts = np.transpose(each).tolist()
    strands = []
    for spelling, its_counts in zip(listed.listing.spellings(rows), counts, strict=True):
        its_steps = case_columns.steps_in(spelling)
        labels = tuple(Label("event", events) for events in its_steps)
        pick = pattern_picks.identity(spelling)
        strands.append(Strand(labels, its_counts, pick, its_steps == scene.pattern))
    groups = [(group.name, len(group)) for group in scene.groups]
    if not scene.is_ordered:
        key = "Sets and bags have no order, so nothing flows. Supports overlap."
        return Drawn(support_plot(strands, groups, pattern_picks.PATTERN), key)
    is_cut = any(len(strand.steps) > _MOST_PARTS for strand in strands)
    return Drawn(
        pattern_plot(
            strands, _MOST_PARTS, groups, scene.style, scene.view.size, pattern_picks.PATTERN
        ),
        f"A ribbon for each of {counted(len(rows), 'pattern')}, as wide as its support. Supports "
        "overlap: one case can hold many patterns, so widths do not add up to cases."
        + f" Cut after {_MOST_PARTS} parts."
        * is_cut,
    )


PATTERNS = Picture(
    "patterns", "Patterns", _ribbons, settings=lambda scene: [scene.settings(_Ribbons)]
)
