"""Each browser tab has one drawing under way, and its newest request wins.

A drawing has a thread of its own, computes when the queue gives it a turn, and pins its parts to
a board, from where its tab collects them.
"""

import contextlib
import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from cachetools import TTLCache

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running import turns
from clusterdeck.engine.running.cache import Cache, content_key
from clusterdeck.engine.running.jobs import CancelledError, Job, Progress
from clusterdeck.engine.running.parallel import CORES
from clusterdeck.engine.running.queueing import Level, Queue, Work
from clusterdeck.pages.view import Screen
from clusterdeck.web.door.refusals import RefusedError
from clusterdeck.web.drawings.part_json import part_json

# A replaced drawing runs on this long, so that its successor can join an index build.
_HANDOVER_SECONDS = 0.1
# How long the hand must rest before slow extras, such as scores, are computed.
_REST_SECONDS = 0.15
# And before the verdict and the slow strips, since a step that interrupts those is slower.
_IDLE_SECONDS = 0.9
# How long a finished main picture waits for the views beside it.
_COMPANION_SECONDS = 0.015
# A shorter wait in the queue is not worth a word.
_NOTICED_SECONDS = 0.3
# A tab that has stopped asking first loses its place, and much later its drawing: a browser lets a
# hidden tab ask only once a minute.
UNWATCHED_SECONDS, SILENT_SECONDS = 5, 90
# Of all boards, in characters. Each tab is charged a little more than its parts.
_BOARD_ROOM, _ROOM_PER_TAB = 2**27, 2**12
# Jobs under way or queued, of one visitor and of all. A request holds one of waitress's threads.
MOST = {"drawings": (64, 512), "requests": (8, 48)}

FAULT = (
    "This view could not be drawn because of a fault in clusterdeck. Your data is unchanged. "
    "The server's log has the details."
)
QUEUED = "Queued: the server is busy with other work"
TOO_MUCH = "Too much of your work is under way. Close some tabs, or try again when it is done."
QUEUE_FULL = "The server's queue is full. Try again in a moment."
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Part:
    digest: str
    json: str


@dataclass(frozen=True, slots=True)
class Board:
    serial: int
    parts: Mapping[str, Part] = field(default_factory=dict)
    state: Literal["working", "done", "failed", "lost"] = "working"
    # What is being done, or why it failed.
    text: str = ""
    share: float | None = None
    # For so many seconds there is no use in collecting.
    quiet: float = 0.0


