"""The table of patterns with its search and filters, as the Rules and Journeys pages share it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dash import html
from markupsafe import Markup

from clusterdeck.components import cards
from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.export.tables import pattern_text
from clusterdeck.engine.patterns.sifting.listing import Column, Listing
from clusterdeck.engine.patterns.sifting.sieve import ITEM_LISTS, Sieve, conditions, meeting
from clusterdeck.engine.patterns.sifting.wording import measure_text
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.table import unique_names
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import PatternResult
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.running.cache import content_key
from clusterdeck.pages.shared import notices, pattern_picks, pattern_tools
from clusterdeck.pages.shared.pattern_picks import KNOWN, STARRED
from clusterdeck.pages.view import View

_PARTS = {"items": "Pattern", "antecedent": "If a basket has", "consequent": "it also has"}
_IN_ORDER = {"antecedent": "After", "consequent": "comes"}
# Left out until they are asked for, to leave room for the items.
_RARE = (
    "leverage",
    "kulczynski",
    "imbalance",
    "odds_ratio",
    "p_value",
    "held_count",
    "others_count",
)
# These give way to further columns as well.
_YIELDING = ("count", "conviction", "p_adjusted")
# A method's own column, with the usual ones that it stands in for, and the order that it suits.
_REPLACED = {
    "rest_support": ("count", "support", "lift", "conviction", "p_adjusted"),
    "together": ("count", "support", "conviction"),
    "part_support": ("support", "part_support", "length"),
}
_ORDERS = {"rest_support": "-difference", "expected": "p_adjusted"}


def layout() -> html.Section:
    tools = [html.Div(id="table-tools"), html.Div(id="table-state"), html.Div(id="item-names")]
    return cards.card(tools, cards.row_grid(headerHeight=34, rowHeight=32), "patterns")


def listed(
    view: View,
    found: PatternResult | Shortlist,
    within: Mask | None = None,
    extra: Mapping[str, Column] | None = None,
) -> Shortlist:
    """The patterns that the URL's search and filters leave of those `within`, in its order."""
    every = found if isinstance(found, Shortlist) else Shortlist(found)
    every = replace(every, extra={**every.extra, **(extra or {})})
    listing, only = every.listing, view.query.get("only")
    if only in (STARRED, KNOWN):
        marked = np.zeros(len(listing), bool)
        marked[list(listing.find(pattern_picks.entries(view, only)).values())] = True
        within = marked if within is None else marked & within
    lists = ITEM_LISTS if len(listing.parts) == 2 else ("with_items", "without")
    items: dict[str, Any] = {name: pattern_picks.entries(view, name) for name in lists}
    sieve = Sieve(
        search=(view.query.get("search", ""),),
        filter=", ".join(text for text, fault in _conditions(view, listing) if not fault),
        hide_redundant=every.sieve.hide_redundant,
        significant="significant" in view.query and "p_adjusted" in listing.measures,
        known=() if only == KNOWN else pattern_picks.entries(view, KNOWN),
        **items,
    )
    return replace(every, sieve=sieve, sort=_sort(view, every), within=within)


def picked(view: View, shortlist: Shortlist) -> int | None:
    """The row of the result that was clicked, if it is still there."""
    spelling = pattern_picks.picked(view)
    return shortlist.listing.find([spelling]).get(spelling) if spelling else None


def headline(found: PatternResult | Shortlist, noun: str) -> Markup:
    result = found.result if isinstance(found, Shortlist) else found
    text = counted(len(result), noun)
    cut_short = Markup("" if result.complete else " <mark>incomplete</mark>")
    return (text if len(found) == len(result) else f"{len(found):,} of {text}") + cut_short


