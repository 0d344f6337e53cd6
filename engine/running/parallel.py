"""Work spread over threads.

numba's own `parallel=True` aborts the process when two threads enter it at once, which is
what a web server does. So kernels are serial and release the GIL.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from operator import length_hint
from typing import TypeVar

from loky import cpu_count

from clusterdeck.engine.running import turns
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.queueing import SLICE_SECONDS

Task = TypeVar("Task")
T = TypeVar("T")

# Unlike the standard library, it knows a container's share of a larger machine.
CORES: int = cpu_count()
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="kernel")
# A server's helpers may stand still in the queue, and must not be all that there are. The queue
# bounds how many of them run.
_queued_pool = ThreadPoolExecutor(32 * CORES, thread_name_prefix="kernel")
_most_threads = ContextVar("most_threads", default=CORES)


def spread(work: Callable[[Task], T], tasks: Sequence[Task]) -> list[T]:
    """`[work(task) for task in tasks]` on all cores that nobody else is queueing for.

    The caller works too, so a busy pool never stalls it. To get the same result on any
    machine, cut the tasks by the data and not by `CORES`.
    """
    if len(tasks) == 1:
        turns.give_way()
        return [work(tasks[0])]
    results: dict[int, T] = {}
    waiting = iter(range(len(tasks)))
    turn, helpers = turns.current(), list[Future[None]]()
    pool = _queued_pool if turn else _pool

    def drain(goes_on: Callable[[], bool]) -> None:
        try:
            while goes_on() and (position := next(waiting, None)) is not None:
                results[position] = work(tasks[position])
        except BaseException:
            # Leave nothing for the other threads to start.
            for _ in waiting:
                pass
            raise

    def help_out() -> None:
        with turns.helping(turn) if turn else contextlib.nullcontext(lambda: True) as has_core:
            drain(has_core)

    def recruit() -> bool:
        if not (left := length_hint(waiting)):
            return False
        turns.give_way()
        helpers[:] = [each for each in helpers if not each.done() or each.exception()]
        wanted = min(_most_threads.get(), left) - 1 - len(helpers)
        if turn and wanted > 0:
            wanted = min(wanted, turn.queue.spare_cores(turn.work))
        helpers.extend(pool.submit(copy_context().run, help_out) for _ in range(wanted))
        return True

    try:
        drain(recruit)
    finally:
        started = [each for each in helpers if not each.cancel()]
        if started and wait(started, SLICE_SECONDS).not_done:
            with turns.resting():
                wait(started)
        for each in started:
            each.result()
    return [results[position] for position in range(len(tasks))]


@contextlib.contextmanager
def at_most(threads: int) -> Iterator[None]:
    """Within this block, a call of `spread` uses no more threads, its caller's included."""
    before = _most_threads.set(min(threads, CORES))
    try:
        yield
    finally:
        _most_threads.reset(before)


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """(start, stop) pairs that cover `range(count)`, as tasks for `spread`."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def in_waves(job: Job, text: str, work: Callable[[Task], None], tasks: Sequence[Task]) -> None:
    """Spread a few tasks at a time over the cores, and report in between."""
    for start, stop in blocks(len(tasks), 4 * CORES):
        job.report(text, start / len(tasks))
        spread(work, tasks[start:stop])
