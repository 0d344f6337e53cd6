"""Each browser tab has one drawing under way, and its newest request wins.

A drawing runs on the executor and pins its parts to a board in the cache, from where any
request may collect them.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Literal

from plotly.io.json import to_json_plotly

from clusterdeck.engine.cache import Cache, content_key
from clusterdeck.engine.jobs import CancelledError, Job, Progress
from clusterdeck.engine.problems import InputError
from clusterdeck.pages.view import Screen

# A replaced drawing runs on this long, so that its successor can join an index build.
_HANDOVER_SECONDS = 0.1
# How long the hand must rest before slow extras, such as scores, are computed.
_REST_SECONDS = 0.15
# And before the verdict and the slow strips, since a step that interrupts those is slower.
_IDLE_SECONDS = 0.9
# How long a finished main picture waits for the views beside it.
_COMPANION_SECONDS = 0.015
# Boards are reused in turn, so that a long drag does not fill the cache.
_BOARDS_PER_TAB = 4

FAULT = (
    "This view could not be drawn because of a fault in clusterdeck. Your data is unchanged. "
    "The server's log has the details."
)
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


class Tabs:
    def __init__(self, cache: Cache, executor: Executor) -> None:
        self._cache, self._executor = cache, executor
        self._closed = False

    def draw(
        self, tab: str, serial: int, work: Callable[[Job, Screen], None], patience: float
    ) -> Board:
        """Start a drawing, and wait up to `patience` seconds for its main picture."""
        self.cancel_before(tab, serial)
        drawing = _Drawing(self, tab, serial)
        job = Job(self._cache, drawing.report, is_cancelled=drawing.is_cancelled)
        self._executor.submit(drawing.run, work, job)
        if drawing.has_picture.wait(patience):
            drawing.at_rest.wait(_COMPANION_SECONDS)
        return drawing.board

    def board(self, tab: str, serial: int) -> Board:
        board: Board | None = self._cache.get(_board_key(tab, serial))
        return board if board and board.serial == serial else Board(serial, state="lost")

    def cancel_before(self, tab: str, serial: int) -> None:
        if serial > self._newest(tab)[0]:
            self._cache.set(f"newest:{tab}", (serial, time.time()))

    def close(self) -> None:
        self._closed = True
        self._executor.shutdown(wait=False, cancel_futures=True)

    def _newest(self, tab: str) -> tuple[int, float]:
        return self._cache.get(f"newest:{tab}") or (0, 0.0)


class _Drawing(Screen):
    def __init__(self, tabs: Tabs, tab: str, serial: int) -> None:
        self._tabs, self._tab = tabs, tab
        self._parts: dict[str, Part] = {}
        self.board = Board(serial)
        self.has_picture, self.at_rest = threading.Event(), threading.Event()
        self._pin()

    def run(self, work: Callable[[Job, Screen], None], job: Job) -> None:
        try:
            work(job, self)
            self.finish()
        except CancelledError:
            self._end("lost")
        except InputError as error:
            self._end("failed", str(error))
        except Exception:
            _log.exception("A view could not be drawn")
            self._end("failed", FAULT)

    def is_cancelled(self, grace: float = _HANDOVER_SECONDS) -> bool:
        newest, since = self._tabs._newest(self._tab)
        behind = newest - self.board.serial
        return self._tabs._closed or behind > 1 or (behind == 1 and time.time() - since >= grace)

    def report(self, progress: Progress) -> None:
        if self.board.state == "working":
            self._pin(text=progress.text, share=progress.share)

    def put(self, kind: str, target: str, value: object) -> None:
        text = to_json_plotly(value, engine="json")
        self._parts[f"{kind}:{target}"] = Part(content_key(text), text)
        # Controls show at once. A picture waits for its legend and parameters.
        if kind in ("clears", "state"):
            self._pin(parts=dict(self._parts))

    def ready(self) -> None:
        self._pin(parts=dict(self._parts))
        self.has_picture.set()

    def pause(self) -> None:
        self._pin(parts=dict(self._parts), text="", share=None)
        if not self.at_rest.is_set():
            self.at_rest.set()
            time.sleep(_REST_SECONDS)
        if self.is_outdated():
            raise CancelledError

    def linger(self) -> None:
        until = time.monotonic() + _IDLE_SECONDS
        while time.monotonic() < until:
            time.sleep(_REST_SECONDS)
            if self.is_outdated():
                raise CancelledError

    def is_outdated(self) -> bool:
        return self.is_cancelled(grace=0)

    def finish(self) -> None:
        self._end("done")

    def _end(self, state: str, text: str = "") -> None:
        if self.board.state == "working":
            self._pin(parts=dict(self._parts), state=state, text=text)
        self.has_picture.set()
        self.at_rest.set()

    def _pin(self, **changes: object) -> None:
        self.board = replace(self.board, **changes)  # type: ignore[arg-type]
        if self._tabs._newest(self._tab)[0] <= self.board.serial:
            self._tabs._cache.set(_board_key(self._tab, self.board.serial), self.board)


def _board_key(tab: str, serial: int) -> str:
    return f"board:{tab}:{serial % _BOARDS_PER_TAB}"
