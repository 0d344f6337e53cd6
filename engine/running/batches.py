"""Independent units of work, done here or by the job's executor with the same results."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.blas import one_blas_thread
from clusterdeck.engine.running.jobs import Job, stage_key
from clusterdeck.engine.running.parallel import in_waves

T = TypeVar("T")

# A fit of fewer rows is over too soon to be worth its journey.
FAR_ROWS = 5000


class GoneError(Exception):
    """The executor cannot be reached for now."""


class CrowdedError(Exception):
    """Long work of others holds the executor up, and this batch is small enough to do here."""


@dataclass(frozen=True)
class Batch(Generic[T]):
    """`work(job, unit, *shared)` for each unit. `work` is a function of a module, or a stage."""

    # The progress, where {number} and {total} count units. Empty shows a lone unit's own.
    text: str
    work: Callable[..., T]
    units: Sequence[Any]
    shared: tuple[Any, ...] = ()
    # Small ones run side by side, each with a cache that is then dropped. Others share indexes.
    small: bool = False
    # What stands for the result of a unit that raises `InputError`. Without it, that is raised.
    refused: Callable[[InputError], T] | None = None

    def report(self, job: Job, done: int) -> None:
        total = len(self.units)
        job.report(self.text.format(number=min(done + 1, total), total=total), done / total)

    def key(self, place: int) -> str | None:
        """Where a stage's result is cached."""
        is_stage = hasattr(self.work, "__wrapped__")
        return stage_key(self.work, self.units[place], *self.shared) if is_stage else None


class Executor(Protocol):
    def run(
        self, job: Job, batch: Batch[T], start: int = 0
    ) -> Generator[T | InputError, None, None]:
        """From unit `start` on and in order, each one's result or the error that refuses it."""


class Local:
    def run(
        self, job: Job, batch: Batch[T], start: int = 0
    ) -> Generator[T | InputError, None, None]:
        places = range(start, len(batch.units))
        if batch.small:
            yield from self._abreast(job, batch, places)
            return
        # The progress of the whole is the one to show, not that of each unit.
        quiet = replace(job, on_progress=lambda _: None, on_frame=lambda _: None, executor=None)
        for place in places:
            batch.report(job, place)
            yield outcome(batch.work, quiet, batch.units[place], *batch.shared)

    def _abreast(self, job: Job, batch: Batch[T], places: range) -> list[T | InputError]:
        done: dict[int, T | InputError] = {}

        def run(place: int) -> None:
            own = Job(is_cancelled=job.is_unwanted)
            done[place] = outcome(batch.work, own, batch.units[place], *batch.shared)

        with one_blas_thread():
            in_waves(job, batch.text, run, places)
        return [done[place] for place in places]


def outcome(work: Callable[..., T], job: Job, *args: object) -> T | InputError:
    try:
        return work(job, *args)
    except InputError as error:
        return error


def each(job: Job, batch: Batch[T]) -> Iterator[T]:
    """The results in order, as they come. What a lost executor leaves undone is done here."""
    done = 0
    for executor in filter(None, [job.executor, Local()]):
        if done == len(batch.units):
            return
        with (
            contextlib.suppress(GoneError, CrowdedError),
            contextlib.closing(executor.run(job, batch, done)) as run,
        ):
            for result in run:
                if isinstance(result, InputError):
                    if batch.refused is None:
                        raise result
                    result = batch.refused(result)
                done += 1
                yield result


def aside(
    job: Job, text: str, work: Callable[..., T], units: Sequence[Any], *shared: object
) -> list[T]:
    """The results of a batch of small units."""
    return list(each(job, Batch(text, work, units, shared, small=True)))


def whole(job: Job, fit: Callable[..., T], data: Sized, *settings: object) -> T:
    """The stage `fit(job, data, *settings)`: on large data by the executor, with its frames."""

    def afar(executor: Executor) -> T:
        (result,) = executor.run(job, Batch("", fit, [data], settings))
        if isinstance(result, InputError):
            raise result
        return result

    if (executor := job.executor) and len(data) >= FAR_ROWS:
        with contextlib.suppress(GoneError):
            return job.cached(stage_key(fit, data, *settings), lambda: afar(executor))
    return fit(job, data, *settings)
