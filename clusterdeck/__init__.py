"""Exploratory clustering and pattern mining: `load` data, then `run` or `sweep` a method."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from clusterdeck.engine.problems import InputError

if TYPE_CHECKING:
    from clusterdeck.analysis import Analysis, open_analysis, write
    from clusterdeck.api import Data, load
    from clusterdeck.demos import load_demo
    from clusterdeck.engine.sensitivity.comparison import compare
    from clusterdeck.estimators import Clusterer, SavedClusterer
    from clusterdeck.notebook import show
    from clusterdeck.pattern_features import ItemsetFeatures, SequenceFeatures

__all__ = [
    "Analysis",
    "Clusterer",
    "Data",
    "InputError",
    "ItemsetFeatures",
    "SavedClusterer",
    "SequenceFeatures",
    "compare",
    "load",
    "load_demo",
    "open_analysis",
    "show",
    "write",
]

_MODULES = {
    "api": ("Data", "load"),
    "analysis": ("Analysis", "open_analysis", "write"),
    "demos": ("load_demo",),
    "pattern_features": ("ItemsetFeatures", "SequenceFeatures"),
    "notebook": ("show",),
    "engine.sensitivity.comparison": ("compare",),
    "estimators": ("Clusterer", "SavedClusterer"),
}


def __getattr__(name: str) -> Any:
    # Deferred, so that `import clusterdeck` and `--help` do not wait for pandas.
    for module, names in _MODULES.items():
        if name in names:
            import_module(f"{__name__}.engine.running.compile_notice").watch()
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{module}"), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
