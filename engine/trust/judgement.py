"""From the evidence to a level, and to sentences that give the reasons."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clusterdeck.engine.arrays import Indices, Mask, Vector
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.engine.trust.refits import Fit
from clusterdeck.engine.trust.separation import (
    FEW_ROWS,
    LIKELY,
    MOST_CLUSTERS,
    Separation,
    count_groups,
)
from clusterdeck.engine.trust.stability import STABLE

Level = Literal["strong", "weak", "none"]

# A splinter has at most this share of a usual sound cluster's rows.
_SPLINTER = 0.2
# Clusters that cut across groups are the lesser flaw while they hold under this share of the rows.
_FEW_ACROSS = 0.15
_MOST_NOISE = 0.5
# The least Jaccard of a cluster that is a dense region too.
_BRITTLE = 0.6
_NAMED_GROUPS = 3
# With so many dense regions per cluster, a finer clustering is worth a mention.
_FINER = 1.2


@dataclass(frozen=True, slots=True)
class Judgement:
    level: Level
    headline: str
    reasons: tuple[str, ...]


def judge(fit: Fit, jaccard: Vector, apart: Separation) -> Judgement:
    if np.count_nonzero(apart.likely >= 0) < 2:
        return _without_two_clusters(fit, apart)
    if count_groups(apart.proven) < 2:
        return _without_gaps(fit, jaccard, apart)
    sizes, groups = fit.found.sizes, apart.likely
    judged, number = groups >= 0, count_groups(groups)
    # Clusters are numbered by size, so a group bears the number of its largest one.
    cut_off, unstable = judged & (groups != np.arange(len(groups))), judged & (jaccard < STABLE)
    # A thin cluster breaks where a resample leaves out some rows, and is real all the same.
    brittle = unstable & apart.whole & (jaccard >= _BRITTLE)
    unstable &= ~brittle
    flawed = ~judged | cut_off | unstable | apart.straddling
    splinters = flawed & _are_splinters(sizes, flawed)
    cut_off, unstable, counts = cut_off & ~splinters, unstable & ~splinters, ~splinters

    # A headline and a reason for each flaw, the gravest first.
    flaws: dict[str, str] = {}
    # Two proven gaps are as unlikely by chance as one that is beyond doubt.
    if count_groups(apart.beyond_doubt) < 2 and count_groups(apart.proven) < 3:
        flaws["probably groups, but the evidence is thin"] = (
            "Chance could now and then leave gaps like these. More rows would settle it."
        )
    straddling = apart.straddling & counts
    if sizes[straddling].sum() > _FEW_ACROSS * sizes.sum() * cut_off.any():
        more = "" if cut_off.any() else "more clusters, or "
        flaws["there are groups, but the clusters cut across them"] = (
            f"Dense regions are split between clusters and mixed within {_named(straddling)}. "
            f"Try {more}a method that follows any shape, such as HDBSCAN or spectral."
        )
    if cut_off.any():
        way_out = (
            f"Try k = {number}." if getattr(fit.settings, "k", None) else "Try coarser settings."
        )
        flaws[f"about {number:,} real groups, cut too finely"] = (
            f"No clear gap parts {_joined(groups, cut_off)}. {way_out}"
        )
    if unstable.any():
        flaws["there are groups, but the clusters do not last"] = (
            f"Resamples do not bring back {_named(unstable)} well: Jaccard is as low as "
            f"{jaccard[unstable].min():.2f}, and {STABLE} counts as stable."
        )
    if (small := ~judged & counts).any():
        flaws["there are groups, but some clusters cannot be judged"] = (
            f"Too few rows to judge are in {_named(small)}."
            if judged.sum() < MOST_CLUSTERS
            else f"Only the {MOST_CLUSTERS} largest clusters are judged."
        )
    if (noise := 1 - sizes.sum() / len(fit.features)) > _MOST_NOISE:
        flaws["there are groups, but they hold few of the rows"] = (
            f"{noise:.0%} of the rows are in no cluster."
        )

    reasons = [*flaws.values(), _gaps(apart, number)]
    if brittle.any():
        reasons.append(
            f"Resamples break up {_named(brittle)} (Jaccard {jaccard[brittle].min():.2f}), but a "
            "search for dense regions that knows nothing of the clusters finds the same rows."
        )
    elif not unstable.any():
        lowest = jaccard[judged & counts].min()
        reasons.append(f"The clusters come back in resamples: the lowest Jaccard is {lowest:.2f}.")
    if splinters.any():
        rows = counted(int(sizes[splinters].sum()), "row")
        reasons.append(f"Splinters, with {rows} in all, do not count: {_named(splinters)}.")
    if flaws:
        return Judgement("weak", next(iter(flaws)), tuple(reasons))
    if apart.regions and apart.regions.count > _FINER * len(sizes):
        reasons.append(f"There are finer groups too: {apart.regions.count:,} dense regions.")
    return Judgement("strong", f"{counts.sum():,} real clusters", tuple(reasons))


def _are_splinters(sizes: Indices, flawed: Mask) -> bool:
    if flawed.all() or not flawed.any():
        return False
    few = sizes[flawed].sum() <= FEW_ROWS * sizes.sum()
    return bool(few and sizes[flawed].max() <= _SPLINTER * np.median(sizes[~flawed]))


def _without_two_clusters(fit: Fit, apart: Separation) -> Judgement:
    sizes = fit.found.sizes
    if not len(sizes):
        headline, reason = "no clusters", "Every row is left out, so there is nothing to judge."
    elif len(sizes) == 1:
        headline, reason = "one cluster", "With a single cluster, no rows are told apart."
    elif apart.likely[0] < 0:
        headline, reason = "too few rows to tell", "No cluster has enough rows to be judged."
    else:
        headline = "one cluster and a few stray rows"
        reason = f"All but {counted(int(sizes[1:].sum()), 'row')} of the clusters are in one."
    return Judgement("none", headline, (reason, *_missed(apart)))


def _without_gaps(fit: Fit, jaccard: Vector, apart: Separation) -> Judgement:
    reasons = [
        "Between the clusters, the rows thin out no more than in reference data "
        "of the same shape that has no clusters."
    ]
    if (mean := np.average(jaccard, weights=fit.found.sizes)) >= STABLE:
        reasons.append(
            f"The cut comes back in resamples (Jaccard {mean:.2f}), but so does a cut through one "
            "cloud. The groups can serve as segments, but their borders are not in the data."
        )
    else:
        reasons.append(f"Nor do the clusters come back well in resamples: Jaccard is {mean:.2f}.")
    if apart.regions:
        headline = "there are groups, but the clusters cut across them"
        return Judgement("weak", headline, (*reasons, *_missed(apart)))
    return Judgement("none", "no evidence of real clusters", tuple(reasons))


def _missed(apart: Separation) -> list[str]:
    if apart.regions is None:
        return []
    return [
        f"Yet the data has {apart.regions.count:,} dense regions that stand apart. "
        "Try other settings, or another method."
    ]


def _gaps(apart: Separation, number: int) -> str:
    between = [v for v in apart.valleys if apart.likely[v.one] != apart.likely[v.other]]
    straight = [v for v in between if v.evidence > v.moat and not apart.in_other_regions(v)]
    told = f"{number:,} groups stand further apart than any in references without clusters"
    if not straight:
        if any(not apart.in_other_regions(v) for v in between):
            return f"{told}: where they come closest, an almost empty band runs between them."
        return f"{told}: each is a dense region of its own."
    # A pair that regions or a moat part as well has its valley all the same.
    measured = [*straight, *(v for v in between if v.evidence >= LIKELY)]
    worst = max(measured, key=lambda valley: valley.ratio)
    return (
        f"{told}. At the shallowest gap, between clusters {worst.one} and {worst.other}, "
        f"the density falls to {worst.ratio:.0%} of the lower peak."
    )


def _named(clusters: Mask) -> str:
    numbers = [*map(str, np.flatnonzero(clusters))]
    names = " and ".join(numbers) if len(numbers) == 2 else listed(numbers)
    return f"cluster{'s' * (len(numbers) > 1)} {names}"


def _joined(groups: Indices, cut_off: Mask) -> str:
    cut = np.unique(groups[cut_off])
    more = f"; nor those of {counted(len(cut) - _NAMED_GROUPS, 'more group')}"
    named = "; nor ".join(_named(groups == group) for group in cut[:_NAMED_GROUPS])
    return named + more * (len(cut) > _NAMED_GROUPS)
