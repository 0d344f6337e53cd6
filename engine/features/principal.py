"""Principal components. Plain numpy, because they are on the way to the first picture."""

from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.parallel import blocks, spread

# Sums of squared differences stay finite below this.
LARGEST = 1e140
# So many stay in the processor's cache.
_BLOCK_CELLS = 2**17
_LONG_ROW = 24
# Subtracting the mean afterwards may cost three digits.
_MOST_CANCELLED = 1000
# Within this range of sizes, squares neither overflow nor vanish.
MODERATE = 1e100


def principal_components(values: Matrix, keep: float) -> Embedding:
    """`keep` is a number of components, or below 1 the share of the variance to reach."""
    found = _without_coordinates(values, keep)
    return replace(found, coordinates=projected(found.projection, values))


def projected(projection: tuple[Vector, Matrix] | None, values: Matrix) -> Matrix:
    """`(values - origin) @ basis`."""
    assert projection
    origin, basis = projection
    points = np.empty((len(values), basis.shape[1]))

    def project(span: tuple[int, int]) -> None:
        # Not BLAS, whose rounding depends on a row's position: equal rows must stay equal.
        # A lone row is doubled, since einsum would add it up in another order.
        rows = values[slice(*span)]
        lines = np.empty((len(origin), max(len(rows), 2)), order=_layout(values))
        np.subtract(rows.T, origin[:, None], out=lines)
        points[slice(*span)] = np.einsum("kj,ji->ki", basis.T.copy(), lines).T[: len(rows)]

    spread(project, blocks(len(values), 1 + _BLOCK_CELLS // len(origin)))
    return points


def _layout(values: Matrix) -> Literal["C", "F"]:
    """Of a line for each column: NumPy is slow along short rows, but long ones need no turning."""
    return "C" if values.shape[1] < _LONG_ROW else "F"


@one_blas_thread()
def _without_coordinates(values: Matrix, keep: float) -> Embedding:
    rows, columns = values.shape
    if tall := rows >= columns:
        shift, unit, products = _scatter(values)
    else:
        shift, unit, centered = _centered(values, values[0])
        products = centered.T @ centered
    squares, vectors = np.linalg.eigh(products)
    squares = np.maximum(squares[::-1], 0)
    shares = np.zeros(columns)
    shares[: len(squares)] = squares / (squares.sum() or 1.0)
    short = (shares.cumsum()[:-1] < keep) & (shares[1:] > 0)
    dimensions = int(keep) if keep >= 1 else 1 + int(short.sum())
    basis = vectors[:, ::-1][:, :dimensions].copy()
    if not tall:
        padded = np.pad(centered @ basis, ((0, 0), (0, dimensions - basis.shape[1])))
        basis = np.linalg.qr(padded).Q
    largest = np.abs(basis).round(9).argmax(axis=0)
    basis *= np.where(basis[largest, np.arange(dimensions)] < 0, -1, 1)
    shares = shares[:dimensions]
    return Embedding(
        coordinates=np.empty((0, dimensions)),
        axes=tuple(f"PC{number} ({share:.0%})" for number, share in enumerate(shares, 1)),
        scores={
            "eigenvalues": [square / max(rows - 1, 1) * unit * unit for square in squares.tolist()],
            "explained": float(shares.sum()),
        },
        projection=(values[0] + shift, basis),
    )


def _centered(values: Matrix, first: Vector) -> tuple[Vector, float, Matrix]:
    """The mean's distance from `first`, a unit, and in it a line of deviations for each column."""
    # Going by way of the first row leaves a constant column at exactly zero.
    lines = np.subtract(values.T, first[:, None], order=_layout(values))
    shift = lines.mean(axis=1)
    reach = float(max(lines.max(), -lines.min()))
    lines -= shift[:, None]
    if 1 / MODERATE < reach < MODERATE:
        return shift, 1.0, lines
    # Squares of very large or very small numbers would leave the range of floats.
    return shift, reach, lines / (reach or 1.0)


@np.errstate(over="ignore", invalid="ignore")
def _from_first(values: Matrix, first: Vector) -> tuple[Vector, float, Matrix] | None:
    """One block's `_scatter` without centring its rows, unless `first` is far from their mean."""
    lines = np.subtract(values.T, first[:, None], order=_layout(values))
    raw, shift = lines @ lines.T, lines @ np.full(len(values), 1 / len(values))
    products = raw - len(values) * shift * shift[:, None]
    keeps_digits = (raw.diagonal() <= _MOST_CANCELLED * products.diagonal()).all()
    is_moderate = 1 / MODERATE < np.sqrt(raw.trace()) < MODERATE
    return (shift, 1.0, products) if keeps_digits and is_moderate else None


def _scatter(values: Matrix) -> tuple[Vector, float, Matrix]:
    """As `_centered`, but with the lines' products: those within blocks of rows, and between."""

    def within(span: tuple[int, int]) -> tuple[Vector, float, Matrix]:
        if usual := _from_first(values[slice(*span)], values[0]):
            return usual
        shift, unit, lines = _centered(values[slice(*span)], values[0])
        return shift, unit, lines @ lines.T

    rows, columns = values.shape
    spans = blocks(rows, max(_BLOCK_CELLS // columns, 4 * columns))
    if len(spans) == 1:
        return within(spans[0])
    shifts, units, parts = zip(*spread(within, spans), strict=True)
    sizes, unit = np.diff(spans), max(units) or 1.0
    shift = (sizes / rows * shifts).sum(axis=0)
    gaps = (np.array(shifts) - shift) / unit * np.sqrt(sizes)
    scaled = (part * (own / unit) ** 2 for part, own in zip(parts, units, strict=True))
    return shift, unit, sum(scaled, gaps.T @ gaps)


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
        if np.abs(self.components).max() > 1.001 or np.abs(self.origin).max() > LARGEST:
            raise ValueError("the principal components are out of range")

    @classmethod
    def of(cls, values: Matrix, keep: float) -> "Projection":
        found = _without_coordinates(values, min(keep, *values.shape))
        assert found.projection
        origin, basis = found.projection
        components = tuple(map(tuple, basis.T.tolist()))
        return cls(tuple(origin.tolist()), components, cast("float", found.scores["explained"]))

    def forward(self, values: Matrix) -> Matrix:
        return projected((np.array(self.origin), np.array(self.components).T), values)

    def restore(self, points: Matrix) -> Matrix:
        return np.asarray(points @ np.array(self.components) + np.array(self.origin))
