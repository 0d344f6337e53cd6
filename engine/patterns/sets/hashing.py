"""Hash tables of itemsets. A set's key is the sum of its items' keys, so taking one out is a step.

A key is two random 64-bit numbers, of which one chooses the row and the other is compared. A
look-up thus confuses two sets about once in 10^19 times.
"""

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.running.compiling import kernel

FREE = -1


def _drawn(items: int) -> Indices:
    return np.random.PCG64(0).random_raw((items, 2)).view(np.int64)


# Seeding takes as long as drawing so many.
_FIRST_KEYS = _drawn(4096)


def item_keys(items: int) -> Indices:
    """Shared, so never to be written to."""
    return _FIRST_KEYS[:items] if items <= len(_FIRST_KEYS) else _drawn(items)


def empty_table(entries: int, width: int = 2) -> Indices:
    """A row begins with the compared half of a key, and a value that is not `FREE`."""
    return np.full((1 << (3 * entries // 2 + 1).bit_length(), width), FREE, np.int64)


@kernel(inline=True)
def place(table: Indices, spot: int, check: int) -> int:
    """The row of the table that holds this key, or the free one where it belongs."""
    mask = len(table) - 1
    row = spot & mask
    while table[row, 1] != FREE and table[row, 0] != check:
        row = (row + 1) & mask
    return row
