"""The pictures that explain k-means."""

from clusterdeck.components.curves import elbow_plot
from clusterdeck.components.figure import Figure
from clusterdeck.engine.clusters import kmeans
from clusterdeck.pages.diagnostics.scene import Plot, Scene


def _elbow(scene: Scene) -> Figure:
    found, context = scene.found, scene.context
    elbow = kmeans.elbow(found.job, found.input, context["restarts"], context["seed"])
    return elbow_plot(elbow, context["k"])


PLOTS = (Plot("elbow", "Elbow", "click to set k", _elbow),)
