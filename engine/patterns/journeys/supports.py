"""Mined patterns against some of the cases: their counts there, and which hold given steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract import outcomes
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys.funnel import Steps, matched
from clusterdeck.engine.patterns.journeys.labels import Cohort
from clusterdeck.engine.patterns.sequential.coded import Moves
from clusterdeck.engine.patterns.sequential.matching import count_holders
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

# A lower minsup adds patterns at the end, so the counts of earlier blocks are still at hand.
_BLOCK = 256
# A step is one occurrence of a pattern's event. All of them take a few seconds.
_STEPS, _STEPS_A_PATTERN = 1e9, 2000


def counts_among(
    job: Job, sequences: Sequences, cohort: Cohort, patterns: Moves, timing: Timing
) -> Indices:
    """For each pattern, how many of the cohort's cases hold it."""
    counts, cases = np.empty(len(patterns), np.int64), _cases(job, sequences, cohort)
    quiet = replace(job, on_progress=lambda _: None)
    for start, stop in blocks(len(patterns), _BLOCK):
        starts = patterns.starts[start : stop + 1]
        block = Moves(starts - starts[0], patterns.moves[starts[0] : starts[-1]])
        counts[start:stop] = _counted(quiet, cases, block, timing)
        if stop < len(patterns):
            job.report("Counting the patterns in these cases", stop / len(patterns))
    return counts


def countable(job: Job, sequences: Sequences, cohorts: Sequence[Cohort], patterns: Moves) -> int:
    """How many of the first patterns can be counted in these cohorts without a long wait."""
    kinds = len(sequences.names) + 1
    each = (np.bincount(_cases(job, sequences, it).items, minlength=kinds) for it in cohorts)
    spent = np.append(0, np.cumsum(np.sum(list(each), axis=0)[patterns.moves >> 1]))
    totals = spent[patterns.starts[1:]] + _STEPS_A_PATTERN * np.arange(len(patterns))
    return max(int(np.searchsorted(totals, _STEPS)), min(len(patterns), _BLOCK))


def some_of(patterns: Moves, rows: Indices) -> Moves:
    taken = outcomes.Coded(patterns.starts, patterns.moves).take(rows)
    return Moves(taken.starts, taken.items)


def containing(job: Job, names: tuple[str, ...], patterns: Moves, steps: Steps) -> Mask:
    """Which patterns have these steps in this order. Each is searched as if it were a case."""
    if not steps or not len(patterns):
        return np.ones(len(patterns), bool)
    return matched(job, as_cases(names, patterns), steps, Timing()).holds


def as_cases(names: tuple[str, ...], patterns: Moves) -> Sequences:
    opening = np.append(np.flatnonzero(patterns.moves & 1), len(patterns.moves))
    firsts = np.searchsorted(opening, patterns.starts)
    return Sequences(patterns.key, firsts, opening, patterns.moves >> 1, names)


@stage
def _cases(job: Job, sequences: Sequences, cohort: Cohort) -> Sequences:
    return sequences.subset(cohort.rows)


@stage
def _counted(job: Job, cases: Sequences, patterns: Moves, timing: Timing) -> Indices:
    return count_holders(job, cases, patterns, timing)
