"""Mean shift against scikit-learn's bin seeding, and the cost of one slider step."""

from collections.abc import Iterator

import numpy as np
from sklearn.cluster import MeanShift
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from benchmarks.timing import Row, timed
from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.clusters.meanshift import METHOD
from clusterdeck.engine.running.jobs import Job
from tests.builders import features

ROWS = 100_000


def against_peer(points: Matrix, bandwidth: float) -> Row:
    data = features(points)
    seconds, result = timed(
        lambda: METHOD.run(Job(), data, bandwidth=bandwidth, kernel="flat"), repeats=3
    )
    their_seconds, peer = timed(
        lambda: MeanShift(bandwidth=bandwidth, bin_seeding=True).fit(points)
    )
    quality = f"ARI {adjusted_rand_score(peer.labels_, result.labels):.4f} with it"
    work = f"mean shift, flat, bandwidth {bandwidth}, {ROWS:,} × 2, index included"
    return Row(work, seconds, "scikit-learn, bin seeding", their_seconds, "≥ 10x", quality)


def slider_step(points: Matrix, truth: Array, kernel: str) -> Row:
    job, data = Job(), features(points)
    context = METHOD.context(job, data, {"kernel": kernel})
    agreement = adjusted_rand_score(truth, METHOD.solve(job, data, METHOD.resolve(context)).labels)
    times = [
        timed(lambda stop=stop: METHOD.run(job, data, bandwidth=stop, kernel=kernel))[0]
        for stop in context.stops("bandwidth")[::6]
    ]
    quality = f"slowest {max(times):.2f} s; the default has ARI {agreement:.2f} with the classes"
    work = f"mean shift, {kernel}, median slider step, {len(points):,} × {points.shape[1]}"
    return Row(work, float(np.median(times)), quality=quality)


def measure() -> Iterator[Row]:
    flat, flat_truth = make_blobs(ROWS, 2, centers=6, cluster_std=0.7, random_state=3)
    deep, deep_truth = make_blobs(ROWS, 10, centers=8, random_state=0)
    digits = load_digits(return_X_y=True)
    for points in (flat[:5000], digits[0][:100]):
        METHOD.run(Job(), features(points), kernel="flat")
    for bandwidth in (0.3, 0.6):
        yield against_peer(scale(flat), bandwidth)
    for points, truth in ((scale(flat), flat_truth), (scale(deep), deep_truth), digits):
        for kernel in ("gaussian", "flat"):
            yield slider_step(points, truth, kernel)
