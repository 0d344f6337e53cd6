"""The index that DBSCAN, HDBSCAN and anomaly detection share, under any distance."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.clusters.density.scan import scan
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import Ruler, distinct_under
from clusterdeck.engine.neighbors.spanning_tree import TOO_FEW_ROWS, space_of, spanning_tree
from clusterdeck.engine.running.jobs import Job, stage

# Distances that differ by less than this share differ by rounding alone.
ROUNDING = 1e-12
# Rows squared times `Space.read`: a minute or two.
_MOST_READ = 2e12


@dataclass(frozen=True, slots=True, eq=False)
class Reach:
    """The minimum spanning tree of mutual reachability, ascending, in the distance's own units."""

    sources: Indices
    targets: Indices
    weights: Vector
    # Per row: its core distance, the least radius at which it is within reach of a core row,
    # and that core row.
    cores: Vector
    reaches: Vector
    anchors: Indices
    notices: tuple[str, ...] = ()


def exact_points(job: Job, ruler: Ruler) -> Features | None:
    """The coordinates for exact searches, unless there are none or those would take too long."""
    points = ruler.euclidean
    if points is None or len(points) ** 2 * space_of(job, points).read > _MOST_READ:
        return None
    return points


@stage
def reach(job: Job, ruler: Ruler, min_samples: int) -> Reach:
    """With `min_samples` 1, the weights are plain distances."""
    if min_samples > len(ruler):
        raise TOO_FEW_ROWS.error(min_samples=min_samples, rows=len(ruler))
    if (points := exact_points(job, ruler)) is None:
        return _scanned(job, ruler, min_samples)
    tree = spanning_tree(job, points, min_samples)

    def radii(squares: Vector) -> Vector:
        # The least radius whose square covers it, so that radii compare as their squares do.
        roots = np.sqrt(squares)
        np.nextafter(roots, np.inf, out=roots, where=roots * roots < squares)
        return ruler.from_euclidean(roots * tree.unit)

    # Equal rows may have picked different ones of two equally near core rows.
    distinct = distinct_under(job, ruler)
    anchors = tree.anchors[distinct.firsts][distinct.groups]
    lengths = map(radii, (tree.squared_weights, tree.squared_cores, tree.squared_reaches))
    weights, cores, reaches = lengths
    return Reach(tree.sources, tree.targets, weights, cores, reaches, anchors)


def _scanned(job: Job, ruler: Ruler, min_samples: int) -> Reach:
    distinct = distinct_under(job, ruler)
    firsts, groups = distinct.firsts, distinct.groups
    found = scan(job, ruler, firsts, np.bincount(groups), min_samples)
    # A copy hangs from the first of its kind.
    copies = np.flatnonzero(firsts[groups] != np.arange(len(ruler)))
    sources, targets, weights = found.edges
    weights = np.append(found.cores[groups[copies]], weights)
    ascending = np.argsort(weights, kind="stable")
    notice = (
        f"Approximate: the {len(ruler):,} rows were assigned to a sample of {found.landmarks:,}, "
        "and each was measured only against those assigned near it."
    )
    return Reach(
        np.append(copies, firsts[sources])[ascending],
        firsts[np.append(groups[copies], targets)][ascending],
        weights[ascending],
        found.cores[groups],
        found.reaches[groups],
        firsts[found.anchors][groups],
        (notice,) if found.landmarks else (),
    )
