"""The pictures that explain mean shift."""

from clusterdeck.components.curves import distance_plot
from clusterdeck.components.figure import Figure
from clusterdeck.engine.validation.pairs import pair_distances
from clusterdeck.pages.diagnostics.scene import Plot, Scene


def _pairs(scene: Scene) -> Figure:
    found, context = scene.found, scene.context
    distances, titles = pair_distances(found.job, found.input), ("Pairs, closest first", "Distance")
    stops = context.stops("bandwidth")
    return distance_plot(distances, titles, "bandwidth", context["bandwidth"], stops)


PLOTS = (Plot("pairs", "Distances between rows", "click to set bandwidth", _pairs),)
