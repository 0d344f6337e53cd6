"""Sequential rules: after these steps, how often does that one come?"""

import math
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.contract import measures
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.patterns import sequences as mining
from clusterdeck.engine.patterns.journeys.tables import TABLES
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.patterns.sequential.anchors import Anchors, anchored, event_param
from clusterdeck.engine.patterns.sequential.coded import SequenceSpeller
from clusterdeck.engine.patterns.sequential.splitting import RuleSpeller, Splits, splits_of
from clusterdeck.engine.patterns.sequential.timing import Timing, contiguous_param, timing_param
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

_USUAL_CONFIDENCE = 0.5
# The default minconf is lowered until so many rules pass.
_ENOUGH_RULES = 20
_ONE_STEP = "No case has two steps, so nothing follows anything. See cases as sequences."
_NO_RULE = "No rule is that frequent. Lower minsup, or loosen the constraints."


def _defaults(context: Context[Sequences]) -> tuple[float, float]:
    events = (context[name] for name in ("contains", "starts_with", "ends_with"))
    miner = mining.plain_miner(context, context.data)
    return _opening(context.job, miner, Anchors.named(context.data.names, *events))


@stage
def _opening(job: Job, miner: Miner, anchors: Anchors) -> tuple[float, float]:
    """A support and a confidence that give a readable number of rules."""
    kinds = len(miner.root_counts)
    index = support.opening_index(job, miner, lambda it: _rules(job, it, anchors, kinds).whole)
    rules = _rules(job, index, anchors, kinds)
    minsup = support.support_among(miner, index, rules.whole)
    counts = rules.counts(index.count, miner.rows)
    frequent = counts.take(counts.both >= support.least_count(minsup, miner.rows))
    reached = np.sort(measures.confidence(frequent))[-_ENOUGH_RULES:].min(initial=1)
    return minsup, min(math.floor(20 * reached) / 20, _USUAL_CONFIDENCE)


def _minsup_range(context: Context[Sequences]) -> Range:
    miner = mining.plain_miner(context, context.data)
    return support.support_range(context.job, miner, _defaults(context)[0], 2)


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = support.minsup_param(lambda it: _defaults(it)[0], _minsup_range, "cases")
    minconf: float = param(
        lambda context: _defaults(context)[1],
        label="Min confidence",
        help="Of the cases with a rule's first steps, the share that must go on to its last.",
        legal=(0, 1),
        slider=(0, 1),
    )
    contains: str | None = event_param(
        "Containing", "Events that a rule must all have, such as a,b.", several=True
    )
    starts_with: str | None = event_param(
        "Starting with", "An event that the first step of a rule must have."
    )
    ends_with: str | None = event_param("Leading to", "An event that a rule must predict.")
    contiguous: str = contiguous_param()
    min_gap: str | None = timing_param("min_gap")
    max_gap: str | None = timing_param("max_gap")
    window: str | None = timing_param("window")
    max_span: str | None = timing_param("max_span")
    max_length: int | None = support.max_length_param(None, shortest=2)
    limit: int = support.limit_param()


def answer(job: Job, sequences: Sequences, params: Params) -> Patterns:
    mined = mining.plain_patterns(job, sequences, params, max(params.limit, support.DEFAULT_LIMIT))
    tree, size = mined.spell, len(mined)
    assert isinstance(tree, SequenceSpeller)
    count, length = mined.measures["count"], mined.measures["length"]
    key = content_key(sequences, Timing.of(params), params.minsup, params.max_length, size)
    index = Index(key, tree.parent[:size], tree.move[:size], count, length, 0)

    anchors = Anchors.named(sequences.names, params.contains, params.starts_with, params.ends_with)
    frequent = _rules(job, index, anchors, len(sequences.names))
    confidence = measures.confidence(frequent.counts(count, len(sequences)))
    passing = np.flatnonzero(confidence >= params.minconf * support.INCLUSIVE)
    rules = frequent.take(passing[: params.limit])
    counts = rules.counts(count, len(sequences))

    notices, complete_from = list(mined.notices), mined.complete_from
    if len(passing) > params.limit:
        cut = int(count[frequent.whole[passing[params.limit]]]), int(counts.both[0]), len(sequences)
        notices.insert(0, support.cut_notice(f"{params.limit:,} rules", *cut))
        complete_from = support.complete_from(*cut)
    elif size and not len(passing):
        notices.insert(0, _why_empty(sequences, float(confidence.max(initial=0))))
    columns = {
        name: measures.FORMULAS[name](counts) for name in ("count", "support", "confidence", "lift")
    }
    return Patterns(
        {**columns, "length": length[rules.whole]},
        RuleSpeller(tree.names, tree.parent, tree.move, rules.whole, tree.tallies, rules),
        mined.complete and len(passing) <= params.limit,
        tuple(notices),
        complete_from,
    )


@stage
def _rules(job: Job, index: Index, anchors: Anchors, kinds: int) -> Splits:
    every = splits_of(job, index)
    return every.take(np.flatnonzero(anchored(index, anchors, kinds)[every.whole]))


def _why_empty(sequences: Sequences, best: float) -> str:
    if best:
        return f"No rule is that sure. Lower minconf to {math.floor(100 * best) / 100} or less."
    return _NO_RULE if np.diff(sequences.case_starts).max() > 1 else _ONE_STEP


METHOD = Method(
    "sequence_rules",
    "Sequential rules",
    "After these steps, how often that one comes.",
    "sequences",
    Params,
    answer,
    tables=TABLES,
)
