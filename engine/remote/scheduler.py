"""The executor that hands a batch to a Dask cluster, a few tasks at a time."""

import heapq
import time
import uuid
import weakref
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Generic, TypeVar

import numpy as np

from clusterdeck.engine.features.prepared import Input
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.remote import plain
from clusterdeck.engine.remote.link import Link
from clusterdeck.engine.remote.worker import News, Task
from clusterdeck.engine.running import turns
from clusterdeck.engine.running.batches import FAR_ROWS, Batch, CrowdedError, GoneError
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job

T = TypeVar("T")

NO_SCHEDULER = Problem(
    "{given!r} is no scheduler. Give an address such as tcp://10.0.0.5:8786, or a Dask client or "
    "cluster."
)

WAITING = "Waiting for a worker"
# For each thread of the cluster: one task runs, and one is there to follow it.
TASKS_PER_THREAD = 2
# How long work on few rows waits while other jobs take every thread.
CROWDED_SECONDS = 1.0
_POLL_SECONDS = 0.1
# A task's journey takes about a tenth of this.
_TASK_SECONDS = 0.25
_MOST_UNITS, _GROWTH = 200, 8
_SMALL_BYTES = 2**15


class Scheduler:
    """Connects at once, and refuses a cluster that cannot do the work."""

    def __init__(self, scheduler: Any) -> None:
        """Of a client or a cluster, only the address and the keys are used."""
        address = getattr(getattr(scheduler, "scheduler", None), "address", scheduler)
        address = getattr(scheduler, "scheduler_address", address)
        if not isinstance(address, str) or not address.strip():
            raise NO_SCHEDULER.error(given=scheduler)
        self.link = Link(address.strip(), getattr(scheduler, "security", None))
        # A client or a cluster that nobody holds may shut its workers down.
        self._given = scheduler
        self.close = weakref.finalize(self, self.link.close)

    def run(
        self, job: Job, batch: Batch[T], start: int = 0
    ) -> Generator[T | InputError, None, None]:
        run = _Run(self.link, job, batch, start)
        try:
            for place in range(start, len(batch.units)):
                yield run.outcome(place)
        finally:
            for future in run.flying:
                future.cancel()


def _rows_of(piece: object) -> int:
    return len(piece) if isinstance(piece, Input) else 0


class _Run(Generic[T]):
    """One batch under way. Its units are known by their places."""

    def __init__(self, link: Link, job: Job, batch: Batch[T], start: int) -> None:
        self._link, self._job, self._batch, self._done = link, job, batch, start
        self.flying: dict[Future[bytes], list[int]] = {}
        self._waiting = list(range(start, len(batch.units)))  # A heap.
        self._outcomes: dict[int, T | InputError] = {}
        self._size = 1
        self._name = uuid.uuid4().hex
        self._asked: Future[dict[str, News | None]] | None = None
        self._worker: str | None = None
        self._pieces: plain.Pieces = {}
        self._common: bytes | str | None = None
        self._rows, self._heard_at = 0, time.monotonic()

    def outcome(self, place: int) -> T | InputError:
        self._report()
        while place not in self._outcomes:
            self._send()
            if self.flying:
                self._receive()
            self._report()
        return self._outcomes.pop(place)

    def _send(self) -> None:
        threads = sum((self._link.threads or {}).values()) or 1
        # Few are in flight, and each ranks below the last, so another job's first go ahead.
        while self._waiting and len(self.flying) < TASKS_PER_THREAD * threads:
            size = min(self._size, max(len(self._waiting) // (TASKS_PER_THREAD * threads), 1))
            pieces: plain.Pieces = {}
            if units := self._next_units(size, pieces):
                is_first, common = self._common is None, self._shared()
                pieces |= self._pieces
                self._rows = max([self._rows, *map(_rows_of, pieces.values())])
                # It has had no part in the workers' loss, and is no burden here.
                if is_first and not self._link.threads and self._rows < FAR_ROWS:
                    raise GoneError
                self._link.check()
                task = Task(self._name, tuple(pieces), common, tuple(units.values()))
                future = self._link.submit(plain.dumps(task), pieces, -len(self.flying))
                self.flying[future] = list(units)

    def _next_units(self, size: int, pieces: plain.Pieces) -> dict[int, bytes]:
        """Those that are in the cache, or refused at sight, need no journey."""
        units: dict[int, bytes] = {}
        while self._waiting and len(units) < size:
            place = heapq.heappop(self._waiting)
            try:
                key = self._batch.key(place)
                if key and (known := self._job.cache.get(key)) is not None:
                    self._settle(place, known)
                else:
                    units[place] = plain.dumps(self._batch.units[place], pieces)
            except InputError as error:
                self._settle(place, error)
        return units

    def _shared(self) -> bytes | str:
        """What all units have in common, or where that is large, its key among the pieces."""
        if self._common is None:
            batch = self._batch
            self._common = plain.dumps((batch.work, batch.shared, batch.small), self._pieces)
            if len(written := self._common) > _SMALL_BYTES:
                self._common = content_key(np.frombuffer(written, np.uint8))
                self._pieces[self._common] = written
        return self._common

    def _receive(self) -> None:
        self._link.check()
        with turns.resting():
            landed = wait(self.flying, _POLL_SECONDS, FIRST_COMPLETED).done
        if landed:
            self._heard_at = time.monotonic()
        elif self._is_crowded_out():
            raise CrowdedError
        for future in landed:
            places = self.flying.pop(future)
            outcomes, seconds = plain.loads(future.result())
            for place, outcome in zip(places, outcomes, strict=False):
                if not isinstance(outcome, InputError) and (key := self._batch.key(place)):
                    self._job.cache.set(key, outcome)
                self._settle(place, outcome)
            for place in places[len(outcomes) :]:
                heapq.heappush(self._waiting, place)
            growth = min(_TASK_SECONDS / max(seconds, 1e-6), _GROWTH)
            self._size = min(max(int(growth * len(outcomes)), 1), _MOST_UNITS)

    def _is_crowded_out(self) -> bool:
        """Dask cannot interrupt a task, and another visitor's t-SNE must not freeze a slider."""
        threads = sum((self._link.threads or {}).values())
        is_full = 0 < threads <= self._link.tasks - len(self.flying)
        is_late = time.monotonic() - self._heard_at > CROWDED_SECONDS
        return is_full and is_late and self._rows < FAR_ROWS

    def _settle(self, place: int, outcome: T | InputError) -> None:
        self._outcomes[place] = outcome
        self._done += 1

    def _report(self) -> None:
        if self._link.threads == {} and self.flying:
            self._job.report(WAITING)
        elif self._batch.text:
            self._batch.report(self._job, self._done)
        elif self._worker is None:
            self._job.report(WAITING)
        if not self._batch.text and self.flying:
            self._relay()

    def _relay(self) -> None:
        """A lone unit's own progress and frames."""
        self._job.check()
        if self._asked and not self._asked.done():
            return
        answers = self._asked.result() if self._asked else {}
        self._worker, news = next(((it, n) for it, n in answers.items() if n), (None, News()))
        if news.progress:
            self._job.report(news.progress.text, news.progress.share)
        if news.frame is not None:
            self._job.preview(news.frame)
        self._asked = self._link.news(self._name, self._worker)
