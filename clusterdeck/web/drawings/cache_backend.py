"""flask-caching back ends that are bounded in bytes, and do not pickle on every hit."""

from typing import TYPE_CHECKING, Any

from flask import Flask
from flask_caching.backends.base import BaseCache

from clusterdeck.engine.running.cache import MemoryCache

if TYPE_CHECKING:
    from clusterdeck.web.team.results import SharedResults


class BoundedMemory(BaseCache):
    """Entries are named by their content, so they never expire: they are only pushed out."""

    def __init__(self) -> None:
        super().__init__(default_timeout=0)
        self._memory = MemoryCache()

    def get(self, key: str) -> Any:
        return self._memory.get(key)

    def set(self, key: str, value: Any, timeout: object = None) -> bool:
        self._memory.set(key, value)
        return True


class MemoryAndRedis(BoundedMemory):
    """Memory in front, and behind it the slow results of all processes."""

    def __init__(self, shared: "SharedResults") -> None:
        super().__init__()
        self._shared = shared

    @classmethod
    def factory(
        cls, app: Flask, config: dict[str, Any], args: list[Any], kwargs: dict[str, Any]
    ) -> BaseCache:
        return cls(*args)

    def get(self, key: str) -> Any:
        if (value := super().get(key)) is not None:
            self._shared.renew(key, value)
        elif (value := self._shared.fetch(key)) is not None:
            super().set(key, value)
        return value

    def set(self, key: str, value: Any, timeout: object = None) -> bool:
        super().set(key, value)
        self._shared.offer(key, value)
        return True
