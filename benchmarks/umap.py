"""UMAP: what starting its worker costs, its sliders, and umap-learn on its own as the peer."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.long_map import long_map
from benchmarks.neighbor_maps import mnist, placing, recall
from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.maps import umap
from clusterdeck.engine.maps.fuzzy import process
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

_START = """
import time
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.maps.fuzzy import process
start = time.perf_counter()
process.run(Job(), int)
print(time.perf_counter() - start)
"""


def starts() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        for which, cache in ("first", "empty"), ("second", "filled"):
            seconds = subprocess.check_output([sys.executable, "-c", _START], env=environment)
            yield Row(
                f"UMAP worker, {which} start", float(seconds), quality=f"{cache} compile cache"
            )


def measure() -> Iterator[Row]:
    def alone(points: Matrix) -> tuple[float, Matrix]:
        from umap import UMAP

        model = UMAP(init="pca", random_state=0, compatibility_layout=False)
        return timed(lambda: model.fit_transform(points), repeats=2)

    yield from starts()
    pixels, digits = mnist()
    # Above 4,095 rows the peer's search is approximate, and compiles on every start.
    points, name = pixels[::2], "MNIST 2,500 × 50"
    job, data = Job(), features(points)
    umap.METHOD.run(Job(), features(points[:300]))
    seconds, ours = timed(lambda: umap.METHOD.run(job, data))
    their_seconds, theirs = process.run(job, alone, points)
    recalls = recall(points, ours.coordinates), recall(points, theirs)
    quality = "10-neighbour recall {:.3f} against {:.3f}".format(*recalls)
    yield Row(f"UMAP, {name}", seconds, "umap-learn", their_seconds, "≥ 2x", quality)
    seconds, _ = timed(lambda: umap.METHOD.run(job, data, neighbors=20, min_dist=0.3))
    yield Row(f"UMAP slider step, {name}", seconds, quality="a new layout on the cached graph")
    yield placing(umap.METHOD, pixels, digits)
    yield long_map("umap", 10)
