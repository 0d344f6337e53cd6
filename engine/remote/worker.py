"""What runs on a Dask worker."""

import contextlib
import multiprocessing
import threading
import time
import weakref
from dataclasses import dataclass
from typing import Any

from clusterdeck.engine.arrays import Array, Matrix
from clusterdeck.engine.remote import plain
from clusterdeck.engine.running.batches import outcome
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.cache import DEFAULT_BYTES, MemoryCache
from clusterdeck.engine.running.jobs import CancelledError, Job, Progress
from clusterdeck.engine.running.parallel import at_most

# Data and indexes that are unused for this long leave the cluster.
IDLE_SECONDS = 600
# A task begins no further unit after this long, so that other jobs get their turn.
_TURN_SECONDS = 0.5
# Of a worker's memory limit. Dask cannot spill the cache, and pauses a worker that is nearly full.
_CACHE_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Task:
    """Some units of a batch. The keys of the pieces of data are in the order in which they come."""

    batch: str
    pieces: tuple[str, ...]
    # The work, what its units share and whether they are small; or the key of that.
    common: bytes | str
    units: tuple[bytes, ...]


@dataclass(slots=True)
class News:
    progress: Progress | None = None
    frame: Matrix | None = None


_lock = threading.Lock()
_cache: MemoryCache | None = None
_forgetting: threading.Timer | None = None
_opened: dict[int, object] = {}
_news: dict[str, News] = {}


def do(written: bytes, *pieces: Array) -> bytes:
    """The outcomes of the task's first units or all, and the seconds that they took."""
    from distributed import get_worker

    worker: Any = get_worker()
    task, news = plain.loads(written), News()
    state = worker.state.tasks[worker.get_current_task()]
    # Dask marks its workers as daemons, which may not start UMAP's process. That one ends with us.
    multiprocessing.current_process().daemon = False
    data = dict(zip(task.pieces, map(_open, pieces), strict=True))
    work, shared, is_small = plain.loads(data.get(task.common, task.common), data)
    cache = _kept(worker.memory_manager.memory_limit)
    outcomes, start, _news[task.batch] = [], time.monotonic(), news
    try:
        with contextlib.suppress(CancelledError), one_blas_thread():
            for unit in task.units:
                job = Job(
                    MemoryCache() if is_small else cache,
                    lambda progress: setattr(news, "progress", progress),
                    lambda frame: setattr(news, "frame", frame),
                    # Dask cannot stop a thread. It only notes that nobody wants the task.
                    lambda: state.state == "cancelled",
                )
                job.check()
                with at_most(max(worker.state.nthreads // max(len(worker.state.executing), 1), 1)):
                    outcomes.append(outcome(work, job, plain.loads(unit, data), *shared))
                if time.monotonic() - start > _TURN_SECONDS:
                    break
    finally:
        _news.pop(task.batch, None)
    return plain.dumps((outcomes, time.monotonic() - start))


def news_of(batch: str) -> News | None:
    """The latest of the batch of this name, if it runs here. A frame is handed out once."""
    if (news := _news.get(batch)) is None:
        return None
    frame, news.frame = news.frame, None
    return News(news.progress, frame)


def _open(piece: Array) -> Any:
    """Read once, and kept for as long as Dask keeps the bytes."""
    with _lock:
        if id(piece) not in _opened:
            _opened[id(piece)] = plain.loads(piece.tobytes())
            weakref.finalize(piece, _opened.pop, id(piece))
        return _opened[id(piece)]


def _kept(memory_limit: int | None) -> MemoryCache:
    """The cache of this process. Its indexes hold data, so it goes when it is long unused."""
    global _cache, _forgetting
    with _lock:
        if _forgetting:
            _forgetting.cancel()
        _forgetting = threading.Timer(IDLE_SECONDS, _forget)
        _forgetting.daemon = True
        _forgetting.start()
        _cache = _cache or MemoryCache(int(_CACHE_SHARE * (memory_limit or 0)) or DEFAULT_BYTES)
        return _cache


def _forget() -> None:
    global _cache
    with _lock:
        _cache = None
