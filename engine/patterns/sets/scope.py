"""Which itemsets a search is after, and the miner that finds them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.patterns.mining.search import MOST_TREES, NEVER, Miner
from clusterdeck.engine.patterns.mining.support import least_count
from clusterdeck.engine.patterns.sets import naming
from clusterdeck.engine.patterns.sets.closure import grow_closed
from clusterdeck.engine.patterns.sets.containment import packed
from clusterdeck.engine.patterns.sets.eclat import grow_all
from clusterdeck.engine.patterns.sets.naming import Sets
from clusterdeck.engine.patterns.sets.ranking import item_counts, rank
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

# A set of this many items comes after billions of its subsets, beyond any limit.
LONGEST = 31
# With fewer entries than this, a tree takes longer to set up than to search.
_ENTRIES_A_TREE = 4096


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    key: str
    keep: str
    shortest: int
    longest: int
    # Items that are left out, and larger sets that nothing may hold, as `packed` gives them.
    barred: Mask
    blocked: Codes
    # Packed lists, of each of which a set must hold an entry.
    required: tuple[Codes, ...]
    # For each of those lists, items of which such a set is sure to hold one.
    anchors: tuple[Mask, ...]
    # The count that each item's group asks for, or `NEVER` outside the groups.
    own_least: Indices
    # The distinct counts of the groups, ascending.
    thresholds: tuple[int, ...]
    allowed: Sets

    @property
    def plain(self) -> bool:
        """Whether every subset of a set that is found is found too."""
        narrowed = self.required or self.allowed or self.thresholds
        return self.keep == "all" and not narrowed


def scope_of(
    job: Job,
    baskets: Baskets,
    keep: str = "all",
    lengths: tuple[int, int | None] = (1, None),
    required: tuple[Sets, ...] = (),
    blocked: Sets = (),
    allowed: Sets = (),
    group_minsup: str | None = None,
) -> Scope:
    """`blocked` is pushed into the search, along with each item and its own group."""
    blocked = (*blocked, *kin(job, baskets))
    counts, items = item_counts(job, baskets), len(baskets.names)
    barred = _among([members[0] for members in blocked if len(members) == 1], items)
    shares, own_least = naming.supports_in(group_minsup, baskets), np.full(items, NEVER)
    grouped = {code: least_count(share, len(baskets)) for code, share in shares.items()}
    for code, least in grouped.items():
        own_least[code] = least
    widest = LONGEST if keep == "all" else int(np.diff(baskets.starts).max(initial=1))
    required = tuple(filter(None, required))
    return Scope(
        content_key(baskets, keep, lengths, required, blocked, allowed, sorted(grouped.items())),
        keep,
        lengths[0],
        min(lengths[1] or NEVER, max([widest, *map(len, allowed)])),
        barred,
        packed(tuple(members for members in blocked if len(members) > 1), items),
        tuple(packed(sets, items) for sets in required),
        tuple(_among([min(one, key=counts.item) for one in sets], items) for sets in required),
        own_least,
        tuple(sorted(set(grouped.values()))),
        allowed,
    )


def kin(job: Job, baskets: Baskets) -> Sets:
    """Each group that is an item, paired with each item in it. They meet by definition."""
    return _kin(job, baskets) if baskets.groups else ()


@stage
def _kin(job: Job, baskets: Baskets) -> Sets:
    code_of = {name: code for code, name in enumerate(baskets.names)}
    return tuple(
        (code_of[group], code_of[member])
        for group, members in baskets.groups.items()
        for member in members
        if group in code_of and member in code_of and member != group
    )


def miner_of(
    job: Job, baskets: Baskets, scope: Scope, group: Mask | None = None, only_maximal: bool = False
) -> Miner:
    """Finds at least the sets of the scope, or those of them with an item of `group`.

    A set's root is its item of the highest rank. So once the anchors are ranked last and alone
    serve as roots, only the baskets that hold one are ever read.
    """
    counts = item_counts(job, baskets)
    choices = [*scope.anchors, *([] if group is None else [group])] or [~scope.barred]
    roots = min(choices, key=counts.dot) & ~scope.barred
    tiers = np.where(scope.barred, 2, roots).astype(np.int8)
    ranked = rank(job, baskets, tiers)
    root_counts = np.where(roots[ranked.codes], ranked.counts, 0)
    data = ranked.codes, ranked.ranks, ranked.holder_starts, ranked.holders, scope.blocked
    closed, usable = scope.keep != "all", np.count_nonzero(~scope.barred)
    return Miner(
        content_key("itemsets", baskets, closed, only_maximal, scope.longest, tiers, scope.blocked),
        len(baskets),
        root_counts,
        int(root_counts.max(initial=0)),
        scope.longest,
        partial(grow_closed, *data, int(usable), only_maximal)
        if closed
        else partial(grow_all, *data),
        min(len(baskets.items) // _ENTRIES_A_TREE + 1, MOST_TREES),
    )


def _among(codes: list[int], items: int) -> Mask:
    among = np.zeros(items, bool)
    among[codes] = True
    return among
