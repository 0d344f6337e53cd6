"""The count of each pattern's most frequent extension, read off an index of all patterns.

Every pattern offers its count to those with one item fewer. They are found by a hash that sums
64 random bits for each move at its place, which in practice no two patterns share.
"""

from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Mask
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.sequential.elements import scrambled
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks

_BLOCK = 2**15


def best_extensions(job: Job, index: Index, eligible: Mask, keep_middles: bool) -> Codes:
    """Only `eligible` patterns count as extensions, however many items they add.

    With `keep_middles`, a whole step between two others makes no extension.
    """
    hashes = np.zeros(len(index) + 1, np.uint64)
    table = np.full(2 << len(index).bit_length(), -1, np.int32)
    _enter(index.parent, index.last, index.length, hashes, table)
    best = np.zeros(len(index), np.int32)
    tree = index.parent, index.last, index.count, index.length
    # An index has each pattern after its parts, so backwards all offers are in before they pass on.
    for start, stop in reversed(blocks(len(index), _BLOCK)):
        job.report("Comparing patterns", 1 - stop / len(index))
        _offer(*tree, hashes, table, eligible, keep_middles, start, stop, best)
    return best


@kernel(inline=True)
def _slot(table: Codes, hashes: Array, wanted: Any) -> int:
    """Where the pattern with this hash is, or would go."""
    slot = np.int64(wanted >> np.uint64(1)) & (len(table) - 1)
    while table[slot] >= 0 and hashes[table[slot]] != wanted:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@kernel()
def _enter(parent: Codes, last: Codes, length: Codes, hashes: Array, table: Codes) -> None:
    """The spare last hash stays 0, for the empty pattern."""
    for row in range(len(parent)):
        hashes[row] = hashes[parent[row]] + scrambled(np.int64(length[row]), np.int64(last[row]))
        table[_slot(table, hashes, hashes[row])] = row


@kernel()
def _offer(
    parent: Codes,
    last: Codes,
    count: Codes,
    length: Codes,
    hashes: Array,
    table: Codes,
    eligible: Mask,
    keep_middles: bool,
    start: int,
    stop: int,
    best: Codes,
) -> None:
    for row in range(stop - 1, start - 1, -1):
        offer = count[row] if eligible[row] else best[row]
        # `rest` is the hash of the moves after `node`, each one place earlier.
        node, rest, following = row, np.uint64(0), np.int64(-1)
        while offer and node >= 0:
            move, place = np.int64(last[node]), np.int64(length[node])
            shorter = hashes[parent[node]] + rest
            if move & 1 and not following & 1:
                shorter += scrambled(place, following + 1) - scrambled(place, following)
            if not (keep_middles and move & following & 1 and place > 1 and node != row):
                part = table[_slot(table, hashes, shorter)]
                if part >= 0:
                    best[part] = max(best[part], offer)
            node, rest, following = parent[node], rest + scrambled(place - 1, move), move
