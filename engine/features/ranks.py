"""Numbers as small codes in the same order. Ids and times seldom need a sort or a hash for that."""

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices, Mask, Vector
from clusterdeck.engine.reading.numbers import is_whole

# Codes below this many times their number can be looked up in a table.
_SPARSEST = 4
_PROBE = 64


def grid_steps(numbers: Array, most: int) -> Indices | None:
    """How many equal steps each lies above the lowest, with -1 for NaN, if under `most` do."""
    low, high = float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))
    if not (high - low < 2**52 and is_whole(numbers)):
        return None
    step = 1
    if high - low >= len(numbers):
        probe = np.fmax(numbers[:: len(numbers) // _PROBE | 1] - low, 0).astype(np.int64)
        step = int(np.gcd.reduce(probe, initial=int(high - low)))
    if high - low >= most * step:
        return None
    steps = numbers - low
    if step > 1 and not is_whole(np.divide(steps, step, out=steps)):
        return None
    return np.fmax(steps, -1, out=steps).astype(np.int64)


def order_codes(numbers: Vector) -> Indices:
    """With -1 for NaN. Not all codes need occur."""
    steps = grid_steps(numbers, _SPARSEST * len(numbers))
    return pd.factorize(numbers, sort=True)[0] if steps is None else steps


def ranks(codes: Array) -> tuple[Indices, int]:
    """Each code's place among the distinct ones, where -1 stays; and how many those are."""
    if (top := int(codes.max())) < _SPARSEST * len(codes):
        occurs = np.zeros(top + 2, dtype=bool)
        occurs[codes] = True
        if occurs[:-1].all():
            return codes.astype(np.int64, copy=False), top + 1
        places = np.append(np.cumsum(occurs[:-1]) - 1, -1)
        return places.take(codes), int(places[-2]) + 1
    # The lines of one order or visit tend to stand together, and then only the first is sorted.
    starts = run_starts(codes)
    heads, run = codes[starts], np.cumsum(starts) - 1
    if not (heads[1:] > heads[:-1]).all():
        order = _order(heads, top)
        places, heads = np.empty_like(order), heads[order]
        places[order] = np.cumsum(run_starts(heads)) - 1
        run = places.take(run)
    run -= heads[0] < 0
    return run, int(run.max()) + 1


def _order(codes: Array, top: int) -> Indices:
    """As `np.argsort`, which takes three times as long as sorting codes and places as one."""
    bits = len(codes).bit_length()
    if top << bits >= 2**62:
        return np.argsort(codes)
    keys = codes.astype(np.int64) << bits | np.arange(len(codes))
    keys.sort()
    return keys & ((1 << bits) - 1)


def run_starts(*columns: Array) -> Mask:
    """True where a row differs from the one before."""
    return np.append(True, np.logical_or.reduce([column[1:] != column[:-1] for column in columns]))
