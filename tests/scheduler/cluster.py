"""A real Dask scheduler and its workers, each a process on loopback that can be killed."""

import asyncio
import logging
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tests.waiting import wait_until

ROOT = Path(__file__).parents[2]


class Cluster:
    """The scheduler has no clusterdeck. `workers` maps an address to its process."""

    def __init__(self, workers):
        self.address = "tcp://127.0.0.1:0"
        self.start()
        self.scale(workers)

    def start(self):
        """A scheduler without workers. After `stop`, it has the address that it had."""
        from distributed import Client

        self._folder = tempfile.TemporaryDirectory()
        self.scheduler = self._start("scheduler", self.address.rpartition(":")[2], "without")
        self.address, self.workers = self.scheduler.stdout.readline().strip(), {}
        self.client = Client(self.address, set_as_default=False)

    def scale(self, count):
        while len(self.workers) > count:
            self.kill(next(iter(self.workers)))
        for process in [
            self._start("worker", self.address) for _ in range(len(self.workers), count)
        ]:
            self.workers[process.stdout.readline().strip()] = process
        self.wait_for_workers()

    def add_worker_without_clusterdeck(self):
        process = self._start("worker", self.address, "without")
        self.workers[address := process.stdout.readline().strip()] = process
        self.wait_for_workers()
        return address

    def wait_for_workers(self):
        wait_until(lambda: self.client.nthreads().keys() == self.workers.keys())

    def kill(self, worker):
        _end(self.workers.pop(worker))

    def pieces_sent(self):
        """As the scheduler counts them."""
        return sum(event.get("action") == "scatter" for _, event in self.client.get_events("all"))

    def stop(self):
        self.client.close()
        for process in (self.scheduler, *self.workers.values()):
            _end(process)
        self.workers = {}
        self._folder.cleanup()

    def _start(self, *words):
        return subprocess.Popen(
            [sys.executable, "-m", "tests.scheduler.cluster", *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self._folder.name,
            env=os.environ | {"PYTHONPATH": str(ROOT), "CLUSTERDECK_HOME": self._folder.name},
        )


def _end(process):
    if process.poll() is None:
        process.kill()
        process.communicate()


async def _serve(role, where, *flags):
    from distributed import Scheduler, Worker

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    if "without" in flags:
        sys.modules["clusterdeck"] = None
    quiet = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if role == "scheduler":
        node = await Scheduler(port=int(where), **quiet)
    else:
        node = await Worker(where, nthreads=1, local_directory=".", **quiet)
    node.http_server.stop()
    print(node.address, flush=True)
    await node.finished()


if __name__ == "__main__":
    import multiprocessing

    # As under `dask worker`.
    multiprocessing.current_process().daemon = True
    # The pipe closes when the tests end, however they do.
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    asyncio.run(_serve(*sys.argv[1:]))
