"""The condensed tree cut down to what a picture can hold."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.clusters.density.condense import Condensed, descend

_MOST_SPLITS = 60
_LEVELS = 150


@dataclass(frozen=True, slots=True, eq=False)
class Icicle:
    """A branch, with those below it from which nothing that is drawn splits off."""

    # Its position in the list of icicles. The first is its own parent.
    parent: int
    # The cluster that it is or lies in, or -1.
    label: int
    rows: int
    stability: float
    # Falling distances, and the rows that it still holds at each.
    distances: Vector
    widths: Indices


def outline(tree: Condensed, labels: Indices) -> tuple[list[Icicle], int]:
    """The icicles, parents first; and the size from which branches are drawn, or 0 if all are."""
    least = _least_drawn(tree)
    drawn = tree.sizes >= least
    drawn[0] = False
    splits = np.bincount(tree.parents[drawn], minlength=len(drawn)) > 1
    begins = splits[tree.parents] | (labels != labels[tree.parents])
    heads = np.append(0, np.flatnonzero(drawn & begins))
    owners, lasts = descend(tree.parents, tree.sizes, least, heads)
    parents, homes = owners[tree.parents[heads]], owners[tree.branches]
    exits = np.maximum(tree.exits, tree.ends[lasts[tree.branches]])

    # A logarithmic axis has no place for 0, and far outliers would take most of it.
    positive = np.append(exits[exits > 0], tree.ends[tree.ends > 0])
    low, high = (positive.min(), positive.max()) if len(positive) else (1.0, 1.0)
    low, high = low / (1.05 if exits.all() else 2), min(high, 2 * tree.ends[0] or high)
    high = 1.2 * max(high, tree.starts[heads[1:]].max(initial=low), np.quantile(exits[::8], 0.95))
    levels = np.geomspace(high, low, _LEVELS)
    steps = np.log(high / exits.clip(low, high)) * ((_LEVELS - 1) / np.log(high / low))
    slots = homes * _LEVELS + np.minimum(steps.astype(np.int64) + 1, _LEVELS - 1)
    fallen = np.bincount(slots, minlength=len(heads) * _LEVELS).reshape(-1, _LEVELS).cumsum(axis=1)

    ends = np.full(len(heads), np.inf)
    np.minimum.at(ends, owners, tree.ends[lasts].clip(low, high))
    icicles = []
    for at, head in enumerate(heads):
        start, rows = tree.starts[head] if at else high, int(tree.sizes[head])
        passed = np.flatnonzero((levels < start) & (levels > ends[at]))
        widths = np.append(rows, rows - fallen[at, passed])
        distances = np.concatenate([[start], levels[passed], [ends[at]]])
        facts = int(parents[at]), int(labels[head]), rows, float(tree.stabilities[head])
        icicles.append(Icicle(*facts, distances, np.append(widths, widths[-1])))
    return icicles, least


def _least_drawn(tree: Condensed) -> int:
    sides = np.sort(tree.sizes[tree.outdone(tree.sizes)])
    return int(sides[-_MOST_SPLITS - 1]) + 1 if len(sides) > _MOST_SPLITS else 0
