"""t-SNE at perplexity 30, neighbour search included."""

import time
from collections.abc import Iterator

import numpy as np
from sklearnex.manifold import TSNE

from benchmarks.long_map import long_map
from benchmarks.neighbor_maps import diamonds, mnist, placing, recall
from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.maps import tsne
from clusterdeck.engine.running.jobs import Job
from tests.builders import features


def compare(name: str, points: Matrix) -> Iterator[Row]:
    data = features(points)
    tsne.METHOD.run(Job(), features(points[:300]))
    TSNE().fit_transform(points[:300])
    seconds, ours = timed(lambda: tsne.METHOD.run(Job(), data, perplexity=30), repeats=2)
    their_seconds, theirs = timed(lambda: TSNE(random_state=0, n_jobs=-1).fit_transform(points))
    recalls = recall(points, ours.coordinates), recall(points, theirs)
    quality = "10-neighbour recall {:.3f} against {:.3f}".format(*recalls)
    yield Row(f"t-SNE, {name}", seconds, "scikit-learn-intelex", their_seconds, "≥ 3x", quality)

    times = [time.perf_counter()]
    tsne.METHOD.run(Job(on_frame=lambda _: times.append(time.perf_counter())), data)
    first, moved = np.subtract(times[1:3], times[0])
    quality = f"the PCA start; the first step shows at {moved:.2f} s"
    yield Row(f"t-SNE first frame, {name}", first, target="≤ 1 s", quality=quality)


def measure() -> Iterator[Row]:
    pixels, digits = mnist()
    yield from compare("MNIST 5,000 × 50", pixels)
    yield from compare("diamonds 20,000 × 7", diamonds())
    tsne.METHOD.run(Job(), features(pixels[:300]), dimensions=3)
    seconds, deep = timed(lambda: tsne.METHOD.run(Job(), features(pixels), dimensions=3))
    quality = f"10-neighbour recall {recall(pixels, deep.coordinates):.3f}"
    yield Row("t-SNE in 3 dimensions, MNIST 5,000 × 50", seconds, quality=quality)
    yield placing(tsne.METHOD, pixels, digits)
    yield long_map("tsne", 10)
    yield long_map("tsne", 50)
