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
from typing import Any, TypeVar

from clusterdeck.engine.batches import GoneError
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.remote import versions
from clusterdeck.engine.remote.plain import Pieces
from clusterdeck.engine.remote.shelf import Shelf
from clusterdeck.engine.remote.worker import News, news_of

T = TypeVar("T")

NO_DASK = Problem("A scheduler needs Dask. Install it with: pip install 'clusterdeck[dask]'")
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

CONNECT_SECONDS = 4.0
# A scheduler that is silent for this long counts as lost.
_SILENT_SECONDS = 10.0
_WATCH_SECONDS = 0.5
_ATTEMPTS = 4
_THREAD = "clusterdeck-scheduler"
_log = logging.getLogger(__name__)


def _is_from_elsewhere(record: logging.LogRecord) -> bool:
    """Dask's client logs a lost scheduler as tracebacks. `Link` says it in a line."""
    return record.threadName != _THREAD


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
        # By worker. Empty while there is none, or no scheduler.
        self.threads: dict[str, int] = {}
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

    def news(self, name: str, worker: str | None) -> Future[dict[str, News | None]]:
        """What this worker, or else each, knows of a task."""

        async def ask() -> Any:
            asked = [worker] if worker in self.threads else None
            with contextlib.suppress(OSError):
                return await self._client.run(news_of, name, workers=asked, on_error="ignore")
            return {}

        return self._start(ask())

    def close(self) -> None:
        self.threads = {}
        closing = self._start(self._end())
        closing.add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._loop.stop))
        with contextlib.suppress(TimeoutError):
            closing.result(CONNECT_SECONDS)

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _join(self) -> None:
        try:
            await self._connect()
            asked = self._client.run(self._guarded, on_error="ignore")
            answers = await asyncio.wait_for(asked, 6 * _SILENT_SECONDS)
            self.threads = await self._ask(self._client.nthreads)
        except Exception as error:  # What answers may be no scheduler, and say anything.
            raise UNREACHABLE.error(address=self.address) from error
        for worker, theirs, _ in answers.values():
            if refusal := versions.refusal(worker, theirs):
                raise refusal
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

    async def _ask(self, question: Callable[[], Any]) -> Any:
        if self._client.status != "running":
            raise ConnectionError
        return await asyncio.wait_for(question(), _SILENT_SECONDS)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            self._shelf.tidy(time.monotonic())
            try:
                self._note(await self._ask(self._client.nthreads), "has no workers left")
            except Exception:
                self._note({}, "does not answer")
                await self._disconnect()
                with contextlib.suppress(Exception):
                    await self._connect()

    def _note(self, threads: dict[str, int], trouble: str) -> None:
        if bool(threads) != bool(self.threads):
            said = "is back." if threads else f"{trouble}. Work goes on here until it is back."
            _log.warning("The Dask scheduler at %s %s", self.address, said)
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
            if refusal := versions.refusal(worker, theirs):
                raise refusal
            return bytes(done)
        self._check()
        raise WORKERS_DIED.error()

    async def _attempt(self, task: bytes, pieces: Pieces, priority: int) -> Any:
        self._check()
        # Left to itself, Dask would heap the tasks on the one worker that was sent the data.
        worker = min(sorted(self.threads), key=lambda it: self._load[it] / self.threads[it])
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
                    return await future
                finally:
                    future.release()
        finally:
            self._load -= Counter([worker])

    def _check(self) -> None:
        if self._client.status != "running":
            self._note({}, "does not answer")
        if not self.threads:
            raise GoneError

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
