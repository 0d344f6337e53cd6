"""The `neighbors` slider, whose every position is answered from one search."""

from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.graphs.nodes import Near, Nodes, near
from clusterdeck.engine.maps.nearby.search import nearest_known
from clusterdeck.engine.running.jobs import Job, stage

_USUAL, _MOST = 12, 100
_SLIDER_TOP = 40
_MOST_ROWS_AHEAD = 50_000
# Up to so many, measuring them all is quicker than an index.
_SCANNED_NODES = 10_000


def neighbors_param(help: str) -> Any:
    return param(
        lambda context: int(np.clip(len(context.data) - 1, 2, _USUAL)),
        legal=(2, _MOST),
        slider=lambda context: (2, int(np.clip(len(context.data) - 1, 2, _SLIDER_TOP))),
        label="Neighbours",
        help=help,
    )


def neighborhoods(job: Job, ruler: Ruler, nodes: Nodes, count: int) -> Near:
    """Fewer than `count` for each node if there are no more."""
    found = near(job, ruler, nodes, min(_searched(len(nodes), count), len(nodes) - 1))
    return Near(found.nodes[:, :count], found.distances[:, :count])


def nearest_nodes(
    job: Job, ruler: Ruler, rows: Indices, nodes: Nodes, count: int
) -> tuple[Indices, Matrix]:
    """For rows that are no nodes, the nearest nodes and the distances to them."""
    searched = min(_searched(len(rows), count), len(nodes))
    found = _nearest_nodes(job, ruler, rows, nodes, searched)
    return found.nodes[:, :count], found.distances[:, :count]


def _searched(rows: int, count: int) -> int:
    """On long tables, keeping all positions' neighbours would cost more than searching again."""
    return max(count, _SLIDER_TOP if rows <= _MOST_ROWS_AHEAD else _USUAL)


@stage
def _nearest_nodes(job: Job, ruler: Ruler, rows: Indices, nodes: Nodes, count: int) -> Near:
    search = nearest if len(nodes) <= _SCANNED_NODES else nearest_known
    found, distances = search(job, ruler, rows, nodes.rows, count)
    return Near(found.astype(np.int32), distances)
