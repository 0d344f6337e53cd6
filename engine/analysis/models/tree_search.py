"""Each new point's nearest stored one, by a kd-tree over the stored points alone."""

from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Indices, Matrix, Vector
from clusterdeck.engine.distances.gauges import CAPPED_SUM, LARGEST, ROOT_OF_SQUARES, Coordinates
from clusterdeck.engine.neighbors.kdtree import LEAF, KdTree, build
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

_ROWS_PER_TASK = 2048
_DEEPEST = 128


def nearest_by_tree(
    job: Job, gauge: Coordinates, asked: Indices, known: Indices
) -> tuple[Indices, Vector]:
    """For each asked row, the nearest as a position in `known`, and its distance."""
    new, (tree, order) = gauge.points.take(asked, axis=0), build(gauge.points[known])
    caps = np.full(new.shape[1], np.inf) if gauge.caps is None else gauge.caps
    found, costs = np.zeros(len(new), np.int64), np.empty(len(new))
    search = partial(_search, tree, len(known), new, gauge.rule, caps, found, costs)
    in_waves(job, "Finding the nearest rows", search, blocks(len(new), _ROWS_PER_TASK))
    return order[found], gauge.unit * (np.sqrt(costs) if gauge.rule == ROOT_OF_SQUARES else costs)


@kernel()
def _added(total: float, gap: float, rule: int, cap: float) -> float:
    if rule == CAPPED_SUM:
        return total + min(abs(gap), cap)
    return max(total, abs(gap)) if rule == LARGEST else total + gap * gap


@kernel()
def _search(
    tree: KdTree,
    count: int,
    new: Matrix,
    rule: int,
    caps: Vector,
    found: Indices,
    costs: Vector,
    span: tuple[int, int],
) -> None:
    leaves, start, right, axis, low, high = tree
    stack, totals = np.empty(_DEEPEST, np.int64), np.empty(LEAF)
    for row in range(span[0], span[1]):
        best, depth, stack[0] = np.inf, 0, 0
        while depth >= 0:
            node, bound = stack[depth], 0.0
            depth -= 1
            for column in range(new.shape[1] if best < np.inf else 0):
                value = new[row, column]
                gap = value - min(max(value, low[node, column]), high[node, column])
                bound = _added(bound, gap, rule, caps[column])
            if bound >= best:
                continue
            if right[node]:
                left_first = new[row, axis[node]] < low[right[node], axis[node]]
                stack[depth + 1] = right[node] if left_first else node + 1
                stack[depth + 2] = node + 1 if left_first else right[node]
                depth += 2
                continue
            leaf = start[node] // LEAF
            for lane in range(LEAF):
                totals[lane] = 0.0
            for column in range(new.shape[1]):
                value, cap = new[row, column], caps[column]
                for lane in range(LEAF):
                    totals[lane] = _added(
                        totals[lane], value - leaves[leaf, column, lane], rule, cap
                    )
            for lane in range(min(LEAF, count - start[node])):
                if totals[lane] < best:
                    best, found[row] = totals[lane], start[node] + lane
        costs[row] = best
