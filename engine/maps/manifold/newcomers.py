"""Measuring between new rows and the mapped ones."""

from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.problems import Problem

CANNOT_MEASURE = Problem(
    "This map was made from given distances, links or edit distances, which the features of a new "
    "row do not give. Add the new rows to the data and map it again."
)


def with_new_rows(features: Features, metric: str, new: Matrix) -> Ruler:
    """A ruler over the data's rows, and then the new ones."""
    if features.distances is not None or features.edges is not None or metric == "levenshtein":
        raise CANNOT_MEASURE.error()
    if metric == "gower":
        # It measures in shares of each column's range, which new rows must not widen.
        new = new.clip(features.values.min(axis=0), features.values.max(axis=0))
    values = np.vstack([features.values, new])
    return ruler(Job(), replace(features, key=content_key(values), values=values), metric)
