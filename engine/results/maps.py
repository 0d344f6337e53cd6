"""A map's result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, Sampled
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.distances.metrics import usual_metric
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.features.shuffling import shuffled
from clusterdeck.engine.graphs.nodes import Nodes, near
from clusterdeck.engine.new_rows import load_like
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results.clusters import ClusterResult
from clusterdeck.engine.results.result import Result, Tables
from clusterdeck.engine.results.scores import Score
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.engine.validation import map_quality
from clusterdeck.engine.validation.map_quality import NEIGHBORS, Ranks, Shepard

CANNOT_PLACE = Problem("{title} has no way to place new rows. Use {able}.")
CANNOT_ALIGN = Problem(
    "A map of {own} cannot be aligned to one of {other}. Use two maps of the same rows, with as "
    "many dimensions."
)

_READINGS = {
    "explained": ("Variance shown", "share of the total"),
    "kl": ("KL divergence", "lower is better, at one perplexity"),
}


class MapResult(Result[Embedding]):
    sweep_scores = ("neighbor_recall",)

    def __init__(
        self, job: Job, data: Dataset, method: Method[Any, Any, Any], given: Mapping[str, object]
    ) -> None:
        super().__init__(job, data, method, given)
        self._given = dict(given)

    @cached_property
    def coordinates(self) -> Matrix:
        """One row per input row, in input order."""
        return self.outcome.coordinates.copy()

    @property
    def count(self) -> int:
        return len(self.outcome.coordinates)

    @property
    def notices(self) -> list[str]:
        # What is said of the coordinates that stand in for a matrix does not hold for the matrix.
        as_given = self.params.get("metric") == "precomputed" and self.input.edges is None
        return [said for said in super().notices if not (as_given and said in self.input.notices)]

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
        declared = registry.find(method, "clusters")
        notice = f"Clustered on the coordinates of the {self._declared.title} map."
        data = self.data.offering({"features": lambda: self.features})
        data = replace(data, key=self.key, notices=(notice, *self.notices))
        return ClusterResult(self.job, data, declared, params, on=self)

    def place(self, new: object) -> pd.DataFrame:
        """New rows, from anything that `load` takes, with their places on this map."""
        return self.place_prepared(load_like(self.data, new))

    def place_prepared(self, rows: Dataset) -> pd.DataFrame:
        """`place`, for rows that were loaded by this data's saved recipe."""
        if (place := self._declared.place) is None:
            able = [name for name in registry.names("maps") if registry.find(name).place]
            raise CANNOT_PLACE.error(title=self._declared.title, able=", ".join(able))

        def compute() -> Matrix:
            values = np.ascontiguousarray(rows.feature_frame(), dtype=float)
            return place(self.job, self.input, self.settings, values)

        return self._placed(rows, self.job.cached(f"{self.key}:placed:{rows.key}", compute))

    def varied(self, **params: object) -> "MapResult":
        """The map with these parameters changed, and with the others as they were given."""
        return MapResult(self.job, self.data, self._declared, self._given | params)

    def shuffled(self, seed: int = 0) -> "MapResult":
        """The same map of data whose columns are each shuffled: what noise looks like."""
        data, given = shuffled(self.job, self.data, seed), dict(self._given)
        features = data.take("features")
        while misfit := self._declared.context(self.job, features, given).misfit():
            del given[misfit[0]]
        return MapResult(self.job, data, self._declared, given)

    def aligned_to(self, other: "MapResult") -> Matrix:
        """The coordinates moved, turned, mirrored and scaled to lie closest to those of `other`."""
        own, target = self.outcome.coordinates, other.outcome.coordinates
        if own.shape != target.shape:
            sizes = ["{:,} × {}".format(*each.shape) for each in (own, target)]
            raise CANNOT_ALIGN.error(own=sizes[0], other=sizes[1])
        return map_quality.aligned(own, target)

    @cached_property
    def measure(self) -> Ruler:
        """What the map is judged by: its own distance, or else the file's, or else Euclidean."""
        metric = getattr(self.settings, "metric", None) or usual_metric(self.input)
        return ruler(self.job, self.input, metric)

    @property
    def distortions(self) -> Vector:
        """Per row: 0 if its neighbours on the map are its true ones, 0.5 if they are any rows."""
        return map_quality.every_distortion(self.job, self.measure, self.features).copy()

    @property
    def shepard(self) -> Shepard:
        return map_quality.shepard(self.job, self.measure, self.features)

    @property
    def _axis_names(self) -> tuple[str, ...]:
        return tuple(f"{self.method}_{n + 1}" for n in range(self.outcome.coordinates.shape[1]))

    def _placed(self, rows: Dataset, coordinates: Matrix) -> pd.DataFrame:
        return beside(rows.own_frame, dict(zip(self._axis_names, coordinates.T, strict=True)))

    def _scores(self) -> dict[str, Score]:
        found = self.outcome.scores
        own = {name: Score(partial(found.get, name), *_READINGS.get(name, ())) for name in found}
        recall = partial(self._of_ranks, Ranks.kept)
        trust = partial(self._of_ranks, lambda ranks: 1 - ranks.distortions())
        judged = max(map_quality.judged_neighbors(self.count), 1)
        return {
            "neighbor_recall": Score(recall, "Neighbours kept", f"of a row’s {judged} nearest"),
            "trustworthiness": Score(trust, "Trustworthiness", "1 is best, 0.5 is chance"),
            "shepard_correlation": Score(
                self._correlation, "Distances kept", "rank correlation, up to 1"
            ),
            **own,
            **super()._scores(),
        }

    def _of_ranks(self, per_row: Callable[[Ranks], Vector]) -> float | Sampled | None:
        values = per_row(map_quality.sampled_ranks(self.job, self.measure, self.features))
        return self._from_rows(float(values.mean()), len(values))

    def _correlation(self) -> float | Sampled | None:
        return self._from_rows(self.shepard.rank_correlation(), len(self.shepard.rows))

    def _from_rows(self, value: float | None, rows: int) -> float | Sampled | None:
        return value if value is None or rows == self.count else Sampled(value, rows)

    def _tables(self) -> Tables:
        return {
            **super()._tables(),
            "distortion": lambda: beside(self.to_frame(), {"distortion": self.distortions}),
            "neighbors": self._neighbors,
            "shepard": self._pairs,
            "shuffled": lambda: self.shuffled().to_frame(),
            "shuffled_scores": self._beside_shuffled,
        }

    def _neighbors(self) -> pd.DataFrame:
        rows, count = np.arange(self.count), min(NEIGHBORS, self.count - 1)
        every = Nodes(self.measure.key, rows, np.ones(self.count), rows)
        found = near(self.job, self.measure, every, count)
        table = {"row": np.repeat(rows, count), "rank": np.tile(rows[:count] + 1, self.count)}
        table |= {"neighbor": found.nodes.ravel(), "distance": found.distances.ravel()}
        return pd.DataFrame(table)

    def _pairs(self) -> pd.DataFrame:
        found = self.shepard
        row, other = (found.rows[ends] for ends in np.triu_indices(len(found.rows), 1))
        lengths = {"distance": found.in_data, "map_distance": found.on_map}
        return pd.DataFrame({"row": row, "other": other, **lengths})

    def _beside_shuffled(self) -> pd.DataFrame:
        noise = self.shuffled().scores
        names = [n for n, score in self.scores.declared.items() if score.label and n in noise]
        lines = [(name, self.scores[name], noise[name]) for name in names]
        return pd.DataFrame(lines, columns=["score", "data", "shuffled"])


def positions(found: MapResult, points: Matrix) -> Matrix:
    """Where a few points of the feature space lie. Without a formula, at their nearest rows."""
    if projection := found.outcome.projection:
        return np.asarray((points - projection[0]) @ projection[1])
    rows, targets = found.input.values - points[0], points - points[0]
    gaps = np.einsum("ij,ij->i", rows, rows) - 2 * targets @ rows.T
    return np.asarray(found.outcome.coordinates[gaps.argmin(axis=1)])
