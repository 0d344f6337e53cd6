"""The cache protocol, a byte-bounded memory cache, and content keys."""

import functools
import sys
import threading
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import xxhash
from cachetools import LRUCache

DEFAULT_BYTES = 2**30
_SIZED_BY_SAMPLE = 100


class Cache(Protocol):
    """May forget any entry at any time. `get` gives None for a missing key."""

    def get(self, key: str, /) -> Any: ...

    def set(self, key: str, value: Any, /) -> object: ...


class MemoryCache:
    """Keeps objects by reference, and drops the least recently used beyond `max_bytes`."""

    def __init__(self, max_bytes: int = DEFAULT_BYTES) -> None:
        self._entries: LRUCache[str, tuple[Any, int]] = LRUCache(max_bytes, lambda entry: entry[1])
        self._lock = threading.Lock()

    def get(self, key: str) -> Any:
        with self._lock:
            return self._entries.get(key, (None,))[0]

    def set(self, key: str, value: Any) -> None:
        # An entry is charged half the budget at most: a huge index must still be kept, and
        # must not be pushed out by the first answer that is read from it.
        size = min(size_in_bytes(value), int(self._entries.maxsize) // 2)
        with self._lock:
            self._entries[key] = value, size


def size_in_bytes(value: object) -> int:
    """An estimate that counts arrays and tables fully, and long lists by their first entries."""
    if isinstance(value, np.ndarray):
        return value.nbytes
    if hasattr(value, "memory_usage"):
        return int(np.sum(value.memory_usage()))
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple) and value:
        head = value[:_SIZED_BY_SAMPLE]
        return sys.getsizeof(value) + sum(map(size_in_bytes, head)) * len(value) // len(head)
    return sys.getsizeof(value)


def content_key(*parts: object) -> str:
    """Hash arrays by their bytes, keyed objects by their `key`, and plain values by `repr`."""
    digest = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(ascii(getattr(part, "key", part)).encode())
        digest.update(b"\0")
    return digest.hexdigest()


@functools.cache
def source_key(folder: Path) -> str:
    """Changes with any of the code in `folder`."""
    return content_key(*(source.read_bytes() for source in sorted(folder.rglob("*.py"))))
