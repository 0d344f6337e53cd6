"""The pictures that explain HDBSCAN."""

import numpy as np

from clusterdeck.components import palette, readouts
from clusterdeck.components.figure import Figure
from clusterdeck.components.icicle import icicle_plot
from clusterdeck.engine.clusters import hdbscan
from clusterdeck.engine.clusters.density.outline import outline
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot

_SCORE_BANDS = ("under 0.3", "0.3", "0.5", "0.7", "0.9 and over")
_SCORE_LIMITS = (0.3, 0.5, 0.7, 0.9)


def _condensed_tree(scene: Scene) -> Figure:
    found = scene.found
    icicles, least = outline(*hdbscan.labelled_tree(found.job, found.input, found.settings))
    note = f"Width: rows. Branches under {least:,} are left out" if least else "Width: rows"
    return icicle_plot(icicles, scene.color, note)


def _membership(scene: Scene) -> Paint:
    outcome = scene.found.outcome
    strength = np.where(outcome.labels < 0, 0.5, 0.1 + 0.9 * outcome.row_values["probability"])
    first = scene.color(0) if scene.found.count else palette.GROUPS[0]
    entries = [("1", first), ("0.3", palette.translucent(first, 0.4)), ("noise", palette.GREY)]
    return Paint(strength=strength, key=readouts.key("Probability", entries))


def _outlier_scores(scene: Scene) -> Paint:
    scores = scene.found.outcome.row_values["outlier_score"]
    bands = sum((scores >= limit).view(np.uint8) for limit in _SCORE_LIMITS)
    key = readouts.key("Score", zip(_SCORE_BANDS, palette.BANDS, strict=True))
    return Paint(strength=0.3 + 0.7 * scores, colors=(np.asarray(bands), palette.BANDS), key=key)


PLOTS = (
    Plot("condensed_tree", "Condensed tree", "long, wide branches are stable", _condensed_tree),
)
LAYERS = (
    Layer("membership", "Clusters by membership", _membership),
    Layer("outlier_score", "Outlier score", _outlier_scores),
)
