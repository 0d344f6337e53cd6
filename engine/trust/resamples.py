"""The clustering done again with other seeds, each time without another fifth of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.batches import aside
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.trust.refits import Fit, best_matches, pool_of, some_rows
from clusterdeck.engine.trust.rescaling import linked_share, rescaled

FOLDS, ROUNDS = 5, 4
LEFT_OUT = -2
# A seed may be any whole number below this.
_SEEDS = 2**31


@dataclass(frozen=True, slots=True, eq=False)
class Resamples:
    """In each round of `FOLDS` resamples, every row of the pool is left out once."""

    pool: Indices
    # [resample, place in the pool]: the resample's own label, or `LEFT_OUT`.
    labels: Codes
    # [resample, cluster of the result]: its most alike cluster there, and their Jaccard.
    matches: Indices
    jaccard: Matrix
    centers: tuple[Matrix | None, ...]


@stage
def resamples(job: Job, fit: Fit) -> Resamples:
    pool, random = pool_of(job, fit), np.random.default_rng(1)
    own, count = fit.found.labels[pool], len(fit.found.sizes)
    folds = [random.permutation(len(pool)) % FOLDS for _ in range(ROUNDS)]
    kept = [fold != left_out for fold in folds for left_out in range(FOLDS)]
    tasks = [(number, pool[mask]) for number, mask in enumerate(kept, start=1)]
    found = aside(job, "Clustering resamples", refit, tasks, fit, linked_share(job, fit))
    labels = np.full((len(kept), len(pool)), LEFT_OUT, np.int32)
    for line, mask, each in zip(labels, kept, found, strict=True):
        line[mask] = each.labels
    pairs = (best_matches(own[m], each.labels, count) for m, each in zip(kept, found, strict=True))
    matches, jaccard = map(np.array, zip(*pairs, strict=True))
    return Resamples(pool, labels, matches, jaccard, tuple(each.centers for each in found))


def refit(job: Job, task: tuple[int, Indices], fit: Fit, linked: float) -> Clustering:
    """The clustering of some rows, with the seed moved on by the task's number."""
    number, rows = task
    part = some_rows(fit.features, rows)
    try:
        settings = rescaled(job, fit, linked, part, rows)
        if hasattr(settings, "seed"):
            settings = replace(settings, seed=(settings.seed + number) % _SEEDS)
        return fit.method.solve(job, part, settings)
    except InputError:
        # Too few rows are left for these settings, so the clusters are not found again.
        return Clustering.from_groups(np.full(len(rows), NOISE))
