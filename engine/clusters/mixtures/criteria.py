"""How well a mixture fits, charged for its parameters, and the k that this suggests."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.clusters.categories.levels import count_patterns
from clusterdeck.engine.clusters.centers.each_k import for_each_k
from clusterdeck.engine.clusters.mixtures.model import model_of
from clusterdeck.engine.clusters.mixtures.search import Search, fit_of
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import OwnScore
from clusterdeck.engine.running.jobs import Job, stage

LARGEST_K = 10


@dataclass(frozen=True, slots=True, eq=False)
class Criteria:
    """One value of each for every k in `ks`."""

    ks: Indices
    log_likelihood: Vector
    parameters: Indices
    rows: int
    copies: int

    @property
    def bic(self) -> Vector:
        return self.parameters * math.log(self.rows) - 2 * self.log_likelihood

    @property
    def aic(self) -> Vector:
        return 2.0 * self.parameters - 2 * self.log_likelihood

    @property
    def best(self) -> int:
        """The k with the lowest BIC, if copied rows count once."""
        return int(self.ks[self.once().bic.argmin()])

    def once(self) -> "Criteria":
        likelihoods = self.log_likelihood / self.copies
        return Criteria(self.ks, likelihoods, self.parameters, self.rows // self.copies, 1)

    def to_frame(self) -> pd.DataFrame:
        names = "log_likelihood", "parameters", "bic", "aic"
        return pd.DataFrame({"k": self.ks} | {name: getattr(self, name) for name in names})


@stage
def criteria_up_to(job: Job, features: Features, search: Search, largest: int) -> Criteria:
    largest = count_patterns(job, features, search.form.cut, largest)
    model_of(job, features, search.form)
    for_each_k(
        job, "Comparing k", largest, lambda part, k: fit_of(part, features, search, k).likelihood
    )
    return _criteria(job, features, search, range(1, largest + 1))


def own_scores(search_of: Callable[[Any], Search]) -> dict[str, OwnScore[Features, Any]]:
    """The scores of a method whose parameters have `k`, and give `search_of`."""

    def score(name: str, label: str, reading: str) -> OwnScore[Features, Any]:
        def compute(job: Job, features: Features, params: Any) -> float:
            criteria = _criteria(job, features, search_of(params), range(params.k, params.k + 1))
            return float(getattr(criteria, name)[0])

        return OwnScore(label, reading, compute)

    readings = {
        "bic": ("BIC", "lower is better"),
        "aic": ("AIC", "lower is better"),
        "log_likelihood": ("Log-likelihood", "higher is better, at one k"),
    }
    return {name: score(name, *words) for name, words in readings.items()}


def _criteria(job: Job, features: Features, search: Search, ks: range) -> Criteria:
    model = model_of(job, features, search.form)
    fits = [fit_of(job, features, search, k) for k in ks]
    likelihoods = np.array([fit.likelihood for fit in fits]) * model.copies
    likelihoods += len(features) * model.numbers.log_density
    parameters = [model.parameters(len(fit.sums) - search.form.noise) for fit in fits]
    return Criteria(np.array(ks), likelihoods, np.array(parameters), len(features), model.copies)
