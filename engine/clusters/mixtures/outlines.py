"""Where a mixture's components lie on a map."""

import numpy as np

from clusterdeck.engine.arrays import Array, Matrix, Vector
from clusterdeck.engine.clusters.mixtures.mixture import Mixture
from clusterdeck.engine.contract.outcomes import Clustering

COVERED = 0.95
# How many deviations cover that share along one axis.
_REACH = 1.96
_CORNERS = 72


def ellipses(mixture: Mixture, origin: Vector, basis: Matrix) -> Array:
    """`[component, axis, corner]` on the linear map `(features - origin) @ basis`."""
    return _rings((mixture.means() - origin) @ basis, mixture.covariances(basis))


def fitted_ellipses(clustering: Clustering, x: Vector, y: Vector) -> Array:
    """Around each cluster's points, for a map that bends the components out of shape."""
    points = np.array([x, y])
    groups = [points[:, clustering.labels == label] for label in range(len(clustering.sizes))]
    middles = np.array([group.mean(axis=1) for group in groups]).reshape(-1, 2)
    return _rings(middles, np.array([np.cov(group, ddof=0) for group in groups]).reshape(-1, 2, 2))


def intervals(mixture: Mixture) -> Matrix:
    """`[component, end]` in the only feature."""
    deviations = np.sqrt(mixture.covariances(np.ones((1, 1)))[:, 0])
    return np.asarray(mixture.means() + deviations * [-_REACH, _REACH])


def _rings(middles: Matrix, covariances: Array) -> Array:
    # As correlations, since the two axes may differ in scale by more than a float's digits.
    deviations = np.sqrt(np.einsum("kii->ki", covariances).clip(0))
    product = deviations.prod(axis=1)
    correlations = np.divide(
        covariances[:, 0, 1], product, np.zeros_like(product), where=product > 0
    )
    lags = np.outer(np.arccos(correlations.clip(-1, 1)), [0, 1])
    turns = np.linspace(0, 2 * np.pi, _CORNERS + 1) - lags[:, :, None]
    radius = np.sqrt(-2 * np.log(1 - COVERED))
    return np.asarray(middles[:, :, None] + radius * deviations[:, :, None] * np.cos(turns))
