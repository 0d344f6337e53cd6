"""The pictures that explain a merge tree."""

import numpy as np

from clusterdeck.components.dendrogram import dendrogram_plot
from clusterdeck.components.figure import Figure, plain
from clusterdeck.engine.clusters import hierarchical
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.diagnostics.scene import Plot, Scene
from clusterdeck.pages.row_map import cell_text

_MOST_LEAVES = 60


def _dendrogram(scene: Scene) -> Figure:
    found = scene.found
    rows = len(found.input)
    leaves = rows if rows <= _MOST_LEAVES else int(np.clip(found.count, 40, _MOST_LEAVES))
    tree = hierarchical.dendrogram(found.job, found.input, found.settings, leaves)
    ids = next((column.name for column in found.data.columns if column.role == "id"), None)

    def name(row: int, size: int) -> str:
        if row < 0:
            return counted(size, "row")
        return plain(cell_text(found.data.frame[ids].iloc[row])) if ids else f"row {row + 1:,}"

    return dendrogram_plot(tree, scene.slots, list(map(name, tree.leaf_row, tree.leaf_size)))


PLOTS = (Plot("dendrogram", "Dendrogram", "click to cut", _dendrogram),)
