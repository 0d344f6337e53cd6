"""The mapped rows by which other rows are placed: the rest of a long table, or new rows."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Floats32, Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.graphs.landmarks import Landmarks, nearest_around
from clusterdeck.engine.maps.nearby.search import nearest_known
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

NO_COLUMNS = Problem(
    "This map was made from given distances or links, which say nothing of how far a new row is "
    "from the others. Add the new rows to that file and map it again."
)
NO_TEXTS = Problem(
    "New rows are placed by their features, and the Levenshtein distance needs the texts "
    "themselves. Map with metric set to cosine, or add the new rows to the data and map it again."
)


@dataclass(frozen=True, slots=True, eq=False)
class Anchors:
    """A line per row: positions among the mapped rows, the nearest first, and a weight for each."""

    others: Codes
    weights: Floats32

    @classmethod
    def by_nearness(cls, others: Array, distances: Matrix) -> "Anchors":
        """Weighted by 1 / distance, the nearest with 1. So an equal row takes all the weight."""
        weights = np.ones(distances.shape, np.float32)
        np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        return cls(np.ascontiguousarray(others, np.int32), weights)


def anchors_of(job: Job, measure: Ruler, rows: Indices, marks: Landmarks, count: int) -> Anchors:
    """Among a sample the search is rough, since there may be millions of rows to place."""
    search = nearest_around if marks.is_sample else nearest_known
    return Anchors.by_nearness(*search(job, measure, rows, marks.rows, min(count, len(marks))))


@stage
def anchors_of_all(job: Job, measure: Ruler, marks: Landmarks, count: int) -> Anchors:
    return anchors_of(job, measure, np.arange(len(measure)), marks, count)


def landmarks_notice(marks: Landmarks, measure: Ruler) -> tuple[str, ...]:
    notice = (
        f"Approximate: {len(marks):,} landmarks, drawn from the {len(measure):,} rows, were laid "
        "out. The other rows were placed among them."
    )
    return (notice,) * marks.is_sample


def with_new_rows(features: Features, metric: str, new: Matrix) -> tuple[Ruler, Indices]:
    """Measures between the rows of `features` and the `new` ones, and where it has those."""
    if features.distances is not None or features.edges is not None:
        raise NO_COLUMNS.error()
    if metric == "levenshtein":
        raise NO_TEXTS.error()
    if metric == "gower":
        # It measures in shares of each column's range, which new rows must not widen.
        new = new.clip(features.values.min(axis=0), features.values.max(axis=0))
    values = np.vstack([features.values, new])
    together = replace(features, key=content_key(features, new), values=values)
    return ruler(Job(), together, metric), np.arange(len(features), len(values))
