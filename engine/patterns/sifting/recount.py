"""Mined patterns, counted again in other baskets."""

from collections.abc import Mapping
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np

from clusterdeck.engine.arrays import Array, Mask, Vector
from clusterdeck.engine.contract import measures
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.measures import Contingency
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.sets.holders import count_holders, recoded
from clusterdeck.engine.patterns.sifting.listing import SIGNIFICANCE, Column, Listing
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

VERDICTS = ("no", "unclear", "weaker", "yes")
_NO, _UNCLEAR, _WEAKER, _YES = range(4)
_HELD_UP = (
    "yes: still beats chance, at about the mined confidence. weaker: beats chance, at a clearly "
    "lower one. no: clearly lower or no link. unclear: too few baskets to tell."
)
# The normal quantile of a one-sided test at 5%.
_CLEARLY = 1.645
# With so many baskets expected by chance alone, a lift of 1 or less says that there is no link.
_ENOUGH = 5


@runtime_checkable
class Recoding(Protocol):
    """A speller with items that baskets do not list, such as an absent item or a range."""

    def recode(self, baskets: Baskets) -> Baskets:
        """The baskets under the speller's own names."""

    def compared(self, baskets: Baskets) -> Mask | None:
        """The baskets that count, unless all do."""


def compared(listing: Listing, baskets: Baskets) -> Mask:
    spell = listing.patterns.spell
    among = spell.compared(baskets) if isinstance(spell, Recoding) else None
    return np.ones(len(baskets), bool) if among is None else among


def as_spelled(listing: Listing, baskets: Baskets) -> Baskets:
    """The baskets under the item codes of the patterns."""
    spell = listing.patterns.spell
    if isinstance(spell, Recoding):
        key = content_key("as spelled", listing, baskets)
        return listing.job.cached(key, partial(spell.recode, baskets))
    return recoded(baskets, spell.names)


@stage
def recount(job: Job, listing: Listing, baskets: Baskets) -> Contingency:
    """An itemset counts as a rule with nothing on the left, so its confidence is its support."""
    if not (among := compared(listing, baskets)).all():
        baskets = baskets.subset(np.flatnonzero(among))
    baskets, sides = as_spelled(listing, baskets), list(listing.sides().values())
    count = partial(count_holders, job, baskets)
    right = count(sides[-1])
    if len(sides) == 1:
        return Contingency(right, np.full(len(right), len(baskets)), right, len(baskets))
    return Contingency(count(_joined(*sides)), count(sides[0]), right, len(baskets))


@stage
def held_columns(job: Job, listing: Listing, mined: Baskets, held: Baskets) -> Mapping[str, Column]:
    here, there = listing.patterns.contingency, recount(job, listing, held)
    if here is None:
        here = recount(job, listing, mined)
    verdict = Column("Held up", _verdicts(listing, here, there), _HELD_UP, words=VERDICTS)
    return {
        **_beside(listing, there, "held", "Held-out", "the held-out baskets"),
        "held_up": verdict,
    }


@stage
def others_columns(job: Job, listing: Listing, others: Baskets) -> Mapping[str, Column]:
    there = recount(job, listing, others)
    columns = _beside(listing, there, "others", "Others'", "everyone else's baskets")
    rate = "confidence" if "confidence" in listing.measures else "support"
    if rate in listing.measures and f"others_{rate}" in columns:
        gap = listing.column(rate) - columns[f"others_{rate}"].values
        columns["gap"] = Column("Gap", gap, f"The {rate} here minus everyone else's.", True)
    return columns


def _beside(
    listing: Listing, there: Contingency, prefix: str, title: str, where: str
) -> dict[str, Column]:
    values: dict[str, Array] = {"count": there.both, "support": measures.support(there)}
    if len(listing.parts) == 2:
        # Where a side never occurs, no number is true.
        values["confidence"] = np.where(there.left > 0, measures.confidence(there), np.nan)
        values["lift"] = np.where(
            (there.left > 0) & (there.right > 0), measures.lift(there), np.nan
        )
    return {
        f"{prefix}_{name}": Column(
            f"{title} {name}", column, f"The {name} in {where}.", name in ("support", "confidence")
        )
        for name, column in values.items()
    }


def _verdicts(listing: Listing, here: Contingency, there: Contingency) -> Array:
    fall = _fall(here, there)
    if len(listing.parts) == 1:
        # What is claimed of a set with a lift below 1 is that it stays rare.
        rare = listing.column("lift") < 1 if "lift" in listing.measures else np.False_
        seen = np.where((there.both > 0) | rare, _YES, _UNCLEAR)
        return np.where(np.where(rare, -fall, fall) > _CLEARLY, _NO, seen).astype(np.int8)
    linked, fell = _discoveries(measures.fisher(there)), fall > _CLEARLY
    expected = there.left * there.right / max(there.rows, 1)
    unlinked = (expected >= _ENOUGH) & (there.both <= expected)
    cases = [linked & ~fell, linked, fell | unlinked]
    return np.select(cases, [_YES, _WEAKER, _NO], _UNCLEAR).astype(np.int8)


def _fall(here: Contingency, there: Contingency) -> Vector:
    """By how many standard errors the confidence is lower there, with Yates's correction."""
    sizes = np.maximum(here.left, 1), np.maximum(there.left, 1)
    pooled, spread = (here.both + there.both) / (sizes[0] + sizes[1]), 1 / sizes[0] + 1 / sizes[1]
    gap = here.both / sizes[0] - there.both / sizes[1]
    gap = np.sign(gap) * np.maximum(np.abs(gap) - spread / 2, 0)
    error = np.sqrt(pooled * (1 - pooled) * spread)
    tested = (error > 0) & (there.left > 0)
    fall: Vector = np.divide(gap, error, out=np.zeros(len(gap)), where=tested)
    return fall


def _discoveries(chances: Vector) -> Mask:
    """Benjamini and Hochberg's step-up test: few of the rules that pass it do so by luck."""
    rising = np.sort(chances)
    passing = rising[rising * len(rising) <= SIGNIFICANCE * np.arange(1, len(rising) + 1)]
    return chances <= float(passing.max(initial=-1))


def _joined(left: Coded, right: Coded) -> Coded:
    items = np.insert(left.items, np.repeat(left.starts[1:], right.lengths), right.items)
    return Coded(left.starts + right.starts, items)
