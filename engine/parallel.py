"""Work spread over threads.

numba's own `parallel=True` aborts the process when two threads enter it at once, which is
what a web server does. So kernels are serial and release the GIL.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from clusterdeck.engine.jobs import Job

Task = TypeVar("Task")
T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="kernel")


def spread(work: Callable[[Task], T], tasks: Sequence[Task]) -> list[T]:
    """`[work(task) for task in tasks]` on all cores.

    The caller works too, so a busy pool never stalls it. To get the same result on any
    machine, cut the tasks by the data and not by `CORES`.
    """
    results: dict[int, T] = {}
    waiting = iter(range(len(tasks)))

    def drain() -> None:
        try:
            for position in waiting:
                results[position] = work(tasks[position])
        finally:
            # After an error, leave nothing for the other threads to start.
            for _ in waiting:
                pass

    others = [_pool.submit(drain) for _ in range(min(CORES, len(tasks)) - 1)]
    try:
        drain()
    finally:
        for other in others:
            if not other.cancel():
                other.result()
    return [results[position] for position in range(len(tasks))]


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """(start, stop) pairs that cover `range(count)`, as tasks for `spread`."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def in_waves(job: Job, text: str, work: Callable[[Task], None], tasks: Sequence[Task]) -> None:
    """Spread a few tasks at a time over the cores, and report in between."""
    for start, stop in blocks(len(tasks), 4 * CORES):
        job.report(text, start / len(tasks))
        spread(work, tasks[start:stop])
