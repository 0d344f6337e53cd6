"""How far a search for itemsets gets within its limits.

Plain itemsets cost about the same each, so their number bounds the time. A closed one can take
any amount of work, so there the steps are limited too. Both only grow as minsup falls: whatever an
index at hand can answer, a fresh search would have answered too.
"""

from dataclasses import dataclass

from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.patterns.mining.descent import (
    OVERRUN,
    affordable,
    at_hand,
    covering,
    one_pass,
    remember,
)
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.mining.search import Budget, Miner
from clusterdeck.engine.patterns.mining.support import head
from clusterdeck.engine.patterns.sets.scope import Scope, miner_of
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job

# What one pass may take: so many steps, and more for each item in a basket.
_STEPS = 6e9
_STEPS_AN_ENTRY = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Reach:
    index: Index
    # How many of its nodes count, and the highest count that may be missing, or 0.
    nodes: int
    first_lost: int


def reach(job: Job, baskets: Baskets, miner: Miner, closed: bool, least: int, size: int) -> Reach:
    """The first `size` of the sets with a count of `least` or more, or else fewer."""
    if not closed:
        return _head(covering(job, miner, least, size), least, size)
    budget = _budget(baskets, size)
    index = at_hand(job, miner, least, size) or one_pass(job, miner, least, budget)
    return _head(
        remember(job, miner, index[0]) if index else _within(job, miner, budget), least, size
    )


def reach_maximal(job: Job, baskets: Baskets, scope: Scope, least: int, size: int) -> Reach:
    """The closed sets answer every minsup, but one alone is answered much sooner without them.

    So they are mined at the second. Both searches give the maximal sets in the same order.
    """
    closed, budget = miner_of(job, baskets, scope), _budget(baskets, size)
    first_asked = job.cached(content_key("first maximal", closed), lambda: least)
    index = at_hand(job, closed, least, size)
    if not index and first_asked != least:
        index = one_pass(job, closed, min(least, first_asked), budget)
        index = tuple(remember(job, closed, one) for one in index)
    direct = miner_of(job, baskets, scope, only_maximal=True)
    if index := index or one_pass(job, direct, least, budget):
        return _head(index[0], least, size)
    # What is maximal is known only at a support that is complete.
    found = _head(_within(job, closed, budget), least, size)
    return Reach(found.index, found.index.frequent(found.first_lost + 1), found.first_lost)


def _budget(baskets: Baskets, size: int) -> Budget:
    return Budget(size, _STEPS + _STEPS_AN_ENTRY * len(baskets.items))


def _head(index: Index, least: int, size: int) -> Reach:
    return Reach(index, *head(index, least, size))


def _within(job: Job, miner: Miner, budget: Budget) -> Index:
    return affordable(job, miner, int(budget.patterns), budget.steps / OVERRUN)
