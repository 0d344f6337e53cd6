"""A set of graphs as the search reads it: each link as an arc from either of its ends."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.underlying import Graphs
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

TOO_MANY_LINKS = Problem(
    "The cases have {count:,} transitions, and subgraphs takes {most:,}. Where many events share "
    "a step, set per_step to top; else choose fewer cases with where."
)
TOO_MANY_TYPES = Problem(
    "There are {count:,} different links, and subgraphs takes {most:,}. Group or hide rare events, "
    "or use broader labels."
)

# An arc's kind is twice its link's type, plus 1 if it runs against it. It must fit these bits.
KIND_BITS = 20
_MOST_LINKS = 10_000_000


class Arcs(NamedTuple):
    """Those from node `n` are `starts[n]` up to `starts[n + 1]`, by falling kind."""

    starts: Codes
    target: Codes
    kind: Codes
    # By kind: the kind of the arc back.
    twin: Codes


@dataclass(frozen=True, slots=True, eq=False)
class Linked:
    key: str
    graphs: Graphs
    # Of one graph from each group of equal ones.
    arcs: Arcs
    # By arc its node, and by node its graph and how many equal ones that stands for.
    source: Codes
    graph: Codes
    weight: Codes
    # By case: the graph that stands for it.
    stand_in: Indices
    # By type of link, loops first and then the rarest first: its source's label, its own, its
    # target's, and whether it is a loop; and how many graphs have one.
    types: Indices
    counts: Indices
    # By label: whether some graph has it twice.
    repeated: Mask
    most_links: int


def transition_graphs(sequences: Sequences) -> Graphs:
    """A node for each event of a case, and a link to each event that directly follows it."""
    starts, element = sequences.element_starts, owners(sequences.element_starts)
    case, kinds = owners(sequences.case_starts), max(len(sequences.names), 1)
    node, keys = pd.factorize(case[element] * kinds + sequences.items, sort=True)
    following = np.append(np.diff(starts)[1:] * (np.diff(case) == 0), 0)[element]
    if (count := int(following.sum())) > _MOST_LINKS:
        raise TOO_MANY_LINKS.error(count=count, most=_MOST_LINKS)
    later = np.repeat(starts[element + 1] - np.cumsum(following) + following, following)
    pairs = pd.unique(np.repeat(node, following) * len(keys) + node[later + np.arange(count)])
    sources, targets = np.divmod(pairs, max(len(keys), 1))
    labels, plain = (keys % kinds).astype(np.int32), np.zeros(len(pairs), np.int32)
    return Graphs(keys // kinds, labels, sources, targets, plain, sequences.names, ("",), True)


@stage
def linked(job: Job, sequences: Sequences) -> Linked:
    job.report("Building the graphs")
    graphs = sequences.graphs or transition_graphs(sequences)
    sources, targets, labels = graphs.sources, graphs.targets, graphs.labels.astype(np.int64)
    if not graphs.directed:
        turned = labels[sources] > labels[targets]
        sources, targets = np.where(turned, targets, sources), np.where(turned, sources, targets)
    owner, loop, kinds = graphs.graph[sources], sources == targets, len(graphs.label_names)
    columns = labels[sources], graphs.link_labels, labels[targets], loop
    ends = pd.factorize(columns[0] * kinds + columns[2], sort=True)[0]
    kind, distinct = pd.factorize(
        (ends * len(graphs.link_names) + columns[1]) * 2 + loop, sort=True
    )
    if len(distinct) > (most := 2 ** (KIND_BITS - 1)):
        raise TOO_MANY_TYPES.error(count=len(distinct), most=most)
    example = np.empty(len(distinct), np.int64)
    example[kind] = np.arange(len(kind))
    held = pd.unique(kind * len(sequences) + owner) // len(sequences)
    counts = np.bincount(held, minlength=len(distinct))
    order = np.lexsort((counts, ~loop[example]))
    types = np.column_stack([column[example[order]] for column in columns]).astype(np.int64)
    kind = 2 * np.argsort(order)[kind]

    twice = pd.Series(graphs.graph * kinds + labels).duplicated().to_numpy()
    repeated = np.bincount(labels[twice], minlength=kinds) > 0
    stand_in = np.arange(len(sequences)) if twice.any() else _first_equal(owner, kind, sequences)
    weights = np.bincount(stand_in, minlength=len(sequences))
    symmetric = (types[:, 3] > 0) | ((types[:, 0] == types[:, 2]) & (not graphs.directed))
    twin = (np.arange(2 * len(types)) ^ np.repeat(~symmetric, 2)).astype(np.int32)
    there, back = weights[owner] > 0, (weights[owner] > 0) & ~loop
    source = np.append(sources[there], targets[back])
    target = np.append(targets[there], sources[back])
    kind = np.append(kind[there], twin[kind[back]])
    by_node = np.argsort((source << KIND_BITS) - kind, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(source, minlength=len(labels))))
    return Linked(
        content_key(sequences, "linked"),
        graphs,
        Arcs(_narrow(starts), _narrow(target[by_node]), _narrow(kind[by_node]), twin),
        _narrow(source[by_node]),
        _narrow(graphs.graph),
        _narrow(weights[graphs.graph]),
        stand_in,
        types,
        counts[order],
        repeated,
        int(np.bincount(owner).max(initial=1)),
    )


def _first_equal(owner: Indices, kind: Indices, sequences: Sequences) -> Indices:
    """Where no label repeats, equal graphs have equal sums of 64 random bits for their links."""
    sums = np.zeros(len(sequences), np.uint64)
    np.add.at(sums, owner, pd.util.hash_array(kind + 1))
    _, firsts, group = np.unique(sums, return_index=True, return_inverse=True)
    return firsts[group]


def _narrow(values: Array) -> Codes:
    return values.astype(np.int32)
