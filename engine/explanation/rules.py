"""From a tree's leaves to a rule that people can read: few conditions, and round thresholds."""

from collections.abc import Iterator
from functools import cache, reduce
from math import inf, isfinite, isnan, ulp
from operator import and_, or_

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Mask
from clusterdeck.engine.explanation.attributes import Attributes
from clusterdeck.engine.explanation.bins import BINS
from clusterdeck.engine.explanation.conditions import (
    Choice,
    Clause,
    Condition,
    Range,
    Rule,
    joined,
    rows_meeting,
)
from clusterdeck.engine.explanation.spelling import round_values
from clusterdeck.engine.explanation.thresholds import best_threshold, correlation
from clusterdeck.engine.explanation.tree import Sample, best_leaves, narrowing

HELD_OUT = 0.3
MOST_CONDITIONS = 6

_MOST_MEMBERS, _MOST_OTHERS = 6_000, 20_000
# What a condition must add to the score, and what a rounder threshold may take from it.
_WORTH, _ROUNDING = 0.012, 0.006
# A further level in a list, or "or missing", as a share of a condition.
_DETAIL = 0.4


def held_out_split(groups: list[Indices]) -> tuple[Indices, Mask]:
    """The rows to learn from, shuffled, and the others: the same share of every group."""
    random = np.random.default_rng(0)
    held = np.zeros(sum(map(len, groups)), bool)
    for rows in groups:
        held[random.permutation(rows)[: int(HELD_OUT * len(rows))]] = True
    return random.permutation(np.flatnonzero(~held)), held


def rule_for(attributes: Attributes, member: Mask, learning: Indices, held: Mask) -> Rule:
    """Only `learning` rows shape the rule, and only `held` ones judge it."""
    inside = member.take(learning)
    members, others = learning.compress(inside), learning.compress(~inside)
    clauses: list[Clause] = []
    if len(others) and attributes.each:
        taken = np.sort(members[:_MOST_MEMBERS]), np.sort(others[:_MOST_OTHERS])
        weight = (len(others) / len(taken[1])) / (len(members) / len(taken[0]))
        sample = Sample(attributes, np.concatenate(taken), len(taken[0]), weight)
        clauses = _Editor(sample).polished(best_leaves(sample))
    clauses = [tuple(_shortest(attributes, each) for each in joined(one)) for one in clauses]
    lines = [" and ".join(each.text(attributes.each[each.at]) for each in one) for one in clauses]
    met = rows_meeting(attributes, clauses)
    hits, named, due = (np.count_nonzero(held & rows) for rows in (met & member, met, member))
    precision, recall = (int(hits) / int(of) if of and due else None for of in (named, due))
    return Rule(
        tuple(clauses), tuple(lines), precision, recall, int(due), int(np.count_nonzero(met))
    )


def _shortest(attributes: Attributes, condition: Condition) -> Condition:
    if isinstance(condition, Range):
        return condition
    present = np.flatnonzero(np.bincount(attributes.codes[:, condition.at], minlength=BINS))
    return condition.shortest(frozenset(present.tolist()))


