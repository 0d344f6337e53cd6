"""A drawing's work on a Dask cluster, whose troubles the page shows."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

from markupsafe import escape

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.batches import Batch, Executor, GoneError
from clusterdeck.engine.running.jobs import Job
from clusterdeck.pages.view import Screen

T = TypeVar("T")

NOTE = "far-note"
DONE_HERE = "The Dask cluster is not available, so the server has to compute this itself."


@dataclass(frozen=True)
class Reported:
    """Verdicts and strips follow a finished picture, which can no longer fail with a message."""

    executor: Executor
    screen: Screen

    def __post_init__(self) -> None:
        self.screen.put("html", NOTE, "")

    def run(
        self, job: Job, batch: Batch[T], start: int = 0
    ) -> Generator[T | InputError, None, None]:
        try:
            yield from self.executor.run(job, batch, start)
        except (GoneError, InputError) as error:
            self.screen.put("html", NOTE, escape(str(error) or DONE_HERE))
            self.screen.ready()
            raise
