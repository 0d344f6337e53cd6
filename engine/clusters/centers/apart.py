"""Lloyd's algorithm under cannot-link constraints.

Sharing a cluster with the other side has a price, which starts low and rises for as long as the
pair is broken. So the rows that lose least give way first, and no early choice is final.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.clusters.centers.coloring import coloring
from clusterdeck.engine.clusters.centers.links import Links, broken
from clusterdeck.engine.clusters.centers.lloyd import add_centers, assign, measure_groups
from clusterdeck.engine.clusters.centers.search import Effort, all_rows, trials_for
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job

TOO_FEW_CLUSTERS = Problem(
    "With k = {k:,}, cannot_link {pairs} cannot all hold{joined}: they need more clusters. "
    "Raise k, or remove one of them. Rows are counted from 0."
)
NOT_SEPARATED = Problem(
    "A long search found no way to meet all of cannot_link with k = {k:,}. It was left with "
    "{pairs}. Raise k, or remove some constraints. Rows are counted from 0."
)

_TOLERANCE = 1e-5
_MOST_STEPS = 200
# Rows times k, summed over the steps in which a start shows its promise.
_HEAT_WORK = 10**6
# Memberships times k, summed over the sweeps of one attempt to part all pairs.
_PARTING_WORK = 10**9
_PARTING_SWEEPS = 200, 5000
_PRICE_RISE = 0.5
_FORBIDDEN = 1e100


@dataclass(frozen=True, slots=True, eq=False)
class _State:
    labels: Codes
    centers: Matrix
    sse: float


def require_room(job: Job, links: Links, k: int) -> None:
    if links.pairs and (conflict := coloring(job, links, k).conflict) is not None:
        joined = ", with the rows that must_link joins" * bool(links.sizes.max() > 1)
        raise TOO_FEW_CLUSTERS.error(k=k, pairs=links.named(conflict), joined=joined)


def kept_apart(job: Job, links: Links, free: Matrix, effort: Effort | None) -> Codes:
    """The best labels from the centres `free`, in the frame of `links.tied`, or from restarts."""
    descent = _Descent(job, links, len(free))
    steps = min(2 + _HEAT_WORK // (len(links.tied) * descent.k), _MOST_STEPS)
    best = descent.run(descent.begin(free), steps)
    for centers in descent.fresh_starts(free, effort) if effort else ():
        best = min(best, descent.run(descent.begin(centers, best), steps), key=lambda s: s.sse)
    return descent.run(best, _MOST_STEPS).labels


class _Descent:
    def __init__(self, job: Job, links: Links, k: int) -> None:
        self.job, self.links, self.k = job, links, k
        self.cloud = all_rows(job, links.tied, "float64")
        self.points = frame_of(job, links.tied).enter(links.tied.values)
        self.unit_points = self.points[links.firsts]
        # After one failure to part all pairs, further attempts would only cost time.
        self.can_part = True

    def fresh_starts(self, free: Matrix, effort: Effort) -> list[Matrix]:
        """k-means++ starts. Every other one begins with the sides of a pair that `free` breaks."""
        job, links, cloud, k = self.job, self.links, self.cloud, self.k
        random = np.random.default_rng([effort.seed, k])
        held = self._costs(free).argmin(axis=1).astype(np.int32)
        clashes, starts = np.flatnonzero(broken(links.counts(held, k))), []
        for restart in range(effort.restarts):
            fit = None
            if len(clashes) and restart % 2 == 0:
                sides = links.pairs[random.choice(clashes)]
                fit = assign(job, cloud, np.array([self.points[s].mean(axis=0) for s in sides]))
            draws = random.random((k - 2 if fit else k, trials_for(k) if restart % 4 < 2 else 1))
            starts.append(add_centers(job, cloud, fit, draws))
        return starts

    def begin(self, centers: Matrix, known: _State | None = None) -> _State:
        costs = self._costs(centers)
        held, left = self._parted(costs)
        if held is None and known:
            return known
        if held is None and (held := coloring(self.job, self.links, self.k).colors) is None:
            raise NOT_SEPARATED.error(k=self.k, pairs=self.links.named(left))
        return self._moved(centers, self._eased(costs, held))

    def run(self, state: _State, steps: int) -> _State:
        for _ in range(steps):
            costs, goal = self._costs(state.centers), state.sse * (1 - _TOLERANCE)
            after = self._moved(state.centers, self._eased(costs, state.labels[self.links.firsts]))
            # Single moves cannot hand a cluster from one side to the other. Parting anew can.
            if after.sse >= goal and (held := self._parted(costs)[0]) is not None:
                anew = self._moved(state.centers, self._eased(costs, held))
                after = anew if anew.sse < goal else after
            state = after
            if state.sse >= goal:
                break
        return state

    def _costs(self, centers: Matrix) -> Matrix:
        from scipy.spatial.distance import cdist

        costs: Matrix = cdist(self.unit_points, centers, "sqeuclidean")
        costs *= self.links.sizes[:, None]
        return costs

    def _parted(self, costs: Matrix) -> tuple[Codes | None, Indices]:
        """A cluster for each unit that breaks no pair, or None and the pairs left broken."""
        links, held = self.links, costs.argmin(axis=1).astype(np.int32)
        counts, dearest = links.counts(held, self.k), costs.max() or 1.0
        largest_sides = counts.sum(axis=1).reshape(-1, 2).max(axis=1)
        prices = 0.01 * (np.median(costs[:, 0] / links.sizes) or dearest) / largest_sides
        sweeps = np.clip(_PARTING_WORK // (len(links.sides) * self.k), *_PARTING_SWEEPS)
        for _ in range(sweeps * self.can_part):
            if not (left := broken(counts)).any():
                return held, np.flatnonzero(left)
            self.job.report("Parting the rows of cannot_link")
            prices[left] += np.minimum(_PRICE_RISE * prices[left], dearest)
            _sweep(costs, links.starts, links.sides, prices, counts, held)
        self.can_part = False
        return None, np.flatnonzero(broken(counts))

    def _eased(self, costs: Matrix, held: Codes) -> Codes:
        """Each unit moves to the nearest centre that is open to it."""
        links, held = self.links, held.copy()
        prices = np.full(len(links.pairs), _FORBIDDEN)
        _sweep(costs, links.starts, links.sides, prices, links.counts(held, self.k), held)
        return held

    def _moved(self, centers: Matrix, held: Codes) -> _State:
        links = self.links
        nearest = assign(self.job, self.cloud, centers).labels
        labels, means = np.where(links.units < 0, nearest, held[links.units]), centers.copy()
        sse = measure_groups(self.points, labels, means)
        for empty in np.flatnonzero(np.bincount(labels, minlength=self.k) == 0):
            # No pair forbids an empty cluster, so the worst fitting block can take it.
            errors = np.square(self.points - means[labels]).sum(axis=1)
            if errors.max() > 0:
                worst = errors.argmax()
                twins = (self.points == self.points[worst]).all(axis=1) & (labels == labels[worst])
                labels[twins] = empty
                sse = measure_groups(self.points, labels, means)
        return _State(labels, means, sse)


@kernel()
def _sweep(
    costs: Matrix, starts: Indices, sides: Indices, prices: Vector, counts: Indices, held: Codes
) -> None:
    """Move each unit in turn to its cheapest cluster, with a price for each opponent there."""
    units, k = costs.shape
    totals = np.empty(k)
    for unit in range(units):
        for cluster in range(k):
            totals[cluster] = costs[unit, cluster]
        for entry in range(starts[unit], starts[unit + 1]):
            other = sides[entry] ^ 1
            for cluster in range(k):
                totals[cluster] += prices[other >> 1] * counts[other, cluster]
        best = old = held[unit]
        for cluster in range(k):
            best = cluster if totals[cluster] < totals[best] else best
        if best != old:
            held[unit] = best
            for entry in range(starts[unit], starts[unit + 1]):
                counts[sides[entry], old] -= 1
                counts[sides[entry], best] += 1
