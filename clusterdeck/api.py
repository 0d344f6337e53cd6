"""The Python door to the engine."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from clusterdeck.engine import dataset, results
from clusterdeck.engine.contract.inputs import Features, Sequences
from clusterdeck.engine.features import stored
from clusterdeck.engine.new_rows import load_like
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import RESHAPED_BY, UNKNOWN_ARGUMENT, Recipe
from clusterdeck.engine.remote import connect
from clusterdeck.engine.results.recommender import Recommender
from clusterdeck.engine.results.wide import wide_recommender
from clusterdeck.engine.running.batches import Executor
from clusterdeck.engine.running.cache import MemoryCache
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.engine.sensitivity import course, flow
from clusterdeck.engine.sweep import sweep

if TYPE_CHECKING:
    from clusterdeck.engine.explanation.profiles import Profiles
    from clusterdeck.engine.explanation.segments import Segments
    from clusterdeck.engine.trust.verdict import Verdict

NO_NEW_ROWS = Problem(
    "The features of {name} only place its rows among each other, so new rows have none. Load "
    "the old and the new rows together."
)


class Data:
    """A loaded data set. It keeps the indexes that its runs build, so later runs are quick."""

    def __init__(
        self,
        prepared: dataset.Dataset,
        cache: MemoryCache | None = None,
        executor: Executor | None = None,
    ) -> None:
        self._dataset = prepared
        self._cache = cache or MemoryCache()
        self._executor = executor

    def __len__(self) -> int:
        return len(self._dataset)

    def __repr__(self) -> str:
        size = counted(len(self), self._dataset.unit)
        return f"<Data {self._dataset.name!r}: {self._dataset.kind}, {size}>"

    def describe(self) -> dict[str, Any]:
        """`kind`, `rows`, `columns`, `notices`, `advice`, `guesses` and `recipe`, as for JSON."""
        return self._dataset.describe()

    @property
    def features(self) -> pd.DataFrame:
        """The prepared matrix that the methods see, under the index of the rows that are kept."""
        return self._dataset.feature_frame()

    def transform(self, new: Any) -> pd.DataFrame:
        """The `features` of new rows, prepared exactly as this data's own.

        `new` is anything that `load` takes, or one row as a dict or a Series.
        """
        self._dataset.take("features")
        if self._dataset.preparer is None:
            raise NO_NEW_ROWS.error(name=self._dataset.name)
        return load_like(self._dataset, new, self._pinned).feature_frame()

    def save_recipe(self, path: str | os.PathLike[str]) -> None:
        """Write the preparation as JSON, for `load(new, recipe=path)`."""
        stored.save_recipe(self._dataset, path)

    @cached_property
    def _pinned(self) -> Recipe:
        return stored.pinned(self._dataset)

    def suggest(self) -> dict[str, str]:
        """The clustering methods that suit this data's types and size, each with the reason."""
        from clusterdeck.engine.clusters.choosing import suggestions

        features = cast("Features", self._dataset.take("features"))
        return {each.method: each.reason for each in suggestions(features)}

    def with_groups(self, groups: Any, name: str = "cluster") -> "Data":
        """This data with one more column to compare its baskets or cases by.

        `groups` is a clustering of this data, or one label for each row.
        """
        labels = np.asarray(getattr(groups, "labels", groups))
        if hasattr(groups, "coded"):
            grouped = self._dataset.with_groups(name, *groups.coded())
        elif hasattr(groups, "labels"):
            grouped = self._dataset.with_groups(name, labels)
        else:
            codes, levels = pd.factorize(labels.ravel(), sort=True)
            grouped = self._dataset.with_groups(name, codes, tuple(map(str, levels)))
        return Data(grouped, self._cache, self._executor)

    def reshaped(self, **settings: object) -> "Data":
        """This data with other items or events, such as `bins=6`, without reading it again."""
        if other := next((name for name in settings if name not in RESHAPED_BY), None):
            raise UNKNOWN_ARGUMENT.error(name=other, known=", ".join(RESHAPED_BY))
        return Data(self._dataset.reshaped(**_with_files(settings)), self._cache, self._executor)

    def on(self, scheduler: Any) -> "Data":
        """This data, with its sweeps, resamples and large fits done on a Dask cluster.

        `scheduler` is an address, a Dask client or a Dask cluster. None is this process.
        """
        return Data(self._dataset, self._cache, connect(scheduler))

    def _job(self) -> Job:
        return Job(self._cache, executor=self._executor)

    def run(self, method: str, **params: object) -> Any:
        """Run a method. Parameters that are left out take their defaults from the data.

        Gives a `ClusterResult`, `MapResult`, `NetworkResult` or `PatternResult`, by its family.
        """
        return results.run(self._job(), self._dataset, method, params)

    def verdict(self, method: str | results.ClusterResult, **params: object) -> "Verdict":
        """Are the clusters real? Of a method with its parameters, or of a result.

        `.level` is "strong", "weak" or "none", and `.text` says why.
        """
        from clusterdeck.engine.trust.verdict import verdict_on

        return verdict_on(self._job(), self._dataset, method, params)

    def segments(
        self,
        result: results.ClusterResult,
        *,
        names: Any = None,
        merge: Any = None,
        notes: Any = None,
    ) -> "Segments":
        """Who is in each cluster: names, profiles, rules and SQL.

        `names` and `notes` map cluster numbers to texts, and `merge` lists the clusters to join.
        """
        from clusterdeck.engine.explanation.naming import Naming
        from clusterdeck.engine.explanation.segments import Segments

        return Segments(result, Naming.of(names, merge, notes))

    def explain(self, rows: Any) -> "Profiles":
        """What sets some rows apart, given as numbers from 0 or as a mask. They are group 0."""
        from clusterdeck.engine.explanation.profiles import explain_rows

        return explain_rows(self._job(), self._dataset, rows)

    def recommender(self, by: str | None = None, **params: object) -> Recommender:
        """Additions to a basket, from `rules` with these parameters or else at wide thresholds.

        `by` is a column of segments, such as the one that `with_groups` adds.
        """
        return wide_recommender(self._job(), self._dataset, params, by)

    def journeys(self, table: str = "flows", **params: object) -> pd.DataFrame:
        """The cases' `flows`, `transitions` or `states`, or a pattern's `funnel` or `cases`."""
        from clusterdeck.engine.patterns.journeys.tables import journey_frame

        sequences = cast("Sequences", self._dataset.take("sequences"))
        return journey_frame(self._job(), sequences, table, params)

    def sweep(
        self, method: str, *, scores: Sequence[str] | None = None, **params: object
    ) -> pd.DataFrame:
        """A row per setting, with a column per swept parameter and per score.

        A parameter with a list or range of values is swept; one with a single value is held.
        """
        wanted = [scores] if isinstance(scores, str) else scores
        return sweep(self._job(), self._dataset, method, params, wanted)

    def stable(self, method: str, **params: object) -> pd.DataFrame:
        """The stretches of one parameter in which the result holds, the longest first.

        That is the parameter with several values, or else the method's main slider.
        """
        return course.stable(self._job(), self._dataset, method, params)

    def flow(self, method: str, **params: object) -> pd.DataFrame:
        """Which groups split and merge along one parameter, chosen as for `stable`."""
        return flow.flow(self._job(), self._dataset, method, params)


def load(source: Any, *, recipe: str | os.PathLike[str] | None = None, **settings: object) -> Data:
    """Read a path, a DataFrame, a 2-D array, or a list of baskets or of sequences.

    `kind`, `columns`, `ignore`, `scale` and the column roles are inferred when left out.
    `recipe` is a file from `save_recipe`: the source is then prepared as that data was.
    """
    base = Recipe.of() if recipe is None else stored.load_recipe(recipe)
    given = {name: v for name, v in settings.items() if v is not None or recipe is None}
    return Data(dataset.load(source, base.changed(**_with_files(given))))


def _with_files(settings: dict[str, object]) -> dict[str, object]:
    """Only here does text name a file: a recipe never opens one that a link has named."""
    file = settings.get("hierarchy")
    if not isinstance(file, str) or file.startswith("[["):
        return settings
    return settings | {"hierarchy": io.StringIO(file) if "\n" in file else Path(file)}
