"""A flask-caching back end that is bounded in bytes, and does not pickle on every hit."""

from typing import Any

from flask_caching.backends.base import BaseCache

from clusterdeck.engine.cache import MemoryCache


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
