"""The clusters of an image's pixels: their colours, and the image painted in them."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.dataset import Dataset

if TYPE_CHECKING:
    from PIL.Image import Image

CHANNELS = ["red", "green", "blue"]


def mean_colors(data: Dataset, clustering: Clustering) -> NDArray[np.uint8]:
    """Red, green and blue for each cluster."""
    shifted, count = clustering.labels.astype(np.intp) + 1, len(clustering.sizes)
    totals = [np.bincount(shifted, data.frame[name], count + 1)[1:] for name in CHANNELS]
    return np.rint(np.array(totals) / clustering.sizes).T.astype(np.uint8)


def palette(colors: NDArray[np.uint8], clustering: Clustering) -> pd.DataFrame:
    table = pd.DataFrame(colors, columns=CHANNELS).astype(int)
    table.insert(0, "color", [f"#{color.tobytes().hex()}" for color in colors])
    table.insert(0, "cluster", table.index)
    return table.assign(share=clustering.sizes / len(clustering.labels))


def segmented(colors: NDArray[np.uint8], clustering: Clustering, shape: tuple[int, int]) -> "Image":
    """Noise pixels are transparent."""
    from PIL import Image

    shades = np.zeros((len(colors) + 1, 4), np.uint8)
    shades[:-1, :3], shades[:-1, 3] = colors, 255
    pixels = shades.view(np.uint32).take(clustering.labels).view(np.uint8)
    image = Image.fromarray(pixels.reshape(*shape, 4))
    return image.convert("RGB") if clustering.sizes.sum() == len(clustering.labels) else image
