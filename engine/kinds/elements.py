"""Events packed into sequences, in which the events of a case at one time form one element."""

from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.ranks import grid_steps, ranks, run_starts
from clusterdeck.engine.reading.groups import sequences_of
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.recipe import Recipe


def elements(case: Indices, times: Array) -> tuple[Indices, Indices]:
    """The element of each event, and the case of each element."""
    if not len(case):
        return case, case
    steps = grid_steps(times, 2**62 // (int(case.max()) + 1))
    steps = np.unique(times, return_inverse=True)[1] if steps is None else steps
    element, count = ranks(case * (steps.max() + 1) + steps)
    case_of = np.empty(count, dtype=np.int64)
    case_of[element] = case
    return element, case_of


def packed(
    key: str,
    placed: tuple[Indices, Indices],
    count: int,
    items: Levels,
    recipe: Recipe,
    scores: Vector | None = None,
    times: Vector | None = None,
) -> Sequences:
    """`placed` is what `elements` gives, and `times` has one for each element.

    Keeps only the top event of each, if the recipe says.
    """
    element, case_of = placed
    if recipe.per_step == "all":
        return sequences_of(key, case_of, count, element, items, times)
    which = (
        "that is most frequent overall" if scores is None else f"with the largest {recipe.top_by}"
    )
    notice = f"Of the events at one step, only the one {which} is kept."
    sequences = sequences_of(key, case_of, count, *_tops(element, items, scores), times)
    return replace(sequences, notices=(notice,))


def _tops(element: Indices, items: Levels, scores: Vector | None) -> tuple[Indices, Levels]:
    """The top item of each element: by summed score, then overall frequency, then name."""
    known = items.codes >= 0
    if not known.any():
        return element, items
    scores = np.zeros(len(element)) if scores is None else np.nan_to_num(scores).clip(-1e290, 1e290)
    element, codes, scores = element[known], items.codes[known], scores[known]
    # Sorted by score too, so that a sum does not depend on the order of the rows.
    order = np.lexsort((scores, element * len(items.names) + codes))
    starts = np.flatnonzero(run_starts(element[order], codes[order]))
    totals = np.add.reduceat(scores[order], starts)
    element, codes = element[order[starts]], codes[order[starts]]
    order = np.lexsort((-np.bincount(codes)[codes], -totals, element))
    best = order[run_starts(element[order])]
    return element[best], Levels(codes[best], items.names)
