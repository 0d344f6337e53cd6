"""The pictures that explain a Gaussian mixture."""

from dataclasses import replace

import numpy as np

from clusterdeck.components import mixtures, palette
from clusterdeck.components.figure import Figure
from clusterdeck.engine.clusters import gmm
from clusterdeck.engine.clusters.mixtures import outlines
from clusterdeck.engine.clusters.mixtures.mixture import Mixture
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot

_DRAWN_SAMPLES = 1500
# A row that is no likelier than this in its own cluster is drawn faintest.
_UNDECIDED = 0.5


def _membership(scene: Scene) -> Paint:
    probability = scene.found.outcome.row_values["probability"]
    strength = ((probability - _UNDECIDED) / (1 - _UNDECIDED)).clip(0, 1)
    return Paint(
        strength=strength,
        key="Solid rows are certain. Faint ones are as likely to belong elsewhere.",
    )


def _criteria(scene: Scene) -> Figure:
    found = scene.found
    criteria = gmm.criteria(found.job, found.input, found.settings)
    suggested = gmm.suggested_k(found.job, found.input, found.settings.search)
    return mixtures.criteria_plot(criteria, found.settings.k, suggested)


def _ellipses(scene: Scene) -> Paint:
    plane, points, share = scene.row_map.plane(), scene.points, f"{outlines.COVERED:.0%}"
    key, exact = f"Each outline holds {share} of its component. Faint rows are uncertain.", True
    if plane:
        shapes = outlines.ellipses(_mixture(scene), *plane)
    elif scene.found.input.values.shape[1] == 1:
        ends = scene.row_map.place(outlines.intervals(_mixture(scene)).reshape(-1, 1))[0]
        heights = np.array(scene.viewport.window[2:])[[0, 1, 1, 0, 0]]
        shapes = np.array([[pair[[0, 0, 1, 1, 0]], heights] for pair in ends.reshape(-1, 2)])
    else:
        shapes, exact = outlines.fitted_ellipses(scene.found.outcome, points.x, points.y), False
        key = "Dashed outlines are fitted to this map’s points, and are not the model’s."
    marks = [
        trace
        for at, shape in enumerate(shapes)
        for trace in mixtures.outline(shape, _color(scene, at), not exact)
    ]
    return replace(_membership(scene), marks=marks, key=key)


def _samples(scene: Scene) -> Paint:
    settings = scene.found.settings
    if not scene.row_map.plane() and scene.found.input.values.shape[1] > 1:
        return Paint(key="New rows have no place on this map. Choose PCA or two columns.")
    rows, origins = _mixture(scene).sample(min(settings.samples, _DRAWN_SAMPLES), settings.seed)
    x, y = scene.row_map.place(rows)
    if rows.shape[1] == 1:
        y = np.linspace(1, len(scene.points.y), len(x))
    marks = [
        mixtures.new_rows(x[origins == at], y[origins == at], _color(scene, at))
        for at in np.unique(origins)
    ]
    key = f"Crosses are {len(rows):,} new rows from the model, and faint dots are your rows."
    return Paint(marks, np.zeros(len(scene.points.x)), key=key)


def _mixture(scene: Scene) -> Mixture:
    return gmm.mixture(scene.found.job, scene.found.input, scene.found.settings)


def _color(scene: Scene, component: int) -> str:
    """One that is the most likely for no row has no colour of its own."""
    return scene.color(component) if NOISE < component < scene.found.count else palette.GREY


MEMBERSHIP = Layer("membership", "Membership", _membership)

PLOTS = (Plot("bic", "BIC and AIC", "click to set k", _criteria),)
LAYERS = (
    Layer("ellipses", "Ellipses", _ellipses),
    MEMBERSHIP,
    Layer("samples", "New rows", _samples),
)
