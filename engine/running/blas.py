"""Matrix products on one thread, for work that is spread over the cores in other ways."""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterator
from typing import Any

# The limit is one setting for the whole process, so it holds until its last user leaves.
_lock = threading.Lock()
_limits = contextlib.ExitStack()
_limited: set[Any] = set()
_users = 0


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Idle BLAS threads spin, and would take half the time of the kernels' own."""
    global _users
    with _lock:
        if (pools := _pools("scipy.linalg" in sys.modules)) not in _limited:
            _limits.enter_context(pools.limit(limits=1, user_api="blas"))
            _limited.add(pools)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()
                _limited.clear()


@functools.cache
def _pools(with_scipy: bool) -> Any:
    """Looked up again once scipy has loaded a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
