"""How many clusters a method finds along one of its sliders."""

from typing import Any

from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.running.jobs import Job, stage


@stage
def cluster_counts(
    job: Job,
    /,
    method: Method[Features, Any, Clustering],
    points: Features,
    name: str,
    values: tuple[float, ...],
    **others: object,
) -> dict[float, int]:
    return {at: len(method.run(job, points, **others, **{name: at}).sizes) for at in values}
