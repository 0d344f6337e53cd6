"""Whether one group holds a pattern more often than another, among cases of equal length."""

import math

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Vector
from clusterdeck.engine.running.compiling import kernel

# Up to this variance the distribution is worked out in full.
_EXACT_VARIANCE = 400
# Chances below this are dropped, so that products of two stay normal numbers.
_NEGLIGIBLE = 1e-150
_MOST_TRIED = 1e140


def excess(
    inside: Array, outside: Array, members: Indices, others: Indices
) -> tuple[Vector, Vector]:
    """For each pattern, its p-value and by how many standard deviations it exceeds chance.

    `inside` and `outside` count its holders among the `members` and the `others` of each stratum,
    a column each. This is the one-sided exact test of Cochran, Mantel and Haenszel, which for one
    stratum is Fisher's. Where counts are large, a shifted binomial with the same mean, variance
    and skew stands in for the exact distribution.
    """
    from scipy.special import betainc  # Deferred to keep start-up fast.

    total, held = members + others, (inside + outside).astype(np.int64)
    share, part = held / total, members / total
    variances = members * (1 - part) * share * (1 - share) * total / np.maximum(total - 1, 1)
    skews = variances * (1 - 2 * share) * (1 - 2 * part) * total / np.maximum(total - 2, 1)
    variance, found = variances.sum(axis=1), inside.sum(axis=1).astype(np.int64)
    above = found - (members * share).sum(axis=1)
    chances, wide = np.ones(len(found)), variance > _EXACT_VARIANCE
    _exact_tails(np.flatnonzero(~wide), found, np.ascontiguousarray(held), members, others, chances)

    p = (1 - skews[wide].sum(axis=1) / variance[wide]) / 2
    trials = variance[wide] / (p * (1 - p))
    successes = np.clip(trials * p + above[wide], 1e-9, trials)
    chances[wide] = betainc(successes, trials - successes + 1, p)
    deviations = np.divide(above, np.sqrt(variance), out=np.zeros(len(found)), where=variance > 0)
    return np.clip(chances, _NEGLIGIBLE, 1), deviations


def patterns_tried(events: int, widest: int, longest: int) -> Vector:
    """By length, Bonferroni's factor for all patterns with up to `widest` events in a step.

    minsup picks out what chance has favoured, so every possible pattern counts as tried. Those of
    n events get 1 / (n (n + 1)) of the risk, which adds up to 1 however long they may be.
    """
    steps = [min(math.comb(events, n), _MOST_TRIED) for n in range(1, min(widest, longest) + 1)]
    possible = [1.0]
    for _ in range(longest):
        ways = (last * before for last, before in zip(steps, reversed(possible), strict=False))
        possible.append(min(sum(ways), _MOST_TRIED))
    lengths = np.arange(longest + 1)
    factors: Vector = np.array(possible) * lengths * (lengths + 1)
    return factors


@kernel()
def _exact_tails(
    rows: Indices, found: Indices, held: Array, members: Indices, others: Indices, chances: Vector
) -> None:
    """Convolve the strata's hypergeometric distributions, and sum from `found` up."""
    room = members.sum() + 1
    sums, spare, terms = np.empty(room), np.empty(room), np.empty(room)
    for row in rows:
        # `sums[at]` is the chance of `lowest + at` holders among the members so far.
        lowest, size = 0, 1
        sums[0] = 1.0
        for stratum in range(len(members)):
            first, stop = _hypergeometric(
                held[row, stratum], members[stratum], others[stratum], terms
            )
            grown = size + stop - first - 1
            for at in range(grown):
                spare[at] = 0.0
            for term in range(first, stop):
                weight, shifted = terms[term], spare[term - first :]
                for at in range(size):
                    shifted[at] += weight * sums[at]
            start = 0
            while spare[start] < _NEGLIGIBLE:
                start += 1
            while spare[grown - 1] < _NEGLIGIBLE:
                grown -= 1
            lowest, size = lowest + first + start, grown - start
            for at in range(size):
                sums[at] = spare[start + at]
        tail = 0.0
        for at in range(max(found[row] - lowest, 0), size):
            tail += sums[at]
        chances[row] = tail


@kernel(inline=True)
def _hypergeometric(held: int, members: int, others: int, terms: Vector) -> tuple[int, int]:
    """Fills `terms` outwards from the mode, and gives the span that is not negligible."""
    first = last = (held + 1) * (members + 1) // (members + others + 2)
    total = terms[first] = 1.0
    while last < min(held, members) and terms[last] > _NEGLIGIBLE:
        ratio = (held - last) * (members - last) / ((last + 1) * (others - held + last + 1))
        terms[last + 1] = terms[last] * ratio
        last += 1
        total += terms[last]
    while first > max(held - others, 0) and terms[first] > _NEGLIGIBLE:
        ratio = first * (others - held + first) / ((held - first + 1) * (members - first + 1))
        terms[first - 1] = terms[first] * ratio
        first -= 1
        total += terms[first]
    for at in range(first, last + 1):
        terms[at] /= total
    return first, last + 1
