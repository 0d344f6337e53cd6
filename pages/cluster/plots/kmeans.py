"""The pictures that explain k-means."""

from clusterdeck.components.curves import elbow_plot, gap_plot, restarts_plot, with_gap_suggestion
from clusterdeck.components.figure import Figure, blank
from clusterdeck.engine.clusters import kmeans
from clusterdeck.engine.clusters.centers.gap import Gap, gap_statistic
from clusterdeck.engine.running.jobs import CancelledError
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Plot, show_plot


def _elbow(scene: Scene) -> Figure:
    found, context = scene.found, scene.context
    elbow = kmeans.elbow(found.job, found.input, context["restarts"], context["seed"])
    reached = kmeans.solved(found.job, found.input, found.settings).sse
    drawn = elbow_plot(elbow, context["k"], reached=reached)
    gap = _gap_at_rest(scene, drawn)
    return with_gap_suggestion(drawn, elbow, gap.suggested)


def _gap_at_rest(scene: Scene, meanwhile: Figure) -> Gap:
    """The first time, it waits for the hand to rest, so that no slider waits for it."""
    view, features, seed = scene.view, scene.found.input, scene.context["seed"]
    try:
        return gap_statistic(view.from_cache(view.query).job, features, seed)
    except CancelledError:
        show_plot(view, meanwhile)
        view.screen.pause()
        return gap_statistic(view.job, features, seed)


def _gap(scene: Scene) -> Figure:
    return gap_plot(_gap_at_rest(scene, blank()), scene.context["k"])


def _restarts(scene: Scene) -> Figure:
    table = scene.found.table("restarts")
    reached = {str(init): sse.to_numpy() for init, sse in table.groupby("init", sort=False)["sse"]}
    kept = reached.pop(kmeans.KEPT)
    return restarts_plot(reached, float(kept[0]))


PLOTS = (
    Plot("elbow", "Elbow", "click to set k", _elbow),
    Plot("gap", "Gap statistic", "above 0 beats data without clusters; click to set k", _gap),
    Plot("restarts", "Restarts", "what single plain starts reach", _restarts),
)
