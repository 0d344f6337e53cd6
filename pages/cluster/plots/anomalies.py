"""The pictures that explain anomaly detection."""

import numpy as np
from markupsafe import Markup

from clusterdeck.components import palette, readouts
from clusterdeck.components.figure import Figure
from clusterdeck.components.outliers import outlier_curves, outlier_rings, ranking
from clusterdeck.engine.clusters import anomalies
from clusterdeck.engine.contract.params import significant
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.cluster.plots.row_names import RowNames
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.color_matching import row_slots
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot

_RINGED = 150
_LISTED = 50
_OTHER_SHARES = 5


def _outliers(scene: Scene) -> Paint:
    found, points = scene.found, scene.points
    ranked = anomalies.ranked_outliers(found.job, found.input, found.settings)
    scores, ringed = found.outcome.row_values["outlier_score"], ranked[:_RINGED]
    strength = np.full(len(scores), 0.25)
    strength[ranked] = 0.7 + 0.3 * scores[ranked] / (scores.max() or 1)
    colors = row_slots(scene.slots, found.outcome.labels), (*scene.colors[:-1], palette.MARK)
    text = counted(len(ranked), "outlier")
    if len(ranked):
        text += f", up to {scores.max():.3g} away; larger rings are farther"
    rings = outlier_rings(points.x[ringed], points.y[ringed], scores[ringed])
    return Paint([rings], strength, colors, readouts.key("", [(text, palette.MARK)]))


def _by_radius(scene: Scene) -> Figure:
    found, context = scene.found, scene.context
    measure, share = ruler(found.job, found.input, context["metric"]), context["share"]
    radii = np.array(context.stops("radius", context["radius"]))
    others = significant(share / _OTHER_SHARES, 2), significant(share * _OTHER_SHARES, 2)
    shares = [share, *(other for other in others if 1 / len(measure) < other <= 0.5)]
    counts = {each: anomalies.outlier_counts(found.job, measure, each, radii) for each in shares}
    return outlier_curves(radii, counts, context["radius"], share)


def _ranking(scene: Scene) -> Markup:
    found = scene.found
    ranked = anomalies.ranked_outliers(found.job, found.input, found.settings)
    rows = ranked[:_LISTED]
    names = RowNames(found)
    # A class alone would not say which row it is.
    called = [", ".join(dict.fromkeys([names.of_row(row), f"row {row + 1:,}"])) for row in rows]
    scores = found.outcome.row_values["outlier_score"][rows].tolist()
    return ranking(called, scores, len(ranked) - len(rows))


PLOTS = (
    Plot("by_radius", "Outliers by radius", "click to set radius", _by_radius),
    Plot("ranking", "Outliers, ranked", "distance to the rest", _ranking),
)
LAYERS = (Layer("outliers", "Outliers by score", _outliers),)
