"""Frequent connected subgraphs: of labelled graphs, or of each case's graph of transitions."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.patterns.journeys.frames import case_ids
from clusterdeck.engine.patterns.linked.arcs import linked
from clusterdeck.engine.patterns.linked.gspan import holders, subgraph_miner
from clusterdeck.engine.patterns.linked.spelled import SubgraphSpeller
from clusterdeck.engine.patterns.mining import effort, support
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.running.jobs import Job

_OF_TRANSITIONS = (
    "Each case is a graph, with a node for each event and a link where one directly follows "
    "another. A subgraph's links may occur in any order."
)
_NO_LINKS = "No case has two steps, so there is no link."
# The table of holders is about so many of the subgraphs with several links.
_LISTED = 20


def _miner(context: Context[Sequences]) -> Miner:
    return subgraph_miner(context.job, linked(context.job, context.data))


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = effort.minsup_param(_miner, "graphs")
    max_length: int | None = param(
        None,
        label="Most links",
        help="Leave out subgraphs with more links than this.",
        legal=(1, None),
        folded=True,
    )
    limit: int = support.limit_param()


def answer(job: Job, sequences: Sequences, params: Params) -> Patterns:
    graphs = linked(job, sequences)
    miner, bounds = subgraph_miner(job, graphs), (params.minsup, params.max_length, params.limit)
    mined = effort.mine(job, miner, graphs.most_links, *bounds)
    spell = SubgraphSpeller.of(graphs, mined.index, mined.size)
    if not miner.top_count:
        return replace(mined, notices=(_NO_LINKS,)).patterns(spell)
    return mined.patterns(spell, *[_OF_TRANSITIONS] * (sequences.graphs is None))


def speller(found: Patterns) -> SubgraphSpeller:
    assert isinstance(found.spell, SubgraphSpeller)
    return found.spell


def cases_holding(job: Job, found: Patterns, row: int) -> Indices:
    return holders(job, speller(found).linked, speller(found).code(row))


def _link_table(job: Job, sequences: Sequences, params: Params) -> pd.DataFrame:
    return speller(METHOD.solve(job, sequences, params)).link_frame()


def _holder_table(job: Job, sequences: Sequences, params: Params) -> pd.DataFrame:
    found = METHOD.solve(job, sequences, params)
    rows = np.flatnonzero(found.measures["length"] > 1)[:_LISTED]
    cases = np.concatenate([rows[:0], *(cases_holding(job, found, row) for row in rows.tolist())])
    patterns = np.repeat(rows, found.measures["count"][rows])
    return pd.DataFrame({"pattern": patterns, "case": case_ids(sequences, cases)})


METHOD: Method[Sequences, Params, Patterns] = Method(
    "subgraphs",
    "Subgraphs",
    "Connected shapes that many graphs, or cases' transitions, share.",
    "sequences",
    Params,
    answer,
    tables={"links": _link_table, "holders": _holder_table},
)
