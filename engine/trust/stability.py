"""How much of a clustering comes back on other rows and with other seeds."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks, in_waves
from clusterdeck.engine.trust.refits import Fit, counterparts
from clusterdeck.engine.trust.resamples import LEFT_OUT, Resamples, resamples

# Hennig's (2007) readings of a mean Jaccard.
STABLE, DISSOLVED = 0.75, 0.5

_CONSENSUS_ROWS = 200
_BY_CENTERS = 0.995
_LENDERS = 3
# Pairs times `Gauge.cost` for finding the rows that lend their confidence: about a second.
_LENDING_WORK, _LEAST_CANDIDATES = 3e9, 50
_BLOCK_CELLS = 2**18


@dataclass(frozen=True, slots=True, eq=False)
class Stability:
    # Per cluster: its mean Jaccard with the most alike cluster of each resample.
    jaccard: Vector
    # Per row: the share of resamples in which it stays with its cluster, or stays noise.
    confidence: Vector
    # For some rows, ordered by cluster: the share of resamples that put two of them together.
    consensus: Matrix
    consensus_rows: Indices
    resamples: int
    notices: tuple[str, ...]


def stability(job: Job, result: ClusterResult) -> Stability:
    return _stability(job, Fit.of(result))


@stage
def _stability(job: Job, fit: Fit) -> Stability:
    again, labels = resamples(job, fit), fit.found.labels
    own, present = labels[again.pool], again.labels != LEFT_OUT
    met = sum(np.bincount(own[mask] + 1, minlength=labels.max() + 2)[1:] > 0 for mask in present)
    jaccard = again.jaccard.sum(axis=0) / np.maximum(met, 1)
    expected = np.array([*map(counterparts, again.matches, again.jaccard)])
    confidence = np.zeros(len(labels))
    confidence[again.pool] = (again.labels == expected[:, own]).sum(axis=0) / present.sum(axis=0)
    notices: tuple[str, ...] = ()
    if len(again.pool) < len(labels):
        if _follows_centers(fit, again):
            confidence, how = _by_centers(job, fit, again, expected), "goes by their centres"
        else:
            _lend(job, fit, again.pool, confidence)
            how = "is that of the nearest sampled rows of its cluster"
        notices = (
            f"The resamples come from a sample of {len(again.pool):,} rows, which can understate "
            f"stability. The confidence of any other row {how}.",
        )
    shown = _consensus_places(own, confidence[again.pool])
    consensus = _consensus(again.labels[:, shown])
    return Stability(jaccard, confidence, consensus, again.pool[shown], len(present), notices)


def _nearest_center(values: Matrix, centers: Matrix) -> Indices:
    origin = centers[0]
    unit = np.abs(centers - origin).max() or 1.0
    centers = (centers - origin) / unit
    closeness = (values - origin) @ (centers.T / unit) - np.square(centers).sum(axis=1) / 2
    closest: Indices = closeness.argmax(axis=1)
    return closest


def _follows_centers(fit: Fit, again: Resamples) -> bool:
    centers, pool = fit.found.centers, again.pool
    if centers is None or not len(centers) or any(each is None for each in again.centers):
        return False
    closest = _nearest_center(fit.features.values[pool], centers)
    return bool(np.mean(closest == fit.found.labels[pool]) >= _BY_CENTERS)


def _by_centers(job: Job, fit: Fit, again: Resamples, expected: Indices) -> Vector:
    values, labels = fit.features.values, fit.found.labels
    kept = np.zeros(len(labels))

    def work(span: tuple[int, int]) -> None:
        part = slice(*span)
        for centers, wanted in zip(again.centers, expected, strict=True):
            assert centers is not None
            kept[part] += _nearest_center(values[part], centers) == wanted[labels[part]]

    size = 1 + _BLOCK_CELLS // (values.shape[1] + len(fit.found.sizes))
    in_waves(job, "Placing every row", work, blocks(len(labels), size))
    return kept / len(expected)


def _lend(job: Job, fit: Fit, pool: Indices, confidence: Vector) -> None:
    """Give rows outside the pool the mean confidence of the nearest in it that have their label."""
    measure, labels, random = fit.ruler(job), fit.found.labels, np.random.default_rng(0)
    most = max(int(_LENDING_WORK / measure.gauge.cost / len(labels)), _LEAST_CANDIDATES)
    outside, pooled = np.delete(np.arange(len(labels)), pool), labels[pool]
    outside = outside[np.argsort(labels[outside], kind="stable")]
    starts = np.searchsorted(labels[outside], np.arange(NOISE, labels.max() + 2))
    for label in np.unique(pooled):
        rows = outside[starts[label + 1] : starts[label + 2]]
        lenders = random.permutation(pool[pooled == label])[:most]
        if np.ptp(confidence[lenders]) == 0:
            confidence[rows] = confidence[lenders[0]]
        else:
            closest = nearest(job, measure, rows, lenders, min(_LENDERS, len(lenders)))[0]
            confidence[rows] = confidence[lenders][closest].mean(axis=1)


def _consensus_places(labels: Codes, confidence: Vector) -> Indices:
    """Evenly spread over the rows in order of cluster and falling confidence, with noise last."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    order: Indices = shuffled[
        np.lexsort((-confidence[shuffled], labels[shuffled].astype(np.uint32)))
    ]
    return order.take(np.linspace(0, len(order) - 1, min(len(order), _CONSENSUS_ROWS), dtype=int))


def _consensus(labels: Codes) -> Matrix:
    one, other = labels[:, :, None], labels[:, None, :]
    both = ((one != LEFT_OUT) & (other != LEFT_OUT)).sum(axis=0)
    shares: Matrix = ((one == other) & (one >= 0)).sum(axis=0) / both
    return shares
