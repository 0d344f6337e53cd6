"""Association rules, read off an index of itemsets."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.parallel import blocks, kernel
from clusterdeck.engine.patterns.index import Index

_BLOCK = 2**16
_SLICE_RULES = 2**20


@dataclass(frozen=True, slots=True, eq=False)
class Subsets:
    """Links from each itemset to those with one item fewer. Items count from the root."""

    # Set `s` without its item `i` is `without[starts[s] + i]`, and that item alone `alone[...]`.
    starts: Indices
    without: Codes
    alone: Codes
    # A hash table of rows (parent, last item, set), with -1 in the free ones.
    table: Codes


@stage
def subsets(job: Job, index: Index) -> Subsets:
    starts = np.concatenate([[0], np.cumsum(index.length, dtype=np.int64)])
    without, alone = np.empty((2, starts[-1]), np.int32)
    table = np.full((1 << (2 * len(index)).bit_length(), 3), -1, np.int32)
    for first, stop in blocks(len(index), _BLOCK):
        job.report("Preparing rules", first / len(index))
        _link(index.parent, index.last, starts, without, alone, table, first, stop)
    return Subsets(starts, without, alone, table)


def find_rules(
    job: Job, index: Index, itemsets: int, minconf: float, max_consequent: int, most: int
) -> Codes:
    """The first `most` rules within the first `itemsets`, in the order of their itemsets.

    The three rows number each rule's itemset, antecedent and consequent.
    """
    links = subsets(job, index)
    if max_consequent == 1:
        most = min(most, int(links.starts[itemsets]))
    out = np.empty((3, most), np.int32)
    arrays = index.last, index.count, links.starts, links.without, links.alone, links.table
    done = used = 0
    while done < itemsets and used < most:
        job.report("Deriving rules", done / itemsets)
        stop = min(done + _BLOCK, itemsets)
        done, used = _derive(*arrays, done, stop, minconf, max_consequent, out, used)
    return out[:, :used].copy()


@kernel(inline=True)
def _place(table: Codes, parent: int, last: int) -> int:
    """The row of the table that holds this set, or the free one where it belongs."""
    mask = len(table) - 1
    row = (((parent << 20) + last) * 0x2545F4914F6CDD1D >> 32) & mask
    while table[row, 2] >= 0 and (table[row, 0] != parent or table[row, 1] != last):
        row = (row + 1) & mask
    return row


@kernel()
def _link(
    parents: Codes,
    lasts: Codes,
    starts: Indices,
    without: Codes,
    alone: Codes,
    table: Codes,
    first: int,
    stop: int,
) -> None:
    for whole in range(first, stop):
        parent, last = parents[whole], lasts[whole]
        row = _place(table, parent, last)
        table[row, 0], table[row, 1], table[row, 2] = parent, last, whole
        start, final = starts[whole], starts[whole + 1] - 1
        for item in range(final - start):
            smaller = without[starts[parent] + item]
            without[start + item] = table[_place(table, smaller, last), 2]
            alone[start + item] = alone[starts[parent] + item]
        without[final] = parent
        alone[final] = table[_place(table, -1, last), 2]


@kernel()
def _derive(
    lasts: Codes,
    counts: Codes,
    starts: Indices,
    without: Codes,
    alone: Codes,
    table: Codes,
    first: int,
    stop: int,
    minconf: float,
    max_consequent: int,
    out: Codes,
    used: int,
) -> tuple[int, int]:
    """Move items to the consequent one by one, and back off once confidence is too low.

    Gives the next itemset to do, and the number of rules in `out`.
    """
    # By the number of items moved: the two sides, and the next of the whole's items to try.
    path = np.empty((32, 3), np.int32)
    pause = used + _SLICE_RULES
    for whole in range(first, stop):
        if used >= pause:
            return whole, used
        length = starts[whole + 1] - starts[whole]
        moved, left, right, item = 0, whole, -1, 0
        while length > 1 and (moved or item < length):
            if item == length:
                moved -= 1
                left, right, item = path[moved, 0], path[moved, 1], path[moved, 2]
                continue
            antecedent = without[starts[left] + item - moved]
            consequent = alone[starts[whole] + item]
            item += 1
            if counts[whole] < minconf * counts[antecedent]:
                continue
            if moved:
                consequent = table[_place(table, right, lasts[consequent]), 2]
            out[0, used], out[1, used], out[2, used] = whole, antecedent, consequent
            used += 1
            if used == out.shape[1]:
                return stop, used
            if moved + 1 < min(max_consequent, length - 1):
                path[moved, 0], path[moved, 1], path[moved, 2] = left, right, item
                moved, left, right = moved + 1, antecedent, consequent
    return stop, used
