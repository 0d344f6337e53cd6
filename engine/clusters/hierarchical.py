"""Hierarchical clustering: build the merge tree once, then cut it anywhere."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.clusters.centers.knee import LOOK_AHEAD, suggest_k
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.shortfall import require_rows, shortfall_notice
from clusterdeck.engine.clusters.trees.merge_tree import LINKAGES, MergeTree, merge_tree
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.method import Method
from clusterdeck.engine.outcomes import Clustering
from clusterdeck.engine.params import Context, Range, param, significant

_LARGEST_K = 30
_HEADROOM = 1.05
# A cut stands out if the next merge is this many times as high as the last.
_CLEAR_JUMP = 1.6


def _tree(context: Context[Features]) -> MergeTree:
    return merge_tree(context.job, context.data, context["linkage"])


def _default_k(context: Context[Features]) -> int:
    return _suggested(context.job, context.data, context["linkage"])


def _k_range(context: Context[Features]) -> Range:
    finest = _tree(context).finest
    return min(2, finest), min(_LARGEST_K, finest)


def _height_range(context: Context[Features]) -> Range:
    tree = _tree(context)
    return _height_of(tree, min(_LARGEST_K, tree.finest)), _height_of(tree, 1)


@dataclass(frozen=True, slots=True)
class Params:
    k: int | None = param(
        _default_k,
        legal=(1, None),
        slider=_k_range,
        label="k (clusters)",
        help="How many groups to cut the tree into.",
    )
    height: float | None = param(
        None,
        legal=(0, None),
        slider=_height_range,
        instead_of="k",
        label="Height of the cut",
        help="Groups that join at or below this distance stay together.",
    )
    linkage: str = param(
        "ward",
        choices=LINKAGES,
        label="Linkage",
        help="How far apart two groups count. Ward gives compact groups; single follows chains.",
    )


@dataclass(frozen=True, slots=True, eq=False)
class Dendrogram:
    """The top of the tree. Leaves stand at x = 0, 1, 2, ... and at height 0.

    A link rises from its left child, crosses at its own height and falls to its right child.
    Its cluster is -1 above the cut, and a leaf's is -1 if it spans several.
    """

    left_x: Vector
    right_x: Vector
    left_height: Vector
    right_height: Vector
    height: Vector
    link_cluster: Codes
    leaf_x: Vector
    leaf_size: Indices
    leaf_cluster: Codes
    # The row that a leaf stands for, or -1 if it holds several.
    leaf_row: Indices
    cut_height: float


def answer(job: Job, features: Features, params: Params) -> Clustering:
    tree, k = _cut(job, features, params)
    notices = tree.notices
    if params.k is not None and k < params.k:
        few = f"That allows only {k:,} clusters." if notices else shortfall_notice(params.k, k)
        notices = (*notices, few)
    elif params.k is not None and 1 < k < tree.finest and tree.level(k) == tree.level(k - 1):
        notices = (
            *notices,
            f"No height gives exactly {k:,} clusters: the cut follows merge order.",
        )
    groups = np.repeat(np.arange(k, dtype=np.int32), np.diff(tree.bounds(k)))[tree.places]
    implied = {"height": _height_of(tree, k)} if params.height is None else {"k": k}
    return Clustering.from_groups(groups, notices=notices, implied=implied)


def dendrogram(job: Job, features: Features, params: Params, leaves: int = 40) -> Dendrogram:
    """Links are drawn at `MergeTree.levels`, so the cut line always agrees with the colours."""
    tree, k = _cut(job, features, params)
    leaves = max(1, min(leaves, tree.finest))
    bounds = tree.bounds(leaves)
    first_merge = len(features) - leaves
    seams = np.searchsorted(bounds, tree.gaps[first_merge:])
    heights = tree.levels[first_merge:]

    # Each subtree is noted at both of its end leaves, as (other end, x, height).
    ends = [(leaf, float(leaf), 0.0) for leaf in range(leaves)]
    links = np.empty((4, leaves - 1))
    for link, (seam, height) in enumerate(zip(seams.tolist(), heights.tolist(), strict=True)):
        (first, left_x, left_height), (last, right_x, right_height) = ends[seam - 1], ends[seam]
        links[:, link] = left_x, right_x, left_height, right_height
        middle = (left_x + right_x) / 2
        ends[first], ends[last] = (last, middle, height), (first, middle, height)

    cut = tree.bounds(k)
    # Numbered as `Clustering.from_groups` does, without a pass over the rows.
    numbers = np.argsort(np.argsort(-np.diff(cut), kind="stable")).astype(np.int32)
    starts_in = np.searchsorted(cut, bounds[:-1], side="right") - 1
    leaf_cluster = np.where(bounds[1:] <= cut[starts_in + 1], numbers[starts_in], -1)
    sizes = np.diff(bounds)
    return Dendrogram(
        left_x=links[0],
        right_x=links[1],
        left_height=links[2],
        right_height=links[3],
        height=heights,
        link_cluster=np.where(np.arange(leaves - 1) < leaves - k, leaf_cluster[seams], -1),
        leaf_x=np.arange(leaves, dtype=float),
        leaf_size=sizes,
        leaf_cluster=leaf_cluster,
        leaf_row=np.where(sizes == 1, tree.rows[bounds[:-1]], -1),
        cut_height=_height_of(tree, k) if params.height is None else params.height,
    )


def _cut(job: Job, features: Features, params: Params) -> tuple[MergeTree, int]:
    require_rows(features, params.k or 1)
    tree = merge_tree(job, features, params.linkage)
    if params.height is not None:
        return tree, tree.count_at(params.height)
    return tree, min(params.k or _suggested(job, features, params.linkage), tree.finest)


def _height_of(tree: MergeTree, k: int) -> float:
    """A round height midway between the last merge made and the next."""
    low = tree.level(k)
    if k == 1:
        return significant(low * _HEADROOM) or 1.0
    high = tree.level(k - 1)
    rounded = (significant(low / 2 + high / 2, digits) for digits in range(3, 17))
    return next((height for height in rounded if low <= height < high), low)


@stage
def _suggested(job: Job, features: Features, linkage: str) -> int:
    """The knee of the SSE for Ward's linkage; for the others, the last clear jump in height."""
    tree = merge_tree(job, features, linkage)
    if tree.finest <= 2:
        return tree.finest
    # Entry `i` is the merge that leaves `i + 1` clusters.
    levels = np.append(tree.levels[::-1] / frame_of(job, features).unit, 0.0)[: tree.finest]
    if linkage == "ward":
        sse = np.cumsum(np.square(levels[::-1]) / 2)[::-1]
        return min(_LARGEST_K, suggest_k(sse[: _LARGEST_K + LOOK_AHEAD], len(features)))
    most = min(_LARGEST_K, tree.finest - 1, max(2, len(features) // 3))
    jumps = levels[: most - 1] / levels[1:most]
    clear = np.flatnonzero(jumps >= _CLEAR_JUMP)
    return 2 + int(clear[-1] if len(clear) else np.argmax(jumps))


METHOD = Method(
    name="hierarchical",
    title="Hierarchical",
    summary="Joins the closest groups step by step into a tree, which is cut at a height.",
    takes="features",
    params_type=Params,
    answer=answer,
)
