"""A row goes with the nearest stored row, in the distance that the method used."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from clusterdeck.engine.analysis.checksums import row_checksums
from clusterdeck.engine.analysis.models.centers import lengths
from clusterdeck.engine.analysis.models.tree_search import nearest_by_tree
from clusterdeck.engine.analysis.parts import Flags, Grid, Part, Wholes, require
from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.clusters.modes.assign import nearest_peaks
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances import links
from clusterdeck.engine.distances.gauges import Coordinates
from clusterdeck.engine.distances.metrics import METRICS
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.maps.nearby.search import nearest_known
from clusterdeck.engine.running.jobs import Job

# Up to so many stored rows, scanning their tiles beats building a tree over the new rows too.
_SCANNED_ROWS = 4000
# In more columns, Euclidean distances have faster searches than a kd-tree.
_WIDEST_TREE, _FEW_ROWS = 10, 64


class StoredRows(Part):
    kind: Literal["rows"] = "rows"
    metric: str
    points: Grid
    # The rows' texts, for Levenshtein's distance.
    texts: tuple[str, ...] | None = None
    clusters: Wholes
    # The rows that a new one can join, unless it equals another: for DBSCAN, the core rows.
    joinable: Flags
    # A row that is further than this from all of those is noise.
    reach: float | None = None
    # Each feature's lowest and highest value, by which Gower's and Jaccard's distances go.
    bounds: Grid

    def check(self, width: int) -> None:
        count = len(self.clusters)
        require(self.metric in METRICS.keys() - {"precomputed"}, "the distance and those known")
        require(self.points.shape == (count, width), "the rows and the features")
        require(self.bounds.shape == (2, width) and len(self.joinable) == count, "the rows' flags")
        require(len(self.texts or ()) == count * (self.metric == "levenshtein"), "the rows' texts")

    def locate(self, job: Job, features: Features) -> tuple[Indices, Vector]:
        measure, stored = self._ruler(features), len(self.points)
        kinds = pd.factorize(row_checksums(measure.gauge.identity)[:-2])[0]
        firsts = np.empty(kinds.max() + 1, np.int64)
        firsts[kinds[::-1]] = np.arange(len(kinds))[::-1]
        # Equal rows are looked for once, and one that equals a stored row has found it.
        found, distances, asked = firsts.copy(), np.zeros(len(firsts)), firsts >= stored
        known = firsts[~asked][self.joinable[firsts[~asked]]]
        if not len(known):
            found[asked] = -1
        elif asked.any():
            places, distances[asked] = _nearest(job, measure, firsts[asked], known)
            found[asked] = known[places]
        if self.reach is not None:
            found[distances > self.reach] = -1
        return found[kinds[stored:]], distances[kinds[stored:]]

    def as_if_new(self, found: Indices, distances: Vector) -> Vector:
        """Without the rows that found themselves."""
        distances = distances.copy()
        order = np.argsort(distances, kind="stable")
        distances[order[np.unique(found[order], return_index=True)[1]]] = np.nan
        return distances

    def distances_from(self, features: Features) -> Matrix:
        """A line for each of these rows, with a column for each stored one."""
        stored = len(self.points)
        return self._ruler(features).between(stored + np.arange(len(features)), np.arange(stored))

    def _ruler(self, features: Features) -> Ruler:
        """For the stored rows, then the new ones, and last the bounds, so that a distance does
        not depend on which other rows are there."""
        values, (low, high), texts = features.values, self.bounds, None
        if self.metric == "gower":
            values = values.clip(low, high)
        elif self.metric == "jaccard":
            values = np.where(values > (low + high) / 2, high, low)
        elif self.texts:
            require(features.texts is not None, "the texts and the columns")
            texts = pd.concat([pd.Series(self.texts), features.texts, pd.Series(["", ""])])
        together = np.vstack([self.points, values, self.bounds])
        return ruler(Job(), replace(features, values=together, texts=texts), self.metric)


def _nearest(job: Job, measure: Ruler, asked: Indices, known: Indices) -> tuple[Indices, Vector]:
    """For each asked row, the nearest as a position in `known`, and its distance."""
    gauge, flat = measure.gauge, measure.euclidean
    suits_tree = flat is None or flat.values.shape[1] <= _WIDEST_TREE
    if isinstance(gauge, Coordinates) and suits_tree and len(known) > _FEW_ROWS:
        return nearest_by_tree(job, gauge, asked, known)
    if flat is None:
        found, distances = links.nearest(job, measure, asked, known, 1)
        return found[:, 0], distances[:, 0]
    new, old = (flat.values.take(rows, axis=0) for rows in (asked, known))
    if len(known) <= _SCANNED_ROWS:
        found = nearest_peaks(job, old, new)
    else:
        both = ruler(Job(), Features.of("", np.vstack([old, new])), "euclidean")
        stored, added = np.split(np.arange(len(both)), [len(old)])
        found = nearest_known(job, both, added, stored, 1)[0][:, 0]
    return found, measure.from_euclidean(lengths(new, old, found))
