"""Parallel work that shows progress and can be cancelled."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from clusterdeck.engine.jobs import Job
from clusterdeck.engine.parallel import CORES, blocks, spread

Task = TypeVar("Task")


def in_waves(job: Job, text: str, work: Callable[[Task], None], tasks: Sequence[Task]) -> None:
    """Spread a few tasks at a time over the cores, and report in between."""
    for start, stop in blocks(len(tasks), 4 * CORES):
        job.report(text, start / len(tasks))
        spread(work, tasks[start:stop])
