"""An image as a table with a row for each pixel."""

import io
import math
import re
import struct
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.frames import read_frame
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.unpack import DAMAGED
from clusterdeck.engine.running.cache import content_key

if TYPE_CHECKING:
    from PIL.Image import Image

TOO_MANY_PIXELS = Problem("The image has more than {limit:,} pixels. Save a smaller copy.")
NOT_AN_IMAGE = Problem(
    "An image is numbers in the shape (height, width) or (height, width, 3 or 4), but this array "
    "is {dtype} in the shape {shape}. Reshape it, or set kind to table."
)

is_image = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|II[*+]\0|MM\0[*+]|RIFF....WEBP"
).match

# Larger images are sampled down to this.
KEPT_PIXELS = 2**20

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")


def read_image(key: str, name: str, raw: bytes) -> Table:
    from PIL import Image, UnidentifiedImageError  # Deferred to keep start-up fast.

    try:
        # Pillow warns of odd metadata, and of sizes that are within the limit here.
        with warnings.catch_warnings(action="ignore"):
            return _pixel_table(key, name, Image.open(io.BytesIO(raw), formats=_FORMATS))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise TOO_MANY_PIXELS.error(limit=limits.MAX_PIXELS) from error
    except UnidentifiedImageError as error:
        raise DAMAGED.error(format="image", reason="its header is unreadable") from error
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        TypeError,
        LookupError,
        struct.error,
    ) as error:
        raise DAMAGED.error(format="image", reason=error) from error


def read_pixels(array: Array, name: str) -> Table:
    from PIL import Image

    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if not (shaped and array.size and array.dtype.kind in "biuf"):
        raise NOT_AN_IMAGE.error(dtype=array.dtype, shape=array.shape)
    array = _eight_bit(array)
    return _pixel_table(content_key(array), name, Image.fromarray(array))


def _pixel_table(key: str, name: str, image: "Image") -> Table:
    from PIL import Image, ImageOps

    (width, height), notices = image.size, []
    if width * height > limits.MAX_PIXELS:
        raise TOO_MANY_PIXELS.error(limit=limits.MAX_PIXELS)
    if getattr(image, "is_animated", False) and image.format != "MPO":
        notices.append("The file holds several pictures, and the first is read.")
    if width * height > KEPT_PIXELS:
        scale = math.sqrt(KEPT_PIXELS / (width * height))
        across, down = (min(max(1, int(side * scale)), KEPT_PIXELS) for side in image.size)
        image.draft(None, (across, down))
        # Sampled, since an average of neighbours would be a colour that the image does not have.
        image = image.resize((across, down), Image.Resampling.NEAREST)
        notices.append(f"The image is reduced from {width * height:,} to {across * down:,} pixels.")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if np.asarray(image.getchannel("A")).min() < 255:
            notices.append("Transparent pixels are read as if on white paper.")
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    pixels = np.asarray(image.convert("RGB")).reshape(-1, 3).astype(np.int16)
    table = read_frame(pd.DataFrame(pixels, columns=["red", "green", "blue"]), name, key)
    return replace(table, notices=tuple(notices), bare=True, image=(image.height, image.width))


def _eight_bit(values: Array) -> Array:
    """From 16 bits, from shares of 1, or else from the values' own range."""
    if values.dtype == np.uint8:
        return values
    wide = values.dtype.kind == "u" and values.dtype.itemsize == 2
    values = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
    low, high = min(values.min(), 0), values.max()
    if low == 0:
        high = 65535 if wide else next((top for top in (1, 255) if high <= top), high)
    eight: Array = np.round((values / 2 - low / 2) / (high / 2 - low / 2 or 1) * 255)
    return eight.astype(np.uint8)
