"""A rule, and the conditions that it is made of."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from math import inf
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Mask
from clusterdeck.engine.explanation.attributes import Attribute, Attributes
from clusterdeck.engine.explanation.bins import BINS, MISSING, OTHER
from clusterdeck.engine.explanation.spelling import exact_text

EVERY_BIN = frozenset(range(BINS))


# Tuples, since the search for a rule hashes thousands of them.
class Range(NamedTuple):
    """A number or date from `low` up to but not including `high`, or perhaps missing."""

    at: int
    low: float = -inf
    high: float = inf
    missing: bool = False

    def holds(self, values: Array) -> Mask:
        inside: Mask = values < self.high
        if self.low > -inf:
            inside &= values >= self.low
        return inside | np.isnan(values) if self.missing else inside

    def both(self, other: "Condition") -> "Range":
        assert isinstance(other, Range)
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Range(self.at, low, high, self.missing and other.missing)

    def text(self, attribute: Attribute) -> str:
        name = attribute.column
        if self.low >= self.high or (self.low, self.high) == (-inf, inf):
            return f"{name} is {'missing' if self.missing else 'known'}"
        low, high = (
            exact_text(attribute, b) if abs(b) < inf else "" for b in (self.low, self.high)
        )
        if len(only := np.compress(self.holds(np.array(attribute.pair)), attribute.pair)) == 1:
            text = f"{name} is {exact_text(attribute, float(only[0]))}"
        elif low and high:
            text = f"{low} ≤ {name} < {high}"
        else:
            text = f"{name} ≥ {low}" if low else f"{name} < {high}"
        return f"({text} or missing)" if self.missing else text


class Choice(NamedTuple):
    """A category or a word that is in one of `bins`, or with `negated` in none of them."""

    at: int
    bins: frozenset[int]
    negated: bool = False

    @property
    def allowed(self) -> frozenset[int]:
        return EVERY_BIN - self.bins if self.negated else self.bins

    @property
    def missing(self) -> bool:
        return MISSING in self.allowed

    def holds(self, codes: Array) -> Mask:
        allowed = np.zeros(BINS, bool)
        allowed[list(self.allowed)] = True
        return allowed.take(codes)

    def both(self, other: "Condition") -> "Choice":
        assert isinstance(other, Choice)
        if self.negated and other.negated:
            return self._replace(bins=self.bins | other.bins)
        return Choice(self.at, self.allowed & other.allowed)

    def shortest(self, present: frozenset[int]) -> "Choice":
        """The same rows, by the shorter list of the bins that are `present`."""
        inside, outside = present & self.allowed, present - self.allowed
        by_outside = OTHER in inside or (len(outside) < len(inside) and OTHER not in outside)
        return Choice(self.at, outside, True) if by_outside else Choice(self.at, inside)

    def text(self, attribute: Attribute) -> str:
        if attribute.kind == "word":
            verb = "mentions" if 1 in self.allowed else "does not mention"
            return f"{attribute.column} {verb} “{attribute.levels[1]}”"
        names = [attribute.level(code) for code in sorted(self.bins)]
        listed = names[0] if len(names) == 1 else f"in ({', '.join(names)})"
        return f"{attribute.column} is {'not ' * self.negated}{listed}"


Condition = Range | Choice
Clause = tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Rule:
    """A row meets it if it meets every condition of one clause. Without clauses, none does."""

    clauses: tuple[Clause, ...]
    # Each clause in words.
    lines: tuple[str, ...]
    # Of the held-out rows: the share of those that meet it that are in the group, and the share
    # of the group that meets it. None where there are no such rows.
    precision: float | None
    recall: float | None
    # How many of the group's rows were held out, and how many of all rows meet the rule.
    held_out: int
    matches: int

    @property
    def text(self) -> str:
        several = len(self.lines) > 1
        lines = zip(self.lines, self.clauses, strict=True)
        return " or ".join(f"({line})" if several and each[1:] else line for line, each in lines)


def cells_at(attributes: Attributes, at: int) -> Array:
    """What a condition on this attribute is asked of."""
    return attributes.values[at] if at in attributes.values else attributes.codes[:, at]


def rows_meeting(attributes: Attributes, clauses: Iterable[Clause]) -> Mask:
    met = np.zeros(len(attributes.codes), bool)
    for clause in clauses:
        met |= reduce(
            np.logical_and, (each.holds(cells_at(attributes, each.at)) for each in clause)
        )
    return met


def joined(clause: Clause) -> Clause:
    """With one condition for each attribute."""
    found: dict[int, Condition] = {}
    for each in clause:
        found[each.at] = found[each.at].both(each) if each.at in found else each
    return tuple(found.values())
