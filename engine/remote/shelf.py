"""The pieces of data that lie on the cluster. Each is sent once, and again only if it is lost."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Awaitable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from clusterdeck.engine.remote.plain import Pieces, dumps
from clusterdeck.engine.remote.worker import IDLE_SECONDS

T = TypeVar("T")

MOST_BYTES = 2**31
# Between two tasks of one batch, its data is not yet unused.
_REST_SECONDS = 5


@dataclass(slots=True)
class _Piece:
    # Gives Dask's future and the size. Dask drops the data when that future is dropped.
    sending: asyncio.Future[tuple[Any, int]]
    users: int = 0
    used_at: float = math.inf

    @property
    def is_lost(self) -> bool:
        if not self.sending.done():
            return False
        failed = self.sending.cancelled() or self.sending.exception()
        return bool(failed or self.sending.result()[0].status != "finished")

    @property
    def size(self) -> int:
        return self.sending.result()[1] if self.sending.done() and not self.is_lost else 0


class Shelf:
    """For the connection's thread alone."""

    def __init__(self) -> None:
        self._pieces: dict[str, _Piece] = {}

    @contextlib.asynccontextmanager
    async def lend(self, client: Any, pieces: Pieces) -> AsyncIterator[list[Any]]:
        """Dask's futures of these pieces."""
        for key, value in pieces.items():
            if key not in self._pieces or self._pieces[key].is_lost:
                self._pieces[key] = _Piece(detached(_send(client, value)))
            self._pieces[key].users += 1
        lent = [self._pieces[key] for key in pieces]
        try:
            # Other jobs may wait for the same piece, so a cancelled one must not stop it.
            yield [(await asyncio.shield(piece.sending))[0] for piece in lent]
        finally:
            for piece in lent:
                piece.users, piece.used_at = piece.users - 1, time.monotonic()

    def tidy(self, now: float) -> None:
        """Release what has long been unused, and then the least recently used beyond the bound."""
        total = sum(piece.size for piece in self._pieces.values())
        for key, piece in sorted(self._pieces.items(), key=lambda pair: pair[1].used_at):
            patience = _REST_SECONDS if total > MOST_BYTES else IDLE_SECONDS
            if not piece.users and now - piece.used_at > patience:
                total -= self._pieces.pop(key).size

    def clear(self) -> None:
        self._pieces.clear()


def detached(work: Awaitable[T]) -> asyncio.Future[T]:
    """Starts work whose failure asyncio is not to log if nobody waits for it any more."""
    started = asyncio.ensure_future(work)
    started.add_done_callback(lambda done: done.cancelled() or done.exception())
    return started


async def _send(client: Any, value: object) -> tuple[Any, int]:
    # As an array, which Dask moves without a copy and without needing clusterdeck.
    written = np.frombuffer(await asyncio.to_thread(dumps, value), np.uint8)
    return await client.scatter(written, hash=False), len(written)
