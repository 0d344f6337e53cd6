"""What must be the same on a worker, for it to give the same results."""

import functools
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.cache import source_key

OTHER_VERSION = Problem(
    "The Dask worker at {worker} has {theirs}, where this process has {ours}, so its results could "
    "differ. Install the same on every worker and restart them, or leave out the scheduler."
)
OTHER_PYTHON = Problem(
    "The Dask {node} runs Python {theirs}, and cannot read work from Python {ours}. Use the same "
    "everywhere, or leave out the scheduler."
)

Versions = dict[str, str]

_LIBRARIES = "numpy", "pandas", "pyarrow", "scipy", "numba", "scikit-learn", "umap-learn"


@functools.cache
def versions() -> Versions:
    code = source_key(Path(__file__).parents[1])[:8]
    own = {"clusterdeck": f"{metadata.version('clusterdeck')} (code {code})"}
    return own | {name: metadata.version(name) for name in _LIBRARIES}


def guarded() -> Callable[..., tuple[str, Versions, Any]]:
    """A function that gives a worker's address and versions, and does a task if those are right.

    Being nested, it travels as code: neither the scheduler nor a worker needs clusterdeck for it.
    """
    ours = versions()

    def clusterdeck(*task: Any, dask_worker: Any = None) -> Any:
        from distributed import get_worker

        address = (dask_worker or get_worker()).address
        try:
            from clusterdeck.engine.remote import versions as its

            theirs = its.versions()
        except ImportError:
            theirs = {}
        if theirs != ours or not task:
            return address, theirs, None
        from clusterdeck.engine.remote.worker import do

        return address, theirs, do(*task)

    return clusterdeck


def check(worker: str, theirs: Versions) -> None:
    for name, version in versions().items():
        if (its := theirs.get(name)) != version:
            has = f"{name} {its}" if its else f"no usable {name}"
            raise OTHER_VERSION.error(worker=worker, theirs=has, ours=f"{name} {version}")


def check_python(found: dict[str, Any]) -> None:
    """Of `Client.get_versions`. Another Python may crash on the code of `guarded`."""

    def release(node: dict[str, Any]) -> str:
        return ".".join(node["host"]["python"].split(".")[:2])

    workers = {f"worker at {address}": node for address, node in found["workers"].items()}
    for name, node in ({"scheduler": found["scheduler"]} | workers).items():
        if (theirs := release(node)) != (ours := release(found["client"])):
            raise OTHER_PYTHON.error(node=name, theirs=theirs, ours=ours)
