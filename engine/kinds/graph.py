"""A graph, from a list of its links or from its adjacency matrix, with a row for each node."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Edges, Features
from clusterdeck.engine.features.columns import Column
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.prepared import Builders, Dataset, assemble
from clusterdeck.engine.kinds.coordinates import walk_coordinates
from clusterdeck.engine.kinds.derived import view_table
from clusterdeck.engine.kinds.form import Form, filled
from clusterdeck.engine.kinds.long_form import id_column
from clusterdeck.engine.kinds.matrix import axes
from clusterdeck.engine.kinds.pairs import (
    PAIR_ROLES,
    Pairs,
    read_pairs,
    with_pair_roles,
)
from clusterdeck.engine.kinds.role_names import says
from clusterdeck.engine.kinds.square import square_in
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.levels import TEXT
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, skipped
from clusterdeck.engine.recipe import Recipe

NO_LINKS = Problem(
    "{name} has no link between two different nodes with a weight above 0. Check source_node, "
    "target_node and link_weight."
)

# Shortest paths take a search from every node.
MOST_PATH_NODES = 3000
_MOST_PATH_WORK = 2e8
# Weights further apart than this would overflow as lengths.
_WEAKEST = 1e-30


def _edges(pairs: Pairs, recipe: Recipe) -> tuple[Edges, list[str]]:
    """Each link once. Strengths of a repeated link add up, and of lengths the shortest counts."""
    size, lengths = len(pairs.nodes), recipe.larger_is == "farther"
    weights = np.ones(len(pairs.sources)) if pairs.weights is None else pairs.weights
    loop = pairs.sources == pairs.targets
    void = ~loop & (weights < 0 if lengths else weights <= 0)
    notices = [
        *skipped(int(loop.sum()), "link", "from a node to itself"),
        *skipped(
            int(void.sum()), "link", f"with a weight {'below' if lengths else 'of at most'} 0"
        ),
    ]
    kept = ~(loop | void)
    sources, targets, weights = pairs.sources[kept], pairs.targets[kept], weights[kept]
    if lengths:
        weights = 1 / np.maximum(weights, weights[weights > 0].min(initial=1) / 2)
    # The last bit tells the two directions of a link apart.
    keys = 2 * (np.minimum(sources, targets) * size + np.maximum(sources, targets))
    keys += sources > targets
    order = np.argsort(keys)
    keys, weights = keys[order], weights[order]
    for shift, merge in ((0, np.maximum if lengths else np.add), (1, np.maximum)):
        keys >>= shift
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        if merged := len(keys) - len(starts):
            rule = "the shortest" if lengths else "the stronger" if shift else "their sum"
            what = "given in both directions" if shift else "that repeat another"
            notices.append(f"Merged {counted(merged, 'link')} {what}; the weight is {rule}.")
            keys, weights = keys[starts], merge.reduceat(weights, starts)
    weights = weights.clip(weights.max(initial=0) * _WEAKEST, 1e300)
    return Edges(keys // size, keys % size, weights), notices


def _links(edges: Edges, size: int) -> Any:
    from scipy import sparse  # Deferred to keep start-up fast.

    upper = sparse.csr_array((edges.weights, (edges.sources, edges.targets)), shape=(size, size))
    return upper + upper.T


def _parts(links: Any) -> Indices:
    """The connected part of each node, 0 the largest."""
    from scipy.sparse.csgraph import connected_components

    # In a symmetric matrix these are the same parts, and are found without transposing it.
    parts = connected_components(links, connection="strong")[1]
    parts = pd.factorize(parts)[0]
    ranks = np.argsort(np.argsort(-np.bincount(parts), kind="stable"))
    return np.asarray(ranks[parts], np.int64)


def _shortest_paths(links: Any) -> Matrix:
    from scipy.sparse.csgraph import dijkstra

    lengths = links.copy()
    lengths.data = 1 / lengths.data
    paths: Matrix = dijkstra(lengths)
    apart = np.isinf(paths)
    paths[apart] = 2 * paths[~apart].max()
    return np.minimum(paths, paths.T)


def _features(key: str, edges: Edges, links: Any, parts: Indices, recipe: Recipe) -> Features:
    points, size = walk_coordinates(links, parts), len(parts)
    notices = [
        f"Maps, and methods that need coordinates, use {points.shape[1]} that put well-linked "
        "nodes close together."
    ]
    distances = None
    if size <= MOST_PATH_NODES and size * links.nnz <= _MOST_PATH_WORK:
        distances = _shortest_paths(links)
        strength = recipe.larger_is != "farther" and (edges.weights != 1).any()
        length = ", a link being as long as 1 / its weight" * bool(strength)
        gap = " Between parts it is twice the longest." * bool(parts.any())
        notices.append(
            f"The precomputed distance of two nodes is their shortest path{length}.{gap}"
        )
    else:
        notices.append("The graph is too large for all shortest paths, so distances use those too.")
    return replace(axes(key, points), edges=edges, distances=distances, notices=tuple(notices))


def _dataset(key: str, table: Table, recipe: Recipe, pairs: Pairs, summary: str) -> Dataset:
    edges, notices = _edges(pairs, recipe)
    if not len(edges.weights):
        raise NO_LINKS.error(name=table.name)
    links = _links(edges, len(pairs.nodes))
    parts = _parts(links)
    notices = [summary, *pairs.notices, *notices]
    if parts.any():
        largest = counted(int((parts == 0).sum()), "node")
        notices.append(
            f"The graph has {parts.max() + 1:,} separate parts; the largest has {largest}."
        )
    frame = pd.DataFrame(
        {"node": id_column(pairs.nodes), "links": np.diff(links.indptr), "part": parts}
    )
    view = view_table(key, table, frame[["node"]], {}, frame[["links", "part"]], notices)
    columns = (
        Column("node", "text", "id", 0, ""),
        Column("links", "numeric", "ignored", 0, "how many nodes it is linked to"),
        Column("part", "numeric", "ignored", 0, "its connected part, 0 the largest"),
    )
    builders: Builders = {
        "features": partial(_features, f"{key}:features", edges, links, parts, recipe)
    }
    return assemble(key, view, recipe, columns, [], len(frame), builders)


def _infer(table: Table, recipe: Recipe) -> Recipe:
    recipe = with_pair_roles(table, recipe)
    lengths = says("length", recipe.link_weight or "")
    return filled(recipe, larger_is="farther" if lengths else "closer")


def _from_links(key: str, table: Table, recipe: Recipe) -> Dataset:
    table = filtered(table, recipe)
    meaning = "length" if recipe.larger_is == "farther" else "strength"
    weight = f", with {recipe.link_weight} as its {meaning}" if recipe.link_weight else ""
    summary = (
        f"Read as a graph, with a row for each node: each line links its {recipe.source_node} and "
        f"{recipe.target_node}{weight}. Set kind to table to cluster the lines themselves."
    )
    return _dataset(key, table, recipe, read_pairs(table, recipe), summary)


def _from_square(key: str, table: Table, recipe: Recipe) -> Dataset:
    square = square_in(table, recipe)
    assert square is not None
    sources, targets = np.nonzero(np.isfinite(square.values) & (square.values != 0))
    pairs = Pairs(
        sources, targets, square.values[sources, targets], pa.array(square.names, TEXT), []
    )
    summary = "Read as a graph: each cell other than 0 links the nodes of its row and its column."
    return _dataset(key, table, recipe, pairs, summary)


GRAPH = Form("node", (*PAIR_ROLES, "larger_is"), _from_links, _infer, needed=2)
ADJACENCY = Form(
    "node", ("larger_is",), _from_square, lambda _, recipe: filled(recipe, larger_is="closer")
)
