"""Are the clusters real? A verdict in plain words, with its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult, run
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.trust.dependence import dependence
from clusterdeck.engine.trust.judgement import Level, judge
from clusterdeck.engine.trust.refits import NOT_A_CLUSTERING, Fit
from clusterdeck.engine.trust.separation import Separation, separation
from clusterdeck.engine.trust.stability import Stability, stability

ALREADY_RUN = Problem("A result has its parameters already. Leave out {names}, or name a method.")

_ON_A_MAP = "Gaps are sought in the data’s own features, because a map can invent them."
_GAP_COLUMNS = ["cluster", "other", "density", "reference_density", "evidence", "apart"]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Verdict:
    level: Level
    # A few words that follow the level, and some sentences.
    headline: str
    reasons: tuple[str, ...]
    notices: tuple[str, ...]
    stability: Stability
    separation: Separation
    result: ClusterResult
    job: Job

    @property
    def title(self) -> str:
        return f"{self.level.capitalize()}: {self.headline}"

    @property
    def text(self) -> str:
        return " ".join([f"{self.title}.", *self.reasons])

    @property
    def jaccard(self) -> Vector:
        """Per cluster: its mean overlap with the most alike cluster of each resample, up to 1."""
        return self.stability.jaccard.copy()

    @property
    def confidence(self) -> Vector:
        """Per input row: the share of resamples in which it stays with its cluster."""
        return self.stability.confidence.copy()

    @property
    def consensus(self) -> pd.DataFrame:
        """For some rows, named by position: the share of resamples that put two together."""
        rows = self.stability.consensus_rows
        return pd.DataFrame(self.stability.consensus, rows, rows, copy=True)

    @property
    def gaps(self) -> pd.DataFrame:
        """Per pair of neighbouring clusters: the density between them, over the lower peak's."""
        groups = self.separation.likely
        lines = [
            (
                v.one,
                v.other,
                v.ratio,
                v.reference_ratio,
                v.strength,
                groups[v.one] != groups[v.other],
            )
            for v in self.separation.valleys
        ]
        return pd.DataFrame(lines, columns=_GAP_COLUMNS)

    @property
    def dependence(self) -> pd.DataFrame:
        """How the clusters change without each column. Computed on first use."""
        return dependence(self.job, self.result)

    def to_frame(self) -> pd.DataFrame:
        """A row per cluster. Clusters that nothing parts share a `group`; -1 is too small."""
        found = self.result.outcome
        sums = np.bincount(found.labels + 1, self.stability.confidence)[1:]
        columns = {"size": found.sizes, "jaccard": self.jaccard, "confidence": sums / found.sizes}
        groups = self.separation.likely
        return pd.DataFrame({"cluster": range(len(groups)), **columns, "group": groups})

    def describe(self) -> dict[str, Any]:
        """As for JSON."""
        return {
            "method": self.result.method,
            "params": self.result.params,
            "count": self.result.count,
            "level": self.level,
            "headline": self.headline,
            "reasons": list(self.reasons),
            "resamples": self.stability.resamples,
            "clusters": self.to_frame().to_dict("records"),
            "gaps": self.gaps.to_dict("records"),
            "notices": list(self.notices),
        }

    def __repr__(self) -> str:
        return f"<Verdict {self.text}>"


def verdict(job: Job, result: ClusterResult) -> Verdict:
    fit, steady = Fit.of(result), stability(job, result)
    apart = separation(job, fit, result.original)
    said = judge(fit, steady.jaccard, apart)
    notices = steady.notices + (_ON_A_MAP,) * (result.original is not None)
    return Verdict(said.level, said.headline, said.reasons, notices, steady, apart, result, job)


def verdict_on(
    job: Job, data: Dataset, method: str | ClusterResult, given: Mapping[str, object]
) -> Verdict:
    """On a method with its parameters, or on a result as it is."""
    if not isinstance(method, str):
        if given:
            raise ALREADY_RUN.error(names=", ".join(given))
        own = getattr(method, "job", job)
        return verdict(replace(own, executor=job.executor or own.executor), method)
    if method not in (known := registry.names("clusters")):
        raise NOT_A_CLUSTERING.error(name=method, known=", ".join(known))
    return verdict(job, cast("ClusterResult", run(job, data, method, given)))
