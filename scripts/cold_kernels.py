"""Fill the compile cache, and fail if that leaves a kernel to be compiled while someone waits."""

import pkgutil
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

from numba.extending import is_jitted

from clusterdeck import engine
from clusterdeck.engine.warm import warm

# These need extras, or a process of their own.
_LEFT_OUT = ".remote", ".fuzzy"


def _kernels() -> Iterator[Any]:
    for found in pkgutil.walk_packages(engine.__path__, f"{engine.__name__}."):
        if not any(part in found.name for part in _LEFT_OUT):
            yield from filter(is_jitted, vars(import_module(found.name)).values())


def _callees(kernel: Any) -> list[Any]:
    names, scope = kernel.py_func.__code__.co_names, kernel.py_func.__globals__
    used = [scope.get(name) for name in names]
    modules = [vars(each) for each in used if isinstance(each, ModuleType)]
    return list(filter(is_jitted, used + [each.get(name) for each in modules for name in names]))


def main() -> None:
    warm()
    cold = set(_kernels())
    # A callee's code is part of its caller's, so it is never loaded by itself.
    reached = [kernel for kernel in cold if kernel.signatures]
    for kernel in reached:
        if kernel in cold:
            cold.remove(kernel)
            reached += _callees(kernel)
    if names := sorted(f"{each.py_func.__module__}.{each.__name__}" for each in cold):
        sys.exit("\n".join(["engine/warm.py does not reach:", *names]))


if __name__ == "__main__":
    main()
