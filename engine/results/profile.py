"""Each cluster in the user's own columns and units."""

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Codes
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features.own_columns import beside


def profile(data: Dataset, labels: Codes, most_columns: int | None = None) -> pd.DataFrame:
    """A row per cluster, and one for noise: the mean of each number, the commonest level."""
    used = [c for c in data.columns if c.role == "feature" and c.type in ("numeric", "category")]
    count = int(labels.max()) + 1
    groups = np.where(labels == NOISE, count, labels).astype(np.intp)
    sizes = np.bincount(groups)
    typical = {
        c.name: _typical(data.cleaned(c.name), groups, len(sizes)) for c in used[:most_columns]
    }
    numbers = np.append(np.arange(count), NOISE)[: len(sizes)]
    table = beside(
        pd.DataFrame(typical, index=range(len(sizes))), {"cluster": numbers, "rows": sizes}
    )
    return table[[*table.columns[-2:], *table.columns[:-2]]]


def _typical(cells: "pd.Series[float]", groups: Array, count: int) -> Array:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, levels = cells.cat.codes.to_numpy(), cells.cat.categories
        pairs, times = np.unique((groups * len(levels) + codes)[codes >= 0], return_counts=True)
        # Written from the rarest up, so that the commonest stays.
        pairs = pairs[np.lexsort((-pairs, times))]
        commonest = np.full(count, None)
        commonest[pairs // max(len(levels), 1)] = levels[pairs % max(len(levels), 1)]
        return commonest
    numbers = cells.to_numpy(float)
    known = np.isfinite(numbers)
    totals = np.bincount(groups, np.where(known, numbers, 0), count)
    with np.errstate(invalid="ignore"):
        return totals / np.bincount(groups, known, count)
