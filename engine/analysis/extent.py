"""Where the groups lie in the number columns, whatever the method makes of those.

Ranges, Gower's distance and a map all hide how far out a value is, so their models cannot tell.
"""

from functools import partial
from typing import Self

import numpy as np

from clusterdeck.engine.analysis.limits import SLACK, limits_of
from clusterdeck.engine.analysis.models.centers import held_out, lengths
from clusterdeck.engine.analysis.parts import Grid, Numbers, Part, Wholes, require
from clusterdeck.engine.arrays import Codes, Mask, Matrix, Vector
from clusterdeck.engine.clusters.centers.lloyd import measure_groups
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import blocks, spread

_CELLS_AT_ONCE = 2**18


class Extent(Part):
    # The features that are numbers, with the lowest and the highest value that fits.
    numbers: Wholes
    box: Grid
    # For each cluster: its mean in those features, and how far from that a row may lie.
    means: Grid
    radii: Numbers

    def check(self, width: int, count: int) -> None:
        size = len(self.numbers)
        require(size and ((self.numbers >= 0) & (self.numbers < width)).all(), "the numbers")
        shapes = self.box.shape, self.means.shape, len(self.radii)
        require(count and shapes == ((2, size), (count, size), count), "the groups' extents")

    @classmethod
    def of(cls, features: Features, labels: Codes, count: int) -> Self | None:
        low, high = features.values.min(axis=0), features.values.max(axis=0)
        starts = (source.start for source in features.sources if source.type == "number")
        numbers = np.array([at for at in starts if low[at] < high[at]], np.int32)
        if not len(numbers) or not count:
            return None
        low, high, values = low[numbers], high[numbers], features.values.take(numbers, axis=1)
        means, clustered = cluster_means(values, labels, count), labels >= 0
        distances = lengths(values, means, labels)[clustered]
        radii = limits_of(held_out(labels[clustered], distances), labels[clustered], count)[:-1]
        box = np.array([2 * low - high, 2 * high - low])
        return cls(numbers=numbers, box=box, means=means, radii=radii + SLACK * max(high - low))

    def excludes(self, values: Matrix, labels: Codes) -> Mask:
        values = values if values.shape[1] == len(self.numbers) else values[:, self.numbers]
        values, outside = np.require(values, requirements=["C", "W"]), np.empty(len(values), bool)
        bounds = np.array(self.box), np.array(self.means), np.array(self.radii)
        judge = partial(_exclude, values, labels, *bounds, outside)
        spread(judge, blocks(len(values), 1 + _CELLS_AT_ONCE // values.shape[1]))
        return outside


@kernel()
def _exclude(
    values: Matrix,
    labels: Codes,
    box: Matrix,
    means: Matrix,
    radii: Vector,
    outside: Mask,
    span: tuple[int, int],
) -> None:
    for row in range(span[0], span[1]):
        label, square, beyond = labels[row], 0.0, False
        for column in range(values.shape[1]):
            value = values[row, column]
            square += (value - means[label, column]) ** 2
            beyond |= (value < box[0, column]) | (value > box[1, column])
        outside[row] = beyond | (np.sqrt(square) > radii[label])


def cluster_means(values: Matrix, labels: Codes, count: int) -> Matrix:
    means = np.zeros((count + 1, values.shape[1]))
    measure_groups(np.ascontiguousarray(values), labels % np.int32(count + 1), means)
    return means[:-1]
