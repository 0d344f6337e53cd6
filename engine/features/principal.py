"""Principal components. Plain numpy, because they are on the way to the first picture."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.outcomes import Embedding


def principal_components(values: Matrix, keep: float) -> Embedding:
    """`keep` is a number of components, or below 1 the share of the variance to reach."""
    rows, columns = values.shape
    # Going by way of the first row leaves a constant column at exactly zero.
    centered = values - values[0]
    shift = np.einsum("ij->j", centered) / rows
    centered -= shift
    # Squares of very large or very small numbers would leave the range of floats.
    unit = float(max(centered.max(), -centered.min())) or 1.0
    centered /= unit

    tall = rows >= columns
    squares, vectors = np.linalg.eigh(centered.T @ centered if tall else centered @ centered.T)
    squares = np.maximum(squares[::-1], 0)
    shares = np.pad(squares / (squares.sum() or 1.0), (0, columns - len(squares)))
    short = (shares.cumsum()[:-1] < keep) & (shares[1:] > 0)
    dimensions = int(keep) if keep >= 1 else 1 + int(short.sum())
    basis = vectors[:, ::-1][:, :dimensions].copy()
    if not tall:
        padded = np.pad(centered.T @ basis, ((0, 0), (0, dimensions - basis.shape[1])))
        basis = np.linalg.qr(padded).Q
    largest = np.abs(basis).round(9).argmax(axis=0)
    basis *= np.where(basis[largest, np.arange(dimensions)] < 0, -1, 1)
    shares = shares[:dimensions]
    return Embedding(
        coordinates=centered @ (basis * unit),
        axes=tuple(f"PC{number} ({share:.0%})" for number, share in enumerate(shares, 1)),
        scores={
            "eigenvalues": [square / max(rows - 1, 1) * unit * unit for square in squares.tolist()],
            "explained": float(shares.sum()),
        },
        projection=(values[0] + shift, basis),
    )


@dataclass(frozen=True, slots=True)
class Projection:
    """From the prepared columns to their leading components."""

    origin: tuple[float, ...]
    components: tuple[tuple[float, ...], ...]
    # The share of the first rows' variance that the components hold.
    explained: float

    def __post_init__(self) -> None:
        if {len(each) for each in self.components} != {len(self.origin)}:
            raise ValueError("the principal components do not match their origin")

    @classmethod
    def of(cls, values: Matrix, keep: float) -> "Projection":
        found = principal_components(values, min(keep, *values.shape))
        assert found.projection
        origin, basis = found.projection
        components = tuple(map(tuple, basis.T.tolist()))
        return cls(tuple(origin.tolist()), components, cast("float", found.scores["explained"]))

    def forward(self, values: Matrix) -> Matrix:
        # Not BLAS, whose rounding depends on a row's position: equal rows must stay equal.
        moved: Matrix = np.einsum("ij,kj->ik", values - self.origin, np.array(self.components))
        return moved

    def restore(self, points: Matrix) -> Matrix:
        return np.asarray(points @ np.array(self.components) + np.array(self.origin))
