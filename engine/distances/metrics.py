"""The distances, and the parameter by which a method offers those that suit it and the data."""

from typing import Any

from clusterdeck.engine.inputs import Features
from clusterdeck.engine.params import Context, param

METRICS = {
    "euclidean": "Euclidean",
    "sqeuclidean": "Squared Euclidean",
    "manhattan": "Manhattan",
    "maximum": "Maximum",
    "cosine": "Cosine",
    "correlation": "Correlation",
    "jaccard": "Jaccard",
    "gower": "Gower, for mixed tables",
    "levenshtein": "Levenshtein, for text",
    "precomputed": "As in the file",
}


def metric_param(names: tuple[str, ...] = tuple(METRICS)) -> Any:
    """Declare the field `metric`, with those of `METRICS` that are valid for a method."""

    def default(context: Context[Features]) -> str:
        given = context.data.distances is not None and "precomputed" in names
        return "precomputed" if given else "euclidean"

    return param(
        default,
        choices={name: METRICS[name] for name in names},
        objection=lambda context, metric: objection(context.data, metric),
        label="Distance",
        help="How far apart two rows count.",
    )


def objection(features: Features, metric: str) -> str | None:
    if metric == "precomputed" and features.distances is None:
        return "the data is not a distance matrix. Load one, with kind set to distances."
    if metric == "levenshtein" and features.texts is None:
        return "no text column is a feature. Name one in text."
    return None
