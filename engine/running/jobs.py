"""A job is one request's work: it caches its stages, reports progress and can be cancelled."""

import functools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.running import turns
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.cache import Cache, MemoryCache, content_key, source_key
from clusterdeck.engine.running.queueing import Turn

if TYPE_CHECKING:
    from clusterdeck.engine.running.batches import Executor

P = ParamSpec("P")
T = TypeVar("T")

_ENGINE = Path(__file__).parents[1]
_RELAY_SECONDS = 0.03


class CancelledError(Exception):
    """Nobody wants this job's result any more."""


@dataclass(frozen=True, slots=True)
class Progress:
    text: str
    share: float | None = None


@dataclass(eq=False)
class Flight:
    """A stage being computed by `owner`, which other jobs wait for instead of repeating it."""

    owner: "Job"
    waiters: set["Job"] = field(default_factory=set)
    turn: Turn | None = field(default_factory=turns.current)
    began: float = field(default_factory=time.time)
    # Held until it lands. An `Event` takes longer to make than many a stage does to compute.
    _under_way: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self._under_way.acquire()

    def land(self) -> None:
        self._under_way.release()

    def lands_within(self, seconds: float) -> bool:
        if landed := self._under_way.acquire(timeout=seconds):
            self._under_way.release()
        return landed


class _OvertakenError(CancelledError):
    """Another process began the stage with this address first."""


# By the id of their cache, and their key. The second table is filled from other server processes.
flights: dict[tuple[int, str], Flight] = {}
flights_elsewhere: dict[tuple[int, str], Flight] = {}


@dataclass(eq=False)
class Job:
    cache: Cache = field(default_factory=MemoryCache)
    on_progress: Callable[[Progress], None] = lambda _: None
    on_frame: Callable[[Matrix], None] = lambda _: None
    is_cancelled: Callable[[], bool] = lambda: False
    # Where batches of independent work go. None is this process.
    executor: "Executor | None" = None
    progress: Progress | None = None
    frame: Matrix | None = None
    _owned: dict[tuple[int, str], Flight] = field(default_factory=dict)

    def is_unwanted(self) -> bool:
        """Cancelled, and no other job waits for a stage of this one.

        That is what lets a drag replace its request many times over one index build.
        """
        return self.is_cancelled() and not any(f.waiters for f in self._owned.copy().values())

    def check(self) -> None:
        """Let other jobs go first if it is their turn, and raise if this one is unwanted."""
        if self.is_unwanted() or (turns.give_way() and self.is_unwanted()):
            raise CancelledError
        for address in self._owned.copy() if flights_elsewhere else ():
            if address in flights_elsewhere:
                raise _OvertakenError(address)

    def report(self, text: str, share: float | None = None) -> None:
        """Say what is being done and how much of it, and stop here if cancelled."""
        self.check()
        self.progress = Progress(text, share)
        self.on_progress(self.progress)

    def preview(self, coordinates: Matrix) -> None:
        """Offer a map that is still converging. The job keeps the array: pass a copy."""
        self.frame = coordinates
        self.on_frame(coordinates)

    def cached(self, key: str, compute: Callable[[], T]) -> T:
        """The value under `key`. Jobs that ask for it at the same moment compute it once."""
        address = id(self.cache), key
        while True:
            value: T | None = self.cache.get(key)
            if value is not None:
                return value
            self.check()
            flight = flights_elsewhere.get(address) or flights.setdefault(address, Flight(self))
            if flight.owner is not self:
                self._wait_for(flight)
                continue
            self._owned[address] = flight
            try:
                # The previous owner may have landed between the look-up and the claim.
                value = self.cache.get(key)
                if value is None:
                    with one_blas_thread():
                        value = compute()
                    self.cache.set(key, value)
                return value
            except _OvertakenError as error:
                if error.args != (address,):
                    raise
            finally:
                del self._owned[address], flights[address]
                flight.land()

    def _wait_for(self, flight: Flight) -> None:
        flight.waiters.add(self)
        try:
            with turns.resting(behind=flight.turn):
                while not flight.lands_within(_RELAY_SECONDS):
                    self.check()
                    progress, frame = flight.owner.progress, flight.owner.frame
                    if progress is not None:
                        self.report(progress.text, progress.share)
                    if frame is not None and frame is not self.frame:
                        self.preview(frame)
        finally:
            flight.waiters.discard(self)


def stage(compute: Callable[Concatenate[Job, P], T]) -> Callable[Concatenate[Job, P], T]:
    """Cache `compute(job, ...)` under its name, its other arguments and the code version.

    Arguments are plain values or have a `key`. The result must not be None.
    """

    @functools.wraps(compute)
    def cached(job: Job, /, *args: Any, **kwargs: Any) -> T:
        named = chain.from_iterable(sorted(kwargs.items())) if kwargs else ()
        return job.cached(stage_key(compute, *args, *named), lambda: compute(job, *args, **kwargs))

    return cached


def stage_key(compute: Callable[..., object], *args: object) -> str:
    return content_key(_code_key(compute.__module__, compute.__qualname__), *args)


@functools.cache
def _code_key(module: str, name: str) -> str:
    return content_key(source_key(_ENGINE), module, name)
