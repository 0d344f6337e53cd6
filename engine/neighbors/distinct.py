"""Equal rows, which no method may tell apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

# Sorting whole rows is slow on longer tables.
_SORTED_ROWS = 2**16
_ROWS_AT_ONCE = 2**11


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
    """The number of distinct rows, up to `enough`. A few cells or rows usually settle it."""
    head = features.values[: 8 * enough]
    if len(np.unique(head[:, 0])) >= enough or len(_distinct(head)) >= enough:
        return enough
    return min(enough, len(distinct_rows(job, features)))


def _distinct(values: Matrix) -> Distinct:
    first_column = np.sort(values[:, 0])
    if (first_column[1:] != first_column[:-1]).all():
        everything = np.arange(len(values))
        return Distinct(everything, everything)
    if len(values) > _SORTED_ROWS and (found := _by_hashes(values)):
        return found
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    rows = (values + 0.0).view(f"V{values.shape[1] * values.itemsize}").ravel()
    _, firsts, groups = np.unique(rows, return_index=True, return_inverse=True)
    return Distinct(firsts, groups)


def _by_hashes(values: Matrix) -> Distinct | None:
    """None if two different rows have one hash."""
    hashes = np.empty(len(values), np.uint64)
    factors = np.random.default_rng(0).integers(2**64, size=values.shape[1], dtype=np.uint64) | 1
    for first, end in blocks(len(values), _ROWS_AT_ONCE):
        bits = (values[first:end] + 0.0).view(np.uint64)
        # Round numbers differ only in their high bits, which a product would push out.
        hashes[first:end] = (bits ^ bits >> 37) @ factors
    groups = pd.factorize(hashes)[0]
    # Groups are numbered as they first appear.
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))
    originals = firsts[groups]
    copies = np.flatnonzero(originals != np.arange(len(values)))
    for span in blocks(len(copies), _ROWS_AT_ONCE):
        rows = copies[slice(*span)]
        if not np.array_equal(values[rows], values[originals[rows]]):
            return None
    return Distinct(firsts, groups)
