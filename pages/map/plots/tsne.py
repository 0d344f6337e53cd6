"""The picture that explains a t-SNE map: how its divergence fell."""

from clusterdeck.components.descent import descent_plot
from clusterdeck.components.figure import Figure
from clusterdeck.pages.map.plots.scene import MapScene
from clusterdeck.pages.shared.pictures import Plot


def _kl_curve(scene: MapScene) -> Figure:
    return descent_plot(scene.found.table("kl_curve"))


PLOTS = (Plot("kl", "KL curve", "level at the end once it has settled", _kl_curve),)
