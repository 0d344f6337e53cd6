"""What single starts of the textbook's k-means reach, to set beside the result that is kept."""

import numpy as np

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.clusters.centers.each_k import for_each_k
from clusterdeck.engine.clusters.centers.lloyd import descend, measure_groups
from clusterdeck.engine.clusters.centers.search import Effort, all_rows, first_centers
from clusterdeck.engine.clusters.centers.solution import tolerance_for
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job, stage


@stage
def single_start_sse(job: Job, features: Features, k: int, effort: Effort) -> Vector:
    """The SSE of each start after Lloyd's algorithm on all rows, with nothing to improve it."""
    cloud = all_rows(job, features, "float64")

    def run(part: Job, number: int) -> float:
        random = np.random.default_rng([effort.seed, k, number])
        start = first_centers(part, cloud, k, effort.init, random)
        fit = descend(part, cloud, start, tolerance_for(cloud), plain=True)
        return measure_groups(features.values, fit.labels, np.empty(fit.centers.shape))

    return for_each_k(job, f"Trying {effort.init} starts", effort.restarts, run)
