"""Many points as one image, which a browser paints as fast at a million rows as at a few."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from clusterdeck.engine.arrays import Array

# A pixel's palette entry is its colour and one of these opacities, by how many dots cover it.
_LEVELS = 8
_OPACITIES = np.linspace(205, 255, _LEVELS).astype(np.uint8)
_LEVEL_OF_COUNT = np.minimum(np.log2(np.arange(256).clip(1)) * 1.5, _LEVELS - 1).astype(np.uint8)
_MOST_COUNTED = 15
# Where rows have strengths of their own, those give the opacity instead.
FAINTEST = 0.14
_STRENGTHS = np.linspace(255 * FAINTEST, 255, _LEVELS).astype(np.uint8)

_SQUARE = [(0, 0), (0, 1), (1, 0), (1, 1)]
_DISC = [*_SQUARE, (-1, 0), (-1, 1), (0, -1), (1, -1), (2, 0), (2, 1), (0, 2), (1, 2)]
_DISCS_UP_TO = 12_000


def raster(
    spots: Array,
    slots: Array,
    colors: Sequence[str],
    size: tuple[int, int],
    strength: Array | None = None,
) -> str:
    """A PNG data URL with a dot of `colors[slot]` at each numbered pixel. Later dots lie on top."""
    width, height = size
    pixels = spots.astype(np.intp)
    top = np.zeros(width * height, dtype=np.uint8)
    top[pixels] = slots * _LEVELS + 1 + (0 if strength is None else strength * (_LEVELS - 1) + 0.5)
    counts = np.minimum(np.bincount(pixels, minlength=len(top)), _MOST_COUNTED).astype(np.uint8)
    top, counts = (np.pad(grid.reshape(height, width), 2) for grid in (top, counts))

    entries = np.zeros((height, width), dtype=np.uint8)
    cover = np.zeros_like(entries)
    for down, right in _DISC if len(pixels) <= _DISCS_UP_TO else _SQUARE:
        window = np.s_[2 - down : 2 - down + height, 2 - right : 2 - right + width]
        entries += top[window] * (entries == 0)
        cover += counts[window]
    if strength is None:
        entries += _LEVEL_OF_COUNT.take(cover)

    image = Image.fromarray(entries)
    opacities = _OPACITIES if strength is None else _STRENGTHS
    shades = [bytes.fromhex(c[1:]) + bytes([opacity]) for c in colors for opacity in opacities]
    image.putpalette(b"".join([bytes(4), *shades]), rawmode="RGBA")
    return png_url(image)


def png_url(image: Image.Image) -> str:
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
