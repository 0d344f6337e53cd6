"""How many axes a map has, and which way they point."""

from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.problems import Problem

TOO_MANY_DIMENSIONS = Problem(
    "{dimensions} dimensions need as many columns, but there are {columns}. Lower Dimensions."
)


def dimensions_param(most: int | None = None, help: str = "Axes of the map.") -> Any:
    return param(
        lambda context: min(2, context.data.values.shape[1]),
        legal=(1, most),
        folded=True,
        label="Dimensions",
        help=help,
    )


def check_columns(features: Features, dimensions: int) -> None:
    if dimensions > (columns := features.values.shape[1]):
        raise TOO_MANY_DIMENSIONS.error(dimensions=dimensions, columns=columns)


def axis_names(title: str, dimensions: int) -> tuple[str, ...]:
    return tuple(f"{title} {number + 1}" for number in range(dimensions))


def signs(values: Matrix, points: Matrix) -> Vector:
    """Per axis, 1 or -1: as in PCA, the column that varies most along an axis rises along it."""
    columns, axes = (part - part.mean(axis=0) for part in (values, points))
    together = columns.T @ (axes / (np.abs(axes).max() or 1))
    together /= np.abs(together).max() or 1
    strongest = np.abs(together).round(9).argmax(axis=0)
    return np.where(together[strongest, np.arange(len(strongest))] < 0, -1.0, 1.0)
