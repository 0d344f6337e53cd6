"""The connected parts of a layout, side by side."""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Vector
from clusterdeck.engine.graphs.shelving import shelved

_WIDTH_BY_HEIGHT, _MOST_WIDENING = 1.1, 2.0
# In units in which a part of n nodes has a spread of the root of n.
_GAP, _GAP_SHARE = 2.0, 0.08


def part_sums(parts: Codes, values: Array) -> Array:
    """For each node, the sum over its part."""
    sums = np.bincount(parts, values.real)
    return (sums + 1j * np.bincount(parts, values.imag) if np.iscomplexobj(values) else sums)[parts]


def packed(places: Array, parts: Codes) -> Array:
    """Each part lies on its long side, with an area in step with its nodes, the largest first."""
    sizes = np.bincount(parts)[parts]
    places = places - part_sums(parts, places) / sizes
    places *= np.exp(-0.5j * np.angle(part_sums(parts, places**2)))
    # A long and thin part is widened, or its nodes would lie on top of each other.
    along, across = (part_sums(parts, side**2) for side in (places.real, places.imag))
    places.imag *= np.clip(along**0.25 / (across + 1e-300) ** 0.25, 1, _MOST_WIDENING)
    places *= sizes / np.sqrt(np.maximum(part_sums(parts, np.abs(places) ** 2), 1e-300))
    (left, width), (bottom, height) = _extent(parts, places.real), _extent(parts, places.imag)
    gaps = _GAP + _GAP_SHARE * width
    widths, heights = width + gaps, height + gaps
    room = max(widths.max(), 1.15 * np.sqrt((widths * heights).sum() * _WIDTH_BY_HEIGHT))
    shifts = shelved(widths, heights, room) + gaps * (0.5 - 0.5j) - left - 1j * (bottom + height)
    return np.asarray(places + shifts[parts])


def _extent(parts: Codes, values: Vector) -> tuple[Vector, Vector]:
    low, high = np.zeros((2, parts.max() + 1))
    np.minimum.at(low, parts, values)
    np.maximum.at(high, parts, values)
    return low, high - low
