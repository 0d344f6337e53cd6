"""Exploratory clustering and pattern mining: `load` data, then `run` or `sweep` a method."""

from typing import TYPE_CHECKING, Any

from clusterdeck.engine.problems import InputError

if TYPE_CHECKING:
    from clusterdeck.api import Data, load

__all__ = ["Data", "InputError", "load"]


def __getattr__(name: str) -> Any:
    # Deferred, so that `import clusterdeck` and `--help` do not wait for pandas.
    if name in __all__:
        from clusterdeck import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
