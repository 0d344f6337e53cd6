"""One clustering method run again on parts of the data, outside the shared cache."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.contract.inputs import Edges, Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import NOISE, Clustering
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job

NOT_A_CLUSTERING = Problem("Only a clustering can be judged, and {name} gives none. Use {known}.")

# Rows that a method can refit twenty times in a second or two: in up to three columns, and in ten.
_POOLS = {
    "kmeans": (12_000, 12_000),
    "dbscan": (30_000, 5000),
    "hdbscan": (25_000, 5000),
    "anomalies": (30_000, 5000),
    "hierarchical": (5000, 4000),
    "meanshift": (2000, 1200),
    "spectral": (3000, 2000),
    "kmedoids": (1500, 1500),
}
_USUAL_POOL = 3000, 2500
_FEW_COLUMNS, _USUAL_COST, _LEAST_POOL = 3, 30, 600
_ROWS_PER_CLUSTER, _MOST_GROWTH = 40, 2
_LEAST_PER_CLUSTER = 3
_NO_LABEL = -3


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """A method with its settings, and what it found in the features."""

    key: str
    method: Method[Any, Any, Clustering]
    settings: Any
    features: Features
    found: Clustering
    metric: str

    @classmethod
    def of(cls, result: Any) -> "Fit":
        if not isinstance(result, ClusterResult):
            name = getattr(result, "method", type(result).__name__)
            raise NOT_A_CLUSTERING.error(name=name, known=", ".join(registry.names("clusters")))
        method = registry.find(result.method)
        return cls(result.key, method, result.settings, result.input, result.outcome, result.metric)

    def ruler(self, job: Job) -> Ruler:
        return ruler(job, self.features, self.metric)


def pool_of(job: Job, fit: Fit) -> Indices:
    """The rows that are refitted, ascending: all, or a sample with a few of every cluster."""
    labels, count = fit.found.labels, len(fit.found.sizes)
    measure, (narrow, wide) = fit.ruler(job), _POOLS.get(fit.method.name, _USUAL_POOL)
    if measure.euclidean is not None and fit.features.values.shape[1] <= _FEW_COLUMNS:
        size = narrow
    else:
        size = max(int(wide / math.sqrt(max(measure.gauge.cost / _USUAL_COST, 1))), _LEAST_POOL)
    size = min(max(size, _ROWS_PER_CLUSTER * count), _MOST_GROWTH * size)
    if len(labels) <= size:
        return np.arange(len(labels))
    shuffled = np.random.default_rng(0).permutation(len(labels))
    rare = np.bincount(labels[shuffled[:size]] + 1, minlength=count + 1)[1:] < _LEAST_PER_CLUSTER
    added = [
        shuffled[labels[shuffled] == cluster][:_LEAST_PER_CLUSTER]
        for cluster in np.flatnonzero(rare)[: size // _ROWS_PER_CLUSTER]
    ]
    return np.unique(np.concatenate([shuffled[:size], *added]))


def some_rows(features: Features, rows: Indices) -> Features:
    """The features of ascending `rows`, with the distances and links among them."""
    if len(rows) == len(features):
        return features
    edges, distances = features.edges, features.distances
    if edges is not None:
        places = np.full(len(features), -1)
        places[rows] = np.arange(len(rows))
        sources, targets = places[edges.sources], places[edges.targets]
        kept = (sources >= 0) & (targets >= 0)
        edges = Edges(sources[kept], targets[kept], edges.weights[kept])
    return replace(
        features,
        key=content_key(features, rows),
        values=features.values[rows],
        classes=None if features.classes is None else features.classes[rows],
        texts=None if features.texts is None else features.texts.iloc[rows],
        distances=None if distances is None else distances[np.ix_(rows, rows)],
        edges=edges,
        image=None,
        series=None,
    )


def best_matches(labels: Codes, others: Codes, count: int) -> tuple[Indices, Vector]:
    """For each of `count` clusters in `labels`, the most alike in `others`, and their Jaccard.

    A cluster that meets none has `NOISE` and 0.
    """
    both, width = (labels != NOISE) & (others != NOISE), int(others.max(initial=0)) + 1
    cells, shared = np.unique(labels[both] * np.int64(width) + others[both], return_counts=True)
    own, other = np.divmod(cells, width)
    either = np.bincount(labels + 1)[own + 1] + np.bincount(others + 1)[other + 1] - shared
    ascending = np.argsort(shared / either, kind="stable")
    matches, jaccard = np.full(count, NOISE), np.zeros(count)
    # Of repeated places the last is kept, which is the best.
    matches[own[ascending]] = other[ascending]
    jaccard[own[ascending]] = (shared / either)[ascending]
    return matches, jaccard


def counterparts(matches: Indices, jaccard: Vector) -> Indices:
    """The label that each cluster has after `best_matches`, and last that of noise.

    Of clusters that were merged, only the most alike lives on. The others get a label of no row.
    """
    descending = np.argsort(-jaccard, kind="stable")
    heirs = descending[np.unique(matches[descending], return_index=True)[1]]
    heirs = heirs[matches[heirs] != NOISE]
    labels = np.append(np.full(len(matches), _NO_LABEL), NOISE)
    labels[heirs] = matches[heirs]
    return labels
