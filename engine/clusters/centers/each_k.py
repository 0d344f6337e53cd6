"""Work for every number of clusters, on all cores."""

import threading
from collections.abc import Callable

import numpy as np

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.running.jobs import Job, Progress
from clusterdeck.engine.running.parallel import spread


def for_each_k(job: Job, text: str, largest: int, work: Callable[[Job, int], float]) -> Vector:
    """`work` for k from 1 to `largest`, on all cores. A job serves one thread: each k gets one."""
    own_thread = threading.get_ident()
    finished: list[int] = []

    def relay(_: Progress) -> None:
        if threading.get_ident() == own_thread:
            job.report(text, len(finished) / largest)

    def run(k: int) -> float:
        value = work(Job(job.cache, on_progress=relay, is_cancelled=job.is_unwanted), k)
        finished.append(k)
        return value

    # The dearest first, so that the threads end together.
    return np.array(spread(run, range(largest, 0, -1))[::-1])
