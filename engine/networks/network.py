"""A graph as the kernels read it, and what a network method gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Vector
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.graphs.nodes import Nodes
from clusterdeck.engine.graphs.similarity import Sparse
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job


def sums_by(groups: Array, values: Array, count: int = 0) -> Vector:
    """The sum of `values` for each group, of at least `count` groups."""
    return np.bincount(groups, values, count).astype(float, copy=False)


@dataclass(frozen=True, slots=True, eq=False)
class Links:
    """An undirected graph. Node `i` has the links from `starts[i]` up to `starts[i + 1]`."""

    key: str
    # Each link once, as it is reported.
    edges: Edges
    starts: Indices
    targets: Codes
    # Strengths count for communities and the layout, and lengths for paths. Both are above 0.
    strengths: Vector
    lengths: Vector
    # Each node's connected part, 0 the largest.
    parts: Clustering

    @classmethod
    def of(
        cls, edges: Edges, size: int, strengths: Vector | None = None, lengths: Vector | None = None
    ) -> "Links":
        """By default a link is as strong as its weight, and as long as 1 / its strength."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        strengths = np.asarray(edges.weights if strengths is None else strengths, dtype=float)
        lengths = np.asarray(1 / strengths if lengths is None else lengths, dtype=float)
        numbers = np.arange(1, len(strengths) + 1, dtype=np.int32)
        one_way = csr_array((numbers, (edges.sources, edges.targets)), (size, size))
        both = one_way + one_way.T
        # In a symmetric matrix these are the same parts, and are found without transposing it.
        parts = Clustering.from_groups(connected_components(both, connection="strong")[1])
        key = content_key(size, edges.sources, edges.targets, edges.weights, strengths, lengths)
        starts, targets = both.indptr.astype(np.int64), both.indices.astype(np.int32)
        edge = both.data - 1
        each_way = strengths[edge]
        # Links of weight 1 need only one array.
        lengths = each_way if np.array_equal(strengths, lengths) else lengths[edge]
        return cls(key, edges, starts, targets, each_way, lengths, parts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def degrees(self) -> Indices:
        return np.diff(self.starts)

    @property
    def sources(self) -> Indices:
        """The node that each of `targets` is reached from."""
        return np.repeat(np.arange(len(self)), self.degrees)

    @property
    def strongest(self) -> Vector:
        """The strength of each node's strongest link."""
        strongest = np.zeros(len(self))
        np.maximum.at(strongest, self.sources, self.strengths)
        return strongest

    def matrix(self) -> Sparse:
        """The strengths, as shares of the largest."""
        from scipy.sparse import csr_array

        return csr_array((self.shares, self.targets, self.starts), (len(self),) * 2)

    @property
    def shares(self) -> Vector:
        """The strengths as shares of the largest, whose sums and products cannot overflow."""
        return self.strengths / float(self.strengths.max(initial=0))


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    links: Links
    # A label per node, and the resolution that modularity is to be read at.
    communities: Clustering
    resolution: float = 1.0
    seed: int = 0
    notices: tuple[str, ...] = ()
    # The method's own columns, with a value per node.
    node_values: Mapping[str, Array] = field(default_factory=dict)
    # Those of them that are centralities: at least 0, and larger towards the centre.
    centralities: tuple[str, ...] = ()
    # Where equal or nearby rows share a node. Otherwise node `i` is row `i`.
    nodes: Nodes | None = None
    # A graph on the same nodes that no slider changes. The layout stays close to that graph's.
    guide: Callable[[Job], Links] | None = None

    @property
    def rows(self) -> Indices:
        """The row that stands for each node."""
        return np.arange(len(self.links)) if self.nodes is None else self.nodes.rows

    def nodes_of(self, rows: Indices) -> Indices:
        return rows if self.nodes is None else np.unique(self.nodes.of_row[rows])

    def per_row(self, values: Array) -> Array:
        return values if self.nodes is None else values[self.nodes.of_row]
