"""Sequential patterns as columns that tell cases apart: 1 where a case holds the pattern."""

import numpy as np
import pandas as pd

from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.journeys import THEN, THIN
from clusterdeck.engine.patterns.mining.descent import affordable
from clusterdeck.engine.patterns.mining.support import OPENING_STEPS
from clusterdeck.engine.patterns.sequential.coded import Moves, SequenceSpeller
from clusterdeck.engine.patterns.sequential.matching import holders
from clusterdeck.engine.patterns.sequential.parts import at_random
from clusterdeck.engine.patterns.sequential.prefixspan import sequence_miner
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.running.jobs import Job

_LONGEST, _CANDIDATES, _JUDGED_CASES = 3, 4000, 4000
# A pattern adds nothing if it correlates this much with a chosen one.
_SAME = 0.9
# With thin spaces, a column's name can be read back whatever its events are called.
_WITH = f"{THIN}+{THIN}"


def pattern_columns(sequences: Sequences, most: int, saved: list[str]) -> pd.DataFrame:
    """Up to `most` patterns of these cases, or else those that the `saved` columns name."""
    job, names = Job(), tuple(name.replace(THIN, " ") for name in sequences.names)
    saved = saved or _chosen(job, sequences, names, most)
    steps = ([step.split(_WITH) for step in column.split(THEN)] for column in saved)
    held = holders(job, sequences, Moves.of(names, steps), Timing())
    return pd.DataFrame(held.T.astype(np.int8), columns=saved)


def _chosen(job: Job, sequences: Sequences, names: tuple[str, ...], most: int) -> list[str]:
    """Frequent patterns that split the cases most evenly, each in a way of its own."""
    if len(sequences) > _JUDGED_CASES:
        drawn = at_random(sequences, np.arange(len(sequences)))
        sequences = sequences.subset(drawn[:_JUDGED_CASES])
    miner = sequence_miner(job, sequences, _LONGEST, Timing())
    index = affordable(job, miner, _CANDIDATES, OPENING_STEPS)
    size = min(len(index), 2 * _CANDIDATES)
    shares = index.count[:size] / len(sequences)
    spreads = np.sqrt(shares * (1 - shares))
    # The shorter of two like patterns comes first, unless the longer splits clearly better.
    order = np.argsort(-spreads * 0.95 ** index.length[:size], kind="stable")
    order = order[: max(np.count_nonzero(spreads), 1)]
    spell = SequenceSpeller(names, index.parent, index.last, order, None)
    patterns = spell.moves(np.arange(len(order)))
    held = np.packbits(holders(job, sequences, patterns, Timing()), axis=1)
    shares, spreads = shares[order], spreads[order]
    chosen: list[int] = []
    is_new = np.ones(len(order), bool)
    while is_new.any() and len(chosen) < most:
        chosen.append(at := int(is_new.argmax()))
        both = np.bitwise_count(held & held[at]).sum(axis=1) / len(sequences)
        is_new &= np.abs(both - shares * shares[at]) < _SAME * spreads * spreads[at]
    return [THEN.join(map(_WITH.join, steps)) for steps in spell(np.array(chosen, int))["items"]]
