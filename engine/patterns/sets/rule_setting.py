"""What a search for rules is after, and the thresholds that it opens on."""

import math
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.measures import rules_tried
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.descent import affordable
from clusterdeck.engine.patterns.mining.index import at_least
from clusterdeck.engine.patterns.sets.containment import packed
from clusterdeck.engine.patterns.sets.family import gather
from clusterdeck.engine.patterns.sets.naming import sets_in
from clusterdeck.engine.patterns.sets.ranking import item_counts
from clusterdeck.engine.patterns.sets.rule_miner import BOTH, LEFT, Shape, find_rules
from clusterdeck.engine.patterns.sets.scope import LONGEST, miner_of, scope_of
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

_OPENING_ITEMSETS = 15_000
_OPENING_TRIES = 10**7
# The opening minsup admits about so many rules of any confidence, and minconf picks among them.
_CANDIDATES = 4 * support.OPENING_PATTERNS
_USUAL_MINCONF = 0.5
# Above this, only what holds by definition is left, such as "no phone line, so no second line".
_HIGHEST_MINCONF = 0.9


class Demands(NamedTuple):
    """The parameters that say which rules are looked at, whatever the thresholds."""

    keep: str
    min_length: int
    max_length: int | None
    max_consequent: int
    left: str | None
    not_left: str | None
    right: str | None
    not_right: str | None
    blocked: str | None
    allowed: str | None
    group_minsup: str | None


@stage
def shape_of(job: Job, baskets: Baskets, demands: Demands) -> Shape:
    left, not_left, right, not_right, blocked, allowed = (
        sets_in(getattr(demands, name), baskets, name)
        for name in ("left", "not_left", "right", "not_right", "blocked", "allowed")
    )
    items, groups = len(baskets.names), demands.group_minsup
    if demands.keep == "all":
        # An item that fits on neither side need not be mined.
        off_right = set(not_right)
        if right and demands.max_consequent == 1:
            off_right |= set(not_left) - set(right)
        blocked += tuple(one for one in not_left if len(one) == 1 and one in off_right)
    lengths = demands.min_length, min(demands.max_length or LONGEST, LONGEST)
    scope = scope_of(job, baskets, demands.keep, lengths, (left, right), blocked, allowed, groups)
    sides = (
        packed(left, items),
        packed(not_left, items),
        packed(right, items),
        packed(not_right, items),
    )
    usable = (item_counts(job, baskets) > 0) & ~scope.barred
    targets = int(usable[list({item for one in right for item in one})].sum()) if right else None
    tried = rules_tried(int(np.count_nonzero(usable)), lengths[1], demands.max_consequent, targets)
    key, min_antecedent = content_key(baskets, demands), min(demands.min_length - 1, 1)
    return Shape(key, scope, demands.max_consequent, min_antecedent, sides, tried)


@stage
def opening(job: Job, baskets: Baskets, demands: Demands) -> tuple[float, float]:
    """A minsup and a minconf that together leave a readable number of rules."""
    shape = shape_of(job, baskets, demands._replace(allowed=None, group_minsup=None))
    miner = miner_of(job, baskets, shape.scope)
    index = affordable(job, miner, _OPENING_ITEMSETS, support.OPENING_STEPS)
    family = gather(job, baskets, shape.scope, index)
    found, _ = find_rules(
        job, baskets, shape, family, family.members, 0.0, _CANDIDATES + 1, _OPENING_TRIES
    )
    counts = found[BOTH]
    if not len(counts):
        return support.opening_support(job, miner), _USUAL_MINCONF
    minsup = support.support_for(counts, index.complete_from, _CANDIDATES, miner.rows)
    least = support.least_count(minsup, miner.rows)
    frequent = at_least(counts, least)
    confidence = counts[:frequent] / found[LEFT, :frequent]
    kept = min(support.OPENING_PATTERNS // 2, frequent // 2)
    minconf = min(_round_confidence(np.sort(confidence)[::-1], kept), _HIGHEST_MINCONF)
    confident = counts[:frequent][confidence >= minconf * support.INCLUSIVE]
    if len(confident) > support.OPENING_PATTERNS:
        minsup = support.support_for(confident, least, support.OPENING_PATTERNS, miner.rows)
    return minsup, minconf


def _round_confidence(falling: Array, kept: int) -> float:
    """A round value that keeps a few more than `kept` rules."""
    for steps in (10, 20, 100, 1000):
        minconf = math.floor(float(falling[kept]) * steps) / steps
        if minconf and np.count_nonzero(falling >= minconf) <= support.OPENING_PATTERNS:
            break
    return minconf
