"""The results in Redis. Each process knows which there are, so a miss costs no round trip."""

import logging
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from cachetools import LRUCache, TTLCache

from clusterdeck.engine.running.cache import size_in_bytes
from clusterdeck.web.team.link import KEPT_SECONDS, Link

MOST_BYTES = 128 * 2**20
# About what it takes to write, fetch, check and load an entry on a busy server.
_FETCH_SECONDS, _BYTES_PER_SECOND = 0.005, 200e6
_MOST_KEYS = 50_000
# Results wait for the writer by reference, also once the memory cache has dropped them.
_MOST_WAITING_BYTES = 2 * MOST_BYTES

_log = logging.getLogger(__name__)


class SharedResults:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._lock = threading.Lock()
        # Keys that are in Redis, or that this process has tried to put there.
        self._listed: TTLCache[str, bool] = TTLCache(_MOST_KEYS, KEPT_SECONDS)
        # A result's cost is the time from its first miss until it is set.
        self._missed_at: LRUCache[str, float] = LRUCache(_MOST_KEYS)
        # The size of each result that is worth sharing.
        self._worthy: LRUCache[str, int] = LRUCache(_MOST_KEYS)
        self._unwritten: Counter[str] = Counter()
        self._waiting_bytes = self._purges = 0
        self._waiting: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        link.on("joined", self._list_all)
        link.on("stored", self._list)
        link.on("gone", self._unlist)
        link.on("purge", self._queue_purge)
        threading.Thread(target=self._write_all, name="redis", daemon=True).start()

    def close(self) -> None:
        self._waiting.put(None)

    def fetch(self, key: str) -> Any:
        """For a key that this process does not hold."""
        with self._lock:
            if not self._listed.get(key):
                self._missed_at.setdefault(key, time.monotonic())
                return None
        if (value := self._link.read(key)) is None:
            self._unlist(key)
            self._link.tell("gone", key)
            return self.fetch(key)
        size = size_in_bytes(value)
        with self._lock:
            self._worthy[key] = size
        return value

    def offer(self, key: str, value: object) -> None:
        """Share a new result, if it took longer to compute than it would take to fetch."""
        with self._lock:
            # What replaces a value, such as a deeper index of patterns, had no miss.
            seconds = time.monotonic() - self._missed_at.pop(key, -float("inf"))
        if seconds > _FETCH_SECONDS:
            size = size_in_bytes(value)
            if size <= min(MOST_BYTES, (seconds - _FETCH_SECONDS) * _BYTES_PER_SECOND):
                with self._lock:
                    self._worthy[key] = size
                    self._enqueue(key, value)

    def renew(self, key: str, value: object) -> None:
        """Put back a result that is still in use, if Redis has lost it."""
        with self._lock:
            if key in self._worthy and key not in self._listed:
                self._enqueue(key, value)

    def purge(self) -> None:
        """Take all results out of Redis, since no key tells which came from deleted data.

        Each process does so after its own waiting writes, and puts back what it goes on using.
        """
        self._queue_purge()
        self._link.tell("purge")

    def is_unwritten(self, key: str) -> bool:
        return key in self._unwritten

    def _enqueue(self, key: str, value: object) -> None:
        size = self._worthy[key]
        if self._link.is_up and self._waiting_bytes + size <= _MOST_WAITING_BYTES:
            self._listed[key] = False
            self._unwritten[key] += 1
            self._waiting_bytes += size
            self._waiting.put(partial(self._write, key, value, size))

    def _write_all(self) -> None:
        for task in iter(self._waiting.get, None):
            task()
            del task  # Or its result would be held until the next one comes.

    def _write(self, key: str, value: object, size: int) -> None:
        try:
            pieces = self._link.sealed(key, value)
        except Exception as error:  # What pickle raises depends on what it meets.
            _log.debug("A %s stays in this process: %s", type(value).__name__, error)
        else:
            if sum(map(len, pieces)) <= MOST_BYTES and self._link.write(key, pieces):
                self._list(key)
                self._link.tell("stored", key)
        with self._lock:
            self._unwritten -= Counter([key])
            self._waiting_bytes -= size

    def _queue_purge(self) -> None:
        self._purges += 1
        self._waiting.put(partial(self._purge, self._purges))

    def _purge(self, number: int) -> None:
        if number == self._purges:  # Of several in line, the last does for all.
            self._link.remove(self._link.keys())
            self._list_all()

    def _list_all(self) -> None:
        keys = self._link.keys()
        with self._lock:
            self._listed.clear()
            self._listed.update(dict.fromkeys(keys, True))

    def _list(self, key: str) -> None:
        with self._lock:
            self._listed[key] = True

    def _unlist(self, key: str) -> None:
        with self._lock:
            self._listed.pop(key, None)
