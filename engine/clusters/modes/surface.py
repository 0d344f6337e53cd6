"""The density that mean shift climbs, as it falls on a plane."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.running.compiling import kernel

# Grid steps across the window, and the most across the kernel's reach.
_STEPS = 160
_STEPS_IN_REACH = 100
_GAUSSIAN_REACH = 4.0


@dataclass(frozen=True, slots=True, eq=False)
class Surface:
    """`heights[j, i]` lies at `x[i], y[j]`: the sum of the rows' kernels, each 1 at its middle."""

    x: Vector
    y: Vector
    heights: Matrix


def surface(
    points: tuple[Vector, Vector],
    window: tuple[float, float, float, float],
    basis: Matrix,
    bandwidth: float,
    gaussian: bool,
) -> Surface:
    """`points` are the rows times `basis`. Directions that it leaves out are integrated over."""
    # How far one unit of the features stretches along each axis.
    stretches = np.abs(basis).max(axis=0)
    stretches *= np.linalg.norm(basis / stretches, axis=0)
    low, spans = np.array(window[::2]), np.diff(window)[::2]
    # A kernel narrower than a step would fall between the grid points, and a vast one is level.
    widths = np.clip(bandwidth, 1e-9 * spans / stretches, 1e9 * spans / stretches) * stretches
    widths = np.maximum(widths, spans / _STEPS / 4)
    reaches = widths * (_GAUSSIAN_REACH if gaussian else 1)
    steps = np.maximum(spans / _STEPS, reaches / _STEPS_IN_REACH)
    inner, margins = np.ceil(spans / steps).astype(int) + 1, np.ceil(reaches / steps).astype(int)
    shape = -(-(inner + 2 * margins + 1) // 32) * 32

    counts = np.zeros(shape[::-1])
    columns, lines = ((points[a] - low[a]) / steps[a] + margins[a] for a in (0, 1))
    _spread_on_grid(columns, lines, counts)
    across, up = (np.fft.fftfreq(shape[a], 1 / shape[a]) * (steps[a] / widths[a]) for a in (0, 1))
    squares = across**2 + up[:, None] ** 2
    # The flat kernel climbs the parabolic density, whose shadow steepens with the columns.
    bump = np.exp(-squares / 2) if gaussian else np.maximum(1 - squares, 0) ** (len(basis) / 2)
    heights = np.fft.irfft2(np.fft.rfft2(counts) * np.fft.rfft2(bump), counts.shape)
    x, y = (low[a] + steps[a] * np.arange(inner[a]) for a in (0, 1))
    return Surface(x, y, heights[margins[1] :, margins[0] :][: len(y), : len(x)].clip(0))


@kernel()
def _spread_on_grid(across: Vector, up: Vector, counts: Matrix) -> None:
    """Share each point among the four grid points around it."""
    for row in range(len(across)):
        if 0 <= across[row] < counts.shape[1] - 1 and 0 <= up[row] < len(counts) - 1:
            i, j = int(across[row]), int(up[row])
            right, top = across[row] - i, up[row] - j
            counts[j, i] += (1 - right) * (1 - top)
            counts[j, i + 1] += right * (1 - top)
            counts[j + 1, i] += (1 - right) * top
            counts[j + 1, i + 1] += right * top
