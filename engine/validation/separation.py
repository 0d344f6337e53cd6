"""Scores from the distances between rows: silhouette and Dunn's index. Noise rows are left out."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.validation.blocks import distances_to_all, row_blocks

EXACT_ROWS = 5_000
_LEAST_SAMPLED_PER_CLUSTER = 10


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
    random = np.random.default_rng(0)
    sample, counts = _sample_every_cluster(clustering, random)
    labels, starts = clustering.labels[sample], np.cumsum(counts) - counts
    bounds = np.append(starts, len(sample))
    points = None if ruler.euclidean is None else ruler.euclidean.values[sample]
    points = None if points is None else points - points.mean(axis=0)

    def measure(block: Indices) -> Matrix:
        if points is None:
            return ruler.between(sample[block], sample)
        return ruler.from_euclidean(distances_to_all(points, block))

    # With very many clusters the sample is large too, so only a part of it is scored.
    scored = np.sort(random.permutation(len(sample))[: max(EXACT_ROWS**2 // len(sample), 100)])
    widths, rivals, narrowest, widest = [], [], np.inf, 0.0
    for block in row_blocks(scored, len(sample)):
        job.report("Scoring the clusters", block[0] / len(sample))
        distances, own = measure(block), (np.arange(len(block)), labels[block])
        totals, peers = np.add.reduceat(distances, starts, axis=1), counts[labels[block]] - 1
        inside = totals[own] / np.maximum(peers, 1)
        totals[own] = np.inf
        outside = (totals / counts).min(axis=1)
        larger = np.maximum(np.maximum(inside, outside), np.finfo(float).tiny)
        widths.append(np.where(peers > 0, (outside - inside) / larger, 0))
        rivals.append((totals / counts).argmin(axis=1))

        for cluster in np.unique(labels[block]):
            first, end = labels[block].searchsorted([cluster, cluster + 1])
            before, within, after = np.hsplit(distances[first:end], bounds[cluster : cluster + 2])
            narrowest = after.min(initial=before.min(initial=narrowest))
            if within.max() > widest:
                line, other = np.unravel_index(within.argmax(), within.shape)
                # Measured again: products leave a trace of distance between equal rows.
                ends = sample[block[[first + line]]], sample[[starts[cluster] + other]]
                widest = max(widest, ruler.between(*ends).item())
    every = np.concatenate(widths)
    mean = np.average(every, weights=(clustering.sizes / counts)[labels[scored]])
    dunn = float(narrowest / widest) if widest else None
    return Separation(sample[scored], every, np.concatenate(rivals), float(mean), dunn)


def _sample_every_cluster(
    clustering: Clustering, random: np.random.Generator
) -> tuple[Indices, Indices]:
    """Row numbers grouped by cluster, and how many each cluster has."""
    sizes, labels = clustering.sizes, clustering.labels
    shares = np.ceil(sizes * (EXACT_ROWS / sizes.sum())).astype(np.int64)
    counts = np.minimum(sizes, np.maximum(shares, _LEAST_SAMPLED_PER_CLUSTER))
    shuffled = random.permutation(np.flatnonzero(labels != NOISE))
    # A stable sort of the narrowest type is a radix sort.
    order = labels.astype(np.min_scalar_type(len(sizes))).take(shuffled).argsort(kind="stable")
    skipped = np.cumsum(sizes - counts) - (sizes - counts)
    return shuffled[order[np.arange(counts.sum()) + np.repeat(skipped, counts)]], counts
