"""Contrasts: the patterns that are more common in one group of baskets than in the rest."""

from dataclasses import dataclass
from functools import partial
from statistics import median_low

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.measures import Contingency, RuleMeasures, rules_tried
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Coded, Patterns
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.patterns.mining.spelling import paths
from clusterdeck.engine.patterns.sets import options
from clusterdeck.engine.patterns.sets.counting import count_sets
from clusterdeck.engine.patterns.sets.family import deepening
from clusterdeck.engine.patterns.sets.naming import sets_in
from clusterdeck.engine.patterns.sets.ranking import item_counts
from clusterdeck.engine.patterns.sets.scope import LONGEST, Scope, miner_of, scope_of
from clusterdeck.engine.patterns.variants import targets
from clusterdeck.engine.patterns.variants.bounds import cut_short
from clusterdeck.engine.patterns.variants.derived import DerivedSpeller, joined
from clusterdeck.engine.patterns.variants.targets import Targets
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

_BLOCK = 2**12
_MANY_BASKETS = 500
_FLOOR_PATTERNS = 60_000
# Each pattern is counted again in the rest, at a step for every 64 baskets there.
_MOST_STEPS = 4 * 10**9


@dataclass(frozen=True, slots=True, eq=False)
class _Group:
    baskets: Baskets
    scope: Scope


@stage
def _groups(
    job: Job,
    baskets: Baskets,
    asked: Targets,
    length: int | None,
    left: str | None,
    barred: str | None,
) -> tuple[_Group, ...]:
    required, blocked = sets_in(left, baskets, "left"), sets_in(barred, baskets, "not_left")
    lengths, found = (1, min(length or LONGEST, LONGEST) - 1), []
    for outcome in asked.outcomes:
        own = tuple((code,) for code, name in enumerate(baskets.names) if name in outcome.own)
        inside = baskets.subset(np.flatnonzero(outcome.inside))
        scope = scope_of(job, inside, "all", lengths, (required,), blocked + own)
        found.append(_Group(inside, scope))
    return tuple(found)


@stage
def _compared(job: Job, baskets: Baskets, asked: Targets) -> Baskets:
    return baskets.subset(np.flatnonzero(asked.compared))


def _miners(context: Context[Baskets]) -> list[Miner]:
    """Of the group of middling size, which speaks for all."""
    job, shape = context.job, (context[name] for name in ("max_length", "left", "not_left"))
    groups = _groups(job, context.data, targets.targets_in(context), *shape)
    size = median_low([len(each.baskets) for each in groups] or [0])
    return [miner_of(job, g.baskets, g.scope) for g in groups if len(g.baskets) == size][:1]


def _usual_minsup(context: Context[Baskets]) -> float:
    return min((support.opening_support(context.job, it) for it in _miners(context)), default=0.1)


def _minsup_range(context: Context[Baskets]) -> Range:
    usual = _usual_minsup(context)
    patterns = _FLOOR_PATTERNS // max(len(targets.targets_in(context).outcomes), 1)
    lows = (
        support.support_range(context.job, it, usual, 1, patterns)[0] for it in _miners(context)
    )
    return min(lows, default=usual), 1.0


@dataclass(frozen=True, slots=True)
class Params:
    by: str | None = targets.by_param()
    group: str | None = targets.level_param("Group", "Only this level is an outcome.")
    versus: str | None = targets.level_param(
        "Versus", "Set the group against this level alone, in both directions."
    )
    minsup: float = support.minsup_param(_usual_minsup, _minsup_range, "the group's baskets")
    min_growth: float = param(
        1.5,
        label="Min growth",
        help="How many times more common in the group a pattern must be.",
        legal=(1, None),
        slider=(1, 20),
        log=True,
    )
    minconf: float = param(
        0.0,
        label="Min confidence",
        help="Of the baskets with a pattern, the share that must be in the group.",
        legal=(0, 1),
        slider=(0, 1),
        folded=True,
    )
    min_count: int = param(
        lambda context: 5 if len(context.data) >= _MANY_BASKETS else 1,
        label="Fewest baskets",
        help="However small the group, so many of its baskets must hold a pattern.",
        legal=(1, None),
        folded=True,
    )
    right: str | None = targets.right_param()
    left: str | None = options.items_param("On the left", "The left side holds one of these.")
    not_left: str | None = options.items_param(
        "Not on the left", "The left side holds none of these."
    )
    max_length: int | None = support.max_length_param(4, shortest=2)
    limit: int = support.limit_param()


