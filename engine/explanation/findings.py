"""What sets a group apart in each column, on one scale for numbers, categories and words."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.explanation.attributes import Attribute, Attributes
from clusterdeck.engine.explanation.bins import BINS, MISSING, OTHER

Way = Literal["high", "low", "mid", "has", "lacks", "same"]

# A gap counts as a finding from this many standard errors of an even share, and from this size.
_CHANCE, _SLIGHT = 3.8, 0.03
# A range is at one end if so many times as many of the other rows lie beyond its other end.
_LOPSIDED = 5
_YES, _NO = ("yes", "true"), ("no", "false", "none")
_DATED = {"high": "late", "low": "early", "mid": "mid"}


@dataclass(frozen=True, slots=True)
class Finding:
    # The attribute's position.
    at: int
    way: Way
    # The largest gap between the group's share and the other rows' share in any one range or
    # choice of levels: 0 where they are alike, and 1 where this column alone tells them apart.
    strength: float
    # The bins from `first` to `last` are the range, or the level that it has or lacks.
    first: int
    last: int

    def phrase(self, attribute: Attribute) -> str:
        name = attribute.column
        if self.way == "same":
            return f"{attribute.title} like the rest"
        if self.way in _DATED and attribute.is_flag:
            return f"{'no ' * (self.way == 'low')}{name}"
        if self.way in _DATED and attribute.pair:
            return f"{name} {attribute.levels[self.way == 'high']}"
        if self.way in _DATED:
            return f"{_DATED[self.way] if attribute.kind == 'date' else self.way} {name}"
        if attribute.kind == "word":
            return f"{'no ' * (self.way == 'lacks')}“{attribute.levels[1]}”"
        if self.first == MISSING:
            return f"{name} {'missing' if self.way == 'has' else 'known'}"
        level = attribute.level(self.first)
        if self.way == "has" and level.lower() in (*_YES, *_NO):
            return f"{'no ' * (level.lower() in _NO)}{name}"
        if level.lower() in _NO:
            return f"with {name}"
        if self.way == "has" and name.lower() in level.lower().replace(" ", ""):
            return level
        return f"{name} {'not ' * (self.way == 'lacks')}{level}"

    def holds(self, codes: Array) -> Array:
        return np.asarray(((codes >= self.first) & (codes <= self.last)) != (self.way == "lacks"))


def findings(attributes: Attributes, inside: Matrix, outside: Matrix) -> list[Finding]:
    """One for each attribute, the strongest first, from the counts in a group and outside it."""
    if not attributes.each:
        return []
    sizes = inside[0].sum(), max(outside[0].sum(), 1)
    own, rest = inside / sizes[0], outside / sizes[1]
    gaps = own - rest if outside.any() else np.zeros_like(own)
    error = np.sqrt(1 / sizes[0] + 1 / sizes[1])
    pooled = (inside + outside) / sum(sizes)
    beyond_chance = np.abs(gaps) > _CHANCE * error * np.sqrt(pooled * (1 - pooled))
    levels = _by_level(attributes, gaps, beyond_chance)
    spans = _by_range(gaps, rest, _CHANCE * error / 2)
    ranged = attributes.ordered & (spans[0] > 1.1 * levels[0])
    parts = [np.where(ranged, *pair).tolist() for pair in zip(spans, levels, strict=True)]
    found = [
        Finding(at, way if clear and strength > _SLIGHT else "same", strength, first, last)
        for at, (strength, way, clear, first, last) in enumerate(zip(*parts, strict=True))
    ]
    return sorted(found, key=lambda each: (each.way == "same", -round(each.strength, 9)))


def _by_range(gaps: Matrix, rest: Matrix, chance: float) -> tuple[Array, ...]:
    """The run of bins in which the group leads most, as in Kuiper's statistic."""
    each = np.arange(len(gaps))
    lead, below = np.zeros((2, len(gaps), BINS))
    lead[:, 1:], below[:, 1:] = gaps[:, :MISSING].cumsum(axis=1), rest[:, :MISSING].cumsum(axis=1)
    stop = (lead - np.minimum.accumulate(lead, axis=1)).argmax(axis=1)
    first = np.where(np.arange(BINS) <= stop[:, None], lead, np.inf).argmin(axis=1)
    strength = lead[each, stop] - lead[each, first]
    under, over = below[each, first], below[:, -1] - below[each, stop]
    way = np.select([under > _LOPSIDED * over, over > _LOPSIDED * under], ["high", "low"], "mid")
    # A few rows that alone fill a range are no accident, however few.
    clear = strength > min(chance, 0.98)
    return strength, way, clear, first, stop - 1


def _by_level(attributes: Attributes, gaps: Matrix, clear: Array) -> tuple[Array, ...]:
    """Of a number, only being missing is a level. Of a word, only having it."""
    named = np.ones(gaps.shape, bool)
    named[attributes.ordered, :MISSING] = False
    named[[each.kind == "word" for each in attributes.each], 0] = False
    named[:, OTHER] = False
    gaps, each = np.where(named, gaps, 0), np.arange(len(gaps))
    most, least = gaps.argmax(axis=1), gaps.argmin(axis=1)
    # It says more to name what a group has than what it lacks.
    has = 1.5 * gaps[each, most] >= -gaps[each, least]
    level = np.where(has, most, least)
    totals = [(np.maximum(sign * gaps, 0) * clear).sum(axis=1) for sign in (1, -1)]
    strength = np.max([*totals, np.abs(gaps).max(axis=1)], axis=0)
    return (
        strength,
        np.where(has, "has", "lacks"),
        np.count_nonzero(clear & named, axis=1) > 0,
        level,
        level,
    )
