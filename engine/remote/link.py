"""The connection to a scheduler, on a thread of its own, so that no job hangs on the network."""

import asyncio
import contextlib
import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from functools import partial
from typing import Any, TypeVar

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.remote import versions
from clusterdeck.engine.remote.plain import Pieces
from clusterdeck.engine.remote.shelf import Shelf, detached
from clusterdeck.engine.remote.worker import News, news_of
from clusterdeck.engine.running.batches import GoneError

T = TypeVar("T")

NO_DASK = Problem("A scheduler needs Dask. Install it with: pip install 'dask[distributed]'")
UNREACHABLE = Problem(
    "No Dask scheduler answers at {address}. Check that it runs, and give its address as it prints "
    "it, such as tcp://10.0.0.5:8786."
)
NO_WORKERS = Problem(
    "The Dask scheduler at {address} has no workers. Start some with: dask worker {address}"
)
WORKERS_DIED = Problem(
    "Dask workers died several times over this work, perhaps for lack of memory. Give them more, "
    "or use fewer rows."
)
WORK_FAILED = Problem("A Dask worker failed: {reason}. Check its disk and its log.")
WORKERS_GONE = Problem(
    "The Dask cluster has lost all its workers, perhaps for lack of memory. Start some again, or "
    "leave out the scheduler."
)

CONNECT_SECONDS = 4.0
# How long work waits for Dask to start its dead workers again.
RESTART_SECONDS = 30.0
# A scheduler that is silent for this long counts as lost.
_SILENT_SECONDS = 10.0
# A new worker has much to import before it answers.
_START_SECONDS = 60.0
_WATCH_SECONDS = 0.5
_ATTEMPTS = 4
_THREAD = "clusterdeck-scheduler"
_log = logging.getLogger(__name__)


def _is_from_elsewhere(record: logging.LogRecord) -> bool:
    """Dask's client logs a lost scheduler as tracebacks. `Link` says it in a line."""
    return record.threadName != _THREAD


def _state(threads: dict[str, int] | None) -> str:
    if threads is None:
        return "does not answer. Work goes on here until it is back."
    return "is back." if threads else "has no workers."


