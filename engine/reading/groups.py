"""Loose (group, item) pairs, packed into the flat arrays that the miners take."""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Vector
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.reading.levels import Levels


def owners(starts: Indices) -> Indices:
    """For each member, the group that it is in."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def baskets_of(key: str, basket: Indices, count: int, items: Levels) -> Baskets:
    """`items` has sorted names. A basket without items stays, since it counts towards support."""
    return Baskets(key, *_packed(basket, count, items))


def sequences_of(
    key: str,
    case_of: Indices,
    count: int,
    element: Indices,
    items: Levels,
    times: Vector | None = None,
) -> Sequences:
    """Item `i` is in `element[i]`, of case `case_of[element[i]]`. Empty elements are dropped."""
    starts, codes, names = _packed(element, len(case_of), items)
    filled = np.flatnonzero(np.diff(starts))
    element_starts = np.append(starts[filled], len(codes))
    case_starts, times = _starts(case_of[filled], count), None if times is None else times[filled]
    return Sequences(key, case_starts, element_starts, codes, names, times=times)


def _starts(group: Indices, count: int) -> Indices:
    starts = np.zeros(count + 1, np.int64)
    np.bincount(group, minlength=count).cumsum(out=starts[1:])
    return starts


def _packed(group: Indices, count: int, items: Levels) -> tuple[Indices, Codes, tuple[str, ...]]:
    # One sort of narrow keys, the group in the high bits, orders every group's items at once.
    bits = len(items.names).bit_length()
    pairs: Array = group.astype(np.int32 if count << bits < 2**31 else np.int64)
    pairs <<= bits
    pairs |= items.codes
    pairs.sort()
    # A missing item's code has every bit set, so its pair is -1 and now comes first.
    pairs = pairs[pairs.searchsorted(pairs.dtype.type(0)) :]
    if np.count_nonzero(repeated := pairs[1:] == pairs[:-1]):
        pairs = pairs[np.concatenate([[True], ~repeated])]
    codes = (pairs & ((1 << bits) - 1)).astype(np.int32, copy=False)
    used = np.zeros(len(items.names), dtype=bool)
    used[codes.astype(np.intp)] = True  # Indexing would widen them more slowly.
    names = items.names
    if np.count_nonzero(used) < len(used):
        codes = (np.cumsum(used, dtype=np.int32) - np.int32(1)).take(codes)
        names = names.filter(used)
    return _starts(pairs >> bits, count), codes, tuple(names.to_pylist())
