"""The pictures that explain k-means."""

from clusterdeck.components.curves import elbow_plot, restarts_plot
from clusterdeck.components.figure import Figure
from clusterdeck.engine.clusters import kmeans
from clusterdeck.pages.diagnostics.scene import Scene
from clusterdeck.pages.pictures import Plot


def _elbow(scene: Scene) -> Figure:
    found, context = scene.found, scene.context
    elbow = kmeans.elbow(found.job, found.input, context["restarts"], context["seed"])
    reached = kmeans.solved(found.job, found.input, found.settings).sse
    return elbow_plot(elbow, context["k"], reached=reached)


def _restarts(scene: Scene) -> Figure:
    table = scene.found.table("restarts")
    reached = {str(init): sse.to_numpy() for init, sse in table.groupby("init", sort=False)["sse"]}
    kept = reached.pop(kmeans.KEPT)
    return restarts_plot(reached, float(kept[0]))


PLOTS = (
    Plot("elbow", "Elbow", "click to set k", _elbow),
    Plot("restarts", "Restarts", "what single plain starts reach", _restarts),
)
