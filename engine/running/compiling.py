"""Kernels: serial numba functions whose machine code is kept on disk."""

import functools
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.kernel_files import CheckedFiles

F = TypeVar("F", bound=Callable[..., Any])

_IMPORTS = re.compile(r"(?m)^from ([\w.]+) import (\([^)]*|.*)").findall
# These run kernels, and give them no code or constant.
_AROUND_KERNELS = {
    f"{__package__}.{name}" for name in ("cache", "jobs", "kernel_files", "parallel")
}


def kernel(*, fastmath: bool = False, inline: bool = False) -> Callable[[F], F]:
    """Compile on first use, keep the machine code on disk, and run without the GIL."""
    compiler = numba.njit(
        nogil=True,
        cache=True,
        error_model="numpy",
        fastmath=fastmath,
        inline="always" if inline else "never",
        no_cfunc_wrapper=True,
    )

    def declare(function: F) -> F:
        compiled = compiler(function)
        # numba watches only the kernel's own file, so after an upgrade it would keep old code for
        # a callee or a constant in another.
        cache, stamp = compiled._cache, _stamp(function.__module__)
        cache._cache_file = CheckedFiles(cache.cache_path, cache._impl.filename_base, stamp)
        return cast("F", compiled)

    return declare


@functools.cache
def _stamp(name: str) -> str:
    """Changes with a module's source, and with all that it imports from its own package."""
    source = Path(str(sys.modules[name].__file__)).read_text(encoding="utf-8")
    imported = [
        candidate
        for module, members in _IMPORTS(source)
        if module.partition(".")[0] == name.partition(".")[0]
        for candidate in (module, *(f"{module}.{word}" for word in re.findall(r"\w+", members)))
        if candidate in sys.modules and candidate not in _AROUND_KERNELS
    ]
    return content_key(source, *map(_stamp, imported))
