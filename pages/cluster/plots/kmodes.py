"""The pictures that explain k-modes."""

from functools import partial

import numpy as np

from clusterdeck.components import readouts
from clusterdeck.components.curves import elbow_plot
from clusterdeck.components.figure import Figure
from clusterdeck.components.level_grid import CLUSTERS, LINES, prototype_grid
from clusterdeck.engine.clusters import kmodes
from clusterdeck.engine.clusters.categories.levels import Cut
from clusterdeck.engine.clusters.categories.profile import profile
from clusterdeck.pages.cluster.plots.scene import Scene
from clusterdeck.pages.shared.pictures import Plot


def prototypes_plot(cut: Cut) -> Plot[Scene]:
    return Plot("prototypes", "Prototypes", "red: high; blue: low", partial(_grid, cut))


def _elbow(scene: Scene) -> Figure:
    found = scene.found
    elbow = kmodes.elbow(found.job, found.input, found.settings)
    return elbow_plot(elbow, found.settings.k, "Mismatches")


def _grid(cut: Cut, scene: Scene) -> Figure:
    found, shown = scene.found, range(min(scene.found.count, CLUSTERS))
    whole = profile(found.job, found.input, cut, found.outcome)
    part = whole.most_telling(LINES[scene.enlarged])
    names = [str(name) for name in part.cells]
    cells = [
        [readouts.number_text(cell) for cell in part.cells[name][: len(shown)]]
        for name in part.cells
    ]
    details = [
        [
            f"{name}: {cell}" + ("" if np.isnan(share) else f", in {share:.0%} of the cluster")
            for cell, share in zip(line, shares, strict=False)
        ]
        for name, line, shares in zip(names, cells, part.shares.T, strict=True)
    ]
    total = whole.cells.shape[1]
    note = f"the {len(names)} most telling of {total:,} columns" * (len(names) < total)
    contrasts, colors = part.contrasts[: len(shown)].T, list(map(scene.color, shown))
    return prototype_grid(names, cells, details, contrasts, colors, scene.enlarged, note)


PLOTS = (Plot("elbow", "Elbow", "click to set k", _elbow), prototypes_plot(kmodes.CUT))
