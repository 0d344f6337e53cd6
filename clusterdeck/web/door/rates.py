"""How often a visitor, or an address, may do something on a shared server."""

import math
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from time import time

from flask import Flask

from clusterdeck.web.door.refusals import RefusedError


@dataclass(frozen=True, slots=True)
class Limit:
    most: int
    seconds: int
    what: str


LIMITS = {
    # A hand brings a request a frame at most, and a drawing is collected 20 times a second.
    "requests": Limit(2000, 10, "requests from this browser"),
    "uploads": Limit(60, 60, "uploads from this browser"),
    "downloads": Limit(120, 60, "downloads from this browser"),
    # These go by address, which a whole class may share.
    "joins": Limit(600, 600, "new visitors from this network address"),
    "guesses": Limit(120, 60, "wrong tokens from this network address"),
}


class Rates:
    """Counts start afresh by the clock, which bounds their memory and lines processes up."""

    def __init__(self) -> None:
        # Told of each hit, so that other processes can `count` it too.
        self.on_hit: Callable[[str, str], None] = lambda name, key: None
        self._periods: dict[str, tuple[float, Counter[str]]] = {}
        self._lock = threading.Lock()

    def check(self, name: str, key: str, times: int = 1) -> None:
        """Refuse if `key` has used up the limit, so many times over."""
        limit = LIMITS[name]
        with self._lock:
            is_spent = self._counts(name)[key] >= limit.most * times
        if is_spent:
            wait = math.ceil(limit.seconds - time() % limit.seconds)
            message = f"There were too many {limit.what}. Try again in {wait} s."
            raise RefusedError(429, message, wait)

    def hit(self, name: str, key: str) -> None:
        self.count(name, key)
        self.on_hit(name, key)

    def count(self, name: str, key: str) -> None:
        with self._lock:
            self._counts(name)[key] += 1

    def _counts(self, name: str) -> Counter[str]:
        period = time() // LIMITS[name].seconds
        if name not in self._periods or self._periods[name][0] != period:
            self._periods[name] = period, Counter()
        return self._periods[name][1]


def rates_of(server: Flask) -> Rates:
    found: Rates = server.extensions.setdefault("rates", Rates())
    return found
