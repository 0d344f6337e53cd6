"""Classical scaling of landmarks, and the triangulation of other rows (de Silva and Tenenbaum)."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.kinds.coordinates import classical_scaling


@dataclass(frozen=True, slots=True, eq=False)
class Classical:
    # Without the axes that the distances do not fill.
    points: Matrix
    unit: float
    mean_squares: Vector

    @classmethod
    def of(cls, distances: Matrix, dimensions: int) -> "Classical":
        unit = float(distances.max()) or 1.0
        points = classical_scaling(distances, dimensions)
        return cls(points, unit, np.square(distances / unit).mean(axis=0))

    def triangulate(self, distances: Matrix) -> Matrix:
        """Points from a line of distances to the landmarks each."""
        axes = self.points / self.unit
        inverse = axes / np.maximum(np.square(axes).sum(axis=0), 1e-300)
        squares = self.mean_squares - np.square(distances / self.unit)
        return np.asarray(squares @ inverse * (self.unit / 2))
