"""Equal rows, which no method may tell apart."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Distinct:
    # The first row with each distinct value, and every row's position in that list.
    firsts: Indices
    groups: Indices

    def __len__(self) -> int:
        return len(self.firsts)


@stage
def distinct_rows(job: Job, features: Features) -> Distinct:
    return _distinct(features.values)


@stage
def count_distinct(job: Job, features: Features, enough: int) -> int:
    """The number of distinct rows, up to `enough`. The first few rows usually settle it."""
    if len(_distinct(features.values[: 8 * enough])) >= enough:
        return enough
    return min(enough, len(distinct_rows(job, features)))


def _distinct(values: Matrix) -> Distinct:
    first_column = np.sort(values[:, 0])
    if (first_column[1:] != first_column[:-1]).all():
        everything = np.arange(len(values))
        return Distinct(everything, everything)
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    rows = (values + 0.0).view(f"V{values.shape[1] * values.itemsize}").ravel()
    _, firsts, groups = np.unique(rows, return_index=True, return_inverse=True)
    return Distinct(firsts, groups)
