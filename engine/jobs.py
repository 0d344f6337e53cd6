"""A job is one request's work: it caches its stages, reports progress and can be cancelled."""

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.cache import Cache, MemoryCache, content_key, source_key

if TYPE_CHECKING:
    from clusterdeck.engine.batches import Executor

P = ParamSpec("P")
T = TypeVar("T")

_ENGINE = Path(__file__).parent
_RELAY_SECONDS = 0.03


class CancelledError(Exception):
    """Nobody wants this job's result any more."""


@dataclass(frozen=True, slots=True)
class Progress:
    text: str
    share: float | None = None


@dataclass(eq=False)
class _Flight:
    """A stage being computed by `owner`, which other jobs wait for instead of repeating it."""

    owner: "Job"
    waiters: set["Job"] = field(default_factory=set)
    landed: threading.Event = field(default_factory=threading.Event)


_flights: dict[tuple[int, str], _Flight] = {}


@dataclass(eq=False)
class Job:
    cache: Cache = field(default_factory=MemoryCache)
    on_progress: Callable[[Progress], None] = lambda _: None
    on_frame: Callable[[Matrix], None] = lambda _: None
    is_cancelled: Callable[[], bool] = lambda: False
    # Where batches of independent work go. None is this process.
    executor: "Executor | None" = None
    _progress: Progress | None = None
    _frame: Matrix | None = None
    _owned: list[_Flight] = field(default_factory=list)

    def check(self) -> None:
        """Raise if cancelled. A stage that another job waits for goes on regardless.

        That is what lets a drag replace its request many times over one index build.
        """
        if self.is_cancelled() and not any(flight.waiters for flight in self._owned):
            raise CancelledError

    def report(self, text: str, share: float | None = None) -> None:
        """Say what is being done and how much of it, and stop here if cancelled."""
        self.check()
        self._progress = Progress(text, share)
        self.on_progress(self._progress)

    def preview(self, coordinates: Matrix) -> None:
        """Offer a map that is still converging. The job keeps the array: pass a copy."""
        self._frame = coordinates
        self.on_frame(coordinates)

    def cached(self, key: str, compute: Callable[[], T]) -> T:
        """The value under `key`. Jobs that ask for it at the same moment compute it once."""
        address = id(self.cache), key
        while True:
            value: T | None = self.cache.get(key)
            if value is not None:
                return value
            self.check()
            flight = _flights.setdefault(address, _Flight(self))
            if flight.owner is not self:
                self._wait_for(flight)
                continue
            self._owned.append(flight)
            try:
                # The previous owner may have landed between the look-up and the claim.
                value = self.cache.get(key)
                if value is None:
                    value = compute()
                    self.cache.set(key, value)
                return value
            finally:
                self._owned.pop()
                del _flights[address]
                flight.landed.set()

    def _wait_for(self, flight: _Flight) -> None:
        flight.waiters.add(self)
        try:
            while not flight.landed.wait(_RELAY_SECONDS):
                self.check()
                progress, frame = flight.owner._progress, flight.owner._frame
                if progress is not None:
                    self.report(progress.text, progress.share)
                if frame is not None and frame is not self._frame:
                    self.preview(frame)
        finally:
            flight.waiters.discard(self)


def stage(compute: Callable[Concatenate[Job, P], T]) -> Callable[Concatenate[Job, P], T]:
    """Cache `compute(job, ...)` under its name, its other arguments and the code version.

    Arguments are plain values or have a `key`. The result must not be None.
    """

    @functools.wraps(compute)
    def cached(job: Job, /, *args: Any, **kwargs: Any) -> T:
        named = (part for pair in sorted(kwargs.items()) for part in pair)
        return job.cached(stage_key(compute, *args, *named), lambda: compute(job, *args, **kwargs))

    return cached


def stage_key(compute: Callable[..., object], *args: object) -> str:
    return content_key(source_key(_ENGINE), compute.__module__, compute.__qualname__, *args)
