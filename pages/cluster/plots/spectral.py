"""The pictures that explain spectral clustering."""

import numpy as np

from clusterdeck.components import readouts
from clusterdeck.components.cells import segments
from clusterdeck.components.figure import Figure
from clusterdeck.components.palette import MARK, MUTED, translucent
from clusterdeck.components.spectrum import eigenvalue_plot, similarity_plot
from clusterdeck.engine.clusters import spectral
from clusterdeck.engine.clusters.cuts.links import drawn_links, sorted_similarity
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.cluster.plots.any_method import LAYERS as COMMON_LAYERS
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot

_BINS, _ENLARGED_BINS = 100, 200
_FRAMED_CLUSTERS = 30
_DRAWN_LINKS = 7000


def _eigenvalues(scene: Scene) -> Figure:
    run = scene.found.job, scene.found.input, scene.found.settings
    values, suggested = spectral.eigenvalues(*run), spectral.suggested_k(*run)
    return eigenvalue_plot(values, scene.context["k"], suggested)


def _similarity(scene: Scene) -> Figure:
    found = scene.found
    graph = spectral.graph_of(found.job, found.input, found.settings)
    matrix = sorted_similarity(
        graph, found.outcome.labels, _ENLARGED_BINS if scene.enlarged else _BINS
    )
    return similarity_plot(
        matrix, list(map(scene.color, range(min(found.count, _FRAMED_CLUSTERS))))
    )


def _links(scene: Scene) -> Paint:
    found, points = scene.found, scene.points
    graph = spectral.graph_of(found.job, found.input, found.settings)
    sources, targets, total = drawn_links(found.job, graph, _DRAWN_LINKS)
    ends, labels = np.column_stack([sources, targets]), found.outcome.labels
    cut = labels[sources] != labels[targets]
    marks = [
        segments(
            name, points.x[ends[chosen]], points.y[ends[chosen]], translucent(color, opacity), 1
        )
        for name, chosen, color, opacity in (("links", ~cut, MUTED, 0.3), ("cut", cut, MARK, 0.8))
    ]
    shown = f"{len(ends):,} of " * (len(ends) < total) + counted(total, "link")
    return Paint(marks, key=readouts.key(shown, [("inside a cluster", MUTED), ("cut", MARK)]))


PLOTS = (
    Plot("eigenvalues", "Eigenvalues", "click to set k", _eigenvalues),
    Plot("similarity", "Similarity", "blocks are clusters", _similarity),
)
LAYERS = (COMMON_LAYERS[0], Layer("links", "Links of the graph", _links))
