"""Association rules: baskets that hold some items tend to hold others too."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.inputs import Baskets
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.measures import Contingency, RuleMeasures
from clusterdeck.engine.method import Method
from clusterdeck.engine.outcomes import Patterns
from clusterdeck.engine.params import Context, Range, param
from clusterdeck.engine.patterns import support
from clusterdeck.engine.patterns.redundancy import redundant
from clusterdeck.engine.patterns.sets import options
from clusterdeck.engine.patterns.sets.family import Chosen, Family, deepening
from clusterdeck.engine.patterns.sets.naming import entries
from clusterdeck.engine.patterns.sets.rule_miner import (
    NODE,
    RuleSpeller,
    Shape,
    find_rules,
    rounded_up,
)
from clusterdeck.engine.patterns.sets.rule_setting import Demands, opening, shape_of
from clusterdeck.engine.patterns.sets.scope import miner_of

# An itemset gives several rules, so the slider stops at fewer of them than for itemsets.
_FLOOR_ITEMSETS = 60_000
# The splits that may be tried, for each itemset that may be searched.
_TRIES = 32


def _demands(value_of: Callable[[str], Any]) -> Demands:
    return Demands(*(value_of(field.name) for field in fields(Demands)))


def _defaults(context: Context[Baskets]) -> tuple[float, float]:
    return opening(context.job, context.data, _demands(context.__getitem__))


def _minsup_range(context: Context[Baskets]) -> Range:
    job, baskets = context.job, context.data
    miner = miner_of(job, baskets, shape_of(job, baskets, _demands(context.__getitem__)).scope)
    return support.support_range(job, miner, _defaults(context)[0], 2, _FLOOR_ITEMSETS)


def _minconf_range(context: Context[Baskets]) -> Range:
    """No rule's confidence is below its support."""
    return min(math.floor(10 * _minsup_range(context)[0]) / 10, _defaults(context)[1], 0.9), 1.0


def _widest_right(context: Context[Baskets]) -> int:
    return max(map(len, entries(context["right"], context.data.names)), default=1)


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = support.minsup_param(
        options.unless_top(lambda context: _defaults(context)[0]), _minsup_range, "baskets"
    )
    minconf: float = param(
        lambda context: _defaults(context)[1],
        label="Min confidence",
        help="Of the baskets with a rule's left side, the share that must hold its right side.",
        legal=(0, 1),
        slider=_minconf_range,
    )
    redundant: str = param(
        "keep",
        label="Redundant rules",
        help="Those that a more general rule with the same right side matches in confidence.",
        choices=("keep", "drop"),
        folded=True,
    )
    right: str | None = options.items_param(
        "On the right", "The right side holds one of these, like: milk, bread & butter, Age=*."
    )
    left: str | None = options.items_param("On the left", "The left side holds one of these.")
    not_right: str | None = options.items_param(
        "Not on the right", "The right side holds none of these."
    )
    not_left: str | None = options.items_param(
        "Not on the left", "The left side holds none of these."
    )
    keep: str = options.keep_param()
    top: int | None = options.top_param("rules")
    min_length: int = options.min_length_param(
        2, "Leave out rules with fewer items than this. 1 admits an empty left side."
    )
    max_length: int | None = support.max_length_param(10, shortest=2)
    max_consequent: int = param(
        _widest_right,
        label="Most items on the right",
        help="How many items a rule may predict at once.",
        legal=(1, None),
        folded=True,
    )
    blocked: str | None = options.blocked_param()
    allowed: str | None = options.allowed_param()
    group_minsup: str | None = options.groups_param()
    limit: int = support.limit_param()


@dataclass(frozen=True, slots=True, eq=False)
class _Derived:
    rules: Codes
    # How many of the itemsets were finished.
    finished: int
    # For each rule that was dropped as redundant, how many that stay come before it, and its node.
    dropped_at: Indices
    dropped_nodes: Codes


