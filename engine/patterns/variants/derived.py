"""Items that baskets do not list: an absent item, a range of numbers, a level of a column."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.mining.spelling import ListedSpeller
from clusterdeck.engine.patterns.sets.holders import holding, recoded
from clusterdeck.engine.running.cache import content_key


class Condition(Protocol):
    def holds(self, baskets: Baskets) -> Mask:
        """For each of any baskets, mined or not."""


@dataclass(frozen=True, slots=True)
class Having:
    items: tuple[str, ...]

    def holds(self, baskets: Baskets) -> Mask:
        if not set(self.items) <= set(baskets.names):
            return np.zeros(len(baskets), bool)
        return holding(baskets, map(baskets.names.index, self.items))


@dataclass(frozen=True, slots=True)
class Lacking:
    item: str

    def holds(self, baskets: Baskets) -> Mask:
        return ~Having((self.item,)).holds(baskets)


@dataclass(frozen=True, slots=True)
class Within:
    column: str
    low: float
    high: float

    def holds(self, baskets: Baskets) -> Mask:
        if (numbers := baskets.traits[self.column].numbers) is None:
            return np.zeros(len(baskets), bool)
        return (self.low <= numbers) & (numbers <= self.high)


@dataclass(frozen=True, slots=True)
class AtLevel:
    column: str
    # Any of these; or with None, any that is known.
    levels: tuple[str, ...] | None

    def holds(self, baskets: Baskets) -> Mask:
        trait = baskets.traits[self.column]
        if self.levels is None:
            return trait.codes >= 0
        wanted = {level.casefold() if len(level) > 2 else level for level in self.levels}
        fits = [
            name in self.levels or (len(name) > 2 and name.casefold() in wanted)
            for name in trait.levels
        ]
        return np.array([*fits, False]).take(trait.codes)


@dataclass(frozen=True, slots=True, eq=False)
class DerivedSpeller(ListedSpeller):
    # The items that follow from something else, by their codes.
    derived: Mapping[int, Condition]
    # The baskets that count, unless all do.
    among: Condition | None = None

    def recode(self, baskets: Baskets) -> Baskets:
        from scipy.sparse import csr_array

        own, codes = recoded(baskets, self.names), np.array(sorted(self.derived), np.int32)
        held = np.array([self.derived[code].holds(baskets) for code in codes.tolist()], bool)
        found, shape = csr_array(held.reshape(len(codes), len(own)).T), (len(own), len(self.names))
        derived = csr_array((found.data, codes[found.indices], found.indptr), shape)
        listed = csr_array((~np.isin(own.items, codes), own.items, own.starts), shape)
        both, key = listed + derived, content_key(own, self.derived)
        starts, items = both.indptr.astype(np.int64), both.indices.astype(np.int32)
        return replace(own, key=key, starts=starts, items=items)

    def compared(self, baskets: Baskets) -> Mask | None:
        return None if self.among is None else self.among.holds(baskets)


def joined(parts: list[Coded]) -> Coded:
    """The lists of all parts, one part after another."""
    lengths = np.concatenate([[0], *(part.lengths for part in parts)])
    items = np.concatenate([np.empty(0, np.int32), *(part.items for part in parts)])
    return Coded(np.cumsum(lengths), items)


def singles(items: Indices) -> Coded:
    return Coded(np.arange(len(items) + 1), items.astype(np.int32))
