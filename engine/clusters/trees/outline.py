"""The top of a branch, laid out for drawing."""

import heapq
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Vector
from clusterdeck.engine.clusters.trees.merge_tree import MergeTree


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    """Some nodes of the tree: the leaves from left to right, and then the links from the bottom.

    A link rises from its left child, crosses at its own height and falls to its right child.
    Links stand at `MergeTree.levels`, so that a cut line always agrees with the clusters.
    """

    nodes: Indices
    starts: Indices
    sizes: Indices
    heights: Vector
    # Per link, the positions of its children in `nodes`.
    children: Indices

    @property
    def leaves(self) -> int:
        return len(self.children) + 1

    @property
    def middles(self) -> Vector:
        """The middle of each leaf in the line of rows."""
        return (self.starts + self.sizes / 2)[: self.leaves]

    def across(self, leaves: Vector) -> Vector:
        """Where every node stands if the leaves stand there."""
        places = np.append(leaves, np.zeros(len(self.children)))
        for link, (left, right) in enumerate(self.children.tolist(), self.leaves):
            places[link] = (places[left] + places[right]) / 2
        return places

    def clusters(self, tree: MergeTree, labels: Codes) -> Codes:
        """Each node's cluster, or -1 if it spans several."""
        first, last = (
            labels[tree.rows[self.starts]],
            labels[tree.rows[self.starts + self.sizes - 1]],
        )
        return np.where(first == last, first, -1)


def outline(tree: MergeTree, node: int, most: int) -> Outline:
    """Undo the last merges under `node` until there are `most` leaves, or only equal rows."""
    count, links = len(tree.rows), []
    waiting = [-node]
    while len(waiting) < most and -waiting[0] >= count and tree.levels[-waiting[0] - count]:
        links.append(-heapq.heappop(waiting))
        for child in tree.children[links[-1] - count].tolist():
            heapq.heappush(waiting, -child)
    leaves = sorted((-leaf for leaf in waiting), key=lambda leaf: tree.starts[leaf])
    nodes = np.array([*leaves, *links[::-1]])
    merges = nodes[len(leaves) :] - count
    by_number = np.argsort(nodes)
    children = by_number[np.searchsorted(nodes[by_number], tree.children[merges])]
    heights = np.append(np.zeros(len(leaves)), tree.levels[merges])
    return Outline(nodes, tree.starts[nodes], tree.sizes[nodes], heights, children)
