"""Frequent itemsets: the sets of items that many baskets hold."""

from dataclasses import dataclass

from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.contract.params import Context, Range
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.patterns.mining.spelling import ItemsetSpeller
from clusterdeck.engine.patterns.sets import options
from clusterdeck.engine.patterns.sets.family import deepening
from clusterdeck.engine.patterns.sets.naming import sets_in
from clusterdeck.engine.patterns.sets.scope import Scope, miner_of, scope_of
from clusterdeck.engine.running.jobs import Job, stage

_SCOPED_BY = "keep", "min_length", "max_length", "group_minsup", "having", "blocked", "allowed"


@stage
def _scope(
    job: Job,
    baskets: Baskets,
    keep: str,
    shortest: int,
    longest: int | None,
    groups: str | None,
    *lists: str | None,
) -> Scope:
    named = zip(lists, _SCOPED_BY[-3:], strict=True)
    having, blocked, allowed = (sets_in(text, baskets, name) for text, name in named)
    return scope_of(job, baskets, keep, (shortest, longest), (having,), blocked, allowed, groups)


def _miner(context: Context[Baskets]) -> Miner:
    scope = _scope(context.job, context.data, *(context[name] for name in _SCOPED_BY))
    return miner_of(context.job, context.data, scope)


def _usual_minsup(context: Context[Baskets]) -> float:
    return support.opening_support(context.job, _miner(context))


def _minsup_range(context: Context[Baskets]) -> Range:
    return support.support_range(context.job, _miner(context), _usual_minsup(context))


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = support.minsup_param(
        support.unless_top(_usual_minsup), _minsup_range, "baskets"
    )
    keep: str = options.keep_param()
    top: int | None = support.top_param("itemsets")
    min_length: int = support.min_length_param(1, "Leave out itemsets with fewer items than this.")
    max_length: int | None = support.max_length_param(None)
    having: str | None = options.items_param(
        "Having", "Only itemsets that hold one of these, like: milk, bread & butter, Age=*."
    )
    blocked: str | None = options.blocked_param()
    allowed: str | None = options.allowed_param()
    group_minsup: str | None = options.groups_param()
    limit: int = support.limit_param()


def answer(job: Job, baskets: Baskets, params: Params) -> Patterns:
    scope = _scope(job, baskets, *(getattr(params, name) for name in _SCOPED_BY))
    least = support.least_count(params.minsup, len(baskets))
    start = min(params.top or params.limit, params.limit) + 1
    most = max(params.limit, support.DEFAULT_LIMIT) + 1
    if not scope.plain:
        # The search also passes through sets that are not wanted.
        start, most = start * 3 // 2, (most - 1) * 3 // 2
    for chosen in deepening(job, baskets, scope, least, start, most):
        end = options.cut(
            chosen,
            chosen.nodes,
            chosen.first_lost,
            params,
            len(baskets),
            "itemsets",
            options.search_limit(scope, most),
        )
        if end.settled:
            break
    family, nodes = chosen.family, chosen.nodes[end.rows]
    notices = end.notices
    if not len(nodes) and end.complete:
        notices = (options.empty_notice(job, baskets, scope, least),)
    whole = family.nested and (not len(nodes) or nodes[-1] == len(nodes) - 1)
    taken = slice(len(nodes)) if whole else nodes
    return Patterns(
        {
            **support.count_measures(family.count[taken], len(baskets)),
            "length": family.length[taken],
        },
        ItemsetSpeller(baskets.names, family.parent, family.last, nodes),
        end.complete,
        notices,
        end.complete_from,
    )


METHOD = Method(
    "itemsets", "Frequent itemsets", "Items that often occur together.", "baskets", Params, answer
)
