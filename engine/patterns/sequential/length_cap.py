"""How far sequential patterns are followed when no max_length is given.

The limit bounds the number of patterns, but in very long cases not their size or their cost.
"""

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.mining.search import Budget, Search
from clusterdeck.engine.patterns.sequential.prefixspan import Judging, sequence_miner
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.running.jobs import Job, stage

_LONGEST = 1000
# Under timing, each item of a pattern can hold on to most positions. This bounds them all.
_HELD_POSITIONS = 2**27
_LONG_CASE_ITEMS = 1000
_FEW_CASES = 10
_TRIAL = Budget(patterns=2e6, steps=1.5e9)
_GLANCE = Budget(patterns=_TRIAL.patterns / 20, steps=_TRIAL.steps / 20)


@stage
def usual_cap(job: Job, sequences: Sequences, timing: Timing, judging: Judging | None) -> int:
    """Lower than memory allows where even the highest support has too many slow patterns.

    It is the same for every minsup, so that one index serves the slider.
    """
    most = _LONGEST
    if timing.limits_gaps or timing.needs_runs:
        most = min(most, max(50, _HELD_POSITIONS // (len(sequences.items) + 1)))
    miner = sequence_miner(job, sequences, most, timing, judging)
    least = max(miner.top_count, 1)
    search = Search(miner, least)
    # Too brief to report.
    search.run(Job(), _GLANCE, in_order=True)
    if search.steps <= _GLANCE.steps:
        return most
    return _affordable_length(job, sequences, timing, judging, least, most)


def length_cap(
    job: Job, sequences: Sequences, timing: Timing, judging: Judging | None, least: int
) -> int:
    """`usual_cap`, or less where a few long cases alone make patterns frequent and slow."""
    most = usual_cap(job, sequences, timing, judging)
    if least <= min(_FEW_CASES, len(_long_cases(job, sequences))):
        return _affordable_length(job, sequences, timing, judging, least, most)
    return most


@stage
def _long_cases(job: Job, sequences: Sequences) -> Indices:
    sizes = np.diff(sequences.element_starts[sequences.case_starts])
    return np.flatnonzero(sizes >= _LONG_CASE_ITEMS)


@stage
def _affordable_length(
    job: Job, sequences: Sequences, timing: Timing, judging: Judging | None, least: int, most: int
) -> int:
    """Try ever longer patterns, and stop short of a length that takes too many steps."""
    fits, patterns, expected = 1, 0, 0.0
    while fits < most:
        length = min(fits + 1 + fits // 4, most)
        # A trial that fails costs the whole budget, so a hopeless one is left out.
        if expected > 1.5 * _TRIAL.steps:
            return fits
        search = Search(sequence_miner(job, sequences, length, timing, judging), least)
        index = search.run(job, _TRIAL, in_order=True)
        if search.steps > _TRIAL.steps and length > 2:
            return fits
        if search.steps <= _TRIAL.steps and (index is None or index.length.max(initial=0) < length):
            break
        # A pass spends its steps on all but its longest patterns, and the next on those too.
        expected = search.steps * len(index) / patterns if index and patterns else 0.0
        fits, patterns = length, len(index) if index else 0
    return most
