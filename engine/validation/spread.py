"""Scores from each cluster's mean and its spread around it. Noise rows are left out.

A score is None where it is not defined, as most are for a single cluster.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.contract.method import Sampled
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.validation.blocks import row_blocks, squares_to_all

# S_Dbw counts rows between every two clusters.
S_DBW_CLUSTERS = 1_000
_S_DBW_DISTANCES = 10_000_000


@dataclass(frozen=True, slots=True, eq=False)
class Spread:
    """A line per cluster."""

    sizes: Indices
    means: Matrix
    # The means around that of all clustered rows.
    offsets: Matrix
    variances: Matrix
    # The mean distance of a row from its cluster's mean.
    radii: Vector

    @classmethod
    def of(cls, values: Matrix, clustering: Clustering) -> "Spread":
        labels, sizes = clustering.labels, clustering.sizes

        def moments(centers: Matrix) -> tuple[Matrix, Matrix, Vector]:
            (sums, squares), lengths = np.zeros((2, *centers.shape)), np.zeros(len(sizes))
            _add_deviations(values, labels, centers, sums, squares, lengths)
            return sums / sizes[:, None], squares / sizes[:, None], lengths / sizes

        # Sums around a row keep the digits that sums around 0 would lose.
        origin = np.tile(values[np.argmax(labels != NOISE)], (len(sizes), 1))
        shifts = moments(origin)[0]
        rest, squares, radii = moments(means := origin + shifts)
        offsets = shifts - sizes @ shifts / max(sizes.sum(), 1)
        return cls(sizes, means, offsets, np.maximum(squares - rest**2, 0), radii)

    @property
    def within(self) -> float:
        return float(self.sizes @ self.variances.sum(axis=1))


def comparable(clusters: Clustering | Spread) -> bool:
    """There are two clusters or more, and not every row is one of its own."""
    return bool(1 < len(clusters.sizes) < clusters.sizes.sum())


def sse(spread: Spread) -> float | None:
    """The sum of squared distances from each row to the mean of its cluster."""
    return spread.within if len(spread.sizes) else None


def calinski_harabasz(spread: Spread) -> float | None:
    """The variance between clusters over that within them."""
    if not comparable(spread):
        return None
    rows, count = int(spread.sizes.sum()), len(spread.sizes)
    between, within = float(spread.sizes @ np.square(spread.offsets).sum(axis=1)), spread.within
    # What rounding leaves of clusters of equal rows is no spread to divide by.
    return between / (count - 1) / (within / (rows - count)) if within > 1e-26 * between else None


def davies_bouldin(spread: Spread) -> float | None:
    """Each cluster's spread against its distance to the most similar other, averaged."""
    if not comparable(spread):
        return None
    count = len(spread.sizes)
    worst, squares = np.empty(count), squares_to_all(spread.offsets)
    for block in row_blocks(np.arange(count), count):
        gaps = np.sqrt(squares(block).clip(0))
        gaps[gaps == 0] = np.inf
        worst[block] = ((spread.radii[block, None] + spread.radii) / gaps).max(axis=1)
    return float(worst.mean())


def s_dbw(spread: Spread, values: Matrix, labels: Codes) -> float | Sampled | None:
    """Scatter within clusters plus density midway between them (Halkidi and Vazirgiannis, 2001).

    Where no row is near either of two means, their density counts as that of one row.
    """
    sizes, count = spread.sizes, len(spread.sizes)
    if not comparable(spread) or count > S_DBW_CLUSTERS:
        return None
    overall = sizes @ (spread.variances + np.square(spread.offsets)) / sizes.sum()
    if not (unit := overall.max()):
        return None
    scatters = np.linalg.norm(spread.variances / unit, axis=1)
    squared_radius = float(unit * scatters.sum() / count**2)

    stride = -(-int(sizes.sum()) * count // _S_DBW_DISTANCES)
    near, counted = np.zeros((2, count, count)), -(-sizes // stride)
    _count_near(values, labels, spread.means, squared_radius, stride, near)
    at_mean, midway = near * (sizes / counted)[:, None]
    peaks = at_mean + at_mean.diagonal()
    ratios = (midway + midway.T) / np.maximum(peaks, peaks.T).clip(1)
    density = (ratios.sum() - ratios.trace()) / (count * (count - 1))
    score = float(scatters.mean() / np.linalg.norm(overall / unit) + density)
    return score if stride == 1 else Sampled(score, int(counted.sum()))


@kernel()
def _add_deviations(
    values: Matrix, labels: Codes, centers: Matrix, sums: Matrix, squares: Matrix, lengths: Vector
) -> None:
    for row in range(len(values)):
        if labels[row] != NOISE:
            own, total = np.uint64(labels[row]), 0.0
            for column in range(values.shape[1]):
                deviation = values[row, column] - centers[own, column]
                sums[own, column] += deviation
                squares[own, column] += deviation * deviation
                total += deviation * deviation
            lengths[own] += np.sqrt(total)


@kernel(fastmath=True)
def _count_near(
    values: Matrix, labels: Codes, means: Matrix, reach: float, stride: int, near: Matrix
) -> None:
    """Of every `stride`-th row of cluster i, those near the mean of j, and near midway to it."""
    skipping = np.zeros(len(means), np.int64)
    for row in range(len(values)):
        own = labels[row]
        if own == NOISE:
            continue
        skipping[own] -= 1
        if skipping[own] >= 0:
            continue
        skipping[own] = stride - 1
        for other in range(len(means)):
            to_mean = to_middle = 0.0
            for column in range(values.shape[1]):
                there = values[row, column] - means[other, column]
                to_mean += there**2
                to_middle += (there + (values[row, column] - means[own, column])) ** 2
            near[0, own, other] += to_mean <= reach
            near[1, own, other] += to_middle <= 4 * reach
