"""The lowest eigenvectors of a matrix whose entries lie in a narrow band, by its factors.

That is the Laplacian of a small or a thin graph. The inverse spreads the lowest eigenvalues far
apart, so a few blocks of Lanczos vectors hold their vectors. A block finds repeated ones too.
"""

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.graphs.similarity import Sparse

# Of the diagonal, added to it. A Laplacian itself has no inverse.
_SHIFT = 1e-7
_TOLERANCE = 1e-6
_MOST_BLOCKS = 20


def factoring_work(matrix: Sparse) -> float:
    """Rows times the squared width of the band, of a symmetric matrix without an empty row."""
    size = matrix.shape[0]
    firsts = np.minimum.reduceat(matrix.indices, matrix.indptr[:-1])
    return float(size * float((np.arange(size) - firsts).max()) ** 2)


def lower_band(matrix: Sparse) -> Matrix:
    """A symmetric matrix as LAPACK stores a band."""
    size, entries = matrix.shape[0], matrix.tocoo()
    below = entries.row - entries.col
    band, kept = np.zeros((below.max() + 1, size), order="F"), below >= 0
    band[below[kept], entries.col[kept]] = entries.data[kept]
    return band


def lowest_vectors(matrix: Sparse, count: int) -> Matrix | None:
    """Orthonormal, the lowest first. None where they are slow to settle."""
    from scipy.linalg import cho_solve_banded, cholesky_banded

    band = lower_band(matrix)
    band[0] += _SHIFT * band[0].max()
    factor = cholesky_banded(band, overwrite_ab=True, lower=True, check_finite=False), True

    size = band.shape[1]
    most = min(_MOST_BLOCKS, size // count - 1) * count
    basis, inverse = np.empty((size, most + count), order="F"), np.zeros((most, most))
    basis[:, :count] = np.linalg.qr(np.random.default_rng(0).normal(size=(size, count))).Q
    for end in range(count, most + 1, count):
        known, last = basis[:, :end], slice(end - count, end)
        block = cho_solve_banded(factor, basis[:, last], check_finite=False)
        inverse[last, :end] = block.T @ known
        block, rest = np.linalg.qr(block - known @ inverse[last, :end].T)
        values, turn = (
            part[..., : -count - 1 : -1] for part in np.linalg.eigh(inverse[:end, :end])
        )
        if (np.linalg.norm(rest @ turn[last], axis=0) <= _TOLERANCE * values).all():
            return np.asarray(known @ turn)
        # Once more, since what was left may have been little but rounding.
        basis[:, end : end + count] = np.linalg.qr(block - known @ (known.T @ block)).Q
    return None
