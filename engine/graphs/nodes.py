"""The nodes of a similarity graph, which are distinct rows or landmarks, and their neighbours."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.neighbors.nearest import nearest_among, nearest_rows
from clusterdeck.engine.neighbors.spanning_tree import space_of
from clusterdeck.engine.running.jobs import Job, stage

# In more columns, a spatial index has to measure nearly all pairs too.
_INDEXED_COLUMNS = 16
_FEWEST_LANDMARKS = 500
# Up to so many landmarks, measuring them all is quicker than an index.
_SCANNED_LANDMARKS = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Nodes:
    key: str
    # Per node: the row that stands for it, and how many equal rows it weighs as.
    rows: Indices
    counts: Vector
    # Per row.
    of_row: Indices
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, slots=True, eq=False)
class Near:
    """A line per node: other nodes, the nearest first, and the distances to them."""

    nodes: Array
    distances: Matrix


@stage
def nodes_of(job: Job, ruler: Ruler, most: int) -> Nodes:
    """The distinct rows, or if there are over `most`, a fixed sample of so many rows."""
    distinct, key = distinct_under(job, ruler), f"{ruler.key}:{most}"
    if len(distinct) <= most:
        counts = np.bincount(distinct.groups).astype(float)
        return Nodes(key, distinct.firsts, counts, distinct.groups)
    drawn = np.random.default_rng(0).choice(len(ruler), most, replace=False)
    groups, hits = np.unique(distinct.groups[drawn], return_counts=True)
    rows = distinct.firsts[groups]
    closest = _closest(job, ruler, distinct.firsts, rows)
    closest[groups] = np.arange(len(rows))
    notice = (
        f"Approximate: the graph links {len(rows):,} landmarks, drawn from the {len(ruler):,} "
        "rows. Each row goes with its nearest landmark."
    )
    return Nodes(key, rows, hits.astype(float), closest[distinct.groups], (notice,))


def _closest(job: Job, ruler: Ruler, rows: Indices, landmarks: Indices) -> Indices:
    """For each of `rows` that is no landmark itself, the position of the nearest."""
    if not _indexed(ruler) or len(landmarks) <= _SCANNED_LANDMARKS:
        return nearest(job, ruler, rows, landmarks, 1)[0][:, 0]
    assert ruler.euclidean
    places = np.full(len(ruler), -1)
    places[landmarks] = np.arange(len(landmarks))
    return places[nearest_among(job, space_of(job, ruler.euclidean), rows, places >= 0)[0]]


def _indexed(ruler: Ruler) -> bool:
    return ruler.euclidean is not None and ruler.euclidean.values.shape[1] <= _INDEXED_COLUMNS


def searchable_nodes(job: Job, ruler: Ruler, most: int | None = None) -> Nodes:
    """As many nodes as can have their neighbours found in some seconds, up to `most`."""
    rows, exact = len(distinct_under(job, ruler)), ruler.exact_rows
    if not _indexed(ruler) and rows > exact:
        rows = max(exact**2 // (2 * rows), _FEWEST_LANDMARKS)
    return nodes_of(job, ruler, min(rows, most or rows))


@stage
def near(job: Job, ruler: Ruler, nodes: Nodes, count: int) -> Near:
    """`count` must be below the number of nodes."""
    if ruler.euclidean:
        found = nearest_rows(job, ruler.euclidean.values[nodes.rows], count)
        return Near(found.rows, ruler.from_euclidean(found.distances.astype(float) * found.unit))
    others, distances = nearest(job, ruler, nodes.rows, nodes.rows, count + 1)
    # Each node finds itself, though not always first if others are 0 away too.
    kept = others != np.arange(len(nodes))[:, None]
    kept[kept.all(axis=1), -1] = False
    shape = len(nodes), count
    return Near(others[kept].reshape(shape), distances[kept].reshape(shape))


def shortfall(nodes: Nodes, asked: int) -> tuple[str, ...]:
    count = len(nodes) - 1
    notice = f"The number of neighbours was lowered to {count:,}: there are no more distinct rows."
    return (notice,) if count < asked else ()
