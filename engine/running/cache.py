"""The cache protocol, a byte-bounded memory cache, and content keys."""

import functools
import itertools
import sys
import threading
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import xxhash
from cachetools import LRUCache

DEFAULT_BYTES = 2**30
_SIZED_BY_SAMPLE = 100
# An entry's key, and its place in the cache's tables.
_ENTRY_BYTES = 400
_PLAIN = frozenset({str, int, float, bool, type(None)})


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
        # An entry is charged a quarter of the budget at most. Huge features and their index must
        # both be kept, or each would push the other out at every step of a slider.
        size = min(size_in_bytes(value) + _ENTRY_BYTES, int(self._entries.maxsize) // 4)
        with self._lock:
            self._entries[key] = value, size


def size_in_bytes(value: object) -> int:
    """An estimate that counts arrays and tables fully, and long lists by their first entries."""
    if type(value) in _PLAIN:  # Most are, and the tests below take many times as long.
        return sys.getsizeof(value)
    if isinstance(value, np.ndarray):
        return value.nbytes + (_sampled(value.flat, value.size) if value.dtype == object else 0)
    if hasattr(value, "memory_usage"):
        return _table_bytes(value)
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple | set | frozenset):
        return sys.getsizeof(value) + _sampled(value, len(value))
    # Of any other object, such as a sparse matrix, only its own arrays: the rest may lead anywhere.
    members = list(getattr(value, "__dict__", {}).values())
    return sys.getsizeof(value) + sum(it.nbytes for it in members if isinstance(it, np.ndarray))


def _sampled(entries: Iterable[object], count: int) -> int:
    head = list(itertools.islice(entries, _SIZED_BY_SAMPLE))
    return sum(map(size_in_bytes, head)) * count // max(len(head), 1)


def _table_bytes(table: Any) -> int:
    """pandas counts only the pointers of a column of Python objects."""
    if table.ndim == 1:
        boxed = [table] if table.dtype == object else []
    else:
        boxed = [table.iloc[:, at] for at, dtype in enumerate(table.dtypes) if dtype == "object"]
    return int(np.sum(table.memory_usage())) + sum(_sampled(it, len(it)) for it in boxed)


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
