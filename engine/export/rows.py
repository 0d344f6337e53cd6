"""The user's rows, with all that is known of each."""

from typing import Any, cast

import pandas as pd

from clusterdeck.engine import results
from clusterdeck.engine.analysis.assigner import center_distances, own_center_distances
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.results import MapResult
from clusterdeck.engine.trust.stability import stability

# With more clusters, a column for each would be neither readable nor small.
MOST_DISTANCES = 50


def full_rows(
    segments: Segments, mapped: MapResult | None = None, source_rows: bool = False
) -> pd.DataFrame:
    """With `source_rows`, the file's own lines, each with the values of the row it belongs to."""
    result, data = segments.result, segments.data
    names = pd.Categorical(segments.labels).rename_categories(segments.names).astype("str")
    added: dict[str, Any] = {"cluster": segments.labels, "cluster_name": names}
    added["confidence"] = stability(result.job, result).confidence
    added |= _distances(segments)
    added |= {name: cells for name, cells in result.outcome.row_values.items() if name not in added}
    mapped = mapped or usual_map(segments)
    added |= dict(zip(mapped.features.names, mapped.outcome.coordinates.T, strict=True))
    if not source_rows:
        return beside(data.own_frame, added)
    # A line that a filter left out stays, with empty cells.
    taken = {
        n: pd.array(cells).take(data.source_rows, allow_fill=True) for n, cells in added.items()
    }
    return beside(data.source_frame, taken)


def usual_map(segments: Segments) -> MapResult:
    result = segments.result
    return cast("MapResult", result.on or results.run(result.job, result.data, "pca", {}))


def _distances(segments: Segments) -> dict[str, Any]:
    """To the centre of its own cluster, and of each group. A merged one has its nearest centre."""
    result, numbers = segments.result, [number for number in segments.sizes if number != NOISE]
    columns = {"distance_to_own": own_center_distances(result)}
    if 0 < result.count <= MOST_DISTANCES:
        lengths, members = center_distances(result), segments.naming.members
        columns |= {f"distance_to_{n}": lengths[:, members(n)].min(axis=1) for n in numbers}
    return columns
