"""Scores from the distances between rows: silhouette and Dunn's index. Noise rows are left out."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.distances.gauges import Lines
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.graphs.landmarks import shuffled_rows
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import in_waves
from clusterdeck.engine.validation.blocks import row_blocks, squares_to_all

EXACT_ROWS = 5_000
_LEAST_SAMPLED_PER_CLUSTER = 10
# Fast arithmetic knows no infinity.
_FAR = float(np.finfo(float).max)
_FAR_BITS = int(np.float64(_FAR).view(np.int64))


@dataclass(frozen=True, slots=True, eq=False)
class Separation:
    # The rows that were scored: all up to `EXACT_ROWS`, then a seeded sample.
    rows: Indices
    # For each of them, its silhouette and the other cluster that it is nearest to on average.
    widths: Vector
    rivals: Indices
    silhouette: float
    # The narrowest gap between clusters over the widest cluster. A sample overstates it.
    dunn: float | None


def separation(job: Job, ruler: Ruler, clustering: Clustering) -> Separation:
    """Needs two clusters or more."""
    sample, counts = _sample_every_cluster(clustering)
    labels, bounds = clustering.labels[sample], np.append(0, np.cumsum(counts))
    # With very many clusters the sample is large too, so only a part of it is scored.
    shuffled = np.random.default_rng(0).permutation(len(sample))
    scored = np.sort(shuffled[: max(EXACT_ROWS**2 // len(sample), 100)])
    lengths, rooted = _lengths(ruler, sample), bool(ruler.euclidean) and not ruler.is_squared
    found, rivals = np.empty((len(sample), 3)), np.zeros(len(sample), np.int64)

    def measure(block: Indices) -> None:
        _judge(lengths(block), rooted, block, labels, bounds, found, rivals)

    in_waves(job, "Scoring the clusters", measure, row_blocks(scored, len(sample)))
    widths, gaps, reaches = found[scored].T
    mean = np.average(widths, weights=(clustering.sizes / counts)[labels[scored]])
    # Measured again: products leave a trace of distance between equal rows.
    near, far = scored[gaps.argmin()], scored[reaches.argmax()]
    narrowest = ruler.between(sample[[near]], sample[labels != labels[near]]).min()
    widest = ruler.between(sample[[far]], sample[labels == labels[far]]).max()
    dunn = float(narrowest / widest) if widest else None
    return Separation(sample[scored], widths.copy(), rivals[scored], float(mean), dunn)


def _lengths(ruler: Ruler, sample: Indices) -> Lines:
    """From some of the sample to all of it: squares where products give them, or else distances."""
    if ruler.euclidean:
        return squares_to_all(ruler.euclidean.values[sample])
    lines = ruler.against(sample)
    return lambda block: lines(sample[block])


def _sample_every_cluster(clustering: Clustering) -> tuple[Indices, Indices]:
    """Row numbers grouped by cluster, and how many each cluster has."""
    sizes = clustering.sizes
    shares = np.ceil(sizes * (EXACT_ROWS / sizes.sum())).astype(np.int64)
    counts = np.minimum(sizes, np.maximum(shares, _LEAST_SAMPLED_PER_CLUSTER))
    sample, ends = np.empty(counts.sum(), np.int64), np.cumsum(counts)
    _deal(shuffled_rows(len(clustering.labels)), clustering.labels, ends - counts, ends, sample)
    return sample, counts


@kernel()
def _deal(rows: Indices, labels: Codes, places: Indices, ends: Indices, sample: Indices) -> None:
    """Put each row at its cluster's next place, until all are taken."""
    left = len(sample)
    for row in rows:
        own = labels[row]
        if own != NOISE and places[own] < ends[own]:
            sample[places[own]] = row
            places[own] += 1
            left -= 1
            if not left:
                return


@kernel(fastmath=True)
def _judge(
    lengths: Matrix,
    rooted: bool,
    block: Indices,
    labels: Codes,
    bounds: Indices,
    found: Matrix,
    rivals: Indices,
) -> None:
    """Write each row's silhouette, its least length to another cluster and its largest within.

    With `rooted`, a distance is the root of a length. No unit matters to a silhouette.
    """
    # Above 0, the bits of numbers order as they do, and only whole numbers are compared in vectors.
    bits, extremes = lengths.view(np.int64), found.view(np.int64)
    for line in range(len(block)):
        row = block[line]
        inside, outside, gap, reach, peers = 0.0, _FAR, _FAR_BITS, 0, 0
        for cluster in range(len(bounds) - 1):
            start, size = np.uint64(bounds[cluster]), bounds[cluster + 1] - bounds[cluster]
            total, least, most = 0.0, _FAR_BITS, 0
            for step in range(size):
                at = start + np.uint64(step)
                length = max(lengths[line, at], 0.0)
                total += np.sqrt(length) if rooted else length
                least, most = min(least, bits[line, at]), max(most, bits[line, at])
            if cluster == labels[row]:
                inside, reach, peers = total / max(size - 1, 1), most, size - 1
                continue
            gap = min(gap, max(least, 0))
            if total / size < outside:
                outside, rivals[row] = total / size, cluster
        larger = max(inside, outside)
        found[row, 0] = (outside - inside) / larger if peers and larger else 0.0
        extremes[row, 1], extremes[row, 2] = gap, reach
