"""A map's result."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.new_rows import load_like
from clusterdeck.engine.outcomes import Embedding
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results.clusters import ClusterResult
from clusterdeck.engine.results.result import Result, beside
from clusterdeck.engine.results.scores import Score, Value

CANNOT_PLACE = Problem("{title} has no way to place new rows. Use {able}.")

_READINGS = {
    "explained": ("Variance shown", "share of the total"),
    "kl": ("KL divergence", "lower is better, at one perplexity"),
}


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
        return self._placed(self.data, self.outcome.coordinates)

    @cached_property
    def features(self) -> Features:
        """The coordinates, as what a method takes."""
        values = np.ascontiguousarray(self.outcome.coordinates)
        plain = Features.of(f"{self.key}:coordinates", values, self._axis_names)
        return replace(plain, classes=self.input.classes, image=self.input.image)

    def cluster(self, method: str, **params: object) -> ClusterResult:
        """Cluster the coordinates. Scores named `original_…` judge that in the data's features."""
        if method not in (known := registry.names("clusters")):
            raise registry.UNKNOWN_METHOD.error(name=method, known=", ".join(known))
        notice = f"Clustered on the coordinates of the {self._declared.title} map."
        data = self.data.offering({"features": lambda: self.features})
        data = replace(data, key=self.key, notices=(notice, *self.notices))
        return ClusterResult(self.job, data, registry.find(method), params, original=self.input)

    def place(self, new: object) -> pd.DataFrame:
        """New rows, from anything that `load` takes, with their places on this map."""
        if self._declared.place is None:
            able = [name for name in registry.names("maps") if registry.find(name).place]
            raise CANNOT_PLACE.error(title=self._declared.title, able=", ".join(able))
        rows = load_like(self.data, new)
        values = np.ascontiguousarray(rows.feature_frame(), dtype=float)
        return self._placed(rows, self._declared.place(self.job, self.input, self.settings, values))

    @property
    def _axis_names(self) -> tuple[str, ...]:
        return tuple(f"{self.method}_{n + 1}" for n in range(self.outcome.coordinates.shape[1]))

    def _placed(self, rows: Dataset, coordinates: Matrix) -> pd.DataFrame:
        return beside(rows.frame, dict(zip(self._axis_names, coordinates.T, strict=True)))

    def _scores(self) -> dict[str, Score]:
        found = self.outcome.scores
        own = {name: Score(partial(found.get, name), *_READINGS.get(name, ())) for name in found}
        recall = Score(self._recall, "Neighbours kept", "share of each row’s 10 nearest")
        return {"neighbor_recall": recall, **own, **super()._scores()}

    def _recall(self) -> Value:
        from clusterdeck.engine.validation.map_quality import neighbor_recall

        return neighbor_recall(self.input.values, self.outcome.coordinates)
