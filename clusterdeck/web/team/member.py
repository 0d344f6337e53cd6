"""This process as one of a team: any of them may get the next request of a browser's tab."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from cachetools import LRUCache

from clusterdeck.engine.running.cache import Cache
from clusterdeck.web.door.rates import Rates
from clusterdeck.web.drawings.tabs import Board, Tabs
from clusterdeck.web.team.flights import SILENCE_SECONDS, SharedFlights
from clusterdeck.web.team.link import Link
from clusterdeck.web.team.results import SharedResults
from clusterdeck.web.team.seal import Seal

_MOST_SOUGHT = 1000


class Member:
    def __init__(self, url: str, secret: bytes) -> None:
        self.link = Link(url, Seal(secret))
        self.results = SharedResults(self.link)
        self._lock = threading.Lock()
        self._sought_since: LRUCache[tuple[str, int], float] = LRUCache(_MOST_SOUGHT)

    def start(self, cache: Cache, tabs: Tabs, rates: Rates) -> None:
        def own_board(tab: str, serial: int, has: Mapping[str, str]) -> Board | None:
            board = tabs.board(tab, serial)
            return None if board.state == "lost" else _without(board, has)

        SharedFlights(self.link, cache, self.results, tabs.queue)
        self.link.on("board", own_board)
        self.link.on("newest", tabs.cancel_before)
        self.link.on("hit", rates.count)
        rates.on_hit = partial(self.link.tell, "hit")
        self.link.start()

    def close(self) -> None:
        self.link.close()
        self.results.close()

    def cancel_before(self, tab: str, serial: int) -> None:
        """End the tab's earlier drawings in the other processes."""
        self.link.tell("newest", tab, serial)

    def board(self, tab: str, serial: int, has: Mapping[str, str]) -> Board:
        """Of a drawing in another process. The browser asks anew for one that is lost."""
        found: Board | None = self.link.ask("board", tab, serial, has, patience=SILENCE_SECONDS)
        if found or self.link.is_up:
            return found or Board(serial, state="lost")
        # Without Redis, one of the browser's next tries may reach the process that has it.
        with self._lock:
            since = self._sought_since.setdefault((tab, serial), time.monotonic())
        return Board(
            serial, state="working" if time.monotonic() - since < SILENCE_SECONDS else "lost"
        )


def _without(board: Board, has: Mapping[str, str]) -> Board:
    """A part that the browser already shows is only named."""
    parts = {
        name: replace(part, json="") if has.get(name) == part.digest else part
        for name, part in board.parts.items()
    }
    return replace(board, parts=parts)
