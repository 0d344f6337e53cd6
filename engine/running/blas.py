"""Matrix products on one thread, for work that is spread over the cores in other ways."""

import contextlib
import functools
import sys
import threading
from typing import Any

# The limit is one setting for the whole process, so it holds until its last user leaves.
_lock = threading.Lock()
# Each library that is limited, with the threads that it had.
_limited: list[tuple[Any, int]] = []
_users = 0


class one_blas_thread(contextlib.ContextDecorator):  # noqa: N801
    """Idle BLAS threads spin, and would take half the time of the kernels' own."""

    def __enter__(self) -> None:
        global _users
        with _lock:
            pools = _pools("scipy.linalg" in sys.modules)
            if len(_limited) < len(pools):
                _limit(pools)
            _users += 1

    def __exit__(self, *_: object) -> None:
        global _users
        with _lock:
            _users -= 1
            while _limited and not _users:
                _set_threads(*_limited.pop())


def _limit(pools: list[Any]) -> None:
    for pool in pools:
        if (threads := pool.get_num_threads() or 1) > 1:
            _limited.append((pool, threads))
            _set_threads(pool, 1)


def _set_threads(pool: Any, threads: int) -> None:
    pool.set_num_threads(threads)
    # Or OpenBLAS would heed this thread alone, and the last user may be another.
    if hasattr(pool, "clear_controlling_thread"):
        pool.clear_controlling_thread()


@functools.cache
def _pools(with_scipy: bool) -> Any:
    """Looked up again once scipy has loaded a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
