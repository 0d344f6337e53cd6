"""A miner's patterns, sifted and sorted, and perhaps counted again in other baskets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.patterns.journeys.labels import cohort_of
from clusterdeck.engine.patterns.sifting import parting, recount
from clusterdeck.engine.patterns.sifting.listing import Column, Listing, Spelling
from clusterdeck.engine.patterns.sifting.sieve import ITEM_LISTS, Sieve, exact_names, sifted
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import case_columns, second_look
from clusterdeck.engine.results.rule import Rule
from clusterdeck.engine.results.uses import Uses
from clusterdeck.engine.running.lazy import cached_property

if TYPE_CHECKING:
    from clusterdeck.engine.results.patterns import PatternResult

UNKNOWN_OPTION = Problem(
    "sift has no option called {name!r}. Use search, filter, {lists}, hide_redundant, "
    "significant, known, sort, or min_ or max_ and a measure, such as min_lift."
)
NO_SUCH_ROW = Problem("There is no pattern number {row}: there are {count:,}, counted from 0.")
NOT_FOUND = Problem(
    "No pattern here has exactly these items. Give a rule's left and right items as two lists, "
    "or lower minsup and minconf."
)
NOT_BASKETS = Problem("{what} is for patterns in baskets, and {method} takes none.")
NOT_STEPPED = Problem("between is for {methods}. For patterns in baskets, use compare.")
BAD_KNOWN = Problem("Give known as a list of rules, each as (left items, right items).")
ONE_CHECK = Problem("Check on other data, or on a held-out share, not both.")
GROUP_ELSEWHERE = Problem(
    "A compared group is checked on its own held-out share. For other data, load both with where."
)
LOOKED_TWICE = Problem("Compare first and then check, each at most once.")

_SIGNS = {"min_": ">=", "max_": "<="}


@dataclass(frozen=True, eq=False)
class Look:
    """A call such as `compare` or `check`, and the data before it, for a script to repeat."""

    name: str
    given: Mapping[str, object]
    data: Dataset


@dataclass(frozen=True, eq=False)
class Shortlist(Uses):
    result: "PatternResult"
    sieve: Sieve = field(default_factory=Sieve)
    # A measure, with a minus in front for the highest first. Without one, the miner's order.
    sort: str = ""
    # The baskets that were not mined: everyone else's, and the held-out ones.
    others: parting.Parts | None = None
    held: parting.Parts | None = None
    extra: Mapping[str, Column] = field(default_factory=dict)
    # Only these patterns, if given.
    within: Mask | None = None
    looks: tuple[Look, ...] = ()

    def __len__(self) -> int:
        return int(np.count_nonzero(self.kept))

    def __repr__(self) -> str:
        return f"<{len(self):,} of {self.result!r}>"

    @cached_property
    def listing(self) -> Listing:
        found, extra = self.result, dict(self.extra)
        own = Listing(found.job, found.key, found.outcome)
        if self.others:
            extra |= recount.others_columns(found.job, own, self.others.rest)
        if self.held:
            extra |= recount.held_columns(found.job, own, self.held.mined, self.held.rest)
        return replace(own, extra=extra)

    @property
    def takes_baskets(self) -> bool:
        return isinstance(self.result.input, Baskets)

    @property
    def kept(self) -> Mask:
        return self._sifted[0]

    @property
    def hidden(self) -> dict[str, int]:
        """How many patterns are left out as redundant, known, chance or filtered."""
        return dict(self._sifted[1])

    @property
    def held_up(self) -> dict[str, int]:
        """After a check, how many of the listed patterns got each verdict."""
        verdicts = self.listing.column("held_up")[self.kept] if self.held else np.empty(0, int)
        counts = zip(recount.VERDICTS, np.bincount(verdicts).tolist(), strict=False)
        return {word: count for word, count in reversed(list(counts)) if count}

    @property
    def notices(self) -> list[str]:
        parts = [each.notice for each in (self.others, self.held) if each]
        return [*parts, *self.result.notices]

    def rows(self, first: int | None = None) -> Indices:
        """Positions in the result, in sorted order."""
        return self.listing.ordered(self.sort, self.kept, first)

    def to_frame(self, rows: Indices | None = None) -> pd.DataFrame:
        rows = self.rows() if rows is None else rows
        frame = self.result.to_frame(rows)
        for name, column in self.listing.extra.items():
            values = column.values[rows]
            frame[name] = np.array(column.words, object)[values] if column.words else values
        return frame

    def head(self, count: int = 10) -> pd.DataFrame:
        """The first rows of `to_frame`, without spelling out the rest."""
        return self.to_frame(self.rows(count))

    def sift(self, *, sort: str | None = None, **options: Any) -> "Shortlist":
        """Those that also pass these options, such as `search="milk", min_lift=2, sort="-lift"`."""
        sieve = self.sieve
        for name, value in options.items():
            if value is not None:
                sieve = replace(sieve, **self._option(sieve, name, value))
        if sort := None if sort is None else str(sort):
            sort = "-" * sort.startswith("-") + self.listing.measure_called(sort.removeprefix("-"))
        narrowed = replace(self, sieve=sieve, sort=self.sort if sort is None else sort)
        len(narrowed)  # A bad option is refused now, not at the first look.
        return narrowed

    def rule(self, which: Any = 0, right: Any = None) -> Rule:
        """One pattern: by its place in this list, or by its left and right items."""
        if isinstance(which, int | np.integer) and right is None:
            if not 0 <= which < len(self):
                raise NO_SUCH_ROW.error(row=which, count=len(self))
            return self.at(int(self.rows(int(which) + 1)[-1]))
        found = self.listing.find([self._spelling([which] if right is None else [which, right])])
        if not found:
            raise NOT_FOUND.error()
        return self.at(*found.values())

    def at(self, row: int) -> Rule:
        """The pattern at this position in the result."""
        return Rule(self.listing, row, self._baskets("rule"))

    def check(
        self,
        other: Any = None,
        *,
        held_out: float | str | None = None,
        later: bool | str = False,
        seed: int | str | None = None,
    ) -> "Shortlist":
        """Count the patterns in `other` data; or mine again without a share, and count in that.

        The share is drawn at random, or with `later` it is the latest by time or by that column.
        """
        found, baskets = self.result, self._baskets("check")
        if self.held:
            raise LOOKED_TWICE.error()
        looks = self._looked("check", other=other, held_out=held_out, later=later, seed=seed)
        if other is None:
            parts = second_look.held_out(found.job, baskets, held_out, later, seed)
            return replace(self, result=self.result.mined_on(parts.mined), held=parts, looks=looks)
        if self.others:
            raise GROUP_ELSEWHERE.error()
        if held_out is not None or later or seed is not None:
            raise ONE_CHECK.error()
        return replace(
            self, held=second_look.in_other_data(found.data, baskets, other), looks=looks
        )

    def compare(self, by: str, level: object = None) -> "Shortlist":
        """Mine the baskets with one level of the column `by`, and count in everyone else's."""
        baskets = self._baskets("compare")
        if self.held or self.others:
            raise LOOKED_TWICE.error()
        trait = baskets.traits[by]
        level = parting.level_called(trait, level)
        parts = parting.by_level(self.result.job, baskets, trait, level)
        looks = self._looked("compare", by=trait.name, level=level)
        return replace(self, result=self.result.mined_on(parts.mined), others=parts, looks=looks)

    def between(self, by: str, left: object = None, right: object = None) -> "Shortlist":
        """With the support of patterns in the cases at two levels of `by`, the widest gap first.

        Without `right`, the level `left` stands beside all other cases.
        """
        found = self.result
        if found.method not in case_columns.STEPPED:
            raise NOT_STEPPED.error(methods=", ".join(case_columns.STEPPED))
        trait = found.input.traits[by]
        own = trait.levels.index(parting.level_called(trait, left))
        other = own if right is None else trait.levels.index(parting.level_called(trait, right))
        groups = cohort_of(trait, own), cohort_of(trait, other, others=right is None)
        cases = case_columns.searched(found)
        columns, sort = case_columns.side_by_side(found, cases, groups, np.arange(len(found)))
        looks = self._looked("between", by=trait.name, left=trait.levels[own], right=right)
        return replace(self, extra={**self.extra, **columns}, sort=sort, looks=looks)

    def weighted(self) -> "Shortlist":
        """With a `weight` that favours patterns that are long and frequent, the highest first."""
        extra = {**self.extra, **case_columns.weights(self.result)}
        return replace(self, extra=extra, sort="-weight", looks=self._looked("weighted"))

    def _looked(self, name: str, **given: object) -> tuple[Look, ...]:
        return *self.looks, Look(name, given, self.result.data)

    @cached_property
    def _sifted(self) -> tuple[Mask, dict[str, int]]:
        kept, hidden = sifted(self.listing, self.sieve)
        if self.within is not None:
            hidden["filtered"] = hidden.get("filtered", 0) + int((kept & ~self.within).sum())
            kept &= self.within
        hidden["redundant"] = hidden.get("redundant", 0) + self.result.outcome.redundant
        return kept, {reason: count for reason, count in hidden.items() if count}

    def _option(self, sieve: Sieve, name: str, value: Any) -> dict[str, Any]:
        if name[:4] in _SIGNS:
            return self._option(sieve, "filter", f"{name[4:]} {_SIGNS[name[:4]]} {value}")
        if name == "filter":
            return {name: ", ".join([sieve.filter, *map(str, _listed(value))])}
        if name == "search":
            return {name: (*sieve.search, str(value))}
        if name in ITEM_LISTS:
            return {name: getattr(sieve, name) + exact_names(self.listing.names, _listed(value))}
        if name == "known":
            if not all(isinstance(rule, list | tuple) for rule in _listed(value)):
                raise BAD_KNOWN.error()
            rules = value if len(self.listing.parts) == 2 else ([items] for items in value)
            return {name: (*sieve.known, *map(self._spelling, rules))}
        if name in ("hide_redundant", "significant"):
            return {name: bool(value)}
        raise UNKNOWN_OPTION.error(name=name, lists=", ".join(ITEM_LISTS))

    def _spelling(self, sides: Iterable[Any]) -> Spelling:
        if not self.takes_baskets:
            return tuple(tuple(tuple(_listed(step)) for step in _listed(side)) for side in sides)
        names = self.listing.names
        exact = (exact_names(names, _listed(side)) for side in sides)
        return tuple(tuple(sorted(set(side), key=names.index)) for side in exact)

    def _baskets(self, what: str) -> Baskets:
        if not isinstance(self.result.input, Baskets):
            raise NOT_BASKETS.error(what=what, method=self.result.method)
        return self.result.input


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
