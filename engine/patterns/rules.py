"""Association rules: baskets that hold some items tend to hold others too."""

import math
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes
from clusterdeck.engine.inputs import Baskets
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.measures import Contingency, RuleMeasures, rules_tried
from clusterdeck.engine.method import Method
from clusterdeck.engine.outcomes import Patterns
from clusterdeck.engine.params import Context, Range, param
from clusterdeck.engine.patterns import support
from clusterdeck.engine.patterns.descent import affordable, covering
from clusterdeck.engine.patterns.index import at_least
from clusterdeck.engine.patterns.itemset_miner import itemset_miner
from clusterdeck.engine.patterns.rule_miner import find_rules
from clusterdeck.engine.patterns.search import Miner
from clusterdeck.engine.patterns.spelling import RuleSpeller

_OPENING_ITEMSETS = 15_000
# The opening minsup admits about so many rules of any confidence, and minconf picks among them.
_CANDIDATES = 4 * support.OPENING_PATTERNS
# An itemset gives several rules, so the slider stops at fewer of them than for itemsets.
_FLOOR_ITEMSETS = 60_000
_USUAL_MINCONF = 0.5
# Above this, only what holds by definition is left, such as "no phone line, so no second line".
_HIGHEST_MINCONF = 0.9


def _miner(context: Context[Baskets]) -> Miner:
    return itemset_miner(context.job, context.data, context["max_length"])


def _defaults(context: Context[Baskets]) -> tuple[float, float]:
    return _opening(context.job, _miner(context), context["max_consequent"])


def _minsup_range(context: Context[Baskets]) -> Range:
    default = _defaults(context)[0]
    return support.support_range(context.job, _miner(context), default, 2, _FLOOR_ITEMSETS)


def _minconf_range(context: Context[Baskets]) -> Range:
    """No rule's confidence is below its support."""
    return min(math.floor(10 * _minsup_range(context)[0]) / 10, _defaults(context)[1], 0.9), 1.0


@stage
def _opening(job: Job, miner: Miner, max_consequent: int) -> tuple[float, float]:
    """A minsup and a minconf that together leave a readable number of rules."""
    index = affordable(job, miner, _OPENING_ITEMSETS, support.OPENING_STEPS)
    whole, antecedent, _ = find_rules(job, index, len(index), 0.0, max_consequent, _CANDIDATES + 1)
    if not len(whole):
        return support.opening_support(job, miner), _USUAL_MINCONF
    counts = index.count[whole]
    minsup = support.support_for(counts, index.complete_from, _CANDIDATES, miner.rows)
    least = support.least_count(minsup, miner.rows)
    frequent = at_least(counts, least)
    confidence = counts[:frequent] / index.count[antecedent[:frequent]]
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


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = support.minsup_param(
        lambda context: _defaults(context)[0], _minsup_range, "baskets"
    )
    minconf: float = param(
        lambda context: _defaults(context)[1],
        label="Min confidence",
        help="Of the baskets with a rule's left side, the share that must hold its right side.",
        legal=(0, 1),
        slider=_minconf_range,
    )
    max_length: int | None = support.max_length_param(10, shortest=2)
    max_consequent: int = param(
        1,
        label="Most items on the right",
        help="How many items a rule may predict at once.",
        legal=(1, None),
        folded=True,
    )
    limit: int = support.limit_param()


def answer(job: Job, baskets: Baskets, params: Params) -> Patterns:
    miner = itemset_miner(job, baskets, params.max_length)
    least = support.least_count(params.minsup, len(baskets))
    # A few confident rules can hide among many itemsets, so a low limit does not bound those.
    most_itemsets = max(params.limit, support.DEFAULT_LIMIT)
    index = covering(job, miner, least, most_itemsets)
    itemsets, first_lost = support.head(index, least, most_itemsets)
    minconf = params.minconf * support.INCLUSIVE
    rules = find_rules(job, index, itemsets, minconf, params.max_consequent, params.limit + 1)
    limit = f"{most_itemsets:,} itemsets"
    if rules.shape[1] > params.limit:
        limit, first_lost = f"{params.limit:,} rules", int(index.count[rules[0, -1]])
    whole, antecedent, consequent = rules[:, : params.limit]
    notices = []
    if first_lost:
        top_count = int(index.count[whole[0] if len(whole) else 0])
        notices.append(support.cut_notice(limit, first_lost, top_count, miner))
    if not len(whole):
        notices.append(_empty_notice(index.length[:itemsets], miner))
    counts = Contingency(*index.count[rules[:, : params.limit]], len(baskets))
    tried = rules_tried(len(baskets.names), miner.longest, params.max_consequent)
    return Patterns(
        RuleMeasures(counts, index.length[whole], tried),
        RuleSpeller(baskets.names, index.parent, index.last, antecedent, consequent),
        not first_lost,
        tuple(notices),
        support.complete_from(first_lost, top_count, miner.rows) if first_lost else None,
    )


def _empty_notice(lengths: Codes, miner: Miner) -> str:
    if not miner.top_count:
        return support.empty_notice(miner)
    if lengths.max(initial=0) > 1:
        return "No rule is that confident. Lower minconf, or lower minsup to admit rarer rules."
    return (
        "No two items occur together that often, so there are no rules. "
        "Lower minsup, and check that baskets hold more than one item."
    )


METHOD = Method(
    "rules", "Association rules", "Which items bring others along.", "baskets", Params, answer
)
