"""Sequential patterns: the events that many cases go through in the same order."""

from dataclasses import dataclass, replace
from functools import partial

from clusterdeck.engine.inputs import Sequences
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.method import Method
from clusterdeck.engine.outcomes import Patterns
from clusterdeck.engine.params import Context, Range, param
from clusterdeck.engine.patterns import support
from clusterdeck.engine.patterns.length_cap import length_cap, memory_cap
from clusterdeck.engine.patterns.search import Miner
from clusterdeck.engine.patterns.sequence_miner import sequence_miner
from clusterdeck.engine.patterns.spelling import SequenceSpeller


def _miner(context: Context[Sequences]) -> Miner:
    longest = context["max_length"] or memory_cap(context.data, context["max_gap"])
    return sequence_miner(context.job, context.data, longest, context["max_gap"])


def _default_minsup(context: Context[Sequences]) -> float:
    return support.opening_support(context.job, _miner(context))


def _minsup_range(context: Context[Sequences]) -> Range:
    return support.support_range(context.job, _miner(context), _default_minsup(context))


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = support.minsup_param(_default_minsup, _minsup_range, "cases")
    max_length: int | None = support.max_length_param(None)
    max_gap: int | None = param(
        None,
        label="Largest gap",
        help="Most steps from one part of a pattern to the next: 1 is directly after, empty any.",
        legal=(1, None),
        folded=True,
    )
    limit: int = support.limit_param()


def answer(job: Job, sequences: Sequences, params: Params) -> Patterns:
    least = support.least_count(params.minsup, len(sequences))
    longest = params.max_length or length_cap(job, sequences, params.max_gap, least)
    miner = sequence_miner(job, sequences, longest, params.max_gap)
    speller = partial(SequenceSpeller, sequences.names)
    found = support.frequent_patterns(job, miner, params.minsup, params.limit, speller)
    notices = [*found.notices, _gap_meaning(params.max_gap)]
    capped = params.max_length is None and found.measures["length"].max(initial=0) == longest
    if capped:
        notices.insert(
            0,
            f"Cases are so long that patterns were followed only up to {longest:,} items. "
            "Set max_length to go further.",
        )
    return replace(found, complete=found.complete and not capped, notices=tuple(notices))


def _gap_meaning(max_gap: int | None) -> str:
    if max_gap is None:
        return "Other steps may lie between the steps of a pattern."
    if max_gap == 1:
        return "The steps of a pattern follow each other directly."
    return f"Each step of a pattern comes at most {max_gap:,} steps after the one before."


METHOD = Method(
    "sequences",
    "Sequential patterns",
    "Events that often follow each other.",
    "sequences",
    Params,
    answer,
)
