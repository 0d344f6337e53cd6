"""A server's thread computes only while it has its turn in the queue.

Nothing can stop a thread from outside, so it gives way by itself: in `Job.check` and between the
tasks of `spread`. Outside `serving`, as in a script, these functions do nothing.
"""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from clusterdeck.engine.running.queueing import Level, Queue, Turn, Work

_REMIND_SECONDS = 0.05
_turn: ContextVar[Turn | None] = ContextVar("turn", default=None)


@contextlib.contextmanager
def serving(queue: Queue, work: Work) -> Iterator[None]:
    """Wait for a turn, and do this block as `work`."""
    turn = Turn(queue, work)
    try:
        with _holding(turn):
            queue.enter(turn)
            _wait(turn)
            yield
    finally:
        queue.forget(work)


@contextlib.contextmanager
def helping(lead: Turn) -> Iterator[Callable[[], bool]]:
    """Never waits. Gives what tells whether a core is spare for the work of `lead`."""
    turn = Turn(lead.queue, lead.work)
    with _holding(turn):
        has_core = turn.queue.enter_if_spare(turn)
        yield lambda: has_core and turn.queue.spare_cores(turn.work) >= 0


def current() -> Turn | None:
    return _turn.get()


def abandonment() -> Callable[[], bool]:
    """What tells whether this thread's work has been abandoned."""
    return turn.work.is_abandoned if (turn := _turn.get()) else lambda: False


def give_way() -> bool:
    """Wait here for as long as other work should go first, and say whether any did."""
    if (turn := _turn.get()) is None or not turn.queue.offer(turn):
        return False
    _wait(turn)
    return True


def demote(level: Level) -> None:
    """The rest of this thread's work is less urgent."""
    if turn := _turn.get():
        turn.work.level = max(turn.work.level, level)


@contextlib.contextmanager
def resting(behind: Turn | None = None) -> Iterator[None]:
    """This block only waits, so it needs no core. It may wait for the work of `behind`."""
    if (turn := _turn.get()) is None:
        yield
        return
    awaited_by = behind.work.awaited_by if behind and behind.work is not turn.work else []
    awaited_by.append(turn.work)
    turn.queue.leave(turn)
    before = _turn.set(None)
    try:
        yield
    finally:
        _turn.reset(before)
        awaited_by.remove(turn.work)
        turn.queue.enter(turn)
        _wait(turn)


@contextlib.contextmanager
def _holding(turn: Turn) -> Iterator[None]:
    before = _turn.set(turn)
    try:
        yield
    finally:
        _turn.reset(before)
        turn.queue.leave(turn)


def _wait(turn: Turn) -> None:
    while not turn.go.wait(_REMIND_SECONDS):
        turn.work.on_queued(turn.queue.clock() - turn.since)
        turn.queue.remind(turn)
    turn.work.on_queued(0)
