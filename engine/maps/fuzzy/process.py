"""The one long-lived process that runs umap-learn.

Its compiled code is slow to replace, so the process is never stopped for a stale request. A
request is handed over only when the process is idle: one that is cancelled earlier costs nothing.
"""

import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, wait
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.util import Finalize
from typing import Any, TypeVar

from clusterdeck.engine.maps.fuzzy import worker
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running import turns
from clusterdeck.engine.running.jobs import CancelledError, Job

T = TypeVar("T")

WORKER_DIED = Problem(
    "UMAP stopped unexpectedly, perhaps for lack of memory. Lower Neighbours or map fewer rows."
)

COMPILING = "Starting UMAP. The first time ever, it compiles for about a minute"
WAITING = "Waiting for an earlier UMAP layout"
LAYING_OUT = "Laying out UMAP"
_POLL_SECONDS = 0.05
_ATTEMPTS = 2
_ENVIRONMENT = {
    # Idle OpenMP threads would spin, on the cores that the sliders need.
    "OMP_WAIT_POLICY": "passive",
    # Or else a `random.py` in the working folder would be run.
    "PYTHONSAFEPATH": "1",
}


class _Process:
    def __init__(self, unasked: bool) -> None:
        from loky import ProcessPoolExecutor

        self.has_died = False
        far_end, self.lifeline = Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            1, initializer=worker.start, initargs=(far_end,), env=_ENVIRONMENT
        )
        compiling = worker.compile_unasked if unasked else worker.compile_kernels
        self._compiled: Future[None] = self._executor.submit(compiling)
        self._latest: Future[Any] = self._compiled
        # Executors wait for their work at exit, before any `atexit` function runs. These hooks
        # run last to first, so the thread pools' own must be there by now.
        import_module("concurrent.futures.thread")
        threading._register_atexit(self.lifeline.close)  # type: ignore[attr-defined]
        # A child of `multiprocessing` waits for its own children earlier still.
        Finalize(None, self.lifeline.close, exitpriority=0)

    def run(self, job: Job, work: Callable[..., T], *args: object) -> T:
        _wait(job, self._compiled, COMPILING)
        self._compiled.result()
        mine: Future[T] | None = None
        while mine is None:
            _wait(job, self._latest, WAITING)
            job.report(LAYING_OUT)
            with _lock:
                if self._latest.done():
                    mine = self._latest = self._executor.submit(work, *args)
        _wait(job, mine, LAYING_OUT)
        return mine.result()


_lock = threading.Lock()
_process: _Process | None = None


def _wait(job: Job, future: Future[Any], state: str) -> None:
    while not future.done():
        job.report(state)
        with turns.resting():
            wait([future], _POLL_SECONDS)


def started(unasked: bool = False) -> _Process:
    """The process, started anew if there is none or it has died."""
    global _process
    with _lock:
        if _process is None or _process.has_died:
            _process = _Process(unasked)
        return _process


def run(job: Job, work: Callable[..., T], *args: object) -> T:
    """`work(*args)` in the process, and once more in a new one if that has died."""
    for _ in range(_ATTEMPTS):
        process = started()
        try:
            return process.run(job, work, *args)
        except BrokenExecutor:
            process.has_died = True
        if process.lifeline.closed:
            raise CancelledError
    raise WORKER_DIED.error()
