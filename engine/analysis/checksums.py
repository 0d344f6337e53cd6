"""Telling that rows, or a whole data set, are the same again. Saved files depend on both rules."""

import hashlib
import json

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.contract.inputs import Baskets, Features
from clusterdeck.engine.features.prepared import Input
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
# Steps across a column's range. The offset keeps round values away from the edge of a step.
_STEPS, _OFFSET = 2**20, 0.318
_CELLS_AT_ONCE = 2**16


def row_checksums(values: Matrix) -> Array:
    # Adding zero turns -0.0 into 0.0.
    return _mixed(np.ascontiguousarray(values + 0.0).view(np.uint64))


@kernel()
def _mixed(words: Array) -> Array:
    sums = np.empty(len(words), np.uint64)
    for row in range(len(words)):
        total = _MULTIPLIER
        for column in range(words.shape[1]):
            total = (total ^ words[row, column] ^ (words[row, column] >> _HALF)) * _MULTIPLIER
            total ^= total >> _HALF
        sums[row] = total
    return sums


def fingerprint(given: Input) -> str:
    """Of what a method takes, so that the same rows in another file format have the same one."""
    digest = hashlib.sha256(str(len(given)).encode())
    if isinstance(given, Features):
        values = given.values if given.distances is None else given.distances
        values = values if given.series is None else np.nan_to_num(given.series.values)
        low, span = values.min(axis=0), np.ptp(values, axis=0)
        for start, stop in blocks(len(values), 1 + _CELLS_AT_ONCE // values.shape[1]):
            shares = (values[start:stop] - low) / np.where(span, span, 1)
            digest.update((shares * _STEPS + _OFFSET).astype("<i4").tobytes())
        return digest.hexdigest()
    starts = (
        [given.starts] if isinstance(given, Baskets) else [given.case_starts, given.element_starts]
    )
    for codes in (*starts, given.items):
        digest.update(np.asarray(codes, "<i8").tobytes())
    digest.update(json.dumps(given.names).encode())
    return digest.hexdigest()
