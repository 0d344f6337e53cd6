"""Taking a part of the cases: some of their elements, their beginnings, or some at random."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.cache import content_key


def with_elements(sequences: Sequences, kept: Mask, key: str) -> Sequences:
    return replace(
        sequences,
        key=key,
        case_starts=np.append(0, np.cumsum(kept))[sequences.case_starts],
        element_starts=np.append(0, np.cumsum(np.diff(sequences.element_starts)[kept])),
        items=sequences.items[kept[owners(sequences.element_starts)]],
        times=None if sequences.times is None else sequences.times[kept],
    )


def cut(sequences: Sequences, steps: Indices) -> Sequences:
    """The first so many steps of each case."""
    case = owners(sequences.case_starts)
    kept = np.arange(len(case)) < (sequences.case_starts[:-1] + steps)[case]
    return with_elements(sequences, kept, content_key(sequences, steps))


def at_random(sequences: Sequences, cases: Indices) -> Indices:
    """These cases in a random order that does not depend on their order in the file."""
    element, starts = owners(sequences.element_starts), sequences.case_starts
    step = element - starts[owners(starts)][element]
    hashes = pd.util.hash_array(step * len(sequences.names) + sequences.items)
    if sequences.times is not None:
        hashes = pd.util.hash_array(hashes + pd.util.hash_array(sequences.times)[element])
    running = np.append(np.uint64(0), np.cumsum(hashes))
    by_content = np.argsort(np.diff(running[sequences.element_starts[starts]])[cases])
    return np.random.default_rng(0).permutation(cases[by_content])
