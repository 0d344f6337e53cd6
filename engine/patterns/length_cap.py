"""How far sequential patterns are followed when no max_length is given.

The limit bounds the number of patterns, but in very long cases not their size or their cost.
"""

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.inputs import Sequences
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.patterns.search import Budget, Search
from clusterdeck.engine.patterns.sequence_miner import sequence_miner

_LONGEST = 1000
# Under a gap, each item of a pattern can hold on to most positions. This bounds them all.
_HELD_POSITIONS = 2**27
_LONG_CASE_ITEMS = 1000
_FEW_CASES = 10
_TRIAL = Budget(patterns=2e6, steps=1.5e9)


def memory_cap(sequences: Sequences, max_gap: int | None) -> int:
    if max_gap is None:
        return _LONGEST
    return min(_LONGEST, max(50, _HELD_POSITIONS // (len(sequences.items) + 1)))


def length_cap(job: Job, sequences: Sequences, max_gap: int | None, least: int) -> int:
    """`memory_cap`, or less where a few long cases alone make patterns frequent and slow."""
    if least <= min(_FEW_CASES, len(_long_cases(job, sequences))):
        return _time_cap(job, sequences, max_gap, least)
    return memory_cap(sequences, max_gap)


@stage
def _long_cases(job: Job, sequences: Sequences) -> Indices:
    sizes = np.diff(sequences.element_starts[sequences.case_starts])
    return np.flatnonzero(sizes >= _LONG_CASE_ITEMS)


@stage
def _time_cap(job: Job, sequences: Sequences, max_gap: int | None, least: int) -> int:
    """Try ever longer patterns, and stop short of a length that takes too many steps."""
    most, fits = memory_cap(sequences, max_gap), 1
    while fits < most:
        length = min(fits + 1 + fits // 4, most)
        search = Search(sequence_miner(job, sequences, length, max_gap), least)
        index = search.run(job, _TRIAL, in_order=True)
        if search.steps > _TRIAL.steps:
            return fits
        if index is None or index.length.max(initial=0) < length:
            break
        fits = length
    return most
