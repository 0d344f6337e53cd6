"""The pictures that every map has."""

from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.pages.map_plots.scene import MapScene
from clusterdeck.pages.pictures import Layer, Paint, Plot


def _scores(scene: MapScene) -> Markup:
    scene.view.screen.pause()
    return readouts.score_table(scene.found.scores)


PLOTS = (Plot("scores", "Scores", "", _scores),)
LAYERS: tuple[Layer[MapScene], ...] = (Layer("rows", "Rows only", lambda _: Paint()),)
