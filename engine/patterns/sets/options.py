"""What the itemset and rule methods share: parameters, and how a list is cut and explained."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.sets.family import Chosen
from clusterdeck.engine.patterns.sets.naming import read_groups, read_sets
from clusterdeck.engine.patterns.sets.scope import Scope, miner_of
from clusterdeck.engine.running.jobs import Job


def keep_param() -> Any:
    return param(
        "all",
        label="Itemsets",
        help="Closed: no larger itemset is as frequent. Maximal: no larger one is frequent at all.",
        choices=("all", "closed", "maximal"),
        folded=True,
    )


def items_param(label: str, help: str) -> Any:
    return param(None, label=label, help=help, read=read_sets, folded=True)


def blocked_param() -> Any:
    return items_param("Blocked", "Nothing holds any of these, written like: bags, tea & coffee.")


def allowed_param() -> Any:
    return items_param("Allowed", "These itemsets count however rare, like: caviar & blinis.")


def groups_param() -> Any:
    return param(
        None,
        label="Support by group",
        help="Items with a support of their own, like: caviar, truffles: 0.001; Brand=*: 0.005.",
        read=read_groups,
        folded=True,
    )


@dataclass(frozen=True, slots=True)
class Cut:
    """Where a list of patterns ends, and what that leaves out."""

    rows: slice | Indices
    # Whether a deeper search could not change the list.
    settled: bool
    complete: bool
    complete_from: float | None
    notices: tuple[str, ...]


def cut(
    chosen: Chosen, nodes: Codes, first_lost: int, params: Any, rows: int, what: str, reached: str
) -> Cut:
    """End at `top` or `limit` the patterns whose itemsets are `nodes`. Allowed ones stay.

    A search that ended at the limit of `reached` may have missed counts up to `first_lost`.
    """
    family, wanted = chosen.family, min(params.top or params.limit, params.limit)
    kept: slice | Indices = slice(wanted)
    if family.allowed_from < len(family.count):
        kept = np.flatnonzero((nodes >= family.allowed_from) | (np.arange(len(nodes)) < wanted))
    beyond = nodes[wanted:]
    if not isinstance(kept, slice):
        beyond = beyond[beyond < family.allowed_from]
    first_cut = int(family.count[beyond[0]]) if len(beyond) else 0
    # Only within one tree do the ties that were found come before those that were not.
    settled = first_cut > first_lost or (
        first_cut == first_lost and (family.nested or not first_cut)
    )
    notices = []
    if settled and wanted == params.top:
        if first_cut and first_cut == family.count[nodes[wanted - 1]]:
            notices.append(support.TIES.format(what))
        return Cut(kept, True, True, None, tuple(notices))
    lost = max(first_cut, first_lost)
    if not lost:
        return Cut(kept, True, True, None, ())
    top_count = int(family.count[nodes[0]] if settled else family.count.max(initial=0))
    limit = f"{params.limit:,} {what}" if settled else reached
    if chosen.least > support.least_count(params.minsup, rows):
        share = support.round_support(chosen.least, chosen.least, rows)
        notices.append(f"That minsup is beyond reach, so maximal here means at support {share}.")
    notices.append(support.cut_notice(limit, lost, top_count, rows))
    return Cut(kept, settled, False, support.complete_from(lost, top_count, rows), tuple(notices))


def search_limit(scope: Scope, most: int) -> str:
    return f"{most:,} itemsets" if scope.keep == "all" else "time and memory"


def empty_notice(job: Job, baskets: Baskets, scope: Scope, least: int) -> str:
    """Why no itemset was found."""
    if not len(baskets.items):
        return support.NO_ITEMS
    miner = miner_of(job, baskets, scope)
    if 0 < miner.top_count < least:
        return support.empty_notice(miner)
    return (
        f"No itemset that frequent has from {scope.shortest} to {scope.longest} items and meets "
        "the other demands. Ease those, or change minsup."
    )
