"""A sieve: what a pattern must have and measure to be listed."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Mask
from clusterdeck.engine.patterns.sets import redundancy
from clusterdeck.engine.patterns.sifting.listing import Listing, Spelling
from clusterdeck.engine.patterns.sifting.names import called
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import listed, quoted
from clusterdeck.engine.running.jobs import Job, stage

BAD_FILTER = Problem(
    "{text} is not a condition. Write them as lift >= 2, confidence > 80%, length = 3."
)
BAD_WORD = Problem("{name} can be {words}, not {text}.")
NO_SUCH_ITEM = Problem("There is no item called {name}. {way_out}")
NO_SIDES = Problem("These patterns have no left and right side. Use with_items.")
NOT_TESTED = Problem("These patterns have no test of significance. Mine rules instead.")
NOT_RULES = Problem("Only rules can be redundant. For fewer itemsets, set keep to closed.")

_CONDITION = re.compile(r"([^<>=!≤≥]+)(<=|>=|!=|==|[<>=≤≥])([^<>=]+)")
_ARROW = re.compile("=>|⇒")
# A term in quotes may hold commas.
_TERMS = re.compile(r'\s*(-?)\s*(?:"([^"]*)"\s*(?=,|$)|([^,]*)),?')
# A value exactly on a bound counts as on it, however floats round.
_SLACK = 1e-12


@dataclass(frozen=True, slots=True)
class Sieve:
    search: tuple[str, ...] = ()
    # Conditions on measures, with commas between.
    filter: str = ""
    # Items that must all be there: anywhere, on the left, on the right; and those that must not.
    with_items: tuple[str, ...] = ()
    with_left: tuple[str, ...] = ()
    with_right: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    hide_redundant: bool = False
    significant: bool = False
    known: tuple[Spelling, ...] = ()


ITEM_LISTS = ("with_items", "with_left", "with_right", "without")


def sifted(listing: Listing, sieve: Sieve) -> tuple[Mask, dict[str, int]]:
    """The patterns that pass, and how many went for each reason. Each goes for the first only."""
    kept, left, hidden = np.ones(len(listing), bool), len(listing), dict[str, int]()
    for reason, passing in _tests(listing, sieve):
        kept &= passing
        before, left = left, int(np.count_nonzero(kept))
        hidden[reason] = hidden.get(reason, 0) + before - left
    return kept, hidden


def conditions(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,;]| and ", text) if part.strip()]


def meeting(listing: Listing, condition: str) -> Mask:
    if not (match := _CONDITION.fullmatch(condition)):
        raise BAD_FILTER.error(text=quoted(condition))
    name, text = listing.measure_called(match[1].strip()), match[3].strip().casefold()
    if words := listing.words(name):
        if text not in words:
            raise BAD_WORD.error(name=name, words=", ".join(words), text=quoted(text))
        bound = float(words.index(text))
    else:
        bound = _number(text, condition)
    values, slack = listing.column(name), abs(bound) * _SLACK if math.isfinite(bound) else 0
    low, high = bound - slack, bound + slack
    tests: dict[str, Callable[[], Array]] = {
        **dict.fromkeys((">=", "≥"), lambda: values >= low),
        **dict.fromkeys(("<=", "≤"), lambda: values <= high),
        **dict.fromkeys(("=", "=="), lambda: (values >= low) & (values <= high)),
        ">": lambda: values > high,
        "<": lambda: values < low,
        "!=": lambda: (values < low) | (values > high),
    }
    return tests[match[2]]()


def exact_names(known: Iterable[str], names: Iterable[object]) -> tuple[str, ...]:
    """Items as the data spells them. Letter case and outer spaces need not match."""
    every, found = list(dict.fromkeys(known)), []
    for name in map(str, names):
        if len(alike := called(every, name)) != 1:
            loose = name.strip().casefold()
            near = listed(repr(each) for each in every if loose in each.casefold())
            way_out = f"Use {near}." if near else "Use search for a part of a name."
            raise NO_SUCH_ITEM.error(name=quoted(name), way_out=way_out)
        found += alike
    return tuple(found)


def _tests(listing: Listing, sieve: Sieve) -> Iterator[tuple[str, Mask]]:
    if sieve.hide_redundant:
        if len(listing.parts) < 2 or "confidence" not in listing.measures:
            raise NOT_RULES.error()
        yield "redundant", ~_redundant(listing.job, listing)
    if sieve.known:
        unknown = np.ones(len(listing), bool)
        unknown[list(listing.find(sieve.known).values())] = False
        yield "known", unknown
    if sieve.significant:
        if (sure := listing.sure()) is None:
            raise NOT_TESTED.error()
        yield "chance", sure
    searched = (passing for text in sieve.search for passing in _by_search(listing, text))
    for passing in (*_by_items(listing, sieve), *searched):
        yield "filtered", passing
    for condition in conditions(sieve.filter):
        yield "filtered", meeting(listing, condition)


def _by_items(listing: Listing, sieve: Sieve) -> Iterator[Mask]:
    parts = listing.parts
    if len(parts) < 2 and (sieve.with_left or sieve.with_right):
        raise NO_SIDES.error()
    for option, sides in zip(ITEM_LISTS, (parts, parts[:1], parts[1:], parts), strict=True):
        for name in getattr(sieve, option):
            codes = [listing.names.index(name)] if name in listing.names else []
            held = listing.holding(codes, sides)
            yield ~held if option == "without" else held


def _by_search(listing: Listing, search: str) -> Iterator[Mask]:
    """Each term is a part of an item's name, or in quotes all of it. A minus bars it."""
    parts, halves = listing.parts, _ARROW.split(search, maxsplit=1)
    places = [parts[:1], parts[-1:]] if len(halves) == 2 else [parts]
    for half, sides in zip(halves, places, strict=True):
        for minus, whole, piece in _TERMS.findall(half):
            if term := (whole or piece.strip('" ')).strip().casefold():
                fits = operator.eq if whole else operator.contains
                names = (name.strip().casefold() for name in listing.names)
                codes = [code for code, name in enumerate(names) if fits(name, term)]
                held = listing.holding(codes, sides)
                yield ~held if minus else held


def _number(text: str, condition: str) -> float:
    try:
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text.replace("∞", "inf"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise BAD_FILTER.error(text=quoted(condition))
    return number


@stage
def _redundant(job: Job, listing: Listing) -> Mask:
    return redundancy.redundant(job, listing.patterns)
