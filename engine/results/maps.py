"""A map's result."""

from functools import cached_property, partial

import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.outcomes import Embedding
from clusterdeck.engine.results.result import Result, beside
from clusterdeck.engine.results.scores import Score, Value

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
        axes = enumerate(self.outcome.coordinates.T, start=1)
        return beside(self.data.frame, {f"{self.method}_{n}": axis for n, axis in axes})

    def _scores(self) -> dict[str, Score]:
        found = self.outcome.scores
        own = {name: Score(partial(found.get, name), *_READINGS.get(name, ())) for name in found}
        recall = Score(self._recall, "Neighbours kept", "share of each row’s 10 nearest")
        return {"neighbor_recall": recall, **own, **super()._scores()}

    def _recall(self) -> Value:
        from clusterdeck.engine.validation.map_quality import neighbor_recall

        return neighbor_recall(self.input.values, self.outcome.coordinates)
