"""Precursors: the sequential patterns that set apart the cases with an outcome, before it comes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.patterns import sequences as mining
from clusterdeck.engine.patterns.cohorts import asking
from clusterdeck.engine.patterns.cohorts.contrast import contrasted, telling
from clusterdeck.engine.patterns.cohorts.histories import Histories, histories
from clusterdeck.engine.patterns.cohorts.outcome import outcome_of
from clusterdeck.engine.patterns.journeys.frames import case_frame
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.descent import affordable
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.patterns.sequential.coded import SequenceSpeller, coded_patterns
from clusterdeck.engine.patterns.sequential.timing import Timing, contiguous_param, timing_param
from clusterdeck.engine.patterns.sifting.listing import SIGNIFICANCE
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage

# Patterns times events that are compared by default, and the fewest and most patterns for that.
_WORK, _FEWEST, _MOST = 1e9, 500, 10_000
# The slider reaches this many times as many, and a typed minsup that many.
_SLIDER, _TYPED = 3, 20
_LEAST_COUNT, _LEAST_SHARE = 3, 0.01


def histories_of(job: Job, sequences: Sequences, value: Callable[[str], Any]) -> Histories:
    """The cases as they are compared, given the value of each parameter."""
    return histories(job, sequences, asking.question(sequences, value), value("lengths"))


def _past(job: Job, sequences: Sequences, params: "Params") -> Histories:
    return histories_of(job, sequences, partial(getattr, params))


def _usual_lengths(context: Context[Sequences]) -> str:
    question = asking.question(context.data, context.__getitem__)
    return "matched" if outcome_of(context.job, context.data, question).is_cut else "free"


def _budget(past: Histories) -> int:
    return int(np.clip(_WORK / max(len(past.cases.items), 1), _FEWEST, _MOST))


def _search(context: Context[Sequences]) -> tuple[Miner, int] | None:
    past = histories_of(context.job, context.data, context.__getitem__)
    if not len(past.mined.items):
        return None
    return mining.plain_miner(context, past.mined), _budget(past)


def _default_minsup(context: Context[Sequences]) -> float:
    search = _search(context)
    return _opening(context.job, *search) if search else 1.0


@stage
def _opening(job: Job, miner: Miner, wanted: int) -> float:
    """As low as can be afforded: a precursor need not be among the most frequent patterns."""
    index = affordable(job, miner, wanted, support.OPENING_STEPS)
    floor = max(index.complete_from, _LEAST_COUNT, int(_LEAST_SHARE * miner.rows))
    floor = max(floor, index.count[wanted] + 1 if len(index) > wanted else 0)
    low = min(int(floor), miner.top_count)
    return support.round_support(low, min(low + low // 5, miner.top_count), miner.rows)


def _minsup_range(context: Context[Sequences]) -> Range:
    if (search := _search(context)) is None:
        return 0.01, 1
    miner, wanted = search
    return support.support_range(context.job, miner, _default_minsup(context), 1, _SLIDER * wanted)


@dataclass(frozen=True, slots=True)
class Params:
    outcome: str | None = asking.outcome_param()
    outcome_is: str | None = asking.level_param()
    target: str | None = asking.target_param()
    minsup: float = support.minsup_param(_default_minsup, _minsup_range, "the outcome's cases")
    keep: str = param(
        "telling",
        label="Keep",
        help="A telling pattern is significant, and adds to the shorter ones in it.",
        choices={"telling": "Telling", "significant": "Significant", "all": "All frequent"},
    )
    outcome_time: str | None = asking.time_param()
    giveaways: str | None = asking.giveaways_param()
    leaks: str = asking.leaks_param()
    lengths: str = param(
        _usual_lengths,
        label="Lengths of the others",
        help="Matched cuts the other cases to as many steps as came before the outcome.",
        choices={"matched": "Matched", "free": "As they are"},
        folded=True,
    )
    contiguous: str = contiguous_param()
    min_gap: str | None = timing_param("min_gap")
    max_gap: str | None = timing_param("max_gap")
    window: str | None = timing_param("window")
    max_span: str | None = timing_param("max_span")
    max_length: int | None = support.max_length_param(3)
    limit: int = support.limit_param()


def answer(job: Job, sequences: Sequences, params: Params) -> Patterns:
    past = _past(job, sequences, params)
    limit = min(params.limit, _TYPED * _budget(past))
    if obstacle := _obstacle(past):
        return _nothing(sequences, (obstacle, *past.notices))
    mined = mining.plain_patterns(job, past.mined, params, limit)
    spell = mined.spell
    assert isinstance(spell, SequenceSpeller)
    tests = contrasted(job, past, coded_patterns(mined), Timing.of(params))

    rows = np.arange(len(mined))
    significant = np.flatnonzero(tests["p_adjusted"] <= SIGNIFICANCE)
    if params.keep != "all":
        rows = significant
    if params.keep == "telling":
        patterns = coded_patterns(mined, rows)
        rows = rows[telling(job, sequences.names, patterns, tests["z_score"][rows])]
    notices = [_summary(past, len(mined), len(significant), len(rows)), *past.notices]
    if not mined.complete and len(mined) == limit < params.limit:
        rest = (notice for notice in mined.notices if not notice.startswith(support.STOPPED))
        mined = replace(mined, notices=(_bounded(limit, mined.complete_from), *rest))
    return replace(
        mined,
        measures=_columns(mined.measured(rows), {name: it[rows] for name, it in tests.items()}),
        spell=replace(spell, nodes=spell.nodes[rows]),
        notices=(*notices, *mined.notices),
    )


def _columns(mined: Any, tests: dict[str, Vector]) -> dict[str, Vector | Indices]:
    share, others = mined["support"], tests.pop("others_support")
    growth = np.divide(share, others, out=np.full(len(share), np.inf), where=others > 0)
    supports = {"count": mined["count"], "support": share, "others_support": others}
    return {**supports, "growth": growth, **tests, "length": mined["length"]}


def _nothing(sequences: Sequences, notices: tuple[str, ...]) -> Patterns:
    none, nodes = np.empty(0, np.int32), np.empty(0, np.int64)
    tests = dict.fromkeys(("others_support", "z_score", "p_value", "p_adjusted"), np.empty(0))
    columns = _columns({**support.count_measures(none, 1), "length": none}, tests)
    return Patterns(
        columns, SequenceSpeller(sequences.names, none, none, nodes, None), True, notices
    )


def _obstacle(past: Histories) -> str | None:
    if not len(past.mined.items):
        return f"No case has a step before {past.title}. Choose another outcome."
    if not len(past.other_sizes):
        return (
            f"No case without {past.title} is there to compare with, or none that is long enough. "
            "Choose another outcome, or set lengths to free."
        )
    return None


def _summary(past: Histories, tried: int, significant: int, listed: int) -> str:
    text = (
        f"Supports are among the {counted(len(past.members), 'case')} with {past.title}, beside "
        f"{counted(len(past.others), 'other')}. Of {counted(tried, 'frequent pattern')}, "
        f"{significant or 'none':{',' * bool(significant)}} beat chance after the correction."
    )
    return text + f" {significant - listed:,} add little to a shorter one." * (listed < significant)


def _bounded(limit: int, complete_from: float | None) -> str:
    reach = f" The list is complete from support {complete_from} up." * bool(complete_from)
    return (
        f"Only the {limit:,} most frequent patterns were compared.{reach} Raise minsup or lower "
        "max_length."
    )


def _group_size(job: Job, sequences: Sequences, params: Params) -> int:
    return len(_past(job, sequences, params).members)


def _history_table(job: Job, sequences: Sequences, params: Params) -> pd.DataFrame:
    past = _past(job, sequences, params)
    rows = np.sort(np.append(past.members, past.others))
    return case_frame(past.cases, rows).assign(has_outcome=np.isin(rows, past.members))


METHOD = Method(
    "precursors",
    "Precursors",
    "What sets apart the cases with an outcome, before it comes.",
    "sequences",
    Params,
    answer,
    searched=lambda job, sequences, params: _past(job, sequences, params).cases,
    tables={"histories": _history_table},
    scores={"group_size": OwnScore("Cases with the outcome", "", _group_size)},
)
