"""The map of the principal components."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.features.principal import principal_components, projected
from clusterdeck.engine.maps.axes import check_columns, dimensions_param
from clusterdeck.engine.running.jobs import Job


@dataclass(frozen=True, slots=True)
class Params:
    dimensions: int = dimensions_param(help="Components to keep, the widest first.")


def answer(job: Job, features: Features, params: Params) -> Embedding:
    check_columns(features, params.dimensions)
    job.report("Finding the principal components")
    return principal_components(features.values, params.dimensions)


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    check_own_columns(features)
    return projected(METHOD.solve(job, features, params).projection, new)


def check_own_columns(features: Features) -> None:
    """The coordinates that stand in for distances or links differ from one file to the next."""
    from clusterdeck.engine.maps.nearby.anchors import NO_COLUMNS  # Deferred: it loads numba.

    if features.distances is not None or features.edges is not None:
        raise NO_COLUMNS.error()


def variance(job: Job, features: Features, params: Params) -> pd.DataFrame:
    """A row for every component, kept or not."""
    variances = np.array(METHOD.solve(job, features, params).scores["eigenvalues"])
    shares = variances / (variances.sum() or 1)
    table = {"component": _names(len(shares)), "variance": variances, "share": shares}
    return pd.DataFrame(table | {"cumulative": shares.cumsum()})


def loadings(job: Job, features: Features, params: Params) -> pd.DataFrame:
    """The weight of each feature in each kept component. A component's squares add up to 1."""
    projection = METHOD.solve(job, features, params).projection
    assert projection
    weights = dict(zip(_names(params.dimensions), projection[1].T, strict=True))
    return pd.DataFrame({"feature": features.names, **weights})


def _names(count: int) -> list[str]:
    return [f"PC{number + 1}" for number in range(count)]


METHOD: Method[Features, Params, Embedding] = Method(
    name="pca",
    title="PCA",
    summary="The flat view that keeps the most variance. Distances on it are never stretched.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
    tables={"variance": variance, "loadings": loadings},
)
