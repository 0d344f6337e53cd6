"""Data whose truth is known, beside what t-SNE makes of it."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.maps import tsne
from clusterdeck.engine.neighbors.nearest import nearest_rows
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

POINTS = 240
# An island ends at a gap this many times the usual distance to a nearest neighbour.
ISLAND_GAP = 6


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    points: Matrix
    groups: Codes

    def widths(self) -> list[float]:
        """For each group, the root mean square distance from its centre."""
        return [float(np.sqrt(members.var(axis=0).sum())) for members in self._members()]

    def gaps(self) -> list[float]:
        """From each group's centre to the next."""
        return [float(gap) for gap in np.linalg.norm(np.diff(self.centers(), axis=0), axis=1)]

    def centers(self) -> Matrix:
        return np.array([members.mean(axis=0) for members in self._members()])

    def _members(self) -> list[Matrix]:
        return [self.points[self.groups == group] for group in np.unique(self.groups)]


def widths() -> Picture:
    """Two groups, one ten times as wide as the other."""
    return _round_groups((0, 70), (1, 10))


def gaps() -> Picture:
    """Three groups in a row, with one gap eight times the other."""
    return _round_groups((0, 9, 81), (1, 1, 1))


def noise() -> Picture:
    points = np.random.default_rng(0).random((POINTS, 2))
    return Picture(points, np.full(POINTS, -1, np.int32))


def mapped(job: Job, truth: Picture, perplexity: float) -> Picture:
    features = Features.of(content_key(truth.points), truth.points)
    return Picture(tsne.METHOD.run(job, features, perplexity=perplexity).coordinates, truth.groups)


@stage
def islands(job: Job, points: Matrix) -> Codes:
    """For each point, the island that it is on."""
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial.distance import cdist

    near = nearest_rows(job, points, 1)
    reach = ISLAND_GAP * np.median(near.distances) * near.unit
    found: Codes = connected_components(cdist(points, points) <= reach)[1]
    return found


def _round_groups(places: tuple[float, ...], deviations: tuple[float, ...]) -> Picture:
    """Each with exactly its place on the x axis and its deviation."""
    groups = np.arange(len(places), dtype=np.int32).repeat(POINTS // len(places))
    samples = np.random.default_rng(0).normal(size=(len(places), POINTS // len(places), 2))
    samples = (samples - samples.mean(axis=1, keepdims=True)) / samples.std(axis=1, keepdims=True)
    points = samples.reshape(-1, 2) * np.take(deviations, groups)[:, None]
    return Picture(points + np.outer(np.take(places, groups), (1, 0)), groups)
