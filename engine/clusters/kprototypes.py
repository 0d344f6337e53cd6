"""k-prototypes: k-means in the numbers and k-modes in the categories, at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.clusters import kmeans
from clusterdeck.engine.clusters.categories import solution
from clusterdeck.engine.clusters.categories.levels import Cut, parted
from clusterdeck.engine.clusters.categories.profile import prototype_table
from clusterdeck.engine.clusters.categories.search import Search
from clusterdeck.engine.clusters.centers.knee import Elbow
from clusterdeck.engine.clusters.centers.lloyd import measure_groups
from clusterdeck.engine.contract.chance import restarts_param, seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.running.jobs import Job

CUT: Cut = "flags"
_GAMMA = 0.5


def _default_k(context: Context[Features]) -> int:
    job, features, starts = context.job, context.data, {n: context[n] for n in ("restarts", "seed")}
    if _numbers_only(job, features):
        return int(kmeans.METHOD.context(job, features, starts)["k"])
    # Whatever gamma is, so that k stays put while that is dragged.
    return solution.suggested_k(job, features, Search(CUT, _GAMMA, **starts))


@dataclass(frozen=True, slots=True)
class Params:
    k: int = solution.k_param(_default_k, CUT)
    gamma: float = param(
        _GAMMA,
        legal=(1e-6, 1e6),
        slider=(0.05, 20),
        log=True,
        label="gamma (categories)",
        help="Their weight. At 1, another level counts like one deviation in a number.",
    )
    restarts: int = restarts_param()
    seed: int = seed_param()

    @property
    def search(self) -> Search:
        return Search(CUT, self.gamma, self.restarts, self.seed)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    return _solution(job, features, params).clustering


def elbow(job: Job, features: Features, params: Params) -> Elbow:
    if _numbers_only(job, features):
        return kmeans.elbow(job, features, params.restarts, params.seed)
    return solution.elbow(job, features, params.search)


def _solution(job: Job, features: Features, params: Params) -> solution.Solution:
    if not _numbers_only(job, features):
        return solution.solution(job, features, params.search, params.k)
    found = kmeans.METHOD.run(job, features, k=params.k, restarts=params.restarts, seed=params.seed)
    means = np.empty((len(found.sizes), features.values.shape[1]))
    return solution.Solution(found, measure_groups(features.values, found.labels, means))


def _numbers_only(job: Job, features: Features) -> bool:
    return not parted(job, features, CUT).variables


def _cost(job: Job, features: Features, params: Params) -> float:
    return _solution(job, features, params).cost


def _prototypes(job: Job, features: Features, params: Params) -> pd.DataFrame:
    return prototype_table(job, features, CUT, answer(job, features, params))


METHOD = Method(
    name="kprototypes",
    title="k-prototypes",
    summary="Splits rows of numbers and categories into k groups, each around a typical row.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="gamma",
    tables={"prototypes": _prototypes},
    scores={"cost": OwnScore("Cost", "lower is better, at one k", _cost)},
)
