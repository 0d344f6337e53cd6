"""A hundred baskets in which the more confident of two rules need not be the better one."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.lessons.levels import Rows, baskets
from clusterdeck.engine.patterns import rules
from clusterdeck.engine.running.jobs import Job, stage

WITH_TEA, WITHOUT_TEA = 30, 70
_BREAD_WITH_TEA, _HONEY_WITH_TEA, _HONEY_WITHOUT_TEA = 24, 12, 3


@dataclass(frozen=True, slots=True)
class TeaRule:
    """If tea, then `item`."""

    item: str
    # How many baskets hold the item with tea, and how many in all.
    both: int
    holders: int
    confidence: float
    lift: float

    @property
    def without_tea(self) -> int:
        return self.holders - self.both

    @property
    def overall(self) -> float:
        return self.holders / (WITH_TEA + WITHOUT_TEA)


def shop(bread_without_tea: int) -> Rows:
    def filled(first: str, size: int, bread: int, honey: int) -> Rows:
        return tuple(
            (first, *["bread"] * (at < bread), *["honey"] * (at >= size - honey))
            for at in range(size)
        )

    with_tea = filled("tea", WITH_TEA, _BREAD_WITH_TEA, _HONEY_WITH_TEA)
    return with_tea + filled("coffee", WITHOUT_TEA, bread_without_tea, _HONEY_WITHOUT_TEA)


@stage
def tea_rules(job: Job, bread_without_tea: int) -> tuple[TeaRule, ...]:
    """The rule for bread, and the rule for honey."""
    data = baskets(job, shop(bread_without_tea))
    found = rules.METHOD.run(job, data, minsup=0.1, minconf=0, max_length=2)
    spelled, counts = found.spell(np.arange(len(found))), found.contingency
    sides = list(zip(spelled["antecedent"], spelled["consequent"], strict=True))
    assert counts

    def rule(item: str) -> TeaRule:
        at = sides.index((("tea",), (item,)))
        measures = (float(found.measures[name][at]) for name in ("confidence", "lift"))
        return TeaRule(item, int(counts.both[at]), int(counts.right[at]), *measures)

    return rule("bread"), rule("honey")
