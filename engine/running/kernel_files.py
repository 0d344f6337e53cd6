"""numba's files of compiled code, with a checksum: a damaged one is compiled again."""

import contextlib
import pickle
from pathlib import Path
from typing import Any

import xxhash
from numba.core.caching import IndexDataCacheFile

_SUM_BYTES = 8


class CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """numba itself fails on a cut file at each call, and runs whatever a changed one holds."""

    def save(self, key: object, data: object) -> None:
        # On a full disk, the code is still good for this process.
        with contextlib.suppress(OSError):
            super().save(key, data)

    def _dump(self, content: object) -> bytes:
        # pickle ignores what follows its end.
        pickled: bytes = super()._dump(content)
        return pickled + xxhash.xxh3_64_digest(pickled)

    def _load_index(self) -> Any:
        heading = pickle.dumps(self._version, protocol=-1)
        return super()._load_index() if _is_whole(self._index_path, heading) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None


def _is_whole(path: str, heading: bytes = b"") -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    pickled, checksum = content[len(heading) : -_SUM_BYTES], content[-_SUM_BYTES:]
    return content.startswith(heading) and xxhash.xxh3_64_digest(pickled) == checksum
