"""Additions to baskets: go down a list of rules, best first, until each basket has enough.

Popularity is such a list too, of rules with nothing on the left.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.mining.bits import ones
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Each rule is tried on so many baskets at once, a bit for each.
_WORD = 64


@dataclass(frozen=True, slots=True, eq=False)
class Ranked:
    """Rules, the best first, and the row that each has in the list that it came from."""

    left: Coded
    right: Coded
    rows: Indices


@dataclass(frozen=True, slots=True, eq=False)
class Additions:
    """A row for each basket. Where there are too few, the rest of a row is -1."""

    items: Codes
    # Which of the lists gave the item, and by which of its `rows`.
    lists: Codes
    rows: Indices


def by_popularity(counts: Indices) -> Ranked:
    """Its `rows` are the items."""
    items = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    nothing = Coded(np.zeros(len(items) + 1, np.int64), np.empty(0, np.int32))
    return Ranked(nothing, Coded(np.arange(len(items) + 1), items.astype(np.int32)), items)


def additions(job: Job, lists: list[Ranked], baskets: Coded, kinds: Codes, count: int) -> Additions:
    """A later list fills what the earlier ones left open.

    No item is added to a basket that has one of the same number in `kinds`.
    """
    items, sources = np.full((2, len(baskets), count), -1, np.int32)
    rows = np.full(items.shape, -1, np.int64)

    def work(block: tuple[int, int]) -> None:
        part, starts = slice(*block), baskets.starts[block[0] : block[1] + 1]
        for number, each in enumerate(lists):
            rules = each.left.starts, each.left.items, each.right.starts, each.right.items
            _fill(*rules, each.rows, starts, baskets.items, kinds, items[part], rows[part])
            sources[part][(items[part] >= 0) & (sources[part] < 0)] = number

    in_waves(job, "Trying the rules", work, blocks(len(baskets), _WORD))
    return Additions(items, sources, rows)


@kernel()
def _fill(
    left_starts: Indices,
    left: Codes,
    right_starts: Indices,
    right: Codes,
    rows: Indices,
    starts: Indices,
    items: Codes,
    kinds: Codes,
    added: Codes,
    reasons: Indices,
) -> None:
    # By item: the baskets that hold it, that hold its kind, and that were given it.
    marks: Array = np.zeros((len(kinds), 3), np.uint64)
    filled = np.zeros(len(added), np.int64)
    one, wanting = np.uint64(1), np.uint64(0)
    for basket in range(len(added)):
        bit = one << np.uint64(basket)
        for at in range(starts[basket], starts[basket + 1]):
            marks[items[at], 0] |= bit
            marks[kinds[items[at]], 1] |= bit
        while filled[basket] < added.shape[1] and added[basket, filled[basket]] >= 0:
            marks[added[basket, filled[basket]], 2] |= bit
            filled[basket] += 1
        if filled[basket] < added.shape[1]:
            wanting |= bit
    for rule in range(len(rows)):
        if not wanting:
            break
        for place in range(right_starts[rule], right_starts[rule + 1]):
            item, at = right[place], left_starts[rule]
            firing = wanting & ~(marks[kinds[item], 1] | marks[item, 2])
            while firing and at < left_starts[rule + 1]:
                firing &= marks[left[at], 0]
                at += 1
            while firing:
                bit = firing & ~(firing - one)
                basket = ones(bit - one)
                added[basket, filled[basket]], reasons[basket, filled[basket]] = item, rows[rule]
                filled[basket] += 1
                marks[item, 2] |= bit
                firing ^= bit
                if filled[basket] == added.shape[1]:
                    wanting ^= bit
