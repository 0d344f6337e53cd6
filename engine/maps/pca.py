"""The map of the principal components."""

from dataclasses import dataclass

from clusterdeck.engine.features.principal import principal_components
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.method import Method
from clusterdeck.engine.outcomes import Embedding
from clusterdeck.engine.params import param
from clusterdeck.engine.problems import Problem

TOO_MANY_DIMENSIONS = Problem(
    "{dimensions} dimensions need as many columns, but there are {columns}. Lower Dimensions."
)


@dataclass(frozen=True, slots=True)
class Params:
    dimensions: int = param(
        lambda context: min(2, context.data.values.shape[1]),
        legal=(1, None),
        folded=True,
        label="Dimensions",
        help="Components to keep, the widest first.",
    )


def answer(job: Job, features: Features, params: Params) -> Embedding:
    columns = features.values.shape[1]
    if params.dimensions > columns:
        raise TOO_MANY_DIMENSIONS.error(dimensions=params.dimensions, columns=columns)
    job.report("Finding the principal components")
    return principal_components(features.values, params.dimensions)


METHOD = Method(
    name="pca",
    title="PCA",
    summary="The flat view that keeps the most variance. Distances on it are never stretched.",
    takes="features",
    params_type=Params,
    answer=answer,
)
