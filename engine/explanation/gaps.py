"""In each attribute, the range or the level in which a group's share differs most from others'."""

from typing import Literal, get_args

import numpy as np

from clusterdeck.engine.arrays import Array, Mask, Matrix, Vector
from clusterdeck.engine.explanation.bins import MISSING, OTHER
from clusterdeck.engine.running.compiling import kernel

Way = Literal["high", "low", "mid", "has", "lacks", "same"]
WAYS: tuple[Way, ...] = get_args(Way)
_HIGH, _LOW, _MID, _HAS, _LACKS, _SAME = range(len(WAYS))

# A gap counts as a finding from this many standard errors of an even share, and from this size.
_CHANCE, _SLIGHT = 3.8, 0.03
# A range is at one end if so many times as many of the other rows lie beyond its other end.
_LOPSIDED = 5
_GAP = [("at", int), ("way", int), ("strength", float), ("first", int), ("last", int)]


def ranked_gaps(ordered: Mask, is_word: Mask, inside: Matrix, outside: Matrix) -> Array:
    """A record for each attribute, the strongest first, from the counts in a group and outside."""
    found = np.zeros(len(inside), _GAP)
    if len(found):
        _measure(ordered, is_word, inside, outside, inside[0].sum(), outside[0].sum(), found)
    return found[np.lexsort((-found["strength"].round(9), found["way"] == _SAME))]


@kernel()
def _measure(
    ordered: Mask,
    is_word: Mask,
    inside: Matrix,
    outside: Matrix,
    size: float,
    others: float,
    found: Array,
) -> None:
    chance = _CHANCE * np.sqrt(1 / size + 1 / max(others, 1))
    gaps, pooled = np.empty(inside.shape[1]), np.empty(inside.shape[1])
    for at in range(len(inside)):
        for code in range(len(gaps)):
            gaps[code] = inside[at, code] / size - outside[at, code] / others if others else 0
            pooled[code] = (inside[at, code] + outside[at, code]) / (size + others)
        # Of a number, only being missing is a level. Of a word, only having it.
        start = MISSING if ordered[at] else int(is_word[at])
        strength, way, first, is_clear = _by_level(gaps, pooled, start, chance)
        last = first
        span = _by_range(gaps, outside[at])
        if ordered[at] and span[0] > 1.1 * strength:
            strength, way, first, last = span
            # A few rows that alone fill a range are no accident, however few.
            is_clear = strength > min(chance / 2, 0.98)
        gap = found[at]
        gap.at, gap.strength, gap.first, gap.last = at, strength, first, last
        gap.way = way if is_clear and strength > _SLIGHT else _SAME


@kernel(inline=True)
def _by_range(gaps: Vector, outside: Vector) -> tuple[float, int, int, int]:
    """The run of bins in which the group leads most, as in Kuiper's statistic."""
    lead = lowest = strength = 0.0
    start = first = last = 0
    for code in range(MISSING):
        lead += gaps[code]
        if lead < lowest:
            lowest, start = lead, code + 1
        if lead - lowest > strength:
            strength, first, last = lead - lowest, start, code
    under = over = 0.0
    for code in range(MISSING):
        under, over = under + outside[code] * (code < first), over + outside[code] * (code > last)
    way = _HIGH if under > _LOPSIDED * over else _LOW if over > _LOPSIDED * under else _MID
    return strength, way, first, last


@kernel(inline=True)
def _by_level(
    gaps: Vector, pooled: Vector, start: int, chance: float
) -> tuple[float, int, int, bool]:
    """The strength is that of all clear levels together."""
    most = least = 0
    highest = lowest = above = below = 0.0
    for code in range(start, len(gaps)):
        gap = gaps[code]
        if code == OTHER or not gap:
            continue
        if gap > highest:
            highest, most = gap, code
        if gap < lowest:
            lowest, least = gap, code
        if abs(gap) > chance * np.sqrt(pooled[code] * (1 - pooled[code])):
            above, below = above + max(gap, 0), below - min(gap, 0)
    # It says more to name what a group has than what it lacks.
    way, level = (_HAS, most) if 1.5 * highest >= -lowest else (_LACKS, least)
    return max(above, below, highest, -lowest), way, level, above + below > 0
