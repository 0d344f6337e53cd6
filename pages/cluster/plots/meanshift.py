"""The pictures that explain mean shift."""

from dataclasses import replace

import numpy as np

from clusterdeck.components import terrain
from clusterdeck.components.curves import distance_plot
from clusterdeck.components.figure import Figure
from clusterdeck.engine.clusters import meanshift
from clusterdeck.engine.clusters.modes.surface import surface
from clusterdeck.engine.validation.pairs import pair_distances
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot

_BEHIND_PATHS = 0.15


def _pairs(scene: Scene) -> Figure:
    found, context = scene.found, scene.context
    distances, titles = pair_distances(found.job, found.input), ("Pairs, closest first", "Distance")
    stops = context.stops("bandwidth")
    return distance_plot(distances, titles, "bandwidth", context["bandwidth"], stops)


def _density(scene: Scene) -> Paint:
    found, plane = scene.found, scene.row_map.plane()
    if plane is None:
        heights = meanshift.row_densities(found.job, found.input, found.settings)
        return Paint(strength=np.sqrt(heights), key="No contours on this map: solid rows are dense")
    points, settings = (scene.points.x, scene.points.y), found.settings
    gaussian, columns = settings.kernel == "gaussian", len(plane[0])
    density = surface(points, scene.viewport.window, plane[1], settings.bandwidth, gaussian)
    key = f"Density projected from {columns} columns: peaks can merge"
    return Paint([terrain.contours(density)], key=key if columns > 2 else "Contours of the density")


def _paths(scene: Scene) -> Paint:
    found, points = scene.found, scene.points
    rows, stops = meanshift.paths_uphill(found.job, found.input, found.settings)
    if scene.row_map.plane() is None:
        # Only rows have a place on such a map, so a path is drawn by its two ends.
        ends, under = scene.row_map.place(stops[:, -1]), Paint(key="From rows straight to peaks")
        x, y = (
            np.column_stack([points.x[rows], ends[0]]),
            np.column_stack([points.y[rows], ends[1]]),
        )
        if found.input.values.shape[1] == 1:
            y[:, 1] = y[:, 0]  # Up is only the row's number.
    else:
        placed, under = scene.row_map.place(stops.reshape(-1, stops.shape[2])), _density(scene)
        x, y = (along.reshape(len(rows), -1) for along in placed)
        projected = ", projected" * (stops.shape[2] > 2)
        under = replace(under, key=f"Paths uphill from {len(rows)} rows{projected}")
    drawn = terrain.paths(x, y, [scene.color(label) for label in found.outcome.labels[rows]])
    return Paint([*under.marks, *drawn], np.full(len(points.x), _BEHIND_PATHS), key=under.key)


PLOTS = (Plot("pairs", "Distances between rows", "click to set bandwidth", _pairs),)
LAYERS = (Layer("density", "Density", _density), Layer("paths", "Paths uphill", _paths))
