"""Principal components. Plain numpy, because this map is on the way to the first picture."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.method import Method
from clusterdeck.engine.outcomes import Embedding
from clusterdeck.engine.params import param
from clusterdeck.engine.problems import Problem

TOO_MANY_DIMENSIONS = Problem(
    "{dimensions} dimensions need as many columns, but there are {columns}. Lower Dimensions."
)


@dataclass(frozen=True, slots=True)
class Params:
    dimensions: int = param(
        lambda context: min(2, context.data.values.shape[1]),
        legal=(1, None),
        folded=True,
        label="Dimensions",
        help="Components to keep, the widest first.",
    )


def principal_components(values: Matrix, dimensions: int) -> Embedding:
    rows, columns = values.shape
    # Going by way of the first row leaves a constant column at exactly zero.
    centered = values - values[0]
    shift = np.einsum("ij->j", centered) / rows
    centered -= shift
    # Squares of very large or very small numbers would leave the range of floats.
    unit = float(max(centered.max(), -centered.min())) or 1.0
    centered /= unit

    squares, basis = _directions(centered, dimensions)
    largest = np.abs(basis).round(9).argmax(axis=0)
    basis *= np.where(basis[largest, np.arange(dimensions)] < 0, -1, 1)
    shares = np.pad(squares / (squares.sum() or 1.0), (0, columns - len(squares)))[:dimensions]
    return Embedding(
        coordinates=centered @ (basis * unit),
        axes=tuple(f"PC{number} ({share:.0%})" for number, share in enumerate(shares, 1)),
        scores={
            "eigenvalues": [square / max(rows - 1, 1) * unit * unit for square in squares.tolist()],
            "explained": float(shares.sum()),
        },
        projection=(values[0] + shift, basis),
    )


def _directions(centered: Matrix, dimensions: int) -> tuple[Matrix, Matrix]:
    """Every component's sum of squares, and the leading ones' directions, by the shorter side."""
    rows, columns = centered.shape
    tall = rows >= columns
    squares, vectors = np.linalg.eigh(centered.T @ centered if tall else centered @ centered.T)
    basis = vectors[:, ::-1][:, :dimensions].copy()
    if not tall:
        padded = np.pad(centered.T @ basis, ((0, 0), (0, dimensions - basis.shape[1])))
        basis = np.linalg.qr(padded).Q
    return np.maximum(squares[::-1], 0), basis


def answer(job: Job, features: Features, params: Params) -> Embedding:
    columns = features.values.shape[1]
    if params.dimensions > columns:
        raise TOO_MANY_DIMENSIONS.error(dimensions=params.dimensions, columns=columns)
    job.report("Finding the principal components")
    return principal_components(features.values, params.dimensions)


METHOD = Method(
    name="pca",
    title="PCA",
    summary="The flat view that keeps the most variance. Distances on it are never stretched.",
    takes="features",
    params_type=Params,
    answer=answer,
)
