"""Work for the tests' workers, in a module that is quick to import."""

import os
import threading
import time

from clusterdeck.engine.running import parallel
from clusterdeck.engine.running.jobs import stage
from tests.waiting import wait_until


@stage
def index(job, data):
    return os.getpid(), time.monotonic_ns()


def who(job, unit, data):
    return unit, index(job, data)


def slow_who(job, unit, data):
    time.sleep(0.05)
    return who(job, unit, data)


def held(job, unit, folder):
    """Runs until its gate opens, and leaves a trace of its start and of its end."""
    (folder / f"began {unit}").touch()
    try:
        wait_until(
            lambda: job.check() or (folder / "gate").exists() or (folder / f"gate {unit}").exists()
        )
    finally:
        (folder / f"ended {unit}").touch()


def count_traces(job, _, folder):
    return len(list(folder.glob("began*")))


def threads_used(job, _):
    return len(set(parallel.spread(lambda _: time.sleep(0.01) or threading.get_ident(), range(8))))


def child_process(job, _):
    from loky import ProcessPoolExecutor

    with ProcessPoolExecutor(1) as pool:
        return pool.submit(os.getppid).result() == os.getpid()


@stage
def converging(job, data, folder):
    job.report("Converging", 0.5)
    job.preview(data.values * 2)
    held(job, 0, folder)
    return os.getpid()


def die(job, _):
    os._exit(1)
