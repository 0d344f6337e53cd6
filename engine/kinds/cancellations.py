"""Till lines that give money back: no purchases, but they do lower what a customer spent."""

import numpy as np

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.kinds.form import Fields, numbers_in
from clusterdeck.engine.reading.levels import matches
from clusterdeck.engine.recipe import Recipe

_SAMPLE = 200


def cancelled(fields: Fields, recipe: Recipe) -> dict[str, Mask]:
    """The cancelled lines, keyed by how they show. Empty if there are none."""
    signs: dict[str, Mask] = {}
    if recipe.cancellations == "keep":
        return signs
    for role in ("quantity", "price", "amount"):
        if (numbers := numbers_in(fields, recipe, role)) is not None:
            negative = numbers < 0
            # A ledger may write every purchase as a negative amount.
            if 0 < np.count_nonzero(negative) <= np.count_nonzero(numbers > 0):
                signs[f"a negative {getattr(recipe, role)}"] = negative
    if recipe.basket and (marked := _marked_with_c(fields, recipe.basket)) is not None:
        signs[f"a C before the number in {recipe.basket}"] = marked
    if not signs:
        return signs
    why = f"of cancellations (with {', or '.join(signs)})"
    return {why: np.logical_or.reduce(list(signs.values()))}


def _marked_with_c(fields: Fields, basket: str) -> Mask | None:
    """C536379, where most invoices are plain numbers."""
    if (field := fields[basket]).written is None:
        return None
    sample = field.text_at(np.linspace(0, field.rows - 1, _SAMPLE).astype(np.int64))
    if matches(sample, r"^\s*\d+\s*$").mean() < 1 / 2:
        return None
    ids = field.as_written()
    marked = matches(ids.names, r"^\s*C\d+\s*$")
    return np.append(marked, False).take(ids.codes) if marked.any() else None
