"""k-modes: each cluster has a most common level in every column, and rows join the best match."""

from dataclasses import dataclass

import pandas as pd

from clusterdeck.engine.clusters.categories import solution
from clusterdeck.engine.clusters.categories.levels import Cut
from clusterdeck.engine.clusters.categories.profile import prototype_table
from clusterdeck.engine.clusters.categories.search import Search
from clusterdeck.engine.clusters.centers.knee import Elbow
from clusterdeck.engine.contract.chance import restarts_param, seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.running.jobs import Job

CUT: Cut = "all"


def default_k(context: Context[Features]) -> int:
    search = Search(CUT, 1.0, context["restarts"], context["seed"])
    return solution.suggested_k(context.job, context.data, search)


@dataclass(frozen=True, slots=True)
class Params:
    k: int = solution.k_param(default_k, CUT)
    restarts: int = restarts_param()
    seed: int = seed_param()

    @property
    def search(self) -> Search:
        return Search(CUT, 1.0, self.restarts, self.seed)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    return solution.solution(job, features, params.search, params.k).clustering


def elbow(job: Job, features: Features, params: Params) -> Elbow:
    return solution.elbow(job, features, params.search)


def _cost(job: Job, features: Features, params: Params) -> float:
    return solution.solution(job, features, params.search, params.k).cost


def _prototypes(job: Job, features: Features, params: Params) -> pd.DataFrame:
    return prototype_table(job, features, CUT, answer(job, features, params))


METHOD = Method(
    name="kmodes",
    title="k-modes",
    summary="Splits rows of categories into k groups, each around its most common levels.",
    takes="features",
    params_type=Params,
    answer=answer,
    tables={"prototypes": _prototypes},
    scores={"cost": OwnScore("Mismatches", "lower is better, at one k", _cost)},
)
