"""Isomap: classical scaling of the distances along the neighbour graph."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Embedding
from clusterdeck.engine.distances.metrics import metric_param
from clusterdeck.engine.distances.ruler import Ruler, ruler
from clusterdeck.engine.graphs.landmarks import BRISK_NODES, landmarks_of, landmarks_param
from clusterdeck.engine.graphs.nodes import searchable_count, shortfall
from clusterdeck.engine.maps.axes import dimensions_param
from clusterdeck.engine.maps.manifold.classical import Classical
from clusterdeck.engine.maps.manifold.fit import MOST_DIMENSIONS, Fit
from clusterdeck.engine.maps.manifold.geodesics import joined_graph, shortest_paths
from clusterdeck.engine.maps.manifold.neighborhoods import nearest_marks, neighbors_param
from clusterdeck.engine.maps.nearby.search import nearest_known
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

# Path lengths held at once: all pairs of up to 3,000 rows.
MOST_PATHS = 3000**2
_FEWEST_SOURCES = 60
_PATHS_AT_ONCE = 2**17


@dataclass(frozen=True, slots=True)
class Params:
    neighbors: int = neighbors_param("Rows that a path may step to. Too many take short cuts.")
    metric: str = metric_param(folded=True)
    dimensions: int = dimensions_param(MOST_DIMENSIONS)
    landmarks: int = landmarks_param(BRISK_NODES)


def answer(job: Job, features: Features, params: Params) -> Embedding:
    return _fit(job, features, params).embedding(job, features, "Isomap", params.dimensions)


def place(job: Job, features: Features, params: Params, new: Matrix) -> Matrix:
    return _fit(job, features, params).place(job, features, new, params.dimensions)


def _fit(job: Job, features: Features, params: Params) -> Fit:
    measure = ruler(job, features, params.metric)
    nodes = landmarks_of(job, measure, searchable_count(job, measure, params.landmarks))
    near = nearest_marks(job, measure, nodes, params.neighbors)
    links, pieces = joined_graph(job, measure, nodes, near)
    # In a random order, known lines soon cut the later searches short.
    sources = np.random.default_rng(0).permutation(len(nodes))
    rows = len(features) if nodes.is_sample else len(nodes)
    sources = sources[: max(MOST_PATHS // rows, _FEWEST_SOURCES)]
    paths = shortest_paths(job, links, sources)
    classical = Classical.of(paths.take(sources, axis=1), params.dimensions)
    at_once = 1 + _PATHS_AT_ONCE // len(sources)

    notices = shortfall(nodes, params.neighbors)
    if pieces > 1:
        notices += (
            f"The neighbour graph falls into {pieces:,} pieces, which were joined by their "
            "shortest bridges. The gaps between them are rough. More Neighbours may link them.",
        )
    if len(sources) < len(nodes):
        notices += (f"Approximate: paths are measured from {len(sources):,} rows only.",)
        parts = (paths[:, slice(*span)].T for span in blocks(len(nodes), at_once))
        points = np.vstack([classical.triangulate(part) for part in parts])
    else:
        points = classical.points[np.argsort(sources)]

    def extend(together: Ruler, rows: Indices) -> Matrix:
        count = min(params.neighbors, len(nodes))
        entries, steps = nearest_known(job, together, rows, nodes.rows, count)
        placed, onward = np.empty((len(rows), points.shape[1])), paths.T.copy()

        def work(span: tuple[int, int]) -> None:
            part = slice(*span)
            routes = np.full((len(placed[part]), len(sources)), np.inf)
            for entry, step in zip(entries[part].T, steps[part].T, strict=True):
                np.minimum(routes, onward.take(entry, axis=0) + step[:, None], out=routes)
            placed[part] = classical.triangulate(routes)

        in_waves(job, "Placing the rows", work, blocks(len(rows), at_once))
        return placed

    return Fit(measure, nodes, points, notices, None if nodes.is_sample else extend)


METHOD = Method(
    name="isomap",
    title="Isomap",
    summary="Unrolls a curved sheet, by keeping the distances from neighbour to neighbour.",
    takes="features",
    params_type=Params,
    answer=answer,
    place=place,
    prefetch="neighbors",
)
