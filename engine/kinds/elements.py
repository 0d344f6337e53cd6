"""Events packed into sequences, in which the events of a case at one time form one element."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.kinds.long_form import run_starts
from clusterdeck.engine.reading.groups import sequences_of
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.recipe import Recipe


def elements(case: Indices, times: Array) -> tuple[Indices, Indices]:
    """The element of each event, and the case of each element."""
    # Lines of one order or visit tend to stand together, and then only the first needs sorting.
    starts = run_starts(case, times)
    rank, distinct = pd.factorize(times[starts], sort=True)
    pairs, element = np.unique(case[starts] * len(distinct) + rank, return_inverse=True)
    return element[np.cumsum(starts) - 1], pairs // len(distinct)


def packed(
    key: str,
    placed: tuple[Indices, Indices],
    count: int,
    items: Levels,
    recipe: Recipe,
    ranks: Vector | None = None,
    times: Vector | None = None,
) -> Sequences:
    """`placed` is what `elements` gives, and `times` has one for each element.

    Keeps only the top event of each, if the recipe says.
    """
    element, case_of = placed
    if recipe.per_step == "all":
        return sequences_of(key, case_of, count, element, items, times)
    which = (
        "that is most frequent overall" if ranks is None else f"with the largest {recipe.top_by}"
    )
    notice = f"Of the events at one step, only the one {which} is kept."
    sequences = sequences_of(key, case_of, count, *_tops(element, items, ranks), times)
    return replace(sequences, notices=(notice,))


def _tops(element: Indices, items: Levels, ranks: Vector | None) -> tuple[Indices, Levels]:
    """The top item of each element: by summed rank, then overall frequency, then name."""
    known = items.codes >= 0
    if not known.any():
        return element, items
    ranks = np.zeros(len(element)) if ranks is None else np.nan_to_num(ranks).clip(-1e290, 1e290)
    element, codes, ranks = element[known], items.codes[known], ranks[known]
    # Sorted by rank too, so that a sum does not depend on the order of the rows.
    order = np.lexsort((ranks, element * len(items.names) + codes))
    starts = np.flatnonzero(run_starts(element[order], codes[order]))
    totals = np.add.reduceat(ranks[order], starts)
    element, codes = element[order[starts]], codes[order[starts]]
    order = np.lexsort((-np.bincount(codes)[codes], -totals, element))
    best = order[run_starts(element[order])]
    return element[best], Levels(codes[best], items.names)
