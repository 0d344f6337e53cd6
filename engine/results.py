"""A method's outcome joined to the user's data: labels, scores and tables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Codes, Indices, Matrix
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.method import Method, Sampled
from clusterdeck.engine.outcomes import Clustering, Embedding, Patterns
from clusterdeck.engine.params import Value
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.validation import cluster_scores

UNKNOWN_TABLE = Problem("This result has no table called {name!r}. Use {known}.")

Outcome = TypeVar("Outcome", Clustering, Embedding, Patterns)
Score = float | list[float] | None


class Scores(Mapping[str, Score]):
    """Each score is computed on first use. None means that it is not defined for this result."""

    def __init__(self, job: Job, key: str, recipes: Mapping[str, Callable[[], Score]]) -> None:
        self._job, self._key, self._recipes = job, key, recipes

    def __getitem__(self, name: str) -> Score:
        compute = self._recipes[name]
        # Wrapped, because the cache cannot hold None.
        return self._job.cached(f"{self._key}:{name}", lambda: (compute(),))[0]

    def __contains__(self, name: object) -> bool:
        return name in self._recipes

    def __iter__(self) -> Iterator[str]:
        return iter(self._recipes)

    def __len__(self) -> int:
        return len(self._recipes)

    def __repr__(self) -> str:
        return repr(dict(self))


class Result(Generic[Outcome]):
    """What every result has: `params`, `notices`, `scores` and `to_frame()`."""

    sweep_scores: ClassVar[tuple[str, ...]]

    def __init__(
        self, job: Job, data: Dataset, method: Method[Any, Any, Any], given: Mapping[str, object]
    ) -> None:
        self.job, self.data, self.method = job, data, method.name
        self.declared = method
        self.input: Any = data.take(method.takes)
        self._data_notices = data.notices_on(method.takes)
        self.settings = method.resolve(method.context(job, self.input, given))
        self.outcome: Outcome = method.solve(job, self.input, self.settings)
        self.key = content_key(data, method, self.settings)

    @property
    def params(self) -> dict[str, Value]:
        return asdict(self.settings)

    @property
    def notices(self) -> list[str]:
        """What was approximated, filled in or left out, the method's own notices first."""
        return list(dict.fromkeys([*self.outcome.notices, *self._data_notices]))

    @cached_property
    def scores(self) -> Scores:
        def own(name: str) -> Score:
            score = self.declared.scores[name].compute(self.job, self.input, self.settings)
            return score.value if isinstance(score, Sampled) else score

        recipes = {name: partial(own, name) for name in self.declared.scores}
        return Scores(self.job, self.key, self._score_recipes() | recipes)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.declared.tables:
            raise UNKNOWN_TABLE.error(name=name, known=", ".join(self.declared.tables))
        return self.declared.tables[name](self.job, self.input, self.settings)

    @property
    def count(self) -> int:
        """How many clusters, patterns or mapped rows there are."""
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def _score_recipes(self) -> dict[str, Callable[[], Score]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        return f"<{self.method}({settings}): count {self.count:,}>"


class ClusterResult(Result[Clustering]):
    sweep_scores = ("clusters", "noise", "sse", "silhouette")

    @cached_property
    def labels(self) -> Codes:
        """One integer per input row, in input order: 0 is the largest cluster, -1 is noise."""
        return self.outcome.labels.copy()

    @property
    def count(self) -> int:
        return len(self.outcome.sizes)

    @property
    def notices(self) -> list[str]:
        most = cluster_scores.EXACT_SILHOUETTE_ROWS
        sampled = self.count > 1 and self.outcome.sizes.sum() > most
        notice = f"The silhouette is estimated from a sample of about {most:,} rows."
        return super().notices + ([notice] if sampled else [])

    def to_frame(self) -> pd.DataFrame:
        """The user's own rows, with a `cluster` column."""
        return _beside(self.data.frame, {"cluster": self.outcome.labels, **self.outcome.row_values})

    def _score_recipes(self) -> dict[str, Callable[[], Score]]:
        features: Features = self.input
        values, clustering = features.values, self.outcome
        noise = len(values) - int(clustering.sizes.sum())
        recipes: dict[str, Callable[[], Score]] = {
            "clusters": lambda: self.count,
            "noise": lambda: noise,
            "noise_share": lambda: noise / len(values),
            "sse": lambda: cluster_scores.sse(values, clustering),
            "silhouette": lambda: cluster_scores.silhouette(values, clustering),
            "davies_bouldin": lambda: cluster_scores.davies_bouldin(values, clustering),
        }
        if (known := known_classes(self.data)) is not None:
            recipes["adjusted_rand"] = lambda: cluster_scores.adjusted_rand(
                pd.factorize(self.data.cleaned(known))[0], clustering
            )
        return recipes


class MapResult(Result[Embedding]):
    sweep_scores = ("neighbor_recall",)

    @cached_property
    def coordinates(self) -> Matrix:
        """One row per input row, in input order."""
        return self.outcome.coordinates.copy()

    @property
    def count(self) -> int:
        return len(self.outcome.coordinates)

    def to_frame(self) -> pd.DataFrame:
        """The user's own rows, with a column per axis: `pca_1`, `pca_2` and so on."""
        axes = enumerate(self.outcome.coordinates.T, start=1)
        return _beside(self.data.frame, {f"{self.method}_{n}": axis for n, axis in axes})

    def _score_recipes(self) -> dict[str, Callable[[], Score]]:
        def recall() -> Score:
            from clusterdeck.engine.validation.map_quality import neighbor_recall

            return neighbor_recall(self.input.values, self.outcome.coordinates)

        def constant(score: Score) -> Callable[[], Score]:
            return lambda: list(score) if isinstance(score, list) else score

        own = {name: constant(score) for name, score in self.outcome.scores.items()}
        return {**own, "neighbor_recall": recall}


class PatternResult(Result[Patterns]):
    sweep_scores = ("count", "complete")

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def count(self) -> int:
        return len(self)

    @property
    def complete(self) -> bool:
        """False when `limit` cut the search short."""
        return self.outcome.complete

    def to_frame(self, rows: Indices | None = None) -> pd.DataFrame:
        """A row per pattern, the most frequent first; or just those numbered in `rows`."""
        if rows is None:
            rows = np.arange(len(self))
        items = {
            name: pd.Series(spelled, dtype=object)
            for name, spelled in self.outcome.spell(rows).items()
        }
        measures = {name: values[rows] for name, values in self.outcome.measures.items()}
        return pd.DataFrame({**items, **measures})

    def _score_recipes(self) -> dict[str, Callable[[], Score]]:
        return {"count": lambda: len(self), "complete": lambda: self.complete}


_RESULT_TYPES: dict[str, type[Result[Any]]] = {
    "clusters": ClusterResult,
    "maps": MapResult,
    "patterns": PatternResult,
}


def run(job: Job, data: Dataset, name: str, given: Mapping[str, object]) -> Result[Any]:
    method = registry.find(name)
    return _RESULT_TYPES[registry.FAMILIES[name]](job, data, method, given)


def known_classes(data: Dataset) -> str | None:
    """The first column that is kept for comparison."""
    return next((column.name for column in data.columns if column.role == "label"), None)


def _beside(frame: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """`frame` with more columns. One of the user's with the same name moves aside, and stays."""
    for name in added:
        free = name
        while free in frame.columns:
            free += "_original"
        frame = frame.rename(columns={name: free})
    return frame.assign(**{name: values.copy() for name, values in added.items()})
