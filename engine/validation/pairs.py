"""How far apart rows typically are, as a yardstick for a radius or a bandwidth."""

import numpy as np

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job, stage

_PAIRS = 5_000


@stage
def pair_distances(job: Job, features: Features) -> Vector:
    """The ascending distances within a seeded sample of pairs of different rows."""
    random, rows = np.random.default_rng(0), len(features)
    first = random.integers(rows, size=_PAIRS)
    second = (first + random.integers(1, max(rows, 2), size=_PAIRS)) % rows
    return np.sort(np.linalg.norm(features.values[first] - features.values[second], axis=1))
