"""Communities in a file's own links, or in a graph that links alike rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clusterdeck.engine.contract.chance import seed_param
from clusterdeck.engine.contract.inputs import Edges, Features
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, distinct_under, ruler
from clusterdeck.engine.graphs import choice, similarity
from clusterdeck.engine.graphs.landmarks import BRISK_NODES, landmarks_param
from clusterdeck.engine.graphs.nodes import Nodes, neighborhoods, searchable_nodes, shortfall
from clusterdeck.engine.networks.network import Links, Network
from clusterdeck.engine.networks.structure import leiden
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage

_MOST_NEIGHBOR_LINKS = 5 * 10**6
_ALWAYS_ALLOWED = 16


@dataclass(frozen=True, slots=True)
class Params:
    resolution: float = leiden.resolution_param()
    graph: str = choice.graph_param()
    neighbors: int | None = choice.neighbors_param()
    epsilon: float | None = choice.epsilon_param()
    sigma: float | None = choice.sigma_param()
    metric: str = metric_param(folded=True)
    landmarks: int | None = landmarks_param(BRISK_NODES, only_if=("graph", ("knn",)))
    seed: int = seed_param("For the search and the layout.")


def answer(job: Job, features: Features, params: Params) -> Network:
    graph = _graph(job, features, replace(params, resolution=1, seed=0))
    found = leiden.communities(job, graph.links, params.resolution, params.seed)
    return replace(graph, communities=found, resolution=params.resolution, seed=params.seed)


@stage
def _graph(job: Job, features: Features, params: Params) -> Network:
    """The network with each connected part as a community."""
    if params.graph == "given":
        assert features.edges is not None
        links = Links.of(features.edges, len(features))
        return Network(links, links.parts)
    measure = ruler(job, features, params.metric)
    if params.neighbors and params.landmarks:
        nodes = searchable_nodes(job, measure, params.landmarks)
        links, notices = _neighbor_links(measure, nodes, params.neighbors, job), nodes.notices
        notices += shortfall(nodes, params.neighbors)
    else:
        build = similarity.epsilon_graph if params.epsilon else similarity.full_graph
        graph = build(job, measure, params.epsilon or params.sigma or 0)
        nodes, notices = graph.nodes, graph.notices
        links = _between_nodes(graph, weighted=not params.epsilon)
    if repeats := len(features) - len(distinct_under(job, measure)):
        notices += (f"Equal rows are one node: that merged {counted(repeats, 'row')}.",)
    guide = partial(_neighbor_links, measure, nodes, choice.suited(choice.NEIGHBORS, len(nodes)))
    return Network(links, links.parts, notices=notices + measure.notices, nodes=nodes, guide=guide)


def _neighbor_links(measure: Ruler, nodes: Nodes, neighbors: int, job: Job) -> Links:
    """Two nodes are linked if either is among the other's nearest."""
    size = len(nodes)
    most = max(_MOST_NEIGHBOR_LINKS // size, _ALWAYS_ALLOWED)
    if min(neighbors, size - 1) > most:
        raise similarity.TOO_MANY_LINKS.error(neighbors=neighbors, nodes=size, most=most)
    own, others = np.arange(size)[:, None], neighborhoods(job, measure, nodes, neighbors).nodes
    pairs = np.sort(np.minimum(own, others) * size + np.maximum(own, others), axis=None)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return Links.of(Edges(pairs // size, pairs % size, np.ones(len(pairs))), size)


def _between_nodes(graph: similarity.Graph, weighted: bool) -> Links:
    """Each node counts once, however many rows it stands for."""
    counts = graph.nodes.counts
    sources = np.repeat(np.arange(len(counts)), np.diff(graph.starts))
    once = sources < graph.targets
    sources, targets = sources[once], graph.targets[once].astype(np.int64)
    weights = np.ones(len(sources))
    if weighted:
        weights = graph.weights[once] / (counts[sources] * counts[targets])
    return Links.of(Edges(sources, targets, weights), len(counts))


def _shuffled_modularity(job: Job, features: Features, params: Params) -> float | None:
    links = METHOD.solve(job, features, params).links
    return leiden.shuffled_modularity(job, links, params.resolution, params.seed)


METHOD: Method[Features, Params, Network] = Method(
    name="communities",
    title="Communities",
    summary="Groups with more links inside than chance would give them.",
    takes="features",
    params_type=Params,
    answer=answer,
    scores={
        "shuffled_modularity": OwnScore(
            "With shuffled links", "what chance reaches", _shuffled_modularity
        )
    },
)
