"""The exact k-means optimum of one column, by dynamic programming over its sorted values."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job

# Distinct values times k, at four bytes each.
MOST_CELLS = 10**8
# Below this share of the total squares, running sums are too coarse to rank the cuts.
_RESOLVED = 1e-7


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """The best cuts of a column into any number of clusters up to a largest."""

    # Ascending and distinct, with how often each occurs.
    values: Vector
    counts: Vector
    # [k - 1, i]: where the last cluster starts when the first `i` values form k clusters.
    last_starts: Codes
    # The sum of squares about the mean, in units of the whole range.
    total: float

    @classmethod
    def of(cls, job: Job, column: Vector, largest: int) -> "Line":
        values, counts = np.unique(column, return_counts=True)
        weights = counts.astype(float)
        return cls(values, weights, *_table(job, _from_0_to_1(values), weights, largest))

    def breaks(self, job: Job, k: int) -> Vector:
        """The lowest value of each cluster but the first. Equal values share a cluster."""
        k = min(k, len(self.values))
        starts, total = _trace(self.last_starts, k), self.total
        gaps = np.diff(self.values) / (np.ptp(self.values) or 1.0)
        while 0 < (sse := _sse(gaps, self.counts, starts)) < _RESOLVED * total:
            # No better cluster can span a gap this wide, so narrowing it keeps the optimum.
            widest = 2 * np.sqrt(sse)
            if gaps.max() <= 2 * widest:
                break
            gaps = np.minimum(gaps, widest)
            gaps /= gaps.sum()
            table, total = _table(job, np.append(0, np.cumsum(gaps)), self.counts, k)
            starts = _trace(table, k)
        return self.values[starts[1:]]


def _from_0_to_1(values: Vector) -> Vector:
    points: Vector = (values - values[0]) / (np.ptp(values) or 1.0)
    return points


def _sse(gaps: Vector, counts: Vector, starts: Indices) -> float:
    """From the gaps inside each cluster alone, so that far clusters cost no digits."""
    sse = 0.0
    for start, stop in zip(starts, [*starts[1:], len(counts)], strict=True):
        places, weights = np.cumsum(gaps[start : stop - 1]), counts[start + 1 : stop]
        moments = weights * places
        sse += (moments * places).sum() - moments.sum() ** 2 / counts[start:stop].sum()
    return sse


def _table(job: Job, points: Vector, counts: Vector, largest: int) -> tuple[Codes, float]:
    points = points - np.average(points, weights=counts)
    masses, sums = np.append(0, np.cumsum(counts)), np.append(0, np.cumsum(counts * points))
    table = np.zeros((min(largest, len(points)), len(masses)), np.int32)
    gains, before = sums**2 / np.maximum(masses, 1), np.empty(len(masses))
    for k in range(2, len(table) + 1):
        job.report("Finding the best cuts", k / len(table))
        gains, before = before, gains
        _add_cluster(masses, sums, before, table[k - 2], k, gains, table[k - 1])
    return table, float((counts * points**2).sum())


def _trace(table: Codes, k: int) -> Indices:
    starts = [table.shape[1] - 1]
    for layer in table[k - 1 :: -1]:
        starts.append(layer[starts[-1]])
    return np.array(starts[:0:-1])


@kernel()
def _add_cluster(
    masses: Vector,
    sums: Vector,
    before: Vector,
    starts_before: Codes,
    k: int,
    gains: Vector,
    starts: Codes,
) -> None:
    """The least SSE is the largest gain, which adds up each cluster's squared sum over its mass.

    The best start never falls as the end rises or as k does. So the ends are solved at ever
    finer strides, each between the starts of two that are known.
    """
    count = len(masses) - 1
    stride = 1
    while 2 * stride <= count:
        stride *= 2
    while stride:
        for end in range(stride, count + 1, 2 * stride):
            if end < k:
                continue
            high = min(end - 1, starts[end + stride]) if end + stride <= count else end - 1
            low = min(max(k - 1, starts[end - stride], starts_before[end]), high)
            most, best = -1.0, low
            # Unsigned, which spares the check for an index from the back.
            for start in range(np.uint64(low), np.uint64(high + 1)):
                total = sums[end] - sums[start]
                gain = before[start] + total * total / (masses[end] - masses[start])
                best = np.int64(start) if gain > most else best
                most = max(gain, most)
            gains[end], starts[end] = most, best
        stride //= 2
