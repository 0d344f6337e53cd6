"""t-SNE at perplexity 30, neighbour search included."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale
from sklearnex.manifold import TSNE as IntelTSNE  # noqa: N811

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.maps import tsne
from tests.builders import features


def recall(points: Matrix, coordinates: Matrix) -> float:
    """Over all rows and by scikit-learn's search, so that no side is judged by its own code."""
    true, shown = (
        NearestNeighbors(n_neighbors=10).fit(values).kneighbors(return_distance=False)
        for values in (points, coordinates)
    )
    return float(np.sum(true[:, :, None] == shown[:, None]) / true.size)


def compare(name: str, points: Matrix) -> Iterator[Row]:
    data = features(points)
    tsne.METHOD.run(Job(), features(points[:300]))
    IntelTSNE().fit_transform(points[:300])
    seconds, ours = timed(lambda: tsne.METHOD.run(Job(), data, perplexity=30), repeats=2)
    our_recall = recall(points, ours.coordinates)
    for peer, model, target in (
        ("scikit-learn-intelex", IntelTSNE, "≥ 2x"),
        ("scikit-learn", TSNE, "≥ 8x"),
    ):
        fit = model(perplexity=30, random_state=0, n_jobs=-1).fit_transform
        their_seconds, theirs = timed(lambda fit=fit: fit(points))
        quality = f"10-neighbour recall {our_recall:.3f} against {recall(points, theirs):.3f}"
        yield Row(f"t-SNE, {name}", seconds, peer, their_seconds, target, quality)

    times = [time.perf_counter()]
    tsne.METHOD.run(Job(on_frame=lambda _: times.append(time.perf_counter())), data)
    first, moved = np.subtract(times[1:3], times[0])
    quality = f"the PCA start; the first step shows at {moved:.2f} s"
    yield Row(f"t-SNE first frame, {name}", first, target="≤ 1 s", quality=quality)


def measure() -> Iterator[Row]:
    pixels = pd.read_csv(SHARED_DATA / "tables/mnist_5k.csv.gz").drop(columns="digit") / 255
    yield from compare("MNIST 5,000 × 50", PCA(50, random_state=0).fit_transform(pixels))
    diamonds = pd.read_csv(SHARED_DATA / "tables/diamonds.csv.gz").select_dtypes("number")
    yield from compare("diamonds 20,000 × 7", scale(diamonds.sample(20_000, random_state=0)))
