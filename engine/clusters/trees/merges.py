"""What every way of building a tree gives."""

from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Indices, Vector

MERGING = "Merging the closest clusters"


class Merges(NamedTuple):
    """In the order of merging: a point of each of the two clusters, and their distance."""

    pairs: Indices
    heights: Vector

    @classmethod
    def among(cls, points: int) -> "Merges":
        """Room for all the merges of so many points."""
        return cls(np.empty((points - 1, 2), np.int64), np.empty(points - 1))

    def ascending(self) -> "Merges":
        """For merges that were found out of turn, but each after its parts and no lower."""
        order = np.argsort(self.heights, kind="stable")
        return Merges(self.pairs[order], self.heights[order])
