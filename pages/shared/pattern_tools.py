"""Above the table of patterns: the search and filters, and a line that says what they hide."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.patterns.sifting.sieve import ITEM_LISTS
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.running.cache import content_key
from clusterdeck.pages.shared import pattern_picks
from clusterdeck.pages.shared.pattern_picks import KNOWN, STARRED, button, pick
from clusterdeck.pages.view import View

_PLACES = dict(zip(ITEM_LISTS, ("With", "On the left", "On the right", "Without"), strict=True))
# The browser suggests the most frequent so many. Any other can be typed.
_SUGGESTED = 20_000

_TOOLS = Markup(
    '<input type="search" id="search" data-types="search" aria-label="Search the items" '
    'placeholder="Search items" title="{search_help}">'
    '<span class="joined"><select id="item-place" aria-label="Where the item must be">{places}'
    '</select><input id="item-filter" list="items" data-filters aria-label="Filter by an item" '
    'placeholder="pick an item"></span>'
    '<span class="joined"><select id="measure-filter" data-starts="filter" '
    'aria-label="Filter by a measure"><option value="" hidden>Measure</option>{measures}</select>'
    '<input type="search" id="filter" data-types="filter" aria-label="Conditions on measures" '
    'placeholder="{example}"></span>'
    '<details id="column-menu"><summary class="quiet">Columns</summary><div>{columns}</div>'
    "</details>"
)
_SEARCH_HELP = (
    'Parts of names, with commas between. "In quotes" is a whole name, -term leaves out, and '
    "a => b looks on each side."
)


def show(
    view: View,
    shortlist: Shortlist,
    shown: Sequence[str],
    faults: Sequence[str],
    more: Sequence[Markup],
) -> None:
    listing = shortlist.listing
    titles = {name: listing.title(name) for name in listing.measures}
    sided = len(listing.parts) == 2
    places = {name: text for name, text in _PLACES.items() if sided or "On" not in text}
    box = Markup('<label><input type="checkbox" id="column-{0}" data-column="{0}"{1}>{2}</label>')
    boxes = (box.format(name, " checked" * (name in shown), text) for name, text in titles.items())
    tools = _TOOLS.format(
        search_help=_SEARCH_HELP,
        places=_options(places),
        measures=_options(titles),
        example="lift > 2, length <= 3" if "lift" in titles else "length >= 2",
        columns=Markup().join(boxes),
    )
    view.write("table-tools", tools, kind="live")
    state = [*more, *_switches(view, shortlist), *_chips(view, places)]
    state += [Markup("<mark>Not applied: {}</mark>").format(fault) for fault in faults[:1]]
    view.write("table-state", Markup().join(state), kind="live")


def suggest_items(view: View, shortlist: Shortlist) -> None:
    """What the boxes for an item offer. The list can be long, so it waits for the hand to rest."""
    view.screen.pause()
    lists, names = shortlist.result.input, tuple(shortlist.listing.names)
    key = content_key("item suggestions", type(lists).__name__, lists, names)
    view.write("item-names", view.job.cached(key, lambda: _suggestions(lists, names)))


def switch(
    text: str, name: str, value: str, is_on: bool, hint: str, off: str | None = None
) -> Markup:
    """A button that puts `value` into the URL, or `off` if it is on."""
    markup = Markup(
        '<button class="quiet" id="switch-{}-{}" aria-pressed="{}" data-pick="{}" title="{}">{}'
        "</button>"
    )
    picks = pick("set", name, off if is_on else value)
    return markup.format(name, value, str(is_on).lower(), picks, hint, text)


def chip(text: str, picks: str) -> Markup:
    """A filter in force, which a click lifts."""
    return button(f"{text} ✕", picks, label=f"Remove {text}", look="quiet chip")


def _switches(view: View, shortlist: Shortlist) -> list[Markup]:
    switches, is_on = [], shortlist.sieve.significant
    if shortlist.listing.sure() is not None:
        hidden = f": {shortlist.hidden.get('chance', 0):,} hidden" * is_on
        hint = "Only those with a corrected p of at most 0.05"
        switches.append(switch(f"Significant only{hidden}", "significant", "1", is_on, hint))
    for name, title in ((STARRED, "★ Starred"), (KNOWN, "Dismissed as known")):
        count, is_on = len(pattern_picks.entries(view, name)), view.query.get("only") == name
        if count or is_on:
            switches.append(switch(f"{title}: {count:,}", "only", name, is_on, "List only these"))
    return switches


def _chips(view: View, places: Mapping[str, str]) -> list[Markup]:
    return [
        chip(f"{place}: {item}", pick("remove", name, item))
        for name, place in places.items()
        for item in pattern_picks.entries(view, name)
    ]


def _options(titles: Mapping[str, str]) -> Markup:
    option = Markup('<option value="{}">{}</option>')
    return Markup().join(option.format(*pair) for pair in titles.items())


def _suggestions(lists: Baskets | Sequences, names: Sequence[str]) -> Markup:
    counts = np.bincount(lists.items, minlength=len(lists.names))
    own = (lists.names[code] for code in np.argsort(-counts, kind="stable"))
    every = list(dict.fromkeys([*own, *names]))[:_SUGGESTED]
    options = Markup().join(Markup('<option value="{}">').format(name) for name in every)
    return Markup('<datalist id="items">{}</datalist>').format(options)
