"""Itemsets and rules, from the file to their number, against pyfim's faster algorithm."""

import gzip
import math
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import fim
import numpy as np

from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.dataset import load
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.registry import find
from clusterdeck.engine.running.jobs import Job

KEEPS = "all", "closed", "maximal"
# File and minsup, and for rules minconf.
ITEMSETS = (
    ("chess.dat", 0.5),
    ("retail.dat.gz", 0.0005),
    ("retail.dat.gz", 0.0001),
    ("bms1.dat", 0.001),
    ("bms1.dat", 0.0006),
    ("groceries.csv", 0.001),
)
RULES = (("chess.dat", 0.7, 0.9), ("retail.dat.gz", 0.0005, 0.5), ("groceries.csv", 0.001, 0.5))
VARIANTS = (
    *(("itemsets", {"keep": keep}) for keep in KEEPS),
    ("rules", {"minconf": 0.9}),
    ("rules", {"minconf": 0.9, "redundant": "drop"}),
    ("rules", {"minconf": 0.9, "group_minsup": "1: 0.45"}),
    ("rules", {"minconf": 0.9, "group_minsup": "1: 0.45", "redundant": "drop"}),
)
# Baskets, items, planted sets a basket, and minsup.
GENERATED = ((100_000, 1000, 3, 0.0005), (50_000, 300, 8, 0.004), (20_000, 60, 8, 0.02))


def write_baskets(path: Path, baskets: int, items: int, sets_each: int) -> None:
    """Each basket is a few planted sets, with a quarter of their items lost."""
    random = np.random.default_rng(0)
    planted = random.integers(items, size=(2 * items, 5))
    weights = random.exponential(size=len(planted))
    chosen = random.choice(len(planted), (baskets, sets_each), p=weights / weights.sum())
    drawn = planted[chosen].reshape(baskets, -1)
    kept = random.random(drawn.shape) < 0.75
    kept[:, 0] = True
    lines = (
        " ".join(map(str, np.unique(row[keep]))) for row, keep in zip(drawn, kept, strict=True)
    )
    path.write_text("\n".join(lines) + "\n")


def ours(path: Path, method: str, **given: object) -> Patterns:
    return find(method).run(Job(), load(path, Recipe(kind="baskets")).take("baskets"), **given)


def pyfim(algorithm: str, path: Path, minsup: float, **settings: object) -> int:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        separator = "," if path.suffix == ".csv" else None
        baskets = [line.rstrip("\n").split(separator) for line in file]
    least = math.ceil(minsup * len(baskets) - 1e-9)
    return len(getattr(fim, algorithm)(baskets, supp=-least, **settings))


def compare(work: str, own: Callable[[], Patterns], peer: Callable[[str], int]) -> Row:
    own()
    seconds, found = timed(own, 5)
    repeats = 5 if seconds < 0.02 else 1
    peers = {name: timed(partial(peer, name), repeats) for name in ("eclat", "fpgrowth")}
    best = min(peers, key=peers.__getitem__)
    peer_seconds, peer_count = peers[best]
    quality = f"{len(found):,} found, pyfim {peer_count:,}"
    return Row(work, seconds, f"pyfim {best}", peer_seconds, "2x", quality)


def itemsets(path: Path, minsup: float) -> Iterator[Row]:
    for keep, target in ("all", "s"), ("closed", "c"), ("maximal", "m"):
        own = partial(ours, path, "itemsets", minsup=minsup, keep=keep)
        peer = partial(pyfim, path=path, minsup=minsup, target=target)
        yield compare(f"{keep} itemsets, {path.name} at {minsup}", own, peer)


def rules(path: Path, minsup: float, minconf: float) -> Row:
    own = partial(ours, path, "rules", minsup=minsup, minconf=minconf)
    # Mode "o" takes a rule's support from both its sides, as everyone else does.
    settings = {"target": "r", "conf": 100 * minconf - 1e-9, "zmin": 2, "zmax": 10, "mode": "o"}
    peer = partial(pyfim, path=path, minsup=minsup, **settings)
    return compare(f"rules at confidence {minconf}, {path.name} at {minsup}", own, peer)


def bounded(path: Path) -> Iterator[Row]:
    for method, keep in product(("itemsets", "rules"), KEEPS):
        seconds, found = timed(partial(ours, path, method, minsup=0.0001, keep=keep))
        reach = "complete" if found.complete else f"complete from {found.complete_from}"
        work = f"{method}, keep {keep}, {path.name} at 0.0001"
        yield Row(work, seconds, target="10 s", quality=f"{len(found):,} found, {reach}")


def steps(path: Path) -> Iterator[Row]:
    """The median of ten minsup steps above the floor."""
    baskets = load(path, Recipe(kind="baskets")).take("baskets")
    for method, given in VARIANTS:
        run = partial(find(method).run, Job(), baskets, **given)
        floor = len(run(minsup=0.6))
        times = [timed(partial(run, minsup=0.6 + step / 500))[0] for step in range(1, 11)]
        work = f"minsup step, {method}, {' '.join(f'{k}={v}' for k, v in given.items())}"
        yield Row(work, float(np.median(times)), quality=f"{floor:,} at the floor")


def measure() -> Iterator[Row]:
    folder = SHARED_DATA / "baskets"
    for name, minsup in ITEMSETS:
        yield from itemsets(folder / name, minsup)
    for name, minsup, minconf in RULES:
        yield rules(folder / name, minsup, minconf)
    with tempfile.TemporaryDirectory() as scratch:
        for baskets, items, sets_each, minsup in GENERATED:
            path = Path(scratch) / f"generated-{baskets}x{items}.dat"
            write_baskets(path, baskets, items, sets_each)
            yield from itemsets(path, minsup)
            yield rules(path, minsup, 0.7)
    yield from bounded(folder / "chess.dat")
    yield from steps(folder / "chess.dat")
