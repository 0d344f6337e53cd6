"""The report's part on rules, itemsets and journeys."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components.report.flows import sankey_svg
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import sorted_set
from clusterdeck.engine.export.bundle import Listed
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.pages import journeys
from clusterdeck.pages.handing.discretion import Discretion
from clusterdeck.pages.shared import pattern_table

_LISTED, _WORDED, _SANKEY_PIXELS = 20, 5, (900, 470)
_OUTDATED = "These groups come from an earlier clustering, and are not the segments above."
_TOO_FEW = "This group is too small for its patterns to be shown."


@dataclass(frozen=True, slots=True, eq=False)
class Patterns:
    heading: str
    # Which baskets were mined, where those are not all, and whose groups these are.
    scope: list[str]
    summary: str
    # The starred ones in words, or else the first.
    sentences: list[str]
    table: pd.DataFrame
    # How many of its columns hold items, and how many of its first rows are starred.
    parts: int
    starred: int
    readings: list[tuple[str, str]]
    # Each with the cases that it shows, where those are not all.
    sankeys: list[tuple[str, Markup]]


def patterns_of(listed: Listed, discretion: Discretion) -> Patterns:
    shortlist, least = _in_order(listed.shortlist), discretion.least
    found, listing, method = shortlist.result, shortlist.listing, shortlist.result.method
    own, rest = _rows_compared(shortlist)
    is_common = (found.outcome.measures["count"] >= least) & (own >= least)
    starred = [row for row in listing.find(listed.starred).values() if is_common[row]]
    leading = listing.ordered(shortlist.sort, shortlist.kept & is_common, _LISTED).tolist()
    rows = np.array(list(dict.fromkeys([*starred, *leading]))[: max(_LISTED, len(starred))], int)
    renamed = discretion.open_ends(listing.names)

    def discreet(text: str) -> str:
        for item, name in renamed.items():
            text = re.sub(rf"{re.escape(item)}(?!\.?\d)", name.replace("\\", "\\\\"), text)
        return text

    table = pattern_table.rows_text(shortlist, rows).map(discreet)
    if rest < least or any(len(group) < least for group in listed.compared):
        table = table.drop(columns=list(map(listing.title, shortlist.extra)), errors="ignore")
    worded = rows[: max(min(len(starred), _WORDED), 1) * (method in ("rules", "itemsets"))]

    of_cases = registry.find(method).takes == "sequences"
    readings = {listing.title(name): listing.reading(name) for name in listing.measures}
    parts = (part.notice for part in (shortlist.others, shortlist.held) if part)
    return Patterns(
        "What follows what" if of_cases else "What goes together",
        [*map(discretion.notice, parts), *[_OUTDATED] * listed.is_outdated],
        _summary(listed, shortlist, len(rows), len(starred), least) if own >= least else _TOO_FEW,
        [discreet(shortlist.at(int(row)).sentence) for row in worded],
        table,
        len(listing.parts),
        len(starred),
        [(title, text) for title, text in readings.items() if text and title in table],
        list(_sankeys(listed, least)) if of_cases else [],
    )


def _rows_compared(shortlist: Shortlist) -> list[float]:
    """Behind a group and behind everyone else. Many baskets may all be one customer's."""
    if not shortlist.others:
        return [math.inf, math.inf]
    sides = shortlist.others.mined, shortlist.others.rest
    return [len(s) if s.traits.rows is None else len(sorted_set(s.traits.rows)) for s in sides]


def _summary(listed: Listed, ordered: Shortlist, shown: int, starred: int, least: int) -> str:
    found, passing = ordered.result, len(listed.shortlist)
    text = f"{registry.find(found.method).title}: {len(found):,} found"
    text += f", of which {passing:,} pass the filters" * (passing < len(found))
    text += "." if found.complete else ", and the search was cut short at its limit."
    if shown:
        by = ordered.listing.title(ordered.sort.removeprefix("-")).lower() if ordered.sort else ""
        text += f" Here are {shown:,}" + f", by {by}" * bool(by)
        text += ", without single items" * (len(ordered) < passing)
        text += ", with the starred ones first." if starred else "."
    if rare := int(np.count_nonzero(ordered.kept & (found.outcome.measures["count"] < least))):
        text += f" Left out, as they occur fewer than {least} times: {rare:,}."
    if lost := len(listed.starred) - starred:
        text += f" Starred, but too rare or not found at these settings: {lost:,}."
    return text


def _in_order(shortlist: Shortlist) -> Shortlist:
    """Without an order of the user's: rules by lift, and other patterns without single items."""
    measures, listing = shortlist.listing.measures, shortlist.listing
    if shortlist.sort:
        return shortlist
    if listing.patterns.contingency is not None and "lift" in measures:
        return replace(shortlist, sort="-lift")
    if "length" in measures and (longer := shortlist.kept & (listing.column("length") > 1)).any():
        return replace(shortlist, within=longer)
    return shortlist


def _sankeys(listed: Listed, least: int) -> Iterator[tuple[str, Markup]]:
    named = {f"{g.name}: {counted(len(g), 'case')}": g for g in listed.compared if len(g) >= least}
    for title, cases in named.items() or [("", None)]:
        figure = journeys.sankey(listed.shortlist.result, _SANKEY_PIXELS, cases, **listed.drawing)
        if figure["data"]:
            yield title, sankey_svg(figure, _SANKEY_PIXELS, least)
