"""Which cases hold given patterns, 64 elements at a time, as in SPAM (Ayres et al., 2002).

A bitmap has a bit for each element, and a guard bit after each case. Adding the bitmap of all
elements to one of matches carries from each case's first match up to its guard. So the carries
mark where the next step may lie, and at the guards which cases have come so far. That knows no
timing constraints.
"""

from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.mining.bits import ones
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

# Items in one element out of so many keep a bitmap, which bounds those by 16 bytes an item.
_SPARSEST = 128
_ONE = np.uint64(1)


class Bitmaps(NamedTuple):
    # Item `i` has the bits `places[starts[i]:starts[i + 1]]`. A spare last item has none.
    starts: Indices
    places: Array
    # By item, its row of `maps`. The rare ones have row 0, which is that of all elements.
    rows: Indices
    maps: Array
    guards: Indices


@stage
def bitmaps(job: Job, sequences: Sequences) -> Bitmaps:
    case, items = owners(sequences.case_starts), sequences.items
    elements = (np.arange(len(case)) + case).astype(np.uint32)
    sizes = np.bincount(items, minlength=len(sequences.names) + 1)
    by_item = np.argsort(items.astype(np.min_scalar_type(len(sizes))), kind="stable")
    starts, places = np.append(0, np.cumsum(sizes)), elements[owners(sequences.element_starts)]
    places, common = places[by_item], np.flatnonzero(sizes * _SPARSEST > len(case))
    rows = np.zeros(len(sizes), np.int64)
    rows[common] = np.arange(1, len(common) + 1)
    maps = np.zeros((len(common) + 1, (len(case) + len(sequences)) // 64 + 1), np.uint64)
    _mark(elements, maps[0])
    for item in common:
        _mark(places[starts[item] : starts[item + 1]], maps[rows[item]])
    return Bitmaps(
        starts, places, rows, maps, sequences.case_starts[1:] + np.arange(len(sequences))
    )


@kernel()
def find(found: Bitmaps, starts: Indices, moves: Codes, counts: Indices, held: Array) -> None:
    """Fill `counts` for the patterns that begin at `starts`, and `held` if it has rows."""
    every = found.maps[0]
    bits, rare = np.empty(len(every), np.uint64), np.empty(len(every), np.uint64)
    for pattern in range(len(counts)):
        for word in range(len(bits)):
            bits[word] = ~np.uint64(0)
        for at in range(starts[pattern], starts[pattern + 1]):
            item = min(moves[at] >> 1, len(found.rows) - 1)
            own = found.maps[found.rows[item]]
            if not found.rows[item]:
                own = rare
                for word in range(len(bits)):
                    own[word] = 0
                _mark(found.places[found.starts[item] : found.starts[item + 1]], own)
            for word in range(len(bits)):
                bits[word] &= own[word]
            if at + 1 == starts[pattern + 1] or moves[at + 1] & 1:
                _carry(bits, every)
        count = 0
        for word in range(len(bits)):
            count += ones(bits[word] & ~every[word])
        counts[pattern] = min(count, len(found.guards))
        for case in range(len(found.guards) if len(held) else 0):
            guard = np.uint64(found.guards[case])
            held[pattern, case] = bits[guard >> np.uint64(6)] >> (guard & np.uint64(63)) & _ONE


@kernel()
def _carry(bits: Array, every: Array) -> None:
    carried = np.uint64(0)
    for word in range(len(bits)):
        own, full = bits[word], every[word]
        bits[word] = (own + full + carried) ^ own ^ full
        carried = (own | full & bits[word]) >> np.uint64(63)


@kernel()
def _mark(places: Array, bits: Array) -> None:
    for place in places:
        bits[place >> 6] |= _ONE << np.uint64(place & 63)
