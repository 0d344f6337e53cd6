"""The pictures that explain DBSCAN."""

from clusterdeck.components.curves import distance_plot
from clusterdeck.components.figure import Figure
from clusterdeck.engine.clusters import dbscan
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.diagnostics.scene import Plot, Scene


def _k_distances(scene: Scene) -> Figure:
    found, context = scene.found, scene.context
    distances = dbscan.k_distances(found.job, found.input, context["min_samples"])
    titles = "Rows, densest first", f"Radius that holds {counted(context['min_samples'], 'row')}"
    return distance_plot(distances, titles, "epsilon", context["epsilon"], context.stops("epsilon"))


PLOTS = (Plot("k_distance", "k-distance", "click to set epsilon", _k_distances),)
