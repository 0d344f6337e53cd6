"""Additions to a basket, each with the rule behind it, and a trial of them on held-out baskets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Indices, Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.contract.params import Context, declared, param
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.features.reshaping import near_names
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.sets.naming import sets_in
from clusterdeck.engine.patterns.sifting import parting
from clusterdeck.engine.patterns.sifting.listing import Listing, Spelling
from clusterdeck.engine.patterns.using import hits, segments
from clusterdeck.engine.patterns.using.hits import (
    POPULAR,
    RULES,
    SEGMENT_POPULAR,
    SEGMENT_RULES,
    HitRate,
)
from clusterdeck.engine.patterns.using.ranking import Additions, Ranked, additions, by_popularity
from clusterdeck.engine.patterns.using.stock import Stock, stock_of
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import quoted
from clusterdeck.engine.results import second_look
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.lazy import cached_property

if TYPE_CHECKING:
    from clusterdeck.engine.results.patterns import PatternResult
    from clusterdeck.engine.results.shortlist import Shortlist

NOT_IN_STOCK = Problem("No basket has the item {name}. Leave it out, or try {near}.")
NOTHING_TO_HIDE = Problem(
    "No held-out basket has two items, so none can be hidden. Hold out more baskets."
)

# A rule that fewer baskets hold would often have a confidence near 1 by luck.
FEWEST_HOLDERS = 10
_SEGMENTS_SAW_ALL = "If the segments were made from these purchases, they saw the hidden items too."
_COLUMNS = {"confidence": float, "lift": float, "count": int}


@dataclass(frozen=True, slots=True)
class Asking:
    additions: int = param(5, label="Additions", help="How many items to suggest.", legal=(1, 100))


def as_text(additions: pd.DataFrame) -> pd.DataFrame:
    """For a file, with the sides of each rule written out."""
    sides = {side: additions[side].map(", ".join) for side in ("antecedent", "consequent")}
    return additions.assign(**sides)


@dataclass(frozen=True, eq=False)
class _Source:
    """One list to take additions from: of rules, or else of the popular items of `baskets`."""

    ranked: Ranked
    baskets: Baskets
    listing: Listing | None = None


@dataclass(frozen=True, eq=False)
class Recommender:
    result: "PatternResult"
    # Narrows the rules, also those that are mined again from a part of the baskets.
    sift: Callable[["PatternResult"], "Shortlist"]
    # The column that says which segment a basket is of.
    by: str | None = None

    def __repr__(self) -> str:
        return f"<Recommender from {self.result!r}>"

    def recommend(
        self, basket: Any = (), additions: Any = None, *, segment: Any = None, customer: Any = None
    ) -> pd.DataFrame:
        """The best first, each with its `source`, and the left side and measures of its rule."""
        level = self.segment_of(segment, customer)
        return self._answer(self._sources(level), self._codes(basket), self._count(additions))

    def segment_of(self, segment: Any = None, customer: Any = None) -> str | None:
        """As the data spells it. None for a customer who is in no segment."""
        return segments.chosen(self._baskets, self._trait, self.customers, segment, customer)

    def hit_rate(
        self,
        additions: Any = None,
        *,
        segment: Any = None,
        held_out: Any = None,
        later: bool | str = False,
        seed: Any = None,
    ) -> HitRate:
        """Mine again without some baskets, hide an item of each of those, and look for it.

        With `by`, each basket is served by its own segment, and `segment` tries only that one's.
        """
        job, count, level = self.result.job, self._count(additions), self.segment_of(segment)
        parts = second_look.held_out(job, self._baskets, held_out, later, seed)
        parts = second_look.cut_by_mined(self.result.data, parts)
        trained = replace(self, result=self.result.mined_on(parts.mined))
        held = trained._stock.articles(Coded(parts.rest.starts, parts.rest.items))
        usable = held.lengths > 1
        trait = self._trait and parts.rest.traits[str(self.by)]
        if trait and level is not None:
            usable &= trait.codes == trait.levels.index(level)
        if not len(rows := np.flatnonzero(usable)):
            raise NOTHING_TO_HIDE.error()
        draw = Context(job, None, declared(parting.Holding), {"seed": seed})["seed"]
        shown, hidden = hits.hide_one(held.take(rows), draw)
        found, fired = trained._trial(shown, hidden, trait and trait.subset(rows), count)
        buyers = segments.buyers(parts.rest, self.customers)[rows]
        notices = parts.notice, *[_SEGMENTS_SAW_ALL] * bool(trait), *trained.result.outcome.notices
        return hits.judged(found, fired, buyers, count, notices)

    @cached_property
    def customers(self) -> str | None:
        """The column that says whose a basket is."""
        recipe, traits = self.result.data.recipe, self._baskets.traits
        return recipe.customer if recipe.customer in traits.names else traits.id

    @property
    def _baskets(self) -> Baskets:
        return cast("Baskets", self.result.input)

    @property
    def _trait(self) -> Trait | None:
        return None if self.by is None else self._baskets.traits[self.by]

    def _count(self, additions: Any) -> int:
        given = Context(self.result.job, None, declared(Asking), {"additions": additions})
        return int(given["additions"])

    def _codes(self, basket: Any) -> Coded:
        names, codes = self._baskets.names, set()
        is_list = isinstance(basket, Iterable) and not isinstance(basket, str)
        for name in map(str, basket if is_list else [basket]):
            if (code := segments.position(names, name)) is None:
                raise NOT_IN_STOCK.error(name=quoted(name), near=near_names(names, name))
            codes.add(code)
        return Coded.of([sorted(codes)])

    def _sources(self, level: str | None) -> dict[str, _Source]:
        """In the order in which they are asked."""
        baskets, trait = self._baskets, self._trait
        inside = trait.codes == trait.levels.index(level) if trait and level is not None else None
        if trait is None or inside is None or inside.all() or not inside.any():
            return self._everyone
        own = parting.by_level(self.result.job, baskets, trait, str(level)).mined
        minsup = cast("float", self.result.params["minsup"])
        fewest = min(FEWEST_HOLDERS, support.least_count(minsup, len(baskets)))
        sources = {RULES: self._everyone[RULES], SEGMENT_POPULAR: self._popular(own)}
        if len(own) >= fewest:
            found = self.result.mined_on(own, minsup=max(minsup, fewest / len(own)))
            sources = {SEGMENT_RULES: self._rules(found), **sources}
        return sources | {POPULAR: self._everyone[POPULAR]}

    @cached_property
    def _everyone(self) -> dict[str, _Source]:
        return {RULES: self._rules(self.result), POPULAR: self._popular(self._baskets)}

    def _rules(self, found: "PatternResult") -> _Source:
        listed = self.sift(found)
        ranked = _ranked(found.job, listed.listing, listed.kept, self._baskets)
        return _Source(ranked, found.input, listed.listing)

    def _popular(self, baskets: Baskets) -> _Source:
        counts = _counts(self.result.job, baskets, self._baskets)
        return _Source(by_popularity(counts * (self._offered & self._stock.is_article)), baskets)

    @cached_property
    def _offered(self) -> Mask:
        """What no rule may have on the right is not added for its popularity either."""
        names, sieve = self._baskets.names, self.sift(self.result).sieve
        right, not_right, blocked = (
            sets_in(getattr(self.result.settings, name), self._baskets, name)
            for name in ("right", "not_right", "blocked")
        )
        barred = {*sieve.without, *(names[one[0]] for one in not_right + blocked if len(one) == 1)}
        wanted = {*sieve.with_right} or {names[code] for each in right for code in each} or {*names}
        return np.array([name in wanted and name not in barred for name in names], bool)

    @cached_property
    def _stock(self) -> Stock:
        return stock_of(self.result.job, self._baskets)

    def _added(self, sources: Iterable[_Source], baskets: Coded, count: int) -> Additions:
        lists, stock = [source.ranked for source in sources], self._stock
        return additions(self.result.job, lists, stock.with_groups(baskets), stock.kinds, count)

    def _answer(self, sources: dict[str, _Source], basket: Coded, count: int) -> pd.DataFrame:
        job, rows = self.result.job, []
        found = self._added(sources.values(), basket, count)
        for item, number, row in zip(found.items[0], found.lists[0], found.rows[0], strict=True):
            if item < 0:
                break
            name, source = list(sources.items())[number]
            sides: Spelling = (), ()
            if source.listing is None:
                holders = _counts(job, source.baskets, self._baskets)[item]
                numbers = [holders / len(source.baskets), 1, holders]
            else:
                sides = source.listing.spellings(np.array([row]))[0]
                measured = source.listing.measured(np.array([row]))
                numbers = [measured[measure][0] for measure in _COLUMNS]
            rows.append((self._baskets.names[item], name, *sides, *numbers))
        columns = ["item", "source", "antecedent", "consequent", *_COLUMNS]
        return pd.DataFrame(rows, columns=columns).astype(_COLUMNS)

    def _trial(
        self, shown: Coded, hidden: Codes, trait: Trait | None, count: int
    ) -> tuple[dict[str, Mask], Mask]:
        """For each way of recommending, where it found the item; and where some rule fired."""
        ways = [SEGMENT_RULES, RULES, SEGMENT_POPULAR, POPULAR] if trait else [RULES, POPULAR]
        found, fired = {way: np.zeros(len(shown), bool) for way in ways}, np.zeros(len(shown), bool)
        for level, rows in segments.members(trait, len(shown)):
            sources, part = self._sources(level), shown.take(rows)
            for at, way in enumerate(ways):
                asked = [RULES, POPULAR] if way == RULES else [n for n in ways[at:] if n in sources]
                added = self._added((sources[name] for name in asked), part, count)
                found[way][rows] = (added.items == hidden[rows, None]).any(axis=1)
                is_rule = np.array([*(name.endswith(RULES) for name in asked), False])
                fired[rows] |= is_rule[added.lists[:, 0]]
        return found, fired


@stage
def _ranked(job: Job, listing: Listing, kept: Mask, every: Baskets) -> Ranked:
    """By confidence, and then in the miner's order. A rule with no lift is no reason."""
    rows = listing.ordered("-confidence", kept & (listing.column("lift") > 1))
    codes = _translation(listing.names, every.names)
    sides = listing.patterns.spell.codes(rows).values()
    left, right = (Coded(side.starts, codes[side.items]) for side in sides)
    return Ranked(left, stock_of(job, every).articles(right), rows.astype(np.int64))


@stage
def _counts(job: Job, some: Baskets, every: Baskets) -> Indices:
    codes = _translation(some.names, every.names)
    return np.bincount(codes[some.items], minlength=len(every.names))


def _translation(names: tuple[str, ...], into: tuple[str, ...]) -> Codes:
    return pd.Index(into).get_indexer(pd.Index(names)).astype(np.int32)
