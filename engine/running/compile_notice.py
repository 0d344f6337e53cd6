"""A kernel's first use takes seconds, which must not pass in silence."""

import functools
import math
import sys
import time

from numba.core import event

NOTICE = "clusterdeck is compiling what this needs. Only a first use waits for that."
# One step compiles several kernels, with short runs between them.
_GAP_SECONDS = 0.3


class _Watch(event.Listener):  # type: ignore[misc]
    """numba makes these calls under its compiler's lock, and none for code that is on disk."""

    depth, ended, has_told = 0, -math.inf, False

    def on_start(self, began: event.Event) -> None:
        if not _is_ours(began):
            return
        self.depth += 1
        if not self.has_told and _has_reader():
            self.has_told = True
            print(NOTICE, file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        if _is_ours(ended):
            self.depth, self.ended = self.depth - 1, time.monotonic()

    def is_compiling(self) -> bool:
        return self.depth > 0 or time.monotonic() - self.ended < _GAP_SECONDS


def _is_ours(compilation: event.Event) -> bool:
    return str(compilation.data["dispatcher"].py_func.__module__).startswith("clusterdeck.")


def _has_reader() -> bool:
    """A terminal or a notebook. A pipe or a log gets results and errors alone."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@functools.cache
def watch() -> _Watch:
    """From the first call on, say once that kernels are compiled. Each door calls it."""
    event.register("numba:compile", watcher := _Watch())
    return watcher
