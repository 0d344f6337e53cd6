"""The nodes of a similarity graph, which are distinct rows or landmarks, and their neighbours."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.distances.links import nearest
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.graphs.landmarks import BRISK_NODES, Landmarks, landmarks_of, nearest_around
from clusterdeck.engine.neighbors.nearest import nearest_among, nearest_rows
from clusterdeck.engine.neighbors.spanning_tree import space_of
from clusterdeck.engine.running.jobs import Job, stage

# In more columns, a spatial index has to measure nearly all pairs too.
_INDEXED_COLUMNS = 16
# Up to so many landmarks, measuring them all is quicker than an index.
_SCANNED_LANDMARKS = 2000
# Neighbours are searched up to the first of these that is enough, for a slider's next steps.
_REACHES = 16, 50
_FAR_MORE_ROWS = 20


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
    marks = landmarks_of(job, ruler, most)
    counts = np.bincount(marks.of_drawn).astype(float)
    if not marks.is_sample:
        return Nodes(marks.key, marks.rows, counts, marks.of_drawn)
    distinct = distinct_under(job, ruler)
    closest = _closest(job, ruler, distinct.firsts, marks.rows)
    closest[distinct.groups[marks.rows]] = np.arange(len(marks))
    notice = (
        f"Approximate: the graph links {len(marks):,} landmarks, drawn from the {len(ruler):,} "
        "rows. Each row goes with its nearest landmark."
    )
    return Nodes(marks.key, marks.rows, counts, closest[distinct.groups], (notice,))


def _closest(job: Job, ruler: Ruler, rows: Indices, landmarks: Indices) -> Indices:
    """For each of `rows` that is no landmark itself, the position of the nearest."""
    if len(landmarks) <= _SCANNED_LANDMARKS:
        return nearest(job, ruler, rows, landmarks, 1)[0][:, 0]
    if not _indexed(ruler):
        return nearest_around(job, ruler, rows, landmarks, 1)[0][:, 0].astype(np.int64)
    assert ruler.euclidean
    places = np.full(len(ruler), -1)
    places[landmarks] = np.arange(len(landmarks))
    return places[nearest_among(job, space_of(job, ruler.euclidean), rows, places >= 0)[0]]


def _indexed(ruler: Ruler) -> bool:
    return ruler.euclidean is not None and ruler.euclidean.values.shape[1] <= _INDEXED_COLUMNS


def searchable_count(job: Job, ruler: Ruler, most: int) -> int:
    """How many nodes can have their neighbours found in some seconds, up to `most`."""
    if _indexed(ruler) or len(distinct_under(job, ruler)) <= ruler.exact_rows:
        return most
    return min(most, BRISK_NODES, ruler.exact_rows)


def searchable_nodes(job: Job, ruler: Ruler, most: int) -> Nodes:
    return nodes_of(job, ruler, searchable_count(job, ruler, most))


def neighborhoods(
    job: Job,
    ruler: Ruler,
    nodes: Nodes | Landmarks,
    count: int,
    reaches: tuple[int, ...] = _REACHES,
) -> Near:
    """`near`, cut from a search that serves other counts too. Fewer if there are no more nodes."""
    # Beside placing so many more rows, the widest search costs little, and it holds up no step.
    reaches = reaches[-1:] if len(ruler) > _FAR_MORE_ROWS * len(nodes) else reaches
    reach = next((reach for reach in reaches if reach >= count), count)
    found = near(job, ruler, nodes, min(reach, len(nodes) - 1))
    return Near(found.nodes[:, :count], found.distances[:, :count])


@stage
def near(job: Job, ruler: Ruler, nodes: Nodes | Landmarks, count: int) -> Near:
    """`count` must be below the number of nodes."""
    if ruler.euclidean:
        found = nearest_rows(job, ruler.euclidean.values[nodes.rows], count)
        return Near(found.rows, ruler.from_euclidean(found.distances.astype(float) * found.unit))
    return without_selves(*nearest(job, ruler, nodes.rows, nodes.rows, count + 1))


def without_selves(others: Array, distances: Matrix) -> Near:
    """Each node has found itself, though not always first if others are 0 away too."""
    kept = others != np.arange(len(others))[:, None]
    kept[kept.all(axis=1), -1] = False
    shape = len(others), others.shape[1] - 1
    return Near(others[kept].reshape(shape), distances[kept].reshape(shape))


def shortfall(nodes: Nodes | Landmarks, asked: int) -> tuple[str, ...]:
    count = len(nodes) - 1
    notice = f"The number of neighbours was lowered to {count:,}: there are no more distinct rows."
    return (notice,) if count < asked else ()
