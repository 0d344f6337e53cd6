"""Association rules: baskets that hold some items tend to hold others too."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.sets import options
from clusterdeck.engine.patterns.sets.family import Chosen, deepening
from clusterdeck.engine.patterns.sets.naming import entries
from clusterdeck.engine.patterns.sets.rule_lists import Ask, as_patterns, rules_of
from clusterdeck.engine.patterns.sets.rule_miner import NODE, Shape
from clusterdeck.engine.patterns.sets.rule_setting import Demands, opening, shape_of
from clusterdeck.engine.patterns.sets.scope import LONGEST, miner_of
from clusterdeck.engine.running.jobs import Job, stage

# An itemset gives several rules, so the slider stops at fewer of them than for itemsets.
_FLOOR_ITEMSETS = 60_000


def _demands(value_of: Callable[[str], Any]) -> Demands:
    return Demands(*map(value_of, Demands._fields))


def _defaults(context: Context[Baskets]) -> tuple[float, float]:
    return opening(context.job, context.data, _demands(context.__getitem__))


def _minsup_range(context: Context[Baskets]) -> Range:
    job, baskets = context.job, context.data
    miner = miner_of(job, baskets, shape_of(job, baskets, _demands(context.__getitem__)).scope)
    return support.support_range(job, miner, _defaults(context)[0], 2, _FLOOR_ITEMSETS)


def _minconf_range(context: Context[Baskets]) -> Range:
    """No rule's confidence is below its support."""
    return min(math.floor(10 * _minsup_range(context)[0]) / 10, _defaults(context)[1], 0.9), 1.0


@stage
def _widest(job: Job, baskets: Baskets, sets: str) -> int:
    return max(map(len, entries(sets, baskets.names)), default=1)


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = support.minsup_param(
        support.unless_top(lambda context: _defaults(context)[0]), _minsup_range, "baskets"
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
    top: int | None = support.top_param("rules")
    min_length: int = support.min_length_param(
        2, "Leave out rules with fewer items than this. 1 admits an empty left side."
    )
    max_length: int | None = support.max_length_param(
        lambda context: 10 if context["keep"] == "all" else LONGEST, shortest=2
    )
    max_consequent: int = param(
        lambda context: _widest(context.job, context.data, it) if (it := context["right"]) else 1,
        label="Most items on the right",
        help="How many items a rule may predict at once.",
        legal=(1, None),
        folded=True,
    )
    blocked: str | None = options.blocked_param()
    allowed: str | None = options.allowed_param()
    group_minsup: str | None = options.groups_param()
    limit: int = support.limit_param()


def answer(job: Job, baskets: Baskets, params: Params) -> Patterns:
    shape = shape_of(job, baskets, _demands(partial(getattr, params)))
    least = support.least_count(params.minsup, len(baskets))
    ask = Ask(params.minconf * support.INCLUSIVE, params.limit, params.redundant == "drop")
    wanted = min(params.top or params.limit, params.limit)
    for chosen in deepening(job, baskets, shape.scope, least, wanted + 1, ask.most):
        found = rules_of(job, baskets, shape, chosen, ask)
        first_lost, reached = chosen.first_lost, options.search_limit(shape.scope, ask.most)
        if found.stopped_at is not None:
            first_lost = max(first_lost, int(chosen.family.count[found.stopped_at]))
            reached = f"{max(found.derived - 1, 0):,} rules"
        nodes = found.rules[NODE]
        end = options.cut(chosen, nodes, first_lost, params, len(baskets), "rules", reached)
        if end.settled or found.stopped_at is not None:
            break
    rules = as_patterns(baskets, shape, chosen.family, found.rules[:, end.rows])
    hints = () if len(rules) else (_empty_notice(job, baskets, shape, chosen, least),)
    return replace(
        rules,
        complete=end.complete,
        notices=end.notices + hints,
        complete_from=end.complete_from,
        redundant=int(np.count_nonzero(found.dropped_at < wanted)),
    )


def _empty_notice(job: Job, baskets: Baskets, shape: Shape, chosen: Chosen, least: int) -> str:
    if len(chosen.nodes):
        demanding = any(map(len, shape.sides))
        return (
            f"No rule {'with such sides ' if demanding else ''}is that confident. "
            "Lower minconf, or lower minsup to admit rarer rules."
        )
    if not len(baskets.items) or not shape.scope.plain or shape.scope.shortest > 2:
        return options.empty_notice(job, baskets, shape.scope, least)
    return (
        "No two items occur together that often, so there are no rules. "
        "Lower minsup, and check that baskets hold more than one item."
    )


METHOD = Method(
    "rules", "Association rules", "Which items bring others along.", "baskets", Params, answer
)
