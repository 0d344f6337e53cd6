"""The distances, and the parameter by which a method offers those that suit it and the data."""

from collections.abc import Callable
from typing import Any

from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.distances.forms import measurement
from clusterdeck.engine.features.journeys import events_in
from clusterdeck.engine.running.jobs import Job, stage

METRICS = {
    "euclidean": "Euclidean",
    "sqeuclidean": "Squared Euclidean",
    "manhattan": "Manhattan",
    "maximum": "Maximum",
    "cosine": "Cosine",
    "correlation": "Correlation",
    "jaccard": "Jaccard",
    "gower": "Gower, for mixed tables",
    "levenshtein": "Levenshtein (edit)",
    "precomputed": "As in the file",
}
# Rows times the square of their mean length.
_MOST_EDIT_WORK = 100_000 * 200**2
_LONG_JOURNEYS = "the journeys are too long. Collapse repeats, or set case_columns to patterns."
_LONG_TEXTS = "the texts are too long to compare letter by letter. Use cosine, or fewer rows."


def metric_param(
    prefer: Callable[[Context[Features]], str | None] = lambda _: None,
    folded: bool = False,
    only_if: tuple[str, tuple[str, ...]] | None = None,
) -> Any:
    """Declare the field `metric`.

    The default is what the method `prefer`s, or else the file's own matrix, or else Euclidean.
    """

    def default(context: Context[Features]) -> str:
        return prefer(context) or usual_metric(context.data)

    return param(
        default,
        choices=METRICS,
        objection=lambda context, metric: objection(context.job, context.data, metric),
        folded=folded,
        only_if=only_if,
        label="Distance",
        help="How far apart two rows count.",
    )


def usual_metric(features: Features) -> str:
    """The distance to measure and judge by where none was chosen."""
    # The path lengths of a graph tie too often. Its coordinates tell groups apart better.
    is_matrix = features.distances is not None and features.edges is None
    return "precomputed" if is_matrix else "euclidean"


def objection(job: Job, features: Features, metric: str) -> str | None:
    """Why a distance is not valid for this data, with the way out."""
    if features.distances is not None:
        # Euclidean distances between the coordinates mimic the file's. Others would not.
        valid = metric in ("precomputed", "euclidean")
        return None if valid else "the data holds its own distances. Use precomputed."
    width = features.values.shape[1]
    if metric == "precomputed":
        return "the data is not a distance matrix. Load one, with kind set to distances."
    if metric == "levenshtein":
        if features.texts is None:
            return "no text column is a feature. Name one in text."
        if _too_long(job, features):
            return _LONG_JOURNEYS if features.by_events else _LONG_TEXTS
    if metric == "cosine" and width < 2:
        return "an angle needs at least two columns. Use euclidean."
    if metric == "correlation" and width < 3:
        return "a correlation between rows needs at least three columns. Use euclidean."
    if metric == "jaccard" and (name := _measurement(job, features)):
        return f"{name} is neither a tick nor a category. Leave it out, or use gower."
    return None


@stage
def _too_long(job: Job, features: Features) -> bool:
    texts = features.texts
    assert texts is not None
    length = events_in(texts) if features.by_events else texts.str.len().sum()
    return bool(float(length) ** 2 > _MOST_EDIT_WORK * len(features))


@stage
def _measurement(job: Job, features: Features) -> str:
    """The name of a column that says more than present or absent, or else no text."""
    return measurement(features) or ""
