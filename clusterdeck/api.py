"""The Python door to the engine."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from clusterdeck.engine import dataset, results
from clusterdeck.engine.cache import MemoryCache
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.sweep import sweep


class Data:
    """A loaded data set. It keeps the indexes that its runs build, so later runs are quick."""

    def __init__(self, prepared: dataset.Dataset) -> None:
        self._dataset = prepared
        self._cache = MemoryCache()

    def __len__(self) -> int:
        return len(self._dataset)

    def __repr__(self) -> str:
        return f"<Data {self._dataset.name!r}: {self._dataset.kind}, {len(self):,} long>"

    def describe(self) -> dict[str, Any]:
        """`kind`, `rows`, `columns` and `notices`, ready for JSON."""
        return self._dataset.describe()

    def run(self, method: str, **params: object) -> Any:
        """Run a method. Parameters that are left out take their defaults from the data.

        Gives a `ClusterResult`, `MapResult` or `PatternResult`, by the method's family.
        """
        return results.run(Job(self._cache), self._dataset, method, params)

    def sweep(
        self, method: str, *, scores: Sequence[str] | None = None, **params: object
    ) -> pd.DataFrame:
        """A row per setting, with a column per swept parameter and per score.

        A parameter with a list or range of values is swept; one with a single value is held.
        """
        wanted = [scores] if isinstance(scores, str) else scores
        return sweep(Job(self._cache), self._dataset, method, params, wanted)


def load(source: Any, **recipe: object) -> Data:
    """Read a path, a DataFrame, a 2-D array, or a list of baskets or of sequences.

    `kind`, `columns`, `ignore`, `scale` and the column roles are inferred when left out.
    """
    return Data(dataset.load(source, Recipe.of(**recipe)))
