"""Graphs that link alike rows: nearest neighbours, all within epsilon, all pairs, or as given."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import significant
from clusterdeck.engine.distances.links import line_tasks
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.graphs.nodes import Nodes, near, neighborhoods, nodes_of, searchable_nodes
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import in_waves

# A `scipy.sparse.csr_array`. scipy is imported late, and has no type hints.
Sparse = Any

TOO_MANY_LINKS = Problem(
    "{neighbors:,} neighbours for each of {nodes:,} rows are too many links. "
    "Lower neighbors to {most:,}, or use the full graph."
)

FULL_NODES = 2000
# The eigenvectors of a larger neighbour graph take a gigabyte, and hardly change.
_MOST_NEIGHBOR_NODES = 200_000
_QUICKLY_SEARCHED = 5000
_MOST_NEIGHBOR_LINKS = 10**7
_MOST_EPSILON_LINKS = 3 * 10**6
_FIRST_LOOK = 32
# The last so few that all their pairs can be linked.
_EPSILON_LANDMARKS = 16_000, 8000, 4000, 1700
# So many nodes are measured against so many, to see how crowded epsilon is.
_PROBES = 100, 10_000
# A link to a nearest neighbour keeps this weight, however far it reaches.
_WEAKEST_NEIGHBOR = 1e-3
# So many of the nodes count as dense. The others weigh less, down to `_THINNEST` squared.
_DENSE_SHARE, _THINNEST = 0.75, 0.1
# Gaussian weights below this would be lost in the rounding of the eigenvalues.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """Symmetric links between nodes. Node `i` has those from `starts[i]` to `starts[i + 1]`."""

    key: str
    nodes: Nodes
    starts: Array
    targets: Array
    # Above 0, and summed over the equal rows at both ends.
    weights: Vector
    notices: tuple[str, ...]

    @classmethod
    def of(cls, key: str, nodes: Nodes, links: Sparse, notices: tuple[str, ...] = ()) -> "Graph":
        links.eliminate_zeros()
        links.sort_indices()
        return cls(key, nodes, links.indptr, links.indices, links.data, nodes.notices + notices)

    def matrix(self) -> Sparse:
        """Shares the graph's arrays."""
        from scipy.sparse import csr_array

        return csr_array((self.weights, self.targets, self.starts), (len(self.nodes),) * 2)


