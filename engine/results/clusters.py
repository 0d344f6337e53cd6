"""A clustering's result."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.contract.inputs import Features, Sequences
from clusterdeck.engine.contract.method import Method, Sampled
from clusterdeck.engine.contract.outcomes import NOISE, Clustering, Embedding
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.distances.metrics import METRICS, usual_metric
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.features.words import top_words
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import picture
from clusterdeck.engine.results.classes import Comparison, known_classes
from clusterdeck.engine.results.profile import profile
from clusterdeck.engine.results.result import Result, Tables
from clusterdeck.engine.results.scores import Score
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.engine.validation import spread
from clusterdeck.engine.validation.separation import EXACT_ROWS, Separation, separation
from clusterdeck.engine.validation.spread import Spread

if TYPE_CHECKING:
    from PIL.Image import Image

NOT_AN_IMAGE = Problem("{name} is not a whole image, so the clusters cannot be drawn as one.")


class ClusterResult(Result[Clustering]):
    sweep_scores = ("clusters", "noise", "sse", "silhouette")

    def __init__(
        self,
        job: Job,
        data: Dataset,
        method: Method[Any, Any, Any],
        given: Mapping[str, object],
        on: Result[Embedding] | None = None,
    ) -> None:
        """`on` is the map whose coordinates are clustered, and `original` what it was made from."""
        super().__init__(job, data, method, given)
        self.on = on
        self.original: Features | None = on.input if on else None

    @cached_property
    def labels(self) -> Codes:
        """One integer per input row, in input order: 0 is the largest cluster, -1 is noise."""
        return self.outcome.labels.copy()

    @property
    def count(self) -> int:
        return len(self.outcome.sizes)

    @property
    def noise(self) -> int:
        return len(self.outcome.labels) - int(self.outcome.sizes.sum())

    @property
    def notices(self) -> list[str]:
        notice = f"Silhouette and Dunn are estimated from a sample of about {EXACT_ROWS:,} rows."
        return super().notices + [notice] * (self.count > 1 and self._is_large)

    def to_frame(self) -> pd.DataFrame:
        """The user's own rows, with `cluster` and whatever else the method says of a row."""
        added = {"cluster": self.outcome.labels, **self.outcome.row_values}
        return beside(self.data.own_frame, added)

    def to_image(self) -> "Image":
        """The loaded image, with each pixel in the mean colour of its cluster."""
        if self.input.image is None:
            raise NOT_AN_IMAGE.error(name=self.data.name)
        return picture.segmented(self._colors, self.outcome, self.input.image)

    @cached_property
    def comparison(self) -> Comparison | None:
        """With the first label column, if there is one."""
        column = known_classes(self.data)
        return Comparison.of(self.job, self.data, column, self.outcome.labels) if column else None

    @cached_property
    def separation(self) -> Separation | None:
        """Each row's silhouette, in the distance that the method used."""
        return self._separation_in(self.input, self.metric)

    def _separation_in(self, features: Features, metric: str) -> Separation | None:
        if not spread.comparable(self.outcome):
            return None
        compute = partial(separation, self.job, ruler(self.job, features, metric), self.outcome)
        return self.job.cached(f"{self.key}:{features.key}:separation", compute)

    def _spread_in(self, features: Features) -> Spread:
        compute = partial(Spread.of, features.values, self.outcome)
        return self.job.cached(f"{self.key}:{features.key}:spread", compute)

    def _from_pairs(self, found: Separation | None, name: str) -> float | Sampled | None:
        if found is None or (value := getattr(found, name)) is None:
            return None
        return Sampled(value, len(found.rows)) if self._is_large else value

    @property
    def metric(self) -> str:
        """The distance that the method used, and that its result is judged by."""
        return getattr(self.settings, "metric", None) or usual_metric(self.input)

    @property
    def _is_large(self) -> bool:
        return bool(self.outcome.sizes.sum() > EXACT_ROWS)

    @cached_property
    def _colors(self) -> Any:
        compute = partial(picture.mean_colors, self.data, self.outcome)
        return self.job.cached(f"{self.key}:colors", compute)

    def _scores(self) -> dict[str, Score]:
        without = "noise left out" if self.noise else ""
        metric = METRICS[self.metric].partition(",")[0]
        measured = {"euclidean": "", "precomputed": "; the file’s distances"}
        by = measured.get(self.metric, f"; {metric} distance")

        def of_pairs(name: str, label: str, reading: str) -> Score:
            return Score(
                lambda: self._from_pairs(self.separation, name), label, reading + by, without
            )

        def of_means(score: Callable[[Spread], Any], label: str, reading: str) -> Score:
            reading += "; Euclidean" if by else ""
            return Score(lambda: score(self._spread_in(self.input)), label, reading, without)

        s_dbw = partial(spread.s_dbw, values=self.input.values, labels=self.outcome.labels)

        return {
            "clusters": Score(lambda: self.count),
            "noise": Score(lambda: self.noise),
            "noise_share": Score(lambda: self.noise / len(self.input)),
            "silhouette": of_pairs("silhouette", "Silhouette", "higher is better, up to 1"),
            **self._scores_in_original(),
            **super()._scores(),
            **self._scores_against_classes(),
            "davies_bouldin": of_means(spread.davies_bouldin, "Davies–Bouldin", "lower is better"),
            "calinski_harabasz": of_means(
                spread.calinski_harabasz, "Calinski–Harabasz", "higher is better"
            ),
            "dunn": of_pairs("dunn", "Dunn", "higher is better"),
            "s_dbw": of_means(s_dbw, "S_Dbw", "lower is better"),
            "sse": of_means(spread.sse, "SSE", "lower is better, at one k"),
        }

    def _scores_in_original(self) -> dict[str, Score]:
        if (features := self.original) is None:
            return {}
        noise = "noise left out" if self.noise else ""

        def silhouette() -> float | Sampled | None:
            found = self._separation_in(features, usual_metric(features))
            return self._from_pairs(found, "silhouette")

        def davies_bouldin() -> float | None:
            return spread.davies_bouldin(self._spread_in(features))

        return {
            "original_silhouette": Score(
                silhouette, "Silhouette in the features", "higher is better", noise
            ),
            "original_davies_bouldin": Score(
                davies_bouldin, "Davies–Bouldin in the features", "lower is better", noise
            ),
        }

    def _scores_against_classes(self) -> dict[str, Score]:
        if (known := self.comparison) is None:
            return {}
        noise = "noise is one more group" if self.noise else ""
        reading = f"higher is better; with {known.column}"
        return {
            "adjusted_rand": Score(
                lambda: known.agreement.adjusted_rand(), "Adjusted Rand", reading, noise
            ),
            "mutual_information": Score(
                lambda: known.agreement.mutual_information(), "Mutual information", reading, noise
            ),
        }

    def _tables(self) -> Tables:
        tables = {"profile": lambda: profile(self.data, self.outcome.labels), **super()._tables()}
        if spread.comparable(self.outcome):
            tables["silhouette"] = self._silhouettes
        if known := self.comparison:
            tables["confusion"] = known.confusion
            tables["misplaced"] = lambda: self.to_frame()[known.misplaced]
        if (self.original or self.input).has_words:
            tables["top_words"] = lambda: top_words(self.data, self.outcome.labels)
        # Where a row is a time, the journeys run across the rows.
        if "sequences" in self.data.offers and self.count and self.data.unit != "time":
            tables["typical_journeys"] = self._typical_journeys
        if self.data.is_derived:
            tables["source_rows"] = self._source_rows
        if self.input.image is not None:
            tables["palette"] = lambda: picture.palette(self._colors, self.outcome)
        return tables

    def _typical_journeys(self) -> pd.DataFrame:
        from clusterdeck.engine.patterns.journeys.labels import Cohort
        from clusterdeck.engine.patterns.journeys.tables import journey_frame

        cases = cast("Sequences", self.data.take("sequences"))
        assert cases.traits.rows is not None
        labels = np.append(self.outcome.labels, NOISE)[cases.traits.rows]
        groups = [Cohort(str(n), np.flatnonzero(labels == n)) for n in np.unique(labels) if n >= 0]
        frame = journey_frame(self.job, cases, "typical", {}, groups)
        return frame.rename(columns={"group": "cluster"}).astype({"cluster": int})

    def _source_rows(self) -> pd.DataFrame:
        rows = self.data.source_rows
        labels = pd.arrays.IntegerArray(self.outcome.labels[rows], rows < 0)
        return beside(self.data.source_frame, {"cluster": labels})

    def _silhouettes(self) -> pd.DataFrame:
        assert self.separation
        order = np.argsort(self.separation.rows)
        added = {"silhouette": self.separation.widths, "next_cluster": self.separation.rivals}
        rows = self.to_frame().iloc[self.separation.rows[order]]
        return beside(rows, {name: values[order] for name, values in added.items()})
