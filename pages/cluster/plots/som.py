"""The pictures that explain a self-organising map."""

import math

import numpy as np

from clusterdeck.components import readouts
from clusterdeck.components.cells import segments
from clusterdeck.components.figure import Figure
from clusterdeck.components.palette import MUTED
from clusterdeck.components.unit_grid import planes_plot, unit_plot
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.clusters import som
from clusterdeck.engine.clusters.lattice.training import Grid
from clusterdeck.pages.cluster.plots.any_method import LAYERS as COMMON_LAYERS
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot

_NUMBERED_CLUSTERS = 30
# Planes across and down a page.
_PAGE, _ENLARGED_PAGE = (3, 2), (4, 3)


def _grid(scene: Scene) -> Grid:
    return som.grid_of(scene.found.job, scene.found.input, scene.found.settings)


def _clusters(scene: Scene) -> Array:
    found = scene.found
    return som.unit_clusters(found.job, found.input, found.settings).reshape(_grid(scene).side, -1)


def _per_unit(scene: Scene, values: Array, title: str) -> Figure:
    clusters, numbered = _clusters(scene), range(min(scene.found.count, _NUMBERED_CLUSTERS))
    return unit_plot(values.reshape(clusters.shape), title, clusters, [*map(scene.color, numbered)])


def _u_matrix(scene: Scene) -> Figure:
    return _per_unit(scene, _grid(scene).u_matrix(), "distance to neighbours")


def _hits(scene: Scene) -> Figure:
    return _per_unit(scene, _grid(scene).hits, "rows")


def _planes(scene: Scene) -> Figure:
    table = som.planes(scene.found.job, scene.found.input, scene.found.settings)
    across, down = _ENLARGED_PAGE if scene.enlarged else _PAGE
    size, columns = across * down, table.shape[1]
    pages = math.ceil(columns / size)
    page = int(scene.view.option("planes", [str(number + 1) for number in range(pages)])) - 1
    shown = table.iloc[:, page * size : (page + 1) * size]
    across = min(across, math.ceil(math.sqrt(columns)))
    return planes_plot(shown, _clusters(scene), page, pages, across)


def _net(scene: Scene) -> Paint:
    if (plane := scene.row_map.plane()) is None:
        return Paint(key=readouts.key("The grid can be drawn on PCA or on two columns.", []))
    grid, (origin, basis) = _grid(scene), plane
    spots = ((grid.frame.leave(grid.places) - origin) @ basis).reshape(grid.side, grid.side, 2)
    lines = np.concatenate([spots, spots.swapaxes(0, 1)])
    ends = np.stack([lines[:, :-1], lines[:, 1:]], axis=-1).reshape(-1, 2, 2)
    marks = [segments("grid", ends[:, 0], ends[:, 1], MUTED, 1)]
    return Paint(marks, key=readouts.key("", [("lines join neighbouring units", MUTED)]))


PLOTS = (
    Plot("u_matrix", "U-matrix", "ridges part clusters", _u_matrix),
    Plot("hits", "Hits", "rows on each unit", _hits),
    Plot("planes", "Planes", "blue is low, red is high", _planes),
)
LAYERS = (COMMON_LAYERS[0], Layer("grid", "Grid of units", _net))