class Tabs:
    def __init__(
        self, cache: Cache, cores: int = CORES, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._cache, self.clock = cache, clock
        self.queue = Queue(cores, clock)
        self._threads = ThreadPoolExecutor(MOST["drawings"][1], thread_name_prefix="drawing")
        self._lock = threading.Lock()
        self._tabs: TTLCache[str, _Entry] = TTLCache(_BOARD_ROOM, SILENT_SECONDS, clock, _room)
        self._admitted = {kind: Counter[str]() for kind in MOST}
        self.is_closed = False

    def draw(
        self,
        tab: str,
        serial: int,
        work: Callable[[Job, Screen], None],
        patience: float,
        visitor: str = "",
    ) -> Board:
        """Start a drawing, and wait up to `patience` seconds for its main picture."""
        self.cancel_before(tab, serial)
        self._admit("drawings", visitor)
        with self._lock:
            own, before = self._tabs.get(tab) or (_Tab(serial), None)
            own.asked = min(own.asked, self.clock())
            drawing = _Drawing(self, own, serial)
            # A request may be overtaken by a later one, or be sent twice.
            newest, other = (drawing, before) if serial == own.serial else (before, drawing)
            if other:
                other.outdate()
            self._keep(tab, own, newest)

        def run() -> None:
            try:
                drawing.run(work, self._cache, visitor)
            finally:
                self._dismiss("drawings", visitor)

        self._threads.submit(run)
        if drawing.has_picture.wait(patience):
            drawing.at_rest.wait(_COMPANION_SECONDS)
        self.board(tab, serial)  # Charges it for its parts.
        return drawing.news()

    def board(self, tab: str, serial: int) -> Board:
        """Asking for it is also the tab's sign of life."""
        with self._lock:
            own, drawing = self._tabs.get(tab) or (_Tab(), None)
            if drawing is None or own.serial != serial:
                return Board(serial, state="lost")
            self._keep(tab, own, drawing)
            return drawing.news()

    def cancel_before(self, tab: str, serial: int) -> None:
        with self._lock:
            own, drawing = self._tabs.get(tab) or (_Tab(), None)
            if serial > own.serial:
                own.serial = serial
                if drawing:
                    drawing.outdate()
                self._keep(tab, own, None)

    @contextlib.contextmanager
    def turn(self, visitor: str, has_left: Callable[[], bool]) -> Iterator[None]:
        """For a request that computes in its own thread."""
        self._admit("requests", visitor)
        try:
            with turns.serving(self.queue, Work(visitor, lambda: self.is_closed or has_left())):
                yield
        finally:
            self._dismiss("requests", visitor)

    def close(self) -> None:
        self.is_closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _keep(self, tab: str, own: "_Tab", drawing: "_Drawing | None") -> None:
        own.seen = self.clock()
        self._tabs[tab] = own, drawing

    def _admit(self, kind: str, visitor: str) -> None:
        (each, in_all), admitted = MOST[kind], self._admitted[kind]
        with self._lock:
            if admitted[visitor] >= each:
                raise RefusedError(429, TOO_MUCH)
            if admitted.total() >= in_all or self.is_closed:
                raise RefusedError(503, QUEUE_FULL)
            admitted[visitor] += 1

    def _dismiss(self, kind: str, visitor: str) -> None:
        with self._lock:
            self._admitted[kind] -= Counter([visitor])


@dataclass(eq=False)
class _Tab:
    serial: int = -1
    seen: float = 0.0
    # Since when it has waited for a picture. If each step went to the back of a long queue, a
    # moving hand would never get one.
    asked: float = math.inf


# The tab does not point to its drawing, so that a dropped board is freed at once.
_Entry = tuple[_Tab, "_Drawing | None"]


def _room(entry: _Entry) -> int:
    parts = entry[1].board.parts.values() if entry[1] else ()
    return min(_ROOM_PER_TAB + sum(len(part.json) for part in parts), _BOARD_ROOM // 8)


class _Drawing(Screen):
    def __init__(self, tabs: Tabs, tab: _Tab, serial: int) -> None:
        self._tabs, self._tab = tabs, tab
        self._parts: dict[str, Part] = {}
        self.board = Board(serial)
        self.has_picture, self.at_rest = threading.Event(), threading.Event()
        self._outdated, self._outdated_at = threading.Event(), -math.inf
        self._waited, self._asleep_until, self._idle_seconds = 0.0, 0.0, _IDLE_SECONDS

    def run(self, work: Callable[[Job, Screen], None], cache: Cache, visitor: str) -> None:
        job = Job(cache, self._report, is_cancelled=self.is_cancelled)
        queued = Work(visitor, job.is_unwanted, self._is_watched, self._note_wait, self._tab.asked)
        with turns.serving(self._tabs.queue, queued):
            try:
                job.check()
                work(job, self)
                self.finish()
            except CancelledError:
                self._end("lost")
            except InputError as error:
                self._end("failed", str(error))
            except Exception:
                # At exit, Python's thread pools refuse what a closed server still hands them.
                if not self._tabs.is_closed:
                    _log.exception("A view could not be drawn")
                self._end("failed", FAULT)

    def news(self) -> Board:
        # The longer the queue, the less time the server has for answering in vain.
        quiet = max(self._asleep_until - self._tabs.clock(), min(self._waited, _NOTICED_SECONDS))
        board = replace(self.board, quiet=quiet)
        is_told = self._waited >= _NOTICED_SECONDS and board.state == "working"
        return replace(board, text=QUEUED) if is_told else board

    def outdate(self) -> None:
        self._outdated_at = self._tabs.clock()
        self._outdated.set()

    def is_cancelled(self, grace: float = _HANDOVER_SECONDS) -> bool:
        now, behind = self._tabs.clock(), self._tab.serial - self.board.serial
        is_replaced = self._outdated.is_set() and now - self._outdated_at >= grace
        is_left = now - self._tab.seen > SILENT_SECONDS
        return self._tabs.is_closed or behind > 1 or is_replaced or is_left

    def is_outdated(self) -> bool:
        return self.is_cancelled(grace=0)

    def put(self, kind: str, target: str, value: object) -> None:
        turns.give_way()
        text = part_json(value)
        self._parts[f"{kind}:{target}"] = Part(content_key(text), text)
        # Controls show at once. A picture waits for its legend and parameters.
        if kind in ("clears", "state"):
            self._pin()

    def ready(self) -> None:
        self._pin()
        if not self.has_picture.is_set():
            self._tab.asked = math.inf
        self.has_picture.set()

    def pause(self) -> None:
        self._pin(text="", share=None)
        turns.demote(Level.EXTRAS)
        self._sleep(0 if self.at_rest.is_set() else _REST_SECONDS)

    def linger(self) -> None:
        self._sleep(self._idle_seconds)
        self._idle_seconds = 0.0

    def finish(self) -> None:
        self._end("done")
        turns.demote(Level.BACKGROUND)

    def _sleep(self, seconds: float) -> None:
        self._asleep_until = self._tabs.clock() + seconds
        self.at_rest.set()
        if seconds:
            with turns.resting():
                if self._outdated.wait(seconds):
                    self._outdated_at = -math.inf  # It has nothing to hand over.
        if self.is_outdated():
            raise CancelledError

    def _is_watched(self) -> bool:
        return self._tabs.clock() - self._tab.seen < UNWATCHED_SECONDS

    def _note_wait(self, seconds: float) -> None:
        self._waited = seconds

    def _report(self, progress: Progress) -> None:
        if self.board.state == "working":
            self.board = replace(self.board, text=progress.text, share=progress.share)

    def _end(self, state: str, text: str = "") -> None:
        if self.board.state == "working":
            self._pin(state=state, text=text)
            if not self._outdated.is_set():
                self._tab.asked = math.inf
        self.has_picture.set()
        self.at_rest.set()

    def _pin(self, **changes: Any) -> None:
        self.board = replace(self.board, parts=dict(self._parts), **changes)