class _Editor:
    """Sets of the sample's rows are the bits of an integer, so that an edit is quick to try."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._members = (1 << sample.members) - 1
        self._everyone = (1 << len(sample.rows)) - 1
        self._rows = cache(self._find_rows)
        self._met = cache(lambda clause: reduce(and_, map(self._rows, clause), self._everyone))
        # In a small group, a condition must also do more than put one row right.
        smaller = min(sample.members, len(sample.rows) - sample.members)
        self._worth = _WORTH + min(0.8 / smaller, 0.1)

    def polished(self, clauses: list[Clause]) -> list[Clause]:
        clauses = self._pruned(self._tuned(self._pruned(clauses)))
        while self._value(better := self._extended(clauses)) > self._value(clauses) + 1e-9:
            clauses = better
        # A rule that is all but perfect gives up next to nothing.
        slack = min(_ROUNDING, (1 - self._score(clauses)) / 5)
        clauses = self._tuned(clauses, slack)
        return sorted(clauses, key=lambda one: -(self._met(one) & self._members).bit_count())

    def _find_rows(self, condition: Condition) -> int:
        met = condition.holds(self._sample.cells(condition.at))
        return int.from_bytes(np.packbits(met, bitorder="little").tobytes(), "little")

    def _union(self, clauses: list[Clause]) -> int:
        return reduce(or_, map(self._met, clauses), 0)

    def _score(self, clauses: list[Clause]) -> float:
        return self._rate(self._union(clauses))

    def _rate(self, met: int) -> float:
        return correlation(*self._hits(met), self._sample.sizes)

    def _hits(self, met: int) -> tuple[int, int]:
        hits = (met & self._members).bit_count()
        return hits, met.bit_count() - hits

    def _value(self, clauses: list[Clause]) -> float:
        return self._score(clauses) - self._worth * sum(map(_length, clauses))

    def _extended(self, clauses: list[Clause]) -> list[Clause]:
        """With the best further condition: a tree's first cuts may have used up its depth."""
        edits = [clauses]
        for number, clause in enumerate(clauses):
            others = clauses[:number] + clauses[number + 1 :]
            decided = _places(self._met(clause) & ~self._union(others), len(self._sample.rows))
            edits += [[*others, (*clause, side)] for side in narrowing(self._sample, decided)]
        best = max(edits, key=self._score)
        # Moving the other thresholds may double what the new condition brings, but hardly more.
        promising = self._score(best) - self._score(clauses) > self._worth / 2
        return self._pruned(self._tuned(best)) if promising else clauses

    def _pruned(self, clauses: list[Clause]) -> list[Clause]:
        """Take away, again and again, what does least for its length. One condition stays."""
        while True:
            score, least, best = self._score(clauses), inf, clauses
            for number, clause in enumerate(clauses):
                others = clauses[:number] + clauses[number + 1 :]
                covered = self._union(others)
                if others and (loss := (score - self._rate(covered)) / _length(clause)) < least:
                    least, best = loss, others
                for edit, saved in _shorter(clause):
                    if (loss := (score - self._rate(covered | self._met(edit))) / saved) < least:
                        least, best = loss, [*others, edit]
            if least > self._worth and sum(map(len, clauses)) <= MOST_CONDITIONS:
                return clauses
            clauses = best

    def _tuned(self, clauses: list[Clause], slack: float | None = None) -> list[Clause]:
        """Move each threshold to its best place, or to the roundest within `slack` of that."""
        clauses = list(clauses)
        for number in range(len(clauses)):
            covered = self._union(clauses[:number] + clauses[number + 1 :])
            for place, each in enumerate(clauses[number]):
                if isinstance(each, Range) and (isfinite(each.low) or isfinite(each.high)):
                    before, after = clauses[number][:place], clauses[number][place + 1 :]
                    moved = self._moved(each, covered, self._met(before + after) & ~covered, slack)
                    clauses[number] = (*before, moved, *after)
        return clauses

    def _moved(self, condition: Range, covered: int, decided: int, slack: float | None) -> Range:
        """`covered` rows meet the rule in any case, and `decided` ones if they meet `condition`."""
        sample, is_upper = self._sample, isfinite(condition.high)
        if condition.missing:
            covered |= decided & self._rows(Range(condition.at, inf, missing=True))
        places = _places(decided & self._rows(Range(condition.at)), len(sample.rows))
        values = sample.cells(condition.at).take(places)
        members = places.searchsorted(sample.members)
        own, rest = np.sort(values[:members]), np.sort(values[members:])
        sure = self._hits(covered)
        bound, *near = best_threshold(own, rest, is_upper, sure, sample.sizes, slack or 0.0)
        if isnan(bound):
            return condition
        if slack is not None:
            rounder = round_values(sample.attributes.each[condition.at], *near)
            every = sample.attributes.values[condition.at]
            bound = next((each for each in rounder if _is_clear_of(each, every)), bound)
        return condition._replace(high=bound) if is_upper else condition._replace(low=bound)


def _is_clear_of(bound: float, values: Array) -> bool:
    """Another program may read 0.29999999999999993 as 0.3, so 0.3 is then no threshold."""
    margin = 8 * ulp(bound)
    near = (values > bound - margin) & (values < bound + margin)
    return bool((values.compress(near) == bound).all())


def _places(bits: int, count: int) -> Indices:
    packed = np.frombuffer(bits.to_bytes(count // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))


def _length(clause: Clause) -> float:
    return sum(1 + _DETAIL * _details(each) for each in clause)


def _details(condition: Condition) -> int:
    if isinstance(condition, Choice):
        return len(condition.bins) - 1
    return condition.missing and (isfinite(condition.low) or isfinite(condition.high))


def _shorter(clause: Clause) -> Iterator[tuple[Clause, float]]:
    """The clause without one condition or detail, and the length that this saves."""
    for place, each in enumerate(clause):
        before, after = clause[:place], clause[place + 1 :]
        if before or after:
            yield before + after, _length((each,))
        if _details(each) and isinstance(each, Choice):
            for code in sorted(each.bins):
                yield (*before, each._replace(bins=each.bins - {code}), *after), _DETAIL
        elif _details(each) and isinstance(each, Range):
            yield (*before, each._replace(missing=False), *after), _DETAIL
