"""Levels and columns as the user knows them."""

import numpy as np

from clusterdeck.engine.clusters.categories.levels import Cut, Variable, parted
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.jobs import Job, stage


@stage
def level_names(job: Job, features: Features, cut: Cut) -> list[tuple[str, ...]]:
    """For each variable, its levels as the user knows them. Numbers are in their own units."""
    variables = parted(job, features, cut).variables
    most = max(map(len, variables), default=1)
    ends = np.tile(features.values[0], (2, most, 1))
    for each in variables:
        ends[:, : len(each), each.span] = each.lows, each.highs
    points = ends.reshape(2 * most, -1)
    own = features.units.restore(points)

    def spelled(each: Variable) -> tuple[str, ...]:
        cells = own[each.name].tolist() if each.name in own else points[:, each.span.start].tolist()
        texts = _distinctly(cells[: len(each)] + cells[most : most + len(each)])
        pairs = zip(texts[: len(each)], texts[len(each) :], strict=True)
        return tuple(low if low == high else f"{low} to {high}" for low, high in pairs)

    return [each.names or spelled(each) for each in variables]


def _distinctly(cells: list[object]) -> list[str]:
    """With as few digits as keep different cells apart."""
    for digits in 6, 12, 17:
        texts = [f"{cell:.{digits}g}" if isinstance(cell, float) else str(cell) for cell in cells]
        if len(set(texts)) == len(set(cells)):
            break
    return texts
