"""A real Redis server of one's own, for the tests and the benchmarks."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from functools import partial

import pytest
import redis

from tests import waiting

wait_until = partial(waiting.wait_until, seconds=60)
needs_redis = pytest.mark.skipif(
    shutil.which("redis-server") is None and not os.environ.get("CI"),
    reason="needs redis-server on PATH",
)


class RedisServer:
    def __init__(self, folder):
        self._folder, self._socket = folder, f"{folder}/redis.sock"
        self.url = f"unix://{self._socket}"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        options = "--port", "0", "--unixsocket", self._socket, "--save", "", "--dir", self._folder
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        with contextlib.suppress(redis.ConnectionError):
            return self.client.ping()


@contextlib.contextmanager
def redis_server():
    # pytest's own folders are too deep for the name of a socket.
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(folder)
        server.start()
        try:
            yield server
        finally:
            server.kill()