class Link:
    """`submit` and `news` give futures. Cancelling one cancels its task."""

    def __init__(self, address: str, security: object) -> None:
        try:
            import distributed
        except ImportError as error:
            raise NO_DASK.error() from error

        logging.getLogger("distributed.client").addFilter(_is_from_elsewhere)
        self._dask: Any = distributed
        self._client: Any = None
        self.address, self._security = address, security
        # By worker. None while the scheduler does not answer.
        self.threads: dict[str, int] | None = None
        self._changed_at = time.monotonic()
        self._shelf = Shelf()
        self._load: Counter[str] = Counter()
        self._guarded = versions.guarded()
        self._watching: Future[None] | None = None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name=_THREAD, daemon=True).start()
        try:
            self._start(self._join()).result()
        except BaseException:
            self.close()
            raise
        self._watching = self._start(self._watch())

    def submit(self, task: bytes, pieces: Pieces, priority: int) -> Future[bytes]:
        return self._start(self._do(task, pieces, priority))

    @property
    def tasks(self) -> int:
        """Those of all jobs that are running or waiting for a thread."""
        return sum(list(self._load.values()))

    def check(self) -> None:
        """Raise if tasks wait in vain.

        Work may be what killed the workers, so only the loss of the scheduler hands it back.
        """
        if (threads := self.threads) is None:
            raise GoneError
        if not threads and time.monotonic() - self._changed_at > RESTART_SECONDS:
            raise WORKERS_GONE.error()

    def news(self, name: str, worker: str | None) -> Future[dict[str, News | None]]:
        """What this worker, or else each, knows of a task."""

        async def ask() -> Any:
            asked = [worker] if worker in (self.threads or ()) else None
            with contextlib.suppress(OSError):
                return await self._client.run(news_of, name, workers=asked, on_error="ignore")
            return {}

        return self._start(ask())

    def close(self) -> None:
        self.threads = None
        closing = self._start(self._end())
        closing.add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._loop.stop))
        with contextlib.suppress(TimeoutError):
            closing.result(CONNECT_SECONDS)

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _join(self) -> None:
        try:
            await self._connect()
            versions.check_python(await self._ask(self._client.get_versions, _START_SECONDS))
            ask_all = partial(self._client.run, self._guarded, on_error="ignore")
            answers = await self._ask(ask_all, _START_SECONDS)
            self.threads = await self._ask(self._client.nthreads)
        except InputError:
            raise
        except Exception as error:  # What answers may be no scheduler, and say anything.
            raise UNREACHABLE.error(address=self.address) from error
        for worker, theirs, _ in answers.values():
            versions.check(worker, theirs)
        if not self.threads:
            raise NO_WORKERS.error(address=self.address)

    async def _connect(self) -> None:
        self._client = self._dask.Client(
            self.address,
            security=self._security,
            timeout=CONNECT_SECONDS,
            name="clusterdeck",
            asynchronous=True,
            set_as_default=False,
        )
        await asyncio.wait_for(self._client, 2 * CONNECT_SECONDS)

    async def _ask(self, question: Callable[[], Any], seconds: float = _SILENT_SECONDS) -> Any:
        if self._client.status != "running":
            raise ConnectionError
        return await asyncio.wait_for(question(), seconds)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            self._shelf.tidy(time.monotonic())
            try:
                self._note(await self._ask(self._client.nthreads))
            except Exception:
                self._note(None)
                await self._disconnect()
                with contextlib.suppress(Exception):
                    await self._connect()

    def _note(self, threads: dict[str, int] | None) -> None:
        if (state := _state(threads)) != _state(self.threads):
            self._changed_at = time.monotonic()
            _log.warning("The Dask scheduler at %s %s", self.address, state)
        self.threads = threads

    async def _do(self, task: bytes, pieces: Pieces, priority: int) -> bytes:
        """Dask repeats a dead worker's task, but not if the data died with it."""
        for _ in range(_ATTEMPTS):
            try:
                worker, theirs, done = await self._attempt(task, pieces, priority)
            except self._dask.KilledWorker as error:
                raise WORKERS_DIED.error() from error
            except (CancelledError, OSError, self._dask.client.ClosedClientError):
                await asyncio.sleep(_WATCH_SECONDS)
                continue
            versions.check(worker, theirs)
            return bytes(done)
        if self._client.status != "running":
            raise GoneError
        raise WORKERS_DIED.error()

    async def _attempt(self, task: bytes, pieces: Pieces, priority: int) -> Any:
        while not (threads := self.threads):
            await asyncio.sleep(_WATCH_SECONDS)
        # Left to itself, Dask would heap the tasks on the one worker that was sent the data.
        worker = min(sorted(threads), key=lambda it: self._load[it] / threads[it])
        self._load[worker] += 1
        try:
            async with self._shelf.lend(self._client, pieces) as sent:
                future = self._client.submit(
                    self._guarded,
                    task,
                    *sent,
                    key=f"clusterdeck-{uuid.uuid4().hex}",
                    priority=priority,
                    workers=[worker],
                    allow_other_workers=True,
                )
                try:
                    # Dask fetches all jobs' results in one request. Cancelled, that would fail the
                    # other jobs, and stay in the client to fail every later one.
                    return await asyncio.shield(detached(future))
                except OSError as error:
                    if future.status == "error":  # The work's own, and no lost connection.
                        raise WORK_FAILED.error(reason=error) from error
                    raise
                finally:
                    future.release()
        finally:
            self._load -= Counter([worker])

    async def _disconnect(self) -> None:
        self._shelf.clear()
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self._client.close(), CONNECT_SECONDS)

    async def _end(self) -> None:
        if self._watching:
            self._watching.cancel()
        await self._disconnect()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)
