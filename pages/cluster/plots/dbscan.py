"""The pictures that explain DBSCAN."""

from typing import cast

import numpy as np
import pandas as pd

from clusterdeck.components import palette, readouts
from clusterdeck.components.curves import distance_plot
from clusterdeck.components.figure import Figure, blank
from clusterdeck.engine.clusters import dbscan
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot

# Of core, border and noise rows.
_STRENGTHS = np.array([1.0, 0.3, 0.75])


def _k_distances(scene: Scene) -> Figure:
    found, context = scene.found, scene.context
    if context["min_samples"] > len(found.input):
        return blank("No radius holds that many rows.")
    measure = ruler(found.job, found.input, context["metric"])
    distances = dbscan.k_distances(found.job, measure, context["min_samples"])
    titles = "Rows, densest first", f"Radius that holds {counted(context['min_samples'], 'row')}"
    return distance_plot(distances, titles, "epsilon", context["epsilon"], context.stops("epsilon"))


def _row_types(scene: Scene) -> Paint:
    types = cast("pd.Categorical", scene.found.outcome.row_values["row_type"])
    first = scene.color(0) if scene.found.count else palette.GROUPS[0]
    swatches = first, palette.translucent(first, 0.35), palette.GREY
    entries = [
        (f"{np.count_nonzero(types.codes == code):,} {name}", swatches[code])
        for code, name in enumerate(types.categories)
    ]
    return Paint(strength=_STRENGTHS.take(types.codes), key=readouts.key("", entries))


PLOTS = (Plot("k_distance", "k-distance", "click to set epsilon", _k_distances),)
LAYERS = (Layer("row_types", "Core, border and noise", _row_types),)
