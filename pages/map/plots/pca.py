"""PCA's scree plot, loadings and biplot."""

from clusterdeck.components import principal
from clusterdeck.components.figure import Figure
from clusterdeck.engine.arrays import Matrix
from clusterdeck.pages.map.plots.scene import MapScene
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot, is_enlarged


def _basis(scene: MapScene) -> Matrix:
    assert scene.found.outcome.projection
    return scene.found.outcome.projection[1]


def _scree(scene: MapScene) -> Figure:
    shares = scene.found.table("variance")["share"].to_numpy()
    return principal.scree_plot(shares, scene.context["dimensions"])


def _loadings(scene: MapScene) -> Figure:
    components = [f"PC{axis + 1}" for axis in scene.axes]
    most = 30 if is_enlarged(scene.view) else 10
    loadings = _basis(scene)[:, scene.axes]
    return principal.loadings_plot(scene.found.input.names, loadings, components, most)


def _biplot(scene: MapScene) -> Paint:
    if len(scene.axes) < 2:
        return Paint(key="A biplot needs two dimensions.")
    directions = _basis(scene) @ scene.angle.basis
    marks = principal.biplot(scene.found.input.names, directions, scene.viewport)
    return Paint(marks, key="An arrow shows where a row moves as that column grows.")


PLOTS = (
    Plot("scree", "Scree plot", "bars per component, and their sum; click to keep so many", _scree),
    Plot("loadings", "Loadings", "the weight of each column in the axes shown", _loadings),
)
LAYERS = (Layer("biplot", "Biplot arrows", _biplot),)
