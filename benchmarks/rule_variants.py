"""Multi-level rules, contrasts, negative patterns and optimised ranges: first answer and step."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import fim
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine import dataset, registry
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job


def measure() -> Iterator[Row]:
    tree = SHARED_DATA / "baskets/groceries_hierarchy.csv"
    yield from _levels(_baskets(SHARED_DATA / "baskets/groceries.csv", hierarchy=tree))
    yield from _contrasts(_baskets(SHARED_DATA / "tables/telco_churn.csv"))
    yield from _negatives(_baskets(SHARED_DATA / "baskets/retail.dat.gz"))
    yield from _ranges(1_000_000)


def _baskets(source: object, **settings: object) -> Any:
    return dataset.load(source, Recipe.of(**settings)).take("baskets")


def _lists(baskets: Baskets) -> list[list[int]]:
    return [each.tolist() for each in np.split(baskets.items, baskets.starts[1:-1])]


def _first(name: str, baskets: Baskets, **params: Any) -> tuple[float, Patterns]:
    return timed(lambda: registry.find(name).run(Job(), baskets, **params), 3)


def _step(name: str, baskets: Baskets, minsup: float, **params: Any) -> Row:
    run = partial(registry.find(name).run, Job(), baskets, **params)
    run(minsup=minsup)
    seconds, found = timed(partial(run, minsup=1.05 * minsup))
    return Row(
        f"{name}, a minsup step", seconds, target="0.1 s", quality=counted(len(found), "pattern")
    )


def _levels(baskets: Baskets) -> Iterator[Row]:
    """The peer mines the items with their groups, and what is trivial is struck out afterwards."""
    seconds, found = _first("itemsets", baskets, minsup=0.01)
    mine = partial(fim.fpgrowth, _lists(baskets), supp=1, report="a")
    peer_seconds, every = timed(mine, 2)
    below = [set(baskets.groups.get(name, ())) for name in baskets.names]
    telling = sum(
        not any(baskets.names[other] in below[item] for item in one for other in one)
        for one, _ in every
    )
    quality = f"{len(found):,} itemsets; {telling:,} of the peer's {len(every):,} are not trivial"
    work = "itemsets across three levels, Groceries at 0.01"
    yield Row(work, seconds, "pyfim FP-growth", peer_seconds, "2x", quality)


def _contrasts(baskets: Baskets) -> Iterator[Row]:
    asked = {"by": "Churn", "group": "Yes", "min_growth": 2, "max_length": 6}
    seconds, found = _first("contrasts", baskets, minsup=0.02, **asked)
    yes, no = map(baskets.names.index, ("Churn=Yes", "Churn=No"))
    size = np.count_nonzero(baskets.items == yes)
    sides = {None: "a", yes: "c", no: "-"}
    least, conf = -int(np.ceil(0.02 * size)), 100 * 2 * size / (len(baskets) + size) - 1e-9
    mine = partial(fim.arules, _lists(baskets), least, conf, 2, 6, mode="o", appear=sides)
    peer_seconds, rules = timed(mine)
    quality = f"{len(found):,} rules; the peer has {len(rules):,}"
    yield Row("contrasts, churn at 0.02", seconds, "pyfim arules", peer_seconds, "2x", quality)
    yield _step("contrasts", baskets, 0.02, **asked)


def pairs_apart(ticks: csr_array, minsup: float, min_expected: float, max_lift: float) -> int:
    """How many pairs of frequent items meet too seldom, by scipy's sparse product."""
    counts, size = ticks.sum(axis=0), ticks.shape[0]
    frequent = np.flatnonzero(counts >= minsup * size - 1e-9)
    met = (ticks[:, frequent].T @ ticks[:, frequent]).toarray()
    expected = np.outer(counts[frequent], counts[frequent]) / size
    return int(np.count_nonzero((expected >= min_expected) & (met <= max_lift * expected))) // 2


def _negatives(baskets: Baskets) -> Iterator[Row]:
    def by_product() -> int:
        ticks = csr_array((np.ones(len(baskets.items), np.int32), baskets.items, baskets.starts))
        return pairs_apart(ticks, 0.001, 5, 0.5)

    seconds, found = _first("negatives", baskets, minsup=0.001)
    peer_seconds, pairs = timed(by_product, 2)
    quality = f"{len(found):,} pairs; the peer has {pairs:,}"
    yield Row("negatives, retail at 0.001", seconds, "scipy product", peer_seconds, "2x", quality)
    yield _step("negatives", baskets, 0.001)


def _ranges(rows: int) -> Iterator[Row]:
    random = np.random.default_rng(0)
    x = random.uniform(0, 100, rows)
    outcome = np.where(random.random(rows) < 0.05 + 0.3 * ((x > 40) & (x < 50)), "yes", "no")
    baskets = _baskets(pd.DataFrame({"x": x.round(5), "outcome": outcome}))
    seconds, found = _first("ranges", baskets, group="yes", goal="leverage", minsup=0.01)
    best = found.spell(np.arange(1))["antecedent"][0][0]
    yield Row(f"ranges, {rows:,} rows", seconds, quality=f"{best}; 40 to 50 was planted")
    yield _step("ranges", baskets, 0.01, group="yes")
