"""PCA in the plane: a pair of axes turns until one of them has all the variance that it can."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.maps import pca
from clusterdeck.engine.running.jobs import Job


@dataclass(frozen=True, slots=True, eq=False)
class Cloud:
    """Points about their mean. Angles are in degrees, anticlockwise from the x axis."""

    centered: Matrix
    # Of the first principal component, from 0 up to 180.
    best_angle: float

    def turn_from(self, angle: float) -> float:
        """The shorter way from `angle` to the first component. An axis has no front or back."""
        return (self.best_angle - angle + 90) % 180 - 90

    def turned(self, angle: float) -> Matrix:
        """The points as measured along the axes at `angle`."""
        return self.centered @ axes_at(angle)

    def variances(self, angles: Vector | float) -> Matrix:
        """Along the first and the second axis, for each angle."""
        covariance = self.centered.T @ self.centered / max(len(self.centered) - 1, 1)
        axes = axes_at(angles)
        along: Matrix = np.einsum("ia...,ij,ja...->a...", axes, covariance, axes)
        return along.clip(0)


def axes_at(angle: Vector | float) -> Matrix:
    """The two axes as columns."""
    cosine, sine = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return np.array([[cosine, -sine], [sine, cosine]])


def cloud_of(job: Job, features: Features) -> Cloud:
    projection = pca.METHOD.run(job, features).projection
    assert projection
    mean, basis = projection
    angle = np.degrees(np.arctan2(basis[1, 0], basis[0, 0]))
    return Cloud(features.values - mean, float(angle % 180))
