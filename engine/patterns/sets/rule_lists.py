"""The rules at one minsup, picked from a longer list that serves many."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.measures import Contingency, RuleMeasures
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.patterns.mining.support import DEFAULT_LIMIT
from clusterdeck.engine.patterns.sets.family import Chosen, Family
from clusterdeck.engine.patterns.sets.redundancy import earliest_general
from clusterdeck.engine.patterns.sets.rule_miner import (
    NODE,
    RuleSpeller,
    Shape,
    find_rules,
    rounded_up,
)
from clusterdeck.engine.running.jobs import Job, stage

# The splits that may be tried, for each itemset that may be searched.
_TRIES = 32


class Ask(NamedTuple):
    minconf: float
    limit: int
    drop_redundant: bool

    @property
    def most(self) -> int:
        """Confident rules can hide among many itemsets, so a low limit does not bound those."""
        return max(self.limit, DEFAULT_LIMIT)


@dataclass(frozen=True, slots=True, eq=False)
class RuleList:
    rules: Codes
    # The first itemset that a limit left unfinished.
    stopped_at: int | None
    # For each rule that was dropped as redundant, how many of those that stay come before it.
    dropped_at: Indices

    @property
    def derived(self) -> int:
        return int(self.rules.shape[1]) + len(self.dropped_at)


@dataclass(frozen=True, slots=True, eq=False)
class _Stock:
    """Rules that are not yet redundant when they arrive, and the others in short."""

    kept: RuleList
    # With `Family.arrival` as the clock: when each kept rule turns redundant, if that is of
    # interest, and when each dropped one arrives.
    redundant_since: Codes | None
    dropped_arrival: Codes


def rules_of(job: Job, baskets: Baskets, shape: Shape, chosen: Chosen, ask: Ask) -> RuleList:
    family, reached = chosen.family, chosen.reached
    if family.window is None and len(chosen.nodes):
        extent = min(rounded_up(reached), family.groups_from)
        stock = _stock_up_to(job, baskets, shape, family, extent, ask)
        if family.nested:
            return _head(stock, reached)
        if stock.kept.stopped_at is None:
            return _arrived(stock, family, reached)
    return _arrived(_stock(job, baskets, shape, family, chosen.nodes, ask), family, reached)


def as_patterns(baskets: Baskets, shape: Shape, family: Family, rules: Codes) -> Patterns:
    node, moved, both, left, right, length = rules
    return Patterns(
        RuleMeasures(Contingency(both, left, right, len(baskets)), length, shape.tried),
        RuleSpeller(baskets.names, family.parent, family.last, node, moved),
    )


def _head(stock: _Stock, reached: int) -> RuleList:
    kept, end = stock.kept, np.int32(reached)
    return RuleList(
        kept.rules[:, : kept.rules[NODE].searchsorted(end)],
        kept.stopped_at if kept.stopped_at is not None and kept.stopped_at < reached else None,
        kept.dropped_at[: stock.dropped_arrival.searchsorted(end)],
    )


def _arrived(stock: _Stock, family: Family, reached: int) -> RuleList:
    kept = stock.kept
    here = family.arrival(kept.rules[NODE]) < reached
    shown, dropped_at = here, kept.dropped_at
    if stock.redundant_since is not None:
        shown = here & (stock.redundant_since >= reached)
        places = dropped_at[stock.dropped_arrival < reached], np.flatnonzero(here & ~shown)
        dropped_at = np.append(0, np.cumsum(shown))[np.concatenate(places)]
    # Most are in one run at the start, which is quicker to copy than to pick.
    run = int(np.argmin(shown)) if shown.size else 0
    rest = kept.rules.take(run + np.flatnonzero(shown[run:]), axis=1)
    return RuleList(np.hstack([kept.rules[:, :run], rest]), kept.stopped_at, dropped_at)


@stage
def _stock_up_to(
    job: Job, baskets: Baskets, shape: Shape, family: Family, extent: int, ask: Ask
) -> _Stock:
    nodes = family.members
    if extent < family.groups_from:
        nodes = nodes[family.arrival(nodes) < extent]
    return _stock(job, baskets, shape, family, nodes, ask)


def _stock(
    job: Job, baskets: Baskets, shape: Shape, family: Family, nodes: Codes, ask: Ask
) -> _Stock:
    find = partial(
        find_rules, job, baskets, shape, family, minconf=ask.minconf, tries=_TRIES * ask.most
    )
    allowed = find(nodes[nodes >= family.allowed_from], most=ask.most)[0]
    # Neither allowed rules nor redundant ones count against a low limit.
    room = (ask.most if ask.drop_redundant else ask.limit) + allowed.shape[1] + 1
    rules, finished = find(nodes, most=room)
    stopped_at = int(nodes[finished]) if finished < len(nodes) else None
    if stopped_at is not None and allowed.size:
        done = np.count_nonzero(rules[NODE] >= family.allowed_from)
        rules = np.hstack([rules, allowed[:, done:]])
    if not ask.drop_redundant:
        return _Stock(RuleList(rules, stopped_at, np.empty(0, np.int64)), None, nodes[:0])
    arrival = family.arrival(rules[NODE])
    since = earliest_general(job, as_patterns(baskets, shape, family, rules), arrival)
    stays, dropped = np.flatnonzero(since > arrival), np.flatnonzero(since <= arrival)
    kept = RuleList(rules.take(stays, axis=1), stopped_at, dropped - np.arange(len(dropped)))
    return _Stock(kept, since[stays], arrival[dropped])
