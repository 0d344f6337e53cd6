"""What cases can stand for besides a log: numeric series, or labelled graphs."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.contract.traits import Traits

# The event that stands between two stretches of a series, so that nothing seems to run on.
GAP = "(gap)"


@dataclass(frozen=True, slots=True, eq=False)
class Curves:
    """A row for each series and a column for each time. NaN where there is no value."""

    values: Matrix
    names: tuple[str, ...]
    traits: Traits
    # Rising: in seconds if `dated`, in the time column's own unit, or counting the rows.
    times: Vector
    dated: bool
    time_name: str
    # The table had a row for each measurement, a column for each series, or one for each time.
    layout: str


@dataclass(frozen=True, slots=True, eq=False)
class Binned:
    """The series whose levels are the events. An element's time is one of theirs, or in a gap."""

    curves: Curves
    # The number of each time, with room left for those that a gap skips.
    steps: Indices
    # Shaped like the values: the level, or -1; and whether a gap lies just before.
    levels: Codes
    resumes: Mask
    # By series: the name of each level, and the value at which it begins or else NaN.
    level_names: tuple[tuple[str, ...], ...]
    floors: Matrix
    # The series of each case, or None where all are one case.
    series: Indices | None

    def subset(self, rows: Indices) -> "Binned":
        return self if self.series is None else replace(self, series=self.series[rows])

    def points(self, times: Vector) -> Indices:
        return np.searchsorted(self.curves.times, times)


@dataclass(frozen=True, slots=True, eq=False)
class Graphs:
    """Link `l` leads from node `sources[l]` to `targets[l]`. No link is listed twice."""

    # By node: its graph, rising, and its place in `label_names`.
    graph: Indices
    labels: Codes
    sources: Indices
    targets: Indices
    link_labels: Codes
    label_names: tuple[str, ...]
    link_names: tuple[str, ...]
    directed: bool

    def subset(self, rows: Indices) -> "Graphs":
        nodes, graph = _members(self.graph, rows)
        order = np.argsort(self.sources, kind="stable")
        links, owner = _members(self.graph[self.sources[order]], rows)
        links, shift = order[links], np.searchsorted(graph, np.arange(len(rows)))
        shift = (shift - np.searchsorted(self.graph, rows))[owner]
        return replace(
            self,
            graph=graph,
            labels=self.labels[nodes],
            sources=self.sources[links] + shift,
            targets=self.targets[links] + shift,
            link_labels=self.link_labels[links],
        )


def _members(rising: Indices, groups: Indices) -> tuple[Indices, Indices]:
    """The places that hold each of `groups` in turn, and whose turn it is at each."""
    firsts = np.searchsorted(rising, groups)
    sizes = np.searchsorted(rising, groups, "right") - firsts
    turn = np.repeat(np.arange(len(groups)), sizes)
    return np.arange(len(turn)) + (firsts - np.cumsum(sizes) + sizes)[turn], turn
