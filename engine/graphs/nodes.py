"""The nodes of a similarity graph, which are distinct rows or landmarks, and their neighbours."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.neighbors.nearest import nearest_rows

# In more columns, a spatial index has to measure nearly all pairs too.
_INDEXED_COLUMNS = 16
_FEWEST_LANDMARKS = 500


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
    closest = nearest(job, ruler, distinct.firsts, rows, 1)[0][:, 0]
    closest[groups] = np.arange(len(rows))
    notice = (
        f"Approximate: the graph links {len(rows):,} landmarks, drawn from the {len(ruler):,} "
        "rows. Each row goes with its nearest landmark."
    )
    return Nodes(key, rows, hits.astype(float), closest[distinct.groups], (notice,))


def searchable_nodes(job: Job, ruler: Ruler) -> Nodes:
    """As many nodes as can have their neighbours found in some seconds."""
    rows, exact = len(distinct_under(job, ruler)), ruler.exact_rows
    indexed = ruler.euclidean and ruler.euclidean.values.shape[1] <= _INDEXED_COLUMNS
    if indexed or rows <= exact:
        return nodes_of(job, ruler, rows)
    return nodes_of(job, ruler, max(exact**2 // (2 * rows), _FEWEST_LANDMARKS))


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
