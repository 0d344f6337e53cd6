"""Latent classes: a mixture in which each class has its own probabilities for every level."""

from dataclasses import dataclass, replace

import pandas as pd

from clusterdeck.engine.clusters import kmodes
from clusterdeck.engine.clusters.categories.levels import count_patterns, parted
from clusterdeck.engine.clusters.mixtures import tables
from clusterdeck.engine.clusters.mixtures.criteria import (
    LARGEST_K,
    Criteria,
    criteria_up_to,
    own_scores,
)
from clusterdeck.engine.clusters.mixtures.mixture import (
    MOST_COMPONENTS,
    Mixture,
    clustering_of,
    mixture_of,
)
from clusterdeck.engine.clusters.mixtures.model import Form
from clusterdeck.engine.clusters.mixtures.search import Search
from clusterdeck.engine.contract.chance import restarts_param, seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.running.jobs import Job

_FORM = Form("all")
# With fewer columns, many different sets of classes fit equally well.
_LEAST_COLUMNS = 3
_UNDETERMINED = (
    f"With fewer than {_LEAST_COLUMNS} columns, different sets of classes fit equally well and "
    "BIC cannot choose. The default k is that of k-modes."
)


def default_k(context: Context[Features]) -> int:
    job, features = context.job, context.data
    if _undetermined(job, features):
        return min(kmodes.default_k(context), LARGEST_K)
    search = Search(_FORM, context["restarts"], context["seed"])
    return criteria_up_to(job, features, search, LARGEST_K).best


def _k_range(context: Context[Features]) -> Range:
    return 1, count_patterns(context.job, context.data, _FORM.cut, LARGEST_K)


@dataclass(frozen=True, slots=True)
class Params:
    k: int = param(
        default_k,
        legal=(1, MOST_COMPONENTS),
        slider=_k_range,
        label="k (classes)",
        help="How many kinds of row there are, each with its own habits.",
    )
    restarts: int = restarts_param()
    seed: int = seed_param()

    @property
    def search(self) -> Search:
        return Search(_FORM, self.restarts, self.seed)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    found = clustering_of(job, features, params.search, params.k)
    if _undetermined(job, features):
        return replace(found, notices=(*found.notices, _UNDETERMINED))
    return found


def mixture(job: Job, features: Features, params: Params) -> Mixture:
    return mixture_of(job, features, params.search, params.k)


def criteria(job: Job, features: Features, params: Params) -> Criteria:
    return criteria_up_to(job, features, params.search, LARGEST_K)


def levels(job: Job, features: Features, params: Params) -> pd.DataFrame:
    return tables.level_probabilities(job, features, mixture(job, features, params))


def _undetermined(job: Job, features: Features) -> bool:
    return len(parted(job, features, _FORM.cut).variables) < _LEAST_COLUMNS


METHOD = Method(
    name="latent_class",
    title="Latent classes",
    summary="Finds k classes, each with its own probabilities for the levels of every category.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="k",
    tables={
        "levels": levels,
        "memberships": lambda *run: tables.memberships(mixture(*run)),
        "criteria": lambda *run: criteria(*run).to_frame(),
    },
    scores=own_scores(lambda params: params.search),
)
