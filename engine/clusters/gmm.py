"""Gaussian mixtures, in which categories and very coarse numbers have level probabilities."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.clusters.categories.levels import Cut, count_patterns, parted
from clusterdeck.engine.clusters.categories.starts import MAIN_AXES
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
from clusterdeck.engine.clusters.mixtures.model import Form, model_of
from clusterdeck.engine.clusters.mixtures.numbers import MOST_CORRELATED
from clusterdeck.engine.clusters.mixtures.search import Search
from clusterdeck.engine.contract.chance import restarts_param, seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.running.jobs import Job, stage

TOO_MANY_SAMPLES = Problem(
    "{count:,} new rows of {width:,} features are more than the limit of {limit:,} values. "
    "Lower samples."
)

# A Gaussian on one level would be infinitely dense, and so beat every real cluster.
_CUT: Cut = "coarse"
# Rows needed by default: for each entry of a full covariance, and for each column of a tied one.
_ROWS_PER_ENTRY, _ROWS_PER_COLUMN = 8, 4
# More than `LARGEST_K` components are tried where they part cleanly and are cheap to fit.
_FURTHEST_K, _CLEAN, _CHEAP_TERMS = 20, 0.9, 70
# There, BIC must fall this many times further than it does at any later k.
_SHARP = 3


def _default_k(context: Context[Features]) -> int:
    return suggested_k(context.job, context.data, _search(*(context[name] for name in _SEARCHED)))


def _k_range(context: Context[Features]) -> Range:
    return 1, count_patterns(context.job, context.data, _CUT, _reach(context["k"]))


def _reach(k: int) -> int:
    return LARGEST_K if k <= LARGEST_K else _FURTHEST_K


def _default_covariance(context: Context[Features]) -> str:
    """The freest that the rows can support. With more parameters, BIC would see no clusters."""
    rows, width = len(context.data), len(parted(context.job, context.data, _CUT).numbers)
    width = MAIN_AXES if width > MOST_CORRELATED else width
    if width <= 2 or rows >= _ROWS_PER_ENTRY * width * (width + 1) // 2:
        return "full"
    # The axes of a graph or of text are uncorrelated, and each varies in only some clusters.
    made = context.data.edges is not None or context.data.has_words
    return "tied" if rows >= _ROWS_PER_COLUMN * width and not made else "diag"


@dataclass(frozen=True, slots=True)
class Params:
    k: int = param(
        _default_k,
        legal=(1, MOST_COMPONENTS),
        slider=_k_range,
        label="k (components)",
        help="How many bell-shaped clouds the rows come from.",
    )
    covariance: str = param(
        _default_covariance,
        choices={
            "full": "Full: any ellipse",
            "tied": "Tied: one ellipse for all",
            "diag": "Diagonal: along the columns",
            "spherical": "Spherical: round",
        },
        label="Covariance",
        help="The shapes that a cloud may take.",
    )
    background: str = param(
        "none",
        choices={"none": "None", "uniform": "Uniform"},
        label="Noise component",
        help="Takes the rows that no cloud explains.",
    )
    samples: int = param(
        1000,
        legal=(1, 1_000_000),
        folded=True,
        label="New rows",
        help="How many rows to draw from the model, for the table of samples.",
    )
    restarts: int = restarts_param()
    seed: int = seed_param()

    @property
    def search(self) -> Search:
        return _search(*(getattr(self, name) for name in _SEARCHED))


_SEARCHED = "covariance", "background", "restarts", "seed"


def _search(covariance: str, background: str, restarts: int, seed: int) -> Search:
    return Search(Form(_CUT, covariance, background == "uniform"), restarts, seed)


def answer(job: Job, features: Features, params: Params) -> Clustering:
    found = clustering_of(job, features, params.search, params.k)
    if names := [each.name for each in parted(job, features, _CUT).variables]:
        notice = (
            "Columns of categories or of very few values have a probability for each level, "
            f"instead of a bell shape: {listed(names)}."
        )
        return replace(found, notices=(*found.notices, notice))
    return found


def mixture(job: Job, features: Features, params: Params) -> Mixture:
    return mixture_of(job, features, params.search, params.k)


def criteria(job: Job, features: Features, params: Params) -> Criteria:
    largest = _reach(suggested_k(job, features, params.search))
    return criteria_up_to(job, features, params.search, largest)


@stage
def suggested_k(job: Job, features: Features, search: Search) -> int:
    best = criteria_up_to(job, features, search, LARGEST_K).best
    if best < LARGEST_K or len(model_of(job, features, search.form).rows.terms) > _CHEAP_TERMS:
        return best
    if np.mean(clustering_of(job, features, search, best).row_values["probability"]) < _CLEAN:
        return best
    # BIC that falls gently to the very end says only that the rows are not Gaussian.
    falls = -np.diff(criteria_up_to(job, features, search, _FURTHEST_K).once().bic)
    sharp = (k for k in range(best, len(falls)) if falls[k - 2] > _SHARP * falls[k - 1 :].max())
    return next(sharp, best)


def _samples(job: Job, features: Features, params: Params) -> pd.DataFrame:
    count, width = params.samples, features.values.shape[1]
    if count * width > limits.MAX_CELLS:
        raise TOO_MANY_SAMPLES.error(count=count, width=width, limit=limits.MAX_CELLS)
    return tables.samples(features, mixture(job, features, params), count, params.seed)


METHOD = Method(
    name="gmm",
    title="Gaussian mixture",
    summary="Fits k overlapping bell-shaped clouds, and gives each row a probability for each.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="k",
    tables={
        "components": lambda job, data, params: tables.components(data, mixture(job, data, params)),
        "memberships": lambda *run: tables.memberships(mixture(*run)),
        "criteria": lambda *run: criteria(*run).to_frame(),
        "samples": _samples,
    },
    scores=own_scores(lambda params: params.search),
)
