"""One map of 100,000 rows in a fresh process, with its frames and its peak memory."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from sklearn.datasets import make_blobs

from benchmarks.timing import Row, peak_megabytes, timed
from clusterdeck.engine import registry
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.validation.map_quality import neighbor_recall
from tests.builders import features

ROWS = 100_000


def long_map(name: str, columns: int, **given: object) -> Row:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(_measure, name, columns, given).result()


def _measure(name: str, columns: int, given: dict[str, object]) -> Row:
    method = registry.find(name)
    values = make_blobs(ROWS, columns, centers=20, cluster_std=2, random_state=0)[0]
    method.run(Job(), features(values[:300]), **given)
    data, times = features(values), [time.perf_counter()]
    job = Job(on_frame=lambda _: times.append(time.perf_counter()))
    seconds, result = timed(lambda: method.run(job, data, **given))
    peak = peak_megabytes()
    facts = [f"peak {peak:,} MB", f"recall {neighbor_recall(values, result.coordinates):.3f}"]
    if len(times) > 2:
        first, moved = np.subtract(times[1:3], times[0])
        facts.append(f"{len(times) - 1} frames, from {first:.2f} s, moving from {moved:.1f} s")
    work = f"{method.title}, {ROWS:,} × {columns}"
    return Row(work, seconds, target="2 GB", quality="; ".join(facts))
