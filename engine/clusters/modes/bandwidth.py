"""Where to look for a mean-shift bandwidth: the stretch over which the groups hold still."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array

# The ratio between one bandwidth that is tried and the next.
RUNG = 2**0.25
_MOST_RUNGS = 160
_SHATTERED = 60
_LONG_STRETCH = 4
_SHORT_STRETCH = 3


@dataclass(frozen=True, slots=True)
class Ladder:
    narrowest: float
    steadiest: float
    widest: float
    # Counts the clusters as the steadiest bandwidth was judged by, or gives 0 if they do not pass.
    judge: Callable[[Array], int]


def sizeable_clusters(sizes: Array) -> int:
    """How many clusters are more than a chance bump, or 0 if too much lies outside them."""
    rows = sizes.sum()
    sizeable = sizes >= max(2, np.sqrt(rows) / 2, 0.005 * rows)
    count = int(sizeable.sum())
    tidy = sizes[~sizeable].sum() <= 0.05 * rows and len(sizes) <= 2 * count + 4
    return count if tidy else 0


def large_clusters(sizes: Array) -> int:
    """The same, for skewed columns: in their long tails many rows are peaks of their own."""
    large = sizes >= max(0.05 * sizes.sum(), 5)
    return int(large.sum()) if sizes[large].sum() >= 0.75 * sizes.sum() else 0


def scan(sizes_at: Callable[[float], Array], top: float, points: int) -> Ladder:
    """Narrow the bandwidth from `top` until `points` shatter."""
    ladder, counts, larges, peaks = [], [], [], []
    for rung in range(_MOST_RUNGS):
        ladder.append(top / RUNG**rung)
        sizes = sizes_at(ladder[-1])
        counts.append(sizeable_clusters(sizes))
        larges.append(large_clusters(sizes))
        peaks.append(len(sizes))
        hopeful = larges[-1] > 0 and max(counts) <= 1
        if len(sizes) >= (points if hopeful else min(_SHATTERED, points)):
            break
    first_split = next((rung for rung, count in enumerate(counts) if count != 1), 0)
    widest = ladder[max(0, first_split - 2)]
    if max(counts) <= 1:
        for count, stretch in itertools.groupby(range(len(ladder)), larges.__getitem__):
            if count > 1 and len(rungs := list(stretch)) >= _SHORT_STRETCH:
                return Ladder(ladder[-1], ladder[rungs[0]], widest, large_clusters)
    return Ladder(ladder[-1], ladder[_steadiest(counts, peaks)], widest, sizeable_clusters)


def _steadiest(counts: list[int], peaks: list[int]) -> int:
    """The middle of the finest long stretch with about one count, or else of the longest."""
    stretches = [_stretch(counts, rung) for rung, count in enumerate(counts) if count > 1]
    if not stretches:
        return max(0, counts.count(1) - 2)
    enough = min(max(map(len, stretches)), _LONG_STRETCH)
    longest = [stretch for stretch in stretches if len(stretch) >= enough]
    # One or two rungs alike are chance, and there the widest is the safest.
    stretch = longest[-1 if enough >= _SHORT_STRETCH else 0]
    usual = np.bincount([counts[rung] for rung in stretch]).argmax()
    rungs = [rung for rung in stretch if counts[rung] == usual]
    # Of those, the ones with the fewest strays.
    fewest = min(peaks[rung] for rung in rungs)
    rungs = [rung for rung in rungs if peaks[rung] == fewest]
    return rungs[(len(rungs) - 1) // 2]


def _stretch(counts: list[int], rung: int) -> range:
    """The rungs on both sides of `rung` whose count is within 8% of its own."""
    alike = [abs(count - counts[rung]) <= 0.08 * counts[rung] for count in counts]
    start = stop = rung
    while start > 0 and alike[start - 1]:
        start -= 1
    while stop < len(counts) and alike[stop]:
        stop += 1
    return range(start, stop)