def answer(job: Job, baskets: Baskets, params: Params) -> Patterns:
    asked = targets.targets(job, baskets, params.by, params.group, params.versus, params.right)
    groups = _groups(job, baskets, asked, params.max_length, params.left, params.not_left)
    everyone = baskets if asked.compared.all() else _compared(job, baskets, asked)
    rows = len(everyone)
    most = min(max(params.limit, support.DEFAULT_LIMIT), _MOST_STEPS // (rows // 64 + 1))
    lefts, parts, lost = [], [np.empty((3, 0), np.int64)], 0.0
    for at, group in enumerate(groups):
        size = len(group.baskets)
        least = max(support.least_count(params.minsup, size), params.min_count)
        sets, both, holders, first_lost = _frequent(
            job, group, everyone, least, most // len(groups)
        )
        here, there = both / size, (holders - both) / (rows - size)
        passes = (here > there) & (here / params.min_growth >= there * support.INCLUSIVE)
        kept = np.flatnonzero(passes & (both >= params.minconf * support.INCLUSIVE * holders))
        lefts.append(sets.take(kept))
        parts.append(np.array([both[kept], holders[kept], np.full(len(kept), at)]))
        lost = max(lost, first_lost / size)
    left, (both, holders, outcome) = joined(lefts), np.hstack(parts)
    sizes = np.array([len(group.baskets) for group in groups], np.int64)[outcome]
    here, there = both / sizes, (holders - both) / (rows - sizes)
    order = np.arange(len(both))
    if len(order) > params.limit:
        order = np.lexsort((left.lengths, -here))
        lost, order = max(lost, here[order[params.limit]]), order[: params.limit]
    order = order[np.argsort(left.lengths[order] - (both[order] << 8), kind="stable")]
    names = asked.names(baskets.names)
    rights, derived = asked.coded(names)
    sides = {"antecedent": left.take(order), "consequent": rights.take(outcome[order])}
    here, there = here[order], there[order]
    extra = {
        "group_support": here,
        "rest_support": there,
        "growth": np.divide(here, there, out=np.full(len(here), np.inf), where=there > 0),
        "difference": here - there,
    }
    counts = Contingency(both[order], holders[order], sizes[order], rows)
    items = np.count_nonzero(item_counts(job, baskets)) + 1
    tried = rules_tried(int(items), min(params.max_length or LONGEST, LONGEST), 1, 1) * len(groups)
    hints = (
        []
        if len(order)
        else ["No pattern sets a group that far apart. Lower min_growth or minsup."]
    )
    found = Patterns(
        RuleMeasures(counts, sides["antecedent"].lengths + 1, tried, extra),
        DerivedSpeller(names, sides, derived, asked.among),
        notices=(*hints, *asked.notices),
    )
    return cut_short(found, lost)


def _frequent(
    job: Job, group: _Group, everyone: Baskets, least: int, most: int
) -> tuple[Coded, Indices, Indices, int]:
    """The group's itemsets, their counts there and among everyone, and the highest count lost."""
    chosen = next(deepening(job, group.baskets, group.scope, least, most, most))
    family, nodes = chosen.family, chosen.nodes
    sets = paths(family.parent, family.last, nodes)
    # A lower minsup only lengthens the list, so its blocks serve every step of the slider.
    holders = [np.empty(0, np.int64)]
    for first, stop in blocks(len(nodes), _BLOCK):
        job.report("Counting in the other groups", first / len(nodes))
        block = sets.take(np.arange(first, stop))
        key = content_key("holders", everyone, block.starts, block.items)
        holders.append(job.cached(key, partial(count_sets, job, everyone, block)))
    return sets, family.count[nodes].astype(np.int64), np.concatenate(holders), chosen.first_lost


METHOD = Method(
    "contrasts",
    "Contrasts",
    "What sets an outcome or a group apart.",
    "baskets",
    Params,
    answer,
    indexed=("min_growth",),
)
