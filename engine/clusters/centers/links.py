"""Constraints laid on the data: blocks of rows that move as one, and sides that must stay apart."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.clusters.centers.constraints import (
    Groups,
    Pairs,
    brief,
    groups_of,
    pairs_of,
    require_within,
)
from clusterdeck.engine.clusters.centers.lloyd import measure_groups
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

ON_BOTH_SIDES = Problem("Row {row} is on both sides of cannot_link {pair}. Take it out of one.")
CHAINED = Problem(
    "cannot_link {pair} keeps rows {one} and {other} apart, but must_link {chain} joins them. "
    "Remove one of these constraints. Rows are counted from 0."
)

_NAMED_CONSTRAINTS = 10


@dataclass(frozen=True, slots=True, eq=False)
class Links:
    """A unit is a block with a row in some pair. Pair `p` has the sides `2p` and `2p + 1`."""

    key: str
    pairs: Pairs
    # Each row replaced by the mean of its block. That changes the SSE only by a constant.
    tied: Features
    # Per row: the first row of its block, and its unit or -1.
    heads: Indices
    units: Indices
    # Per unit: its first row, its row count, and its sides `sides[starts[u]:starts[u + 1]]`.
    firsts: Indices
    sizes: Indices
    starts: Indices
    sides: Indices

    def counts(self, held: Codes, k: int) -> Indices:
        """[side, cluster]: how many units lie there, if each has the cluster in `held`."""
        cells = self.sides * k + np.repeat(held, np.diff(self.starts))
        return np.bincount(cells, minlength=2 * len(self.pairs) * k).reshape(-1, k)

    def named(self, pairs: Array) -> str:
        return _listed(["/".join(map(brief, self.pairs[pair])) for pair in pairs])


def broken(counts: Indices) -> Mask:
    """The pairs whose sides share a cluster."""
    shared: Mask = np.einsum("ij,ij->i", counts[::2], counts[1::2]) > 0
    return shared


@stage
def links_of(job: Job, features: Features, must_link: str | None, cannot_link: str | None) -> Links:
    rows, groups, pairs = len(features), groups_of(must_link), pairs_of(cannot_link)
    sides = tuple(side for pair in pairs for side in pair)
    require_within("must_link", groups, rows)
    require_within("cannot_link", sides, rows)
    heads, tied = np.arange(rows), features
    if groups:
        from scipy.sparse.csgraph import connected_components

        blocks = connected_components(_membership_graph(groups, rows), directed=False)[1][:rows]
        heads = np.unique(blocks, return_index=True)[1][blocks]
        means = np.empty((blocks.max() + 1, features.values.shape[1]))
        measure_groups(features.values, blocks, means)
        tied = Features.of(content_key(features, must_link), means[blocks])

    members, owners = _flattened(sides)
    members, owners = np.divmod(np.unique(heads[members] * len(sides) + owners), len(sides) or 1)
    clashes = np.flatnonzero((np.diff(members) == 0) & (np.diff(owners // 2) == 0))
    if len(clashes):
        raise _clash(groups, pairs[owners[clashes[0]] // 2], heads, members[clashes[0]])
    firsts, starts = np.unique(members, return_index=True)
    units = np.full(rows, -1)
    units[firsts] = np.arange(len(firsts))
    sizes, starts = np.bincount(heads)[firsts], np.append(starts, len(members))
    key = content_key(features, must_link, cannot_link)
    return Links(key, pairs, tied, heads, units[heads], firsts, sizes, starts, owners)


def _flattened(groups: Groups) -> tuple[Indices, Indices]:
    """Every row of every group, and the number of that group."""
    sizes = np.array([len(group) for group in groups], np.int64)
    return np.concatenate([sizes[:0], *groups]), np.repeat(np.arange(len(groups)), sizes)


def _membership_graph(groups: Groups, rows: int) -> object:
    """The rows and then the groups as nodes, with each row linked to its groups."""
    from scipy.sparse import csr_array

    members, owners = _flattened(groups)
    nodes = rows + len(groups)
    return csr_array((np.ones(len(members)), (members, rows + owners)), (nodes, nodes))


def _clash(groups: Groups, pair: tuple[Indices, Indices], heads: Indices, head: int) -> InputError:
    from scipy.sparse.csgraph import breadth_first_order

    spelled, rows = "/".join(map(brief, pair)), len(heads)
    if len(shared := np.intersect1d(*pair)):
        return ON_BOTH_SIDES.error(row=shared[0], pair=spelled)
    one, other = (side[heads[side] == head][0] for side in pair)
    towards = breadth_first_order(_membership_graph(groups, rows), other, directed=False)[1]
    chain, row = [], one
    while row != other:
        chain.append(brief(groups[towards[row] - rows]))
        row = towards[towards[row]]
    return CHAINED.error(pair=spelled, one=one, other=other, chain=_listed(chain))


def _listed(constraints: list[str]) -> str:
    more = len(constraints) - _NAMED_CONSTRAINTS
    return "; ".join(constraints[:_NAMED_CONSTRAINTS]) + f" and {more:,} more" * (more > 0)
