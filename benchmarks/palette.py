"""From a photograph's file to its k colours and the segmented image."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image

import clusterdeck as cd
from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Array

COLORS = 8


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name in "china.jpg", "flower.jpg":
            pixels, path = load_sample_image(name), Path(folder, "photo.png")
            Image.fromarray(pixels).save(path)
            seconds, ours = timed(partial(_ours, path), repeats=3)
            peer_seconds, theirs = timed(partial(_peer, path))
            errors = [np.square(image - pixels.astype(float)).mean() for image in (ours, theirs)]
            work = f"{COLORS} colours, {name}, {pixels.shape[1]} × {pixels.shape[0]}"
            quality = f"mean squared error {errors[0]:.1f} against {errors[1]:.1f}"
            yield Row(work, seconds, "scikit-learn", peer_seconds, "≥ 2x", quality)


def _ours(path: Path) -> Array:
    return np.array(cd.load(path).run("kmeans", k=COLORS).to_image())


def _peer(path: Path) -> Array:
    pixels = np.array(Image.open(path), np.float32)
    fit = KMeans(COLORS, n_init=10, random_state=0).fit(pixels.reshape(-1, 3))
    return fit.cluster_centers_.round()[fit.labels_].reshape(pixels.shape)
