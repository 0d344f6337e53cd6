"""Which clusters stand apart from each other, and which only cut one cloud."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.blas import one_blas_thread
from clusterdeck.engine.clusters.references import Shape
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.kinds.coordinates import classical_scaling
from clusterdeck.engine.outcomes import NOISE
from clusterdeck.engine.trust.peaks import Regions, dense_regions
from clusterdeck.engine.trust.refits import Fit
from clusterdeck.engine.trust.resamples import FOLDS, LEFT_OUT, Resamples, resamples
from clusterdeck.engine.trust.stability import STABLE
from clusterdeck.engine.trust.valleys import EDGES, Tube, Valley, neighbors

# Evidence in standard deviations. Chance stays below `PROVEN` in nearly all data without clusters.
LIKELY, PROVEN, BEYOND_DOUBT = 2.0, 3.3, 4.5
LEAST_ROWS, MOST_CLUSTERS = 5, 150

_COUNTED_ROWS, _COUNTED_CELLS = 15_000, 4_000_000
_REFERENCE_TIMES, _REFERENCE_ROWS = 2, 5000
_REGION_ROWS, _WIDE_REGION_ROWS, _FEW_COLUMNS = 8000, 1500, 3
_NEAREST = 5
# Tubes that are worth laying. With few pairs, every round of resamples is counted.
_TUBES = 300
# With fewer rows on a side, the lack of a valley says nothing.
_THIN = 15
# A cluster lies in a region if this share of its rows is in any, and few of those stray to others.
_DENSE, _STRAY = 0.25, 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Separation:
    valleys: tuple[Valley, ...]
    regions: Regions | None
    # Per cluster: the dense region that it lies in, or -1.
    homes: Indices
    # Per cluster: it takes in a part of one region along with rows of another.
    straddling: Mask
    # Per cluster, its group at each strength of evidence: clusters with nothing between them
    # share one. -1 for a cluster that is too small to judge.
    likely: Indices
    proven: Indices
    beyond_doubt: Indices

    def in_other_regions(self, valley: Valley) -> bool:
        return _in_other_regions(self.homes, valley)


def count_groups(groups: Indices) -> int:
    return len(np.unique(groups[groups >= 0]))


@stage
def separation(job: Job, fit: Fit, original: Features | None) -> Separation:
    """`original` is what a map was made from. Gaps are sought there, as a map can invent them."""
    again, count = resamples(job, fit), len(fit.found.sizes)
    job.report("Drawing references")
    with one_blas_thread():
        rows, shape = _counted(job, fit, original, again.pool)
        labels = fit.found.labels[rows]
        sizes = np.bincount(labels + 1, minlength=count + 1)[1:]
        judged = np.flatnonzero(sizes >= LEAST_ROWS)[:MOST_CLUSTERS]
        centers = np.zeros((count, shape.points.shape[1]))
        for cluster in judged:
            centers[cluster] = shape.points[labels == cluster].mean(axis=0)
        pairs = [tuple(judged[[*pair]].tolist()) for pair in neighbors(centers[judged], _NEAREST)]
        valleys = _valleys(job, shape, again, pairs) if pairs else ()
        most = _REGION_ROWS if len(shape.numbers) <= _FEW_COLUMNS else _WIDE_REGION_ROWS
        sample = np.random.default_rng(0).permutation(len(rows))[:most]
        regions = dense_regions(job, shape, sample)
    homes, straddling = _homes(regions, labels[sample], count)
    # An unstable cut has had more chances to fall where chance left a gap.
    lenient = np.where(again.jaccard.mean(axis=0) >= STABLE, LIKELY, PROVEN)
    strengths = lenient, np.full(count, PROVEN), np.full(count, BEYOND_DOUBT)
    groups = (_groups(judged, centers, valleys, homes, least) for least in strengths)
    return Separation(valleys, regions, homes, straddling, *groups)


def _counted(job: Job, fit: Fit, original: Features | None, pool: Indices) -> tuple[Indices, Shape]:
    """The pool and then some more rows, and their shape in the space that is judged."""
    measure = fit.ruler(job)
    if fit.metric == "levenshtein":
        spelled = Features.of("", classical_scaling(measure.between(pool, pool)))
        return pool, Shape.of(job, spelled, np.arange(len(pool)))
    features = original or measure.euclidean or fit.features
    most = min(_COUNTED_ROWS, _COUNTED_CELLS // features.values.shape[1])
    others = np.random.default_rng(0).permutation(np.delete(np.arange(len(features)), pool))
    rows = np.append(pool, others[: max(most - len(pool), 0)])
    return rows, Shape.of(job, features, rows)


def _valleys(
    job: Job, shape: Shape, again: Resamples, pairs: list[tuple[int, ...]]
) -> tuple[Valley, ...]:
    pooled, others = np.split(shape.points, [len(again.pool)])
    size = max(_REFERENCE_TIMES * len(shape.points), _REFERENCE_ROWS)
    reference = shape.reference(size, seed=0)
    rounds = int(np.clip(_TUBES // (FOLDS * len(pairs)), 1, len(again.labels) // FOLDS))
    counts = np.zeros((len(pairs), 2, len(EDGES) - 1))
    for number, (labels, matches) in enumerate(
        zip(again.labels[: rounds * FOLDS], again.matches, strict=False)
    ):
        job.report("Looking for gaps between the clusters", number / (rounds * FOLDS))
        unseen = np.vstack([pooled[labels == LEFT_OUT], others[number % FOLDS :: FOLDS]])
        drawn = reference[number % FOLDS :: FOLDS].copy()
        members = {c: pooled[labels == matches[c]] for c in {c for pair in pairs for c in pair}}
        for (one, other), tally in zip(pairs, counts, strict=True):
            job.check()
            found = NOISE not in matches[[one, other]] and matches[one] != matches[other]
            if found and (tube := Tube.between(members[one], members[other])):
                tally += tube.counts(unseen), tube.counts(drawn)
    times = size / len(shape.points)
    return tuple(
        Valley.of((pair[0], pair[1]), tally[0], tally[1], times)
        for pair, tally in zip(pairs, counts / rounds, strict=True)
    )


def _homes(regions: Regions | None, labels: Codes, count: int) -> tuple[Indices, Mask]:
    if regions is None or not count:
        return np.full(count, -1), np.zeros(count, np.bool_)
    table = np.zeros((count + 1, regions.count + 1))
    np.add.at(table, (labels, regions.labels), 1)
    sizes, table = table[:-1].sum(axis=1), table[:-1, :-1]
    dense = table.sum(axis=1)
    at_home = (dense >= _DENSE * sizes) & (table.max(axis=1) > (1 - _STRAY) * dense)
    held, torn = table > _STRAY * dense[:, None], table < (1 - _STRAY) * table.sum(axis=0)
    straddling = (held.sum(axis=1) > 1) & (held & torn).any(axis=1)
    return np.where(at_home, table.argmax(axis=1), -1), straddling


def _groups(
    judged: Indices, centers: Matrix, valleys: tuple[Valley, ...], homes: Indices, least: Vector
) -> Indices:
    """Join neighbours that nothing parts, the least parted first.

    A cluster that is thin, or that lies in the valley between two others, borders on both
    without a further valley. It may join one side, but does not tie the two together.
    """
    groups = np.full(len(centers), -1)
    groups[judged] = judged
    parted, links = [], []
    for each in sorted(valleys, key=lambda each: (each.evidence, -each.ratio)):
        pair = [each.one, each.other]
        apart = each.evidence >= least[pair].max() or _in_other_regions(homes, each)
        between = _between(centers, judged, each.one, each.other)
        if apart:
            parted.append((each.one, each.other, between))
        else:
            links.append((each.one, each.other, each.rows < _THIN or len(between) > 0))
    for one, other, doubtful in links:
        sides = {groups[one], groups[other]}
        across = [between for a, b, between in parted if {groups[a], groups[b]} == sides]
        if not any(doubtful or one in between or other in between for between in across):
            groups[groups == max(sides)] = min(sides)
    return groups


def _in_other_regions(homes: Indices, valley: Valley) -> bool:
    low, high = sorted(homes[[valley.one, valley.other]])
    return bool(0 <= low < high)


def _between(centers: Matrix, judged: Indices, one: int, other: int) -> Indices:
    """The clusters whose centre lies near the middle between two others."""
    middle, line = (centers[one] + centers[other]) / 2, centers[other] - centers[one]
    return judged[np.square(centers[judged] - middle).sum(axis=1) < line @ line / 9]
