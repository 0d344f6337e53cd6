"""For each clustering method, the plot that explains its main slider."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.components.curves import distance_plot, elbow_plot
from clusterdeck.components.dendrogram import dendrogram_plot
from clusterdeck.components.figure import Figure, plain
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.clusters import dbscan, hierarchical, kmeans
from clusterdeck.engine.params import Context
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.validation.pairs import pair_distances
from clusterdeck.pages.row_map import cell_text

_MOST_LEAVES = 60


@dataclass(frozen=True)
class Diagnostic:
    title: str
    hint: str
    # From the result, its clusters' palette positions, and its parameters' context.
    plot: Callable[[ClusterResult, Array, Context[Any]], Figure]


def _elbow(found: ClusterResult, slots: Array, context: Context[Any]) -> Figure:
    elbow = kmeans.elbow(found.job, found.input, context["restarts"], context["seed"])
    return elbow_plot(elbow, context["k"])


def _k_distances(found: ClusterResult, slots: Array, context: Context[Any]) -> Figure:
    distances = dbscan.k_distances(found.job, found.input, context["min_samples"])
    titles = "Rows, densest first", f"Radius that holds {counted(context['min_samples'], 'row')}"
    return distance_plot(distances, titles, "epsilon", context["epsilon"], context.stops("epsilon"))


def _pairs(found: ClusterResult, slots: Array, context: Context[Any]) -> Figure:
    distances, titles = pair_distances(found.job, found.input), ("Pairs, closest first", "Distance")
    stops = context.stops("bandwidth")
    return distance_plot(distances, titles, "bandwidth", context["bandwidth"], stops)


def _dendrogram(found: ClusterResult, slots: Array, context: Context[Any]) -> Figure:
    rows = len(found.input)
    leaves = rows if rows <= _MOST_LEAVES else int(np.clip(found.count, 40, _MOST_LEAVES))
    tree = hierarchical.dendrogram(found.job, found.input, found.settings, leaves)
    ids = next((column.name for column in found.data.columns if column.role == "id"), None)

    def name(row: int, size: int) -> str:
        if row < 0:
            return counted(size, "row")
        return plain(cell_text(found.data.frame[ids].iloc[row])) if ids else f"row {row + 1:,}"

    return dendrogram_plot(tree, slots, list(map(name, tree.leaf_row, tree.leaf_size)))


DIAGNOSTICS = {
    "kmeans": Diagnostic("Elbow", "click to set k", _elbow),
    "dbscan": Diagnostic("k-distance", "click to set epsilon", _k_distances),
    "meanshift": Diagnostic("Distances between rows", "click to set bandwidth", _pairs),
    "hierarchical": Diagnostic("Dendrogram", "click to cut", _dendrogram),
}
