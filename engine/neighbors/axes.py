"""The few principal axes in which a wide table's rows are told apart.

Rows are never further apart along some axes than in all columns, so a search can rule most of
them out there, and measure only the rest.
"""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.parallel import blocks, spread

_FEW_ROWS, _FEW_COLUMNS = 4000, 8
_SAMPLED, _PROBES = 2048, 64
_FEWEST_AXES, _MOST_AXES = 4, 64
# A row that the axes let pass has this many measured with it, which are in its leaf.
_COMPANY = 48
# Axes are this much too short, which is more than any rounding of long distances.
_SHRINK = 1 - 2.0**-20
_ROWS_AT_ONCE = 2**14


@dataclass(frozen=True, slots=True, eq=False)
class Axes:
    origin: Vector
    # [column, axis]
    basis: Matrix
    # The columns that a search is expected to read for a row that it comes near, and for any row.
    read_if_near: float
    read: float

    def completed(self) -> "Axes":
        """With as many axes as columns, so that turning keeps all distances."""
        return replace(self, basis=np.linalg.qr(self.basis, mode="complete").Q)

    def slack(self, low: Vector, high: Vector) -> float:
        """What rounding can add to a short squared distance, for rows within these bounds."""
        reach = np.square(np.maximum(high - self.origin, self.origin - low)).sum()
        return float(reach * len(low) ** 2 * 2.0**-76)

    def turned(self, values: Matrix) -> Matrix:
        out = np.empty((len(values), self.basis.shape[1]))

        def turn(span: tuple[int, int]) -> None:
            part = slice(*span)
            np.matmul(values[part] - self.origin, self.basis, out=out[part])

        with one_blas_thread():
            spread(turn, blocks(len(values), _ROWS_AT_ONCE))
        return out


def axes_of(values: Matrix) -> Axes | None:
    """As many as make a search cheapest in a sample, or None if the table is too small to gain."""
    rows, width = values.shape
    if rows <= _FEW_ROWS or width <= _FEW_COLUMNS:
        return None
    sample = values[np.random.default_rng(0).choice(rows, min(rows, _SAMPLED), replace=False)]
    origin = np.median(sample[:_PROBES], axis=0)
    sample = sample - origin
    with one_blas_thread():
        basis = main_axes(sample - sample.mean(axis=0), _MOST_AXES, steps=2) * _SHRINK
        turned, squares = sample @ basis, np.einsum("ij,ij->i", sample, sample)
        apart = squares[:_PROBES, None] + squares - 2 * sample[:_PROBES] @ sample.T
    np.fill_diagonal(apart, np.inf)
    nearest, along, passing = apart.min(axis=1, keepdims=True), np.zeros_like(apart), []
    for axis in turned.T.copy():
        along += np.square(axis[:_PROBES, None] - axis)
        passing.append(np.mean(along <= nearest) + 1 / len(sample))
    # A tree's boxes rule out about as many rows as the fewest axes do.
    near = passing[_FEWEST_AXES - 1]
    measured = np.minimum(np.array(passing) * _COMPANY, 1)
    reads = np.arange(1, len(passing) + 1) + width * measured
    best = max(int(reads.argmin()), _FEWEST_AXES - 1)
    return Axes(origin, basis[:, : best + 1].copy(), reads[best], reads[best] * near)


def main_axes(centered: Matrix, most: int, steps: int = 3) -> Matrix:
    """Orthonormal columns close to the principal axes, the widest first, by the power method."""
    width = centered.shape[1]
    span = np.random.default_rng(0).normal(size=(width, min(width, most)))
    for _ in range(steps):
        span = np.linalg.qr(centered.T @ (centered @ span))[0]
    within = centered @ span
    leading: Matrix = span @ np.linalg.eigh(within.T @ within)[1][:, ::-1]
    return leading