def show_table(view: View, shortlist: Shortlist, more: Sequence[Markup] = ()) -> None:
    """`more` are the page's own buttons, for the line that says what is hidden."""
    listing, measures = shortlist.listing, _measures(view, shortlist)
    columns: list[dict[str, Any]] = [
        {"title": title, "name": name, "sorts": False, "flex": 3 if name == "antecedent" else 2}
        | {"letters": 30 // len(listing.parts)}
        for name, title in _part_titles(shortlist).items()
    ]
    columns += [
        {"title": listing.title(name), "name": name, "number": True, "sorts": True}
        | {"hint": listing.reading(name), "letters": 8 if name == "count" else 7}
        for name in measures
    ]
    extras = (column.values for column in listing.extra.values())
    same_list = replace(shortlist.sieve, known=()), shortlist.within
    table = {
        "columns": columns,
        "count": len(shortlist),
        "sort": shortlist.sort,
        "of": content_key(listing, *measures, *extras, *same_list),
        "marks": [view.query.get(name) for name in (STARRED, KNOWN, "only")],
    }
    view.screen.put("table", "rows", table)
    faults = [fault for _, fault in _conditions(view, listing) if fault]
    pattern_tools.show(view, shortlist, measures, faults, more)
    notices.show(view, shortlist.result, shortlist.notices)


def table_rows(view: View, shortlist: Shortlist, start: int, stop: int) -> pd.DataFrame:
    """After its cells, each row has its identity and its marks."""
    rows, listing = shortlist.rows(stop)[start:], shortlist.listing
    frame = rows_text(shortlist, rows, _measures(view, shortlist))
    spellings, sure = listing.spellings(rows), listing.sure()
    marked = {name: set(pattern_picks.entries(view, name)) for name in (STARRED, KNOWN)}
    frame["_identity"] = list(map(pattern_picks.identity, spellings))
    frame["_marks"] = [
        " ".join(
            [name for name, each in marked.items() if spelling in each]
            + ["chance"] * (sure is not None and not sure[row])
        )
        for row, spelling in zip(rows, spellings, strict=True)
    ]
    return frame


def rows_text(shortlist: Shortlist, rows: Indices, measures: Sequence[str] = ()) -> pd.DataFrame:
    """Under their titles: the items, and these measures or else the usual ones."""
    listing = shortlist.listing
    spelled, values = listing.patterns.spell(rows), listing.measured(rows)
    titles = _part_titles(shortlist)
    cells = {name: list(map(pattern_text, spelled[name])) for name in titles}
    for name in measures or _usual(listing):
        titles[name] = listing.title(name)
        cells[name] = [measure_text(listing, name, value) for value in values[name].tolist()]
    # A title can hold the user's words, and so be the same as another.
    return pd.DataFrame(cells, dtype=object).set_axis(unique_names(titles.values()), axis=1)


def _part_titles(shortlist: Shortlist) -> dict[str, str]:
    titles = _PARTS if shortlist.takes_baskets else _PARTS | _IN_ORDER
    return {name: titles.get(name, name.capitalize()) for name in shortlist.listing.parts}


def _measures(view: View, shortlist: Shortlist) -> list[str]:
    """The usual columns, with those that the URL's `columns` adds or, after a minus, takes out."""
    listing, asked = shortlist.listing, view.query.get("columns", "").split(",")
    wanted = {*_usual(listing), *asked, shortlist.sort.removeprefix("-")}
    return [name for name in listing.measures if name in wanted and f"-{name}" not in asked]


def _usual(listing: Listing) -> list[str]:
    rare = list(_RARE)
    if len(listing.parts) == 2:
        rare += ["length", *_YIELDING * bool(listing.extra)]
    rare += [name for own, its in _REPLACED.items() if own in listing.measures for name in its]
    return [name for name in listing.measures if name not in rare]


def _conditions(view: View, listing: Listing) -> Iterator[tuple[str, str]]:
    """Each with what is wrong with it. One that is half typed must not fail the picture."""
    for text in conditions(view.query.get("filter", "")):
        try:
            meeting(listing, text)
            yield text, ""
        except InputError as error:
            yield text, str(error)


def _sort(view: View, shortlist: Shortlist) -> str:
    """A measure's name, with a minus in front for the highest first."""
    measures = shortlist.listing.measures
    first = "-lift" if shortlist.listing.patterns.contingency is not None else ""
    first = next((sort for own, sort in _ORDERS.items() if own in measures), first)
    return view.option("sort", [first, *(sign + name for name in measures for sign in ("", "-"))])
