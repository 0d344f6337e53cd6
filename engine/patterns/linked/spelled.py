"""Subgraphs as their links in words, and as nodes and links to draw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.linked.arcs import Linked
from clusterdeck.engine.patterns.linked.codes import MOST_NODES, parts
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.mining.spelling import Spelled, named, paths
from clusterdeck.engine.running.compiling import kernel


@dataclass(frozen=True, slots=True)
class Subgraph:
    labels: tuple[str, ...]
    # From which of those nodes to which, under what label.
    links: tuple[tuple[int, int, str], ...]
    directed: bool


@dataclass(frozen=True, slots=True, eq=False)
class SubgraphSpeller:
    """An item is a link: `a → b`. Nodes whose label repeats are numbered: `C#1 – C#2`."""

    linked: Linked
    parent: Codes
    moves: Codes
    # By pattern: its last link as (type, source, target), and as a place in `names`.
    links: Indices
    last: Codes
    names: tuple[str, ...]

    @classmethod
    def of(cls, linked: Linked, index: Index, size: int) -> "SubgraphSpeller":
        parent, moves, links = index.parent[:size], index.last[:size], np.empty((size, 3), np.int64)
        _last_links(parent, moves, links)
        numbered = (links[:, 1:] + 1) * linked.repeated[linked.types[links[:, 0]][:, [0, 2]]]
        shape = max(len(linked.types), 1), MOST_NODES + 1, MOST_NODES + 1
        last, keys = pd.factorize(np.ravel_multi_index((links[:, 0], *numbered.T), shape))
        distinct = np.transpose(np.unravel_index(keys, shape)).tolist()
        names = tuple(_text(linked, *each) for each in distinct)
        return cls(linked, parent, moves, links, last.astype(np.int32), names)

    def codes(self, rows: Indices) -> dict[str, Coded]:
        return {"items": paths(self.parent, self.last, rows, ascending=False)}

    def __call__(self, rows: Indices) -> Spelled:
        return named(self.names, self.codes(rows))

    def code(self, row: int) -> Codes:
        return paths(self.parent, self.moves, np.array([row]), ascending=False).items

    def subgraph(self, row: int) -> Subgraph:
        graphs, labels, links = self.linked.graphs, {}, []
        while row >= 0:
            its_type, source, target = self.links[row].tolist()
            labels[source], own, labels[target], _ = self.linked.types[its_type].tolist()
            links.append((source, target, graphs.link_names[own]))
            row = int(self.parent[row])
        names = tuple(graphs.label_names[labels[node]] for node in range(len(labels)))
        return Subgraph(names, tuple(links[::-1]), graphs.directed)

    def link_frame(self) -> pd.DataFrame:
        """A row for each link of each pattern. Nodes are numbered from 1 within their pattern."""
        rows, graphs = np.arange(len(self.parent)), self.linked.graphs
        steps = paths(self.parent, rows.astype(np.int32), rows, ascending=False)
        its_type, source, target = self.links[steps.items].T
        types, labels = self.linked.types[its_type], pd.Index(graphs.label_names)
        frame = {"pattern": np.repeat(rows, steps.lengths), "source": source + 1}
        frame |= {"target": target + 1, "source_label": labels.take(types[:, 0])}
        frame |= {"target_label": labels.take(types[:, 2])}
        return pd.DataFrame(frame | {"link_label": pd.Index(graphs.link_names).take(types[:, 1])})


def _text(linked: Linked, its_type: int, *numbers: int) -> str:
    graphs, (source, own, target, _) = linked.graphs, linked.types[its_type].tolist()
    ends = [
        graphs.label_names[label] + f"#{number}" * (number > 0)
        for label, number in zip((source, target), numbers, strict=True)
    ]
    name, tip = graphs.link_names[own], "→" if graphs.directed else "–"
    return f"{ends[0]} {f'–{name}' * bool(name)}{tip} {ends[1]}"


@kernel()
def _last_links(parent: Codes, moves: Codes, links: Indices) -> None:
    nodes = np.empty(len(parent), np.int64)
    for row in range(len(parent)):
        before = nodes[parent[row]] if parent[row] >= 0 else 1
        origin, end, kind = parts(moves[row], before)
        nodes[row] = before + (end == before)
        links[row, 0], links[row, 1 + kind % 2], links[row, 2 - kind % 2] = kind >> 1, origin, end
