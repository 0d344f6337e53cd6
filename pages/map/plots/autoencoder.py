"""The auto-encoder's loss curve."""

from typing import cast

from clusterdeck.components import principal
from clusterdeck.components.figure import Figure
from clusterdeck.pages.map.plots.scene import MapScene
from clusterdeck.pages.shared.pictures import Plot


def _loss(scene: MapScene) -> Figure:
    curve, of_pca = scene.found.table("loss"), cast("float", scene.found.scores["pca_error"] or 0)
    return principal.loss_plot(curve["step"].to_numpy(), curve["loss"].to_numpy(), of_pca)


PLOTS = (Plot("loss", "Loss curve", "below the line, it rebuilds rows better than PCA", _loss),)
