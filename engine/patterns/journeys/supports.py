"""Mined patterns against some of the cases: their counts there, and which hold given steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys.funnel import Steps, matched
from clusterdeck.engine.patterns.journeys.labels import Cohort
from clusterdeck.engine.patterns.sequential.coded import Moves, as_cases
from clusterdeck.engine.patterns.sequential.matching import count_holders, matching_steps
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

# A lower minsup adds patterns at the end, so the counts of earlier blocks are still at hand.
_BLOCK = 256
# So many steps take a few seconds.
_STEPS, _STEPS_A_PATTERN = 1e9, 2000


def counts_among(
    job: Job, sequences: Sequences, cohort: Cohort, patterns: Moves, timing: Timing
) -> Indices:
    """For each pattern, how many of the cohort's cases hold it."""
    counts, cases = np.empty(len(patterns), np.int64), _cases(job, sequences, cohort)
    quiet = replace(job, on_progress=lambda _: None)
    for start, stop in blocks(len(patterns), _BLOCK):
        counts[start:stop] = _counted(quiet, cases, patterns.take(np.arange(start, stop)), timing)
        if stop < len(patterns):
            job.report("Counting the patterns in these cases", stop / len(patterns))
    return counts


def countable(
    job: Job, sequences: Sequences, cohorts: Sequence[Cohort], patterns: Moves, timing: Timing
) -> int:
    """How many of the first patterns can be counted in these cohorts without a long wait."""
    each = [matching_steps(_cases(job, sequences, it), timing) for it in cohorts]
    spent = np.append(0, np.cumsum(np.sum(each, axis=0)[patterns.moves >> 1]))
    totals = spent[patterns.starts[1:]] + _STEPS_A_PATTERN * np.arange(len(patterns))
    return max(int(np.searchsorted(totals, _STEPS)), min(len(patterns), _BLOCK))


def containing(job: Job, names: tuple[str, ...], patterns: Moves, steps: Steps) -> Mask:
    """Which patterns have these steps in this order. Each is searched as if it were a case."""
    if not steps or not len(patterns):
        return np.ones(len(patterns), bool)
    return matched(job, as_cases(names, patterns), steps, Timing()).holds


@stage
def _cases(job: Job, sequences: Sequences, cohort: Cohort) -> Sequences:
    return sequences.subset(cohort.rows)


@stage
def _counted(job: Job, cases: Sequences, patterns: Moves, timing: Timing) -> Indices:
    return count_holders(job, cases, patterns, timing)
