"""How items stand to each other: values of one column exclude, and items imply their groups."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.sets.scope import kin
from clusterdeck.engine.running.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class Stock:
    # By item: the same number for those that exclude each other, whether it is something to buy
    # and not a group of other items, and itself with its groups.
    kinds: Codes
    is_article: Mask
    implied: Coded

    def articles(self, lists: Coded) -> Coded:
        kept = self.is_article[lists.items]
        return Coded(np.append(0, np.cumsum(kept))[lists.starts], lists.items[kept])

    def with_groups(self, lists: Coded) -> Coded:
        """A group may come several times."""
        found = self.implied.take(lists.items.astype(np.int64))
        return Coded(found.starts[lists.starts], found.items)


@stage
def stock_of(job: Job, baskets: Baskets) -> Stock:
    code_of = {name: code for code, name in enumerate(baskets.names)}
    kinds, is_article = np.arange(len(code_of), dtype=np.int32), np.ones(len(code_of), bool)
    for names in baskets.columns.values():
        if codes := [code_of[name] for name in names if name in code_of]:
            kinds[codes] = codes[0]
    implied = [[code] for code in range(len(code_of))]
    for group, member in kin(job, baskets):
        is_article[group] = False
        implied[member].append(group)
    return Stock(kinds, is_article, Coded.of(implied))
