"""The pictures that explain k-prototypes."""

from clusterdeck.components.curves import elbow_plot
from clusterdeck.components.figure import Figure
from clusterdeck.engine.clusters import kprototypes
from clusterdeck.pages.cluster.plots.kmodes import prototypes_plot
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Plot


def _elbow(scene: Scene) -> Figure:
    found = scene.found
    elbow = kprototypes.elbow(found.job, found.input, found.settings)
    return elbow_plot(elbow, found.settings.k, "Cost")


PLOTS = (Plot("elbow", "Elbow", "click to set k", _elbow), prototypes_plot(kprototypes.CUT))
