"""Which links to draw, how plainly, and how much of them crosses each pixel."""

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.networks.network import Links
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import spread

_INVISIBLE = 0.003
_SHEETS = 2


@stage
def visible_links(job: Job, links: Links) -> Edges:
    """Weighted from 0 to 1, which is for the strongest link of either end."""
    once, strongest = links.sources < links.targets, links.strongest
    sources, targets = links.sources[once], links.targets[once].astype(np.int64)
    weights = links.strengths[once] / np.minimum(strongest[sources], strongest[targets])
    kept = weights > _INVISIBLE
    return Edges(sources[kept], targets[kept], weights[kept])


def inked(across: Vector, down: Vector, links: Edges, width: int, height: int) -> Matrix:
    """The summed weight on each pixel, for nodes at these pixel positions."""
    sheets = np.zeros((_SHEETS, height + 1, width + 1))
    parts = (
        np.array_split(each, _SHEETS) for each in (links.sources, links.targets, links.weights)
    )
    spread(lambda task: _draw(across, down, *task), list(zip(*parts, sheets, strict=True)))
    return np.asarray(sheets.sum(axis=0)[:height, :width])


@kernel(inline=True)
def _clipped(start: float, run: float, end: int, first: float, last: float) -> tuple[float, float]:
    """The shares of a line, within `first` to `last`, between which it lies in 0 to `end`."""
    if run == 0:
        return first, last if 0 <= start <= end else -1.0
    enters, leaves = -start / run, (end - start) / run
    return max(first, min(enters, leaves)), min(last, max(enters, leaves))


@kernel()
def _draw(
    across: Vector, down: Vector, sources: Indices, targets: Indices, weights: Vector, ink: Matrix
) -> None:
    height, width = ink.shape[0] - 1, ink.shape[1] - 1
    for link in range(len(sources)):
        x, y = across[sources[link]], down[sources[link]]
        run, fall = across[targets[link]] - x, down[targets[link]] - y
        first, last = _clipped(x, run, width, 0.0, 1.0)
        first, last = _clipped(y, fall, height, first, last)
        pixels = max(abs(run), abs(fall))
        length = (last - first) * pixels
        if not 0 < length <= width + height:
            continue
        x, y, run, fall = x + first * run, y + first * fall, run / pixels, fall / pixels
        for step in range(int(length) + 1):
            row, column = int(y + step * fall), int(x + step * run)
            if 0 <= row <= height and 0 <= column <= width:
                ink[row, column] += weights[link]
