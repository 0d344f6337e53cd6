"""Are the clusters real? A verdict in plain words, with its evidence."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Mask, Vector
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.trust.refits import Fit
from clusterdeck.engine.trust.separation import Separation, separation
from clusterdeck.engine.trust.stability import STABLE, Stability, stability

Level = Literal["strong", "weak", "none"]


def count_groups(groups: Indices) -> int:
    return len(np.unique(groups[groups >= 0]))


@dataclass(frozen=True, slots=True, eq=False)
class Verdict:
    level: Level
    headline: str
    reasons: tuple[str, ...]
    stability: Stability = field(repr=False)
    separation: Separation = field(repr=False)

    @property
    def jaccard(self) -> Vector:
        return self.stability.jaccard.copy()

    @property
    def confidence(self) -> Vector:
        return self.stability.confidence.copy()


def verdict(job: Job, result: ClusterResult) -> Verdict:
    steady, apart = stability(job, result), separation(job, Fit.of(result), result._original)
    judged = apart.likely >= 0
    level = "weak"
    if count_groups(apart.proven) < 2 and not (apart.regions and judged.sum() > 1):
        level = "none"
    elif count_groups(apart.likely) == judged.sum() and count_groups(apart.beyond_doubt) > 1 and steady.jaccard[judged].min() >= STABLE:
        level = "strong"
    return Verdict(level, "", (), steady, apart)
