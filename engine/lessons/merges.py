"""A merge tree as it grows, with the distance that each merge was chosen by."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix
from clusterdeck.engine.clusters.trees.merge_tree import MergeTree, merge_tree
from clusterdeck.engine.clusters.trees.outline import Outline
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.running.jobs import Job, stage

LINKAGES = "single", "complete", "average", "ward"
MOST_PAIRS = 150

# Of many merges, the first and the last get a step each, and those between share so many steps.
_FIRST, _BETWEEN, _LAST = 5, 8, 12


@dataclass(frozen=True, slots=True, eq=False)
class Merge:
    """The last merge of a step. Merges are counted from 1."""

    number: int
    one: Indices
    other: Indices
    height: float
    # How far apart each linkage finds the two.
    distances: dict[str, float]
    # What this linkage looked at, as [line, end, axis]. Of many pairs, a sample.
    lines: Array


@dataclass(frozen=True, slots=True, eq=False)
class Merging:
    tree: MergeTree
    outline: Outline
    # Per node. The larger side of a merge hands on its family, so k groups have 0 to k - 1.
    families: Indices
    steps: tuple[Merge, ...]
    # For single linkage, the closest pair of every merge, as [merge, end, axis].
    links: Array

    def groups(self, merges: int) -> Indices:
        """Each point's family after so many merges."""
        tree = self.tree
        bounds = tree.bounds(len(tree.rows) - merges)
        return np.repeat(self.families[tree.rows[bounds[:-1]]], np.diff(bounds))[tree.places]


@stage
def merging(job: Job, points: Features, linkage: str) -> Merging:
    tree, count = merge_tree(job, ruler(job, points, "euclidean"), linkage, 0), len(points)
    families = np.zeros(2 * count - 1, np.int64)
    for merge in reversed(range(count - 1)):
        families[tree.children[merge]] = families[count + merge], count - 1 - merge
    steps = tuple(_merge(points.values, tree, number, linkage) for number in _shown(count - 1))
    every = range(1, count if linkage == "single" else 0)
    links = [_merge(points.values, tree, number, linkage).lines[0] for number in every]
    return Merging(tree, _whole(tree), families, steps, np.reshape(links, (-1, 2, 2)))


def _shown(merges: int) -> list[int]:
    if merges <= _FIRST + _BETWEEN + _LAST:
        return list(range(1, merges + 1))
    between = np.linspace(_FIRST, merges - _LAST, _BETWEEN + 1).round().astype(int).tolist()
    return [*range(1, _FIRST), *between, *range(merges - _LAST + 1, merges + 1)]


def _merge(values: Matrix, tree: MergeTree, number: int, linkage: str) -> Merge:
    sides = [tree.rows_of(node) for node in tree.children[number - 1]]
    one, other = (values[rows] for rows in sides)
    lengths = np.linalg.norm(one[:, None] - other, axis=2).ravel()
    means = np.array([one.mean(axis=0), other.mean(axis=0)])
    ward = np.linalg.norm(means[0] - means[1]) * np.sqrt(2 / (1 / len(one) + 1 / len(other)))
    distances = map(float, (lengths.min(), lengths.max(), lengths.mean(), ward))
    if linkage == "average":
        pairs = np.random.default_rng(0).choice(len(lengths), min(len(lengths), MOST_PAIRS), False)
    else:
        pairs = np.array([lengths.argmin() if linkage == "single" else lengths.argmax()])
    lines = np.stack([one[pairs // len(other)], other[pairs % len(other)]], axis=1)
    return Merge(
        number,
        sides[0],
        sides[1],
        float(tree.heights[number - 1]),
        dict(zip(LINKAGES, distances, strict=True)),
        means[None] if linkage == "ward" else lines,
    )


def _whole(tree: MergeTree) -> Outline:
    """With a leaf for every point, even for equal ones."""
    count = len(tree.rows)
    nodes = np.append(tree.rows, np.arange(count, 2 * count - 1))
    heights = np.append(np.zeros(count), tree.levels)
    children = np.argsort(nodes)[tree.children]
    return Outline(nodes, tree.starts[nodes], tree.sizes[nodes], heights, children)
