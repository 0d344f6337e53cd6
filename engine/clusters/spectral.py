"""Spectral clustering: find a similarity graph's lowest eigenvectors once, and cut at any k."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Vector
from clusterdeck.engine.clusters.cuts import eigengap, joining, splitting
from clusterdeck.engine.clusters.cuts.links import normalized_cut
from clusterdeck.engine.clusters.shortfall import require_rows, shortfall_notice
from clusterdeck.engine.contract.chance import seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.graphs import choice, similarity
from clusterdeck.engine.graphs.similarity import Graph
from clusterdeck.engine.graphs.spectrum import Spectrum, pieces_of, spectrum
from clusterdeck.engine.neighbors.distinct import count_distinct
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage

# Eigenvectors are found for all k up to the first of these that is enough.
_REACHES = (20, 50, 100, 200)


def _default_k(context: Context[Features]) -> int:
    others = {name: context[name] for name in METHOD.params if name != "k"}
    return suggested_k(context.job, context.data, Params(k=1, **others))


def _k_range(context: Context[Features]) -> Range:
    if context["graph"] == "given":
        return 1, min(len(context.data), _REACHES[0])
    return 1, count_distinct(context.job, context.data, _REACHES[0])


@dataclass(frozen=True, slots=True)
class Params:
    k: int = param(
        _default_k,
        legal=(1, _REACHES[-1]),
        slider=_k_range,
        label="k (clusters)",
        help="How many parts to cut the graph into.",
    )
    graph: str = choice.graph_param()
    neighbors: int | None = choice.neighbors_param()
    epsilon: float | None = choice.epsilon_param()
    sigma: float | None = choice.sigma_param()
    metric: str | None = metric_param(only_if=("graph", ("knn", "epsilon", "full")))
    laplacian: str = param(
        "random_walk",
        choices={
            "random_walk": "Random walk",
            "symmetric": "Symmetric",
            "unnormalized": "Unnormalised",
        },
        folded=True,
        label="Laplacian",
        help="The first two balance clusters by their links, and the last by their rows.",
    )
    seed: int = seed_param("For k-means on the eigenvectors.")


def _ruler(job: Job, features: Features, params: Params) -> Ruler:
    assert params.metric
    return ruler(job, features, params.metric)


def graph_of(job: Job, features: Features, params: Params) -> Graph:
    if params.graph == "given":
        return similarity.given_graph(job, features)
    measure = _ruler(job, features, params)
    if params.epsilon:
        return similarity.epsilon_graph(job, measure, params.epsilon)
    if params.sigma:
        return similarity.full_graph(job, measure, params.sigma)
    # The unnormalised Laplacian would cut off single rows with weak links.
    by_density = params.laplacian != "unnormalized"
    return similarity.neighbor_graph(job, measure, params.neighbors or choice.NEIGHBORS, by_density)


def eigenvalues(job: Job, features: Features, params: Params) -> Vector:
    """The lowest ones, without those of stray pieces."""
    graph = graph_of(job, features, params)
    return _spectrum(job, graph, _main_pieces(job, graph, params), params).values


def suggested_k(job: Job, features: Features, params: Params) -> int:
    return _suggested(job, graph_of(job, features, params), replace(params, k=1))


def answer(job: Job, features: Features, params: Params) -> Clustering:
    require_rows(features, params.k)
    k, graph = params.k, graph_of(job, features, params)
    nodes, notices = graph.nodes, graph.notices
    if params.graph != "given":
        notices += _ruler(job, features, params).notices
    if k >= len(nodes):
        shortfall = (shortfall_notice(k, len(nodes)),) * (k > len(nodes))
        return Clustering.from_groups(nodes.of_row, notices=shortfall + notices)

    pieces, main = pieces_of(job, graph), _main_pieces(job, graph, params)
    # Strays are clusters only where nothing else can give k, or where k counts the pieces.
    counts_pieces = 1 < main < k == len(pieces)
    if np.count_nonzero(pieces.of_node < main) < k or (
        counts_pieces and suggested_k(job, features, params) == main
    ):
        main = min(k, len(pieces))
    labels, said = (_joined if main > k else _split)(job, features, params, graph, main)
    if main < len(pieces):
        strays = counted(int(pieces.sizes[main:].sum()), "row")
        fate = "They are noise."
        if params.graph != "given":
            labels = labels[joining.hosts(job, _ruler(job, features, params), graph, main)]
            fate = "Each goes with the nearest row that has."
        said += (f"Strays: {strays} had no link to the graph's main pieces. {fate}",)
    return Clustering.from_groups(labels[nodes.of_row], notices=said + notices)


def _split(
    job: Job, features: Features, params: Params, graph: Graph, main: int
) -> tuple[Codes, tuple[str, ...]]:
    if params.k == main:
        of_node = pieces_of(job, graph).of_node
        return np.where(of_node < main, of_node, -1), ()
    on_sphere, found = params.laplacian == "symmetric", _spectrum(job, graph, main, params)
    labels = splitting.split(job, graph, found, params.k, on_sphere, params.seed)
    exact = all(part.exact for part in found.parts)
    return labels, () if exact else ("The eigenvectors of this large graph are approximate.",)


def _joined(
    job: Job, features: Features, params: Params, graph: Graph, main: int
) -> tuple[Codes, tuple[str, ...]]:
    k, pieces = params.k, pieces_of(job, graph)
    told = f"The graph falls into {len(pieces):,} unlinked pieces, which is more than k."
    if params.graph == "given":
        labels = np.where(pieces.of_node < main, np.minimum(pieces.of_node, k - 1), -1)
        return labels, (f"{told} The smaller ones share a cluster.",) * (k > 1)
    labels = joining.joined(job, _ruler(job, features, params), graph, main, k)
    name = {"knn": "neighbors", "full": "sigma"}.get(params.graph, "epsilon")
    return labels, (f"{told} The closest were joined. Raise {name} to link them.",) * (k > 1)


def _main_pieces(job: Job, graph: Graph, params: Params) -> int:
    pieces = pieces_of(job, graph)
    # A piece of a neighbour graph is no chance fragment: it holds all its rows' neighbours.
    return min(len(pieces) if params.graph == "knn" else joining.count_main(pieces), _REACHES[-1])


def _spectrum(job: Job, graph: Graph, main: int, params: Params) -> Spectrum:
    reach = next(reach for reach in _REACHES if reach >= params.k)
    return spectrum(job, graph, main, params.laplacian != "unnormalized", reach + 1)


@stage
def _suggested(job: Job, graph: Graph, params: Params) -> int:
    main = _main_pieces(job, graph, params)
    found = _spectrum(job, graph, main, params)
    # Where nearly every node is a cluster, any eigenvector is a step.
    values = found.values[: max(len(graph.nodes) // 3, 2) + 1]
    blur = partial(splitting.blur, job, graph, found, seed=params.seed)
    k = eigengap.last_clear_gap(values, main, blur)
    return k if k > 1 else eigengap.likeliest_gap(values, blur)


def _eigenvalue_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    values = eigenvalues(job, features, params)
    return pd.DataFrame({"number": np.arange(1, len(values) + 1), "eigenvalue": values})


def _cut(job: Job, features: Features, params: Params) -> float:
    labels = METHOD.solve(job, features, params).labels
    return normalized_cut(graph_of(job, features, params), labels)


METHOD: Method[Features, Params, Clustering] = Method(
    name="spectral",
    title="Spectral",
    summary="Cuts a graph of alike rows where its links are weakest. Finds rings and bands.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="k",
    tables={"eigenvalues": _eigenvalue_table},
    scores={"normalized_cut": OwnScore("Normalised cut", "lower is better, at one k", _cut)},
)
