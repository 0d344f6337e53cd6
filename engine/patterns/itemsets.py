"""Frequent itemsets: the sets of items that many baskets hold."""

from dataclasses import dataclass
from functools import partial

from clusterdeck.engine.inputs import Baskets
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.method import Method
from clusterdeck.engine.outcomes import Patterns
from clusterdeck.engine.params import Context, Range
from clusterdeck.engine.patterns import support
from clusterdeck.engine.patterns.itemset_miner import itemset_miner
from clusterdeck.engine.patterns.search import Miner
from clusterdeck.engine.patterns.spelling import ItemsetSpeller


def _miner(context: Context[Baskets]) -> Miner:
    return itemset_miner(context.job, context.data, context["max_length"])


def _default_minsup(context: Context[Baskets]) -> float:
    return support.opening_support(context.job, _miner(context))


def _minsup_range(context: Context[Baskets]) -> Range:
    return support.support_range(context.job, _miner(context), _default_minsup(context))


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = support.minsup_param(_default_minsup, _minsup_range, "baskets")
    max_length: int | None = support.max_length_param(None)
    limit: int = support.limit_param()


def answer(job: Job, baskets: Baskets, params: Params) -> Patterns:
    miner = itemset_miner(job, baskets, params.max_length)
    speller = partial(ItemsetSpeller, baskets.names)
    return support.frequent_patterns(job, miner, params.minsup, params.limit, speller)


METHOD = Method(
    "itemsets", "Frequent itemsets", "Items that often occur together.", "baskets", Params, answer
)
