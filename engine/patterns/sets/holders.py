"""Which baskets hold given items, also in another period, segment or file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.sets.counting import count_sets
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job


def count_holders(job: Job, baskets: Baskets, sets: Coded) -> Indices:
    """How many baskets hold each set. All hold an empty one."""
    filled = sets.lengths > 0
    counts = np.full(len(sets), len(baskets), np.int64)
    counts[filled] = count_sets(
        job, baskets, Coded(sets.starts[np.append(True, filled)], sets.items)
    )
    return counts


def holding(baskets: Baskets, items: Iterable[int]) -> Mask:
    """For each basket, whether it holds all of `items`."""
    wanted = np.zeros(len(baskets.names), bool)
    wanted[list(items)] = True
    rows = np.searchsorted(baskets.starts, np.flatnonzero(wanted[baskets.items]), "right") - 1
    held: Mask = np.bincount(rows, minlength=len(baskets)) == wanted.sum()
    return held


def recoded(baskets: Baskets, names: Sequence[str]) -> Baskets:
    """The same baskets under the codes of `names`, without the items that are not among those."""
    if tuple(names) == baskets.names:
        return baskets
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of.get(name, -1) for name in baskets.names], np.int32)[baskets.items]
    rows = owners(baskets.starts).astype(np.int64)[codes >= 0]
    codes = codes[codes >= 0]
    return replace(
        baskets,
        key=content_key(baskets, tuple(names)),
        starts=np.searchsorted(rows, np.arange(len(baskets) + 1)),
        items=codes[np.argsort(rows * len(names) + codes, kind="stable")],
        names=tuple(names),
    )
