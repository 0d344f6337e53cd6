"""Batches of work on a Dask cluster. Dask is imported only once a scheduler is given."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clusterdeck.engine.running.batches import Executor


def connect(scheduler: object) -> "Executor | None":
    """The executor for a Dask scheduler's address, client or cluster, if one is given."""
    if scheduler is None:
        return None
    from clusterdeck.engine.remote.scheduler import Scheduler

    return Scheduler(scheduler)
