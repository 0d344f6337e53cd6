"""The server's flask-caching back end. Its own ones count entries, and unpickle at every hit."""

from typing import TYPE_CHECKING, Any

from flask import Flask
from flask_caching import Cache
from flask_caching.backends.base import BaseCache

from clusterdeck.engine.running.cache import MemoryCache

if TYPE_CHECKING:
    from clusterdeck.web.team.results import SharedResults


def cache_of(server: Flask, shared: "SharedResults | None") -> BaseCache:
    config = {"CACHE_TYPE": f"{__name__}.Results", "CACHE_ARGS": [shared]}
    # The back end itself, because drawings run outside Flask's application context.
    with server.app_context():
        return Cache(server, with_jinja2_ext=False, config=config).cache


class Results(BaseCache):
    """Memory that is bounded in bytes, and behind it any slow results of other processes.

    Entries are named by their content, so they never expire: they are only pushed out.
    """

    def __init__(self, shared: "SharedResults | None") -> None:
        super().__init__(default_timeout=0)
        self._memory, self._shared = MemoryCache(), shared

    @classmethod
    def factory(
        cls, app: Flask, config: dict[str, Any], args: list[Any], kwargs: dict[str, Any]
    ) -> BaseCache:
        return cls(*args)

    def get(self, key: str) -> Any:
        value = self._memory.get(key)
        if self._shared and value is not None:
            self._shared.renew(key, value)
        elif self._shared and (value := self._shared.fetch(key)) is not None:
            self._memory.set(key, value)
        return value

    def set(self, key: str, value: Any, timeout: object = None) -> bool:
        self._memory.set(key, value)
        if self._shared:
            self._shared.offer(key, value)
        return True
