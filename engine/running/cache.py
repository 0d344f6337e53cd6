"""The cache protocol, a byte-bounded memory cache, and content keys."""

import functools
import itertools
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import fields, is_dataclass
from operator import attrgetter, call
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
# NumPy takes longer to name a dtype than xxhash takes for 100 kB.
_dtype_name = functools.cache(str)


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
    kind: type = type(value)
    return _sizer(kind)(value)


@functools.cache
def _sizer(kind: type) -> Callable[[Any], int]:
    """Telling the kinds apart takes many times as long as sizing a small value."""
    if kind in _PLAIN:
        return sys.getsizeof
    if issubclass(kind, np.ndarray):
        return lambda it: it.nbytes + (_sampled(it.flat, it.size) if it.dtype.kind == "O" else 0)
    if hasattr(kind, "memory_usage"):
        return _table_bytes
    if hasattr(kind, "nbytes"):
        return attrgetter("nbytes")
    if is_dataclass(kind):
        names = [field.name for field in fields(kind)]
        return lambda it: sys.getsizeof(it) + _total([getattr(it, name) for name in names])
    if issubclass(kind, Mapping):
        return lambda it: _entries_bytes(list(it.values()))
    return _entries_bytes if issubclass(kind, list | tuple | set | frozenset) else _object_bytes


def _entries_bytes(entries: Collection[object]) -> int:
    return sys.getsizeof(entries) + (_sampled(entries, len(entries)) if entries else 0)


def _sampled(entries: Iterable[Any], count: int) -> int:
    head = list(itertools.islice(entries, _SIZED_BY_SAMPLE))
    return _total(head) * count // (len(head) or 1)


def _total(values: list[Any]) -> int:
    return sum(map(call, map(_sizer, map(type, values)), values))


def _object_bytes(value: object) -> int:
    """Of such as a sparse matrix, only its own arrays: the rest may lead anywhere."""
    members = list(getattr(value, "__dict__", {}).values())
    return sys.getsizeof(value) + sum(it.nbytes for it in members if isinstance(it, np.ndarray))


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
            digest.update(f"{_dtype_name(part.dtype)}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
            digest.update(b"\0")
        else:
            digest.update(b"%a\0" % (getattr(part, "key", part),))
    return digest.hexdigest()


@functools.cache
def source_key(folder: Path) -> str:
    """Changes with any of the code in `folder`."""
    return content_key(*(source.read_bytes() for source in sorted(folder.rglob("*.py"))))
