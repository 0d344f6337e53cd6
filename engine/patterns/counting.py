"""Counting given itemsets in any baskets: other periods, segments or files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.inputs import Baskets
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.parallel import blocks, in_waves, kernel
from clusterdeck.engine.patterns.bits import ones

# Baskets are taken a slab at a time, so that the bit table has at most so many words.
_TABLE_WORDS = 2**22
_SETS_PER_TASK = 8192


def count_sets(job: Job, baskets: Baskets, starts: Indices, items: Codes) -> Indices:
    """How many baskets hold all of `items[starts[s]:starts[s + 1]]`, for each set `s`."""
    starts, counts = starts.astype(np.int64, copy=False), np.zeros(len(starts) - 1, np.int64)
    used = np.zeros(len(baskets.names), bool)
    used[items] = True
    line_of = np.where(used, np.cumsum(used) - 1, -1).astype(np.int32)
    lines, height = line_of[items], int(used.sum())
    for first, last in blocks(len(baskets), 64 * max(_TABLE_WORDS // max(height, 1), 1)):
        table = np.zeros((height, -(-(last - first) // 64)), np.uint64)
        _set_bits(baskets.starts[first : last + 1], baskets.items, line_of, table)
        line, word = np.nonzero(table)
        filled = np.searchsorted(line, np.arange(height + 1)), word.astype(np.int32)
        work = partial(_add_counts, table, *filled, starts, lines, counts)
        in_waves(job, "Counting patterns", work, blocks(len(counts), _SETS_PER_TASK))
    counts[starts[1:] == starts[:-1]] = len(baskets)
    return counts


def holding(baskets: Baskets, items: Iterable[int]) -> Mask:
    """For each basket, whether it holds all of `items`."""
    wanted = np.zeros(len(baskets.names), bool)
    wanted[list(items)] = True
    owners = np.searchsorted(baskets.starts, np.flatnonzero(wanted[baskets.items]), "right") - 1
    held: Mask = np.bincount(owners, minlength=len(baskets)) == wanted.sum()
    return held


def recoded(baskets: Baskets, names: Sequence[str]) -> Baskets:
    """The same baskets under the codes of `names`, without the items that are not among those."""
    if tuple(names) == baskets.names:
        return baskets
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of.get(name, -1) for name in baskets.names], np.int32)[baskets.items]
    owners = np.repeat(np.arange(len(baskets)), np.diff(baskets.starts))[codes >= 0]
    codes = codes[codes >= 0]
    return replace(
        baskets,
        key=content_key(baskets, tuple(names)),
        starts=np.searchsorted(owners, np.arange(len(baskets) + 1)),
        items=codes[np.argsort(owners * len(names) + codes, kind="stable")],
        names=tuple(names),
    )


@kernel()
def _set_bits(starts: Indices, items: Codes, line_of: Codes, table: Array) -> None:
    for basket in range(len(starts) - 1):
        bit = np.uint64(1) << np.uint64(basket & 63)
        for at in range(starts[basket], starts[basket + 1]):
            if line_of[items[at]] >= 0:
                table[line_of[items[at]], basket >> 6] |= bit


@kernel()
def _add_counts(
    table: Array,
    word_starts: Indices,
    words: Codes,
    starts: Indices,
    lines: Codes,
    counts: Indices,
    span: tuple[int, int],
) -> None:
    """Only the words in which a set's rarest item occurs can count, unless that is most of them."""
    width = table.shape[1]
    common = np.empty(width, np.uint64)
    for each in range(span[0], span[1]):
        first, last = starts[each], starts[each + 1]
        if first == last:
            continue
        rarest, fewest = 0, width + 1
        for at in range(first, last):
            filled = word_starts[lines[at] + 1] - word_starts[lines[at]]
            if filled < fewest:
                rarest, fewest = lines[at], filled
        total = 0
        if 4 * fewest > width:
            for word in range(width):
                common[word] = table[rarest, word]
            for at in range(first, last):
                line = lines[at]
                for word in range(width):
                    common[word] &= table[line, word]
            for word in range(width):
                total += ones(common[word])
        else:
            for place in range(word_starts[rarest], word_starts[rarest + 1]):
                bits = table[rarest, words[place]]
                for at in range(first, last):
                    bits &= table[lines[at], words[place]]
                total += ones(bits)
        counts[each] += total
