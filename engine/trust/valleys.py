"""Do the rows thin out on the way from one cluster to the next?

Rows are counted in a tube around the line between two centres. In any convex stretch of one
cloud, whatever its skew or tails, those counts rise and fall at most once. A cut is put where
chance left the fewest rows, so each line comes from a resample, and only rows that the resample
did not see are counted along it.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector

# The centres lie at 0 and 1.
EDGES = np.linspace(-0.5, 1.5, 33)
_BINS = len(EDGES) - 1
# A valley holds at most this share of what the lower peak beside it, or the reference, leads
# one to expect. Shallower ones come with bent clouds.
DEEP = 0.7
_IN_TUBE = 0.9
_LEAST_DOUBT = 0.01
# A tube turns so many times at most, and only while this share of each cluster keeps its side.
_TURNS, _AGREED, _SETTLED = 12, 0.7, 0.002


def _windows(widths: tuple[int, ...], low: float, high: float) -> Array:
    """(first bin, end) of the windows whose middle is in that range."""
    spans = np.array([(first, first + w) for w in widths for first in range(_BINS + 1 - w)])
    middles = EDGES[spans].mean(axis=1)
    chosen: Array = spans[(low <= middles) & (middles <= high)]
    return chosen


_VALLEYS, _PEAKS = _windows((3, 5, 8, 11), 0.2, 0.8), _windows((3, 5, 8), -0.25, 1.25)
# [side, valley, peak]: does that peak lie wholly on that side?
_BESIDE = np.array([_PEAKS[:, 1] <= _VALLEYS[:, :1], _PEAKS[:, 0] >= _VALLEYS[:, 1:]])
_FLANKED = _BESIDE.any(axis=2).all(axis=0)
_VALLEYS, _BESIDE = _VALLEYS[_FLANKED], _BESIDE[:, _FLANKED]
# In bins: how far to either side a ridge is sought, and the disc in which its height is counted.
_RIDGE_REACH, _RIDGE_HEIGHT = 32, 0.8
_FAR_OFF, _TOWERS, _LOW_RIDGE = 0.35, 2.2, 0.4
_PEAK_BINS = 3 * _BINS // 8
_DISC = [(x, y) for x in range(5) for y in range(5) if (x - 2) ** 2 + (y - 2) ** 2 <= 5]


@dataclass(frozen=True, slots=True, eq=False)
class Tube:
    start: Vector
    line: Vector
    # `(point - start) @ across` is 0 at one centre and 1 at the other.
    across: Vector
    squared_radius: float
    # Walls along it, as [column, wall]: what lies aside of the line stays below 1 on each.
    walls: Matrix

    @classmethod
    def between(cls, one: Matrix, other: Matrix, thirds: Matrix) -> "Tube | None":
        """Across it runs Fisher's discriminant, so that stretched clusters are seen edge on.

        k-means cuts square to the line between its centres, and so can miss a slanting gap by a
        little. Some steps of fitting two bell shapes turn the tube to a gap that is close by.
        In many columns a tube would take in other clusters, so walls face the centres in `thirds`.
        """
        origin = np.vstack([one, other]).mean(axis=0)
        points = np.vstack([one, other]) - origin
        rows, given = len(points), np.arange(len(points)) >= len(one)
        total, shares, tube = points.T @ points / rows, given.astype(float), None
        for _ in range(_TURNS):
            share = shares.mean()
            line = shares @ points / (rows * share * (1 - share))
            if not line @ line > 0:
                break
            across = _solved(total - share * (1 - share) * np.outer(line, line), line, rows)
            tube = -share * line, line, across / (across @ line)
            odds = points @ across - (0.5 - share) * (across @ line) + np.log(share / (1 - share))
            before, shares = shares, 0.5 + 0.5 * np.tanh(odds / 2)
            agreed = min(shares[given].mean(), 1 - shares[~given].mean())
            if agreed < _AGREED or np.abs(shares - before).mean() < _SETTLED:
                break
        if tube is None:
            return None
        start, line, across = tube
        aside = _aside(points - start, line, across)
        # In one column nothing lies aside, but for rounding.
        radius = _holding(np.square(aside).sum(axis=1), len(one)) + 1e-9 * (line @ line)
        towards = _aside(thirds - origin - start, line, across).T
        own = _holding(aside @ towards, len(one))
        limits = np.maximum(own, np.square(towards).sum(axis=0) / 2) + 1e-9 * (line @ line)
        return cls(origin + start, line, across, radius, towards / limits)

    def counts(self, points: Matrix) -> Vector:
        """The points in each bin between `EDGES`."""
        along = points @ self.across - self.start @ self.across
        near = np.flatnonzero((along > EDGES[0]) & (along < EDGES[-1]))
        along, aside = along[near], points[near] - self.start
        aside -= np.outer(along, self.line)
        inside = np.einsum("ij,ij->i", aside, aside) <= self.squared_radius
        along = along[inside & (self.walls.T @ aside.T <= 1).all(axis=0)]
        bins = ((along - EDGES[0]) / (EDGES[1] - EDGES[0])).astype(np.intp)
        return np.bincount(bins, minlength=_BINS)[:_BINS].astype(float)

    def is_bypassed(self, points: Matrix, ratio: float) -> bool:
        """Does a dense ridge lead round a valley of that `ratio`, as in a ring or a bent band?

        It is sought in the plane in which the points halfway lie furthest off the line.
        """
        from scipy.ndimage import label

        along = (points - self.start) @ self.across
        aside = _aside(points - self.start, self.line, self.across)
        is_halfway = np.abs(along - 0.5) < 0.2
        halfway = aside[is_halfway]
        if not len(halfway):
            return False
        off = aside @ np.linalg.eigh(halfway.T @ halfway)[1][:, -1] / np.linalg.norm(self.line)
        sideways = (np.arange(-_RIDGE_REACH, _RIDGE_REACH + 2) - 0.5) * (EDGES[1] - EDGES[0])
        cells = np.pad(np.histogram2d(along, off, (EDGES, sideways))[0], 2)
        heights = np.sum([cells[x:, y:][:_BINS, : len(sideways) - 1] for x, y in _DISC], axis=0)
        ends = heights[:_PEAK_BINS], heights[-_PEAK_BINS:]
        lower = min(end.max() for end in ends)
        # It is about as high as the lower peak, or it runs far off and towers over the valley.
        level = _RIDGE_HEIGHT * lower - np.sqrt(lower)
        if np.median(np.abs(off[is_halfway])) > _FAR_OFF:
            level = min(level, max(_TOWERS * ratio, _LOW_RIDGE) * lower)
        high = label(heights > max(level, 0), np.ones((3, 3)))[0]
        one, other = (
            high[:_PEAK_BINS].flat[ends[0].argmax()],
            high[-_PEAK_BINS:].flat[ends[1].argmax()],
        )
        return bool(one and one == other)


def _holding(reaches: Array, split: int) -> Array:
    """The reach that takes in most of each cluster, even of a thin one beside a dense one."""
    ranked = ((side, int(_IN_TUBE * (len(side) - 1))) for side in np.split(reaches, [split]))
    most: Array = np.max([np.partition(side, rank, axis=0)[rank] for side, rank in ranked], axis=0)
    return most


def _aside(offsets: Matrix, line: Vector, across: Vector) -> Matrix:
    return offsets - np.outer(offsets @ across, line)


def _solved(spread: Matrix, line: Vector, rows: int) -> Vector:
    """`line` over the covariance matrix, whose correlations count less the fewer the rows are."""
    width = len(line)
    doubt = max(width / (width + rows), _LEAST_DOUBT)
    variances = spread.diagonal() + 1e-3 * spread.trace() / width + 1e-9 * (line @ line)
    across: Vector = np.linalg.solve((1 - doubt) * spread + doubt * np.diag(variances), line)
    return across


@dataclass(frozen=True, slots=True, eq=False)
class Valley:
    """The likeliest valley between two clusters."""

    one: int
    other: int
    # Per bin: the held-out rows, and the reference's as if it had as many rows.
    counts: Vector
    reference: Vector
    # The density in the valley over that of the lower peak: of the rows, and of the reference.
    ratio: float
    reference_ratio: float
    # Standard deviations by which the valley is emptier than expected; 0 unless it is deep.
    evidence: float
    # The rows in the emptier half of the tube.
    rows: float
    # The clusters that lie in it, and whether a dense ridge leads round it.
    between: tuple[int, ...] = ()
    bypassed: bool = False
    # Standard deviations by which a band between them is empty. Sought only when in doubt.
    moat: float = 0.0

    @property
    def strength(self) -> float:
        return max(self.evidence, self.moat)

    def levelled(self) -> "Valley":
        return replace(self, evidence=0.0, moat=0.0, bypassed=True)

    @property
    def downhill(self) -> int | None:
        """The cluster around whose centre the rows are much thinner than around the other's."""
        at_one, at_other = self.counts.reshape(2, -1)[:, _BINS // 8 : -_BINS // 8].sum(axis=1)
        if min(at_one, at_other) >= DEEP * max(at_one, at_other):
            return None
        return self.one if at_one < at_other else self.other

    @classmethod
    def of(
        cls, one: int, other: int, counts: Vector, reference: Vector, times: float, floor: float
    ) -> "Valley":
        """`reference` counts `times` as many points. Its own valley counts down to `floor`."""
        low, high = _sums(counts, _VALLEYS)[:, None], _sums(counts, _PEAKS)
        widths = np.diff(_VALLEYS) / np.diff(_PEAKS).T
        sureness = np.where(_BESIDE, deviations(low, high, widths), -np.inf)
        peaks = sureness.argmax(axis=2)

        def over_lower_peak(valleys: Vector, tops: Vector) -> Vector:
            lower = (tops[peaks] * widths[np.arange(len(valleys)), peaks]).min(axis=0)
            shares: Vector = np.divide(valleys, lower, out=np.ones(len(lower)), where=lower > 0)
            return shares

        ratios = over_lower_peak(low[:, 0], high)
        # Where the reference has few points, its own chance gaps must not count.
        theirs = _sums(reference, _VALLEYS)
        usual = over_lower_peak(theirs + np.sqrt(theirs) + 1, _sums(reference, _PEAKS))
        expected = np.clip(usual, floor, 1)
        odds = widths[np.arange(len(low)), peaks] * expected
        evidence = deviations(low[:, 0], high[peaks], odds).min(axis=0)
        deep = np.where(ratios <= DEEP * expected, evidence, 0)
        best = np.argmax(deep if deep.max() > 0 else evidence)
        sides = counts[: _BINS // 2].sum(), counts[_BINS // 2 :].sum()
        measures = float(ratios[best]), float(usual[best]), max(float(deep[best]), 0.0)
        return cls(one, other, counts, reference / times, *measures, float(min(sides)))


def _sums(counts: Vector, windows: Array) -> Vector:
    totals = np.append(0, np.cumsum(counts))
    sums: Vector = totals[windows[:, 1]] - totals[windows[:, 0]]
    return sums


def deviations(few: Array, many: Array, odds: Array) -> Array:
    """The signed root of the binomial deviance: above 0 if `few` to `many` is below `odds`."""
    expected = (few + many) * odds / (1 + odds)
    parts = (few, expected), (many, few + many - expected)
    tiny = np.finfo(float).eps
    deviance = sum(seen * np.log((seen + tiny) / (due + tiny)) for seen, due in parts)
    signed: Array = np.sign(expected - few) * np.sqrt(2 * np.maximum(deviance, 0))
    return signed


def neighbors(centers: Matrix, nearest: int) -> Indices:
    """Pairs of clusters to compare: each with its `nearest` ones, and enough to link them all."""
    squares = np.square(centers[:, None] - centers).sum(axis=2)
    close = squares.argsort(axis=1, kind="stable").argsort(axis=1) <= nearest
    pairs = [
        (one, other)
        for one, other in itertools.combinations(range(len(centers)), 2)
        if close[one, other]
        or close[other, one]
        or np.maximum(squares[one], squares[other]).min() >= squares[one, other]
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)
