"""The numbers of a clustered heat map: the rows of a branch in tree order, and columns likewise."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.clusters.trees.merge_tree import MergeTree, merge_tree
from clusterdeck.engine.clusters.trees.outline import Outline, outline
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.running.jobs import Job, stage

# No bin reaches across the gaps between so many top branches.
BRANCHES = 30
# So many standard deviations from the mean count as far, and get the full colour.
FAR = 2.5
_COMPARED_ROWS = 2_000


@dataclass(frozen=True, slots=True, eq=False)
class HeatMap:
    # Bin `b` holds the places from `edges[b]` up to `edges[b + 1]`.
    edges: Indices
    # The feature columns that are shown, in the order of their own tree.
    columns: Indices
    column_tree: Outline
    # [column, bin]: the mean in standard deviations from that of all rows, and in the user's units.
    scores: Matrix
    means: Matrix


@stage
def heat_map(
    job: Job, features: Features, tree: MergeTree, node: int, bins: int, most_columns: int
) -> HeatMap:
    """Of too many columns, those that differ most between the top branches are shown."""
    start, size = tree.starts[node], tree.sizes[node]
    top = outline(tree, node, BRANCHES)
    seams = top.starts[: top.leaves]
    edges = np.union1d(start + np.linspace(0, size, min(size, bins) + 1).round().astype(int), seams)
    values = features.values
    means = np.array([values[tree.rows[a:b]].mean(axis=0) for a, b in pairwise(edges)])

    low, span = values.min(axis=0), np.ptp(values, axis=0)
    span[span == 0] = 1
    sample = (values[tree.rows[:: 1 + len(values) // _COMPARED_ROWS]] - low) / span
    center, spread = sample.mean(axis=0), sample.std(axis=0)
    spread[spread == 0] = 1
    scores = ((means - low) / span - center) / spread

    # Clipped, or a column with one wild row would pass for the most telling.
    sums = np.add.reduceat(
        scores.clip(-FAR, FAR) * np.diff(edges)[:, None], np.searchsorted(edges, seams)
    )
    differences = (np.square(sums) / top.sizes[: top.leaves, None]).sum(axis=0)
    columns = np.sort(np.argsort(-differences, kind="stable")[:most_columns])
    # Between standardised columns, squared distance is a multiple of 1 - correlation.
    turned = np.ascontiguousarray(((sample - center) / spread)[:, columns].T)
    as_rows = Features.of(f"{tree.key}:columns {columns.tolist()}", turned)
    by_likeness = merge_tree(job, ruler(job, as_rows, "sqeuclidean"), "average", 0)
    columns = columns[by_likeness.rows]
    column_tree = outline(by_likeness, by_likeness.root, len(columns))
    own = _in_own_units(features, means)
    return HeatMap(edges, columns, column_tree, scores.T[columns], own.T[columns])


@stage
def distance_map(
    job: Job, measure: Ruler, tree: MergeTree, node: int, most: int
) -> tuple[Indices, Matrix]:
    """Edges as in a `HeatMap`, and the distances between the first rows of the bins."""
    start, size = tree.starts[node], tree.sizes[node]
    edges = start + np.linspace(0, size, min(size, most) + 1).round().astype(int)
    return edges, measure.between(tree.rows[edges[:-1]], tree.rows[edges[:-1]])


def _in_own_units(features: Features, means: Matrix) -> Matrix:
    """A level of a category becomes the share of the rows that have it."""
    own, restored = means * features.factor + features.offset, features.units.restore(means)
    for source in features.sources:
        if source.type == "number" and source.name in restored.select_dtypes("number"):
            own[:, source.start] = restored[source.name]
    return own
