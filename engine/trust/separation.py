"""Which clusters stand apart from each other, and which only cut one cloud."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.clusters.references import Shape
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.kinds.coordinates import classical_scaling
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.trust.bottlenecks import without_bottleneck
from clusterdeck.engine.trust.moats import moat, one_thread
from clusterdeck.engine.trust.peaks import Regions, dense_regions
from clusterdeck.engine.trust.refits import Fit
from clusterdeck.engine.trust.resamples import FOLDS, LEFT_OUT, ROUNDS, Resamples, resamples
from clusterdeck.engine.trust.stability import DISSOLVED, STABLE
from clusterdeck.engine.trust.valleys import DEEP, EDGES, Tube, Valley, neighbors

# Evidence in standard deviations. Chance stays below `PROVEN` in nearly all data without clusters.
LIKELY, PROVEN, BEYOND_DOUBT = 2.0, 3.3, 4.5
# In place of `LIKELY`, for a result that cuts through groups.
_AMONG_CUTS = 2.75
LEAST_ROWS, MOST_CLUSTERS = 5, 150
# Flawed clusters with at most this share of the rows in all need not spoil a result.
FEW_ROWS = 0.03

_COUNTED_ROWS, _COUNTED_CELLS = 15_000, 4_000_000
_REFERENCE_TIMES, _REFERENCE_ROWS = 2, 5000
_REGION_ROWS, _WIDE_REGION_ROWS, _FEW_COLUMNS = 8000, 1500, 3
_NEAREST, _WALLS = 5, 10
# Tubes that are worth laying. With few pairs, every round of resamples is counted.
_TUBES = 300
# With fewer rows on a side, the lack of a valley says nothing.
_THIN = 15
# Of the way between two centres: a third one this near to the middle lies in their valley.
_MIDDLE = 1 / 3
# A cluster lies in regions if this share of its rows does. Less than the second share are strays.
_DENSE, _STRAY = 0.25, 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Separation:
    valleys: tuple[Valley, ...]
    regions: Regions | None
    # [cluster, dense region]: does the cluster lie there, at least in part?
    homes: Mask
    # Per cluster: it takes in a part of one region along with rows of another.
    straddling: Mask
    # Per cluster: it is one dense region, give or take some strays.
    whole: Mask
    # Per cluster, its group at each strength of evidence: clusters with nothing between them
    # share one. -1 for a cluster that is too small to judge.
    likely: Indices
    proven: Indices
    beyond_doubt: Indices

    def in_other_regions(self, valley: Valley) -> bool:
        return _disjoint(self.homes, valley)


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
        pairs = judged[neighbors(centers[judged], _NEAREST)]
        counted = _valleys(job, shape, again, pairs) if len(pairs) else []
        valleys = tuple(_surveyed(v, shape.points, labels, centers, judged) for v in counted)
        sample = _sample(shape, len(rows))
        # A graph's coordinates make dense regions of their own.
        graph = original or fit.features
        regions = dense_regions(job, shape, sample) if graph.edges is None else None
    homes, straddling, whole = _homes(regions, labels[sample], count)
    # Regions go by numbers alone, so categories are a good reason to cut across them.
    straddling &= not shape.categories
    # The evidence that a pair in different regions needs besides, to be beyond doubt.
    backing = PROVEN if regions and not regions.is_sure else 0.0
    valleys = _with_moats(job, shape, again, labels, valleys, homes, backing)
    if graph.edges is not None:
        level = without_bottleneck(job, graph.edges, graph.values, fit.found.labels, pairs)
        valleys = tuple(v.levelled() if flat else v for v, flat in zip(valleys, level, strict=True))
    # An unstable cut has had more chances to fall where chance left a gap.
    lenient = np.where(again.jaccard.mean(axis=0) >= STABLE, LIKELY, PROVEN)
    likely = _groups(judged, valleys, homes, lenient, 0)
    proven = _groups(judged, valleys, homes, np.full(count, PROVEN), 0)
    sure = _groups(judged, valleys, homes, np.full(count, BEYOND_DOUBT), backing)
    # A result that cuts through groups has had such chances too.
    if sizes[(likely >= 0) & (likely != np.arange(count))].sum() > FEW_ROWS * sizes.sum():
        likely = _groups(judged, valleys, homes, np.maximum(lenient, _AMONG_CUTS), 0)
    return Separation(valleys, regions, homes, straddling, whole, likely, proven, sure)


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


def _valleys(job: Job, shape: Shape, again: Resamples, pairs: Indices) -> list[Valley]:
    pooled, others = np.split(shape.points, [len(again.pool)])
    size = max(_REFERENCE_TIMES * len(shape.points), _REFERENCE_ROWS)
    reference = shape.reference(size, seed=0)
    count = FOLDS * int(np.clip(_TUBES // (FOLDS * len(pairs)), 1, ROUNDS))
    # Resamples in which a pair comes back badly would lay their tubes elsewhere.
    alike, matches = again.jaccard[:count, pairs].min(axis=2), again.matches[:count, pairs]
    used = (alike >= np.minimum(np.median(alike, axis=0), STABLE)) & (alike > 0)
    used &= matches[..., 0] != matches[..., 1]
    counts = np.zeros((len(pairs), 2, len(EDGES) - 1))
    for number, labels in enumerate(again.labels[:count]):
        job.report("Looking for gaps between the clusters", number / count)
        unseen = np.vstack([pooled[labels == LEFT_OUT], others[number % FOLDS :: FOLDS]])
        drawn = reference[number % FOLDS :: FOLDS].copy()
        found, ends = np.unique(matches[number], return_inverse=True)
        members = [pooled[labels == label] for label in found]
        centers = np.array([each.sum(axis=0) / max(len(each), 1) for each in members])
        for place in np.flatnonzero(used[number]):
            job.check()
            one, other = ends[place]
            nearby = np.square(centers - (centers[one] + centers[other]) / 2).sum(axis=1).argsort()
            thirds = centers[nearby[(nearby != one) & (nearby != other)][:_WALLS]]
            if tube := Tube.between(members[one], members[other], thirds):
                counts[place] += tube.counts(unseen), tube.counts(drawn)
    # Each row then counts once at most.
    counts /= np.maximum(used.sum(axis=0) / FOLDS, 1)[:, None, None]
    # Only categories leave deep valleys in one cloud. Among numbers, a reference has them where
    # it has taken on the shape of real groups.
    floor = 0.0 if shape.categories else DEEP
    return [
        Valley.of(one, other, own, theirs, size / len(shape.points), floor)
        for (one, other), (own, theirs) in zip(pairs.tolist(), counts, strict=True)
    ]


def _with_moats(
    job: Job,
    shape: Shape,
    again: Resamples,
    labels: Codes,
    valleys: tuple[Valley, ...],
    homes: Mask,
    backing: float,
) -> tuple[Valley, ...]:
    """For lasting pairs that nothing else parts beyond doubt, in the number columns."""
    if not len(shape.numbers):
        return valleys
    sample = _sample(shape, len(again.pool))
    points, steady = shape.points[np.ix_(sample, shape.numbers)], again.jaccard.mean(axis=0)
    again = replace(again, labels=again.labels[:, sample])

    def measured(valley: Valley) -> Valley:
        pair = np.array([valley.one, valley.other])
        in_regions = _disjoint(homes, valley)
        if in_regions and valley.evidence >= backing:
            return valley
        if valley.evidence and one_thread(*(points[labels[sample] == each] for each in pair)):
            valley = valley.levelled()
        if valley.evidence >= BEYOND_DOUBT or min(steady[pair]) < DISSOLVED:
            return valley
        return replace(valley, moat=moat(job, points, labels[sample], again, pair, LIKELY))

    return tuple(map(measured, valleys))


def _sample(shape: Shape, rows: int) -> Indices:
    """As many of the first `rows` as a search for neighbours takes in its stride."""
    most = _REGION_ROWS if len(shape.numbers) <= _FEW_COLUMNS else _WIDE_REGION_ROWS
    return np.random.default_rng(0).permutation(rows)[:most]


def _homes(regions: Regions | None, labels: Codes, count: int) -> tuple[Mask, Mask, Mask]:
    if regions is None or not count:
        return np.zeros((count, 0), np.bool_), np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    table = np.zeros((count + 1, regions.count + 1))
    np.add.at(table, (labels, regions.labels), 1)
    either = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    whole = (table > (1 - _STRAY) * either)[:-1, :-1].any(axis=1)
    sizes, table = table[:-1].sum(axis=1), table[:-1, :-1]
    dense = table.sum(axis=1)
    held, torn = table > _STRAY * dense[:, None], table < (1 - _STRAY) * table.sum(axis=0)
    straddling = (held.sum(axis=1) > 1) & (held & torn).any(axis=1)
    homes = held | (table > _STRAY * table.sum(axis=0))
    return homes & (dense >= _DENSE * sizes)[:, None], straddling, whole


def _groups(
    judged: Indices, valleys: tuple[Valley, ...], homes: Mask, least: Vector, backing: float
) -> Indices:
    """Join neighbours that nothing parts, the least parted first.

    A cluster that is thin, or that lies in the valley between two others, borders on both without
    a clear valley. It may join one side, but only level ground ties parted groups together.
    """
    groups = np.full(len(homes), -1)
    groups[judged] = judged
    ordered = sorted(valleys, key=lambda each: (each.strength, -each.ratio))
    parted = [
        each
        for each in ordered
        if each.strength >= max(least[each.one], least[each.other])
        or (_disjoint(homes, each) and each.strength >= backing)
    ]
    climbed: set[int | None] = set()
    for link in (each for each in ordered if each not in parted):
        sides = {groups[link.one], groups[link.other]}
        across = [each for each in parted if {groups[each.one], groups[each.other]} == sides]
        is_shallow = link.ratio > DEEP or link.evidence < LIKELY
        is_level = link.bypassed or (is_shallow and link.rows >= _THIN and not link.between)
        inside = any({link.one, link.other} & {*each.between} for each in across)
        if not across or (is_level and not inside and link.downhill not in climbed):
            groups[groups == max(sides)] = min(sides)
            climbed |= {link.downhill} - {None}
    return groups


def _disjoint(homes: Mask, valley: Valley) -> bool:
    one, other = homes[valley.one], homes[valley.other]
    return bool(one.any() and other.any() and not (one & other).any())


def _surveyed(
    valley: Valley, points: Matrix, labels: Codes, centers: Matrix, judged: Indices
) -> Valley:
    """With the clusters that lie in it, and without its evidence if a ridge leads round it."""
    ends = centers[[valley.one, valley.other]]
    from_middle = np.square(centers[judged] - ends.mean(axis=0)).sum(axis=1)
    between = judged[from_middle < np.square(ends[1] - ends[0]).sum() * _MIDDLE**2].tolist()
    valley = replace(valley, between=tuple(between))
    if valley.ratio > DEEP:
        return valley
    tube = Tube.between(points[labels == valley.one], points[labels == valley.other], ends[:0])
    around = points[np.isin(labels, [valley.one, valley.other, *between])]
    if tube and tube.is_bypassed(around, valley.ratio):
        return valley.levelled()
    return valley
