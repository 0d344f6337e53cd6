"""Pickles that are signed, so that only what a process of this team wrote is ever loaded."""

import hashlib
import hmac
import io
import pickle
import re
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from numba.core.dispatcher import Dispatcher

from clusterdeck.engine.running.cache import content_key, source_key
from clusterdeck.engine.running.jobs import Job

Pieces = Sequence[bytes | memoryview]

# Larger arrays travel beside the pickle, which saves copying them while holding the GIL.
_INLINE_BYTES = 2**16


class ForgedError(Exception):
    """The bytes are damaged, or were not signed by this team for this name."""


class Seal:
    def __init__(self, secret: bytes) -> None:
        self._key = hmac.digest(secret, f"redis {_version()}".encode(), "sha256")
        # Another data folder, release or library has other keys and channels.
        self.namespace = "clusterdeck:" + hmac.digest(self._key, b"namespace", "sha256").hex()[:16]

    def close(self, name: str, value: object) -> Pieces:
        """The signature, the pickle and its large arrays."""
        out, arrays = _Output(), []

        def is_inline(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes > _INLINE_BYTES:
                arrays.append(buffer.raw())
                return False
            return True

        _Pickler(out, protocol=5, buffer_callback=is_inline).dump(value)
        pieces: Pieces = [out.getvalue(), *arrays]
        return [self._signature(name, pieces), *pieces]

    def open(self, name: str, pieces: Pieces) -> Any:
        if len(pieces) < 2 or not hmac.compare_digest(pieces[0], self._signature(name, pieces[1:])):
            raise ForgedError
        # Kernels would be compiled a second time for arrays that cannot be written to.
        return pickle.loads(pieces[1], buffers=map(bytearray, pieces[2:]))

    def pack(self, name: str, value: object) -> bytes:
        """As `close`, in one piece."""
        body = pickle.dumps(value, protocol=5)
        return self._signature(name, [body]) + body

    def unpack(self, name: str, packed: bytes) -> Any:
        size = hashlib.sha256().digest_size
        return self.open(name, [packed[:size], packed[size:]])

    def _signature(self, name: str, pieces: Pieces) -> bytes:
        signature = hmac.new(self._key, ascii((name, *map(len, pieces))).encode(), "sha256")
        for piece in pieces:
            signature.update(piece)
        return signature.digest()


class _Output(io.BytesIO):
    def write(self, frame: Any, /) -> int:
        """Being Python, this lets other threads run between the frames of a long pickle."""
        return super().write(frame)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Job):
            raise pickle.PicklingError("A job belongs to one process.")
        # By name, since numba would send a kernel's code, to be compiled again.
        return value.py_func.__qualname__ if isinstance(value, Dispatcher) else NotImplemented


def _version() -> str:
    """Changes with Python, with the server's code and with each library that it needs."""
    package = Path(__file__).parents[2]
    sources = (source_key(package / part) for part in ("engine", "components", "pages", "web"))
    needed = (line for line in metadata.requires("clusterdeck") or () if ";" not in line)
    libraries = (metadata.version(re.split(r"[^\w.-]", line)[0]) for line in needed)
    return content_key(sys.version, sys.byteorder, *sources, *libraries)