@stage
def neighbor_graph(
    job: Job, ruler: Ruler, neighbors: int, by_density: bool, most_nodes: int | None = None
) -> Graph:
    """Each node is linked to its nearest, more weakly the longer a link is for its two ends.

    That is the local scaling of Zelnik-Manor and Perona. A link that one end alone asks for
    counts half. Such a graph is as thick between clusters as inside them, so `by_density` also
    weakens the links of thin regions.
    """
    nodes = searchable_nodes(job, ruler, most_nodes or _MOST_NEIGHBOR_NODES)
    count, most = min(neighbors, len(nodes) - 1), _MOST_NEIGHBOR_LINKS // len(nodes)
    if count > most:
        raise TOO_MANY_LINKS.error(neighbors=neighbors, nodes=len(nodes), most=most)
    # A short table is searched again sooner than further.
    found = (neighborhoods if len(nodes) > _QUICKLY_SEARCHED else near)(job, ruler, nodes, count)
    # With square roots, a node's degree grows with its rows as it would if they were nearly equal.
    weights, sizes = np.ones(found.nodes.shape), np.sqrt(nodes.counts)
    if found.distances.any():
        lengths = np.maximum(found.distances / found.distances.max(), 1e-100)
        scales, reaches = lengths[:, count // 2], lengths[:, -1]
        weights = np.exp(-2 * lengths**2 / (scales[:, None] * scales[found.nodes]))
        weights = np.maximum(weights, _WEAKEST_NEIGHBOR)
        if by_density:
            sizes *= np.clip(np.quantile(reaches, _DENSE_SHARE) / reaches, _THINNEST, 1) ** 2
    weights *= sizes[:, None] / 2
    weights *= sizes[found.nodes]
    # Transposing sorts each node's links in a sixth of the time that sorting takes.
    inward = lines_matrix(found.nodes, weights).T.tocsr()
    return Graph.of(content_key(nodes, "knn", count, by_density), nodes, inward + inward.T)


@stage
def epsilon_graph(job: Job, ruler: Ruler, epsilon: float) -> Graph:
    """Rows at most `epsilon` apart are linked with weight 1."""
    nodes = _epsilon_nodes(job, ruler, epsilon)
    most = min(len(nodes) - 1, _most_within(len(nodes)))
    count = min(most, _FIRST_LOOK)
    while True:
        found = near(job, ruler, nodes, count)
        # The search rounds its distances to single precision.
        within = found.distances <= epsilon * (1 + 2e-7)
        crowded = int(np.count_nonzero(within[:, -1:]))
        if not crowded or count == most:
            break
        count = min(most, 4 * count)
    links = lines_matrix(found.nodes, within * nodes.counts[:, None] * nodes.counts[found.nodes])
    links = links.maximum(links.T) + lines_matrix(np.arange(len(nodes))[:, None], _loops(nodes))
    notice = (
        f"Approximate: epsilon is crowded around {counted(crowded, 'row')}. "
        f"Such a row is linked to its nearest {count:,} only."
    )
    notices = (notice,) if crowded and count < len(nodes) - 1 else ()
    return Graph.of(content_key(nodes, "epsilon", epsilon), nodes, links, notices)


@stage
def full_graph(job: Job, ruler: Ruler, sigma: float) -> Graph:
    """All pairs are linked, by a Gaussian of their distance with the standard deviation `sigma`."""
    from scipy.sparse import csr_array

    nodes = nodes_of(job, ruler, FULL_NODES)
    weights, lines = np.empty((len(nodes), len(nodes))), ruler.against(nodes.rows)

    def weigh(span: tuple[int, int]) -> None:
        part = slice(*span)
        with np.errstate(over="ignore"):
            alike = np.exp(-0.5 * np.square(lines(nodes.rows[part]) / sigma))
        weights[part] = alike * (alike > _NEGLIGIBLE) * nodes.counts[part, None] * nodes.counts

    in_waves(job, "Linking all pairs", weigh, line_tasks(ruler, len(nodes), len(nodes)))
    np.fill_diagonal(weights, _loops(nodes))
    return Graph.of(content_key(nodes, "full", sigma), nodes, csr_array(weights))


@stage
def given_graph(job: Job, features: Features) -> Graph:
    """The data's own links."""
    from scipy.sparse import csr_array

    edges, rows = features.edges, np.arange(len(features))
    assert edges is not None
    weights = np.maximum(edges.weights, 0)
    links = csr_array((weights, (edges.sources, edges.targets)), (len(rows), len(rows)))
    nodes = Nodes(f"{features.key}:given", rows, np.ones(len(rows)), rows)
    return Graph.of(nodes.key, nodes, links.maximum(links.T))


@stage
def usual_epsilon(job: Job, ruler: Ruler) -> float:
    """A radius in which nearly all rows have a few neighbours."""
    nodes = searchable_nodes(job, ruler, _MOST_NEIGHBOR_NODES)
    return significant(_reach(job, ruler, nodes, 7, 0.9))


@stage
def usual_sigma(job: Job, ruler: Ruler) -> float:
    """A width at which the typical row is strongly linked to a few others."""
    return significant(_reach(job, ruler, nodes_of(job, ruler, FULL_NODES), 5, 0.8) / 2)


def _reach(job: Job, ruler: Ruler, nodes: Nodes, neighbors: int, share: float) -> float:
    """The distance within which this share of the nodes has so many neighbours."""
    distances = near(job, ruler, nodes, min(len(nodes) - 1, _FIRST_LOOK)).distances
    if not distances.any():
        return 1.0
    reaches = distances[:, min(neighbors - 1, len(nodes) // 4)]
    return float(np.quantile(reaches, share) or distances.max())


def _most_within(nodes: int) -> int:
    return max(_FIRST_LOOK, _MOST_EPSILON_LINKS // nodes)


def _epsilon_nodes(job: Job, ruler: Ruler, epsilon: float) -> Nodes:
    """Landmarks where the typical row has too many links, if they would still have enough."""
    nodes = searchable_nodes(job, ruler, _MOST_NEIGHBOR_NODES)
    some, others = (nodes.rows[:: 1 + len(nodes) // count] for count in _PROBES)
    share = np.median((ruler.between(some, others) <= epsilon).sum(axis=1) - 1) / len(others)
    for count in len(nodes), *_EPSILON_LANDMARKS:
        if count <= len(nodes) and share * count <= _most_within(count):
            enough = count < len(nodes) and share * count >= _FIRST_LOOK
            return nodes_of(job, ruler, count) if enough else nodes
    return nodes


def _loops(nodes: Nodes) -> Vector:
    """The links among the equal rows of each node."""
    return nodes.counts * (nodes.counts - 1)


def lines_matrix(targets: Array, weights: Array) -> Sparse:
    """A square matrix, from a line of targets and of weights for each node."""
    from scipy.sparse import csr_array

    nodes, count = targets.shape
    starts = np.arange(nodes + 1, dtype=np.int32) * count
    return csr_array((weights.flatten(), targets.astype(np.int32).ravel(), starts), (nodes, nodes))