def answer(job: Job, baskets: Baskets, params: Params) -> Patterns:
    shape = shape_of(job, baskets, _demands(partial(getattr, params)))
    least = support.least_count(params.minsup, len(baskets))
    # A few confident rules can hide among many itemsets, so a low limit does not bound those.
    most = max(params.limit, support.DEFAULT_LIMIT)
    start = min(params.top or params.limit, params.limit) + 1
    for chosen in deepening(job, baskets, shape.scope, least, start, most):
        found = _rules_of(job, baskets, shape, chosen, params)
        first_lost, nodes = chosen.first_lost, found.rules[NODE]
        stopped = found.finished < len(chosen.nodes)
        if stopped:
            first_lost = max(first_lost, int(chosen.family.count[chosen.nodes[found.finished]]))
        reached = (
            f"{len(nodes) + len(found.dropped_at) - 1:,} rules" if stopped else f"{most:,} itemsets"
        )
        end = options.cut(chosen, nodes, first_lost, params, len(baskets), "rules", reached)
        if end.settled or stopped:
            break
    rules = _patterns(baskets, shape, chosen.family, found.rules[:, end.rows])
    notices = end.notices
    if not len(rules):
        notices += (_empty_notice(job, baskets, shape, chosen, least),)
    wanted = min(params.top or params.limit, params.limit)
    return replace(
        rules,
        complete=end.complete,
        notices=notices,
        complete_from=end.complete_from,
        redundant=int(np.searchsorted(found.dropped_at, wanted)),
    )


def _rules_of(job: Job, baskets: Baskets, shape: Shape, chosen: Chosen, params: Params) -> _Derived:
    """Where minsup only shortens the list, the rules of a longer one are kept and cut."""
    family, count = chosen.family, len(chosen.nodes)
    settings = params.minconf * support.INCLUSIVE, params.limit, params.redundant == "drop"
    if not family.nested or not count:
        return _derive(job, baskets, shape, family, chosen.nodes, *settings)
    extent = min(rounded_up(count), len(family.members))
    longer, last = _derive_head(job, baskets, shape, family, extent, *settings), chosen.nodes[-1]
    rules = longer.rules[:, : np.searchsorted(longer.rules[NODE], last, "right")]
    dropped = slice(np.searchsorted(longer.dropped_nodes, last, "right"))
    finished = min(longer.finished, count)
    return _Derived(rules, finished, longer.dropped_at[dropped], longer.dropped_nodes[dropped])


@stage
def _derive_head(
    job: Job, baskets: Baskets, shape: Shape, family: Family, extent: int, *settings: Any
) -> _Derived:
    return _derive(job, baskets, shape, family, family.members[:extent], *settings)


def _derive(
    job: Job,
    baskets: Baskets,
    shape: Shape,
    family: Family,
    nodes: Codes,
    minconf: float,
    limit: int,
    drop: bool,
) -> _Derived:
    find = partial(find_rules, job, baskets, shape, family)
    most = max(limit, support.DEFAULT_LIMIT)
    allowed = find(nodes[nodes >= family.allowed_from], minconf, most, _TRIES * most)[0]
    # Neither allowed rules nor redundant ones count against a low limit.
    room = (most if drop else limit) + allowed.shape[1] + 1
    rules, finished = find(nodes, minconf, room, _TRIES * most)
    done = np.count_nonzero(rules[NODE] >= family.allowed_from) if allowed.size else 0
    if done < allowed.shape[1]:
        rules = np.hstack([rules, allowed[:, done:]])
    if not drop:
        return _Derived(rules, finished, np.empty(0, np.int64), np.empty(0, np.int32))
    needless = redundant(job, _patterns(baskets, shape, family, rules))
    dropped = np.flatnonzero(needless)
    kept = rules.compress(~needless, axis=1)
    return _Derived(kept, finished, dropped - np.arange(len(dropped)), rules[NODE, dropped])


def _patterns(baskets: Baskets, shape: Shape, family: Family, rules: Codes) -> Patterns:
    node, moved, both, left, right, length = rules
    return Patterns(
        RuleMeasures(Contingency(both, left, right, len(baskets)), length, shape.tried),
        RuleSpeller(baskets.names, family.parent, family.last, node, moved),
        nested=family.nested,
    )


def _empty_notice(job: Job, baskets: Baskets, shape: Shape, chosen: Chosen, least: int) -> str:
    if len(chosen.nodes):
        demanding = any(map(len, shape.sides))
        return (
            f"No rule {'with such sides ' if demanding else ''}is that confident. "
            "Lower minconf, or lower minsup to admit rarer rules."
        )
    if not len(baskets.items) or shape.scope.required or shape.scope.shortest > 2:
        return options.empty_notice(job, baskets, shape.scope, least)
    return (
        "No two items occur together that often, so there are no rules. "
        "Lower minsup, and check that baskets hold more than one item."
    )


METHOD = Method(
    "rules", "Association rules", "Which items bring others along.", "baskets", Params, answer
)
