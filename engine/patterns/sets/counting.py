"""How many baskets hold an itemset, asked of the baskets themselves."""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.mining.bits import ones
from clusterdeck.engine.patterns.sets.ranking import END, START, item_counts, rank
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, in_waves

# Each item's rank, the three arrays of a `Ranked`, and a bitset for each of the first ranks.
Holdings = tuple[Codes, Array, Indices, Array, Array]

# Items in one basket out of so many get a bitset, which bounds those by 64 bytes an entry.
_SPARSEST = 512
_BLOCK = 2**12


def count_sets(job: Job, baskets: Baskets, sets: Coded) -> Indices:
    """For each set, the number of baskets that hold it. No set may be empty."""
    held, counts = _bitsets(job, baskets), np.empty(len(sets), np.int64)
    if held[0][sets.items].max(initial=-1) >= len(held[4]):
        held = holdings(job, baskets)

    def count(block: tuple[int, int]) -> None:
        _count_each(held, sets.starts, sets.items, *block, counts)

    in_waves(job, "Counting itemsets", count, blocks(len(sets), _BLOCK))
    return counts


def holdings(job: Job, baskets: Baskets) -> Holdings:
    rank_of, _, holder_starts, _, bits = _bitsets(job, baskets)
    ranked = rank(job, baskets, np.ones(len(baskets.names), np.int8))
    return rank_of, ranked.ranks, holder_starts, ranked.holders, bits


@stage
def _bitsets(job: Job, baskets: Baskets) -> Holdings:
    """Without the lists that only rare items need, which take far more room."""
    counts, (_, ranks, _, holders, _) = item_counts(job, baskets), no_holdings()
    codes = np.argsort(-counts, kind="stable")
    rank_of = np.argsort(codes).astype(np.int32)
    common = np.count_nonzero(counts * _SPARSEST >= max(len(baskets), 1))
    bits = np.zeros((common, (len(baskets) + 63) // 64), np.uint64)
    _set_bits(baskets.starts.astype(np.int64), rank_of.view(np.uint32)[baskets.items], bits)
    return rank_of, ranks, np.append(0, np.cumsum(counts[codes])), holders, bits


def no_holdings() -> Holdings:
    """For a kernel that takes holdings but will not need them."""
    ranks, bits = np.empty(0, np.uint32), np.empty((0, 0), np.uint64)
    return np.empty(0, np.int32), ranks, np.empty(0, np.int64), ranks.reshape(0, 3), bits


@kernel()
def _set_bits(starts: Indices, ranks: Array, bits: Array) -> None:
    for basket in range(len(starts) - 1):
        for at in range(starts[basket], starts[basket + 1]):
            if ranks[at] < len(bits):
                bits[ranks[at], basket >> 6] |= np.uint64(1) << np.uint64(basket & 63)


@kernel()
def _count_each(
    held: Holdings, starts: Indices, items: Codes, first: int, stop: int, counts: Indices
) -> None:
    common = np.empty(held[4].shape[1], np.uint64)
    for row in range(first, stop):
        counts[row] = count_one(held, items[starts[row] : starts[row + 1]], common)


@kernel()
def count_one(held: Holdings, items: Codes, common: Array) -> int:
    """`common` is room for one bitset."""
    rank_of, ranks, holder_starts, holders, bits = held
    rarest = count = 0
    for item in items:
        rarest = max(rarest, rank_of[item])
    if len(items) == 1:
        return int(holder_starts[rarest + 1] - holder_starts[rarest])
    if rarest < len(bits):
        for word in range(len(common)):
            common[word] = bits[rarest, word]
        for item in items:
            its_rank = np.uint32(rank_of[item])
            for word in range(len(common)):
                common[word] &= bits[its_rank, word]
        for word in range(len(common)):
            count += ones(common[word])
        return count
    for holder in range(holder_starts[rarest], holder_starts[rarest + 1]):
        for item in items:
            low, high = np.int64(holders[holder, START]), np.int64(holders[holder, END])
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if ranks[middle] <= rank_of[item] else (low, middle)
            if ranks[low] != rank_of[item]:
                break
        else:
            count += 1
    return count
