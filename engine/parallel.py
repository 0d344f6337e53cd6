"""Serial numba kernels, spread over threads.

numba's own `parallel=True` aborts the process when two threads enter it at once, which is
what a web server does. So kernels are serial and release the GIL.
"""

import functools
import os
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from clusterdeck.engine.cache import content_key
from clusterdeck.engine.jobs import Job

F = TypeVar("F", bound=Callable[..., Any])
Task = TypeVar("Task")
T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="kernel")
_IMPORTS = re.compile(r"(?m)^from ([\w.]+) import (.*)").findall


def kernel(*, fastmath: bool = False, inline: bool = False) -> Callable[[F], F]:
    """Compile on first use, keep the machine code on disk, and run without the GIL."""
    compiler = numba.njit(
        nogil=True,
        cache=True,
        error_model="numpy",
        fastmath=fastmath,
        inline="always" if inline else "never",
        no_cfunc_wrapper=True,
    )

    def declare(function: F) -> F:
        compiled = compiler(function)
        # numba watches only the kernel's own file, so after an upgrade it would keep old code for
        # a callee or a constant in another.
        compiled._cache._cache_file._source_stamp = _stamp(function.__module__)
        return cast("F", compiled)

    return declare


@functools.cache
def _stamp(name: str) -> str:
    """Changes with a module's source, and with all that it imports from its own package."""
    source = Path(str(sys.modules[name].__file__)).read_text(encoding="utf-8")
    imported = [
        candidate
        for module, members in _IMPORTS(source)
        if module.partition(".")[0] == name.partition(".")[0]
        for candidate in (module, *(f"{module}.{member}" for member in members.split(", ")))
        if candidate in sys.modules
    ]
    return content_key(source, *map(_stamp, imported))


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
