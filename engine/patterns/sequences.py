"""Sequential patterns: the events that many cases go through in the same order."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.patterns.journeys.tables import TABLES
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.patterns.sequential.anchors import Anchors, event_param
from clusterdeck.engine.patterns.sequential.coded import SequenceSpeller
from clusterdeck.engine.patterns.sequential.columns import pattern_columns
from clusterdeck.engine.patterns.sequential.listing import (
    Listing,
    Query,
    kept_rows,
    listing,
    usual_miner,
)
from clusterdeck.engine.patterns.sequential.timing import Timing, contiguous_param, timing_param
from clusterdeck.engine.running.jobs import Job, stage

_KEPT = {
    "closed": "Closed patterns only: none can be extended without losing a case.",
    "maximal": "Maximal patterns only: none can be extended and stay frequent.",
}
_UNDER_GAPS = " A new step between two others changes the gaps, and so is no extension."


def _query(sequences: Sequences, timing: Timing, value: Callable[[str], Any]) -> Query:
    events = value("contains"), value("starts_with"), value("ends_with")
    anchors = Anchors.named(sequences.names, *events)
    return Query(timing, anchors, value("keep"), value("min_length"), value("max_length"))


def _asked(context: Context[Sequences]) -> Query:
    return _query(context.data, Timing.of(context), context.__getitem__)


@stage
def _opening_support(job: Job, sequences: Sequences, query: Query) -> float:
    miner = usual_miner(job, sequences, query)
    if not query.sifts:
        return support.opening_support(job, miner)

    def listed(index: Index) -> Indices:
        return kept_rows(job, miner, index, query, len(index), index.complete_from)

    index = support.opening_index(job, miner, listed)
    return support.support_among(miner, index, listed(index))


def _opening(context: Context[Any]) -> float:
    """The same for every `keep`, so that a change of that shows what it leaves out."""
    return _opening_support(context.job, context.data, replace(_asked(context), keep="all"))


def _minsup_range(context: Context[Sequences]) -> Range:
    miner = usual_miner(context.job, context.data, _asked(context))
    return support.support_range(context.job, miner, _opening(context))


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = support.minsup_param(support.unless_top(_opening), _minsup_range, "cases")
    keep: str = param(
        "all",
        label="Keep",
        help="Closed drops a pattern if a longer one has its cases, maximal if one is frequent.",
        choices=("all", "closed", "maximal"),
    )
    top: int | None = support.top_param("patterns")
    contains: str | None = event_param(
        "Containing", "Events that a pattern must all have, such as a,b.", several=True
    )
    starts_with: str | None = event_param(
        "Starting with", "An event that the first step of a pattern must have."
    )
    ends_with: str | None = event_param(
        "Ending with", "An event that the last step of a pattern must have."
    )
    contiguous: str = contiguous_param()
    min_gap: str | None = timing_param("min_gap")
    max_gap: str | None = timing_param("max_gap")
    window: str | None = timing_param("window")
    max_span: str | None = timing_param("max_span")
    min_length: int = support.min_length_param(1, "Leave out patterns with fewer items than this.")
    max_length: int | None = support.max_length_param(None)
    limit: int = support.limit_param()

    @property
    def timing(self) -> Timing:
        return Timing.of(self)


def answer(job: Job, sequences: Sequences, params: Params) -> Patterns:
    query = _query(sequences, params.timing, partial(getattr, params))
    least = support.least_count(params.minsup, len(sequences))
    topped = params.top is not None and params.top <= params.limit
    wanted = min(params.top or params.limit, params.limit)
    found = listing(job, sequences, query, least, wanted, topped)
    miner, index, rows = found.miner, found.index, found.rows[:wanted]

    first_lost, notices = _shortfall(found, query, wanted, topped)
    if found.capped_at:
        notices.insert(
            0,
            f"Cases are so long that patterns were followed only up to {found.capped_at:,} items. "
            "Set max_length to go further.",
        )
    if not len(rows) and not notices:
        notices.append(_why_empty(miner, query, least))
    if query.keep != "all":
        notices.append(_KEPT[query.keep] + _UNDER_GAPS * query.timing.limits_gaps)
    if np.diff(sequences.case_starts).max(initial=0) > 1:
        notices.append(query.timing.meaning())
    return Patterns(
        {**support.count_measures(index.count[rows], miner.rows), "length": index.length[rows]},
        SequenceSpeller(sequences.names, index.parent, index.last, rows, sequences.tallies),
        not (first_lost or found.capped_at),
        tuple(notices),
        support.complete_from(first_lost, miner.top_count, miner.rows) if first_lost else None,
    )


def plain_miner(context: Context[Sequences], sequences: Sequences) -> Miner:
    """For a method that builds on all patterns of these cases, under its timing and max_length."""
    query = Query(Timing.of(context), Anchors(), "all", 1, context["max_length"])
    return usual_miner(context.job, sequences, query)


def plain_patterns(job: Job, sequences: Sequences, params: object, limit: int) -> Patterns:
    """What that miner finds at the method's minsup."""
    shared = "minsup", "max_length", *(field.name for field in fields(Timing))
    return METHOD.run(job, sequences, limit=limit, **{n: getattr(params, n) for n in shared})


def _shortfall(found: Listing, query: Query, wanted: int, topped: bool) -> tuple[int, list[str]]:
    """The count of the first pattern that is missing, or 0, and the notice for that."""
    enough = len(found.rows) > wanted - topped
    if found.first_lost and (query.keep == "maximal" or not enough):
        return found.first_lost, [_gave_up(found, query)]
    if len(found.rows) <= wanted:
        return 0, []
    top_count, last, first_lost = found.index.count[found.rows[[0, wanted - 1, wanted]]].tolist()
    if topped:
        return 0, [support.TIES.format("patterns")] * (last == first_lost)
    return first_lost, [
        support.cut_notice(f"{wanted:,} patterns", first_lost, top_count, found.miner.rows)
    ]


def _gave_up(found: Listing, query: Query) -> str:
    start = f"The search stopped after looking at {found.looked_at:,} patterns."
    floor = support.complete_from(found.first_lost, found.miner.top_count, found.miner.rows)
    if floor is None:
        return (
            f"{start} Even the highest support has more than that, so the list is complete at no "
            "support. Lower max_length, tighten the constraints or raise limit."
        )
    reached = "is that of minsup" if query.keep == "maximal" else "is complete from support"
    way_out = "Raise minsup to that, lower max_length or raise limit."
    return f"{start} The list {reached} {floor}. {way_out}"


def _why_empty(miner: Miner, query: Query, least: int) -> str:
    if query.anchors and not miner.top_count:
        return "No case has all the events that were asked for. Ask for fewer."
    if least > miner.top_count:
        return support.empty_notice(miner)
    return "No pattern that meets the constraints is that frequent. Lower minsup or loosen them."


METHOD: Method[Sequences, Params, Patterns] = Method(
    "sequences",
    "Sequential patterns",
    "Events that often follow each other.",
    "sequences",
    Params,
    answer,
    columns=pattern_columns,
    tables=TABLES,
)
