"""The report's part on rules, itemsets and journeys."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components.report.flows import sankey_svg
from clusterdeck.engine import registry
from clusterdeck.engine.export.bundle import Listed
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.pages import journeys, pattern_table

_LISTED, _WORDED, _SANKEY_PIXELS = 20, 5, (900, 470)


@dataclass(frozen=True, slots=True, eq=False)
class Patterns:
    heading: str
    summary: str
    # The starred ones in words, or else the first.
    sentences: list[str]
    table: pd.DataFrame
    # How many of its columns hold items, and how many of its first rows are starred.
    parts: int
    starred: int
    readings: list[tuple[str, str]]
    sankey: Markup
    notices: list[str]


def patterns_of(listed: Listed, least: int) -> Patterns:
    shortlist = _in_order(listed.shortlist)
    found, listing, method = shortlist.result, shortlist.listing, shortlist.result.method
    is_common = found.outcome.measures["count"] >= least
    starred = [row for row in listing.find(listed.starred).values() if is_common[row]]
    leading = listing.ordered(shortlist.sort, shortlist.kept & is_common, _LISTED).tolist()
    rows = np.array(list(dict.fromkeys([*starred, *leading]))[: max(_LISTED, len(starred))], int)
    table = pattern_table.rows_text(shortlist, rows)

    of_cases = registry.find(method).takes == "sequences"
    unit = "case" if of_cases else "basket" if shortlist.takes_baskets else "place"
    summary = f"{registry.find(method).title}: {len(found):,} found"
    passing = len(listed.shortlist)
    summary += f", of which {passing:,} pass the filters" * (passing < len(found))
    summary += "" if found.complete else ", and the search was cut short at its limit"
    summary += f". Here are {len(rows):,}" if len(rows) else ". None is listed"
    summary += ", the starred ones first and then" * bool(starred)
    if len(rows):
        by = listing.title(shortlist.sort.removeprefix("-") or "count").lower()
        summary += f" by {by}" + ", without single items" * (len(shortlist) < passing)
    if rare := int(np.count_nonzero(shortlist.kept & ~is_common)):
        summary += f". {rare:,} that occur in fewer than {counted(least, unit)} are left out"
    if lost := len(listed.starred) - len(starred):
        summary += f". {lost:,} starred cannot be shown at these settings"
    is_worded = method in ("rules", "itemsets")
    readings = {listing.title(name): listing.reading(name) for name in listing.measures}
    return Patterns(
        "What follows what" if of_cases else "What goes together",
        f"{summary}.",
        [shortlist.at(row).sentence for row in rows[: max(min(len(starred), _WORDED), 1)].tolist()]
        if is_worded
        else [],
        table,
        len(listing.parts),
        len(starred),
        [(title, text) for title, text in readings.items() if text and title in table],
        _sankey(listed, least) if of_cases else Markup(),
        shortlist.notices,
    )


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


def _sankey(listed: Listed, least: int) -> Markup:
    figure = journeys.sankey(listed.shortlist.result, _SANKEY_PIXELS, **listed.drawing)
    return sankey_svg(figure, _SANKEY_PIXELS, least) if figure["data"] else Markup()
