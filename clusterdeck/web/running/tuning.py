"""Settings of the whole process, for a server in which many threads come and go."""

import ctypes
import platform
import sys

import pyarrow
from threadpoolctl import threadpool_limits

# A thread waits this long for the GIL after each kernel or socket call. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005
_M_ARENA_MAX, _ARENAS = -8, 2


def tune_process() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    # The queue shares out the cores. BLAS's own threads would spin on them after each product.
    threadpool_limits(1, "blas")
    # These allocators keep what a thread has freed for that thread, so memory would grow with
    # the number of threads that have ever run a large job.
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _ARENAS)
